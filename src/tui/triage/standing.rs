//! Where a row stands, told from its draft alone and then from what the store adds.

use super::Triage;
use crate::app::{Detail, Fate, Listed, Problem};
use crate::model::{Body, Entry};
use crate::tui::context::Context;
use crate::tui::draw::Text;
use crate::tui::theme::Tone;

pub const LOCKED: &str = "its key is missing or broken, so it can only be sent upstream or discarded";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Ready,
    Failing,
    Conflict,
    Locked,
    Closed,
}

/// The rules that `draft` breaks. The store's answer also covers those that need the database.
pub fn problems(draft: &Body, detail: Option<&Detail>, cx: &Context) -> Vec<Problem> {
    match detail {
        Some(detail) => detail.problems.clone(),
        None if *draft == Body::Pruned => Vec::new(),
        None => cx.rulebook.review(draft).problems,
    }
}

impl Standing {
    pub fn of(entry: &Entry, draft: &Body, detail: Option<&Detail>, cx: &Context) -> Self {
        if !entry.state.is_waiting() {
            return Self::Closed;
        }
        match detail.and_then(|detail| detail.fate) {
            Some(Fate::Blocked) => return Self::Conflict,
            Some(Fate::Failing) => return Self::Failing,
            Some(Fate::Locked) => return Self::Locked,
            Some(_) => return Self::Ready,
            None => {}
        }
        let review = cx.rulebook.review(draft);
        match draft {
            Body::Fields(_) if review.key_broken => Self::Locked,
            _ if review.problems.iter().any(|problem| problem.level.holds()) => Self::Failing,
            _ if entry.broken.iter().any(|rule| rule == "key_conflict") => Self::Conflict,
            _ => Self::Ready,
        }
    }

    pub fn sign(self) -> Text {
        match self {
            Self::Ready => Text::new("✓", Tone::Good),
            Self::Conflict => Text::new("≠", Tone::Warning),
            Self::Locked => Text::new("↑", Tone::Warning),
            Self::Failing | Self::Closed => Text::plain(" "),
        }
    }
}

impl Triage {
    /// Whether every listed row is locked by its key.
    pub(super) fn is_upstream_only(&self, cx: &Context) -> bool {
        let (rule, rows) = (self.piles.current().and_then(|node| node.rule()), &self.rows.window);
        rule.is_some_and(|rule| cx.rulebook.is_upstream_only(rule))
            || self.rows.is_whole()
                && !rows.is_empty()
                && rows.iter().all(|row| self.standing(row, cx) == Standing::Locked)
    }

    pub(super) fn is_on_conflicts(&self) -> bool {
        self.piles.current().and_then(|node| node.rule()) == Some("key_conflict")
    }

    pub(super) fn standing(&self, row: &Listed, cx: &Context) -> Standing {
        Standing::of(&row.entry, row.entry.current(), self.detail_of(row), cx)
    }
}
