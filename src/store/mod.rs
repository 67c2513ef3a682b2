//! All SQL. Its interface takes batches and decides nothing.
//!
//! The statements here are written once for every database; what differs is behind [`Driver`].

mod alerts;
mod batch;
mod copy;
mod datasets;
mod driver;
mod entries;
mod facts;
mod history;
mod hours;
mod limits;
mod listings;
mod operations;
mod outbox;
mod piles;
mod postgres;
mod recount;
mod repairs;
mod reset;
mod returns;
mod row;
mod runs;
mod schema;
mod sqlite;

use std::cell::RefCell;
use std::fmt;

use color_eyre::eyre::Result;

pub use datasets::{Call, Dataset};
pub use driver::Counter;
pub use entries::{Extent, pack_entry, unpack_entry};
pub use facts::{ChangedKey, FactTable};
pub use hours::Arrival;
pub use listings::Listing;
pub use operations::OperationRecord;
pub use outbox::{ChannelRecord, Notice};
pub use piles::Count;
pub use runs::RunRecord;

use crate::model::Progress;
use crate::model::text::visible;
use driver::Driver;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Makes the database if there is none.
    Create,
    /// For a dry run: where there is no database, a temporary one stands in.
    Rehearse,
    /// Falls back to reading where the database cannot be written.
    Write,
    Read,
}

/// There is no lazaret database at this location.
#[derive(Debug)]
pub struct NoDatabase(pub String);

impl fmt::Display for NoDatabase {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "there is no lazaret database at {}. Name one with --db, make one with \
             `lazaret --batch -e EXPECTATIONS DROP`, or try `lazaret demo`",
            visible(&self.0)
        )
    }
}

impl std::error::Error for NoDatabase {}

/// What is stored cannot be read as lazaret wrote it.
#[derive(Debug)]
pub struct Damaged(pub String);

impl fmt::Display for Damaged {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Damaged {}

impl Damaged {
    fn altered(location: &str, said: &str) -> Self {
        Self(format!(
            "{location} was altered outside lazaret ({said}). Undo that, restore it from a backup, \
             or begin the dataset again with `lazaret reset DATASET`"
        ))
    }
}

/// The server cannot be reached, or no longer can. The next piece of work connects again.
#[derive(Debug)]
pub struct Disconnected(pub String);

impl fmt::Display for Disconnected {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Disconnected {}

/// Whether the location is meant for a server. Taken for a path, it could put a password into a file's name.
pub fn is_server(location: &str) -> bool {
    let start = location.split('/').next().unwrap_or_default();
    let is_setting = |word: &str| ["host=", "dbname=", "password="].iter().any(|key| word.starts_with(key));
    location.contains("://")
        || ["postgres:", "postgresql:"].iter().any(|scheme| location.starts_with(scheme))
        || start.rsplit_once('@').is_some_and(|(account, _)| account.contains(':'))
        || location.replace(" =", "=").split(' ').any(is_setting)
}

/// The location without its password.
pub fn shown(location: &str) -> String {
    match is_server(location) {
        true => postgres::Address::parse(location).map_or_else(|_| "URL".into(), |address| address.shown()),
        false => location.into(),
    }
}

pub struct Store {
    driver: Box<dyn Driver>,
    /// How many transactions and savepoints are open.
    depth: std::cell::Cell<u32>,
    ceiling: RefCell<Option<facts::Ceiling>>,
}

/// How a transaction ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Commit,
    Rollback,
}

impl End {
    pub fn commit_if(keep: bool) -> Self {
        if keep { Self::Commit } else { Self::Rollback }
    }
}

impl Store {
    fn connect(location: &str, access: Access) -> Result<Self> {
        let driver: Box<dyn Driver> = match is_server(location) {
            true => Box::new(postgres::Postgres::open(location, access)?),
            false => Box::new(sqlite::Sqlite::open(location, access)?),
        };
        Ok(Self { driver, depth: 0.into(), ceiling: None.into() })
    }

    /// `loading` is the dataset for which the database may be made.
    pub fn open(location: &str, access: Access, loading: Option<&str>) -> Result<Self> {
        let mut store = Self::connect(location, access)?;
        // Somebody's own database gains no tables from a load that is refused or rehearsed.
        if let Some(dataset) = loading
            && store.read(|| store.is_unused_for(dataset))?
            && access == Access::Rehearse
        {
            store = Self::connect("", access)?;
        }
        store.check_format(&shown(location), matches!(access, Access::Create | Access::Rehearse))?;
        Ok(store)
    }

    pub fn is_read_only(&self) -> bool {
        self.driver.is_read_only()
    }

    /// Who the database takes us for, if it has accounts.
    pub fn role(&self) -> Option<String> {
        self.driver.role()
    }

    /// Whether each statement costs a round trip, so that larger batches pay.
    pub fn is_remote(&self) -> bool {
        self.driver.is_remote()
    }

    /// Differs from its last value once another connection has committed.
    pub fn version(&self) -> Result<u64> {
        self.driver.version()
    }

    /// Runs `work` on one consistent view. It never waits for a writer.
    pub fn read<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.depth.get() > 0 {
            return work();
        }
        self.driver.begin_read()?;
        self.finish("COMMIT", "ROLLBACK", || Ok((work()?, End::Rollback)))
    }

    /// Runs `work` as the dataset's only writer: all of it or none. Inside another write it is a savepoint.
    pub fn write<T>(
        &self,
        dataset: &str,
        progress: &Progress,
        work: impl FnOnce() -> Result<(T, End)>,
    ) -> Result<T> {
        if self.depth.get() > 0 {
            self.driver.script("SAVEPOINT nested")?;
            return self.finish("RELEASE nested", "ROLLBACK TO nested; RELEASE nested", work);
        }
        self.driver.begin_write(dataset, progress)?;
        let result = self.finish("COMMIT", "ROLLBACK", || {
            if !dataset.is_empty() {
                self.require_own_table(dataset)?;
            }
            work()
        });
        self.driver.after_write();
        result
    }

    fn finish<T>(&self, commit: &str, rollback: &str, work: impl FnOnce() -> Result<(T, End)>) -> Result<T> {
        self.depth.update(|depth| depth + 1);
        let result = work().and_then(|(value, end)| {
            self.driver.end(if end == End::Commit { commit } else { rollback }, end)?;
            Ok(value)
        });
        self.depth.update(|depth| depth - 1);
        self.ceiling.take();
        if result.is_err() {
            // After a full disk the database has rolled back by itself; the first error is the one to report.
            self.driver.end(rollback, End::Rollback).ok();
        }
        result
    }

    /// The first of `count` new ids.
    pub fn reserve(&self, counter: Counter, count: usize) -> Result<i64> {
        self.driver.reserve(counter, count as i64)
    }
}
