//! A batch of rows meeting the stored facts.
//!
//! The facts of all the batch's keys are fetched at once and written back at once, in key order. In
//! between, rows are taken one by one and each sees what the earlier ones did, so the size of a batch
//! never changes an outcome.

use std::borrow::Cow;
use std::cmp::Ordering;

use color_eyre::eyre::Result;

use super::holders::Holders;
use super::lookups::Lookups;
use super::{Book, FactChange, Ledger};
use crate::model::{Fact, Facts, key};
use crate::rules::{Decision, Incoming, Judged, Stored, Violation, merge};

#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a> {
    pub key: &'a [u8],
    pub cells: &'a [u8],
    pub violations: &'a [Violation],
    /// Without this its fact is not fetched, and the row can be neither weighed nor accepted.
    pub needs_fact: bool,
}

impl<'a> From<&'a Judged> for Candidate<'a> {
    fn from(row: &'a Judged) -> Self {
        Self { key: &row.key, cells: &row.cells, violations: &row.violations, needs_fact: true }
    }
}

pub struct Staging<'a> {
    rows: &'a [Candidate<'a>],
    /// Sorted and distinct.
    keys: Vec<&'a [u8]>,
    /// For each row, the position of its key.
    slots: Vec<Option<u32>>,
    stored: Facts,
    /// For each key, the position of its stored fact.
    places: Vec<Option<u32>>,
    /// For each key, what the batch has put there, and the run that it is from.
    written: Vec<Option<(Cow<'a, [u8]>, i64)>>,
    lookups: Lookups,
    revision: i64,
}

impl<'a> Staging<'a> {
    pub fn fetch(book: &Book, rows: &'a [Candidate<'a>]) -> Result<Self> {
        Self::fetch_knowing(book, &Holders::default(), rows)
    }

    /// As [`Self::fetch`], using the values that the ledger has counted in memory.
    pub fn fetch_for(ledger: &Ledger, rows: &'a [Candidate<'a>]) -> Result<Self> {
        Self::fetch_knowing(&ledger.book, &ledger.holders, rows)
    }

    fn fetch_knowing(book: &Book, holders: &Holders, rows: &'a [Candidate<'a>]) -> Result<Self> {
        let needs_fact =
            |row: &Candidate| row.needs_fact || !row.violations.iter().all(Violation::is_settled);
        let wanted =
            || (0..rows.len()).filter(|&row| needs_fact(&rows[row]) && key::is_readable(rows[row].key));
        let (mut keys, mut slots) = (Vec::with_capacity(rows.len()), vec![None; rows.len()]);
        if !number_keys(rows, wanted(), &mut keys, &mut slots) {
            let mut order: Vec<usize> = wanted().collect();
            order.sort_by_key(|&row| rows[row].key);
            number_keys(rows, order.into_iter(), &mut keys, &mut slots);
        }
        let (stored, places) = book.store.facts(&book.table, &keys)?;
        let (written, lookups) = (vec![None; keys.len()], Lookups::fetch(book, holders, rows)?);
        Ok(Self { rows, keys, slots, stored, places, written, lookups, revision: book.dataset.revision })
    }

    pub fn keys(&self) -> &[&'a [u8]] {
        &self.keys
    }

    /// The position of the row's key among [`Self::keys`].
    #[inline]
    pub fn slot(&self, row: usize) -> Option<usize> {
        self.slots[row].map(|slot| slot as usize)
    }

    /// The fact under the row's key, as the rows before it have left it.
    #[inline]
    pub fn fact(&self, row: usize) -> Option<Fact<'_>> {
        let slot = self.slot(row)?;
        self.written_at(slot).or_else(|| self.stored_at(slot))
    }

    #[inline]
    fn stored_at(&self, slot: usize) -> Option<Fact<'_>> {
        self.places[slot].map(|place| self.stored.get(place as usize))
    }

    #[inline]
    fn written_at(&self, slot: usize) -> Option<Fact<'_>> {
        let (cells, run) = self.written[slot].as_ref()?;
        Some(Fact { key: self.keys[slot], cells, run: *run, change: self.revision })
    }

    /// The row's violations, with `unique` and `reference` settled.
    #[inline]
    pub fn violations(&self, row: usize) -> Cow<'a, [Violation]> {
        let candidate = &self.rows[row];
        if candidate.violations.iter().all(Violation::is_settled) {
            return Cow::Borrowed(candidate.violations);
        }
        candidate
            .violations
            .iter()
            .filter_map(|&violation| {
                self.lookups.settle(violation, candidate.cells, self.fact(row).map(|fact| fact.cells))
            })
            .collect()
    }

    /// What the policy makes of a passing row. `is_later` is given the position of the fact's run.
    #[inline]
    pub fn weigh(
        &self,
        book: &Book,
        row: usize,
        present: &[bool],
        is_later: impl Fn(i64) -> bool,
    ) -> Result<Decision> {
        let cells = self.rows[row].cells;
        let Some(fact) = self.fact(row) else { return Ok(Decision::Insert) };
        if fact.cells == cells {
            return Ok(Decision::Same);
        }
        let origin = book.provenance(fact.run)?;
        let incoming = Incoming { cells, present, is_later: is_later(origin.position) };
        Ok(book.rulebook.policy().decide(Stored { cells: fact.cells, present: &origin.present }, incoming))
    }

    /// Makes the row the fact for its key. Columns that its drop lacked keep their stored values.
    #[inline]
    pub fn accept(&mut self, row: usize, present: &[bool], run: i64) {
        let (Some(slot), incoming) = (self.slot(row), self.rows[row].cells) else { return };
        let cells = match self.fact(row) {
            Some(fact) if present.contains(&false) => Cow::Owned(merge(fact.cells, incoming, present)),
            _ => Cow::Borrowed(incoming),
        };
        if !self.lookups.is_empty() {
            let stored = || self.places[slot].map(|place| self.stored.get(place as usize).cells);
            self.lookups
                .replace(self.written[slot].as_ref().map(|(cells, _)| &**cells).or_else(stored), &cells);
        }
        self.written[slot] = Some((cells, run));
    }

    pub fn commit(self, ledger: &mut Ledger) -> Result<()> {
        let change =
            |slot| Some(FactChange { after: Some(self.written_at(slot)?), before: self.stored_at(slot) });
        ledger.write_facts((0..self.keys.len()).filter_map(change))
    }
}

/// Lists the distinct keys and gives each row its place among them. False if `order` is not key order.
fn number_keys<'a>(
    rows: &[Candidate<'a>],
    order: impl Iterator<Item = usize>,
    keys: &mut Vec<&'a [u8]>,
    slots: &mut [Option<u32>],
) -> bool {
    keys.clear();
    for row in order {
        match keys.last().map(|last| key::compare(last, rows[row].key)) {
            None | Some(Ordering::Less) => keys.push(rows[row].key),
            Some(Ordering::Equal) => {}
            Some(Ordering::Greater) => return false,
        }
        slots[row] = Some(keys.len() as u32 - 1);
    }
    true
}
