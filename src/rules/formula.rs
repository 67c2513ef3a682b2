//! An expression over a row whose cells may not be of their types yet.

use std::borrow::Cow;
use std::cmp::max_by_key;

use super::Rulebook;
use crate::expr::{EvalError, Expr, ExprError};
use crate::model::Value;

/// Over typed values; or over their text, for a row where one is not of its type.
#[derive(Debug)]
pub(super) struct Formula {
    typed: Option<Expr>,
    textual: Option<Expr>,
}

/// A column's name inside an expression.
pub(super) fn identifier(name: &str) -> String {
    let is_bare = Expr::names(name).is_ok_and(|names| names == [name]);
    if is_bare { name.into() } else { format!("\"{}\"", name.replace('"', "\"\"")) }
}

impl Formula {
    pub fn value(rulebook: &Rulebook, source: &str) -> Result<Self, ExprError> {
        let mut formula = Self::parse(rulebook, source, false)?;
        // A cell that only moves keeps its text, leading zeros and all.
        if rulebook.columns.iter().any(|column| identifier(&column.name) == source) {
            formula.typed = None;
        }
        Ok(formula)
    }

    pub fn condition(rulebook: &Rulebook, source: &str) -> Result<Self, ExprError> {
        Self::parse(rulebook, source, true)
    }

    fn parse(rulebook: &Rulebook, source: &str, is_condition: bool) -> Result<Self, ExprError> {
        let (columns, zone) = (rulebook.typed_names(), &rulebook.zone);
        let parse = if is_condition { Expr::parse_condition } else { Expr::parse };
        match (parse(source, &columns, zone), Expr::parse_as_written(source, &columns, zone, is_condition)) {
            // The reading that got further is the one that was meant.
            (Err(typed), Err(textual)) => Err(max_by_key(textual, typed, |error| error.span.start)),
            (typed, textual) => Ok(Self { typed: typed.ok(), textual: textual.ok() }),
        }
    }

    pub fn columns(&self) -> &[usize] {
        self.typed.as_ref().or(self.textual.as_ref()).map_or(&[], Expr::columns)
    }

    /// `values` is scratch space.
    pub fn eval<'a: 'v, 'v>(
        &'v self,
        rulebook: &Rulebook,
        cell: &impl Fn(usize) -> &'a str,
        values: &'v mut Vec<Value<'a>>,
    ) -> Result<Value<'v>, EvalError> {
        let width = rulebook.columns.len();
        values.resize(2 * width, Value::Null);
        let mut unreadable = None;
        for &at in self.columns() {
            let read = rulebook.columns[at].read(cell(at));
            unreadable = unreadable.or(read.is_none().then_some(rulebook.columns[at].kind));
            values[at] = read.unwrap_or_default();
        }
        match (&self.typed, &self.textual, unreadable) {
            (Some(typed), _, None) => typed.eval(values),
            (_, Some(textual), _) => {
                for &at in textual.columns() {
                    let text =
                        if cell(at).is_empty() { Value::Null } else { Value::Text(Cow::Borrowed(cell(at))) };
                    values[width + at] = std::mem::replace(&mut values[at], text);
                }
                textual.eval(values)
            }
            (_, None, kind) => Err(EvalError::NotA(kind.unwrap_or_default())),
        }
    }
}
