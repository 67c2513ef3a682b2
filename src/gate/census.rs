//! Counting a drop's violations by rule, with a few examples of each.

use std::collections::BTreeMap;

use crate::model::text::grouped;
use crate::model::{Body, Example};
use crate::rules::{Fault, RuleId, Rulebook, Violation};
use crate::source::Layout;

const EXAMPLES: usize = 3;
/// Different examples are sought only among a rule's first violations.
const SEARCHED: u64 = 20;

#[derive(Clone, Debug, Default)]
pub struct Census(Vec<RuleCount>);

#[derive(Clone, Debug, Default)]
pub struct RuleCount {
    pub count: u64,
    pub examples: Vec<Example>,
    /// For each example, the count when it was found.
    ranks: Vec<u64>,
    searched: u64,
    /// The first violation, from which a likely cause is told.
    pub first: Option<(Fault, Body)>,
}

impl RuleCount {
    fn add_example(&mut self, example: Example, rank: u64) {
        if self.examples.len() < EXAMPLES && self.examples.iter().all(|known| known.value != example.value) {
            self.examples.push(example);
            self.ranks.push(rank);
        }
    }
}

impl Census {
    pub fn new(rulebook: &Rulebook) -> Self {
        Self(vec![RuleCount::default(); rulebook.rules().len()])
    }

    /// `row` is called only for the first few violations of a rule.
    #[inline]
    pub fn count(
        &mut self,
        rulebook: &Rulebook,
        violation: Violation,
        line: u64,
        row: impl FnOnce() -> Body,
    ) {
        let rule = &mut self.0[violation.rule];
        rule.count += 1;
        if rule.searched < SEARCHED && rule.examples.len() < EXAMPLES {
            rule.searched += 1;
            let row = row();
            rule.add_example(
                Example { line, value: rulebook.offending_values(&violation, &row) },
                rule.count,
            );
            rule.first.get_or_insert((violation.fault, row));
        }
    }

    /// Hands over the counts so far. The examples stay too, so that no more are sought than are needed.
    pub fn take_counts(&mut self) -> Self {
        let take = |rule: &mut RuleCount| match std::mem::take(&mut rule.count) {
            0 => RuleCount::default(),
            count => RuleCount { count, ..rule.clone() },
        };
        Self(self.0.iter_mut().map(take).collect())
    }

    pub fn absorb(&mut self, later: Self) {
        for (rule, later) in self.0.iter_mut().zip(later.0) {
            // Each worker searches the first violations that it sees, which may not be the drop's first.
            for (example, rank) in later.examples.into_iter().zip(later.ranks) {
                if rule.count + rank <= SEARCHED {
                    rule.add_example(example, rule.count + rank);
                }
            }
            rule.count += later.count;
            rule.first = rule.first.take().or(later.first);
        }
    }

    /// The rules that were broken, in their order.
    pub fn broken(&self) -> impl Iterator<Item = (RuleId, &RuleCount)> {
        self.0.iter().enumerate().filter(|(_, rule)| rule.count > 0)
    }

    /// Why the first malformed row could not be split, which no example of a value can show.
    pub fn malformed_notice(&self, rulebook: &Rulebook, layout: &Layout) -> Option<String> {
        let rule = &self.0[rulebook.malformed_row()];
        let Some((_, Body::Raw(raw))) = &rule.first else { return None };
        Some(format!("line {} {}", grouped(rule.examples.first()?.line), layout.split(raw).err()?))
    }

    pub fn by_name(&self, rulebook: &Rulebook) -> (BTreeMap<String, u64>, BTreeMap<String, Vec<Example>>) {
        let (mut counts, mut examples) = (BTreeMap::new(), BTreeMap::new());
        for (id, rule) in self.broken() {
            let name = &rulebook.rules()[id].name;
            *counts.entry(name.clone()).or_default() += rule.count;
            examples.insert(name.clone(), rule.examples.clone());
        }
        (counts, examples)
    }
}
