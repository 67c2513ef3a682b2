//! What one column's sound values look like, and what its broken ones have in common.

use std::borrow::Cow;
use std::cmp::Ordering;

use foldhash::{HashMap, HashSet};

use super::dates::DateHabits;
use super::numbers::NumberHabits;
use super::spelling::{Lexicon, shape};
use super::{Case, Guess, Reason};
use crate::model::{ColumnType, Value};
use crate::rules::check::Check;
use crate::rules::{Column, Rulebook, Shape};

/// Longer texts are prose, which no suggestion restores.
const LONGEST: usize = 200;
/// Fewer values than this show no habit.
pub const ENOUGH: u32 = 20;
/// A column is closed if at most one row in this many has a value of its own.
const CLOSED: u32 = 50;

#[derive(Debug, Default)]
pub struct Profile {
    /// How many sound cells have each text.
    counts: HashMap<Box<str>, u32>,
    pub rows: u32,
    /// Of facts alone, since a shifted entry can hold another column's value and break no rule there.
    facts: Extent,
    all: Extent,
    /// What a value was changed to and how often, or `None` once stewards have differed.
    precedents: HashMap<Box<str>, Option<Precedent>>,
    pub numbers: NumberHabits,
    pub dates: DateHabits,
    /// The values that a rule lists, or else those that were seen.
    pub values: Lexicon,
    pub shapes: Lexicon,
    pub is_listed: bool,
    /// Hardly any right value is missing from `values`.
    pub is_closed: bool,
    pub has_all_facts: bool,
}

#[derive(Debug, Default)]
struct Extent {
    bounds: Option<(Value<'static>, Value<'static>)>,
    outlines: foldhash::HashSet<String>,
    has_empty: bool,
}

/// Words of one case are alike whatever their lengths; codes are alike only at the same length.
fn outline(text: &str) -> String {
    let shape = Shape::of(text);
    match text.contains(char::is_lowercase) {
        true => shape.map(|shape| shape.outline()),
        false => shape.map(|shape| shape.to_string()),
    }
    .unwrap_or_default()
}

impl Extent {
    fn cover(&mut self, value: &Value) {
        let (low, high) =
            self.bounds.get_or_insert_with(|| (value.clone().into_owned(), value.clone().into_owned()));
        for (bound, beyond) in [(low, Ordering::Less), (high, Ordering::Greater)] {
            if value.compare(bound) == Some(beyond) {
                *bound = value.clone().into_owned();
            }
        }
    }
}

/// A fix of many rows is one decision, so operations are counted and not rows.
#[derive(Debug)]
struct Precedent {
    to: Box<str>,
    operations: HashSet<i64>,
}

impl Profile {
    /// The text by which equal values are one.
    pub fn text<'a>(column: &Column, value: &'a Value) -> Cow<'a, str> {
        match value {
            Value::Text(text) => Cow::Borrowed(if text.len() <= LONGEST { text } else { "" }),
            Value::Decimal(number) => column.write(&Value::Decimal(number.normalize())).into(),
            other => column.write(other).into(),
        }
    }

    pub fn add_sound(&mut self, column: &Column, value: &Value, is_fact: bool) -> Box<str> {
        let text: Box<str> = Self::text(column, value).into();
        self.facts.has_empty |= is_fact && value.is_null();
        if text.is_empty() {
            return text;
        }
        self.rows += 1;
        if let Some(count) = self.counts.get_mut(&text) {
            *count += 1;
            return text;
        }
        self.counts.insert(text.clone(), 1);
        self.all.cover(value);
        if is_fact {
            self.facts.cover(value);
            self.facts.outlines.extend((column.kind == ColumnType::Text).then(|| outline(&text)));
        }
        text
    }

    pub fn add_broken(&mut self, column: &Column, text: &str) {
        if column.kind.is_number() { self.numbers.observe(text) } else { self.dates.observe(text) }
    }

    pub fn add_precedent(&mut self, from: &str, to: &str, operation: i64) {
        let first = || Some(Precedent { to: to.into(), operations: HashSet::default() });
        let known = self.precedents.entry(from.into()).or_insert_with(first);
        known.take_if(|earlier| *earlier.to != *to);
        known.iter_mut().for_each(|precedent| _ = precedent.operations.insert(operation));
    }

    /// Prepares the searches for near values.
    pub fn index(&mut self, rulebook: &Rulebook, at: usize, has_all_facts: bool) {
        let column = &rulebook.columns[at];
        let is_list = |&rule: &usize| matches!(rulebook.rules[rule].check, Check::Enum(_));
        self.is_listed = column.form_rules.iter().any(is_list) || column.kind == ColumnType::Boolean;
        self.has_all_facts = has_all_facts;
        let lone = self.counts.values().filter(|&&count| count == 1).count() as u32;
        self.is_closed = self.has_habit() && lone * CLOSED <= self.rows;
        let seen = self.counts.iter().map(|(text, &count)| (text.to_string(), count));
        if self.is_listed {
            self.values = rulebook.allowed_values(at).into_iter().map(|text| (text, 1)).collect();
        } else if column.kind == ColumnType::Text {
            self.shapes = seen.clone().map(|(text, count)| (shape(&text), count)).collect();
            self.values = seen.collect();
        }
    }

    pub fn has_habit(&self) -> bool {
        self.rows >= ENOUGH
    }

    pub fn count(&self, text: &str) -> u32 {
        self.counts.get(text).copied().unwrap_or(0)
    }

    pub fn bounds(&self) -> Option<&(Value<'static>, Value<'static>)> {
        self.all.bounds.as_ref()
    }

    /// Whether the column's facts have values like this. `None` while it has none.
    pub fn is_usual(&self, column: &Column, text: &str) -> Option<bool> {
        if text.is_empty() {
            return (self.facts.has_empty || self.facts.bounds.is_some()).then_some(self.facts.has_empty);
        }
        let (low, high) = self.facts.bounds.as_ref()?;
        Some(match column.read(text) {
            Some(Value::Text(text)) => self.facts.outlines.contains(&outline(&text)),
            Some(value) => {
                value.compare(low).is_some_and(Ordering::is_ge)
                    && value.compare(high).is_some_and(Ordering::is_le)
            }
            None => false,
        })
    }

    /// One wrong number may have meant anything, so it takes two alike to set a precedent for a number.
    pub fn precedent(&self, case: &Case) -> Option<Guess> {
        let Precedent { to, operations } = self.precedents.get(case.text)?.as_ref()?;
        let times = operations.len() as u32;
        let is_number =
            case.column.kind.is_number() && case.text.contains(|each: char| each.is_ascii_digit());
        (case.accepts(to) && (times > 1 || !is_number)).then(|| (to.to_string(), Reason::Precedent { times }))
    }
}
