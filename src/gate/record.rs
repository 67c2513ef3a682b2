//! Judged rows as bytes: how they travel from the workers, through the sorter, to the writer.
//!
//! A record is two lengths, a key and a payload. A row's payload is its line, its packed cells, its
//! violations, and in column order the original text of the cells whose stored form is not that text.

use super::repairs::Repaired;
use crate::model::{Body, Cell, Cells, Fields, key};
use crate::rules::{Fault, Rulebook, Verdict, Violation};
use crate::source::Rows;

const LENGTHS: usize = 8;
const VIOLATION: usize = 5;

/// Records one after another.
#[derive(Debug, Default)]
pub struct Batch {
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    pub key: &'a [u8],
    pub payload: &'a [u8],
}

#[inline]
fn length_at(bytes: &[u8], at: usize) -> usize {
    u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]]) as usize
}

#[inline]
fn set_length(bytes: &mut [u8], at: usize, length: usize) {
    bytes[at..at + 4].copy_from_slice(&(length as u32).to_le_bytes());
}

impl<'a> Record<'a> {
    /// The length of the record that `bytes` starts with, once enough of it is there to tell.
    #[inline]
    pub fn length(bytes: &[u8]) -> Option<usize> {
        (bytes.len() >= LENGTHS).then(|| LENGTHS + length_at(bytes, 0) + length_at(bytes, 4))
    }

    #[inline]
    pub fn first_of(bytes: &'a [u8]) -> Self {
        let (key, rest) = bytes[LENGTHS..].split_at(length_at(bytes, 0));
        Self { key, payload: &rest[..length_at(bytes, 4)] }
    }

    #[inline]
    pub fn size(&self) -> usize {
        LENGTHS + self.key.len() + self.payload.len()
    }
}

impl Batch {
    #[inline]
    pub fn push(&mut self, record: Record) {
        self.bytes.extend_from_slice(&(record.key.len() as u32).to_le_bytes());
        self.bytes.extend_from_slice(&(record.payload.len() as u32).to_le_bytes());
        self.bytes.extend_from_slice(record.key);
        self.bytes.extend_from_slice(record.payload);
    }

    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        let mut rest = self.bytes.as_slice();
        std::iter::from_fn(move || {
            let record = (!rest.is_empty()).then(|| Record::first_of(rest))?;
            rest = &rest[record.size()..];
            Some(record)
        })
    }
}

/// Which cell of a drop's row holds each of the dataset's columns.
#[derive(Clone, Debug)]
pub struct Places(Vec<Option<usize>>);

impl Places {
    pub fn new(rulebook: &Rulebook, header: &[String]) -> Self {
        Self(
            rulebook
                .columns()
                .iter()
                .map(|column| header.iter().position(|name| *name == column.name))
                .collect(),
        )
    }

    #[inline(always)]
    pub fn cell<'a>(&self, rows: &'a Rows, row: usize, column: usize) -> &'a str {
        self.0[column].map_or("", |place| rows.cell(row, place))
    }

    #[inline]
    pub fn judge<'a>(&self, rulebook: &Rulebook, rows: &'a Rows, row: usize, verdict: &mut Verdict<'a>) {
        match rows.malformed(row) {
            Some(_) => rulebook.judge_malformed(verdict),
            None => rulebook.judge(|column| self.cell(rows, row, column), rows.has_nul(), verdict),
        }
    }

    /// For each row, whether it needs a verdict.
    pub fn doubts(&self, rulebook: &Rulebook, rows: &Rows) -> Vec<bool> {
        let Some(places) = self.0.iter().copied().collect::<Option<Vec<usize>>>().filter(|_| !rows.has_nul())
        else {
            return vec![true; rows.len()];
        };
        let mut doubts = rulebook.doubts(rows.len(), |column| rows.column(places[column]));
        doubts.iter_mut().enumerate().for_each(|(row, doubt)| *doubt |= rows.malformed(row).is_some());
        doubts
    }

    pub fn body(&self, rows: &Rows, row: usize) -> Body {
        match rows.malformed(row) {
            Some(raw) => Body::Raw(raw.into()),
            None => {
                Body::Fields(self.0.iter().map(|place| place.map(|place| rows.cell(row, place))).collect())
            }
        }
    }

    /// Any cell of a repaired row may differ from what came, even one that came empty.
    #[cold]
    fn pack_originals(&self, rows: &Rows, row: usize, out: &mut Vec<u8>) {
        for (column, place) in self.0.iter().enumerate().filter_map(|(at, place)| Some((at, (*place)?))) {
            Cell::from(rows.cell(row, place)).pack(out);
            out.extend_from_slice(&(column as u16).to_le_bytes());
        }
    }

    /// Judges a block of rows. Returns them packed, and whether their keys mostly rise.
    pub fn pack(
        &self,
        rulebook: &Rulebook,
        rows: &Rows,
        repaired: &Repaired,
        size_hint: usize,
    ) -> (Batch, bool) {
        let (mut out, mut verdict, mut scratch) =
            (Vec::with_capacity(size_hint), Verdict::default(), Vec::new());
        let columns = rulebook.columns().iter().enumerate();
        let changeable: Vec<usize> =
            columns.filter(|(_, column)| !column.is_verbatim()).map(|(at, _)| at).collect();
        let every: Vec<usize> = (0..self.0.len()).collect();
        let (mut previous_key, mut falls) = (0..0, 0);
        for row in 0..rows.len() {
            match repaired.row(row) {
                Some(body) => verdict = rulebook.verdict(body),
                None => self.judge(rulebook, rows, row, &mut verdict),
            }
            let start = out.len();
            out.extend_from_slice(&[0; LENGTHS]);
            if !rulebook.pack_key(&verdict, &mut scratch, &mut out) {
                key::push_unreadable(&self.body(rows, row), &mut out);
            }
            let key = start + LENGTHS..out.len();
            if verdict.violations.iter().all(|violation| !rulebook.holds(violation)) {
                falls += usize::from(key::compare(&out[key.clone()], &out[previous_key]).is_lt());
                previous_key = key.clone();
            }

            out.extend_from_slice(&rows.line(row).to_le_bytes());
            out.extend_from_slice(&[0; 8]);
            let cells = out.len();
            verdict.pack_cells(&mut scratch, &mut out);
            let cells_length = out.len() - cells;
            set_length(&mut out, cells - 8, cells_length);
            set_length(&mut out, cells - 4, verdict.violations.len() * VIOLATION);
            for violation in &verdict.violations {
                out.extend_from_slice(&(violation.rule as u32).to_le_bytes());
                out.push(violation.fault as u8);
            }
            match rows.malformed(row) {
                Some(raw) => Cell::Blob(raw).pack(&mut out),
                None if repaired.row(row).is_some() => self.pack_originals(rows, row, &mut out),
                None => {
                    for &column in if verdict.violations.is_empty() { &changeable } else { &every } {
                        let text = self.cell(rows, row, column);
                        if !text.is_empty()
                            && !rulebook.columns()[column].stores_as_written(&verdict.values[column], text)
                        {
                            Cell::from(text).pack(&mut out);
                            out.extend_from_slice(&(column as u16).to_le_bytes());
                        }
                    }
                }
            }
            let payload_length = out.len() - key.end;
            set_length(&mut out, start, key.len());
            set_length(&mut out, start + 4, payload_length);
        }
        (Batch { bytes: out }, falls * 16 <= rows.len())
    }
}

/// A row's record, read back.
#[derive(Clone, Copy, Debug)]
pub struct PackedRow<'a> {
    pub key: &'a [u8],
    pub cells: &'a [u8],
    payload: &'a [u8],
}

impl<'a> PackedRow<'a> {
    const CELLS: usize = 16;

    #[inline]
    pub fn new(Record { key, payload }: Record<'a>) -> Self {
        Self { key, cells: &payload[Self::CELLS..Self::CELLS + length_at(payload, 8)], payload }
    }

    pub fn size(&self) -> usize {
        self.payload.len()
    }

    pub fn line(&self) -> u64 {
        self.payload.first_chunk().map_or(0, |line| u64::from_le_bytes(*line))
    }

    /// Its violations and its original texts, both still packed.
    #[inline]
    fn rest(&self) -> (&'a [u8], &'a [u8]) {
        self.payload[Self::CELLS + self.cells.len()..].split_at(length_at(self.payload, 12))
    }

    #[inline]
    pub fn violations(&self) -> impl ExactSizeIterator<Item = Violation> + use<'a> {
        let violation =
            |bytes: &[u8]| Violation { rule: length_at(bytes, 0), fault: Fault::ALL[usize::from(bytes[4])] };
        self.rest().0.chunks_exact(VIOLATION).map(violation)
    }

    /// The row as it came. `present` says which columns its drop had.
    pub fn original(&self, present: &[bool]) -> Body {
        let (mut cells, mut originals) = (Cells(self.cells), Cells(self.rest().1));
        if let Cell::Blob(line) = originals.at(0) {
            return Body::Raw(line.into());
        }
        let mut next_original = || {
            let (text, column) = (originals.next()?.as_str()?, originals.0.split_off(..2)?);
            Some((usize::from(u16::from_le_bytes([column[0], column[1]])), text))
        };
        let (mut fields, mut digits) =
            (Fields::with_capacity(present.len(), self.size()), itoa::Buffer::new());
        let mut original = next_original();
        for (column, &is_present) in present.iter().enumerate() {
            fields.push(match (cells.next_or_null(), original) {
                (_, Some((own, text))) if own == column => {
                    original = next_original();
                    Some(text)
                }
                _ if !is_present => None,
                (Cell::Int(number), _) => Some(digits.format(number)),
                (cell, _) => Some(cell.as_str().unwrap_or_default()),
            });
        }
        Body::Fields(fields)
    }
}
