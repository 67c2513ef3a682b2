//! The rules that only the stored facts can settle: `unique`, and `reference` to a dataset.

use std::sync::Arc;

use color_eyre::eyre::{Result, WrapErr, bail};
use foldhash::HashMap;

use super::holders::{Digest, Holders, digest};
use super::{Book, Candidate};
use crate::model::text::quoted;
use crate::model::{Cells, Value, key};
use crate::rules::{CompiledRule, Fault, Lookup, RuleId, Rulebook, Violation};

const USUAL_TUPLE: usize = 64;

pub struct Lookups(Vec<Index>);

/// For one rule: how many facts hold each of the values that the batch asks about.
struct Index {
    question: Question,
    holders: HashMap<Digest, usize>,
}

/// What one rule asks of a row, and of the facts among which its values are sought.
pub struct Question {
    pub rule: RuleId,
    pub is_unique: bool,
    asker: Arc<Rulebook>,
    /// This dataset or the parent, and its columns. `None` while the parent has loaded nothing.
    holder: Option<(Arc<Rulebook>, Vec<usize>)>,
    /// The values are sought in this dataset, so the batch's own rows count too.
    pub(super) is_own: bool,
}

impl<'s> Book<'s> {
    /// Where a rule's values are sought. `None` while the parent dataset has loaded nothing.
    pub(super) fn lookup_target(&self, rule: &CompiledRule) -> Result<Option<(Book<'s>, Vec<usize>)>> {
        let Some(Lookup::Reference { dataset, to }) = rule.lookup() else {
            return Ok(Some((self.clone(), rule.columns.clone())));
        };
        let parent = match self.store.dataset(dataset)? {
            _ if *dataset == self.dataset.name => self.clone(),
            Some(parent) if !parent.is_blank() => Book::open(self.store, parent)?,
            _ => return Ok(None),
        };
        let context = || format!("the rule {} cannot run", quoted(&rule.name));
        let column = match (to, parent.rulebook.key()) {
            (Some(to), _) => parent.rulebook.column(to).wrap_err_with(context)?,
            (None, &[only]) => only,
            (None, _) => bail!(
                "{}: the key of {} has several columns, so name one in \"to\"",
                context(),
                quoted(dataset)
            ),
        };
        Ok(Some((parent, vec![column])))
    }

    /// The question of each rule that needs the facts, with where it is put.
    pub fn questions(&self) -> Result<Vec<(Question, Option<Book<'s>>)>> {
        let question = |(id, rule): (RuleId, &CompiledRule)| {
            let target = self.lookup_target(rule)?;
            let question = Question {
                rule: id,
                is_unique: rule.lookup() == Some(&Lookup::Unique),
                asker: self.rulebook.clone(),
                holder: target.as_ref().map(|(target, columns)| (target.rulebook.clone(), columns.clone())),
                is_own: target.as_ref().is_some_and(|(target, _)| target.dataset.id == self.dataset.id),
            };
            Ok((question, target.map(|(target, _)| target)))
        };
        self.rulebook
            .rules()
            .iter()
            .enumerate()
            .filter(|(_, rule)| rule.lookup().is_some())
            .map(question)
            .collect()
    }
}

impl Lookups {
    pub fn fetch(book: &Book, known: &Holders, rows: &[Candidate]) -> Result<Self> {
        let index = |(question, target): (Question, Option<Book>)| {
            let unsettled = Violation { rule: question.rule, fault: Fault::NeedsLookup };
            let asking = rows.iter().filter(|row| row.violations.contains(&unsettled));
            let tuples = asking.filter_map(|row| question.asked(row.cells));
            let holders = match (known.of(question.rule), target) {
                (Some(counts), _) => {
                    let values: Vec<Digest> = tuples.map(|tuple| digest(&tuple)).collect();
                    let held: Vec<usize> = values
                        .iter()
                        .map(|value| counts.get(value).map_or(0, |&count| count as usize))
                        .collect();
                    values.into_iter().zip(held).collect()
                }
                (None, Some(target)) => {
                    let mut tuples: Vec<Vec<u8>> = tuples.collect();
                    tuples.sort_unstable();
                    tuples.dedup();
                    let counts = question.count_holders(&target, &tuples, rows.len())?;
                    tuples.iter().map(|tuple| digest(tuple)).zip(counts).collect()
                }
                (None, None) => HashMap::default(),
            };
            Ok(Index { question, holders })
        };
        book.questions()?.into_iter().map(index).collect::<Result<_>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The violation if it is one, and `None` if the lookup passes. `fact` is the one under the row's key.
    pub fn settle(&self, violation: Violation, row: &[u8], fact: Option<&[u8]>) -> Option<Violation> {
        let index =
            self.0.iter().find(|index| index.question.rule == violation.rule && !violation.is_settled());
        let Some(Index { question, holders }) = index else { return Some(violation) };
        let passes = question.asked(row).is_some_and(|tuple| {
            let holds = |cells: &[u8]| question.is_own && question.held(cells).as_ref() == Some(&tuple);
            let holders = holders.get(&digest(&tuple)).copied().unwrap_or(0);
            let has_other = holders > usize::from(holders > 0 && fact.is_some_and(holds));
            if question.is_unique { !has_other } else { has_other || holds(row) }
        });
        (!passes).then_some(Violation { fault: Fault::Mismatch, ..violation })
    }

    /// Follows a fact that the batch itself writes.
    pub fn replace(&mut self, before: Option<&[u8]>, after: &[u8]) {
        for Index { question, holders } in self.0.iter_mut().filter(|index| index.question.is_own) {
            for (cells, change) in [(before, -1), (Some(after), 1)] {
                let tuple = cells.and_then(|cells| question.held(cells));
                if let Some(count) = tuple.and_then(|tuple| holders.get_mut(&digest(&tuple))) {
                    *count = count.saturating_add_signed(change);
                }
            }
        }
    }
}

impl Question {
    /// The row's values in the types of the columns that hold them, packed like a key.
    pub fn asked(&self, cells: &[u8]) -> Option<Vec<u8>> {
        let ((holder, columns), mut tuple) = (self.holder.as_ref()?, Vec::with_capacity(USUAL_TUPLE));
        for (&asking, &holding) in self.asker.rules()[self.rule].columns.iter().zip(columns) {
            let (cell, kind) = (Cells(cells).at(asking), self.asker.columns()[asking].kind);
            let holding = &holder.columns()[holding];
            if kind == holding.kind && holding.case.is_none() {
                key::push_part(cell, &mut tuple);
            } else {
                let value = holding.read_canonical(&cell.value(kind).to_string())?;
                key::push_part(value.cell(&mut Vec::new()), &mut tuple);
            }
        }
        Some(tuple)
    }

    /// The values that a fact offers. One to which a `unique` rule does not apply takes up none.
    pub fn held(&self, cells: &[u8]) -> Option<Vec<u8>> {
        let ((holder, columns), mut tuple) = (self.holder.as_ref()?, Vec::with_capacity(USUAL_TUPLE));
        for &column in columns {
            key::push_part(Some(Cells(cells).at(column)).filter(|cell| !cell.is_null())?, &mut tuple);
        }
        let applies = || {
            let mut cells = Cells(cells);
            let values: Vec<Value> =
                holder.columns().iter().map(|column| cells.next_or_null().value(column.kind)).collect();
            self.asker.rules()[self.rule].applies_to(&values)
        };
        (!self.is_conditional() || applies()).then_some(tuple)
    }

    /// Of the facts among which the values are sought.
    pub(super) fn columns(&self) -> &[usize] {
        self.holder.as_ref().map_or(&[], |(_, columns)| columns)
    }

    fn is_conditional(&self) -> bool {
        self.is_unique && self.asker.rules()[self.rule].has_condition()
    }

    /// A value that very many facts share is counted only as far as a batch of `rows` could change the answer.
    fn count_holders(&self, target: &Book, tuples: &[Vec<u8>], rows: usize) -> Result<Vec<usize>> {
        let wanted: Vec<&[u8]> = tuples.iter().map(Vec::as_slice).collect();
        let columns = self.columns();
        let is_exact = target.table.compares_exactly(columns);
        if is_exact && !self.is_conditional() {
            let most = if self.is_own { rows + 2 } else { 1 };
            return target.store.count_matching(&target.table, columns, &wanted, most);
        }
        // Decimals that differ past a float's digits find each other's facts, so each asks alone.
        let (mut counts, step) = (vec![0; tuples.len()], if is_exact { usize::MAX } else { 1 });
        for (wanted, counts) in wanted.chunks(step).zip(counts.chunks_mut(step)) {
            target.store.facts_matching(&target.table, columns, wanted, &mut |fact| {
                if let Some(Ok(position)) = self.held(fact.cells).map(|held| wanted.binary_search(&&held[..]))
                {
                    counts[position] += 1;
                }
            })?;
        }
        Ok(counts)
    }
}
