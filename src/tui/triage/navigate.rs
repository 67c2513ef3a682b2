//! Moving within the panes, between them, and back.

use super::piles::{Kind, Piles, Shelf};
use super::{Focus, Triage};
use crate::tui::actions::{Command, Place};
use crate::tui::context::{Context, Wish};

impl Triage {
    pub(super) fn navigate(&mut self, command: Command, cx: &mut Context) {
        let has_rows = self.piles.current().is_some();
        let is_more = self.piles.current().is_some_and(|node| matches!(node.kind, Kind::MoreCauses(_)));
        match (self.focus, command) {
            (_, Command::Point(place, _)) => {
                self.focus = if place == Place::PILES { Focus::Piles } else { Focus::Rows };
                self.step(command, cx);
            }
            (_, command) if command.moves() => self.step(command, cx),
            (Focus::Piles, Command::Left) => self.piles.fold(),
            (Focus::Piles, Command::Enter) if is_more => _ = self.piles.unfold(),
            (Focus::Piles, Command::Right) if self.piles.unfold() => {}
            (Focus::Piles, Command::Enter | Command::Right | Command::Next) if has_rows => {
                self.focus = Focus::Rows
            }
            (Focus::Rows, Command::Right) => self.columns.scroll_right(),
            (Focus::Rows, Command::Left) if self.columns.scroll_left() => {}
            (Focus::Rows, Command::Left | Command::Previous) | (Focus::Detail, Command::Next) => {
                self.focus = Focus::Piles
            }
            (Focus::Rows, Command::Enter | Command::Next) | (Focus::Piles, Command::Previous) => {
                let Some(row) = self.rows.current() else {
                    self.focus = Focus::Piles;
                    return;
                };
                self.field = self.first_to_edit(row, cx);
                self.focus = Focus::Detail;
            }
            (Focus::Detail, Command::Left | Command::Previous) => self.focus = Focus::Rows,
            (Focus::Detail, Command::Enter) if !cx.read_only => self.begin_edit(cx),
            _ => {}
        }
    }

    pub(super) fn step(&mut self, command: Command, cx: &mut Context) {
        match self.focus {
            Focus::Piles => self.piles.list.step(command, self.piles.nodes.len()),
            Focus::Rows if self.marks.is_ranging() && self.rows.would_leap(command) => {
                cx.warn("That is too far to mark as a range. a marks all the listed rows.");
            }
            Focus::Rows => {
                self.rows.step(command, cx);
                self.marks.stretch(&self.rows);
            }
            Focus::Detail => self.step_in_detail(command, cx),
        }
    }

    /// Takes back the latest narrowing: the marks, the filter, the pane, the shelf.
    pub(super) fn back(&mut self, cx: &mut Context) {
        if self.focus == Focus::Detail {
            self.focus = Focus::Rows;
        } else if !self.marks.is_empty() || !self.piles.marks.is_empty() {
            self.clear_marks();
        } else if self.filter.is_some() {
            self.filter = None;
        } else if self.focus == Focus::Rows || self.run.is_some() {
            (self.focus, self.run) = (Focus::Piles, None);
        } else if self.piles.shelf != Shelf::Open {
            self.show_shelf(Shelf::Open, cx);
        } else if cx.has_other_datasets {
            cx.wish(Wish::Run(Command::Datasets));
        }
    }

    pub(super) fn show_shelf(&mut self, shelf: Shelf, cx: &Context) {
        let by_age = self.piles.by_age;
        self.piles = Piles::default();
        (self.piles.shelf, self.piles.by_age, self.piles.starts_on_everything) =
            (shelf, by_age, self.run.is_some());
        self.piles.refresh(cx);
        self.advice.refresh(shelf, cx);
        self.clear_marks();
        self.focus = Focus::Piles;
    }
}
