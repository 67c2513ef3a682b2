//! Editing a row in place.

use super::standing::{LOCKED, Standing, problems};
use super::{Focus, Triage};
use crate::app::{Action, Listed};
use crate::model::Body;
use crate::tui::actions::Command;
use crate::tui::context::Context;
use crate::tui::line_input::{LineInput, Typed};

pub const MASKED: &str = "That would show sensitive values. R reveals them.";

pub struct Editing {
    /// The entry as it was when editing began. Its revision is the one that the steward saw.
    pub row: Listed,
    /// With what was typed into other fields.
    draft: Body,
    /// `None` for the raw line of a row that has no fields yet.
    pub column: Option<usize>,
    pub input: LineInput,
}

pub fn with_field(row: &Body, column: usize, value: &str) -> Body {
    let mut fields = if let Body::Fields(fields) = row { fields.clone() } else { Default::default() };
    if fields.get(column).unwrap_or_default() != value {
        fields.set(column, value);
    }
    Body::Fields(fields)
}

impl Editing {
    /// The row with everything that has been typed.
    pub fn draft(&self) -> Body {
        match self.column {
            Some(column) => with_field(&self.draft, column, self.input.text()),
            None => Body::Raw(self.input.text().into()),
        }
    }

    fn choices(&self, cx: &Context) -> Vec<String> {
        self.column.map(|column| cx.rulebook.allowed_values(column)).unwrap_or_default()
    }

    pub fn has_choices(&self, cx: &Context) -> bool {
        !self.choices(cx).is_empty()
    }
}

impl Triage {
    /// The order of a row's fields in the detail: the key, what was wrong when it came, the rest.
    pub(super) fn field_order(&self, row: &Listed, cx: &Context) -> Vec<usize> {
        let detail = self.detail.as_ref().filter(|detail| detail.listed.entry.id == row.entry.id);
        let differing = detail
            .filter(|_| self.standing(row, cx) == Standing::Conflict)
            .map(|detail| detail.differing.clone());
        let offending =
            problems(&row.entry.original, None, cx).into_iter().flat_map(|problem| problem.columns);
        leading_first(offending.chain(differing.unwrap_or_default()), cx)
    }

    /// The position in `field_order` of the first offending field, or else the first that can be edited.
    pub(super) fn first_to_edit(&self, row: &Listed, cx: &Context) -> usize {
        let order = self.field_order(row, cx);
        let problems = problems(row.entry.current(), self.detail_of(row), cx);
        let is_free = |column: &usize| !cx.rulebook.key().contains(column);
        let offends =
            |column| problems.iter().any(|problem| problem.level.holds() && problem.columns.contains(column));
        let offending = order.iter().position(|column| is_free(column) && offends(column));
        offending.or_else(|| order.iter().position(is_free)).unwrap_or(0)
    }

    /// The row under the cursor, unless it cannot be edited. Then the screen says why.
    pub(super) fn editable_row(&self, cx: &mut Context) -> Option<Listed> {
        let row = self.rows.current()?;
        let name = cx.name_of(row.entry.id, row.entry.current());
        match (self.standing(row, cx), row.entry.current()) {
            (Standing::Closed, _) => {
                cx.warn(format!("{name} is {}, so it cannot be edited.", row.entry.state))
            }
            (Standing::Locked, _) => cx.warn(format!("{name} cannot be mended here: {LOCKED}.")),
            (_, Body::Raw(_)) if cx.masks_anything() => cx.warn(MASKED),
            _ => return Some(row.clone()),
        }
        None
    }

    pub(super) fn begin_edit(&mut self, cx: &mut Context) {
        let Some(row) = self.editable_row(cx) else { return };
        if self.focus != Focus::Detail {
            (self.field, self.focus) = (self.first_to_edit(&row, cx), Focus::Rows);
        }
        let draft = row.entry.current().clone();
        let (column, text) = match (&draft, self.field_order(&row, cx).get(self.field)) {
            (Body::Raw(bytes), _) => (None, cx.raw_line(bytes)),
            (_, Some(column)) if cx.rulebook.key().contains(column) => {
                return cx.warn("Key columns are locked: a row with another key is another row.");
            }
            (_, Some(&column)) if cx.is_masked(column) => return cx.warn(MASKED),
            (_, Some(&column)) => (Some(column), cx.value(&draft, column).into()),
            (_, None) => return,
        };
        self.editing = Some(Editing { row, draft, column, input: LineInput::new(&text) });
    }

    pub(super) fn act_in_edit(&mut self, command: Command, cx: &mut Context) {
        let Some(mut editing) = self.editing.take() else { return };
        match command {
            Command::Back => return,
            Command::Enter => return self.save(&editing.row, editing.draft(), cx),
            Command::Clear => editing.input.take(&Typed::Key("ctrl-u".into())),
            Command::Next if editing.has_choices(cx) => editing.input.complete(&editing.choices(cx)),
            Command::Up | Command::Down | Command::Next if editing.column.is_some() => {
                let mut order: Vec<_> = self.field_order(&editing.row, cx).into_iter().enumerate().collect();
                if command == Command::Up {
                    order.reverse();
                }
                let mut others =
                    order.into_iter().skip_while(|(_, column)| Some(*column) != editing.column).skip(1);
                if let Some((field, column)) =
                    others.find(|(_, column)| !cx.rulebook.key().contains(column) && !cx.is_masked(*column))
                {
                    editing.draft = editing.draft();
                    editing.input = LineInput::new(cx.value(&editing.draft, column));
                    (editing.column, self.field) = (Some(column), field);
                }
            }
            _ => {}
        }
        self.editing = Some(editing);
    }

    /// Stores `draft` as an edit of `row`, and shows it without waiting for the store.
    pub(super) fn save(&mut self, row: &Listed, draft: Body, cx: &mut Context) {
        let before = row.entry.current();
        let action = match &draft {
            _ if draft == *before => return,
            Body::Raw(line) => Action::EditLine(String::from_utf8_lossy(line).into()),
            _ => {
                let changed = (0..cx.rulebook.columns().len())
                    .filter(|&column| draft.field(column) != before.field(column));
                Action::Edit(
                    changed.map(|column| (column, draft.field(column).unwrap_or_default().into())).collect(),
                )
            }
        };
        if let Some(shown) = self.rows.window.iter_mut().find(|shown| shown.entry.id == row.entry.id) {
            shown.entry.draft = Some(draft.clone());
        }
        super::act::write_one(row, action, None, Some(draft), cx);
    }
}

/// Every column once: the key, then `leading`, then the rest.
pub fn leading_first(leading: impl IntoIterator<Item = usize>, cx: &Context) -> Vec<usize> {
    let count = cx.rulebook.columns().len();
    let mut is_placed = vec![false; count];
    let columns = cx.rulebook.key().iter().copied().chain(leading).chain(0..count);
    columns.filter(|&column| column < count && !std::mem::replace(&mut is_placed[column], true)).collect()
}
