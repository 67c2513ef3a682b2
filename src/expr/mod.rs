//! The one expression language: a subset of SQL with exact decimals.
//!
//! Text becomes tokens (`lexer`), a syntax tree (`parser`), then a typed tree (`check`) that `eval` walks.

mod arithmetic;
mod calls;
mod check;
mod convert;
mod error;
mod eval;
mod functions;
mod lexer;
mod parser;
mod pattern;
mod syntax;
#[cfg(test)]
mod tests;
mod typed;

pub use error::{EvalError, ExprError};

use crate::model::{ColumnType, Value, Zone};
use check::Checker;
use error::Mistake;
use eval::Node;
use typed::Kind;

/// A parsed and type-checked expression over one row.
#[derive(Clone, Debug)]
pub struct Expr {
    root: Node,
    kind: Option<ColumnType>,
    columns: Vec<usize>,
    zone: Zone,
}

impl Expr {
    /// `zone` is the zone of timestamps that carry none, and of `date`, `hour` and their like.
    pub fn parse(source: &str, columns: &[(&str, ColumnType)], zone: &Zone) -> Result<Self, ExprError> {
        Self::build(source, Checker::new(columns, zone), false).map_err(|mistake| mistake.within(source))
    }

    /// Like [`Expr::parse`], for an expression that must be true or false.
    pub fn parse_condition(
        source: &str,
        columns: &[(&str, ColumnType)],
        zone: &Zone,
    ) -> Result<Self, ExprError> {
        Self::build(source, Checker::new(columns, zone), true).map_err(|mistake| mistake.within(source))
    }

    /// For a row of each cell's text, followed by each cell's typed value or NULL. A column is its text, so that
    /// `qty = 'two'` can be asked, except where it is ordered or meets a number or a time.
    pub fn parse_as_written(
        source: &str,
        columns: &[(&str, ColumnType)],
        zone: &Zone,
        is_condition: bool,
    ) -> Result<Self, ExprError> {
        let checker = Checker { is_as_written: true, ..Checker::new(columns, zone) };
        Self::build(source, checker, is_condition).map_err(|mistake| mistake.within(source))
    }

    /// The columns that `source` names, once each and in order, as they were typed.
    pub fn names(source: &str) -> Result<Vec<String>, ExprError> {
        let mut names = Vec::new();
        parser::parse(source).map_err(|mistake| mistake.within(source))?.collect_names(&mut names);
        Ok(names)
    }

    /// The positions of the columns that it reads, once each, in the order that it names them.
    pub fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// The type of its result. `None` when that is always NULL.
    pub fn kind(&self) -> Option<ColumnType> {
        self.kind
    }

    /// A column past the end of `row` is NULL.
    #[inline]
    pub fn eval<'a>(&'a self, row: &'a [Value<'_>]) -> Result<Value<'a>, EvalError> {
        self.root.eval(row, &self.zone)
    }

    fn build(source: &str, mut checker: Checker, is_condition: bool) -> Result<Self, Mistake> {
        let typed = checker.check(&parser::parse(source)?)?;
        let kind = match typed.kind {
            Kind::Null => None,
            Kind::Of(kind) => Some(kind),
            Kind::Interval => {
                let message = "this is a length of time; compare it with one, as in > INTERVAL '2 days'";
                return Err(Mistake::new(message, &typed.span));
            }
        };
        let root = if is_condition { typed.into_condition()? } else { typed.node };
        Ok(Self { root, kind, columns: checker.used, zone: checker.zone.clone() })
    }
}
