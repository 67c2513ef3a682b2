//! Shows an operation, and what undoing it would do, before it is undone.

use ratatui::layout::Rect;

use super::form::Form;
use super::preview::Preview;
use crate::model::Operation;
use crate::tui::actions::{Action, Command, Place};
use crate::tui::context::{Context, Wish};
use crate::tui::draw::{Canvas, Text};
use crate::tui::theme::Tone;
use crate::tui::view::View;
use crate::tui::work::{Job, Task};

const WIDTH: usize = 72;

#[derive(Default)]
pub struct Undo {
    finding: Job<Option<Operation>>,
    operation: Option<Operation>,
    preview: Preview,
}

impl Undo {
    pub fn of(operation: Operation, cx: &Context) -> Self {
        Self {
            preview: Preview::start(Task::Undo(operation.id), cx),
            operation: Some(operation),
            finding: Job::default(),
        }
    }

    pub fn of_last_own(cx: &Context) -> Self {
        Self { finding: cx.read(|app, dataset| app.last_own_operation(dataset)), ..Self::default() }
    }
}

impl View for Undo {
    fn place(&self) -> Place {
        Place::FORM
    }

    fn settle(&mut self, cx: &mut Context) {
        match cx.answer(&mut self.finding) {
            Some(Some(operation)) => *self = Self::of(operation, cx),
            Some(None) => cx.warn("You have nothing to undo. The Log (4) lists everyone's operations."),
            None => self.preview.settle(),
        }
        if self.operation.is_none() && !self.finding.is_pending() {
            cx.wish(Wish::Close);
        }
    }

    fn must_wait(&self, command: Command, _cx: &Context) -> bool {
        command == Command::Enter && self.finding.is_pending()
    }

    fn act(&mut self, command: Command, cx: &mut Context) {
        if let (Command::Enter, Some(operation)) = (command, &self.operation) {
            cx.write(Task::Undo(operation.id), None);
        }
        if matches!(command, Command::Enter | Command::Back) {
            cx.wish(Wish::Close);
        }
    }

    fn label(&self, action: &Action, _cx: &Context) -> &'static str {
        if action.command == Command::Enter { "undo it" } else { Form::default().label(action) }
    }

    fn shows_progress(&self) -> bool {
        self.preview.is_pending()
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, cx: &Context) {
        let Some(operation) = &self.operation else { return };
        let title = Text::new("Undo", Tone::Accent)
            .and(format!(" {} #{}", operation.kind, operation.id), Tone::Strong);
        let width = WIDTH.min(usize::from(area.width).saturating_sub(4));
        let part = |label, words| Text::plain(words).cut(WIDTH * 2).hang(Text::muted(label).left(6), width);
        let mut lines = part("what", &operation.what);
        lines.extend(operation.note.iter().flat_map(|note| part("note", note)));
        lines.push(Text::default());
        lines.extend(self.preview.lines(width, cx));
        let inside = canvas.dialog(
            area,
            (WIDTH, lines.len()),
            title,
            Text::muted(format!("by {} {}", operation.user, cx.ago(operation.at))),
        );
        canvas.lines(inside, &lines);
    }
}
