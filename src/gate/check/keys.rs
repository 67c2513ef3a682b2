//! `check --keys`: the rows of a drop that share a key, found by sorting so that memory stays bounded.

use color_eyre::eyre::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::RepeatedKeys;
use super::tally::{Counter, Tally, pack_body, unpack_body};
use crate::gate::record::{Batch, Record};
use crate::gate::sorter::Sorter;
use crate::model::{Body, Cell, Cells, Progress, key};
use crate::rules::{Decision, Fault, Incoming, Policy, Rulebook, Stored, Verdict, Violation};

/// A passing row is weighed by a digest of two cells: its version, and a hash of its values.
const DIGEST: &[bool] = &[true; 2];

/// Packs a row as its key, then its line, its digest unless it fails, and the row itself if that is wanted.
#[derive(Default)]
pub struct Packer {
    key: Vec<u8>,
    payload: Vec<u8>,
    cells: Vec<u8>,
    scratch: Vec<u8>,
}

impl Packer {
    pub fn pack(
        &mut self,
        rulebook: &Rulebook,
        verdict: &Verdict,
        line: u64,
        fails: bool,
        row: Option<Body>,
        out: &mut Batch,
    ) {
        let Self { key, payload, cells, scratch } = self;
        [&mut *key, payload, cells].into_iter().for_each(Vec::clear);
        if !rulebook.pack_key(verdict, scratch, key) {
            return;
        }
        verdict.pack_cells(scratch, cells);
        let hash = xxh3_64(cells);
        cells.clear();
        let version = rulebook.policy().version.map(|(column, _)| &verdict.values[column]);
        version.map_or(Cell::Null, |version| version.cell(scratch)).pack(cells);
        Cell::from(hash).pack(cells);

        Cell::from(line).pack(payload);
        Cell::from((!fails).then_some(cells.as_slice())).pack(payload);
        row.inspect(|row| pack_body(row, payload));
        out.push(Record { key, payload });
    }
}

/// Takes the rows of each key as a run into an empty table would, and counts its conflicts as failures.
pub fn count_repeats(
    rows: Sorter,
    rulebook: &Rulebook,
    keeps_rows: bool,
    tally: &mut Tally,
    progress: &Progress,
) -> Result<RepeatedKeys> {
    let policy =
        Policy { version: rulebook.policy().version.map(|(_, kind)| (0, kind)), ..rulebook.policy() };
    let conflict = [Violation { rule: rulebook.key_conflict(), fault: Fault::Mismatch }];
    let (mut counter, mut found) = (Counter::new(rulebook, keeps_rows), RepeatedKeys::default());
    let (mut current, mut fact) = (Vec::new(), Vec::new());
    rows.drain(|Record { key, payload }| {
        progress.check()?;
        if key == current {
            found.repeated += 1;
        } else {
            key.clone_into(&mut current);
            fact.clear();
        }
        let mut rest = Cells(payload);
        let (line, digest) = (rest.next_or_null().as_int().unwrap_or(0), rest.next_or_null().as_bytes());
        let Some(digest) = digest.filter(|_| !rulebook.numbers_repeats()) else { return Ok(()) };
        let stored = Stored { cells: &fact, present: DIGEST };
        let incoming = Incoming { cells: digest, present: DIGEST, is_later: true };
        match if fact.is_empty() { Decision::Insert } else { policy.decide(stored, incoming) } {
            Decision::Insert | Decision::Update => digest.clone_into(&mut fact),
            Decision::Conflict => {
                found.conflicting += 1;
                let row = || if keeps_rows { unpack_body(rest) } else { key_alone(rulebook, key) };
                counter.count(&conflict, line as u64, row);
                tally.absorb(counter.take(0))?;
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(found)
}

/// Enough of a row for an example of a conflict.
fn key_alone(rulebook: &Rulebook, key: &[u8]) -> Body {
    let mut fields = vec![None; rulebook.columns().len()];
    for (&column, part) in rulebook.key().iter().zip(key::parts(key)) {
        fields[column] = Some(part.value(rulebook.columns()[column].kind).to_string());
    }
    Body::Fields(fields.into_iter().collect())
}
