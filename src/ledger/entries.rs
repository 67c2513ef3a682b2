//! Writing entries, with the listings and counts that follow from them.

use color_eyre::eyre::Result;
use foldhash::HashMap;
use rust_decimal::Decimal;

use super::Ledger;
use crate::model::{Entry, State};
use crate::store::{Count, Listing, Store};

/// An entry before and after. At least one side is there.
#[derive(Clone, Debug)]
pub struct EntryChange {
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

impl EntryChange {
    pub fn of(before: Entry, change: impl FnOnce(&mut Entry)) -> Self {
        let mut after = before.clone();
        change(&mut after);
        Self { before: Some(before), after: Some(after) }
    }

    pub(super) fn keeps_original(&self) -> bool {
        let sides = self.before.as_ref().zip(self.after.as_ref());
        sides.is_some_and(|(old, new)| old.identity == new.identity && old.original == new.original)
    }
}

/// What is to be added to the stored counts, by pile, state and call.
#[derive(Default)]
pub struct CountChanges(HashMap<(i64, State, i64), (i64, Decimal)>);

impl CountChanges {
    fn add(&mut self, (pile, state, call): (i64, State, i64), entries: i64, amount: Option<Decimal>) {
        let (total_entries, total_amount) = self.0.entry((pile, state, call)).or_default();
        *total_entries += entries;
        if let Some(amount) = amount {
            *total_amount = total_amount.saturating_add(amount);
        }
    }

    pub fn count(&mut self, entry: &Entry, sign: i64) {
        // A freak amount would round the sum that it joins, and leave it wrong after it has gone.
        let amount =
            entry.amount.filter(|amount| amount.abs() < Decimal::from(10i64.pow(15))).map(|a| a.round_dp(6));
        let amount = amount.map(|amount| if sign < 0 { -amount } else { amount });
        entry.piles.iter().for_each(|&pile| self.add((pile, entry.state, entry.call), sign, amount));
    }

    pub fn list(&self) -> Vec<Count> {
        let count = |(&(pile, state, call), &(entries, amount))| Count { pile, state, call, entries, amount };
        self.0.iter().map(count).collect()
    }

    pub fn with_totals(mut self) -> Self {
        for count in self.list() {
            self.add((count.pile, count.state, Count::TOTAL), count.entries, Some(count.amount));
        }
        self
    }

    pub fn save(mut self, store: &Store) -> Result<()> {
        self = self.with_totals();
        for count in store.counts_at(&self.list())? {
            self.add((count.pile, count.state, count.call), count.entries, Some(count.amount));
        }
        store.save_counts(&self.list())
    }
}

pub fn listings(entry: &Entry) -> impl Iterator<Item = Listing> {
    entry.piles.iter().map(|&pile| Listing { pile, state: entry.state, entry: entry.id })
}

impl Ledger<'_> {
    /// Each entry comes at most once. One whose draft or state changes takes this revision.
    pub fn write_entries(&mut self, mut changes: Vec<EntryChange>) -> Result<()> {
        let (mut inserted, mut updated, mut rewritten, mut deleted) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut unlisted, mut listed) = (Vec::new(), Vec::new());
        changes.retain(|change| change.before != change.after);
        for change in &mut changes {
            if let EntryChange { before, after: Some(after) } = change
                && before
                    .as_ref()
                    .is_none_or(|before| before.state != after.state || before.draft != after.draft)
            {
                after.revision = self.book.dataset.revision;
            }
            self.journal.note_entry(change)?;
            let (before, after) = (change.before.as_ref(), change.after.as_ref());
            self.figures.note_entry(&self.book.rulebook, before, -1);
            self.figures.note_entry(&self.book.rulebook, after, 1);
            match (before, after) {
                (None, Some(after)) => inserted.push(after),
                (_, Some(after)) if change.keeps_original() => updated.push(after),
                (Some(_), Some(after)) => rewritten.push(after),
                (before, None) => deleted.extend(before.map(|entry| entry.id)),
            }
            if before.map(|e| (e.state, &e.piles, e.amount)) != after.map(|e| (e.state, &e.piles, e.amount)) {
                before.inspect(|entry| self.counts.count(entry, -1));
                after.inspect(|entry| self.counts.count(entry, 1));
                unlisted.extend(before.into_iter().flat_map(listings));
                listed.extend(after.into_iter().flat_map(listings));
            }
        }
        let (store, dataset) = (self.book.store, self.book.dataset.id);
        store.insert_entries(dataset, &inserted)?;
        store.update_entries(dataset, &updated)?;
        store.rewrite_entries(dataset, &rewritten)?;
        store.delete_entries(&deleted)?;
        store.move_listings(&unlisted, &listed)?;
        self.flush_if_full()
    }

    /// For changes that are never undone, and whose old values must not be kept.
    pub fn write_entries_for_good(&mut self, changes: Vec<EntryChange>) -> Result<()> {
        self.journal.paused = true;
        let result = self.write_entries(changes);
        self.journal.paused = false;
        result
    }
}
