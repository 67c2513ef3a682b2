//! What a steward's operations mean. Each is one transaction and one line of the log.

mod detail;
mod log;
mod mend;
mod prune;
mod receive;
mod reset;
mod send;
mod suggest;
mod undo;

use std::path::PathBuf;

use color_eyre::eyre::{Result, bail};

pub use detail::{Detail, Listed, Lister, detail, problems};
pub use prune::prune;
pub use receive::{Receipt, is_own_packet, receive};
pub use reset::{Reset, preview_reset, reset};
pub use suggest::{Hint, hints, study, suggestions};
pub use undo::{undo_operation, undo_run};

use crate::expectations::Expectations;
use crate::ledger::{Book, EntryChange, Fate, Selector};
use crate::model::{Actor, Body, Cursor, Effects, Entry, OperationKind, Progress, Selection, State};
use crate::rules::{Problem, Recipe};
use log::Work;
use mend::Mender;
use send::Sender;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Stores these values in the draft, whatever the verdict.
    Edit(Vec<(usize, String)>),
    /// Replaces the raw line of a `malformed_row`. Once it splits, the draft has fields.
    EditLine(String),
    /// Changes drafts only.
    Fix(Vec<Recipe>),
    Requeue {
        fix: Vec<Recipe>,
        overwrite: bool,
    },
    /// Takes each entry's suggestions, and with `requeue` goes on as [`Self::Requeue`] does.
    Suggested {
        requeue: bool,
        overwrite: bool,
    },
    /// [`Self::EditLine`] and a requeue as one operation.
    RequeueLine {
        line: String,
        overwrite: bool,
    },
    /// Writes xlsx or CSV, by the extension.
    Return {
        out: PathBuf,
        split_by: Option<String>,
        /// Who gets it. By default the value of `split_by`, or else the file's name.
        to: Option<String>,
    },
    /// Needs a note.
    Discard,
}

#[derive(Clone, Debug)]
pub struct Request {
    /// Of these, only open and returned entries are ever acted on.
    pub selection: Selection,
    pub action: Action,
    pub note: Option<String>,
    /// The real transaction, rolled back.
    pub dry_run: bool,
    /// Expectations to adopt first, in the same transaction.
    pub adopt: Option<Expectations>,
}

/// One entry as an example of its fate.
#[derive(Clone, Debug)]
pub struct Sample {
    pub id: i64,
    pub before: Body,
    pub after: Body,
    pub fate: Fate,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// `None` when nothing changed, and on a dry run.
    pub operation: Option<i64>,
    pub effects: Effects,
    pub samples: Vec<Sample>,
    pub packets: Vec<PathBuf>,
    /// What an undo reversed.
    pub undid: Option<OperationKind>,
    /// The dataset's revision afterwards.
    pub revision: i64,
    /// Things worth knowing that stopped nothing, one sentence each.
    pub notices: Vec<String>,
}

/// Carries out a request inside the caller's transaction. Returns the dataset as that leaves it.
pub fn operate<'s>(
    book: Book<'s>,
    request: &Request,
    actor: &Actor,
    progress: &Progress,
) -> Result<(Book<'s>, Report)> {
    let note = request.note.as_deref().map(str::trim).filter(|note| !note.is_empty());
    let mut selection = request.selection.clone();
    selection.states.retain(|state| state.is_waiting());
    let selector = Selector::new(&book, &selection)?;
    progress.start(selector.size(&book)?);

    let mut work = Work::begin(book.clone())?;
    work.skips_entries = request.dry_run;
    let mut each_batch = |act: &mut dyn FnMut(&mut Work, Vec<Entry>) -> Result<()>| {
        let mut cursor = Some(Cursor::FIRST);
        while let Some(from) = cursor {
            let mut stretch = selector.read(&book, from, Selector::BATCH)?;
            let found = stretch.entries.len();
            stretch.entries.retain(|entry| selection.seen_at.is_none_or(|seen| entry.revision <= seen));
            work.report.effects.changed_since += (found - stretch.entries.len()) as u64;
            work.report.effects.selected += stretch.entries.len() as u64;
            act(&mut work, stretch.entries)?;
            progress.advance(stretch.scanned as u64)?;
            cursor = stretch.next;
        }
        Ok::<_, color_eyre::Report>(())
    };
    let kind = match &request.action {
        Action::Discard if note.is_none() => bail!("a discard needs a note that says why: add --note"),
        Action::Discard => {
            each_batch(&mut |work, entries| {
                work.report.effects.discarded += entries.len() as u64;
                work.write(
                    entries.into_iter().map(|e| EntryChange::of(e, |e| e.state = State::Discarded)).collect(),
                )
            })?;
            OperationKind::Discard
        }
        Action::Return { out, split_by, to } => {
            let mut sender = Sender::new(&book, out, split_by.as_deref(), to.as_deref(), note)?;
            each_batch(&mut |work, entries| sender.add(work, entries))?;
            work.report.packets = sender.finish(request.dry_run)?;
            OperationKind::Return
        }
        action => {
            let mut mender = Mender::new(&book.rulebook, action, selection.seen_at)?;
            if matches!(action, Action::Suggested { .. }) {
                mender.knowledge = Some(study(&book, progress)?);
            }
            each_batch(&mut |work, entries| mender.mend(work, entries))?;
            mender.revisit(&mut work, progress)?;
            mender.kind()
        }
    };
    work.finish(kind, log::describe(&book, request)?, note, actor)
}
