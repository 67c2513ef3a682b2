//! Statements about many rows at once.

use color_eyre::eyre::Result;

use super::Store;
use super::driver::{EachRow, Given, Insert};
use crate::model::{Cell, Cursor};

pub fn marks(count: usize) -> String {
    vec!["?"; count].join(",")
}

/// The comparison, the direction and the id with which a page is read.
pub fn page_from(cursor: Cursor) -> (&'static str, &'static str, i64) {
    match cursor {
        Cursor::After(id) => (">", "ASC", id),
        Cursor::Before(id) => ("<", "DESC", id),
    }
}

impl Store {
    /// See [`super::Driver::query_with`].
    pub(super) fn with_given(
        &self,
        sql: [&str; 2],
        wanted: Given,
        parameters: &[Cell],
        each: EachRow,
    ) -> Result<()> {
        if wanted.cells.is_empty() { Ok(()) } else { self.driver.query_with(sql, wanted, parameters, each) }
    }

    /// Deletes the rows of `table` whose `columns` have these values.
    pub(super) fn delete_given(&self, table: &str, columns: &str, wanted: Given) -> Result<()> {
        let before = format!("DELETE FROM {table} WHERE ({columns}) IN (SELECT * FROM");
        self.with_given([&before, ")"], wanted, &[], &mut |_| Ok(()))
    }

    /// For the product's own tables, whose column names hold no commas.
    pub(super) fn insert_rows(&self, table: &str, columns: &str, cells: &[Cell]) -> Result<()> {
        self.upsert_rows(table, columns, "", "", cells)
    }

    /// Where a row with the same `key` exists, its `changing` columns are set instead.
    pub(super) fn upsert_rows(
        &self,
        table: &str,
        columns: &str,
        key: &str,
        changing: &str,
        cells: &[Cell],
    ) -> Result<()> {
        if cells.is_empty() {
            return Ok(());
        }
        let on_conflict =
            if key.is_empty() { String::new() } else { upsert(key, changing.split(',').map(str::trim)) };
        let width = columns.split(',').count();
        self.driver.insert(Insert { table, columns, on_conflict: &on_conflict }, Given::new(cells, width))
    }
}

pub fn upsert<'a>(key: &str, changing: impl Iterator<Item = &'a str>) -> String {
    let settings: Vec<String> = changing.map(|column| format!("{column} = excluded.{column}")).collect();
    format!("ON CONFLICT ({key}) DO UPDATE SET {}", settings.join(", "))
}
