//! A stable sort of records by key, in bounded memory: sorted stretches go to a temporary file, and are merged.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use color_eyre::eyre::{Result, WrapErr};

use super::record::{Batch, Record};
use crate::model::key;

const HELD_BYTES: usize = 24 << 20;
const MERGE_BYTES: usize = 8 << 20;
const SMALLEST_READ: usize = 16 << 10;

pub struct Sorter {
    held: Batch,
    most_held: usize,
    /// Keeps the order in which records came, and only holds them.
    unsorted: bool,
    spill: Option<File>,
    stretches: Vec<Range<u64>>,
}

type Prefix = (u64, u64, u64);

/// The first bytes of a key, which settle nearly every comparison without a look at the record.
#[inline]
fn prefix(key: &[u8]) -> Prefix {
    let mut bytes = [0; 24];
    let length = key.len().min(24);
    bytes[..length].copy_from_slice(&key[..length]);
    let word = |at: usize| u64::from_be_bytes(bytes.as_chunks().0[at]);
    (word(0), word(1), word(2))
}

fn no_room() -> String {
    format!(
        "cannot use a temporary file in {}; set TMPDIR to a folder with room for the drop",
        std::env::temp_dir().display()
    )
}

impl Sorter {
    pub fn new(unsorted: bool) -> Self {
        Self { held: Batch::default(), most_held: HELD_BYTES, unsorted, spill: None, stretches: Vec::new() }
    }

    /// For records so short that their order would take more memory than they do.
    pub fn of_keys() -> Self {
        Self { most_held: HELD_BYTES / 6, ..Self::new(false) }
    }

    pub fn is_empty(&self) -> bool {
        self.held.bytes.is_empty() && self.stretches.is_empty()
    }

    pub fn size(&self) -> u64 {
        self.stretches.last().map_or(0, |last| last.end) + self.held.bytes.len() as u64
    }

    pub fn push(&mut self, record: Record) -> Result<()> {
        self.held.push(record);
        self.spill_if_full()
    }

    pub fn append(&mut self, batch: &Batch) -> Result<()> {
        self.held.bytes.extend_from_slice(&batch.bytes);
        self.spill_if_full()
    }

    fn spill_if_full(&mut self) -> Result<()> {
        if self.held.bytes.len() < self.most_held { Ok(()) } else { self.spill().wrap_err_with(no_room) }
    }

    /// The held records as bytes, in order.
    fn sorted(&self) -> impl Iterator<Item = &[u8]> {
        let (bytes, mut next) = (self.held.bytes.as_slice(), 0);
        let place = |record: Record| {
            next += record.size() as u32;
            (prefix(record.key), next - record.size() as u32, next)
        };
        let mut order: Vec<_> = self.held.records().map(place).collect();
        if !self.unsorted {
            let key = |start: u32| Record::first_of(&bytes[start as usize..]).key;
            let break_tie = |a: u32, b: u32| key::compare(key(a), key(b)).then(a.cmp(&b));
            order.sort_unstable_by(|a, b| if a.0 == b.0 { break_tie(a.1, b.1) } else { a.0.cmp(&b.0) });
        }
        order.into_iter().map(|(_, start, end)| &bytes[start as usize..end as usize])
    }

    fn spill(&mut self) -> std::io::Result<()> {
        let file = self.spill.take().map_or_else(tempfile::tempfile, Ok)?;
        let mut out = BufWriter::with_capacity(256 << 10, file);
        self.sorted().try_for_each(|record| out.write_all(record))?;
        self.spill = Some(out.into_inner()?);
        self.stretches.push(self.size() - self.held.bytes.len() as u64..self.size());
        self.held.bytes.clear();
        Ok(())
    }

    /// Hands over every record in order. Those with one key keep the order in which they came.
    pub fn drain(mut self, mut each: impl FnMut(Record) -> Result<()>) -> Result<()> {
        if self.stretches.is_empty() {
            return self.sorted().try_for_each(|bytes| each(Record::first_of(bytes)));
        }
        self.spill().wrap_err_with(no_room)?;
        let Self { spill: Some(file), stretches, unsorted, held, .. } = self else { return Ok(()) };
        drop(held);
        let read_size = (MERGE_BYTES / stretches.len()).clamp(SMALLEST_READ, 256 << 10);
        let mut heap = BinaryHeap::new();
        for (number, unread) in stretches.into_iter().enumerate() {
            let mut reader = Box::new(Reader {
                unread,
                buffer: Vec::new(),
                at: 0,
                prefix: Prefix::default(),
                number,
                unsorted,
            });
            if reader.load(&file, read_size)? {
                heap.push(Reverse(reader));
            }
        }
        while let Some(mut first) = heap.peek_mut() {
            let record = first.0.record();
            each(record)?;
            first.0.at += record.size();
            if !first.0.load(&file, read_size)? {
                PeekMut::pop(first);
            }
        }
        Ok(())
    }
}

/// One sorted stretch of the file.
struct Reader {
    unread: Range<u64>,
    buffer: Vec<u8>,
    at: usize,
    prefix: Prefix,
    number: usize,
    unsorted: bool,
}

impl Reader {
    #[inline]
    fn record(&self) -> Record<'_> {
        Record::first_of(&self.buffer[self.at..])
    }

    #[inline]
    fn key(&self) -> &[u8] {
        if self.unsorted { &[] } else { self.record().key }
    }

    /// Makes the next record whole in the buffer. False at the end of the stretch.
    #[inline]
    fn load(&mut self, file: &File, read_size: usize) -> Result<bool> {
        while Record::length(&self.buffer[self.at..])
            .is_none_or(|length| self.at + length > self.buffer.len())
        {
            if self.unread.is_empty() {
                return Ok(false);
            }
            self.buffer.drain(..std::mem::take(&mut self.at));
            let (kept, wanted) =
                (self.buffer.len(), (self.unread.end - self.unread.start).min(read_size as u64));
            self.buffer.resize(kept + wanted as usize, 0);
            file.read_exact_at(&mut self.buffer[kept..], self.unread.start).wrap_err_with(no_room)?;
            self.unread.start += wanted;
        }
        self.prefix = prefix(self.key());
        Ok(true)
    }
}

impl Ord for Reader {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.prefix
            .cmp(&other.prefix)
            .then_with(|| (self.key(), self.number).cmp(&(other.key(), other.number)))
    }
}

impl PartialOrd for Reader {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Reader {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

impl Eq for Reader {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_amount_of_memory_gives_the_same_stable_order() {
        let mut random = fastrand::Rng::with_seed(1);
        let row = |number: u32| {
            let key = format!("a-prefix-of-{}{}", "long-".repeat(random.usize(..2)), random.u8(..40));
            (key.into_bytes(), number.to_be_bytes().repeat(if number == 7 { 100_000 } else { 1 }))
        };
        let rows: Vec<(Vec<u8>, Vec<u8>)> = (0..2000).map(row).collect();
        for (most_held, unsorted) in [(500, false), (20_000, false), (HELD_BYTES, false), (500, true)] {
            let (mut sorter, mut drained) = (Sorter { most_held, ..Sorter::new(unsorted) }, Vec::new());
            rows.iter().for_each(|(key, payload)| sorter.push(Record { key, payload }).unwrap());
            let keep = |record: Record| {
                drained.push((record.key.to_vec(), record.payload.to_vec()));
                Ok(())
            };
            sorter.drain(keep).unwrap();
            let mut expected = rows.clone();
            if !unsorted {
                expected.sort_by(|a, b| a.0.cmp(&b.0));
            }
            assert!(drained == expected, "holding {most_held} bytes");
        }
    }
}
