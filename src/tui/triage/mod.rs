//! The Triage view: piles, their rows, and one row in detail.

mod act;
mod advice;
mod draw_detail;
mod draw_piles;
mod draw_rows;
mod edit;
mod filter;
mod footer;
mod marks;
mod navigate;
mod outside;
mod piles;
mod rows;
mod sheet;
mod standing;

use ratatui::layout::Rect;

use super::actions::{Action, Command, Place};
use super::context::Context;
use super::draw::{Canvas, Scroll, split_bottom, split_left, split_top};
use super::line_input::Typed;
use super::view::View;
use super::work::{Job, Sight};
use crate::app::{Detail, Listed};
use crate::model::{Filter, Selection};
use edit::Editing;
use filter::Prompt;
use marks::Marks;
use piles::Piles;
use rows::Rows;
use standing::Standing;

/// Narrower than this, the panes stack.
const SIDE_BY_SIDE: u16 = 100;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Focus {
    #[default]
    Piles,
    Rows,
    Detail,
}

#[derive(Default)]
pub struct Triage {
    focus: Focus,
    piles: Piles,
    rows: Rows,
    marks: Marks,
    advice: advice::Advice,
    /// As typed, and as understood.
    filter: Option<(String, Filter)>,
    run: Option<i64>,
    prompt: Option<Prompt>,
    editing: Option<Editing>,
    outing: Option<outside::Outing>,
    /// What only the store knows about the row under the cursor.
    detail: Option<Detail>,
    reading_detail: Job<Detail>,
    detail_asked_for: Option<i64>,
    /// The cursor of the detail pane, by position among its fields.
    field: usize,
    detail_scroll: Scroll,
    columns: draw_rows::Columns,
}

impl Triage {
    pub fn of_run(run: i64) -> Self {
        let mut triage = Self { run: Some(run), focus: Focus::Rows, ..Self::default() };
        triage.piles.starts_on_everything = true;
        triage
    }

    /// What the rows pane lists.
    fn selection(&self) -> Option<Selection> {
        let filter = self.filter.as_ref().map(|(_, filter)| filter.clone());
        Some(Selection { filter, run: self.run, ..self.piles.selection()? })
    }

    /// The row that a key acts on, where it acts on just one.
    fn lone_row(&self) -> Option<&Listed> {
        self.rows.current().filter(|_| self.focus != Focus::Piles && !self.has_marks())
    }

    fn detail_of(&self, row: &Listed) -> Option<&Detail> {
        let is_same =
            |known: &Listed| known.entry.id == row.entry.id && known.entry.current() == row.entry.current();
        self.detail.as_ref().filter(|detail| is_same(&detail.listed))
    }

    fn read_detail(&mut self, cx: &mut Context) {
        if let Some(detail) = cx.answer(&mut self.reading_detail) {
            self.detail = Some(detail);
        }
        let wanted = self.rows.current().map(|row| row.entry.id);
        if let Some(id) = wanted.filter(|_| wanted != self.detail_asked_for && !self.rows.is_seeking()) {
            if self.detail.as_ref().is_none_or(|detail| detail.listed.entry.id != id) {
                self.detail_scroll = Scroll::default();
            }
            self.detail_asked_for = wanted;
            self.reading_detail = cx.read(move |app, dataset| app.detail(dataset, id));
        }
    }
}

impl View for Triage {
    fn place(&self) -> Place {
        match self.focus {
            _ if self.editing.is_some() => Place::EDIT,
            _ if self.prompt.is_some() => Place::FILTER,
            Focus::Piles => Place::PILES,
            Focus::Rows => Place::ROWS,
            Focus::Detail => Place::DETAIL,
        }
    }

    fn refresh(&mut self, cx: &mut Context) {
        self.piles.follows_undo |= std::mem::take(&mut cx.has_undone);
        self.piles.refresh(cx);
        self.rows.refresh(cx.restored.take(), cx);
        self.advice.refresh(self.piles.shelf, cx);
        self.marks.recheck(cx);
        self.detail_asked_for = None;
    }

    fn settle(&mut self, cx: &mut Context) {
        if std::mem::take(&mut cx.marks_are_spent) {
            self.clear_marks();
        }
        let was_on = self.piles.selection();
        self.piles.settle(cx);
        if was_on.is_some() && was_on != self.piles.selection() {
            // The pile is cleared. The next key must not land on a row of another.
            self.focus = Focus::Piles;
        }
        let selection = self.selection();
        if selection != self.rows.selection {
            self.marks.leave_listing();
            self.columns = Default::default();
        }
        self.rows.show(selection, cx);
        self.rows.settle(cx);
        self.marks.settle(cx);
        self.read_detail(cx);
        self.advice.settle(&self.rows, cx);
    }

    fn must_wait(&self, command: Command, cx: &Context) -> bool {
        let is_unsettled = self.piles.is_reading() || self.rows.is_seeking();
        match command {
            _ if self.place().is_in(Place::TYPING) => false,
            Command::Quit | Command::Interrupt | Command::Suspend => false,
            _ if !self.piles.is_loaded => self.piles.is_reading(),
            _ if self.focus == Focus::Piles && (command.moves() || command == Command::Right) => {
                self.piles.awaits_first_causes()
            }
            _ if self.focus == Focus::Rows && command.moves() => self.rows.must_wait(command),
            Command::Overwrite | Command::KeepStored if self.reading_detail.is_pending() => true,
            Command::Take if self.focus != Focus::Piles && self.awaits_advice() => true,
            Command::Enter | Command::Next if self.focus == Focus::Piles => false,
            Command::Mark | Command::MarkRange | Command::Copy | Command::Enter | Command::Next => {
                is_unsettled
            }
            _ => command.writes() && (is_unsettled || cx.writes.is_about_to_finish()),
        }
    }

    fn sight(&self) -> Option<Sight> {
        let row = self.rows.current().filter(|_| self.focus != Focus::Piles && !self.rows.is_leaping())?;
        let stored = self.detail_of(row).and_then(|detail| detail.stored.clone());
        Some(Sight { id: row.entry.id, revision: row.entry.revision, stored })
    }

    fn act(&mut self, command: Command, cx: &mut Context) {
        match command {
            _ if self.editing.is_some() => self.act_in_edit(command, cx),
            _ if self.prompt.is_some() => self.act_in_prompt(command),
            Command::Back => self.back(cx),
            Command::Filter => self.begin_filter(),
            Command::Mark | Command::MarkRange | Command::MarkAll => self.mark(command, cx),
            Command::Shelf => self.show_shelf(self.piles.shelf.next(), cx),
            Command::Group => {
                self.piles.regroup();
                self.focus = Focus::Piles;
            }
            Command::Reveal if !cx.revealed && !cx.masks_anything() => {
                cx.warn("No column is sensitive, so nothing is masked.")
            }
            Command::Reveal => {
                cx.revealed = !cx.revealed;
                (self.columns, self.outing) = Default::default();
            }
            Command::Copy => self.copy(cx),
            _ if command.writes() => self.operate(command, cx),
            _ => self.navigate(command, cx),
        }
    }

    fn type_in(&mut self, typed: &Typed, cx: &mut Context) {
        match &mut self.editing {
            Some(editing) => editing.input.take(typed),
            None => self.type_in_prompt(typed, cx),
        }
    }

    fn edited(&mut self, text: &str, cx: &mut Context) {
        self.take_back_from_editor(text, cx);
    }

    fn label(&self, action: &Action, cx: &Context) -> &'static str {
        self.footer_label(action, cx)
    }

    fn is_dormant(&self, command: Command, cx: &Context) -> bool {
        match command {
            Command::Take => !self.has_advice(),
            Command::Requeue => {
                self.lone_row().is_some_and(|row| self.standing(row, cx) == Standing::Failing)
            }
            _ => false,
        }
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, cx: &Context) {
        if self.piles.nodes.is_empty() {
            return self.draw_piles(canvas, area, cx);
        }
        let height = usize::from(area.height);
        let is_wide = area.width >= SIDE_BY_SIDE;
        let piles_height = match self.focus {
            Focus::Piles if height < 12 => height,
            Focus::Piles if !is_wide => (self.piles.nodes.len() + 2).min(height * 2 / 3),
            _ if is_wide && height >= 12 => (self.piles.nodes.len() + 2).min(height * 2 / 5),
            _ => 0,
        };
        let (piles, below) = split_top(area, piles_height);
        let (rows, detail) = match self.focus {
            // A conflict's detail holds two rows.
            _ if is_wide && self.is_on_conflicts() => split_left(below, usize::from(area.width) * 4 / 9),
            _ if is_wide => {
                split_left(below, usize::from(area.width) - (usize::from(area.width) * 3 / 8).clamp(44, 72))
            }
            Focus::Piles => split_bottom(below, 0),
            _ if height < 12 && (self.editing.is_some() || self.focus == Focus::Detail) => {
                split_top(below, 0)
            }
            _ if height < 12 || self.prompt.is_some() => split_bottom(below, 0),
            _ if self.rows.is_whole() && self.rows.current().is_none() => split_bottom(below, 0),
            Focus::Rows => split_top(below, height * 9 / 20),
            Focus::Detail => split_top(below, 4),
        };
        self.draw_piles(canvas, piles, cx);
        self.draw_rows(canvas, rows, cx);
        self.draw_detail(canvas, detail, cx);
    }
}
