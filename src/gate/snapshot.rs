//! A drop that is the whole table: what it lacks is removed.

use color_eyre::eyre::Result;

use super::outcomes::Outcomer;
use super::record::{Batch, Record};
use super::sorter::Sorter;
use crate::ledger::FactChange;
use crate::model::{Progress, State, key};

const REMOVED_AT_ONCE: usize = 256 << 10;

/// The drop's keys, the stored keys and the waiting entries' keys are sorted together, in that order
/// within a key, so that the absent ones show without holding any of them in memory.
pub struct Snapshot {
    keys: Sorter,
    numbers_repeats: bool,
    has_unreadable_key: bool,
}

impl Snapshot {
    pub fn new(numbers_repeats: bool) -> Self {
        Self { keys: Sorter::of_keys(), numbers_repeats, has_unreadable_key: false }
    }

    pub fn note(&mut self, key: &[u8]) -> Result<()> {
        self.has_unreadable_key |= !key::is_readable(key);
        self.keys.push(Record { key, payload: &[] })
    }

    pub fn remove_absent(mut self, outcomer: &mut Outcomer, progress: &Progress) -> Result<()> {
        let book = outcomer.ledger.book.clone();
        if self.has_unreadable_key {
            outcomer.findings.notices.push("nothing was removed, because a row's key cannot be read".into());
            return Ok(());
        }
        // A payload is an entry's id, or 0 for a fact; then the whole key.
        let numbers_repeats = self.numbers_repeats;
        let mut payload = Vec::new();
        let mut stored = |whole: &[u8], entry: i64| {
            let key = if numbers_repeats { key::split_seq(whole).0 } else { whole };
            payload.clear();
            payload.extend_from_slice(&entry.to_le_bytes());
            payload.extend_from_slice(whole);
            self.keys.push(Record { key, payload: &payload })
        };
        book.store.scan_keys(&book.table, &mut |key| stored(key, 0))?;
        book.each_batch(State::WAITING, |entries| {
            for entry in entries {
                let key = key::of_identity(&entry.identity);
                if key::is_readable(key) && outcomer.is_later_than(entry.last_run)? {
                    stored(key, entry.id)?;
                }
            }
            Ok(())
        })?;

        let (mut current, mut lines, mut absent) = (Vec::new(), 0, Batch::default());
        self.keys.drain(|record| {
            if record.key != current {
                record.key.clone_into(&mut current);
                lines = 0;
            }
            let Some((entry, whole)) = record.payload.split_first_chunk() else {
                lines += 1;
                return Ok(());
            };
            match i64::from_le_bytes(*entry) {
                _ if lines >= key::split_seq(whole).1.filter(|_| numbers_repeats).unwrap_or(1) => {}
                0 => absent.push(Record { key: whole, payload: &[] }),
                entry => outcomer.superseded.push(entry),
            }
            if absent.bytes.len() >= REMOVED_AT_ONCE {
                progress.check()?;
                remove(&std::mem::take(&mut absent), outcomer)?;
            }
            Ok(())
        })?;
        remove(&absent, outcomer)
    }
}

fn remove(absent: &Batch, outcomer: &mut Outcomer) -> Result<()> {
    let book = &outcomer.ledger.book;
    let mut keys: Vec<&[u8]> = absent.records().map(|record| record.key).collect();
    keys.sort_unstable();
    let (facts, _) = book.store.facts(&book.table, &keys)?;
    let mut removed = Vec::new();
    for fact in facts.iter() {
        // A retried snapshot knows nothing of what came after it.
        if outcomer.is_later_than(fact.run)? {
            removed.push(FactChange { before: Some(fact), after: None });
        }
    }
    outcomer.findings.deleted += removed.len() as u64;
    outcomer.ledger.write_facts(removed.into_iter())
}
