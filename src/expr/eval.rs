//! The typed tree, and its evaluation for one row. Text is borrowed from the row wherever it can be.

use std::borrow::Cow;
use std::cmp::Ordering;

use regex_automata::meta::Regex;

use super::EvalError;
use super::arithmetic::{Interval, Operator};
use super::convert::convert;
use super::functions::{Arguments, Function, str, within_limit};
use super::pattern::{Substitution, like};
use super::syntax::Comparison;
use crate::model::number::parse_decimal;
use crate::model::{ColumnType, Value, Zone};

#[derive(Clone, Debug)]
pub enum Node {
    Constant(Value<'static>),
    Column(usize),
    Not(Box<Node>),
    /// `AND`, which a false operand decides, or `OR`, which a true one does.
    Logic {
        decided_by: bool,
        operands: Vec<Node>,
    },
    IsNull(Box<Node>),
    Distinct(Box<[Node; 2]>),
    Compare(Comparison, Order, Box<[Node; 2]>),
    Between(Order, Box<[Node; 3]>),
    In {
        subject: Box<Node>,
        sorted: Vec<Value<'static>>,
        others: Vec<Node>,
    },
    Arithmetic {
        operator: Operator,
        may_round: bool,
        operands: Box<[Node; 2]>,
    },
    Shift(Box<Node>, Interval),
    Concatenate {
        skips_null: bool,
        operands: Vec<Node>,
    },
    Like {
        any_case: bool,
        escape: Option<char>,
        operands: Box<[Node; 2]>,
    },
    Matches(Box<Node>, Box<Regex>),
    Substitute(Box<Node>, Box<Substitution>),
    Case {
        subject: Option<Box<Node>>,
        arms: Vec<(Node, Node)>,
        otherwise: Box<Node>,
    },
    Coalesce(Vec<Node>),
    NullIf(Box<[Node; 2]>),
    /// The least or the greatest of the operands that are not NULL.
    Extreme(Ordering, Order, Vec<Node>),
    Convert {
        to: ColumnType,
        or_null: bool,
        operand: Box<Node>,
    },
    Call(&'static Function, Vec<Node>),
}

/// How two values are put in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    ByType,
    /// For undeclared columns: in `net <= gross`, 9 must come before 10.
    TextAsNumbers,
}

impl Order {
    #[inline]
    fn of(self, a: &Value, b: &Value) -> Option<Ordering> {
        if self == Self::TextAsNumbers
            && let (Some(a), Some(b)) = (parse_decimal(str(a)), parse_decimal(str(b)))
        {
            return Some(a.cmp(&b));
        }
        a.compare(b)
    }
}

type Row<'a> = &'a [Value<'a>];

impl Node {
    /// The leaves are inlined into their parents, which saves most of the calls.
    #[inline(always)]
    pub fn eval<'a>(&'a self, row: Row<'a>, zone: &Zone) -> Result<Value<'a>, EvalError> {
        match self {
            Self::Constant(value) => Ok(borrowed(value)),
            Self::Column(column) => Ok(row.get(*column).map_or(Value::Null, borrowed)),
            _ => self.compute(row, zone),
        }
    }

    fn compute<'a>(&'a self, row: Row<'a>, zone: &Zone) -> Result<Value<'a>, EvalError> {
        let eval = |node: &'a Node| node.eval(row, zone);
        Ok(match self {
            Self::Constant(_) | Self::Column(_) => return eval(self),
            Self::Not(operand) => verdict(truth(&eval(operand)?).map(|flag| !flag)),
            Self::Logic { decided_by, operands } => {
                verdict(decide(*decided_by, operands.iter().map(|operand| Ok(truth(&eval(operand)?))))?)
            }
            Self::IsNull(operand) => Value::Boolean(eval(operand)?.is_null()),
            Self::Distinct(pair) => Value::Boolean(eval(&pair[0])? != eval(&pair[1])?),
            Self::Compare(comparison, order, pair) => {
                verdict(order.of(&eval(&pair[0])?, &eval(&pair[1])?).map(|order| comparison.holds(order)))
            }
            Self::Between(order, operands) => {
                let subject = eval(&operands[0])?;
                let above = order.of(&subject, &eval(&operands[1])?).map(Ordering::is_ge);
                let below = order.of(&subject, &eval(&operands[2])?).map(Ordering::is_le);
                verdict(decide(false, [Ok(above), Ok(below)].into_iter())?)
            }
            Self::In { subject, sorted, others } => {
                is_among(&eval(subject)?, sorted, others.iter().map(eval))?
            }
            Self::Arithmetic { operator, may_round, operands } => {
                operator.apply(&eval(&operands[0])?, &eval(&operands[1])?, *may_round)?
            }
            Self::Shift(time, interval) => interval.after(&eval(time)?, zone)?,
            Self::Concatenate { skips_null, operands } => joined(operands.iter().map(eval), *skips_null)?,
            Self::Like { any_case, escape, operands } => match (eval(&operands[0])?, eval(&operands[1])?) {
                (Value::Text(text), Value::Text(pattern)) => {
                    Value::Boolean(like(&text, &pattern, *any_case, *escape))
                }
                _ => Value::Null,
            },
            Self::Matches(text, regex) => match eval(text)? {
                Value::Text(text) => Value::Boolean(regex.is_match(&*text)),
                _ => Value::Null,
            },
            Self::Substitute(text, substitution) => match eval(text)? {
                Value::Text(text) => Value::Text(substitution.apply(text)?),
                _ => Value::Null,
            },
            Self::Case { subject, arms, otherwise } => {
                let subject = subject.as_deref().map_or(Ok(Value::Boolean(true)), eval)?;
                for (test, result) in arms {
                    if subject.compare(&eval(test)?) == Some(Ordering::Equal) {
                        return eval(result);
                    }
                }
                return eval(otherwise);
            }
            Self::Coalesce(operands) => {
                let mut values = operands.iter().map(eval);
                return values.find(|value| !matches!(value, Ok(Value::Null))).unwrap_or(Ok(Value::Null));
            }
            Self::NullIf(pair) => match (eval(&pair[0])?, eval(&pair[1])?) {
                (value, unwanted) if value == unwanted => Value::Null,
                (value, _) => value,
            },
            Self::Extreme(wanted, order, operands) => {
                operands.iter().try_fold(Value::Null, |best, operand| {
                    let value = eval(operand)?;
                    Ok(if best.is_null() || order.of(&value, &best) == Some(*wanted) { value } else { best })
                })?
            }
            Self::Convert { to, or_null, operand } => match convert(eval(operand)?, *to, zone) {
                Err(_) if *or_null => Value::Null,
                converted => return converted,
            },
            Self::Call(function, operands) => {
                let mut arguments = Arguments::default();
                for (argument, operand) in arguments.iter_mut().zip(operands) {
                    *argument = eval(operand)?;
                    if argument.is_null() {
                        return Ok(Value::Null);
                    }
                }
                return (function.apply)(arguments, zone);
            }
        })
    }
}

#[inline(always)]
fn borrowed<'a>(value: &'a Value) -> Value<'a> {
    match value {
        Value::Text(text) => Value::Text(Cow::Borrowed(text)),
        other => other.clone(),
    }
}

#[inline]
fn truth(value: &Value) -> Option<bool> {
    if let Value::Boolean(flag) = value { Some(*flag) } else { None }
}

#[inline]
fn verdict(truth: Option<bool>) -> Value<'static> {
    truth.map_or(Value::Null, Value::Boolean)
}

/// Three-valued `AND` or `OR`. An operand's error counts only where no other operand decides.
#[inline]
fn decide(
    decided_by: bool,
    operands: impl Iterator<Item = Result<Option<bool>, EvalError>>,
) -> Result<Option<bool>, EvalError> {
    let mut result = Ok(Some(!decided_by));
    for operand in operands {
        match operand {
            Ok(Some(flag)) if flag == decided_by => return operand,
            Ok(Some(_)) => {}
            undecided => result = result.and(undecided),
        }
    }
    result
}

fn is_among<'a>(
    subject: &Value,
    sorted: &[Value],
    others: impl Iterator<Item = Result<Value<'a>, EvalError>>,
) -> Result<Value<'static>, EvalError> {
    if subject.is_null() {
        return Ok(Value::Null);
    }
    if sorted.binary_search_by(|item| item.compare(subject).unwrap_or(Ordering::Less)).is_ok() {
        return Ok(Value::Boolean(true));
    }
    decide(true, others.map(|item| Ok(subject.compare(&item?).map(Ordering::is_eq)))).map(verdict)
}

fn joined<'a>(
    parts: impl Iterator<Item = Result<Value<'a>, EvalError>>,
    skips_null: bool,
) -> Result<Value<'static>, EvalError> {
    let mut text = String::new();
    for part in parts {
        match part? {
            Value::Null if !skips_null => return Ok(Value::Null),
            part => text.push_str(str(&part)),
        }
        within_limit(text.len())?;
    }
    Ok(Value::Text(text.into()))
}
