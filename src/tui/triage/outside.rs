//! A row on its way to the user's editor and back, or to the clipboard.

use color_eyre::eyre::{Result, bail, ensure, eyre};

use super::edit::with_field;
use super::{Focus, Triage};
use crate::app::Listed;
use crate::model::Body;
use crate::model::text::{quoted, visible};
use crate::tui::context::{Context, Errand, Notice};

const INSTRUCTIONS: &str =
    "# Change the values, save and quit. A value in \"quotes\" is read as a JSON string.\n";

/// One `column: value` a line. Masked columns stay behind.
fn to_text(row: &Body, cx: &Context) -> String {
    let mut text = INSTRUCTIONS.to_owned();
    for (at, column) in cx.rulebook.columns().iter().enumerate().filter(|(at, _)| !cx.is_masked(*at)) {
        let value = cx.value(row, at);
        let is_plain = visible(value) == value && value.trim() == value && !value.starts_with('"');
        let value = if is_plain { value.into() } else { serde_json::Value::from(value).to_string() };
        text += &format!("{}: {value}\n", visible(&column.name));
    }
    text
}

fn from_text(text: &str, row: &Body, cx: &Context) -> Result<Body> {
    let mut draft = row.clone();
    for (number, line) in (1..).zip(text.lines()) {
        let columns = cx.rulebook.columns().iter().enumerate();
        let values = columns.filter_map(|(at, column)| {
            Some((at, line.strip_prefix(&*visible(&column.name))?.strip_prefix(':')?))
        });
        let (column, value) = match values.min_by_key(|(_, value)| value.len()) {
            Some((column, value)) => (column, value.trim()),
            None if line.trim().is_empty() || line.starts_with('#') => continue,
            None => bail!("line {number} does not start with a column and a colon: {}", quoted(line)),
        };
        let value = match value.starts_with('"') {
            true => serde_json::from_str(value)
                .map_err(|_| eyre!("the quotes on line {number} do not make a JSON string"))?,
            false => value.to_owned(),
        };
        let is_changed = value != row.field(column).unwrap_or_default();
        ensure!(
            !is_changed || !cx.rulebook.key().contains(&column),
            "key columns are locked, and line {number} changes one"
        );
        draft = with_field(&draft, column, &value);
    }
    Ok(draft)
}

/// A row's latest visit to the editor, kept so that nothing typed there is lost.
pub struct Outing {
    /// As it was when it went there.
    row: Listed,
    saved: String,
    /// Why what was saved could not be read.
    refusal: Option<String>,
}

impl Outing {
    /// What the editor opens on when the same entry goes there again.
    fn resume(&self, row: &Listed, cx: &Context) -> String {
        let fresh = to_text(row.entry.current(), cx);
        if let Some(refusal) =
            self.refusal.as_ref().filter(|_| self.row.entry.current() == row.entry.current())
        {
            // In place of the first line, so that the lines keep their numbers.
            let (first, rest) = self.saved.split_once('\n').unwrap_or_default();
            return if first.starts_with('#') {
                format!("# Not kept: {refusal}\n{rest}")
            } else {
                self.saved.clone()
            };
        }
        let sent = to_text(self.row.entry.current(), cx);
        let is_lost = |line: &&str| {
            !line.starts_with('#') && sent.lines().chain(fresh.lines()).all(|known| known != *line)
        };
        let lost: String = self.saved.lines().filter(is_lost).map(|line| format!("# {line}\n")).collect();
        if lost.is_empty() {
            fresh
        } else {
            format!("{fresh}\n# You typed this before, and the row lacks it now:\n{lost}")
        }
    }
}

impl Triage {
    pub(super) fn send_to_editor(&mut self, cx: &mut Context) {
        let Some(row) = self.editable_row(cx) else { return };
        let last = self.outing.take().filter(|last| last.row.entry.id == row.entry.id);
        let text = match (row.entry.current(), last) {
            (Body::Raw(bytes), _) => cx.raw_line(bytes) + "\n",
            (_, Some(last)) if matches!(last.row.entry.current(), Body::Fields(_)) => last.resume(&row, cx),
            (fields, _) => to_text(fields, cx),
        };
        cx.errands.push_back(Errand::Edit(text.clone()));
        self.outing = Some(Outing { row, saved: text, refusal: None });
    }

    pub(super) fn take_back_from_editor(&mut self, text: &str, cx: &mut Context) {
        let Some(Outing { row, .. }) = self.outing.take() else { return };
        let draft = match row.entry.current() {
            Body::Raw(_) => Ok(Body::Raw(text.trim_end_matches(['\r', '\n']).into())),
            fields => from_text(text, fields, cx),
        };
        let refusal = draft.map(|draft| self.save(&row, draft, cx)).err().map(|error| error.to_string());
        if let Some(refusal) = &refusal {
            cx.notice =
                Some(Notice::error(&eyre!("The row is as it was: {refusal}. E opens your text again.")));
        }
        self.outing = Some(Outing { row, saved: text.into(), refusal });
    }

    /// The name of a pile, a row as JSON, or one field. Masked values stay masked.
    pub(super) fn copy(&self, cx: &mut Context) {
        let (text, what) = match (self.focus, self.rows.current()) {
            (Focus::Piles, _) | (_, None) => {
                (self.piles.current().map(|node| node.name()).unwrap_or_default(), "the name")
            }
            (focus, Some(row)) => match (row.entry.current(), self.field_order(row, cx).get(self.field)) {
                (Body::Raw(bytes), _) => (cx.raw_line(bytes), "the line"),
                (body, Some(&column)) if focus == Focus::Detail => {
                    (cx.value(body, column).into(), "the value")
                }
                (body, _) => {
                    let columns = cx.rulebook.columns().iter().enumerate();
                    let object: serde_json::Value =
                        columns.map(|(at, column)| (&column.name, cx.value(body, at))).collect();
                    (object.to_string(), "the row")
                }
            },
        };
        cx.copy(text, what);
    }
}
