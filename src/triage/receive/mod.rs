//! A packet's way back: upstream's edits become drafts, and those are requeued.

mod compare;
mod reader;

use std::hash::BuildHasher;

use color_eyre::eyre::{Result, bail};
use foldhash::{HashMap, HashSet};

use super::log::Work;
use super::mend::Mender;
use super::{Action, Report};
use crate::ledger::{Book, EntryChange, Selector};
use crate::model::text::{counted, quoted, visible};
use crate::model::{Actor, Body, Cursor, Entry, OperationKind, Progress, Selection, State, key};
use crate::packet::Token;
use crate::source::DropFile;
use crate::store::Counter;
use compare::{Answer, Comparer, is_zero_led};
use reader::{Reader, Row};

/// How many of the rows that were left alone get a notice each.
const NAMED: u64 = 20;

pub struct Receipt<'a> {
    pub file: &'a DropFile,
    pub encoding: Option<&'a str>,
    /// Narrows it to some of the packet's entries.
    pub selection: &'a Selection,
    pub overwrite: bool,
    /// Takes what is unclear for an edit.
    pub trust: bool,
    pub note: Option<&'a str>,
}

/// What only the whole packet shows.
#[derive(Default)]
struct Survey {
    hasher: foldhash::fast::RandomState,
    /// By entry: the hash of its row, or `None` where it has several that differ. Gone once it is dealt with.
    rows: HashMap<i64, Option<u64>>,
    /// The hashes of the good keys that went out.
    keys: HashSet<u64>,
    keeps_zeros: Vec<bool>,
}

/// Whether the packet was written from this dataset, going by its first rows.
pub fn is_own_packet(
    book: &Book,
    file: &DropFile,
    encoding: Option<&str>,
    progress: &Progress,
) -> Result<bool> {
    let (database, mut is_own) = (book.store.id()?, false);
    Reader::new(book, file, encoding).scan(progress, |rows, _| {
        is_own |= rows.first().is_some_and(|row| row.token.names(&database, &book.dataset.name, row.id));
        Ok(())
    })?;
    Ok(is_own)
}

/// Takes a packet in, inside the caller's transaction.
pub fn receive<'s>(
    book: Book<'s>,
    receipt: &Receipt,
    actor: &Actor,
    progress: &Progress,
) -> Result<(Book<'s>, Report)> {
    let reader = Reader::new(&book, receipt.file, receipt.encoding);
    let mut survey = Survey::of(&book, &reader, receipt.file, progress)?;
    let keeps_zeros = std::mem::take(&mut survey.keeps_zeros);
    let mut comparer =
        Comparer { book: &book, keeps_zeros, trusts: receipt.trust, damaged_cells: 0, first_damage: None };
    let action = Action::Requeue { fix: Vec::new(), overwrite: receipt.overwrite };
    let (mender, mut work) = (Mender::new(&book.rulebook, &action, None)?, Work::begin(book.clone())?);
    reader.scan(progress, |rows, strays| {
        strays.into_iter().for_each(|(line, why)| leave(&mut work, format!("line {line} {why}")));
        let (stored, chosen) = (entries_of(&book, &rows)?, chosen(&book, receipt.selection, &rows)?);
        let mut edits = Vec::new();
        for row in &rows {
            let Some(agreed) = survey.rows.remove(&row.id) else { continue };
            let Some(entry) = stored.get(&row.id).filter(|entry| chosen.contains(&entry.id)) else {
                let is_waiting = stored.get(&row.id).is_some_and(|entry| entry.state.is_waiting());
                work.report.effects.already_closed += u64::from(!is_waiting);
                continue;
            };
            work.report.effects.selected += 1;
            let doubt = match agreed.map(|_| comparer.answer(entry, row)).transpose()? {
                None => "it is in the packet more than once, with different values".into(),
                Some(Answer::Unclear(why)) => why,
                Some(Answer::Untouched) => {
                    work.report.effects.untouched += 1;
                    continue;
                }
                Some(Answer::Edited(edited)) => {
                    match survey.objection(&book, entry, &edited, receipt.trust) {
                        Some(why) => why.into(),
                        None => {
                            edits.push((entry, with_own_edits(&book, entry, edited)));
                            continue;
                        }
                    }
                }
            };
            leave(&mut work, format!("entry {} (line {}): {doubt}", row.id, row.line));
        }
        requeue(&mut work, &mender, edits)
    })?;
    mender.revisit(&mut work, progress)?;

    let Report { effects, notices, .. } = &mut work.report;
    effects.damaged_cells = comparer.damaged_cells;
    notices.extend(
        (effects.unclear > NAMED).then(|| format!("and {}", counted(effects.unclear - NAMED, "more row"))),
    );
    notices.extend(comparer.first_damage.map(|example| {
        format!(
            "kept the original of {} that a spreadsheet had rewritten: {example}",
            counted(effects.damaged_cells, "cell")
        )
    }));
    let missing: Vec<_> = reader.missing_columns()?.into_iter().map(|name| quoted(name)).collect();
    notices.extend(
        (!missing.is_empty())
            .then(|| format!("the packet lacks {}, so those values stay as they were", missing.join(", "))),
    );
    let flags = [(receipt.overwrite, ", overwrite"), (receipt.trust, ", trusting what was unclear")];
    let flags: String = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, words)| words).collect();
    work.finish(
        OperationKind::Requeue,
        format!("from {}{flags}", visible(receipt.file.name())),
        receipt.note,
        actor,
    )
}

fn leave(work: &mut Work, why: String) {
    work.report.effects.unclear += 1;
    work.report.notices.extend((work.report.effects.unclear <= NAMED).then_some(why));
}

fn entries_of(book: &Book, rows: &[Row]) -> Result<HashMap<i64, Entry>> {
    let mut ids: Vec<i64> = rows.iter().map(|row| row.id).collect();
    ids.sort_unstable();
    Ok(book.store.entries(book.dataset.id, &ids)?.into_iter().map(|entry| (entry.id, entry)).collect())
}

fn chosen(book: &Book, selection: &Selection, rows: &[Row]) -> Result<HashSet<i64>> {
    let ids =
        rows.iter().map(|row| row.id).filter(|id| selection.ids.is_empty() || selection.ids.contains(id));
    let selection = Selection { ids: ids.collect(), ..selection.clone() };
    if selection.ids.is_empty() {
        return Ok(HashSet::default());
    }
    let stretch = Selector::new(book, &selection)?.read(book, Cursor::FIRST, Selector::BATCH)?;
    Ok(stretch.entries.iter().map(|entry| entry.id).collect())
}

impl Survey {
    /// Refuses the packet if any row of it is not from this dataset.
    fn of(book: &Book, reader: &Reader, file: &DropFile, progress: &Progress) -> Result<Self> {
        let (database, dataset) = (book.store.id()?, &book.dataset.name);
        let mut survey = Self { keeps_zeros: vec![false; book.dataset.columns.len()], ..Self::default() };
        reader.scan(progress, |rows, _| {
            let stored = entries_of(book, &rows)?;
            for row in rows {
                let entry = stored.get(&row.id).filter(|entry| entry.original != Body::Pruned);
                let is_same_row = entry.is_none_or(|entry| row.token.row == Token::row_of(&entry.original));
                if !row.token.names(&database, dataset, row.id) || !is_same_row {
                    bail!(
                        "{} is from another database or dataset: the token on line {} is not that of entry {} of {}. \
                         Choose the right one with --db, or ask for the packet with its lazaret_ columns as they were sent",
                        visible(file.name()),
                        row.line,
                        row.id,
                        visible(dataset)
                    );
                }
                let hash = survey.hasher.hash_one((&row.cells, &row.raw));
                let known = survey.rows.entry(row.id).or_insert(Some(hash));
                *known = known.filter(|known| *known == hash);
                let Some(Entry { original, .. }) = entry else { continue };
                survey.keys.insert(survey.hasher.hash_one(natural_key(book, original)));
                for (at, came) in row.cells.iter().enumerate() {
                    let is_kept = |text: &str| is_zero_led(text) && original.field(at) == Some(text);
                    survey.keeps_zeros[at] |= came.as_ref().is_some_and(|came| is_kept(&came.text));
                }
            }
            Ok(())
        })?;
        Ok(survey)
    }

    /// Why a changed key is not taken. Sorting only some of a sheet's columns changes keys too.
    fn objection(&self, book: &Book, entry: &Entry, edited: &Body, trusts: bool) -> Option<&'static str> {
        let rulebook = &book.rulebook;
        if !has_new_key(book, entry, edited) {
            return None;
        }
        let is_locked = |row| rulebook.locks(&rulebook.verdict(row).violations);
        let blames_key = |name: &String| {
            rulebook.rule_named(name) == Some(rulebook.key_conflict())
                || rulebook.rule_columns(name).iter().any(|column| rulebook.key().contains(column))
        };
        let is_taken = || self.keys.contains(&self.hasher.hash_one(natural_key(book, edited)));
        if is_locked(edited) {
            Some("its key was changed, and is still missing or broken")
        } else if trusts {
            None
        } else if !is_locked(&entry.original) && !entry.broken.iter().any(blames_key) {
            Some("its key was changed, though nothing was wrong with it")
        } else {
            (!rulebook.numbers_repeats() && is_taken())
                .then_some("it now has the key of another row of the packet")
        }
    }
}

fn natural_key(book: &Book, row: &Body) -> Vec<u8> {
    book.rulebook.judged(row, None).key
}

fn has_new_key(book: &Book, entry: &Entry, edited: &Body) -> bool {
    matches!(entry.original, Body::Fields(_))
        && natural_key(book, &entry.original) != natural_key(book, edited)
}

/// Upstream never saw the steward's draft. Where its row still fails, the draft's other edits are kept.
fn with_own_edits(book: &Book, entry: &Entry, edited: Body) -> Body {
    let (rulebook, original) = (&book.rulebook, &entry.original);
    let fails = || rulebook.verdict(&edited).violations.iter().any(|violation| rulebook.holds(violation));
    let Some(mut draft) = entry.draft.clone().filter(|_| matches!(original, Body::Fields(_)) && fails())
    else {
        return edited;
    };
    for at in (0..rulebook.columns().len()).filter(|&at| edited.field(at) != original.field(at)) {
        draft.set_field(at, edited.field(at).unwrap_or_default());
    }
    draft
}

/// Stores each row as its entry's draft, or under a new key as a new entry, and then requeues them all.
fn requeue(work: &mut Work, mender: &Mender, edits: Vec<(&Entry, Body)>) -> Result<()> {
    let book = work.ledger.book.clone();
    let (mut changes, mut superseded, mut numbered) = (Vec::new(), Vec::new(), Vec::new());
    let mut originals = HashMap::default();
    for (entry, row) in edits {
        let change = if has_new_key(&book, entry, &row) {
            superseded.push(EntryChange::of(entry.clone(), |entry| entry.state = State::Superseded));
            let seq = book.next_seq(&row, &numbered)?;
            let judged = book.rulebook.judged(&row, seq);
            let identity = key::identity(&judged.key, &row);
            numbered.extend(seq.map(|_| judged));
            let mut new = Entry::arrived(identity, row, entry.line, entry.first_run, book.dataset.calls);
            // A row that breaks no rule has no piles of its own.
            new.piles.clone_from(&entry.piles);
            let id = book.store.reserve(Counter::Entry, 1)?;
            EntryChange { before: None, after: Some(Entry { id, seq, last_run: entry.last_run, ..new }) }
        } else {
            work.report.effects.fixed += u64::from(row != *entry.current());
            EntryChange::of(entry.clone(), |entry| entry.draft = Some(row))
        };
        originals.extend(change.after.as_ref().map(|after| (after.id, &entry.original)));
        changes.push(change);
    }
    let changed = changes.iter_mut().filter(|change| change.before != change.after);
    work.ledger.recheck(changed.filter_map(|change| change.after.as_mut()).collect())?;
    work.report.effects.superseded += superseded.len() as u64;
    work.report.effects.rekeyed += superseded.len() as u64;
    work.write(superseded.into_iter().chain(changes).collect())?;

    let mut ids: Vec<i64> = originals.keys().copied().collect();
    ids.sort_unstable();
    mender.mend(work, book.store.entries(book.dataset.id, &ids)?)?;
    for sample in &mut work.report.samples {
        originals.get(&sample.id).inspect(|original| sample.before.clone_from(original));
    }
    Ok(())
}
