//! Picking out the rows of a block that need a verdict, a column at a time.
//!
//! It makes the judge's own tests, but chooses each once for the block instead of once for each cell,
//! and never looks at a column that cannot be wrong.

use super::check::Check;
use super::{Column, Rulebook};
use crate::model::{Value, key};

impl Rulebook {
    /// For each row, whether it may have a violation. `cells` gives a column's texts, which hold no NUL.
    pub fn doubts<'a, C: Iterator<Item = &'a str>>(
        &self,
        rows: usize,
        cells: impl Fn(usize) -> C,
    ) -> Vec<bool> {
        let mut doubts = vec![!self.row_rules.is_empty(); rows];
        if !self.row_rules.is_empty() {
            return doubts;
        }
        for (position, column) in self.columns.iter().enumerate() {
            let rules = || column.value_rules.iter().map(|&rule| &self.rules[rule]);
            let may_be_empty = !column.is_key && rules().all(|rule| rule.optional);
            let mut sieve = Sieve { doubts: &mut doubts, may_be_empty };
            if column.is_key {
                // A change of case can triple a text's length.
                let safe_length = key::LONGEST_KEY / self.key.len() / 3;
                sieve.pass(cells(position), |text| text.len() <= safe_length);
            }
            if !column.is_verbatim() {
                let checks: Vec<&Check> = rules().map(|rule| &rule.check).collect();
                sieve.pass(cells(position), |text| column.surely_keeps(&checks, text));
                continue;
            }
            for rule in rules() {
                match &rule.check {
                    Check::NotNull => sieve.pass(cells(position), |_| true),
                    Check::Regex(pattern) => sieve.pass(cells(position), |text| pattern.matches(text)),
                    Check::Enum(allowed) => {
                        sieve.pass(cells(position), |text| allowed.contains(&Value::Text(text.into())))
                    }
                    check => sieve.pass(cells(position), |text| column.surely_keeps(&[check], text)),
                }
            }
        }
        doubts
    }
}

impl Column {
    #[inline(always)]
    fn surely_keeps(&self, checks: &[&Check], text: &str) -> bool {
        let keeps = self.read_with(
            text,
            #[inline(always)]
            |value| {
                // A loop, since `all` is not compiled again for each type.
                let mut keeps = !value.is_null();
                for check in checks {
                    keeps = keeps && check.fault(&value, || text).is_none();
                }
                keeps
            },
        );
        keeps == Some(true)
    }
}

struct Sieve<'d> {
    doubts: &'d mut [bool],
    may_be_empty: bool,
}

impl Sieve<'_> {
    #[inline(never)]
    fn pass<'a>(&mut self, cells: impl Iterator<Item = &'a str>, passes: impl Fn(&str) -> bool) {
        for (doubt, text) in self.doubts.iter_mut().zip(cells) {
            *doubt |= if text.is_empty() { !self.may_be_empty } else { !passes(text) };
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::rules::Verdict;

    #[test]
    fn no_row_with_a_violation_gets_through() {
        let mut random = fastrand::Rng::with_seed(1);
        let long = "ŉ".repeat(700);
        let texts = ["", "1", "1", "7", "7", "1.5", "x", "ab", "NA", "2026-01-01", &long];
        let (mut cleared, mut broken) = (0, 0);
        for _ in 0..300 {
            let kinds = [json!("text"), json!("integer"), json!({"case": "upper"}), json!({"nulls": ["NA"]})];
            let columns = ["a", "b", "c"].map(|name| (name.to_owned(), kinds[random.usize(..4)].clone()));
            let tests = [
                json!({"type": "not_null"}),
                json!({"type": "regex", "pattern": "[0-9a]+"}),
                json!({"type": "enum", "values": ["1", "7"]}),
                json!({"type": "length", "max": 1}),
                json!({"type": "not_null", "when": "c IS NULL"}),
            ];
            let mut rules = tests.into_iter().enumerate().collect::<Vec<_>>();
            rules.retain(|_| random.u8(..3) == 0);
            for (number, rule) in &mut rules {
                rule["name"] = format!("rule_{number}").into();
                rule["column"] = ["a", "b", "c"][random.usize(..3)].into();
                rule["optional"] = (rule["type"] != "not_null" && random.bool()).into();
            }
            let rules: Vec<_> = rules.into_iter().map(|(_, rule)| rule).collect();
            let columns = serde_json::Map::from_iter(columns);
            let expectations = json!({"dataset": "d", "key": ["a"], "columns": columns, "rules": rules});
            let names = ["a", "b", "c"].map(String::from);
            let rulebook = Rulebook::compile(&serde_json::from_value(expectations).unwrap(), &names).unwrap();

            let rows: Vec<[&str; 3]> = (0..50).map(|_| [(); 3].map(|()| texts[random.usize(..11)])).collect();
            let doubts = rulebook.doubts(rows.len(), |column| rows.iter().map(move |row| row[column]));
            for (row, doubt) in rows.iter().zip(doubts) {
                let mut verdict = Verdict::default();
                rulebook.judge(|column| row[column], false, &mut verdict);
                assert!(
                    doubt || verdict.violations.is_empty(),
                    "{row:?} under {:?}",
                    rulebook.expectations()
                );
                cleared += usize::from(!doubt);
                broken += usize::from(!verdict.violations.is_empty());
            }
        }
        assert!(cleared > 1000 && broken > 1000, "{cleared} cleared, {broken} broken");
    }
}
