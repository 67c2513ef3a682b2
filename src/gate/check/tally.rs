//! Adding up what a check finds, and holding its failing rows until the whole source has been read.

use color_eyre::eyre::Result;

use super::Checked;
use crate::gate::census::Census;
use crate::gate::record::{Batch, Record};
use crate::gate::sorter::Sorter;
use crate::model::{Body, Cell, Cells};
use crate::packet::{Failure, Failures};
use crate::rules::{Rulebook, Violation};

/// One thread's share of the counting.
pub struct Counter<'a> {
    rulebook: &'a Rulebook,
    keeps_rows: bool,
    counts: Counts,
}

pub struct Counts {
    read: u64,
    failed: u64,
    census: Census,
    /// Under their lines: the broken rules, the problems in words, and the row.
    rows: Batch,
}

pub struct Tally<'a> {
    rulebook: &'a Rulebook,
    read: u64,
    failed: u64,
    pub census: Census,
    rows: Sorter,
}

impl<'a> Counter<'a> {
    pub fn new(rulebook: &'a Rulebook, keeps_rows: bool) -> Self {
        let counts = Counts { read: 0, failed: 0, census: Census::new(rulebook), rows: Batch::default() };
        Self { rulebook, keeps_rows, counts }
    }

    /// Returns whether the row fails.
    #[inline]
    pub fn count(&mut self, violations: &[Violation], line: u64, row: impl Fn() -> Body) -> bool {
        for &violation in violations.iter().filter(|violation| violation.is_settled()) {
            self.counts.census.count(self.rulebook, violation, line, &row);
        }
        let fails = violations.iter().any(|violation| self.rulebook.holds(violation));
        self.counts.failed += u64::from(fails);
        if fails && self.keeps_rows {
            self.keep(violations, line, &row());
        }
        fails
    }

    #[inline(never)]
    fn keep(&mut self, violations: &[Violation], line: u64, row: &Body) {
        let mut problems = self.rulebook.problems(row, violations);
        problems.retain(|problem| problem.level.holds());
        let rules: Vec<&str> = problems.iter().map(|problem| problem.rule.as_str()).collect();
        let mut payload = Vec::new();
        Cell::from(&rules.join("; ")).pack(&mut payload);
        Cell::from(&self.rulebook.sentences(&problems)).pack(&mut payload);
        pack_body(row, &mut payload);
        self.counts.rows.push(Record { key: &line.to_be_bytes(), payload: &payload });
    }

    /// What it has found in the `read` rows since it was last asked.
    pub fn take(&mut self, read: u64) -> Counts {
        let Counts { failed, census, rows, .. } = &mut self.counts;
        Counts {
            read,
            failed: std::mem::take(failed),
            census: census.take_counts(),
            rows: std::mem::take(rows),
        }
    }
}

impl<'a> Tally<'a> {
    pub fn new(rulebook: &'a Rulebook) -> Self {
        Self { rulebook, read: 0, failed: 0, census: Census::new(rulebook), rows: Sorter::new(false) }
    }

    pub fn absorb(&mut self, counts: Counts) -> Result<()> {
        self.read += counts.read;
        self.failed += counts.failed;
        self.census.absorb(counts.census);
        self.rows.append(&counts.rows)
    }

    pub fn finish(self, source: &str, failures: Option<&mut Failures>) -> Result<Checked> {
        let Self { rulebook, read, failed, census, rows } = self;
        if let Some(failures) = failures {
            failures.begin_source(source, &rulebook.column_names());
            rows.drain(|Record { key, payload }| {
                let mut cells = Cells(payload);
                let [rules, problems] = [(); 2].map(|()| cells.next_or_null().as_str().unwrap_or_default());
                let line = key.first_chunk().map_or(0, |line| u64::from_be_bytes(*line));
                failures.add(Failure { line, rules, problems, row: &unpack_body(cells) })
            })?;
        }
        let (rules, examples) = census.by_name(rulebook);
        let notices: Vec<String> =
            rulebook.over_max_rate(&rules, read).into_iter().map(|(_, excess)| excess).collect();
        let is_suspect = !notices.is_empty();
        Ok(Checked {
            source: source.into(),
            read,
            failed,
            rules,
            examples,
            notices,
            is_suspect,
            ..Checked::default()
        })
    }
}

pub fn pack_body(row: &Body, out: &mut Vec<u8>) {
    match row {
        Body::Fields(fields) => fields.iter().for_each(|field| Cell::from(field).pack(out)),
        Body::Raw(line) => Cell::Blob(line).pack(out),
        Body::Pruned => {}
    }
}

pub fn unpack_body(cells: Cells) -> Body {
    match cells.at(0) {
        Cell::Blob(line) => Body::Raw(line.into()),
        _ => Body::Fields(cells.map(Cell::as_str).collect()),
    }
}
