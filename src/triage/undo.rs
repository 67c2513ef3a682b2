//! Undo: a revision's before-images are put back, as a new line of the log.

use color_eyre::eyre::{Result, bail};
use foldhash::{HashMap, HashSet};

use super::Report;
use super::log::Work;
use crate::ledger::{Book, EntryChange, EntryImage, FactChange, FactImage, Selector};
use crate::model::text::counted;
use crate::model::{Actor, Body, Cursor, Entry, Fact, OperationKind, Progress, RunStatus, State};
use crate::store::{OperationRecord, RunRecord};

const NAMED: usize = 5;

struct Undoing<'s> {
    work: Work<'s>,
    /// Set when a whole run is taken back.
    run: Option<i64>,
    rules_have_changed: bool,
    changed_facts: Obstacles,
    changed_entries: Obstacles,
    since: Since,
}

/// What has happened since a revision that the facts' values do not show, as when a value has come round again.
#[derive(Default)]
struct Since {
    /// A fact from a later run than this was written afterwards.
    last_run: i64,
    /// The keys that requeues have written over.
    overwritten: HashSet<Vec<u8>>,
    /// By key, an entry that has been closed because its fact was already there.
    reliant: HashMap<Vec<u8>, i64>,
}

/// What has changed since, and so stands in the way.
#[derive(Default)]
struct Obstacles {
    count: usize,
    named: Vec<String>,
}

impl Obstacles {
    fn add(&mut self, name: impl FnOnce() -> String) {
        self.count += 1;
        if self.named.len() < NAMED {
            self.named.push(name());
        }
    }

    fn describe(&self, noun: &str) -> Option<String> {
        let more = if self.count > NAMED { ", …" } else { "" };
        (self.count > 0).then(|| format!("{} ({}{more})", counted(self.count, noun), self.named.join(", ")))
    }
}

pub fn undo_operation<'s>(
    book: Book<'s>,
    record: &OperationRecord,
    note: Option<&str>,
    actor: &Actor,
    progress: &Progress,
) -> Result<(Book<'s>, Report)> {
    let operation = &record.operation;
    let (name, mut work) = (format!("operation {}", operation.id), Work::begin(book.clone())?);
    if let Some(undo) = operation.undone_by {
        work.report.notices.push(format!("{name} was already undone, by operation {undo}"));
    } else if matches!(operation.kind, OperationKind::Prune | OperationKind::Reset) {
        bail!("{name} is a {}, which cannot be undone", operation.kind);
    } else if book.store.run_undone_by(book.dataset.id, operation.id)? {
        bail!("{name} took back a run. To bring that back, load its drop again");
    } else {
        progress.start(operation.entries);
        work = restore(work, &name, (record.revision, record.expectations), None, progress)?;
        if work.report.effects.restored_facts > 0 {
            forget_later_bytes(&mut work, last_run_before(&book, record.revision)?)?;
        }
        mark_undone(&book, operation.id, work.id)?;
        work.report.undid = Some(operation.kind);
        if operation.kind == OperationKind::Return {
            work.report
                .notices
                .push("The packet's file is not removed. If it has been sent, tell upstream".into());
        }
        (work.undoes, work.has_other_changes) = (Some(operation.id), true);
    }
    work.finish(OperationKind::Undo, format!("{name}: {} {}", operation.kind, operation.what), note, actor)
}

pub fn undo_run<'s>(
    book: Book<'s>,
    mut record: RunRecord,
    note: Option<&str>,
    actor: &Actor,
    progress: &Progress,
) -> Result<(Book<'s>, Report)> {
    let (name, mut work) = (format!("run {}", record.run.id), Work::begin(book.clone())?);
    if let Some(undo) = record.run.undone_by {
        work.report.notices.push(format!("{name} was already undone, by operation {undo}"));
    } else if record.run.status != RunStatus::Succeeded {
        bail!("{name} {}, so it loaded nothing that could be taken back", record.run.status);
    } else {
        let found = &record.run.findings;
        let (rows, others) = (found.rows, found.deleted + found.superseded);
        progress.start(rows.quarantined + rows.repeated + others);
        if rows.inserted + rows.updated + rows.quarantined + rows.repeated + others > 0 {
            work =
                restore(work, &name, (record.revision, record.expectations), Some(record.run.id), progress)?;
            forget_later_bytes(&mut work, record.run.id)?;
        }
        record.run.undone_by = Some(work.id);
        book.store.save_run(&record)?;
        work.has_other_changes = true;
    }
    work.finish(OperationKind::Undo, format!("{name}: {}", record.run.source), note, actor)
}

/// Whatever the operation had itself undone stands again, and so on down the chain.
fn mark_undone(book: &Book, operation: i64, undo: i64) -> Result<()> {
    let mut next = Some((operation, Some(undo)));
    while let Some((operation, undone_by)) = next {
        book.store.set_undone_by(operation, undone_by)?;
        let reversed = book.store.operation(operation)?.and_then(|record| record.undoes);
        next = reversed.map(|reversed| (reversed, undone_by.is_none().then_some(operation)));
    }
    Ok(())
}

/// 0 if there was none.
fn last_run_before(book: &Book, revision: i64) -> Result<i64> {
    let mut cursor = Cursor::LAST;
    loop {
        match book.store.runs(book.dataset.id, cursor, 1)?.pop() {
            Some(later) if later.revision >= revision => cursor = Cursor::Before(later.run.id),
            earlier => return Ok(earlier.map_or(0, |record| record.run.id)),
        }
    }
}

/// A later drop may have carried the same rows and left them as they were, so it must be loadable again.
fn forget_later_bytes(work: &mut Work, run: i64) -> Result<()> {
    let (book, mut later) = (&work.ledger.book, Vec::new());
    for mut record in book.store.runs(book.dataset.id, Cursor::After(run), usize::MAX)? {
        let rows = record.run.findings.rows;
        // Where order matters, a drop that loads again would otherwise undo those that came after it.
        let follows_one = !later.is_empty() && book.rulebook.expectations().order_matters();
        if record.run.status == RunStatus::Succeeded
            && record.run.undone_by.is_none()
            && (follows_one || rows.unchanged + rows.stale + rows.repeated > 0)
        {
            record.fingerprint = None;
            book.store.save_run(&record)?;
            later.push(format!(
                "run {} ({})",
                record.run.id,
                crate::model::text::visible(&record.run.source)
            ));
        }
    }
    if !later.is_empty() {
        let later = later.join(", ");
        work.report
            .notices
            .push(format!("{later} may have carried some of the same rows; load again to bring those back"));
    }
    Ok(())
}

fn restore<'s>(
    work: Work<'s>,
    name: &str,
    (revision, expectations): (i64, i64),
    run: Option<i64>,
    progress: &Progress,
) -> Result<Work<'s>> {
    let book = work.ledger.book.clone();
    let rules_have_changed = expectations != book.dataset.expectations;
    let mut undoing = Undoing {
        work,
        run,
        rules_have_changed,
        changed_facts: Obstacles::default(),
        changed_entries: Obstacles::default(),
        since: since(&book, revision)?,
    };
    let is_kept = book.read_journal(revision, |part| {
        part.facts.rchunks(8 * Selector::BATCH).try_for_each(|images| undoing.restore_facts(images))?;
        part.entries.rchunks(Selector::BATCH).try_for_each(|images| undoing.restore_entries(images))?;
        Ok(progress.advance(part.entries.len() as u64)?)
    })?;
    if !is_kept {
        bail!("{name} cannot be undone: what it changed has been pruned");
    }
    let changed = [undoing.changed_facts.describe("fact"), undoing.changed_entries.describe("entry")];
    let changed: Vec<String> = changed.into_iter().flatten().collect();
    if !changed.is_empty() {
        bail!(
            "{name} cannot be undone, because {} changed since. Undo the later change first; `lazaret log` and `lazaret runs` list them",
            changed.join(" and ")
        );
    }
    Ok(undoing.work)
}

fn since(book: &Book, revision: i64) -> Result<Since> {
    const PAGE: usize = 64;
    let mut since = Since { last_run: last_run_before(book, revision)?, ..Since::default() };
    let mut cursor = Some(Cursor::LAST);
    while let Some(from) = cursor {
        let mut later = book.store.operations(book.dataset.id, from, PAGE)?;
        later.retain(|record| record.revision > revision);
        cursor = later.first().map(|record| Cursor::Before(record.operation.id));
        let standing = later.iter().filter(|record| record.operation.undone_by.is_none());
        for record in standing.filter(|record| record.operation.effects.updated > 0) {
            book.read_journal(record.revision, |part| {
                let replaced = part.facts.iter().filter(|image| image.before.is_some());
                since.overwritten.extend(replaced.map(|image| image.key.to_vec()));
                Ok(())
            })?;
        }
        for record in later.iter().filter(|record| record.operation.effects.unchanged > 0) {
            book.read_journal(record.revision, |part| {
                let mut ids: Vec<i64> = part.entries.iter().map(|image| image.id).collect();
                ids.sort_unstable();
                let entries = book.store.entries(book.dataset.id, &ids)?;
                let closed = entries
                    .iter()
                    .filter(|entry| entry.state == State::Requeued && entry.revision > revision);
                since.reliant.extend(closed.map(|entry| (book.judged(entry, entry.current()).key, entry.id)));
                Ok(())
            })?;
        }
    }
    Ok(since)
}

impl Undoing<'_> {
    fn restore_facts(&mut self, images: &[FactImage]) -> Result<()> {
        let (book, revision) = (&self.work.ledger.book, self.work.ledger.revision());
        // A key's images stay in their order: the last says what was left, and the first what was there.
        let mut images: Vec<&FactImage> = images.iter().collect();
        images.sort_by_key(|image| image.key);
        let by_key: Vec<&[&FactImage]> = images.chunk_by(|a, b| a.key == b.key).collect();
        let keys: Vec<&[u8]> = by_key.iter().map(|images| images[0].key).collect();
        let (facts, places) = book.store.facts(&book.table, &keys)?;
        let mut changes = Vec::with_capacity(keys.len());
        for (images, place) in by_key.into_iter().zip(places) {
            let (first, last, stored) =
                (images[0], images[images.len() - 1], place.map(|at| facts.get(at as usize)));
            let is_as_left = match (stored, last.left) {
                (None, _) => last.removed,
                (Some(fact), Some(checksum)) => {
                    fact.checksum() == checksum && fact.run <= self.since.last_run
                }
                (Some(fact), None) => Some(fact.run) == self.run,
            };
            if !is_as_left || self.since.overwritten.contains(first.key) {
                self.changed_facts.add(|| book.rulebook.show_key(first.key));
            } else if let Some(entry) = self.since.reliant.get(first.key) {
                self.changed_entries.add(|| entry.to_string());
            } else if stored.is_some() || first.before.is_some() {
                changes.push(FactChange {
                    before: stored,
                    after: first.before.map(|fact| Fact { change: revision, ..fact }),
                });
            }
        }
        // What the run itself had written is a step on the way back, which an earlier part of the journal completes.
        let is_last_step = |change: &&FactChange| change.after.is_none_or(|fact| Some(fact.run) != self.run);
        self.work.report.effects.restored_facts += changes.iter().filter(is_last_step).count() as u64;
        self.work.ledger.write_facts(changes.into_iter())
    }

    fn restore_entries(&mut self, images: &[EntryImage]) -> Result<()> {
        let book = &self.work.ledger.book;
        let mut images: Vec<&EntryImage> = images.iter().collect();
        images.sort_by_key(|image| image.id);
        let by_id: Vec<&[&EntryImage]> = images.chunk_by(|a, b| a.id == b.id).collect();
        let ids: Vec<i64> = by_id.iter().map(|images| images[0].id).collect();
        let mut stored: HashMap<i64, Entry> =
            book.store.entries(book.dataset.id, &ids)?.into_iter().map(|e| (e.id, e)).collect();
        let (mut changes, mut halfway) = (Vec::with_capacity(ids.len()), 0);
        for images in by_id {
            let (first, last) = (images[0], images[images.len() - 1]);
            let Some(entry) = stored.remove(&first.id) else {
                // Unless this revision removed it, an entry that is gone was taken back with its own run.
                if let Some(removed) = first.before(last.before(None).as_ref()).filter(|_| last.removed_it())
                {
                    changes.push(EntryChange { before: None, after: Some(removed) });
                }
                continue;
            };
            let after = match (first.before(Some(&entry)), self.run) {
                (Some(before), Some(run)) if last.left_it_so(&before) => {
                    halfway += usize::from(before.last_run == run);
                    let last_run = if entry.last_run == run { before.last_run } else { entry.last_run };
                    Some(Entry {
                        seen: entry.seen.saturating_sub(last.seen - before.seen).max(1),
                        last_run,
                        ..entry.clone()
                    })
                }
                _ if !last.left_it_so(&entry) || entry.original == Body::Pruned => {
                    self.changed_entries.add(|| entry.id.to_string());
                    continue;
                }
                (before, _) => before.map(|before| Entry {
                    identity: entry.identity.clone(),
                    seen: entry.seen,
                    last_run: entry.last_run,
                    revision: entry.revision,
                    operations: entry.operations.clone(),
                    ..before
                }),
            };
            changes.push(EntryChange { before: Some(entry), after });
        }
        if self.rules_have_changed {
            let reopened = changes
                .iter_mut()
                .filter_map(|change| change.after.as_mut())
                .filter(|e| e.state.is_waiting());
            self.work.ledger.recheck(reopened.collect())?;
        }
        let removed = changes.iter().filter(|change| change.after.is_none()).count();
        self.work.report.effects.removed_entries += removed as u64;
        let restored = changes.iter().filter_map(|change| change.after.as_ref());
        self.work.report.effects.restored_entries += (restored.count() - halfway) as u64;
        self.work.write(changes)
    }
}
