//! The hourly figures, and the deliveries that brought them.

use std::ops::Range;

use color_eyre::eyre::Result;
use serde::Deserialize;

use super::Store;
use super::driver::Given;
use super::row::Row;
use crate::model::hours::{Hour, HourCount, HourMix};
use crate::model::{Cell, Outcomes, Timestamp};

/// A run that loaded and still stands.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    pub run: i64,
    pub at: Timestamp,
    pub rows: Outcomes,
}

fn read_count(row: &mut Row) -> Result<HourCount> {
    Ok(HourCount { hour: row.int()?, facts: row.int()?, held: row.int()?, run: row.maybe_int() })
}

impl Store {
    /// The last `limit` hours with rows, up to and including `last`, oldest first.
    pub fn latest_hours(&self, dataset: i64, last: Hour, limit: usize) -> Result<Vec<HourCount>> {
        let sql = "SELECT hour, facts, held, run FROM lazaret_hours \
                   WHERE dataset = ? AND hour <= ? AND facts + held <> 0 ORDER BY hour DESC LIMIT ?";
        let limit = limit.min(i32::MAX as usize) as i64;
        let mut counts = self.all(sql, &[dataset.into(), last.into(), limit.into()], read_count)?;
        counts.reverse();
        Ok(counts)
    }

    pub fn hours_at(&self, dataset: i64, hours: impl Iterator<Item = Hour>) -> Result<Vec<HourCount>> {
        let sql = [
            "SELECT hour, facts, held, run FROM",
            "CROSS JOIN lazaret_hours WHERE dataset = ? AND hour = wanted.column1",
        ];
        let (wanted, mut found) = (hours.map(Cell::Int).collect::<Vec<_>>(), Vec::new());
        self.with_given(sql, Given::new(&wanted, 1), &[dataset.into()], &mut |cells| {
            read_count(&mut Row::new(cells)).map(|count| found.push(count))
        })?;
        Ok(found)
    }

    pub fn save_hours(&self, dataset: i64, counts: &[HourCount]) -> Result<()> {
        let (mut kept, mut emptied) = (Vec::<Cell>::new(), Vec::<Cell>::new());
        for &HourCount { hour, facts, held, run } in counts {
            match (facts, held) {
                (0, 0) => emptied.extend([dataset, hour].map(Cell::Int)),
                _ => kept.extend([Cell::Int(dataset), hour.into(), facts.into(), held.into(), run.into()]),
            }
        }
        let (columns, key) = ("dataset, hour, facts, held, run", "dataset, hour");
        self.upsert_rows("lazaret_hours", columns, key, "facts, held, run", &kept)?;
        let tables = ["lazaret_hours", "lazaret_hour_mixes"];
        tables.into_iter().try_for_each(|table| self.delete_given(table, key, Given::new(&emptied, 2)))
    }

    /// In order of time. `each` must not use the store.
    pub fn scan_mixes(
        &self,
        dataset: i64,
        hours: Range<Hour>,
        each: &mut dyn FnMut(Hour, HourMix),
    ) -> Result<()> {
        let sql = "SELECT hour, entities, amounts FROM lazaret_hour_mixes \
                   WHERE dataset = ? AND hour >= ? AND hour < ? ORDER BY hour";
        self.driver.query(sql, &[dataset, hours.start, hours.end].map(Cell::Int), &mut |cells| {
            let mut row = Row::new(cells);
            let (hour, [entities, amounts]) =
                (row.int()?, [(); 2].map(|()| row.cell().as_bytes().unwrap_or_default()));
            each(hour, HourMix { entities, amounts });
            Ok(())
        })
    }

    pub fn save_mix(&self, dataset: i64, hour: Hour, mix: HourMix) -> Result<()> {
        let [entities, amounts] =
            [mix.entities, mix.amounts].map(|packed| (!packed.is_empty()).then_some(packed));
        let cells = [dataset.into(), hour.into(), entities.into(), amounts.into()];
        let columns = "dataset, hour, entities, amounts";
        self.upsert_rows("lazaret_hour_mixes", columns, "dataset, hour", "entities, amounts", &cells)
    }

    pub fn empty_hours(&self, dataset: i64, keeps_runs: bool) -> Result<()> {
        let emptying = if keeps_runs {
            "UPDATE lazaret_hours SET facts = 0, held = 0"
        } else {
            "DELETE FROM lazaret_hours"
        };
        let statements = [emptying, "DELETE FROM lazaret_hour_mixes"];
        statements
            .iter()
            .try_for_each(|sql| self.execute(&format!("{sql} WHERE dataset = ?"), &[dataset.into()]))
    }

    /// Of the last `limit` runs that loaded and still stand, oldest first by their time.
    pub fn arrivals(&self, dataset: i64, limit: usize) -> Result<Vec<Arrival>> {
        #[derive(Deserialize)]
        struct Found {
            rows: Outcomes,
        }
        let sql = "SELECT id, at, findings FROM lazaret_runs \
                   WHERE dataset = ? AND status = 'succeeded' AND undone_by IS NULL ORDER BY id DESC LIMIT ?";
        let read =
            |row: &mut Row| Ok(Arrival { run: row.int()?, at: row.time()?, rows: row.json::<Found>()?.rows });
        let mut arrivals = self.all(sql, &[dataset.into(), (limit as i64).into()], read)?;
        arrivals.sort_by_key(|arrival| (arrival.at, arrival.run));
        Ok(arrivals)
    }
}
