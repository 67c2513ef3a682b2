//! What is learned from a sample of a dataset's facts and entries, before anything is suggested.

use std::sync::Arc;

use super::peers::{self, Dependency};
use super::profile::Profile;
use super::{only, spelling, text_of};
use crate::model::{Body, Cell, Cells, Entry};
use crate::rules::Rulebook;

/// Takes rows in, and becomes [`Knowledge`].
pub struct Study {
    rulebook: Arc<Rulebook>,
    profiles: Vec<Profile>,
    /// The sound cells of each row, as `export` writes them. The others are empty.
    sample: Vec<Vec<Box<str>>>,
    /// How many of the sample's rows, from the first, are facts.
    facts: usize,
    /// By column: whether some entry needs a value there.
    wanted: Vec<bool>,
}

#[derive(Debug)]
pub struct Knowledge {
    pub(super) rulebook: Arc<Rulebook>,
    pub(super) profiles: Vec<Profile>,
    pub(super) dependencies: Vec<Dependency>,
}

impl Study {
    pub fn new(rulebook: Arc<Rulebook>) -> Self {
        let width = rulebook.columns.len();
        let profiles = (0..width).map(|_| Profile::default()).collect();
        Self { rulebook, profiles, sample: Vec::new(), facts: 0, wanted: vec![false; width] }
    }

    /// Facts come before any entry.
    pub fn add_fact(&mut self, cells: &[u8]) {
        let (mut cells, mut row) = (Cells(cells), Vec::with_capacity(self.profiles.len()));
        for (column, profile) in self.rulebook.columns.iter().zip(&mut self.profiles) {
            row.push(profile.add_sound(column, &cells.next_or_null().value(column.kind), true));
        }
        self.sample.push(row);
        self.facts += 1;
    }

    pub fn add_waiting(&mut self, entry: &Entry) {
        let (rulebook, row) = (&*self.rulebook, entry.current());
        let violations = rulebook.faults(row, &entry.broken);
        let suspects = rulebook.suspects(row, &violations);
        let mut doubtful = vec![!matches!(row, Body::Fields(_)); self.profiles.len()];
        for violation in &violations {
            let strayed_to = violation.is_settled().then(|| rulebook.symptom(violation, row).looks_like);
            let columns = rulebook.rules[violation.rule].columns.iter().copied();
            columns.chain(strayed_to.flatten()).for_each(|column| doubtful[column] = true);
        }
        let mut sound = Vec::with_capacity(doubtful.len());
        for (at, (column, profile)) in rulebook.columns.iter().zip(&mut self.profiles).enumerate() {
            let value = column.read(text_of(row, at)).filter(|_| !doubtful[at]).unwrap_or_default();
            sound.push(profile.add_sound(column, &value, false));
            if suspects.contains(&at) {
                profile.add_broken(column, text_of(row, at));
                self.wanted[at] = true;
            }
        }
        self.sample.push(sound);
    }

    /// What a steward made of an entry that has since become a fact.
    pub fn add_precedent(&mut self, entry: &Entry) {
        let (rulebook, original) = (&*self.rulebook, &entry.original);
        let Some(draft @ Body::Fields(_)) = &entry.draft else { return };
        let suspects = rulebook.suspects(original, &rulebook.verdict(original).violations);
        let changed = (0..self.profiles.len()).filter(|&at| text_of(original, at) != text_of(draft, at));
        for &at in &suspects {
            let (from, to) = (text_of(original, at), text_of(draft, at));
            self.profiles[at].add_broken(&rulebook.columns[at], from);
            // What came from another cell, or filled a gap, says nothing about this value.
            let has_moved = only(changed.clone()).is_none()
                && changed
                    .clone()
                    .any(|other| text_of(original, other) == to || text_of(draft, other) == from);
            if from != to && !has_moved && (to.is_empty() || !spelling::is_blank(from)) {
                self.profiles[at].add_precedent(from, to, entry.operations.last().copied().unwrap_or(0));
            }
        }
    }

    /// Unless the sample `has_all_facts`, they are still to be shown to [`Knowledge::count_fact`].
    pub fn finish(mut self, has_all_facts: bool) -> Knowledge {
        let rulebook = self.rulebook;
        for (at, profile) in self.profiles.iter_mut().enumerate().filter(|(at, _)| self.wanted[*at]) {
            profile.index(&rulebook, at, has_all_facts);
        }
        let mut dependencies = peers::discover(&self.sample, &self.wanted);
        for row in &self.sample[if has_all_facts { 0 } else { self.facts }..] {
            dependencies.iter_mut().for_each(|each| each.count(&row[each.by], &row[each.column]));
        }
        Knowledge { rulebook, profiles: self.profiles, dependencies }
    }
}

impl Knowledge {
    /// The columns that [`Self::count_fact`] takes: two for each dependency.
    pub fn columns_to_count(&self) -> Vec<usize> {
        self.dependencies.iter().flat_map(|each| [each.by, each.column]).collect()
    }

    pub fn count_fact(&mut self, cells: &[Cell]) {
        let columns = &self.rulebook.columns;
        for (dependency, pair) in self.dependencies.iter_mut().zip(cells.chunks(2)) {
            let [by, value] = [(pair[0], dependency.by), (pair[1], dependency.column)]
                .map(|(cell, at)| cell.value(columns[at].kind));
            dependency.count(
                &Profile::text(&columns[dependency.by], &by),
                &Profile::text(&columns[dependency.column], &value),
            );
        }
    }
}
