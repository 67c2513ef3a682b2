//! The dialog of a fix, requeue, return or discard: a form, and under it what would happen.

use std::path::Path;

use color_eyre::eyre::{Result, ensure};
use ratatui::layout::Rect;

use super::form::{Field, Form};
use super::preview::{Advised, Preview, ask_for_suggestions, before_and_after, suggested, what_is_wrong};
use super::recipe::{self, Clue};
use crate::app::{Action as Operation, Amendment, Request};
use crate::model::text::counted;
use crate::model::{Body, Selection};
use crate::tui::actions::{Action, Command, Place};
use crate::tui::context::{Context, Notice, Wish};
use crate::tui::draw::{Canvas, Text, split_top};
use crate::tui::line_input::Typed;
use crate::tui::theme::Tone;
use crate::tui::view::View;
use crate::tui::work::{Job, Subject, Task};

const WIDTH: usize = 84;
/// A preview holds the write lock, so a longer one is not repeated whenever someone commits.
const MOST_TRIED_AGAIN: u64 = 50_000;

pub enum Plan {
    Fix(Clue),
    Suggested,
    Requeue { overwrite: bool },
    Return,
    Discard,
}

/// The entries that a dialog is about. The preview and the operation share its `seen_at`.
pub struct Target {
    pub selection: Selection,
    pub name: String,
    pub entries: Option<u64>,
    /// Set when it is one row.
    pub subject: Option<Subject>,
    pub is_one_of_many: bool,
    pub samples: Vec<(i64, Body)>,
}

pub struct Bulk {
    plan: Plan,
    target: Target,
    form: Form,
    /// With whether it is kept as a repair.
    previewed: Option<(Operation, bool)>,
    preview: Preview,
    /// Those of the rows in view, once they are here.
    suggestions: Option<Vec<Advised>>,
    reading: Job<Vec<Advised>>,
    /// It only grows, so that the border stays still while one types.
    height: usize,
}

impl Bulk {
    pub fn new(plan: Plan, target: Target, cx: &Context) -> Self {
        let form = match &plan {
            Plan::Fix(clue) => recipe::open(clue, &cx.rulebook),
            Plan::Suggested => Form::new(vec![recipe::then_field(0)]),
            Plan::Requeue { overwrite: false } => Form::default(),
            Plan::Requeue { overwrite: true } => {
                Form::new(vec![Field::line("Note", "").hint("why, for the log")])
            }
            Plan::Discard => Form::new(vec![Field::line("Note", "").hint("why (required)")]),
            Plan::Return => {
                let mut fields = vec![
                    Field::line("Note", "").hint("for the upstream team"),
                    Field::line("Packet", &free_name(cx)).hint(".csv or .xlsx"),
                ];
                let columns = cx
                    .rulebook
                    .columns()
                    .iter()
                    .filter(|column| !column.sensitive)
                    .map(|column| column.name.as_str());
                fields.extend(
                    target
                        .subject
                        .is_none()
                        .then(|| Field::choice("Split by", ["nothing"].into_iter().chain(columns), 0)),
                );
                Form::new(fields)
            }
        };
        let reading = if matches!(plan, Plan::Suggested) {
            ask_for_suggestions(&target.samples, cx)
        } else {
            Job::default()
        };
        Self {
            plan,
            target,
            form,
            reading,
            suggestions: None,
            previewed: None,
            preview: Preview::default(),
            height: 0,
        }
    }

    /// The error says what the form still needs.
    fn operation(&self) -> Result<Operation> {
        let form = &self.form;
        Ok(match self.plan {
            Plan::Fix(_) if recipe::requeues(form) => {
                Operation::Requeue { fix: vec![recipe::read(form)?], overwrite: false }
            }
            Plan::Fix(_) => Operation::Fix(vec![recipe::read(form)?]),
            Plan::Requeue { overwrite } => Operation::Requeue { fix: Vec::new(), overwrite },
            Plan::Suggested => Operation::Suggested { requeue: recipe::requeues(form), overwrite: false },
            Plan::Discard => Operation::Discard,
            Plan::Return => {
                let typed = form.text("Packet").trim();
                ensure!(!typed.is_empty(), "Type the name of the packet's file.");
                let split_by = (form.chosen("Split by") > 0).then(|| form.text("Split by").into());
                Operation::Return { out: super::typed_path(typed), split_by, to: None }
            }
        })
    }

    fn task(&self, action: Operation, note: &str) -> Task {
        let note = Some(note.trim().to_owned()).filter(|note| !note.is_empty());
        let request = Box::new(Request {
            selection: self.target.selection.clone(),
            action,
            note,
            dry_run: false,
            adopt: None,
        });
        if recipe::keeps_repair(&self.form) {
            Task::Amend(request, Amendment::KeepFix)
        } else {
            Task::Operate(request)
        }
    }

    fn confirm(&mut self, cx: &mut Context) -> Result<()> {
        let (operation, note) = (self.operation()?, self.form.text("Note"));
        ensure!(operation != Operation::Discard || !note.trim().is_empty(), "Type a note that says why.");
        // What would be refused keeps the dialog open, with all that was typed.
        if let Some(Err(error)) = &self.preview.answer {
            color_eyre::eyre::bail!("{error:#}");
        }
        self.examples(WIDTH, cx)?;
        self.preview = Preview::default();
        cx.write(self.task(operation, note), self.target.subject.clone());
        cx.marks_are_spent = true;
        cx.wish(Wish::Close);
        Ok(())
    }

    fn examples(&self, width: usize, cx: &Context) -> Result<Vec<Text>> {
        match self.plan {
            _ if self.selected() == Some(0) => Ok(Vec::new()),
            Plan::Fix(_) => before_and_after(&[recipe::read(&self.form)?], &self.target.samples, width, cx),
            Plan::Suggested => Ok(suggested(self.suggestions.as_deref(), width, cx)),
            _ => Ok(Vec::new()),
        }
    }

    /// What stands under the form: examples, then what would happen or what the form still needs.
    /// In a short terminal the examples give way.
    fn outlook(&self, width: usize, height: usize, cx: &Context) -> Vec<Text> {
        let (mut lines, ending) = match (self.operation(), self.examples(width, cx)) {
            (Err(wanted), _) => {
                let column = cx.rulebook.column(self.form.text("Column")).ok();
                let wrong = column.map(|_| what_is_wrong(&self.target.samples, column, width, cx));
                (wrong.unwrap_or_default(), vec![Text::muted(wanted.to_string())])
            }
            (_, Err(error)) => return Text::paragraphs(&format!("{error:#}"), Tone::Bad, width),
            (_, Ok(examples)) => (examples, self.preview.lines(width, cx)),
        };
        let advice = self.advice().map(|advice| Text::muted(advice).wrap(width)).unwrap_or_default();
        if lines.len() + ending.len() + advice.len() >= height {
            lines.clear();
        }
        if !lines.is_empty() {
            lines.push(Text::default());
        }
        [lines, ending, advice].concat()
    }

    /// What to do about the rows that a plain requeue would leave.
    fn advice(&self) -> Option<&'static str> {
        let effects = &self.preview.answer.as_ref()?.as_ref().ok()?.effects;
        match self.plan {
            Plan::Return | Plan::Discard if self.target.is_one_of_many => {
                Some("Only this row. For all that are listed: Esc, then a marks them.")
            }
            Plan::Requeue { .. } if effects.still_failing > effects.locked => {
                Some("Requeue changes no value. To mend the failing rows: Esc, then f.")
            }
            Plan::Requeue { .. } | Plan::Fix(_) if effects.locked > 0 => {
                Some("Only upstream can mend a key. To send those rows there: Esc, then s.")
            }
            Plan::Requeue { .. } if effects.blocked > 0 => Some("To replace the stored facts: Esc, then o."),
            _ => None,
        }
    }

    fn selected(&self) -> Option<u64> {
        Some(self.preview.answer.as_ref()?.as_ref().ok()?.effects.selected)
    }

    fn verb(&self) -> &'static str {
        match self.plan {
            Plan::Fix(_) => "Fix",
            Plan::Suggested => "Take the suggestions for",
            Plan::Requeue { overwrite: false } => "Requeue",
            Plan::Requeue { overwrite: true } => "Overwrite with",
            Plan::Return => "Send upstream",
            Plan::Discard => "Discard",
        }
    }
}

/// `orders-return-2027-01-04.csv`, numbered if that is taken.
fn free_name(cx: &Context) -> String {
    let stem = format!("{}-return-{}", cx.status.dataset.replace('/', "-"), cx.now.date());
    let mut names =
        (1..).map(|number| if number == 1 { format!("{stem}.csv") } else { format!("{stem}-{number}.csv") });
    names.find(|name| !Path::new(name).exists()).unwrap_or_default()
}

impl View for Bulk {
    fn place(&self) -> Place {
        Place::FORM
    }

    fn refresh(&mut self, _cx: &mut Context) {
        if self.selected().is_some_and(|entries| entries <= MOST_TRIED_AGAIN) {
            self.previewed = None;
        }
    }

    fn settle(&mut self, cx: &mut Context) {
        if let Some(suggestions) = cx.answer(&mut self.reading) {
            self.suggestions = Some(suggestions);
        }
        let operation = self.operation().ok().map(|operation| (operation, recipe::keeps_repair(&self.form)));
        if operation != self.previewed {
            self.previewed.clone_from(&operation);
            self.preview = operation
                .map(|(operation, _)| Preview::start(self.task(operation, "preview"), cx))
                .unwrap_or_default();
        }
        self.preview.settle();
    }

    fn act(&mut self, command: Command, cx: &mut Context) {
        match command {
            Command::Back => cx.wish(Wish::Close),
            Command::Enter => {
                if let Err(error) = self.confirm(cx) {
                    cx.notice = Some(Notice::warning(error.to_string().lines().next().unwrap_or_default()));
                }
            }
            _ => self.form.act(command),
        }
        if let Plan::Fix(clue) = &self.plan {
            recipe::adjust(&mut self.form, clue, &cx.rulebook);
        }
    }

    fn type_in(&mut self, typed: &Typed, cx: &mut Context) {
        self.form.type_in(typed);
        if let Plan::Fix(clue) = &self.plan {
            recipe::adjust(&mut self.form, clue, &cx.rulebook);
        }
    }

    fn label(&self, action: &Action, _cx: &Context) -> &'static str {
        match (action.command, &self.plan) {
            (Command::Enter, Plan::Fix(_) | Plan::Suggested) if recipe::requeues(&self.form) => {
                "fix and requeue"
            }
            (Command::Enter, Plan::Fix(_) | Plan::Suggested) => "fix the drafts",
            (Command::Enter, Plan::Requeue { overwrite: false }) => "requeue",
            (Command::Enter, Plan::Requeue { overwrite: true }) => "overwrite",
            (Command::Enter, Plan::Return) => "write the packet",
            (Command::Enter, Plan::Discard) => "discard",
            _ => self.form.label(action),
        }
    }

    fn shows_progress(&self) -> bool {
        self.preview.is_pending()
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, cx: &Context) {
        let title = Text::new(self.verb(), Tone::Accent).gap(1).and(&self.target.name, Tone::Strong);
        let entries = self.selected().or(self.target.entries).map(|entries| counted(entries, "entry"));
        let form_height = self.form.fields.len() + usize::from(!self.form.fields.is_empty());
        let height = usize::from(area.height).saturating_sub(form_height + 2);
        let lines = self.outlook(WIDTH.min(usize::from(area.width).saturating_sub(4)), height, cx);
        self.height = self.height.max(form_height + lines.len());
        let inside =
            canvas.dialog(area, (WIDTH, self.height), title, Text::muted(entries.unwrap_or_default()));
        let (fields, below) = split_top(inside, form_height);
        self.form.draw(canvas, fields);
        canvas.lines(below, &lines);
    }
}
