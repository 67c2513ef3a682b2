//! Fixes: one recipe applied to many drafts.

use std::fmt;

use color_eyre::eyre::{Result, bail, eyre};
use regex_automata::meta::Regex;
use unicode_normalization::UnicodeNormalization;

use super::formula::Formula;
use super::{Rulebook, Violation, pattern};
use crate::expr::{EvalError, Expr};
use crate::model::Body;
use crate::model::text::{MASK, quoted, visible};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Recipe {
    Set {
        column: String,
        value: String,
    },
    Compute {
        column: String,
        expression: String,
    },
    /// `with` may use `$1` for a group of the pattern.
    Replace {
        column: String,
        pattern: String,
        with: String,
    },
    Clear {
        column: String,
    },
    Swap {
        first: String,
        second: String,
    },
    Move {
        from: String,
        to: String,
    },
    /// Moves the values of `first..=last` by `by` columns, to the left if negative.
    Shift {
        first: String,
        last: String,
        by: i32,
    },
}

/// Recipes resolved against a dataset's columns.
#[derive(Debug)]
pub struct Fix<'a> {
    rulebook: &'a Rulebook,
    steps: Vec<Step>,
}

#[derive(Debug)]
pub(super) enum Step {
    Set(usize, String),
    Compute(usize, Formula),
    Replace(usize, Regex, String),
    /// Each column takes the value that another had, or is emptied.
    Rearrange(Vec<(usize, Option<usize>)>),
}

impl Rulebook {
    pub fn compile_fix(&self, recipes: &[Recipe]) -> Result<Fix<'_>> {
        let steps = recipes.iter().map(|recipe| self.compile_step(recipe)).collect::<Result<_>>()?;
        Ok(Fix { rulebook: self, steps })
    }

    /// The column, unless it is part of the key.
    pub fn editable(&self, column: usize) -> Result<usize> {
        match self.columns.get(column) {
            Some(found) if found.is_key => bail!(
                "{} is part of the key, which is locked: a row with another key is another row. \
                 Return the entry upstream, or discard it",
                visible(&found.name)
            ),
            Some(_) => Ok(column),
            None => bail!("there is no column {column}"),
        }
    }

    /// Typed text as a drop's cell would have been read: trimmed and in NFC.
    pub fn as_cell(&self, typed: &str) -> String {
        if self.expectations.input.trim == Some(false) { typed } else { typed.trim() }.nfc().collect()
    }

    pub(super) fn compile_step(&self, recipe: &Recipe) -> Result<Step> {
        let editable = |name: &str| self.editable(self.column(name)?);
        Ok(match recipe {
            Recipe::Set { column, value } => Step::Set(editable(column)?, value.clone()),
            Recipe::Clear { column } => Step::Set(editable(column)?, String::new()),
            Recipe::Compute { column, expression } => {
                let (column, formula) = (editable(column)?, Formula::value(self, expression)?);
                let mut read = formula.columns().iter().map(|&at| &self.columns[at]);
                if let Some(secret) = read.find(|read| read.sensitive && !self.columns[column].sensitive) {
                    bail!(
                        "{} is sensitive, and would show in {}. Declare that column sensitive too",
                        visible(&secret.name),
                        visible(&self.columns[column].name)
                    );
                }
                Step::Compute(column, formula)
            }
            Recipe::Replace { column, pattern, with } => {
                let regex = pattern::parse(pattern).and_then(|hir| pattern::compile(&hir));
                let regex = regex.map_err(|message| eyre!(message))?;
                let with = pattern::replacement(with, &regex).map_err(|message| eyre!(message))?;
                Step::Replace(editable(column)?, regex, with)
            }
            Recipe::Swap { first, second } => {
                let (first, second) = (editable(first)?, editable(second)?);
                Step::Rearrange(vec![(first, Some(second)), (second, Some(first))])
            }
            Recipe::Move { from, to } => {
                Step::Rearrange(vec![(editable(from)?, None), (editable(to)?, Some(editable(from)?))])
            }
            Recipe::Shift { first, last, by } => {
                self.compile_shift(editable(first)?, editable(last)?, *by)?
            }
        })
    }

    fn compile_shift(&self, first: usize, last: usize, by: i32) -> Result<Step> {
        let span = first.min(last)..=first.max(last);
        let mut moves = Vec::new();
        for from in span.clone() {
            moves.push((self.editable(from)?, None));
        }
        for from in span {
            let to = from.checked_add_signed(by as isize).filter(|&to| to < self.columns.len());
            let to =
                to.ok_or_else(|| eyre!("that shift would push {} off the row", self.columns[from].name))?;
            moves.push((self.editable(to)?, Some(from)));
        }
        Ok(Step::Rearrange(moves))
    }

    /// What the recipes make of a row, by the rules that need no database. `None` where it would not be kept.
    pub fn preview_fix(&self, recipes: &[Recipe], row: &Body) -> Result<Option<Body>> {
        let before = self.verdict(row).violations;
        let fixed = self.compile_fix(recipes)?.apply(row).filter(|_| !self.locks(&before));
        Ok(fixed.filter(|fixed| Fix::improves(&before, &self.verdict(fixed).violations)))
    }

    /// Why the first recipe's expression has no value for this row, if it has none.
    pub fn fix_obstacle(&self, recipes: &[Recipe], row: &Body) -> Option<EvalError> {
        let Ok(Step::Compute(_, formula)) = self.compile_step(recipes.first()?) else { return None };
        formula.eval(self, &|column| row.field(column).unwrap_or_default(), &mut Vec::new()).err()
    }

    /// A recipe for the log, without the values of sensitive columns.
    pub fn describe_recipe(&self, recipe: &Recipe) -> String {
        let is_sensitive =
            |name: &String| self.column(name).is_ok_and(|column| self.columns[column].sensitive);
        let reads_sensitive = matches!(recipe, Recipe::Compute { expression, .. }
            if Expr::names(expression).is_ok_and(|names| names.iter().any(is_sensitive)));
        match recipe {
            Recipe::Set { column, .. } | Recipe::Compute { column, .. } | Recipe::Replace { column, .. }
                if is_sensitive(column) || reads_sensitive =>
            {
                format!("set {} to {MASK}", visible(column))
            }
            _ => recipe.to_string(),
        }
    }
}

impl Fix<'_> {
    /// The changed row, or `None` where the recipes change nothing or cannot be worked out.
    pub fn apply(&self, row: &Body) -> Option<Body> {
        let Body::Fields(fields) = row else { return None };
        if self.steps.is_empty() {
            return None;
        }
        let mut fixed = Body::Fields(fields.clone());
        for step in &self.steps {
            for (column, text) in self.changes(step, &fixed)? {
                fixed.set_field(column, &self.rulebook.as_cell(&text));
            }
        }
        (fixed != *row).then_some(fixed)
    }

    /// A fix is kept only where it mends a violation and adds none, so a second application is harmless.
    pub fn improves(before: &[Violation], after: &[Violation]) -> bool {
        let has =
            |list: &[Violation], violation: &Violation| list.iter().any(|other| other.rule == violation.rule);
        after.iter().all(|violation| has(before, violation))
            && !before.iter().all(|violation| has(after, violation))
    }

    /// Whether a masked value would land in the open, with no sign that it belongs there.
    fn would_expose(&self, moves: &[(usize, Option<usize>)], row: &Body) -> bool {
        let rulebook = self.rulebook;
        let text = |column| row.field(column).unwrap_or_default();
        let suits = |column, holder| rulebook.is_at_home(column, text(holder));
        let belongs = |to: usize, from: usize| {
            let successor = moves.iter().rfind(|(place, _)| *place == from).and_then(|(_, source)| *source);
            let successor = successor.filter(|&source| !text(source).is_empty());
            match (suits(to, from), suits(from, from)) {
                (Some(true), Some(true)) => successor.is_some(),
                (Some(suits), _) => suits,
                (None, Some(true)) => false,
                (None, _) => successor.is_some_and(|source| {
                    suits(from, source).or(suits(source, source).map(|was_home| !was_home)) == Some(true)
                }),
            }
        };
        moves.iter().filter_map(|&(to, from)| Some((to, from?))).any(|(to, from)| {
            !rulebook.columns[to].sensitive
                && !text(from).is_empty()
                && rulebook.hides(row, from)
                && !belongs(to, from)
        })
    }

    fn changes(&self, step: &Step, row: &Body) -> Option<Vec<(usize, String)>> {
        let text = |column| row.field(column).unwrap_or_default();
        Some(match step {
            Step::Set(column, value) => vec![(*column, value.clone())],
            Step::Rearrange(moves) if self.would_expose(moves, row) => return None,
            Step::Rearrange(moves) => {
                moves.iter().map(|&(to, from)| (to, from.map_or("", text).to_owned())).collect()
            }
            Step::Replace(column, regex, with) => vec![(*column, replace_all(regex, text(*column), with))],
            Step::Compute(column, formula) => {
                let is_secret = |&at: &usize| at != *column && self.rulebook.hides(row, at);
                if !self.rulebook.columns[*column].sensitive && formula.columns().iter().any(is_secret) {
                    return None;
                }
                let mut values = Vec::new();
                let value = formula.eval(self.rulebook, &text, &mut values).ok()?;
                vec![(*column, self.rulebook.columns[*column].write(&value))]
            }
        })
    }
}

fn replace_all(regex: &Regex, text: &str, with: &str) -> String {
    let (mut replaced, mut copied) = (String::new(), 0);
    for captures in regex.captures_iter(text) {
        let Some(found) = captures.get_match() else { continue };
        replaced.push_str(&text[copied..found.start()]);
        captures.interpolate_string_into(text, with, &mut replaced);
        copied = found.end();
    }
    replaced + &text[copied..]
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let words = match self {
            Self::Set { column, value } => format!("set {column} to {}", quoted(value)),
            Self::Compute { column, expression } => format!("compute {column} as {expression}"),
            Self::Replace { column, pattern, with } => {
                format!("replace {} with {} in {column}", quoted(pattern), quoted(with))
            }
            Self::Clear { column } => format!("clear {column}"),
            Self::Swap { first, second } => format!("swap {first} and {second}"),
            Self::Move { from, to } => format!("move {from} into {to}"),
            Self::Shift { first, last, by } => {
                format!(
                    "shift {first} to {last} {} by {}",
                    if *by < 0 { "left" } else { "right" },
                    by.unsigned_abs()
                )
            }
        };
        f.write_str(&visible(&words))
    }
}
