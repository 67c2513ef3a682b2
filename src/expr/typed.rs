//! A checked piece of an expression, and the rules by which pieces of different types meet.

use std::ops::Range;

use super::convert::{convert, is_possible};
use super::error::Mistake;
use super::eval::{Node, Order};
use crate::model::ColumnType::{self, Boolean, Date, Decimal, Integer, Text, Timestamp};
use crate::model::text::quoted;
use crate::model::{self, Value, Zone};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The literal `NULL`, which fits anywhere.
    Null,
    Of(ColumnType),
    /// Held as microseconds. It can be compared, but is never a result.
    Interval,
}

impl Kind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Null => "NULL",
            Self::Of(Integer) => Decimal.noun(),
            Self::Of(kind) => kind.noun(),
            Self::Interval => "a length of time",
        }
    }

    pub fn is_time(self) -> bool {
        matches!(self, Self::Of(kind) if kind.is_time())
    }

    /// The kind in which values of both kinds can be compared. Text gives way to everything.
    fn shared_with(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Null, kind) | (kind, Self::Null) => Some(kind),
            _ if self == other => Some(self),
            (Self::Of(Text | Integer | Decimal), Self::Of(Text | Integer | Decimal)) => {
                Some(Self::Of(Decimal))
            }
            (Self::Of(Text | Date | Timestamp), Self::Of(Text | Date | Timestamp)) => {
                Some(Self::Of(Timestamp))
            }
            (Self::Of(Text | Boolean), Self::Of(Text | Boolean)) => Some(Self::Of(Boolean)),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub struct Typed {
    pub node: Node,
    pub kind: Kind,
    pub span: Range<usize>,
    /// Comes from a quotient, so it may have been rounded already.
    pub is_inexact: bool,
    /// For a cell as it was written: the place and the type of the value that its column reads from it.
    pub read: Option<(usize, ColumnType)>,
}

impl Typed {
    pub fn text_literal(&self) -> Option<&str> {
        if let Node::Constant(Value::Text(text)) = &self.node { Some(text) } else { None }
    }

    pub fn into_condition(self) -> Result<Node, Mistake> {
        if matches!(self.kind, Kind::Null | Kind::Of(Boolean)) {
            return Ok(self.node);
        }
        let message = format!("this is {}, not true or false; compare it with something", self.kind.noun());
        Err(Mistake::new(message, &self.span))
    }

    /// Where `to` is needed and no cast was written: text is read, and anything can be shown as text.
    pub fn coerce(self, to: ColumnType, zone: &Zone) -> Result<Node, Mistake> {
        let fits = match self.kind {
            Kind::Null | Kind::Of(Text) => true,
            Kind::Of(from) if from.is_number() => to == Text || to.is_number(),
            Kind::Of(from) => to == Text || to == from || to.is_time() && from.is_time(),
            Kind::Interval => false,
        };
        if fits { self.cast(to, false, zone) } else { Err(self.is_not(Kind::Of(to))) }
    }

    pub fn cast(self, to: ColumnType, or_null: bool, zone: &Zone) -> Result<Node, Mistake> {
        match self.node {
            node if self.kind == Kind::Of(to) => Ok(node),
            Node::Constant(value) if !or_null => {
                convert(value.clone(), to, zone).map(Node::Constant).map_err(|_| {
                    let like = if to.is_time() {
                        "a date such as '2026-12-01' or '2026-12-01 08:15'"
                    } else {
                        to.noun()
                    };
                    Mistake::new(format!("{} is not {like}", quoted(&value.to_string())), &self.span)
                })
            }
            node => {
                let converted = |node: Node| Node::Convert { to, or_null, operand: node.into() };
                Ok(match self.read.filter(|&(_, kind)| is_possible(kind, to)) {
                    Some((place, _)) => Node::Coalesce([Node::Column(place), node].map(converted).into()),
                    None => converted(node),
                })
            }
        }
    }

    /// A cell as it was written becomes a value of its column's type.
    pub fn declared(self, zone: &Zone) -> Result<Self, Mistake> {
        let Some((_, kind)) = self.read else { return Ok(self) };
        let (kind, span) = (if kind == Integer { Decimal } else { kind }, self.span.clone());
        Ok(Self {
            node: self.cast(kind, false, zone)?,
            kind: Kind::Of(kind),
            span,
            is_inexact: false,
            read: None,
        })
    }

    pub fn is_not(&self, wanted: Kind) -> Mistake {
        Mistake::new(format!("this is {}, but {} is needed", self.kind.noun(), wanted.noun()), &self.span)
    }

    /// The kind that a text literal takes beside `other`, where that is narrower than the shared one.
    pub fn kind_beside(&self, other: Kind) -> Kind {
        let fits = self.text_literal().is_some_and(|text| match other {
            Kind::Of(Date) => model::Date::parse(text).is_some(),
            Kind::Of(Integer) => text.parse::<i64>().is_ok(),
            _ => false,
        });
        if fits { other } else { self.kind }
    }
}

/// Operands that were brought to one kind.
pub struct Unified {
    pub nodes: Vec<Node>,
    pub kind: Kind,
    pub order: Order,
}

impl Unified {
    pub fn of(operands: Vec<Typed>, zone: &Zone) -> Result<Self, Mistake> {
        let kinds = || operands.iter().map(|operand| operand.kind);
        let leading = kinds().find(|kind| !matches!(kind, Kind::Null | Kind::Of(Text))).unwrap_or(Kind::Null);
        let mut kind = leading;
        for operand in &operands {
            kind = kind.shared_with(operand.kind_beside(leading)).ok_or_else(|| operand.is_not(kind))?;
        }
        let is_untyped = kind == Kind::Of(Text) && operands.iter().all(|each| each.text_literal().is_none());
        let nodes = operands.into_iter().map(|operand| match kind {
            Kind::Of(kind) => operand.cast(kind, false, zone),
            _ => Ok(operand.node),
        });
        let order = if is_untyped { Order::TextAsNumbers } else { Order::ByType };
        Ok(Self { nodes: nodes.collect::<Result<_, _>>()?, kind, order })
    }
}

/// The operands of a form whose number the parser or a signature has already fixed.
pub fn exactly<T, const N: usize>(operands: Vec<T>) -> [T; N] {
    operands.try_into().unwrap_or_else(|_| unreachable!("the number of operands was checked"))
}
