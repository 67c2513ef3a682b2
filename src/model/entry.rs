//! A row in the quarantine, and the piles that it is listed under.

use rust_decimal::Decimal;

use super::{Fields, State};

/// A row as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Body {
    Fields(Fields),
    /// The bytes of a line that could not be split into fields.
    Raw(Vec<u8>),
    /// Dropped by `prune`.
    Pruned,
}

impl Body {
    pub fn field(&self, column: usize) -> Option<&str> {
        match self {
            Self::Fields(fields) => fields.get(column),
            _ => None,
        }
    }

    /// Does nothing to a row that has no fields.
    pub fn set_field(&mut self, column: usize, text: &str) {
        if let Self::Fields(fields) = self {
            fields.set(column, text);
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub id: i64,
    pub state: State,
    /// The row's key, then the hash of its original values.
    pub identity: Vec<u8>,
    pub original: Body,
    /// `None` until the row is edited.
    pub draft: Option<Body>,
    /// The rules that hold the draft back. Empty when it is ready to requeue.
    pub broken: Vec<String>,
    /// Where it is listed. A mended draft stays on the piles that it was on.
    pub piles: Vec<i64>,
    /// The money that it holds back.
    pub amount: Option<Decimal>,
    pub line: u64,
    /// Its number among the lines of its key, under `number_repeats`.
    pub seq: Option<i64>,
    pub first_run: i64,
    pub last_run: i64,
    pub seen: u64,
    /// The dataset's count of `--batch` calls when it arrived. Its age is how far that has risen since.
    pub call: i64,
    /// The dataset's revision when its draft or state last changed.
    pub revision: i64,
    /// The operations that touched it, oldest first.
    pub operations: Vec<i64>,
    /// The run that superseded it.
    pub superseded_by: Option<i64>,
}

impl Entry {
    /// A row that a run has just rejected, before it has an id or is filed.
    pub fn arrived(identity: Vec<u8>, original: Body, line: u64, run: i64, call: i64) -> Self {
        Self {
            id: 0,
            state: State::Open,
            identity,
            original,
            draft: None,
            broken: Vec::new(),
            piles: Vec::new(),
            amount: None,
            line,
            seq: None,
            first_run: run,
            last_run: run,
            seen: 1,
            call,
            revision: 0,
            operations: Vec::new(),
            superseded_by: None,
        }
    }

    /// The draft, or the original while there is none.
    pub fn current(&self) -> &Body {
        self.draft.as_ref().unwrap_or(&self.original)
    }
}

/// A set of entries that is counted and listed: a whole dataset, one rule, or one cause under a rule.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pile {
    pub id: i64,
    /// Empty for the whole dataset.
    pub rule: String,
    /// What its entries have in common. Empty for a whole rule.
    pub cause: String,
    /// The cause in words: `"paid"`, `shaped AAA999999`, `too large`, `looks like country`.
    pub label: String,
    pub column: Option<String>,
    pub first_run: i64,
}
