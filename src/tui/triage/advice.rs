//! Suggestions on the screen. A worker of their own makes them, so no other key waits for it.

use foldhash::HashMap;

use super::Triage;
use super::act::write_one;
use super::piles::Shelf;
use super::rows::Rows;
use crate::app::{Action, Hint, Listed, Suggestion, with_suggestions};
use crate::model::{Body, Selection};
use crate::tui::context::Context;
use crate::tui::dialogs::Widen;
use crate::tui::work::Job;

/// Suggestions are made for so many rows on either side of the cursor, and made again when half of them are passed.
const AHEAD: usize = 60;

/// By entry, with the draft that they are for.
type Suggestions = HashMap<i64, (Body, Vec<Suggestion>)>;

#[derive(Default)]
pub struct Advice {
    /// By cause.
    pub hints: HashMap<i64, Hint>,
    reading_hints: Job<HashMap<i64, Hint>>,
    /// The drafts that were last asked about, by entry.
    asked: HashMap<i64, Body>,
    suggestions: Suggestions,
    reading: Job<Suggestions>,
}

impl Advice {
    pub fn refresh(&mut self, shelf: Shelf, cx: &Context) {
        self.asked.clear();
        self.reading_hints = match shelf {
            Shelf::Closed => {
                self.hints.clear();
                Job::default()
            }
            _ => cx.advise(move |app, dataset, progress| app.hints(dataset, shelf.states(), progress)),
        };
    }

    /// Works ahead of the cursor, so that a row and its suggestion are drawn in one frame.
    pub fn settle(&mut self, rows: &Rows, cx: &mut Context) {
        if let Some(hints) = cx.answer(&mut self.reading_hints) {
            self.hints = hints;
        }
        if let Some(suggestions) = cx.answer(&mut self.reading) {
            self.suggestions = suggestions;
        }
        let waiting =
            |reach| rows.around(reach).map(|row| &row.entry).filter(|entry| entry.state.is_waiting());
        // An answer that is on its way is given up only for one that the cursor needs now.
        let needed = if self.reading.is_pending() { 0 } else { AHEAD / 2 };
        if waiting(needed).all(|entry| self.asked.get(&entry.id) == Some(entry.current())) {
            return;
        }
        self.asked = waiting(AHEAD).map(|entry| (entry.id, entry.current().clone())).collect();
        let selection = Selection::waiting_among(waiting(AHEAD).map(|entry| entry.id).collect());
        self.reading = cx.advise(move |app, dataset, progress| {
            let mut found = Suggestions::default();
            app.suggest(dataset, &selection, progress, &mut |entry, own| {
                found.insert(entry.id, (entry.current().clone(), own.to_vec()));
                Ok(())
            })?;
            Ok(found)
        });
    }

    fn known(&self, row: &Listed) -> Option<&[Suggestion]> {
        let (draft, own) = self.suggestions.get(&row.entry.id)?;
        (draft == row.entry.current() && row.entry.state.is_waiting()).then_some(own)
    }

    pub fn is_awaited(&self, row: &Listed) -> bool {
        self.reading.is_pending() && self.known(row).is_none()
    }

    pub fn has_any_near(&self, rows: &Rows) -> bool {
        rows.around(AHEAD / 2).any(|row| !self.on(row).is_empty())
    }

    pub fn on(&self, row: &Listed) -> &[Suggestion] {
        self.known(row).unwrap_or_default()
    }
}

impl Triage {
    /// Saves the values that are on the screen, as an edit would.
    pub(super) fn take_one(&mut self, cx: &mut Context) {
        let Some(row) = self.rows.current() else { return };
        let suggestions = self.advice.on(row);
        if suggestions.is_empty() {
            return cx.warn("Nothing is sure enough to suggest for this row. e edits it.");
        }
        let edit = Action::Edit(suggestions.iter().map(|each| (each.column, each.to.clone())).collect());
        write_one(row, edit, None, Some(with_suggestions(row.entry.current(), suggestions)), cx);
    }

    pub(super) fn awaits_advice(&self) -> bool {
        self.rows.current().is_some_and(|row| self.advice.is_awaited(row))
    }

    /// Whether `t` has anything to take where the cursor is.
    pub(super) fn has_advice(&self) -> bool {
        match self.lone_row() {
            Some(row) => !self.advice.on(row).is_empty(),
            None if self.has_marks() => !self.advice.hints.is_empty(),
            None => self.piles.causes_at_cursor().any(|cause| self.advice.hints.contains_key(&cause.pile.id)),
        }
    }

    pub(super) fn widening(&self, cx: &Context) -> color_eyre::Result<Widen> {
        let row = self.rows.current().ok_or_else(|| color_eyre::eyre::eyre!("there is no row here"))?;
        let (rule, leeway) =
            cx.rulebook.leeway_for(row.entry.current(), self.piles.current().and_then(|node| node.rule()))?;
        Ok(Widen::new(rule, leeway, cx))
    }
}
