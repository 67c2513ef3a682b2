//! What upstream did to one row: which cells were edited, and which only damaged.

use color_eyre::eyre::Result;

use super::reader::{Came, Row};
use crate::ledger::Book;
use crate::model::number::parse_decimal;
use crate::model::text::MASK;
use crate::model::{Body, ColumnType, Entry, Value};
use crate::packet::damage::{self, Likeness};
use crate::packet::{escaped, guarded};
use crate::rules::{Column, Rulebook};
use crate::triage::detail;

pub enum Answer {
    Untouched,
    /// The row as upstream means it.
    Edited(Body),
    /// Completes "entry N …".
    Unclear(String),
}

enum Change {
    Edit(String),
    Damage,
    Unclear,
}

pub struct Comparer<'a> {
    pub book: &'a Book<'a>,
    /// By column: some value has come back with its leading zeros, so the others may not have been converted.
    pub keeps_zeros: Vec<bool>,
    /// The steward vouches that what is unclear is meant.
    pub trusts: bool,
    pub damaged_cells: u64,
    pub first_damage: Option<String>,
}

/// A value that a spreadsheet would have read as a number, and so shortened.
pub fn is_zero_led(text: &str) -> bool {
    damage::has_leading_zero(text) && text.bytes().all(|byte| byte.is_ascii_digit())
}

impl Comparer<'_> {
    pub fn answer(&mut self, entry: &Entry, row: &Row) -> Result<Answer> {
        let rulebook = &self.book.rulebook;
        if let Body::Raw(line) = &entry.original {
            return self.answer_for_line(entry, line, row);
        }
        let mut edited = entry.original.clone();
        for (at, (column, came)) in rulebook.columns().iter().zip(&row.cells).enumerate() {
            let sent = entry.original.field(at).unwrap_or_default();
            let Some(came) = came.as_ref().filter(|came| came.text != sent && came.text != guarded(sent))
            else {
                continue;
            };
            let show =
                |text| if rulebook.hides(&entry.original, at) { MASK.into() } else { column.show(text) };
            let story = || {
                format!("{} went out as {} and came back as {}", column.name, show(sent), show(&came.text))
            };
            match self.change(entry, at, came) {
                Change::Edit(text) => edited.set_field(at, &text),
                Change::Unclear if self.trusts => edited.set_field(at, &in_feed_notation(column, came)),
                Change::Unclear => {
                    return Ok(Answer::Unclear(format!("{}, which may be a spreadsheet's doing", story())));
                }
                Change::Damage => {
                    self.damaged_cells += 1;
                    self.first_damage.get_or_insert_with(|| format!("in entry {}, {}", entry.id, story()));
                }
            }
        }
        Ok(if edited == entry.original { Answer::Untouched } else { Answer::Edited(edited) })
    }

    fn change(&self, entry: &Entry, at: usize, came: &Came) -> Change {
        let column = &self.book.rulebook.columns()[at];
        let (sent, text) = (entry.original.field(at).unwrap_or_default(), in_feed_notation(column, came));
        let (value, is_text) = (column.read(sent), column.kind == ColumnType::Text);
        let keeps_zeros = self.keeps_zeros[at] && !came.is_typed;
        let lost_zeros = is_zero_led(sent) && sent.trim_start_matches('0') == came.text;
        let is_same_value = value.is_some() && value == column.read(&text);
        let mends = || mends(&self.book.rulebook, entry, at, &text);
        match damage::likeness(sent, &came.text, value.as_ref().and_then(Value::as_decimal)) {
            // Text in a workbook can still lose a control character.
            _ if came.is_intact && (!sent.contains(char::is_control) || mends()) => Change::Edit(text),
            Likeness::Edited if !keeps_zeros && damage::is_spoilt_edit(sent, &came.text, column.kind) => {
                Change::Unclear
            }
            // A date that was typed into a text column has lost the notation in which it was typed.
            Likeness::Edited if came.is_typed && is_text && came.text.contains(':') => Change::Unclear,
            Likeness::Edited => Change::Edit(text),
            Likeness::Unclear if !is_same_value => Change::Unclear,
            // CSV holds a value as it was shown, so this is a person's work, and nothing in it is guessed.
            Likeness::Respelled
                if !is_text && !came.is_typed && column.read(&came.text).is_some() && mends() =>
            {
                Change::Edit(text)
            }
            _ if lost_zeros && keeps_zeros && mends() => Change::Edit(text),
            _ if mends() || lost_zeros && keeps_zeros && !is_same_value => Change::Unclear,
            _ => Change::Damage,
        }
    }

    /// Upstream may correct a malformed line where it stands, or fill in the columns beside it.
    fn answer_for_line(&self, entry: &Entry, line: &[u8], row: &Row) -> Result<Answer> {
        let (sent, columns) = (escaped(line), self.book.rulebook.columns());
        let is_edit = |came: &&Came| {
            !came.text.is_empty()
                && came.text != guarded(&sent).trim()
                && damage::likeness(&sent, &came.text, None) == Likeness::Edited
        };
        let is_filled = row.cells.iter().flatten().any(|came| !came.text.is_empty());
        let is_spoilt =
            |came: &Came| !came.is_intact && damage::is_spoilt_edit("", &came.text, ColumnType::Text);
        Ok(match row.raw.as_ref().filter(is_edit) {
            Some(_) if is_filled && !self.trusts => {
                Answer::Unclear("both its line and its columns were edited".into())
            }
            _ if !self.trusts && row.cells.iter().flatten().any(is_spoilt) => {
                Answer::Unclear("a spreadsheet may have shortened a number that was typed in".into())
            }
            _ if is_filled => {
                let cell =
                    |(column, came): (_, &Option<Came>)| Some(in_feed_notation(column, came.as_ref()?));
                Answer::Edited(Body::Fields(columns.iter().zip(&row.cells).map(cell).collect()))
            }
            Some(came) if came.text.contains("\\x") && str::from_utf8(line).is_err() && !self.trusts => {
                Answer::Unclear("its line still has \\x in place of bytes that are not text".into())
            }
            Some(Came { text, .. }) => Answer::Edited(
                detail::split(self.book, entry, text.as_bytes())?
                    .unwrap_or_else(|_| Body::Raw(text.as_bytes().into())),
            ),
            None => Answer::Untouched,
        })
    }
}

/// A number comes back in the spreadsheet's notation, which may have the other decimal mark.
fn in_feed_notation(column: &Column, came: &Came) -> String {
    let number = match column.kind.is_number() {
        true if came.is_typed => parse_decimal(&came.text),
        true if column.read(&came.text).is_none() => damage::sole_number(&came.text),
        _ => None,
    };
    number.map_or_else(|| came.text.clone(), |number| column.write(&Value::Decimal(number)))
}

/// Whether this text alone may make the original keep a rule that it breaks.
fn mends(rulebook: &Rulebook, entry: &Entry, column: usize, text: &str) -> bool {
    let mut changed = entry.original.clone();
    changed.set_field(column, text);
    let [before, after] = [&entry.original, &changed].map(|row| rulebook.verdict(row).violations);
    let mut rules =
        entry.broken.iter().filter_map(|name| Some(&rulebook.rules()[rulebook.rule_named(name)?]));
    rules.any(|rule| rule.lookup().is_some() && rule.columns.contains(&column))
        || before.iter().any(|old| rulebook.holds(old) && after.iter().all(|new| new.rule != old.rule))
}
