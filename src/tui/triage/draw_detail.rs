//! The detail pane, with its cursor and its caret.

use ratatui::layout::{Margin, Rect};

use super::edit::Editing;
use super::sheet::{Sheet, label_width, origin};
use super::standing::{Standing, problems};
use super::{Focus, Triage};
use crate::tui::actions::Command;
use crate::tui::context::Context;
use crate::tui::draw::{Canvas, Text, split_top};
use crate::tui::theme::Tone;

impl Triage {
    pub(super) fn step_in_detail(&mut self, command: Command, cx: &Context) {
        // One step past the last field shows the history.
        let end = cx.rulebook.columns().len();
        self.field = match command {
            Command::Up => self.field.saturating_sub(1),
            Command::Down => self.field + 1,
            Command::PageUp => self.field.saturating_sub(10),
            Command::PageDown => self.field + 10,
            Command::Top => 0,
            _ => end,
        }
        .min(end);
    }

    pub(super) fn draw_detail(&mut self, canvas: &mut Canvas, area: Rect, cx: &Context) {
        let editing = self.editing.as_ref();
        let focused = self.focus == Focus::Detail || editing.is_some();
        let Some(row) = editing.map(|editing| &editing.row).or(self.rows.current()) else {
            canvas.pane(area, Text::default(), Text::default(), focused);
            return;
        };
        let title = Text::new(
            cx.name_of(row.entry.id, row.entry.current()),
            if focused { Tone::Accent } else { Tone::Strong },
        );
        let place = Text::muted(origin(row));
        let has_room = title.width() + place.width() + 7 <= area.width.into();
        let place = if has_room { place } else { Text::muted(format!("line {}", row.entry.line)) };
        let inside = canvas.pane(area, title, place, focused).inner(Margin::new(1, 0));

        let draft = editing.map_or_else(|| row.entry.current().clone(), Editing::draft);
        let detail = self.detail_of(row).filter(|_| draft == *row.entry.current());
        let width = usize::from(inside.width);
        let sheet = Sheet {
            standing: Standing::of(&row.entry, &draft, detail, cx),
            problems: problems(&draft, detail, cx),
            suggestions: if editing.is_none() { self.advice.on(row) } else { &[] },
            label_width: label_width(width, cx),
            names_file: !has_room,
            row,
            draft,
            detail,
            editing,
            width,
            cx,
        };
        let verdict = sheet.verdict();
        let (top, body) = split_top(inside, verdict.len().min(usize::from(inside.height).saturating_sub(1)));
        canvas.lines(top, &verdict);

        let (mut lines, fields) = sheet.fields(&self.field_order(row, cx));
        let history_start = lines.len() + 1;
        lines.extend(
            sheet.history(self.detail.as_ref().filter(|detail| detail.listed.entry.id == row.entry.id)),
        );
        let field = if editing.is_some_and(|editing| editing.column.is_none()) { 0 } else { self.field };
        let chosen = fields.get(field).cloned().unwrap_or(history_start..lines.len());
        let caret = editing.map(|editing| sheet.label_width + editing.input.view(sheet.value_width()).1);
        match focused {
            true => self.detail_scroll.reveal(
                if field == 0 { 0 } else { chosen.start },
                chosen.end - 1,
                body.height.into(),
            ),
            false => self.detail_scroll.step(Command::Top),
        }
        let first = self.detail_scroll.draw(canvas, body, &lines);
        match (chosen.start.checked_sub(first).and_then(|line| body.rows().nth(line)), caret) {
            (Some(line), Some(caret)) => canvas.caret(line, caret),
            (Some(line), None) if focused => canvas.highlight(line, true),
            _ => {}
        }
    }
}
