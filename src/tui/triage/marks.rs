//! Marks on rows and on piles.

use std::collections::BTreeSet;

use super::piles::Kind;
use super::rows::Rows;
use super::{Focus, Triage};
use crate::model::{Cursor, Selection};
use crate::tui::actions::Command;
use crate::tui::context::Context;
use crate::tui::work::Job;

#[derive(Default)]
pub struct Marks {
    /// Every listed row, read or not.
    pub all: bool,
    picked: BTreeSet<i64>,
    /// The entry at which a range began, and the entries between it and the cursor.
    range: Option<(i64, BTreeSet<i64>)>,
    /// Those of the picked that no longer wait.
    closed: Job<BTreeSet<i64>>,
}

impl Marks {
    pub fn is_empty(&self) -> bool {
        !self.all && self.picked.is_empty() && self.range.is_none()
    }

    pub fn is_ranging(&self) -> bool {
        self.range.is_some()
    }

    pub fn has(&self, id: i64) -> bool {
        self.all || self.picked.contains(&id) || self.range.as_ref().is_some_and(|(_, ids)| ids.contains(&id))
    }

    pub fn ids(&self) -> Vec<i64> {
        self.range
            .as_ref()
            .map_or_else(|| self.picked.clone(), |(_, ids)| ids | &self.picked)
            .into_iter()
            .collect()
    }

    /// Asks whether someone has closed a marked entry.
    pub fn recheck(&mut self, cx: &Context) {
        let mut closed = self.picked.clone();
        if !closed.is_empty() {
            let selection = Selection::waiting_among(self.ids());
            self.closed = cx.read(move |app, dataset| {
                let waiting = app.page(dataset, &selection, Cursor::FIRST, selection.ids.len())?.entries;
                waiting.iter().for_each(|row| _ = closed.remove(&row.entry.id));
                Ok(closed)
            });
        }
    }

    pub fn settle(&mut self, cx: &mut Context) {
        if let Some(closed) = cx.answer(&mut self.closed) {
            self.picked = &self.picked - &closed;
        }
    }

    /// Follows the cursor, while a range is being marked.
    pub fn stretch(&mut self, rows: &Rows) {
        if let (Some((anchor, ids)), Some(row)) = (&mut self.range, rows.current()) {
            let span = row.entry.id.min(*anchor)..=row.entry.id.max(*anchor);
            ids.retain(|id| span.contains(id));
            ids.extend(rows.window.iter().map(|row| row.entry.id).filter(|id| span.contains(id)));
        }
    }

    /// "All" and an unfinished range mean nothing in another listing.
    pub fn leave_listing(&mut self) {
        (self.picked, self.all, self.range) = (self.ids().into_iter().collect(), false, None);
    }
}

fn toggle(set: &mut BTreeSet<i64>, id: i64) {
    if !set.remove(&id) {
        set.insert(id);
    }
}

impl Triage {
    pub(super) fn has_marks(&self) -> bool {
        !self.marks.is_empty() || !self.piles.marks.is_empty()
    }

    pub(super) fn clear_marks(&mut self) {
        self.marks = Marks::default();
        self.piles.marks.clear();
    }

    /// Rows and piles are never marked at once, so that it is plain what an action is about.
    pub(super) fn mark(&mut self, command: Command, cx: &mut Context) {
        if self.focus == Focus::Piles {
            let node = self
                .piles
                .current()
                .filter(|node| node.band.is_none() && matches!(node.kind, Kind::Rule | Kind::Cause));
            let Some(pile) = node.map(|node| node.pile()) else {
                return cx.warn("This line cannot be marked. Without marks, an action applies to the line under the cursor.");
            };
            self.marks = Marks::default();
            toggle(&mut self.piles.marks, pile);
            return self.step(Command::Down, cx);
        }
        let Some(id) = self.rows.current().map(|row| row.entry.id) else { return };
        self.piles.marks.clear();
        match command {
            Command::MarkAll => self.marks = Marks { all: !self.marks.all, ..Marks::default() },
            _ if self.marks.all && !self.rows.is_whole() => {
                cx.warn("All the listed rows are marked. Esc clears the marks.")
            }
            Command::MarkRange if self.marks.is_ranging() => self.marks.leave_listing(),
            _ => {
                if self.marks.all {
                    self.marks.picked = self.rows.window.iter().map(|row| row.entry.id).collect();
                }
                self.marks.leave_listing();
                if command == Command::MarkRange {
                    self.marks.range = Some((id, BTreeSet::from([id])));
                } else {
                    toggle(&mut self.marks.picked, id);
                    self.rows.step(Command::Down, cx);
                }
            }
        }
    }
}
