//! One row in words: its verdict, its fields, the stored fact beside them, and its history.

use std::ops::Range;

use super::edit::Editing;
use super::standing::{LOCKED, Standing};
use crate::app::{Detail, Fate, Listed, Problem, Suggestion, with_suggestions};
use crate::model::Body;
use crate::model::text::{MASK, counted};
use crate::tui::context::Context;
use crate::tui::draw::Text;
use crate::tui::theme::Tone;

const ROOM_FOR_A_SENTENCE: usize = 30;
const OWN_SIDE: &str = "this row";

/// One row, with all that is known of it in this frame.
pub struct Sheet<'a> {
    pub row: &'a Listed,
    pub draft: Body,
    /// While it still describes the draft.
    pub detail: Option<&'a Detail>,
    pub editing: Option<&'a Editing>,
    pub standing: Standing,
    pub problems: Vec<Problem>,
    pub suggestions: &'a [Suggestion],
    /// The border had no room for the file.
    pub names_file: bool,
    pub label_width: usize,
    pub width: usize,
    pub cx: &'a Context,
}

pub fn origin(row: &Listed) -> String {
    format!("{}, line {}", row.source.rsplit('/').next().unwrap_or_default(), row.entry.line)
}

/// A name that is too long takes a line of its own, and no room from the others.
pub fn label_width(width: usize, cx: &Context) -> usize {
    let names = cx.rulebook.columns().iter().map(|column| Text::plain(&column.name).width());
    names.filter(|&name| name <= width * 2 / 5).fold("line".len(), usize::max) + 2
}

impl Sheet<'_> {
    pub fn value_width(&self) -> usize {
        self.width.saturating_sub(self.label_width)
    }

    pub fn verdict(&self) -> Vec<Text> {
        let entry = &self.row.entry;
        let is_unsaved = self.cx.writes.unsaved().any(|subject| subject.id == entry.id);
        let (sign, tone, words) = match (self.standing, self.detail.and_then(|detail| detail.fate)) {
            (Standing::Closed, _) => ("·", Tone::Muted, entry.state.to_string()),
            (Standing::Locked, _) => ("↑", Tone::Warning, format!("locked: {LOCKED}")),
            (Standing::Conflict, _) => ("≠", Tone::Warning, "differs from the stored fact".into()),
            (Standing::Failing, _) if matches!(self.draft, Body::Raw(_)) && self.editing.is_some() => {
                ("·", Tone::Muted, "Enter splits it into fields, if it can".into())
            }
            (Standing::Failing, _) => {
                let held = self.problems.iter().filter(|problem| problem.level.holds());
                (
                    "✗",
                    Tone::Bad,
                    format!(
                        "breaks {}",
                        held.map(|problem| problem.rule.as_str()).collect::<Vec<_>>().join(", ")
                    ),
                )
            }
            (_, Some(Fate::Inserts)) => ("✓", Tone::Good, "ready: inserts a new fact".into()),
            (_, Some(Fate::Updates)) => ("✓", Tone::Good, "ready: updates the stored fact".into()),
            (_, Some(Fate::Unchanged)) => ("✓", Tone::Good, "ready: equals the stored fact".into()),
            (_, Some(Fate::Superseded)) => ("✓", Tone::Good, "ready: closes, as the fact is newer".into()),
            _ => ("✓", Tone::Good, "ready: passes every rule".into()),
        };
        let text = Text::new(if is_unsaved { "unsaved  " } else { "" }, Tone::Warning).and(words, tone);
        // While typing it keeps to one line, so that the field stays where it is.
        let lines = if self.editing.is_some() { 1 } else { 3 };
        let text = text.cut(self.width.saturating_sub(2) * lines);
        text.hang(Text::new(sign, tone).gap(1), self.width)
    }

    fn label(&self, name: &str) -> Text {
        Text::muted(name).left(self.label_width - 2).gap(2)
    }

    fn explain(&self, problem: &Problem) -> Vec<Text> {
        let (sign, tone) = if problem.level.holds() { ("✗ ", Tone::Bad) } else { ("! ", Tone::Warning) };
        let indent = if self.value_width() >= ROOM_FOR_A_SENTENCE { self.label_width } else { 2 };
        Text::plain(&problem.message).hang(Text::default().gap(indent).and(sign, tone), self.width)
    }

    /// `→ PAID  the only allowed value that is near`
    fn suggestion(&self, column: usize) -> Vec<Text> {
        let Some(own) = self.suggestions.iter().find(|each| each.column == column) else { return Vec::new() };
        let indent = if self.value_width() >= ROOM_FOR_A_SENTENCE { self.label_width } else { 2 };
        let value = self.cx.cell(&with_suggestions(&self.draft, self.suggestions), column, Tone::Good);
        let why = format!(" ({})", self.cx.rulebook.why(own));
        value.and(why, Tone::Muted).hang(Text::default().gap(indent).and("→ ", Tone::Good), self.width)
    }

    /// The lines, and which of them each field of `order` takes.
    pub fn fields(&self, order: &[usize]) -> (Vec<Text>, Vec<Range<usize>>) {
        let mut lines = Vec::new();
        let mut spans = Vec::new();
        let stored =
            self.detail.filter(|detail| self.standing != Standing::Closed && !detail.differing.is_empty());
        let stored = stored
            .filter(|_| self.standing != Standing::Failing)
            .and_then(|detail| Some((detail.stored.as_ref()?, &detail.differing)));
        let widest = |row: &Body| {
            let widths = order.iter().map(|&column| self.cx.cell(row, column, Tone::Text).width());
            widths.fold(OWN_SIDE.len(), usize::max)
        };
        let room = self.value_width().saturating_sub(3);
        let spare = stored.map_or(0, |(fact, _)| room.saturating_sub(widest(fact)));
        let half = widest(&self.draft).min(spare.clamp(room / 2, room * 3 / 5));
        if stored.is_some() {
            lines.push(
                self.label("")
                    .then(Text::new(OWN_SIDE, Tone::Strong).left(half + 3))
                    .and("stored fact", Tone::Strong),
            );
        }
        match &self.draft {
            Body::Pruned => lines.push(Text::muted("Its values were pruned.")),
            Body::Raw(bytes) => {
                lines.extend(match self.editing {
                    Some(editing) => vec![self.label("line").then(editing.input.view(self.value_width()).0)],
                    None => Text::plain(self.cx.raw_line(bytes))
                        .cut(self.width * 8)
                        .and(if self.cx.masks_anything() { "  R reveals" } else { "" }, Tone::Muted)
                        .hang(self.label("line"), self.width),
                });
                let problems = self.problems.iter().filter(|_| self.draft == *self.row.entry.current());
                lines.extend(problems.flat_map(|problem| self.explain(problem)));
                spans.push(0..lines.len());
            }
            Body::Fields(_) => {
                for &column in order {
                    let mut name = self.cx.rulebook.columns()[column].name.as_str();
                    if Text::plain(name).width() + 2 > self.label_width {
                        lines.extend(Text::muted(std::mem::take(&mut name)).wrap(self.width));
                    }
                    let (start, label) = (lines.len(), self.label(name));
                    match (self.editing.filter(|editing| editing.column == Some(column)), stored) {
                        (Some(editing), _) => {
                            lines.push(label.then(editing.input.view(self.value_width()).0))
                        }
                        (None, Some((fact, differing))) => {
                            lines.extend(self.beside(label, column, fact, differing.contains(&column), half))
                        }
                        (None, None) => {
                            lines.extend(self.value(column).cut(self.width * 8).hang(label, self.width))
                        }
                    }
                    // A rule about several columns is explained under the last of them.
                    let own = self.problems.iter().filter(|problem| {
                        order.iter().rfind(|at| problem.columns.contains(at)) == Some(&column)
                    });
                    lines.extend(
                        own.filter(|problem| problem.rule != "key_conflict")
                            .flat_map(|problem| self.explain(problem)),
                    );
                    lines.extend(self.suggestion(column));
                    spans.push(start..lines.len());
                }
                let general = self
                    .problems
                    .iter()
                    .filter(|problem| problem.columns.is_empty() && problem.rule != "key_conflict");
                lines.extend(general.flat_map(|problem| self.explain(problem)));
            }
        }
        (lines, spans)
    }

    /// `paid → PAID`
    fn value(&self, column: usize) -> Text {
        let (cx, original) = (self.cx, &self.row.entry.original);
        let offends =
            self.problems.iter().any(|problem| problem.level.holds() && problem.columns.contains(&column));
        let is_changed =
            matches!(original, Body::Fields(_)) && original.field(column) != self.draft.field(column);
        let tone = if offends {
            Tone::Offending
        } else if is_changed {
            Tone::Changed
        } else {
            Tone::Text
        };
        let before = if is_changed {
            cx.cell(original, column, Tone::Muted).and(" → ", Tone::Muted)
        } else {
            Text::default()
        };
        let tag = match cx.value(&self.draft, column) {
            MASK if cx.is_masked(column) => "  R reveals",
            _ if cx.rulebook.key().contains(&column) => "  key",
            _ => "",
        };
        before.then(cx.cell(&self.draft, column, tone)).and(tag, Tone::Muted)
    }

    /// Values that differ are shown in full, since the difference may lie at their end.
    fn beside(&self, label: Text, column: usize, fact: &Body, differs: bool, half: usize) -> Vec<Text> {
        let side =
            |row: &Body, width: usize| self.cx.cell(row, column, Tone::Warning).cut(width * 8).wrap(width);
        // An equal value may be stored in another notation, which would look like a difference.
        let (own, stored) = match differs {
            true => (side(&self.draft, half), side(fact, self.value_width().saturating_sub(half + 3))),
            false => (vec![self.cx.cell(&self.draft, column, Tone::Text)], vec![Text::muted("same")]),
        };
        let part = |side: &[Text], line: usize| side.get(line).cloned().unwrap_or_default();
        let line = |line| {
            let start = if line == 0 { label.clone() } else { self.label("") };
            let sign = if differs && line == 0 { " ≠ " } else { "   " };
            start.then(part(&own, line).left(half)).and(sign, Tone::Bad).then(part(&stored, line))
        };
        (0..own.len().max(stored.len())).map(line).collect()
    }

    pub fn history(&self, detail: Option<&Detail>) -> Vec<Text> {
        let (entry, cx) = (&self.row.entry, self.cx);
        let age = if self.row.age_runs > 0 {
            format!(" ({})", counted(self.row.age_runs, "run"))
        } else {
            String::new()
        };
        let mut events =
            vec![format!("came with run #{}, {}{age}", entry.first_run, cx.ago(self.row.arrived))];
        events.extend(self.names_file.then(|| format!("from {}", origin(self.row))));
        events.extend(
            (entry.seen > 1).then(|| format!("seen {} times, last in run #{}", entry.seen, entry.last_run)),
        );
        for operation in detail.iter().flat_map(|detail| &detail.history) {
            let note = operation.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
            let undone = if operation.undone_by.is_some() { ", undone" } else { "" };
            events.push(format!(
                "{} {} by {} {}{undone}{note}",
                operation.kind,
                operation.id,
                operation.user,
                cx.ago(operation.at)
            ));
        }
        events.extend(entry.superseded_by.map(|run| format!("superseded by run #{run}")));
        let events =
            events.into_iter().flat_map(|event| Text::muted(event).hang(Text::muted("· "), self.width));
        [
            Text::default(),
            Text::new("History", Tone::Strong).and(format!(" of entry {}", entry.id), Tone::Muted),
        ]
        .into_iter()
        .chain(events)
        .collect()
    }
}
