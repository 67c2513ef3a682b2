//! Reading a row of a result, column by column.

use std::str::FromStr;

use color_eyre::eyre::{Report, Result};
use serde::de::DeserializeOwned;

use super::{Damaged, Store};
use crate::model::{Cell, State, Timestamp};

pub struct Row<'r, 'a>(std::slice::Iter<'r, Cell<'a>>);

pub fn damaged() -> Report {
    let message =
        "the database holds a record that lazaret cannot read; it is damaged or was changed by hand";
    Damaged(message.into()).into()
}

impl<'r, 'a> Row<'r, 'a> {
    pub fn new(cells: &'r [Cell<'a>]) -> Self {
        Self(cells.iter())
    }

    pub fn cell(&mut self) -> Cell<'a> {
        self.0.next().copied().unwrap_or_default()
    }

    pub fn int(&mut self) -> Result<i64> {
        self.cell().as_int().ok_or_else(damaged)
    }

    /// A state that is stored as a number.
    pub fn state(&mut self) -> Result<State> {
        State::ALL.get(self.count()? as usize).copied().ok_or_else(damaged)
    }

    pub fn count(&mut self) -> Result<u64> {
        self.int()?.try_into().map_err(|_| damaged())
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.int()? != 0)
    }

    pub fn maybe_int(&mut self) -> Option<i64> {
        self.cell().as_int()
    }

    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        self.cell().as_bytes().ok_or_else(damaged)
    }

    pub fn text(&mut self) -> Result<String> {
        self.maybe_text().ok_or_else(damaged)
    }

    pub fn maybe_text(&mut self) -> Option<String> {
        self.cell().as_str().map(str::to_owned)
    }

    pub fn parsed<T: FromStr>(&mut self) -> Result<T> {
        self.maybe_parsed().ok_or_else(damaged)
    }

    pub fn maybe_parsed<T: FromStr>(&mut self) -> Option<T> {
        self.cell().as_str()?.parse().ok()
    }

    pub fn time(&mut self) -> Result<Timestamp> {
        self.parsed()
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        serde_json::from_slice(self.bytes()?).map_err(|_| damaged())
    }
}

impl Store {
    pub(super) fn execute(&self, sql: &str, parameters: &[Cell]) -> Result<()> {
        self.driver.query(sql, parameters, &mut |_| Ok(()))
    }

    pub(super) fn all<T>(
        &self,
        sql: &str,
        parameters: &[Cell],
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut found = Vec::new();
        self.driver
            .query(sql, parameters, &mut |cells| read(&mut Row::new(cells)).map(|item| found.push(item)))?;
        Ok(found)
    }

    pub(super) fn one<T>(
        &self,
        sql: &str,
        parameters: &[Cell],
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.all(sql, parameters, read)?.pop())
    }
}
