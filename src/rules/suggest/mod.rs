//! Suggestions: for a cell that breaks a rule, the one value that the evidence supports, or nothing.
//!
//! Each kind of evidence has a file. This one decides between them, and a doubt always means silence.

mod dates;
mod knowledge;
mod layout;
mod numbers;
mod peers;
mod profile;
mod reason;
mod spelling;

pub use knowledge::{Knowledge, Study};
pub use reason::Reason;

use super::check::Fault;
use super::{Column, Fix, Lookup, Rulebook, Violation};
use crate::model::{Body, ColumnType};
use profile::Profile;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suggestion {
    pub column: usize,
    pub to: String,
    pub reason: Reason,
}

/// The row with the suggestions taken.
pub fn with_suggestions(row: &Body, suggestions: &[Suggestion]) -> Body {
    let mut row = row.clone();
    suggestions.iter().for_each(|each| row.set_field(each.column, &each.to));
    row
}

/// One broken cell under examination.
struct Case<'a> {
    rulebook: &'a Rulebook,
    row: &'a Body,
    at: usize,
    column: &'a Column,
    text: &'a str,
    profile: &'a Profile,
}

type Guess = (String, Reason);

impl Case<'_> {
    fn accepts(&self, text: &str) -> bool {
        self.rulebook.accepts(self.at, text)
    }

    /// What the cell itself says, in another notation.
    fn reread(&self) -> Option<Guess> {
        spelling::placeholder(self).or_else(|| numbers::reread(self)).or_else(|| dates::reread(self))
    }
}

impl Rulebook {
    /// Whether `text` is of the column's type, and keeps the rules that read that column alone.
    fn accepts(&self, column: usize, text: &str) -> bool {
        let column = &self.columns[column];
        let Some(value) = column.read(text) else { return false };
        column.value_rules.iter().map(|&rule| &self.rules[rule]).all(|rule| match value.is_null() {
            true => rule.optional,
            false => rule.check.fault(&value, || text).is_none_or(|fault| fault == Fault::NeedsLookup),
        })
    }

    /// The row's violations of every level. `broken` settles those that need the stored facts.
    fn faults(&self, row: &Body, broken: &[String]) -> Vec<Violation> {
        let mut violations = self.verdict(row).violations;
        violations.retain(|each| each.is_settled() || broken.contains(&self.rules[each.rule].name));
        violations
    }

    /// The cells that are surely at fault. A rule about several accuses only one that is empty.
    fn suspects(&self, row: &Body, violations: &[Violation]) -> Vec<usize> {
        let mut suspects = Vec::new();
        for violation in violations {
            let columns = &self.rules[violation.rule].columns;
            let is_empty = |column: usize| violation.fault == Fault::Empty && text_of(row, column).is_empty();
            suspects.extend(columns.iter().filter(|&&column| columns.len() == 1 || is_empty(column)));
        }
        suspects.retain(|&column: &usize| !self.columns[column].is_key);
        suspects.sort_unstable();
        suspects.dedup();
        suspects
    }
}

fn text_of(row: &Body, column: usize) -> &str {
    row.field(column).unwrap_or_default()
}

/// The one item, if there is exactly one.
fn only<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}

impl Knowledge {
    /// Changes that together mend violations of `row` and add none. `broken` names its entry's rules.
    pub fn suggest(&self, row: &Body, broken: &[String]) -> Vec<Suggestion> {
        let rulebook = &*self.rulebook;
        let mut violations = rulebook.faults(row, broken);
        if !matches!(row, Body::Fields(_)) || rulebook.locks(&violations) {
            return Vec::new();
        }
        let (mut row, mut taken) = (row.clone(), Vec::<Suggestion>::new());
        let mut suspects = rulebook.suspects(&row, &violations);
        let moves = layout::rearrangement(self, &row, &suspects);
        if let Some(better) = self.improved(&row, &moves, &violations, broken) {
            (row, violations) = better;
            suspects.retain(|&column| moves.iter().all(|moved| moved.column != column));
            taken = moves;
        }
        for at in suspects {
            let Some((to, reason)) = self.guess(&row, at, &violations) else { continue };
            let change = [Suggestion { column: at, to: rulebook.as_cell(&to), reason }];
            if let Some(better) = self.improved(&row, &change, &violations, broken) {
                (row, violations) = better;
                taken.extend(change);
            }
        }
        taken
    }

    fn improved(
        &self,
        row: &Body,
        changes: &[Suggestion],
        before: &[Violation],
        broken: &[String],
    ) -> Option<(Body, Vec<Violation>)> {
        let changed = with_suggestions(row, Some(changes).filter(|changes| !changes.is_empty())?);
        let mut after = self.rulebook.faults(&changed, broken);
        // A value that facts hold has a parent.
        let is_answered = |violation: &Violation| {
            let rule = &self.rulebook.rules[violation.rule];
            let is_known = |each: &Suggestion| {
                rule.columns == [each.column] && self.profiles[each.column].count(&each.to) > 0
            };
            matches!(rule.lookup(), Some(Lookup::Reference { .. })) && changes.iter().any(is_known)
        };
        after.retain(|violation| !is_answered(violation));
        Fix::improves(before, &after).then_some((changed, after))
    }

    fn case<'a>(&'a self, row: &'a Body, at: usize) -> Case<'a> {
        let (rulebook, profile) = (&*self.rulebook, &self.profiles[at]);
        Case { rulebook, row, at, column: &rulebook.columns[at], text: text_of(row, at), profile }
    }

    fn guess(&self, row: &Body, at: usize, violations: &[Violation]) -> Option<Guess> {
        let rulebook = &*self.rulebook;
        let case = self.case(row, at);
        let peers = || peers::vote(&self.dependencies, &case);
        if let Some(precedent) = case.profile.precedent(&case) {
            // Where another column settles this one, the steward's change may have been about that row.
            let holds = match peers().filter(|vote| vote.is_strong) {
                Some(vote) => vote.value == precedent.0,
                None => {
                    !peers::is_settled(&self.dependencies, at) || spelling::resembles(case.text, &precedent.0)
                }
            };
            if holds {
                return Some(precedent);
            }
        }
        if let Some(same) = spelling::same_but_for_form(&case) {
            return Some(same);
        }
        // A value with no parent may be right, and only early. One that is a near miss of another is no typo.
        let is_lookup =
            |each: &Violation| !each.is_settled() && rulebook.rules[each.rule].columns.contains(&at);
        if violations.iter().any(is_lookup) {
            return None;
        }
        if let Some(reread) = case.reread() {
            return Some(reread);
        }
        let near = spelling::near(&case);
        let Some(vote) = peers() else { return near };
        let is_borne_out = (vote.is_strong || case.column.kind == ColumnType::Text)
            && spelling::resembles(case.text, &vote.value);
        match near {
            Some(near) if near.0 == vote.value => Some(near),
            _ if is_borne_out => Some((vote.value, vote.reason)),
            Some(_) => None,
            None => (vote.is_strong && !spelling::says_otherwise(&case, &vote.value))
                .then_some((vote.value, vote.reason)),
        }
    }
}
