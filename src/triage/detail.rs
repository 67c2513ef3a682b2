//! An entry as a steward sees it: where it came from, what is wrong with it, and what requeuing would do.

use std::collections::hash_map;
use std::sync::Arc;

use color_eyre::eyre::{Result, eyre};
use foldhash::HashMap;

use crate::ledger::{Book, Fate};
use crate::model::{Body, Cells, Entry, Holder, Operation, State, Timestamp};
use crate::rules::{Problem, Violation, differing_columns};
use crate::source::Layout;

#[derive(Clone, Debug)]
pub struct Listed {
    pub entry: Entry,
    pub age_runs: i64,
    pub arrived: Timestamp,
    pub source: Arc<str>,
    /// While it is returned.
    pub holder: Option<Holder>,
}

#[derive(Clone, Debug)]
pub struct Detail {
    pub listed: Listed,
    /// Of the draft, by every rule.
    pub problems: Vec<Problem>,
    /// The fact under its key.
    pub stored: Option<Body>,
    /// The columns in which that fact differs from the draft by typed value.
    pub differing: Vec<usize>,
    /// `None` for a closed entry.
    pub fate: Option<Fate>,
    /// Oldest first.
    pub history: Vec<Operation>,
}

/// Adds to entries what their runs say about them, asking once for each run.
#[derive(Default)]
pub struct Lister(HashMap<i64, (Timestamp, Arc<str>)>);

impl Lister {
    pub fn list(&mut self, book: &Book, entry: Entry) -> Result<Listed> {
        let (arrived, source) = match self.0.entry(entry.first_run) {
            hash_map::Entry::Occupied(known) => known.get().clone(),
            hash_map::Entry::Vacant(unknown) => {
                let run =
                    book.store.run(entry.first_run)?.map(|record| (record.run.at, record.run.source.into()));
                unknown.insert(run.unwrap_or_default()).clone()
            }
        };
        let holder = if entry.state == State::Returned { book.store.holder(entry.id)? } else { None };
        Ok(Listed { age_runs: book.dataset.calls - entry.call, entry, arrived, source, holder })
    }
}

pub fn detail(book: &Book, id: i64) -> Result<Detail> {
    let entries = book.store.entries(book.dataset.id, &[id])?;
    let found = book.assess_all(&entries.iter().collect::<Vec<_>>())?.into_iter().zip(entries).next();
    let ((judged, assessment), entry) = found.ok_or_else(|| eyre!("there is no entry {id}"))?;
    let keys: Vec<&[u8]> = Some(judged.key.as_slice()).filter(|key| !key.is_empty()).into_iter().collect();
    let (facts, _) = book.store.facts(&book.table, &keys)?;
    let fact = facts.iter().next();
    let as_text = |cells| {
        let cells = Cells(cells).chain(std::iter::repeat(Default::default()));
        let texts = book
            .rulebook
            .columns()
            .iter()
            .zip(cells)
            .map(|(column, cell)| column.write(&cell.value(column.kind)));
        Body::Fields(texts.map(Some).collect())
    };
    let history = entry.operations.iter().filter_map(|&id| book.store.operation(id).transpose());
    let violations =
        if entry.state.is_waiting() || !entry.broken.is_empty() { &assessment.violations[..] } else { &[] };
    Ok(Detail {
        problems: problems(book, &entry, entry.current(), violations)?,
        stored: fact.map(|fact| as_text(fact.cells)),
        differing: fact
            .iter()
            .flat_map(|fact| differing_columns(fact.cells, &judged.cells, &judged.present))
            .collect(),
        fate: entry.state.is_waiting().then_some(assessment.fate),
        history: history.map(|record| Ok(record?.operation)).collect::<Result<_>>()?,
        listed: Lister::default().list(book, entry)?,
    })
}

/// The violations of one of the entry's rows in words. A malformed line says why it cannot be split.
pub fn problems(book: &Book, entry: &Entry, row: &Body, violations: &[Violation]) -> Result<Vec<Problem>> {
    let mut problems =
        if *row == Body::Pruned { Vec::new() } else { book.rulebook.problems(row, violations) };
    if let (Body::Raw(line), [problem]) = (row, problems.as_mut_slice())
        && let Err(why) = split(book, entry, line)?
    {
        problem.message = format!("the line {why}");
        problem.for_upstream.clone_from(&problem.message);
    }
    Ok(problems)
}

/// Splits a line as the entry's own drop would have, or says why that cannot be done.
pub(super) fn split(book: &Book, entry: &Entry, line: &[u8]) -> Result<Result<Body, String>> {
    let layout: Layout = serde_json::from_value(book.provenance(entry.first_run)?.layout.clone())?;
    Ok(layout.split(line).map(|cells| {
        let cell =
            |name| layout.columns().iter().position(|column| column == name).and_then(|at| cells.get(at));
        Body::Fields(book.dataset.columns.iter().map(cell).collect())
    }))
}
