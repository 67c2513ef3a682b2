//! The actions that write. On one row they just happen; on many they open a preview.

use super::piles::{Kind, Shelf};
use super::standing::{LOCKED, Standing, problems};
use super::{Focus, Triage};
use crate::app::{Action, Listed, Request};
use crate::model::text::{counted, quoted};
use crate::model::{Body, Selection};
use crate::tui::actions::Command;
use crate::tui::context::Context;
use crate::tui::dialogs::{Bulk, Clue, Plan, Target, Undo};
use crate::tui::work::{Subject, Task};

/// How many rows a fix is tried on at each keystroke.
const SAMPLES: usize = 100;

fn just(row: &Listed) -> Selection {
    Selection { seen_at: Some(row.entry.revision), ..Selection::waiting_among(vec![row.entry.id]) }
}

fn subject(row: &Listed, draft: Option<Body>, cx: &Context) -> Subject {
    Subject { id: row.entry.id, name: cx.name_of(row.entry.id, row.entry.current()), draft }
}

pub fn write_one(row: &Listed, action: Action, note: Option<String>, draft: Option<Body>, cx: &mut Context) {
    let mut selection = just(row);
    if matches!(action, Action::Requeue { overwrite: true, .. }) {
        // The steward has seen the stored fact too, which may be newer than the entry.
        selection.seen_at = selection.seen_at.max(Some(cx.status.revision));
    }
    let request = Request { selection, action, note, dry_run: false, adopt: None };
    cx.write(Task::Operate(Box::new(request)), Some(subject(row, draft, cx)));
}

impl Triage {
    pub(super) fn operate(&mut self, command: Command, cx: &mut Context) {
        let is_on_row = self.focus != Focus::Piles && !self.has_marks();
        let plan = match command {
            Command::Undo => return undo(cx),
            _ if self.piles.shelf == Shelf::Closed => {
                return cx.warn("These entries are closed. The Log (4) can undo what closed them.");
            }
            Command::Edit => return self.begin_edit(cx),
            Command::EditOutside => return self.send_to_editor(cx),
            Command::KeepStored if !is_on_row => {
                return cx.warn("To keep the stored facts of many rows, discard the rows with d.");
            }
            Command::Requeue | Command::Overwrite | Command::KeepStored if is_on_row => {
                return self.decide_one(command, cx);
            }
            Command::Requeue | Command::Overwrite => {
                Plan::Requeue { overwrite: command == Command::Overwrite }
            }
            Command::Fix | Command::Take if !self.has_marks() && self.is_upstream_only(cx) => {
                return cx.warn("The keys here are missing or broken, and only upstream can mend them. s sends the rows there.");
            }
            Command::Take if is_on_row => return self.take_one(cx),
            Command::Take => Plan::Suggested,
            Command::Widen => {
                return match self.widening(cx) {
                    Ok(dialog) => cx.open(dialog),
                    Err(error) => cx.warn(format!("Nothing to widen: {error}.")),
                };
            }
            Command::Fix => Plan::Fix(self.clue(cx)),
            Command::Return => Plan::Return,
            Command::Discard => Plan::Discard,
            _ => return,
        };
        let target = if is_on_row && command != Command::Fix { self.one_row(cx) } else { self.many_rows(cx) };
        if let Some(target) = target {
            let dialog = Bulk::new(plan, target, cx);
            cx.open(dialog);
        }
    }

    fn decide_one(&mut self, command: Command, cx: &mut Context) {
        let Some(row) = self.rows.current() else { return };
        let name = cx.name_of(row.entry.id, row.entry.current());
        if cx.writes.unsaved().any(|subject| subject.id == row.entry.id && subject.draft.is_none()) {
            return cx.warn(format!("{name} is already waiting to be written."));
        }
        let (action, note) = match (self.standing(row, cx), command) {
            (Standing::Locked, _) => return cx.warn(format!("{name} cannot be requeued: {LOCKED}.")),
            (Standing::Failing, _) => {
                let problems = problems(row.entry.current(), self.detail_of(row), cx);
                let rules: Vec<_> = problems
                    .iter()
                    .filter(|problem| problem.level.holds())
                    .map(|problem| problem.rule.as_str())
                    .collect();
                let rules = match rules.as_slice() {
                    [first, others @ ..] if others.len() > 2 => {
                        format!("{first} and {} other rules", others.len())
                    }
                    few => few.join(" and "),
                };
                return cx.warn(format!("{name} still breaks {rules}. e edits it."));
            }
            (Standing::Conflict, Command::Requeue) => {
                return cx.warn(format!(
                    "{name} differs from the stored fact. o overwrites that, and K keeps it."
                ));
            }
            (Standing::Conflict, Command::KeepStored) => {
                (Action::Discard, Some("kept the stored fact".into()))
            }
            (Standing::Conflict, _) => (Action::Requeue { fix: Vec::new(), overwrite: true }, None),
            (_, Command::Requeue) => (Action::Requeue { fix: Vec::new(), overwrite: false }, None),
            _ => return cx.warn(format!("{name} is in no conflict with a stored fact. r requeues it.")),
        };
        write_one(row, action, note, None, cx);
        self.rows.step(Command::Down, cx);
        self.focus = Focus::Rows;
    }

    fn one_row(&self, cx: &Context) -> Option<Target> {
        let row = self.rows.current()?;
        let subject = subject(row, None, cx);
        Some(Target {
            selection: just(row),
            name: subject.name.clone(),
            entries: Some(1),
            subject: Some(subject),
            is_one_of_many: self.rows.window.len() > 1,
            samples: Vec::new(),
        })
    }

    /// The marks, else all that is listed, as of the revision that is on the screen.
    fn many_rows(&self, cx: &Context) -> Option<Target> {
        let mut selection = self.selection()?;
        let ids = self.marks.ids();
        let (mut name, mut entries) = (self.listing_name(), self.listed_count());
        if !ids.is_empty() {
            (name, entries) = ("the marked rows".into(), Some(ids.len() as u64));
            selection = Selection::waiting_among(ids.clone());
        } else if !self.piles.marks.is_empty() {
            (name, entries) = (counted(self.piles.marks.len(), "marked pile"), None);
            selection.piles = self.piles.marks.iter().copied().collect();
        }
        if let Some((typed, _)) = self.filter.as_ref().filter(|_| ids.is_empty()) {
            name += &format!(" matching {}", quoted(typed));
        }
        selection.seen_at = Some(cx.status.revision);
        let is_selected = |row: &&Listed| match ids.is_empty() {
            true => {
                selection.piles.is_empty()
                    || row.entry.piles.iter().any(|pile| selection.piles.contains(pile))
                    || self.piles.marks.is_empty()
            }
            false => self.marks.has(row.entry.id),
        };
        // From the cursor on, so that the row which the steward is looking at comes first.
        let (above, below) = (
            self.rows.window.iter().take(self.rows.list.index),
            self.rows.window.iter().skip(self.rows.list.index),
        );
        let samples = below
            .chain(above)
            .filter(is_selected)
            .take(SAMPLES)
            .map(|row| (row.entry.id, row.entry.current().clone()))
            .collect();
        Some(Target { selection, name, entries, subject: None, is_one_of_many: false, samples })
    }

    /// What the pile under the cursor says about its likely fix.
    fn clue(&self, cx: &Context) -> Clue {
        let cause = self.piles.leading_cause().map(|cause| &cause.pile);
        let named = |name: &str| cx.rulebook.column(name).ok();
        let of_row = || {
            self.rows
                .current()
                .and_then(|row| self.field_order(row, cx).get(self.first_to_edit(row, cx)).copied())
        };
        let column = cause.and_then(|cause| named(cause.column.as_deref()?)).or_else(of_row);
        let is_one_value = self.piles.current().is_some_and(|node| node.kind == Kind::Cause)
            && cause.is_some_and(|cause| cause.label.starts_with('"'))
            && !self.has_marks();
        let value = self
            .rows
            .current()
            .zip(column)
            .filter(|_| is_one_value)
            .map(|(row, column)| cx.value(&row.entry.original, column).into());
        Clue {
            column,
            resembles: cause.and_then(|cause| named(cause.label.strip_prefix("looks like ")?)),
            value,
        }
    }
}

/// What was done in this sitting is undone at once. Anything older is shown first.
fn undo(cx: &mut Context) {
    match cx.writes.undoing_last(&cx.status.dataset) {
        _ if !cx.writes.is_empty() => cx.warn("The last action is not written yet. Ctrl-C cancels it."),
        Some(write) => cx.writes.push(write),
        None => {
            let dialog = Undo::of_last_own(cx);
            cx.open(dialog);
        }
    }
}
