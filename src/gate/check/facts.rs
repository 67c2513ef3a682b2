//! `check --facts`: the stored facts against the current rules, or against ones not yet adopted.

use std::fmt::Write;

use color_eyre::eyre::{Result, bail};

use super::Checked;
use super::tally::{Counter, Tally};
use crate::expectations::Expectations;
use crate::gate::record::Record;
use crate::gate::sorter::Sorter;
use crate::ledger::{Book, Question};
use crate::model::text::{quoted, visible};
use crate::model::{Body, Cells, ColumnType, Progress};
use crate::packet::Failures;
use crate::rules::{Fault, Rulebook, Verdict, Violation, find_column, named_columns};

/// The first fact's line in an export, which has a header.
const FIRST_LINE: u64 = 2;

pub fn check_facts(
    book: &Book,
    expectations: Option<&Expectations>,
    failures: Option<&mut Failures>,
    progress: &Progress,
) -> Result<Checked> {
    let expectations = expectations.unwrap_or(book.rulebook.expectations());
    let is_lacking =
        |(name, required): &(String, bool)| *required && find_column(&book.dataset.columns, name).is_none();
    if let Some((name, _)) = named_columns(expectations).into_iter().find(is_lacking) {
        bail!("the facts of {} have no column {}", visible(&book.dataset.name), quoted(&name));
    }
    // Laid out like the stored table, and judging by the expectations under test.
    let mut trial = book.clone();
    trial.rulebook = Rulebook::compile(expectations, &book.dataset.columns)?.into();
    let (stored, rulebook) = (&*book.rulebook, &*trial.rulebook);
    let facts = Facts { book, rulebook, progress };

    let answers = trial
        .questions()?
        .into_iter()
        .map(|(question, target)| Ok((question.rule, facts.breaking(&question, target.as_ref())?)));
    let answers = answers.collect::<Result<Vec<_>>>()?;
    let is_typed = |column: usize| stored.columns().get(column).is_some_and(|it| it.kind != ColumnType::Text);
    let rules = rulebook.rules().iter().enumerate();
    let blind: Vec<usize> =
        rules.filter(|(_, rule)| rule.reads_text() && is_typed(rule.columns[0])).map(|(id, _)| id).collect();

    let (mut counter, mut tally) = (Counter::new(rulebook, failures.is_some()), Tally::new(rulebook));
    let read = facts.each(|position, texts, verdict| {
        verdict
            .violations
            .retain(|violation| !blind.contains(&violation.rule) || violation.fault == Fault::Empty);
        let broken = answers.iter().filter(|(_, breaking)| breaking.has(position));
        verdict.violations.extend(broken.map(|&(rule, _)| Violation { rule, fault: Fault::Mismatch }));
        let row = || Body::Fields(texts.iter().map(Some).collect());
        let fails = counter.count(&verdict.violations, FIRST_LINE + position, row);
        if fails { tally.absorb(counter.take(0)) } else { Ok(()) }
    })?;
    tally.absorb(counter.take(read))?;
    let mut checked = tally.finish(&book.dataset.name, failures)?;
    checked.notices.extend(blind.into_iter().map(|rule| {
        let name = visible(&rulebook.rules()[rule].name);
        format!("{name} is about how a value was written, which the facts do not keep, and was not checked")
    }));
    Ok(checked)
}

struct Facts<'a> {
    book: &'a Book<'a>,
    rulebook: &'a Rulebook,
    progress: &'a Progress,
}

impl Facts<'_> {
    /// Judges each fact, in key order, as the row that would bring it. Returns their number.
    fn each(&self, mut each: impl FnMut(u64, &[String], &mut Verdict) -> Result<()>) -> Result<u64> {
        let Self { book, rulebook, progress } = self;
        let (mut texts, mut position) = (vec![String::new(); rulebook.columns().len()], 0);
        progress.start(book.dataset.facts);
        book.store.scan_facts(&book.table, 0, &mut |fact| {
            let mut cells = Cells(fact.cells);
            for ((text, stored), column) in
                texts.iter_mut().zip(book.rulebook.columns()).zip(rulebook.columns())
            {
                let value = cells.next_or_null().value(stored.kind);
                text.clear();
                if column.is_plain() { write!(text, "{value}")? } else { *text = column.write(&value) }
            }
            let mut verdict = Verdict::default();
            rulebook.judge(|column| &texts[column], true, &mut verdict);
            each(position, &texts, &mut verdict)?;
            position += 1;
            Ok(progress.advance(1)?)
        })?;
        Ok(position)
    }

    /// The facts that break a `unique` or `reference` rule. What is held and what is asked for are sorted
    /// together, which needs no index and no right to write. Of facts that share a value, the first passes.
    fn breaking(&self, question: &Question, target: Option<&Book>) -> Result<Positions> {
        let (mut values, mut breaking) = (Sorter::new(false), Positions::default());
        let mut hold = |cells: &[u8]| {
            question.held(cells).map_or(Ok(()), |key| values.push(Record { key: &key, payload: &[] }))
        };
        let (mut cells, mut scratch) = (Vec::new(), Vec::new());
        let mut repack = |verdict: &Verdict| {
            cells.clear();
            verdict.pack_cells(&mut scratch, &mut cells);
            cells.clone()
        };
        match target.filter(|_| !question.is_unique) {
            Some(target) if target.dataset.id == self.book.dataset.id => {
                self.each(|_, _, verdict| hold(&repack(verdict)))?;
            }
            Some(parent) => parent.store.scan_facts(&parent.table, 0, &mut |fact| hold(fact.cells))?,
            None => {}
        }
        let unsettled = Violation { rule: question.rule, fault: Fault::NeedsLookup };
        self.each(|position, _, verdict| {
            if verdict.violations.contains(&unsettled) {
                match question.asked(&repack(verdict)) {
                    Some(key) => values.push(Record { key: &key, payload: &position.to_le_bytes() })?,
                    None => breaking.add(position),
                }
            }
            Ok(())
        })?;
        let mut held = Vec::new();
        values.drain(|Record { key, payload }| {
            let position = payload.first_chunk().map(|position| u64::from_le_bytes(*position));
            position
                .filter(|_| (key == held) == question.is_unique)
                .inspect(|&position| breaking.add(position));
            if position.is_none() || question.is_unique {
                key.clone_into(&mut held);
            }
            Ok(self.progress.check()?)
        })?;
        Ok(breaking)
    }
}

/// A set of facts, at one bit each.
#[derive(Default)]
struct Positions(Vec<u64>);

impl Positions {
    fn add(&mut self, position: u64) {
        let word = (position / 64) as usize;
        self.0.resize(self.0.len().max(word + 1), 0);
        self.0[word] |= 1 << (position % 64);
    }

    fn has(&self, position: u64) -> bool {
        self.0.get((position / 64) as usize).is_some_and(|word| word >> (position % 64) & 1 == 1)
    }
}
