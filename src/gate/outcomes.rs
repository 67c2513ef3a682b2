//! Giving each row of a run its one outcome, a chunk at a time.

use std::rc::Rc;

use color_eyre::eyre::Result;
use foldhash::HashMap;

use super::census::Census;
use super::record::{Batch, PackedRow};
use super::repairs::{RepairCounts, add_counts};
use crate::expectations::{Mode, OnConflict};
use crate::ledger::{Book, Candidate, EntryChange, Ledger, Provenance, Selector, Staging};
use crate::model::{Body, Entry, Findings, Progress, RepairedCell, State, key};
use crate::rules::{Decision, Fault, Violation};
use crate::store::Counter;

/// Rejected rows wait until there are this many, since causes show better and cost less in bulk.
const REJECTED_ROWS: usize = 4096;
const REJECTED_BYTES: usize = 4 << 20;

pub struct Outcomer<'s> {
    pub ledger: Ledger<'s>,
    pub findings: Findings,
    /// Entries for which the drop has a good row. They close at the end, unless their own row came too.
    pub superseded: Vec<i64>,
    census: Census,
    rejected: Vec<Rejected>,
    rejected_bytes: usize,
    repaired_cells: u64,
    pub run: i64,
    own: Rc<Provenance>,
    /// Entries from this id on are this run's own.
    first_entry: i64,
    has_earlier_entries: bool,
    /// A later snapshot has loaded, so a key that is not among the facts is meant not to be.
    is_behind_snapshot: bool,
}

/// A row that does not load.
struct Rejected {
    identity: Vec<u8>,
    original: Body,
    violations: Vec<Violation>,
    line: u64,
    /// The `_change` of the fact under its key, where that was fetched.
    fact_change: Option<i64>,
}

impl<'s> Outcomer<'s> {
    pub fn new(ledger: Ledger<'s>, run: i64, own: Rc<Provenance>, first_entry: i64) -> Result<Self> {
        let book = &ledger.book;
        let last = book.store.last_loaded(book.dataset.id, None)?;
        let is_snapshot = book.rulebook.expectations().mode == Mode::Snapshot;
        Ok(Self {
            census: Census::new(&book.rulebook),
            has_earlier_entries: book.tally(&[State::Open, State::Returned, State::Discarded])?.is_some(),
            is_behind_snapshot: is_snapshot && last.is_some_and(|last| last.position() > own.position),
            findings: Findings::default(),
            superseded: Vec::new(),
            rejected: Vec::new(),
            rejected_bytes: 0,
            repaired_cells: 0,
            ledger,
            run,
            own,
            first_entry,
        })
    }

    /// Whether this drop reached the gate after that run's did.
    pub fn is_later_than(&self, run: i64) -> Result<bool> {
        Ok(self.own.position == self.run || self.ledger.book.provenance(run)?.position < self.own.position)
    }

    /// Under `number_repeats`, the chunk has all the lines of each of its keys.
    pub fn note_repairs(&mut self, counts: RepairCounts, cells: &[RepairedCell]) -> Result<()> {
        if !cells.is_empty() {
            add_counts(&mut self.findings.repairs, counts);
            self.ledger.book.store.add_repaired(self.repaired_cells, cells)?;
            self.repaired_cells += cells.len() as u64;
        }
        Ok(())
    }

    pub fn take(&mut self, chunk: &[Batch]) -> Result<()> {
        self.take_knowing(chunk, None)
    }

    /// What [`Self::take_knowing`] needs to know of a chunk that has all the lines of each of its keys.
    pub fn conflicts<'r>(&self, chunk: &'r Batch) -> Result<Vec<&'r [u8]>> {
        let rows: Vec<PackedRow> = chunk.records().map(PackedRow::new).collect();
        let violations: Vec<Vec<Violation>> = rows.iter().map(|row| row.violations().collect()).collect();
        let candidates: Vec<Candidate> = (rows.iter().zip(&violations))
            .map(|(row, violations)| Candidate {
                key: row.key,
                cells: row.cells,
                violations,
                needs_fact: true,
            })
            .collect();
        self.conflicted_keys(&rows, &Staging::fetch_for(&self.ledger, &candidates)?)
    }

    /// `conflicted` are the natural keys, in order, of which a line conflicts, in this chunk or another.
    pub fn take_knowing<'r>(&mut self, chunk: &'r [Batch], conflicted: Option<Vec<&'r [u8]>>) -> Result<()> {
        let rulebook = self.ledger.book.rulebook.clone();
        let (mut rows, mut violations) = (Vec::with_capacity(4096), Vec::new());
        chunk.iter().flat_map(Batch::records).map(PackedRow::new).for_each(|row| {
            row.violations().for_each(|violation| violations.push(violation));
            rows.push(row);
        });
        let (mut unclaimed, last_row_wins) = (violations.as_slice(), rulebook.expectations().last_row_wins());
        let candidate = |row: &PackedRow<'_>| {
            let violations = unclaimed.split_off(..row.violations().len()).unwrap_or_default();
            (violations, last_row_wins || !violations.iter().any(|violation| rulebook.holds(violation)))
        };
        let candidates: Vec<Candidate> = (rows.iter().map(candidate).zip(&rows))
            .map(|((violations, needs_fact), row)| Candidate {
                key: row.key,
                cells: row.cells,
                violations,
                needs_fact,
            })
            .collect();
        self.ledger.suit_lookups_to(self.findings.rows.read)?;
        let mut staging = Staging::fetch_for(&self.ledger, &candidates)?;
        let earlier = self.earlier_entries(&staging)?;
        let conflicted = match conflicted {
            None if rulebook.numbers_repeats() => self.conflicted_keys(&rows, &staging)?,
            known => known.unwrap_or_default(),
        };

        let own = self.own.clone();
        self.findings.rows.read += rows.len() as u64;
        for (position, row) in rows.iter().enumerate() {
            let original = || row.original(&own.present);
            let mut violations = staging.violations(position);
            let is_loaded = !violations.iter().any(|violation| rulebook.holds(violation)) && {
                let entries =
                    staging.slot(position).and_then(|slot| earlier.get(&slot)).map_or(&[][..], Vec::as_slice);
                let is_conflicted = || conflicted.binary_search(&key::split_seq(row.key).0).is_ok();
                match self.admit(
                    &mut staging,
                    position,
                    row,
                    entries,
                    !conflicted.is_empty() && is_conflicted(),
                )? {
                    Admission::Settled => true,
                    Admission::Discarded => false,
                    Admission::Conflict => {
                        violations
                            .to_mut()
                            .push(Violation { rule: rulebook.key_conflict(), fault: Fault::Mismatch });
                        false
                    }
                }
            };
            let judged = || rulebook.repaired(&original()).unwrap_or_else(original);
            violations
                .iter()
                .for_each(|&violation| self.census.count(&rulebook, violation, row.line(), judged));
            if !is_loaded {
                let original = original();
                self.rejected_bytes += row.size();
                self.rejected.push(Rejected {
                    identity: key::identity(row.key, &original),
                    original,
                    violations: violations.into_owned(),
                    line: row.line(),
                    fact_change: staging.fact(position).map(|fact| fact.change),
                });
            }
        }
        staging.commit(&mut self.ledger)?;
        let is_due = self.rejected.len() >= REJECTED_ROWS || self.rejected_bytes >= REJECTED_BYTES;
        if is_due { self.quarantine() } else { Ok(()) }
    }

    /// The waiting and discarded entries of earlier runs, by the position of their key.
    fn earlier_entries(&self, staging: &Staging) -> Result<HashMap<usize, Vec<Entry>>> {
        let (book, mut by_slot) = (&self.ledger.book, HashMap::<usize, Vec<Entry>>::default());
        if self.has_earlier_entries {
            for entry in book.store.entries_by_key(book.dataset.id, staging.keys(), self.first_entry)? {
                if let Ok(slot) = staging.keys().binary_search(&key::of_identity(&entry.identity)) {
                    by_slot.entry(slot).or_default().push(entry);
                }
            }
        }
        Ok(by_slot)
    }

    /// The natural keys, in order, of which some numbered line conflicts.
    fn conflicted_keys<'r>(&self, rows: &[PackedRow<'r>], staging: &Staging) -> Result<Vec<&'r [u8]>> {
        let (book, mut keys) = (&self.ledger.book, Vec::new());
        for (position, row) in
            rows.iter().enumerate().filter(|&(position, _)| staging.fact(position).is_some())
        {
            let passes = !staging.violations(position).iter().any(|violation| book.rulebook.holds(violation));
            if passes && staging.weigh(book, position, &self.own.present, |_| true)? == Decision::Conflict {
                keys.push(key::split_seq(row.key).0);
            }
        }
        keys.sort_unstable();
        Ok(keys)
    }

    /// Takes a row that keeps every rule. `entries` are the earlier ones with its key.
    #[inline]
    fn admit(
        &mut self,
        staging: &mut Staging,
        at: usize,
        row: &PackedRow,
        entries: &[Entry],
        is_conflicted: bool,
    ) -> Result<Admission> {
        let (book, own) = (&self.ledger.book, &self.own);
        let identity = (!entries.is_empty()).then(|| key::identity(row.key, &row.original(&own.present)));
        let is_own = |entry: &Entry| Some(&entry.identity) == identity.as_ref();
        if entries.iter().any(|entry| entry.state == State::Discarded && is_own(entry)) {
            return Ok(Admission::Discarded);
        }
        let decision = match staging.weigh(book, at, &own.present, |stored| own.position >= stored)? {
            Decision::Insert if is_conflicted => Decision::Conflict,
            Decision::Insert if self.is_behind_snapshot => Decision::Overtaken,
            decision => decision,
        };
        let counts = &mut self.findings.rows;
        *match decision {
            Decision::Conflict => return Ok(Admission::Conflict),
            Decision::Insert => &mut counts.inserted,
            Decision::Update => &mut counts.updated,
            Decision::Stale | Decision::Overtaken => &mut counts.stale,
            Decision::Same if staging.fact(at).is_some_and(|fact| fact.change == book.dataset.revision) => {
                &mut counts.duplicate
            }
            Decision::Same => &mut counts.unchanged,
        } += 1;
        if matches!(decision, Decision::Insert | Decision::Update) {
            staging.accept(at, &own.present, self.run);
        }
        for entry in entries.iter().filter(|entry| entry.state.is_waiting()) {
            if is_own(entry) || self.answers(row, decision, entry)? {
                self.superseded.push(entry.id);
            }
        }
        Ok(Admission::Settled)
    }

    /// Whether a good row is upstream's answer to a waiting entry with its key.
    fn answers(&self, row: &PackedRow, decision: Decision, entry: &Entry) -> Result<bool> {
        let rulebook = &self.ledger.book.rulebook;
        let policy = rulebook.policy();
        let is_news = match decision {
            Decision::Insert | Decision::Update => true,
            // Anywhere else, an unchanged row may be an old one that was sent again.
            Decision::Same => entry.state == State::Returned || policy.on_conflict == OnConflict::Update,
            _ => false,
        };
        Ok(match policy.version {
            _ if !is_news => false,
            Some(_) => {
                let waiting = rulebook.judged(entry.current(), None).cells;
                policy.compare_versions(row.cells, &waiting).is_some_and(std::cmp::Ordering::is_ge)
            }
            None => self.is_later_than(entry.last_run)?,
        })
    }

    /// Each row becomes a new entry, or one more sighting of the entry that has its values.
    fn quarantine(&mut self) -> Result<()> {
        let mut rejected = std::mem::take(&mut self.rejected);
        self.rejected_bytes = 0;
        let book = &self.ledger.book;
        rejected.sort_by_key(|row| row.line);
        let mut identities: Vec<&[u8]> = rejected.iter().map(|row| row.identity.as_slice()).collect();
        identities.sort_unstable();
        identities.dedup();
        let mut known = book.store.entries_by_identity(book.dataset.id, &identities)?;
        known.sort_by_key(|entry| entry.id);

        // The newest entry for each identity, as a position in `changes`.
        let mut newest: HashMap<Vec<u8>, usize> =
            HashMap::with_capacity_and_hasher(rejected.len(), Default::default());
        newest.extend(known.iter().enumerate().map(|(position, entry)| (entry.identity.clone(), position)));
        let mut changes: Vec<EntryChange> =
            known.into_iter().map(|entry| EntryChange::of(entry, |_| {})).collect();
        let (first_new, mut violations) = (changes.len(), Vec::new());
        for row in rejected {
            let same = newest.get(&row.identity).and_then(|&position| changes[position].after.as_mut());
            match same.filter(|entry| self.still_counts(entry, &row)) {
                Some(entry) => {
                    (entry.seen, entry.last_run) = (entry.seen + 1, self.run);
                    self.findings.rows.repeated += 1;
                    self.findings.failures += u64::from(entry.first_run == self.run);
                }
                None => {
                    newest.insert(row.identity.clone(), changes.len());
                    let seq = key::split_seq(key::of_identity(&row.identity))
                        .1
                        .filter(|_| book.rulebook.numbers_repeats());
                    let draft = book.rulebook.repaired(&row.original);
                    let entry =
                        Entry::arrived(row.identity, row.original, row.line, self.run, book.dataset.calls);
                    changes.push(EntryChange { before: None, after: Some(Entry { seq, draft, ..entry }) });
                    violations.push(row.violations);
                }
            }
        }
        self.findings.rows.quarantined += violations.len() as u64;
        self.findings.failures += violations.len() as u64;
        if !violations.is_empty() {
            let first_id = book.store.reserve(Counter::Entry, violations.len())?;
            let new = changes[first_new..].iter_mut().filter_map(|change| change.after.as_mut());
            let mut batch: Vec<_> = new.zip(violations.iter().map(Vec::as_slice)).collect();
            batch.iter_mut().zip(first_id..).for_each(|((entry, _), id)| entry.id = id);
            self.ledger.file(&mut batch)?;
        }
        self.ledger.write_entries(changes)
    }

    /// Where the last row wins, a value can come round again after its entry has been dealt with.
    fn still_counts(&self, entry: &Entry, row: &Rejected) -> bool {
        !self.ledger.book.rulebook.expectations().last_row_wins()
            || !matches!(entry.state, State::Requeued | State::Superseded)
            || !key::is_readable(&row.identity)
            || row.fact_change.is_some_and(|change| change <= entry.revision)
    }

    pub fn finish(mut self, progress: &Progress) -> Result<(Book<'s>, Census, Findings)> {
        self.quarantine()?;
        self.superseded.sort_unstable();
        self.superseded.dedup();
        for ids in self.superseded.chunks(Selector::BATCH) {
            progress.check()?;
            let entries = self.ledger.book.store.entries(self.ledger.book.dataset.id, ids)?;
            let close =
                |entry: &mut Entry| (entry.state, entry.superseded_by) = (State::Superseded, Some(self.run));
            let unseen = entries.into_iter().filter(|entry| entry.last_run != self.run);
            let changes: Vec<EntryChange> = unseen.map(|entry| EntryChange::of(entry, close)).collect();
            self.findings.superseded += changes.len() as u64;
            self.ledger.write_entries(changes)?;
        }
        Ok((self.ledger.close()?, self.census, self.findings))
    }
}

enum Admission {
    /// It has its outcome.
    Settled,
    Conflict,
    /// A steward has discarded this very row.
    Discarded,
}
