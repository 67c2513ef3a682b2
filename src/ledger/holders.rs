//! For a large drop, a count in memory of the values that `unique` and `reference` seek in their own dataset.
//!
//! An index takes such values in no order, at several cache misses each. While the count answers in its place,
//! the index can be left out, and built in one sorted pass at the end.

use color_eyre::eyre::Result;
use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::{Book, FactChange, Ledger, Question};
use crate::rules::RuleId;

/// They take 44 MB. Past this many, the index takes over again.
const MOST_VALUES: usize = 1_800_000;
/// Counting reads every fact, so it begins after so many rows, and one row for each `FACTS_A_ROW` facts.
const FEWEST_ROWS: u64 = 10_000;
const FACTS_A_ROW: u64 = 8;

/// Values are known by 128 bits, as an entry's row is.
pub type Digest = [u32; 4];

pub fn digest(tuple: &[u8]) -> Digest {
    let hash = xxh3_128(tuple);
    [0, 32, 64, 96].map(|shift| (hash >> shift) as u32)
}

#[derive(Default)]
pub struct Holders {
    counts: Vec<(Question, HashMap<Digest, u32>)>,
    /// How many facts there were when counting began.
    counted: Option<u64>,
    lacks_indexes: bool,
}

impl Holders {
    /// How many facts hold each value, if the rule's values are counted.
    pub fn of(&self, rule: RuleId) -> Option<&HashMap<Digest, u32>> {
        self.counts.iter().find(|(question, _)| question.rule == rule).map(|(_, counts)| counts)
    }

    #[inline]
    pub(super) fn note(&mut self, change: FactChange) {
        for (question, counts) in &mut self.counts {
            for (fact, sign) in [(change.before, -1), (change.after, 1)] {
                if let Some(tuple) = fact.and_then(|fact| question.held(fact.cells)) {
                    let count = counts.entry(digest(&tuple)).or_default();
                    *count = count.saturating_add_signed(sign);
                }
            }
        }
    }

    /// Goes back to the indexes.
    pub(super) fn stop(&mut self, book: &Book) -> Result<()> {
        let questions: Vec<Question> = self.counts.drain(..).map(|(question, _)| question).collect();
        if std::mem::take(&mut self.lacks_indexes) {
            questions
                .iter()
                .try_for_each(|question| book.store.index_facts(&book.table, question.columns()))?;
        }
        Ok(())
    }
}

impl Ledger<'_> {
    /// Chooses how values are looked up, by how many rows the drop has had so far.
    pub fn suit_lookups_to(&mut self, rows: u64) -> Result<()> {
        let Self { book, holders, .. } = self;
        let facts = book.dataset.facts;
        match holders.counted {
            None if rows >= FEWEST_ROWS.max(facts / FACTS_A_ROW) => {
                let own =
                    book.questions()?.into_iter().map(|(question, _)| question).filter(|each| each.is_own);
                holders.counts = own.map(|question| (question, HashMap::default())).collect();
                holders.counted = Some(facts);
                if (1..MOST_VALUES).contains(&(holders.counts.len() * facts.max(1) as usize)) {
                    return book.store.scan_facts(&book.table, 0, &mut |fact| {
                        holders.note(FactChange { before: None, after: Some(fact) });
                        Ok(())
                    });
                }
                holders.stop(book)
            }
            _ if holders.counts.iter().map(|(_, counts)| counts.len()).sum::<usize>() > MOST_VALUES => {
                holders.stop(book)
            }
            // On a server, the readers of the table would wait for the load.
            Some(counted) if facts > 2 * counted && !holders.lacks_indexes && !book.store.is_remote() => {
                holders.lacks_indexes = true;
                let mut questions = holders.counts.iter().map(|(question, _)| question);
                questions.try_for_each(|question| book.store.unindex_facts(&book.table, question.columns()))
            }
            _ => Ok(()),
        }
    }
}
