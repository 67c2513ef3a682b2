//! Standing repairs: the changes that every row gets on its way in, before it is judged.

use super::formula::Formula;
use super::{Fix, RuleId, Rulebook, Verdict, Violation};
use crate::expectations::{Mistake, Repair};
use crate::model::text::{did_you_mean, quoted};
use crate::model::{Body, Value};

#[derive(Debug)]
pub(super) struct CompiledRepair {
    when: Option<Formula>,
    mends: Option<RuleId>,
    set: Vec<(usize, Formula)>,
}

/// One cell that a repair changed.
#[derive(Clone, Debug)]
pub struct Patch {
    /// A position among the expectations' repairs.
    pub repair: usize,
    pub column: usize,
    pub from: String,
    pub to: String,
}

/// Reused from row to row.
#[derive(Default)]
pub struct RepairScratch<'a> {
    values: Vec<Value<'a>>,
    verdict: Verdict<'a>,
}

impl Rulebook {
    pub(super) fn compile_repairs(&self) -> Result<Vec<CompiledRepair>, Mistake> {
        let repairs = &self.expectations.repairs;
        let compile = |(position, repair): (usize, &Repair)| {
            let compiled =
                repair.check_fields(&repairs[..position]).and_then(|()| self.compile_repair(repair));
            compiled.map_err(|mistake| mistake.within(&format!("repairs[{position}]")))
        };
        repairs.iter().enumerate().map(compile).collect()
    }

    fn compile_repair(&self, repair: &Repair) -> Result<CompiledRepair, Mistake> {
        let when = repair.when.as_deref().map(|source| Formula::condition(self, source));
        let when = when.transpose().map_err(|error| Mistake::new("when", error))?;
        let rule = |name: &str| match self.rule_named(name) {
            Some(rule) if self.rules[rule].lookup().is_none() && rule < self.key_conflict() => Ok(rule),
            Some(_) => Err(Mistake::new("mends", "a row's own values cannot settle this rule; use \"when\"")),
            None => {
                let hint = did_you_mean(name, self.rules.iter().map(|rule| rule.name.as_str()));
                Err(Mistake::new("mends", format!("there is no rule {}{hint}", quoted(name))))
            }
        };
        let mut set: Vec<(usize, Formula)> = Vec::new();
        for (name, source) in &repair.set {
            let mistake = |message: String| Mistake::new(format!("set.{name}"), message);
            let column = self.column(name).map_err(|error| mistake(error.to_string()))?;
            if self.columns[column].is_key {
                return Err(mistake("is part of the key, which a repair never changes".into()));
            }
            if set.iter().any(|(other, _)| *other == column) {
                return Err(mistake("is set twice".into()));
            }
            set.push((column, Formula::value(self, source).map_err(|error| mistake(error.to_string()))?));
        }
        Ok(CompiledRepair { when, mends: repair.mends.as_deref().map(rule).transpose()?, set })
    }

    pub fn has_repairs(&self) -> bool {
        !self.repairs.is_empty()
    }

    /// A quick look that spares most rows the copy which [`Self::repair`] needs.
    pub fn may_repair<'a>(&self, cell: impl Fn(usize) -> &'a str, scratch: &mut RepairScratch<'a>) -> bool {
        let mut is_judged = false;
        self.repairs.iter().any(|repair| {
            repair.is_due(self, &cell, &mut scratch.values)
                && repair.mends.is_none_or(|rule| {
                    if !std::mem::replace(&mut is_judged, true) {
                        self.judge(&cell, true, &mut scratch.verdict);
                    }
                    breaks(&scratch.verdict.violations, rule)
                })
        })
    }

    /// Applies the repairs in their order, and returns what they changed.
    pub fn repair(&self, row: &mut Body) -> Vec<Patch> {
        let mut patches = Vec::new();
        for (position, repair) in self.repairs.iter().enumerate() {
            for (column, to) in repair.changes(self, row).unwrap_or_default() {
                let from = row.field(column).unwrap_or_default().to_owned();
                row.set_field(column, &to);
                patches.push(Patch { repair: position, column, from, to });
            }
        }
        patches
    }

    /// The row as the repairs leave it, if that is another.
    pub fn repaired(&self, row: &Body) -> Option<Body> {
        let mut repaired = self.has_repairs().then(|| row.clone())?;
        self.repair(&mut repaired);
        (repaired != *row).then_some(repaired)
    }

    /// Whether a patch's values are masked: the repair reads or writes a sensitive column.
    pub fn hides_patch(&self, repair: usize) -> bool {
        let set = self.repairs[repair].set.iter();
        set.flat_map(|(column, formula)| formula.columns().iter().chain([column]))
            .any(|&column| self.columns[column].sensitive)
    }
}

fn breaks(violations: &[Violation], rule: RuleId) -> bool {
    violations.iter().any(|violation| violation.rule == rule)
}

impl CompiledRepair {
    fn is_due<'a>(
        &self,
        rulebook: &Rulebook,
        cell: &impl Fn(usize) -> &'a str,
        values: &mut Vec<Value<'a>>,
    ) -> bool {
        self.when
            .as_ref()
            .is_none_or(|when| matches!(when.eval(rulebook, cell, values), Ok(Value::Boolean(true))))
    }

    /// `None` where it does not apply, or any part of it cannot be worked out.
    fn changes(&self, rulebook: &Rulebook, row: &Body) -> Option<Vec<(usize, String)>> {
        let (cell, mut values) = (|column| row.field(column).unwrap_or_default(), Vec::new());
        if !matches!(row, Body::Fields(_)) || !self.is_due(rulebook, &cell, &mut values) {
            return None;
        }
        let mut changes = Vec::new();
        for (at, formula) in &self.set {
            let column = &rulebook.columns[*at];
            let text = rulebook.as_cell(&column.write(&formula.eval(rulebook, &cell, &mut values).ok()?));
            if text != cell(*at) {
                changes.push((*at, text));
            }
        }
        let Some(rule) = self.mends else { return Some(changes) };
        let mut changed = row.clone();
        changes.iter().for_each(|(column, text)| changed.set_field(*column, text));
        let [before, after] = [row, &changed].map(|row| rulebook.verdict(row).violations);
        (breaks(&before, rule) && !breaks(&after, rule) && Fix::improves(&before, &after)).then_some(changes)
    }
}
