//! Rules and violations in words.

use std::collections::BTreeMap;

use super::check::{Check, Fault, Lookup};
use super::{CompiledRule, Rulebook, Violation};
use crate::model::key::LONGEST_KEY;
use crate::model::text::{counted, grouped, percent, visible};
use crate::model::{Body, ColumnType, Level, Value};

const LISTED_VALUES: usize = 8;

/// One broken rule on one row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub rule: String,
    pub level: Level,
    pub columns: Vec<usize>,
    /// A sentence about the value. Sensitive values are masked.
    pub message: String,
    /// The message without its advice on the expectations, for someone who has no say in them.
    pub for_upstream: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Review {
    pub problems: Vec<Problem>,
    /// The key is missing or breaks a rule.
    pub key_broken: bool,
}

impl Rulebook {
    /// The verdict by every rule that needs no database.
    pub fn review(&self, row: &Body) -> Review {
        if *row == Body::Pruned {
            return Review::default();
        }
        let violations = self.verdict(row).violations;
        Review { problems: self.problems(row, &violations), key_broken: self.locks(&violations) }
    }

    pub fn problems(&self, row: &Body, violations: &[Violation]) -> Vec<Problem> {
        let problem = |violation: &Violation| {
            let rule = &self.rules[violation.rule];
            let mut for_upstream = self.explain(violation, row);
            if let Some(when) =
                self.expectations.rules.get(violation.rule).and_then(|rule| rule.when.as_ref())
            {
                for_upstream = format!("{for_upstream}, where {}", visible(when));
            }
            let advice = rule.columns.first().filter(|_| violation.fault == Fault::WrongType);
            let advice = advice.and_then(|&at| self.columns[at].setting_for(row.field(at)?));
            let message = advice.map_or(for_upstream.clone(), |advice| format!("{for_upstream}; {advice}"));
            Problem {
                rule: rule.name.clone(),
                level: rule.level,
                columns: rule.columns.clone(),
                message,
                for_upstream,
            }
        };
        violations.iter().filter(|violation| violation.is_settled()).map(problem).collect()
    }

    /// `qty: "0" is not from 1 to 50 (qty_range)`, for each problem.
    pub fn sentences(&self, problems: &[Problem]) -> String {
        let sentence = |problem: &Problem| {
            let columns: Vec<&str> =
                problem.columns.iter().map(|&column| self.columns[column].name.as_str()).collect();
            let subject =
                if columns.is_empty() { String::new() } else { format!("{}: ", columns.join(", ")) };
            format!("{subject}{} ({})", problem.for_upstream, problem.rule)
        };
        problems.iter().map(sentence).collect::<Vec<_>>().join("; ")
    }

    /// What a rule asks for.
    pub fn describe(&self, rule: &str) -> String {
        let Some(id) = self.rule_named(rule) else { return "no longer a rule".into() };
        let written = self.expectations.rules.get(id);
        let when = written.and_then(|rule| rule.when.as_deref());
        match (written.and_then(|rule| rule.description.as_deref()), when) {
            (Some(description), _) => visible(description).into_owned(),
            (None, Some(when)) => format!("{}, when {}", self.demand(id), visible(when)),
            (None, None) => self.demand(id),
        }
    }

    /// The offending values, masked where sensitive.
    pub fn offending_values(&self, violation: &Violation, row: &Body) -> String {
        let rule = &self.rules[violation.rule];
        let columns = if violation.rule == self.key_conflict() { &self.key } else { &rule.columns };
        let shown = columns.iter().map(|&column| self.show(row, column));
        shown.collect::<Vec<_>>().join(" ")
    }

    /// The rules that more of `read` rows break than their `max_rate` allows, each with a sentence.
    pub fn over_max_rate(&self, counts: &BTreeMap<String, u64>, read: u64) -> Vec<(&str, String)> {
        let excesses = self.expectations.rules.iter().filter_map(|rule| {
            let (limit, count) = (rule.max_rate?, *counts.get(&rule.name)?);
            let rate = Some(count as f64 / read as f64).filter(|&rate| rate > limit)?;
            let (name, share) =
                (visible(&rule.name), format!("{} of {}", grouped(count), counted(read, "row")));
            let (rate, limit) = (percent(rate), percent(limit));
            Some((rule.name.as_str(), format!("{share} broke {name} ({rate}), and its max_rate is {limit}")))
        });
        excesses.collect()
    }

    fn demand(&self, id: usize) -> String {
        let (rule, written) = (&self.rules[id], self.expectations.rules.get(id));
        let demand = match &rule.check {
            Check::NotNull => "a value".into(),
            Check::Regex(pattern) => format!("of the form {}", pattern.source),
            Check::Range { min, max } => span(min.as_ref(), max.as_ref()),
            Check::Length { min, max } => {
                let bound = |count: usize, none| (count != none).then_some(Value::Integer(count as i64));
                format!("{} characters", span(bound(*min, 0).as_ref(), bound(*max, usize::MAX).as_ref()))
            }
            Check::Enum(allowed) => match written.and_then(|rule| rule.file.as_deref()) {
                Some(file) => format!("listed in {}", file.rsplit('/').next().unwrap_or(file)),
                None if self.columns[rule.columns[0]].sensitive => "one of the allowed values".into(),
                None => one_of(&allowed.values),
            },
            Check::Expr(_) => written.and_then(|rule| rule.expr.clone()).unwrap_or_default(),
            Check::Lookup(Lookup::Unique) => "unique".into(),
            Check::Lookup(Lookup::Reference { dataset, .. }) => format!("among the facts of {dataset}"),
            Check::Type => self.columns[rule.columns[0]].kind.noun().into(),
            Check::KeyMissing => "a value in every part of the key".into(),
            Check::KeyConflict => "the same as the stored fact with its key".into(),
            Check::Malformed => "one cell for each column".into(),
        };
        visible(&demand).into_owned()
    }

    fn explain(&self, violation: &Violation, row: &Body) -> String {
        let rule = &self.rules[violation.rule];
        let (values, demand) = (self.offending_values(violation, row), self.demand(violation.rule));
        match (&rule.check, violation.fault) {
            (Check::Malformed, _) => "the line cannot be split into the header's columns".into(),
            (Check::KeyConflict, _) => "differs from the stored fact with its key".into(),
            (Check::KeyMissing, _) => "the key is empty, so only upstream can say which row this is".into(),
            (Check::Expr(_), Fault::Empty) => format!("{demand} cannot be true with an empty value"),
            (Check::Expr(_), Fault::Mismatch) => format!("{demand} is false for {values}"),
            (check, Fault::CannotRun) => {
                let tested = if let Check::Expr(expr) = check { Some(expr) } else { None };
                let typed = self.verdict(row).values;
                let why = rule.when.iter().chain(tested).find_map(|expr| expr.eval(&typed).err());
                let why = why.map(|why| format!(": {why}")).unwrap_or_default();
                format!("the rule cannot be worked out for {values}{why}")
            }
            (Check::NotNull, _) => "is empty".into(),
            (_, Fault::Empty) => format!("is empty, and must be {demand}"),
            (_, Fault::WrongType) => self.explain_type(rule, row),
            (Check::Lookup(Lookup::Unique), _) => {
                format!("{values} already belongs to a fact with another key")
            }
            _ => format!("{values} is not {demand}"),
        }
    }

    fn explain_type(&self, rule: &CompiledRule, row: &Body) -> String {
        let (column, text) = (&self.columns[rule.columns[0]], row.field(rule.columns[0]).unwrap_or_default());
        let shown = self.show(row, rule.columns[0]);
        match column.kind {
            _ if text.contains('\0') => format!("{shown} holds a NUL character, which cannot be stored"),
            ColumnType::Text => format!("makes the key longer than {} bytes", grouped(LONGEST_KEY)),
            kind => format!("{shown} is not {}", kind.noun()),
        }
    }
}

fn span(min: Option<&Value>, max: Option<&Value>) -> String {
    match (min, max) {
        (Some(min), Some(max)) if min == max => format!("exactly {min}"),
        (Some(min), Some(max)) => format!("from {min} to {max}"),
        (Some(min), None) => format!("at least {min}"),
        (None, max) => format!("at most {}", max.unwrap_or(&Value::Null)),
    }
}

fn one_of(values: &[Value]) -> String {
    let listed: Vec<String> = values.iter().take(LISTED_VALUES).map(Value::to_string).collect();
    match values.len() - listed.len() {
        0 => format!("one of {}", listed.join(", ")),
        more => format!("one of {} or {}", listed.join(", "), counted(more, "other")),
    }
}
