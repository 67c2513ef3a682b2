//! Retrying an aborted run, loading another file in its place, or taking a run back. Each shows its outcome first.

use ratatui::layout::Rect;

use super::form::{Field, Form};
use super::preview::Preview;
use super::typed_path;
use crate::model::{Run, RunStatus};
use crate::tui::actions::{Action, Command, Place};
use crate::tui::context::{Context, Wish};
use crate::tui::draw::{Canvas, Text, split_top};
use crate::tui::line_input::Typed;
use crate::tui::theme::Tone;
use crate::tui::view::View;
use crate::tui::work::Task;

const WIDTH: usize = 76;
const FILE: &str = "File";
const BREAKER: &str = "Breaker";

pub struct RunDialog {
    run: Run,
    command: Command,
    form: Form,
    /// The file and the choice that the preview is of.
    previewed: Option<(String, usize)>,
    preview: Preview,
}

impl RunDialog {
    /// Whether `command` applies to the run.
    pub fn suits(run: &Run, command: Command) -> bool {
        match command {
            Command::Retry => run.status == RunStatus::Aborted,
            Command::Replace => run.status != RunStatus::Succeeded,
            Command::Undo => run.status == RunStatus::Succeeded && run.undone_by.is_none(),
            _ => false,
        }
    }

    pub fn new(run: Run, command: Command, cx: &Context) -> Self {
        let file = (command == Command::Replace).then(|| Field::line(FILE, "").hint("the corrected drop"));
        let breaker =
            (command != Command::Undo).then(|| Field::choice(BREAKER, ["obey it", "force past it"], 0));
        let form = Form::new(file.into_iter().chain(breaker).collect());
        let mut dialog = Self { run, command, form, previewed: None, preview: Preview::default() };
        dialog.try_it_out(cx);
        dialog
    }

    /// `None` until the typed name is that of a file.
    fn task(&self) -> Option<Task> {
        let (run, force) = (self.run.id, self.form.chosen(BREAKER) > 0);
        match self.command {
            Command::Undo => Some(Task::UndoRun(run)),
            Command::Retry => Some(Task::Reload { run, force, file: None }),
            _ => {
                let file = Some(typed_path(self.form.text(FILE))).filter(|file| file.is_file())?;
                Some(Task::Reload { run, force, file: Some(file) })
            }
        }
    }

    fn try_it_out(&mut self, cx: &Context) {
        let asked = Some((self.form.text(FILE).to_owned(), self.form.chosen(BREAKER)));
        if asked != self.previewed {
            self.preview = self.task().map(|task| Preview::start(task, cx)).unwrap_or_default();
            self.previewed = asked;
        }
    }

    fn verb(&self) -> &'static str {
        match self.command {
            Command::Undo => "Take back",
            Command::Retry => "Retry",
            _ => "Replace",
        }
    }
}

impl View for RunDialog {
    fn place(&self) -> Place {
        Place::FORM
    }

    fn settle(&mut self, _cx: &mut Context) {
        self.preview.settle();
    }

    fn must_wait(&self, command: Command, _cx: &Context) -> bool {
        command == Command::Enter && self.preview.is_pending()
    }

    fn act(&mut self, command: Command, cx: &mut Context) {
        match (command, self.task(), &self.preview.answer) {
            (Command::Back, ..) => cx.wish(Wish::Close),
            (Command::Enter, Some(task), Some(Ok(_))) => {
                cx.write(task, None);
                cx.wish(Wish::Close);
            }
            (Command::Enter, None, _) => cx.warn("There is no such file."),
            (Command::Enter, ..) => cx.warn("It would not go through, so nothing was done."),
            _ => {
                self.form.act(command);
                self.try_it_out(cx);
            }
        }
    }

    fn type_in(&mut self, typed: &Typed, cx: &mut Context) {
        self.form.type_in(typed);
        self.try_it_out(cx);
    }

    fn label(&self, action: &Action, _cx: &Context) -> &'static str {
        match (action.command, self.command) {
            (Command::Enter, _) if matches!(self.preview.answer, Some(Err(_))) || self.task().is_none() => "",
            (Command::Enter, Command::Undo) => "take it back",
            (Command::Enter, _) => "load it",
            _ => self.form.label(action),
        }
    }

    fn shows_progress(&self) -> bool {
        self.preview.is_pending()
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, cx: &Context) {
        let title = Text::new(self.verb(), Tone::Accent).and(format!(" run #{}", self.run.id), Tone::Strong);
        let fields = self.form.fields.len();
        let mut lines = vec![Text::default(); fields.min(1)];
        lines.extend(self.preview.lines(WIDTH.min(usize::from(area.width).saturating_sub(4)), cx));
        let source = Text::muted(self.run.source.rsplit('/').next().unwrap_or_default());
        let inside = canvas.dialog(area, (WIDTH, fields + lines.len()), title, source);
        let (form, rest) = split_top(inside, fields);
        self.form.draw(canvas, form);
        canvas.lines(rest, &lines);
    }
}
