//! Reading what is stored as it lies, for `verify`.

use color_eyre::eyre::Result;

use super::piles::{COUNT_COLUMNS, read_count};
use super::reset::OF_PILES;
use super::{Count, Store};

impl Store {
    /// What the database's own check finds wrong with its files.
    pub fn damage(&self) -> Result<Vec<String>> {
        self.driver.damage()
    }

    pub fn all_counts(&self, dataset: i64) -> Result<Vec<Count>> {
        let sql = format!("SELECT {COUNT_COLUMNS} FROM lazaret_counts WHERE {OF_PILES}");
        self.all(&sql, &[dataset.into()], read_count)
    }
}
