//! The one path that changes facts, entries and their counts, and that keeps what an undo needs.

mod adopt;
mod causes;
mod conceal;
mod entries;
mod feed;
mod figures;
mod holders;
mod journal;
mod lookups;
mod provenance;
mod select;
mod staging;
mod tally;
mod trial;
mod verify;

use std::sync::Arc;

use color_eyre::eyre::Result;

pub use entries::EntryChange;
pub use journal::{EntryImage, FactImage, Journalled};
pub use lookups::Question;
pub use provenance::Provenance;
pub use select::{Selector, Stretch};
pub use staging::{Candidate, Staging};
pub use tally::{RECENT_RUNS, Tally};
pub use trial::{Assessment, Fate};
pub use verify::{Subject, Verified};

use crate::model::Fact;
use crate::model::threads::rethrown;
use crate::rules::Rulebook;
use crate::store::{Dataset, FactTable, Store};
use causes::Piles;
use figures::Figures;
use holders::Holders;
use journal::Journal;

const WORTH_A_THREAD: usize = 1000;

/// One dataset, as one transaction sees it.
#[derive(Clone)]
pub struct Book<'s> {
    pub store: &'s Store,
    pub dataset: Dataset,
    pub rulebook: Arc<Rulebook>,
    pub table: Arc<FactTable>,
    provenance: provenance::Cache,
}

impl<'s> Book<'s> {
    pub fn new(store: &'s Store, dataset: Dataset, rulebook: Arc<Rulebook>) -> Self {
        let table = Arc::new(store.fact_table(&rulebook));
        Self { store, dataset, rulebook, table, provenance: Default::default() }
    }

    pub fn open(store: &'s Store, dataset: Dataset) -> Result<Self> {
        let rulebook = Rulebook::compile(&store.expectations(dataset.expectations)?, &dataset.columns)?;
        Ok(Self::new(store, dataset, Arc::new(rulebook)))
    }
}

/// One revision of a dataset in the making. It counts for nothing until [`Ledger::close`].
pub struct Ledger<'s> {
    pub book: Book<'s>,
    /// The run that is writing, if it is one.
    run: Option<i64>,
    piles: Option<Piles>,
    counts: entries::CountChanges,
    figures: Figures,
    journal: Journal,
    holders: Holders,
}

/// A fact before and after. At least one side is there.
#[derive(Clone, Copy, Debug)]
pub struct FactChange<'a> {
    pub before: Option<Fact<'a>>,
    pub after: Option<Fact<'a>>,
}

impl<'s> Ledger<'s> {
    pub fn open(mut book: Book<'s>, run: Option<i64>) -> Self {
        book.dataset.revision += 1;
        let figures = Figures::new(&book, run);
        let (piles, counts, journal, holders) = Default::default();
        Self { book, run, figures, piles, counts, journal, holders }
    }

    pub fn revision(&self) -> i64 {
        self.book.dataset.revision
    }

    /// Each key comes at most once, and in key order for speed.
    pub fn write_facts<'a>(
        &mut self,
        changes: impl Iterator<Item = FactChange<'a>> + Clone + Send,
    ) -> Result<()> {
        let Self {
            book: Book { store, dataset, table, rulebook, .. }, journal, figures, holders, run, ..
        } = self;
        let (most, run) = (changes.size_hint().1.unwrap_or(0), *run);
        let (checksum, noted) = (&mut dataset.checksum, changes.clone());
        let note = || {
            for change in noted {
                let [before, after] =
                    [change.before, change.after].map(|fact| fact.map_or(0, |fact| fact.stamped_checksum()));
                let Some(Fact { key, .. }) = change.after.or(change.before) else { continue };
                checksum.add(key, after.wrapping_sub(before));
                // A run's facts are known by their `_run`, which spares its journal a hash for each row.
                journal.note_fact(change, change.after.filter(|_| run.is_none()).map(|fact| fact.checksum()));
                figures.note_fact(rulebook, change.before, -1);
                figures.note_fact(rulebook, change.after, 1);
                holders.note(change);
            }
            journal.seal_if_full()
        };
        let (mut inserted, mut replaced, mut removed) = (Vec::with_capacity(most), Vec::new(), Vec::new());
        for change in changes {
            match (change.before, change.after) {
                (None, Some(after)) => inserted.push(after),
                (Some(_), Some(after)) => replaced.push(after),
                (before, None) => removed.extend(before.map(|fact| fact.key)),
            }
        }
        dataset.facts = (dataset.facts + inserted.len() as u64).saturating_sub(removed.len() as u64);
        // The store's one writer is what a load waits for, so the notes are made beside it.
        std::thread::scope(|scope| {
            let noting = match inserted.len() + replaced.len() >= WORTH_A_THREAD {
                true => Some(scope.spawn(note)),
                false => note().map(|()| None)?,
            };
            store.write_facts(table, &inserted, false)?;
            store.write_facts(table, &replaced, true)?;
            store.remove_facts(dataset.id, table, &removed, dataset.revision, run)?;
            noting.map_or(Ok(()), |noting| rethrown(noting.join()))
        })?;
        self.flush_if_full()
    }

    /// Writes the counts, the figures, the journal and the dataset's new revision.
    pub fn close(mut self) -> Result<Book<'s>> {
        self.holders.stop(&self.book)?;
        self.journal.flush(&self.book)?;
        self.figures.flush(&self.book)?;
        self.counts.save(self.book.store)?;
        if let Some(piles) = &self.piles {
            piles.save(&self.book)?;
        }
        self.book.store.save_dataset(&self.book.dataset)?;
        Ok(self.book)
    }
}
