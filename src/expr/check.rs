//! Resolves names and checks types, so that a mistake is found before any row is read.

use std::cmp::Ordering;
use std::ops::Range;

use super::arithmetic::{Interval, Operator};
use super::error::Mistake;
use super::eval::{Node, Order};
use super::syntax::{Comparison, Form, Syntax};
use super::typed::{Kind, Typed, Unified, exactly};
use super::{calls, convert};
use crate::model::ColumnType::{self, Boolean, Date, Decimal, Integer, Text, Timestamp};
use crate::model::text::{did_you_mean, folded_name, quoted};
use crate::model::{Value, Zone};

pub type Checked = Result<(Node, Kind), Mistake>;

pub struct Checker<'a> {
    pub columns: &'a [(&'a str, ColumnType)],
    /// Whether every column is text, with its typed value, or NULL, as many places further on as there are columns.
    pub is_as_written: bool,
    pub zone: &'a Zone,
    pub used: Vec<usize>,
}

impl<'a> Checker<'a> {
    pub fn new(columns: &'a [(&'a str, ColumnType)], zone: &'a Zone) -> Self {
        Self { columns, is_as_written: false, zone, used: Vec::new() }
    }

    pub fn check(&mut self, syntax: &Syntax) -> Result<Typed, Mistake> {
        let span = syntax.span.clone();
        if let Some((time, interval)) = shift_in(syntax) {
            let (node, kind) = shift(self.check(time)?, interval, self.zone)?;
            return Ok(Typed { node, kind, span, is_inexact: false, read: None });
        }
        let mut operands = Vec::with_capacity(syntax.operands.len());
        for operand in &syntax.operands {
            let operand = self.check(operand)?;
            operands.push(if is_about_size(&syntax.form) { operand.declared(self.zone)? } else { operand });
        }
        let is_inexact = syntax.form == Form::Arithmetic(Operator::Divide)
            || operands.iter().any(|operand| operand.is_inexact);
        let (node, kind) = self.combine(&syntax.form, operands, &span, is_inexact)?;
        let read = match node {
            Node::Column(column) if self.is_as_written => {
                Some((self.columns.len() + column, self.columns[column].1))
            }
            _ => None,
        };
        Ok(Typed { node, kind, span, is_inexact, read: read.filter(|(_, kind)| *kind != Text) })
    }

    fn combine(&mut self, form: &Form, operands: Vec<Typed>, span: &Range<usize>, inexact: bool) -> Checked {
        let zone = self.zone;
        let conditions = |operands: Vec<Typed>| -> Result<Vec<Node>, Mistake> {
            operands.into_iter().map(Typed::into_condition).collect()
        };
        let test = match *form {
            Form::Literal(ref value) => return Ok((Node::Constant(value.clone()), kind_of(value))),
            Form::Interval(interval) => {
                let message = "months and years vary in length; add them to a date instead";
                let length = interval.length().ok_or_else(|| Mistake::new(message, span))?;
                return Ok((Node::Constant(Value::Integer(length)), Kind::Interval));
            }
            Form::Name(ref name) => return self.column(name, span),
            Form::Call(ref name) => return calls::check(name, operands, span, zone),
            Form::Arithmetic(operator) => return arithmetic(operator, exactly(operands), inexact, zone),
            Form::Negate => return negation(exactly(operands), zone),
            Form::Concatenate => return calls::concatenation(operands, false, zone),
            Form::Case { has_subject } => return case(operands, has_subject, zone),
            Form::Cast { to, or_null } => return cast(exactly(operands), to, or_null, zone),
            Form::Not => Node::Not(conditions(operands)?.remove(0).into()),
            Form::And | Form::Or => {
                Node::Logic { decided_by: *form == Form::Or, operands: conditions(operands)? }
            }
            Form::IsNull => {
                let [operand] = exactly(operands);
                Node::IsNull(operand.node.into())
            }
            Form::Distinct => Node::Distinct(exactly(Unified::of(operands, zone)?.nodes).into()),
            Form::Compare(comparison) => compare(comparison, operands, zone)?,
            Form::Between => {
                let Unified { nodes, order, .. } = Unified::of(operands, zone)?;
                Node::Between(order, exactly(nodes).into())
            }
            Form::In => among_or_empty(operands, zone)?,
            Form::Like { any_case, escape } => {
                let [text, pattern] = exactly(operands).map(|operand| operand.coerce(Text, zone));
                Node::Like { any_case, escape, operands: [text?, pattern?].into() }
            }
        };
        Ok((test, Kind::Of(Boolean)))
    }

    fn column(&mut self, name: &str, span: &Range<usize>) -> Checked {
        let names = || self.columns.iter().map(|(name, _)| *name);
        let folded = folded_name(name);
        let found = names()
            .position(|known| known == name)
            .or_else(|| names().position(|known| folded_name(known) == folded));
        let Some(column) = found else {
            let mut hint = did_you_mean(name, names());
            if hint.is_empty() {
                hint = ". Text goes in single quotes, as in 'PAID'".into();
            }
            return Err(Mistake::new(format!("there is no column {}{hint}", quoted(name)), span));
        };
        if !self.used.contains(&column) {
            self.used.push(column);
        }
        Ok((Node::Column(column), Kind::Of(if self.is_as_written { Text } else { self.columns[column].1 })))
    }
}

/// Whether the characters of a number or a date would give another answer than its value.
fn is_about_size(form: &Form) -> bool {
    match form {
        Form::Compare(comparison) => !comparison.is_equality(),
        Form::Call(name) => name == "least" || name == "greatest",
        form => *form == Form::Between,
    }
}

pub fn kind_of(literal: &Value) -> Kind {
    match literal {
        Value::Null => Kind::Null,
        Value::Text(_) => Kind::Of(Text),
        Value::Integer(_) => Kind::Of(Integer),
        Value::Decimal(_) => Kind::Of(Decimal),
        Value::Boolean(_) => Kind::Of(Boolean),
        Value::Date(_) => Kind::Of(Date),
        Value::Timestamp(_) => Kind::Of(Timestamp),
    }
}

fn compare(comparison: Comparison, operands: Vec<Typed>, zone: &Zone) -> Result<Node, Mistake> {
    if let Some(null) = operands.iter().find(|operand| matches!(operand.node, Node::Constant(Value::Null))) {
        return Err(Mistake::new(
            "a comparison with NULL is never true; write IS NULL or IS NOT NULL",
            &null.span,
        ));
    }
    // An empty cell is NULL, so `note = ''` would otherwise never find one.
    if let Node::Column(column) = operands[0].node
        && operands[1].text_literal() == Some("")
        && comparison.is_equality()
    {
        let is_empty = Node::IsNull(Node::Column(column).into());
        return Ok(if comparison == Comparison::Equal { is_empty } else { Node::Not(is_empty.into()) });
    }
    let Unified { nodes, order, .. } = Unified::of(operands, zone)?;
    let order = if comparison.is_equality() { Order::ByType } else { order };
    Ok(Node::Compare(comparison, order, exactly(nodes).into()))
}

/// As in `note = ''`, an empty text in the list stands for an empty cell.
fn among_or_empty(mut operands: Vec<Typed>, zone: &Zone) -> Result<Node, Mistake> {
    let (Node::Column(column), count) = (&operands[0].node, operands.len()) else {
        return Ok(among(Unified::of(operands, zone)?.nodes));
    };
    let is_empty = Node::IsNull(Node::Column(*column).into());
    operands.retain(|operand| operand.text_literal() != Some(""));
    let has_empty = operands.len() < count;
    let among = among(Unified::of(operands, zone)?.nodes);
    Ok(if has_empty { Node::Logic { decided_by: true, operands: vec![is_empty, among] } } else { among })
}

fn among(mut nodes: Vec<Node>) -> Node {
    let (mut sorted, mut others) = (Vec::new(), Vec::new());
    for item in nodes.drain(1..) {
        match item {
            Node::Constant(value) if !value.is_null() => sorted.push(value),
            other => others.push(other),
        }
    }
    sorted.sort_by(|a, b| a.compare(b).unwrap_or(Ordering::Equal));
    Node::In { subject: nodes.remove(0).into(), sorted, others }
}

fn arithmetic(operator: Operator, [left, right]: [Typed; 2], may_round: bool, zone: &Zone) -> Checked {
    use Kind::{Null, Of};
    use Operator::{Add, Divide, Subtract};
    let (takes, gives) = match (left.kind_beside(right.kind), operator, right.kind_beside(left.kind)) {
        (Of(Date), Subtract, Of(Date)) => ([Date, Date], Of(Integer)),
        (Of(Date), Add | Subtract, Of(Integer) | Null) | (Of(Date), Add, Of(Text)) => {
            ([Date, Integer], Of(Date))
        }
        (Of(Integer), Add, Of(Date)) => ([Integer, Date], Of(Date)),
        (Of(Date), Subtract, Of(Text)) | (Of(Text), Subtract, Of(Date)) => ([Date, Date], Of(Integer)),
        (Of(Text | Date | Timestamp), Subtract, Of(Date | Timestamp))
        | (Of(Timestamp), Subtract, Of(Text)) => ([Timestamp, Timestamp], Kind::Interval),
        (a, _, b) if a.is_time() || b.is_time() => {
            let message = "to move a time, add or subtract a length of time, as in + INTERVAL '2 days'";
            return Err(Mistake::new(message, &(left.span.start..right.span.end)));
        }
        (Of(Integer), _, Of(Integer)) if operator != Divide => ([Integer, Integer], Of(Integer)),
        _ => ([Decimal, Decimal], Of(Decimal)),
    };
    let operands = [left.coerce(takes[0], zone)?, right.coerce(takes[1], zone)?].into();
    Ok((Node::Arithmetic { operator, may_round, operands }, gives))
}

fn negation([operand]: [Typed; 1], zone: &Zone) -> Checked {
    let kind = if operand.kind == Kind::Of(Integer) { Integer } else { Decimal };
    let operands = [Node::Constant(Value::Integer(0)), operand.coerce(kind, zone)?];
    let is_literal = matches!(operands[1], Node::Constant(_));
    let node = Node::Arithmetic { operator: Operator::Subtract, may_round: false, operands: operands.into() };
    let folded = node.eval(&[], zone).ok().filter(|_| is_literal).map(Value::into_owned);
    Ok((folded.map_or(node, Node::Constant), Kind::Of(kind)))
}

/// The time and the interval of `time + INTERVAL …`, which may follow the calendar.
fn shift_in(syntax: &Syntax) -> Option<(&Syntax, Interval)> {
    let (Form::Arithmetic(operator), [left, right]) = (&syntax.form, &syntax.operands[..]) else {
        return None;
    };
    match (&left.form, operator, &right.form) {
        (_, Operator::Add, Form::Interval(interval)) => Some((left, *interval)),
        (_, Operator::Subtract, Form::Interval(interval)) => Some((left, interval.reversed())),
        (Form::Interval(interval), Operator::Add, _) => Some((right, *interval)),
        _ => None,
    }
}

fn shift(time: Typed, interval: Interval, zone: &Zone) -> Checked {
    let kind = if time.kind == Kind::Of(Date) && interval.is_whole_days() { Date } else { Timestamp };
    Ok((Node::Shift(time.coerce(kind, zone)?.into(), interval), Kind::Of(kind)))
}

fn cast([operand]: [Typed; 1], to: ColumnType, or_null: bool, zone: &Zone) -> Checked {
    match operand.kind {
        Kind::Of(from) if convert::is_possible(from, to) => {}
        Kind::Null => {}
        from => {
            return Err(Mistake::new(
                format!("{} cannot be cast to {}", from.noun(), to.name()),
                &operand.span,
            ));
        }
    }
    Ok((operand.cast(to, or_null, zone)?, Kind::Of(to)))
}

fn case(operands: Vec<Typed>, has_subject: bool, zone: &Zone) -> Checked {
    let (mut tests, mut results) = (Vec::new(), Vec::new());
    let last = operands.len() - 1;
    for (position, operand) in operands.into_iter().enumerate() {
        let is_result = position == last || position > 0 && (last - position) % 2 == 1;
        if is_result { results.push(operand) } else { tests.push(operand) }
    }
    let mut tests = match has_subject {
        true => Unified::of(tests, zone)?.nodes,
        false => tests.into_iter().map(Typed::into_condition).collect::<Result<_, _>>()?,
    };
    let subject = has_subject.then(|| tests.remove(0).into());
    let Unified { mut nodes, kind, .. } = Unified::of(results, zone)?;
    let otherwise = nodes.remove(tests.len()).into();
    Ok((Node::Case { subject, arms: tests.into_iter().zip(nodes).collect(), otherwise }, kind))
}
