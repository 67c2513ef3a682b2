//! Which entries a listing or an operation is about.

use super::State;

/// Every condition that is set must hold. With none set, it is every entry in `states`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    pub states: Vec<State>,
    /// Any of these entries.
    pub ids: Vec<i64>,
    /// Listed under any of these rules.
    pub rules: Vec<String>,
    /// Listed on any of these piles: causes, or whole rules.
    pub piles: Vec<i64>,
    /// First seen by this run.
    pub run: Option<i64>,
    pub min_age: Option<i64>,
    pub max_age: Option<i64>,
    pub filter: Option<Filter>,
    /// The dataset's revision that the steward saw. An operation leaves alone whatever is newer.
    pub seen_at: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Filter {
    /// An expression over the draft.
    Where(String),
    /// Every word occurs in some value, in any letter case.
    Words(String),
}

impl Selection {
    pub fn in_states(states: &[State]) -> Self {
        Self {
            states: states.to_vec(),
            ids: Vec::new(),
            rules: Vec::new(),
            piles: Vec::new(),
            run: None,
            min_age: None,
            max_age: None,
            filter: None,
            seen_at: None,
        }
    }

    /// Those of `ids` that still wait. With no ids, every entry that waits.
    pub fn waiting_among(ids: Vec<i64>) -> Self {
        Self { ids, ..Self::in_states(State::WAITING) }
    }
}

/// Where a page starts, by id and exclusive. Ids rise with time, so the first is the oldest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cursor {
    After(i64),
    Before(i64),
}

impl Cursor {
    pub const FIRST: Self = Self::After(0);
    pub const LAST: Self = Self::Before(i64::MAX);
}
