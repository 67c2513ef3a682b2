//! The SQLite driver: one file, in WAL mode with full syncs.

mod connect;
mod copy;
mod flush;
mod given;
mod statement;

use std::cell::RefCell;
use std::time::Duration;

use color_eyre::eyre::{Report, Result, bail, eyre};
use rusqlite::ErrorCode;

use super::batch::marks;
use super::driver::{Counter, Driver, EachRow, Given, Insert};
use super::row::damaged;
use super::{Access, Damaged};
use crate::model::text::visible;
use crate::model::{Cell, ColumnType, Progress};
use connect::Link;

/// How long one attempt waits for the write lock before the wait is shown.
const LOCK_ATTEMPT: Duration = Duration::from_millis(100);

const FEW_ROWS: usize = 64;
/// Once so many rows have gone into an index in no order, it is worth keeping in memory.
const MANY_INDEXED_ROWS: usize = 50_000;
const WIDE_CACHE: &str = "PRAGMA cache_size = -140000";

pub struct Sqlite {
    location: String,
    link: RefCell<Link>,
    indexed_rows: std::cell::Cell<usize>,
}

impl Sqlite {
    pub fn open(location: &str, access: Access) -> Result<Self> {
        Ok(Self {
            location: location.into(),
            link: Link::open(location, access)?.into(),
            indexed_rows: 0.into(),
        })
    }

    fn explain(&self, error: rusqlite::Error) -> Report {
        explain(&self.location, &error)
    }

    fn run(&self, sql: &str, given: Option<&Given>, parameters: &[Cell], each: EachRow) -> Result<()> {
        let link = &mut *self.link.borrow_mut();
        let running = link.statements.start(&link.connection, sql, given, parameters);
        let mut running = running.map_err(|error| self.explain(error))?;
        while let Some(row) = running.next_row().map_err(|error| self.explain(error))? {
            each(row)?;
        }
        Ok(())
    }

    fn source(&self, given: Given) -> Result<String> {
        let link = &mut *self.link.borrow_mut();
        link.given.source(&link.connection, given.width).map_err(|error| self.explain(error))
    }

    /// By a `unique` or `reference` rule, or by the user. Only tables of facts come with their names quoted.
    fn is_indexed_facts(&self, table: &str) -> Result<bool> {
        let sql =
            r#"SELECT count(*) FROM sqlite_schema WHERE type = 'index' AND printf('"%w"', tbl_name) = ?"#;
        Ok(self.number(sql, &[table.into()])? > 0)
    }

    fn number(&self, sql: &str, parameters: &[Cell]) -> Result<i64> {
        let mut number = None;
        self.query(sql, parameters, &mut |row| {
            number = row[0].as_int();
            Ok(())
        })?;
        number.ok_or_else(damaged)
    }
}

fn explain(location: &str, error: &rusqlite::Error) -> Report {
    let (location, said) = (visible(location), visible(&error.to_string()).into_owned());
    match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase) => eyre!("{location} is not a database. Name another with --db"),
        Some(ErrorCode::DatabaseCorrupt) => {
            Damaged(format!("{location} is damaged. Restore it from a backup")).into()
        }
        Some(ErrorCode::DiskFull) => {
            eyre!("the disk is full, so nothing was written to {location}. Free some space")
        }
        Some(ErrorCode::ReadOnly) => {
            eyre!("{location} cannot be written. Check its permissions, and its folder's")
        }
        Some(ErrorCode::CannotOpen) => {
            eyre!("{location} cannot be opened. Check its folder and its permissions")
        }
        Some(ErrorCode::SystemIoFailure) => {
            eyre!("{location} could not be read or written. Is the disk full?")
        }
        _ if ["no such table", "no such column", "has no column"].iter().any(|sign| said.contains(sign)) => {
            Damaged::altered(&location, &said).into()
        }
        _ => eyre!("{location}: {said}"),
    }
}

impl Driver for Sqlite {
    fn is_read_only(&self) -> bool {
        self.link.borrow().is_read_only()
    }

    fn version(&self) -> Result<u64> {
        self.link.borrow_mut().refresh(&self.location)?;
        let reopened = self.link.borrow().reopened();
        Ok((reopened << 32) + self.number("PRAGMA data_version", &[])? as u64)
    }

    fn begin_read(&self) -> Result<()> {
        self.link.borrow_mut().refresh(&self.location)?;
        self.script("BEGIN")
    }

    fn begin_write(&self, _dataset: &str, progress: &Progress) -> Result<()> {
        if self.is_read_only() {
            bail!(
                "{} is open for reading only. Check its permissions, and its folder's",
                visible(&self.location)
            );
        }
        let link = self.link.borrow();
        let result = loop {
            match link.within(LOCK_ATTEMPT, "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE") {
                Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                    progress.set_waiting(true)
                }
                other => break other.map_err(|error| self.explain(error)),
            }
            if let Err(cancelled) = progress.check() {
                break Err(cancelled.into());
            }
            // SQLite does not wait where waiting could deadlock, as when two processes make the file.
            std::thread::sleep(Duration::from_millis(2));
        };
        progress.set_waiting(false);
        result
    }

    fn after_write(&self) {
        self.link.borrow().trim_log();
    }

    fn script(&self, sql: &str) -> Result<()> {
        self.link.borrow().connection.execute_batch(sql).map_err(|error| self.explain(error))
    }

    fn query(&self, sql: &str, parameters: &[Cell], each: EachRow) -> Result<()> {
        self.run(sql, None, parameters, each)
    }

    fn query_with(
        &self,
        [before, after]: [&str; 2],
        wanted: Given,
        parameters: &[Cell],
        each: EachRow,
    ) -> Result<()> {
        self.run(
            &format!("{before} {} AS wanted {after}", self.source(wanted)?),
            Some(&wanted),
            parameters,
            each,
        )
    }

    /// SQLite first copies every page that a statement of many rows changes. That costs next to nothing
    /// where the rows lie together, but a page for each row in an index that they reach in no order.
    fn insert(&self, Insert { table, columns, on_conflict }: Insert, given: Given) -> Result<()> {
        let Given { cells, width, .. } = given;
        self.link.borrow_mut().flusher.wrote(cells.len());
        let into = format!("INSERT INTO {table} ({columns})");
        if cells.len() > width * FEW_ROWS && self.is_indexed_facts(table)? {
            self.indexed_rows.update(|rows| rows + cells.len() / width);
            if self.indexed_rows.get() > MANY_INDEXED_ROWS {
                self.script(WIDE_CACHE)?;
            }
        } else if cells.len() > width {
            let (selected, constants) = given::select_list(given);
            let sql =
                format!("{into} SELECT {selected} FROM {} WHERE true {on_conflict}", self.source(given)?);
            return self.run(&sql, Some(&given), &constants, &mut |_| Ok(()));
        }
        let sql = format!("{into} VALUES ({}) {on_conflict}", marks(width));
        cells.chunks(width).try_for_each(|row| self.run(&sql, None, row, &mut |_| Ok(())))
    }

    fn reserve(&self, counter: Counter, count: i64) -> Result<i64> {
        let sql = "INSERT INTO lazaret_ids VALUES (?, ?) \
                   ON CONFLICT (kind) DO UPDATE SET last = last + excluded.last RETURNING last";
        Ok(self.number(sql, &[(&format!("{counter:?}")).into(), count.into()])? - count + 1)
    }

    fn save_copy(&self, label: &str, _tables: &[String]) -> Result<String> {
        copy::save(&self.location, label)
    }

    fn damage(&self) -> Result<Vec<String>> {
        let mut damage = Vec::new();
        self.query("PRAGMA integrity_check", &[], &mut |row| {
            let lines = row[0].as_str().unwrap_or_default().lines();
            damage.extend(lines.filter(|line| *line != "ok" && !line.starts_with("***")).map(String::from));
            Ok(())
        })?;
        Ok(damage)
    }

    fn columns_of(&self, name: &str) -> Result<Option<Vec<(String, bool)>>> {
        let sql = "SELECT info.name, pk > 0 FROM sqlite_schema AS item \
                   LEFT JOIN pragma_table_info(item.name) AS info WHERE item.name = ? COLLATE NOCASE";
        let mut columns = Vec::new();
        self.query(sql, &[name.into()], &mut |row| {
            columns.push((row[0].as_str().unwrap_or_default().into(), row[1] == true.into()));
            Ok(())
        })?;
        Ok((!columns.is_empty()).then_some(columns))
    }

    fn create_schema(&self, definition: &str) -> Result<()> {
        self.script(definition)?;
        self.script(
            "CREATE TABLE lazaret_ids (kind TEXT NOT NULL PRIMARY KEY, last INTEGER NOT NULL) WITHOUT ROWID",
        )
    }

    fn column_type(&self, kind: ColumnType, is_key: bool) -> &'static str {
        match kind {
            ColumnType::Integer | ColumnType::Boolean => "INTEGER",
            // With no affinity, two keys that would round to one float stay apart, as text.
            ColumnType::Decimal if is_key => "",
            ColumnType::Decimal => "REAL",
            ColumnType::Text | ColumnType::Date | ColumnType::Timestamp => "TEXT",
        }
    }

    fn clustered(&self) -> &'static str {
        "WITHOUT ROWID"
    }

    fn has_inexact_decimals(&self) -> bool {
        true
    }

    fn is_remote(&self) -> bool {
        false
    }
}
