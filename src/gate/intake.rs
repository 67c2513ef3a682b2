//! The load path: workers judge blocks of rows, and the one writer takes them in an order that suits it.
//!
//! Rows go straight to the writer while their keys mostly rise. From the first block in which they do
//! not, the rest are sorted first, because a B-tree takes keys in order many times faster. Either way,
//! rows that share a key keep the order of the file.

use std::sync::mpsc::sync_channel;

use color_eyre::eyre::{Result, eyre};

use super::outcomes::Outcomer;
use super::record::{Batch, PackedRow, Places, Record};
use super::repairs::Repaired;
use super::snapshot::Snapshot;
use super::sorter::Sorter;
use crate::expectations::Mode;
use crate::model::threads::rethrown;
use crate::model::{Cell, Progress, key};
use crate::rules::{Lookup, Rulebook};
use crate::source::Table;

/// How much the writer takes at once. It passes over a chunk several times, so this fits the processor's cache.
const CHUNK_BYTES: usize = 384 << 10;
/// A server may have to be asked about each chunk, and that costs more than the cache saves.
const REMOTE_CHUNK_BYTES: usize = 4 << 20;

fn chunk_bytes(outcomer: &Outcomer) -> usize {
    if outcomer.ledger.book.store.is_remote() { REMOTE_CHUNK_BYTES } else { CHUNK_BYTES }
}

pub fn take(table: Table, outcomer: &mut Outcomer, progress: &Progress) -> Result<()> {
    let rulebook = outcomer.ledger.book.rulebook.clone();
    let places = Places::new(&rulebook, table.columns());
    let numbers_repeats = rulebook.numbers_repeats();
    let keeps_file_order = depends_on_earlier_rows(&rulebook) && !numbers_repeats;
    let is_snapshot = rulebook.expectations().mode == Mode::Snapshot;
    let mut snapshot = is_snapshot.then(|| Snapshot::new(numbers_repeats));
    // Numbering needs all the lines of a key together. Where a verdict depends on other facts, a snapshot
    // removes before it adds.
    let holds_all = numbers_repeats || is_snapshot && keeps_file_order;

    let (mut sorter, mut chunk) = (Sorter::new(keeps_file_order), Vec::new());
    let run = outcomer.run;
    let worker = || {
        let (rulebook, places, mut size) = (&rulebook, &places, 0);
        move |rows: &_| {
            let repaired = Repaired::of(rulebook, places, rows);
            let (batch, is_rising) = places.pack(rulebook, rows, &repaired, size + size / 16);
            size = batch.bytes.len();
            (batch, is_rising, repaired.counts(rulebook), repaired.into_cells(rulebook, rows, run))
        }
    };
    table.scan(progress, worker, |(batch, is_rising, counts, cells): (Batch, bool, _, Vec<_>)| {
        outcomer.note_repairs(counts, &cells)?;
        if let Some(snapshot) = &mut snapshot {
            batch.records().try_for_each(|record| snapshot.note(record.key))?;
        }
        if holds_all || !sorter.is_empty() || !(is_rising || keeps_file_order) {
            return sorter.append(&batch);
        }
        chunk.push(batch);
        if chunk.iter().map(|batch| batch.bytes.len()).sum::<usize>() >= chunk_bytes(outcomer) {
            outcomer.take(&std::mem::take(&mut chunk))?;
        }
        Ok(())
    })?;
    outcomer.take(&chunk)?;
    if let Some(snapshot) = snapshot {
        snapshot.remove_absent(outcomer, progress)?;
    }
    if sorter.is_empty() {
        Ok(())
    } else if numbers_repeats && depends_on_earlier_rows(&rulebook) {
        take_numbered_in_file_order(sorter, outcomer, progress)
    } else {
        each_sorted(sorter, numbers_repeats, chunk_bytes(outcomer), progress, |chunk| outcomer.take(&[chunk]))
    }
}

/// Sorts twice: by key to number the lines and see which keys conflict, and then back by line.
fn take_numbered_in_file_order(by_key: Sorter, outcomer: &mut Outcomer, progress: &Progress) -> Result<()> {
    const LINE: usize = size_of::<u64>();
    let mut by_line = Sorter::new(false);
    each_sorted(by_key, true, chunk_bytes(outcomer), progress, |chunk| {
        let conflicted = outcomer.conflicts(&chunk)?;
        chunk.records().try_for_each(|record| {
            let is_conflicted = conflicted.binary_search(&key::split_seq(record.key).0).is_ok();
            let line = PackedRow::new(record).line().to_be_bytes();
            by_line.push(Record { key: &[&line[..], &[is_conflicted.into()], record.key].concat(), ..record })
        })
    })?;
    each_sorted(by_line, false, chunk_bytes(outcomer), progress, |marked| {
        let (mut chunk, mut conflicted) = ([Batch::default()], Vec::new());
        for record in marked.records() {
            let key = &record.key[LINE + 1..];
            conflicted.extend((record.key[LINE] != 0).then(|| key::split_seq(key).0));
            chunk[0].push(Record { key, ..record });
        }
        conflicted.sort_unstable();
        outcomer.take_knowing(&chunk, Some(conflicted))
    })
}

/// Whether a row's verdict can depend on earlier rows with other keys.
fn depends_on_earlier_rows(rulebook: &Rulebook) -> bool {
    rulebook.rules().iter().filter_map(|rule| rule.lookup()).any(|lookup| match lookup {
        Lookup::Unique => true,
        Lookup::Reference { dataset, .. } => dataset == rulebook.expectations().dataset(),
    })
}

/// Merges on another thread, so that the writer does nothing else.
fn each_sorted(
    sorter: Sorter,
    numbers_repeats: bool,
    chunk_bytes: usize,
    progress: &Progress,
    mut take: impl FnMut(Batch) -> Result<()>,
) -> Result<()> {
    progress.start(sorter.size());
    let (sender, chunks) = sync_channel::<Batch>(2);
    std::thread::scope(|scope| {
        let merger = scope.spawn(move || {
            let send = |chunk: Batch| sender.send(chunk).map_err(|_| eyre!("the writer has stopped"));
            let (mut chunk, mut numbering) = (Batch::default(), Numbering::default());
            sorter.drain(|record| {
                let (key, is_first) =
                    if numbers_repeats { numbering.next(record.key) } else { (record.key, true) };
                if is_first && chunk.bytes.len() >= chunk_bytes {
                    send(std::mem::replace(
                        &mut chunk,
                        Batch { bytes: Vec::with_capacity(chunk_bytes + 4096) },
                    ))?;
                }
                chunk.push(Record { key, ..record });
                Ok(())
            })?;
            send(chunk)
        });
        for chunk in chunks {
            progress.advance(chunk.bytes.len() as u64)?;
            take(chunk)?;
        }
        rethrown(merger.join())
    })
}

/// Gives the rows that share a key their `_seq`, from 1.
#[derive(Default)]
struct Numbering {
    key: Vec<u8>,
    seq: i64,
}

impl Numbering {
    /// The key with its number, and whether it is the first.
    fn next(&mut self, natural: &[u8]) -> (&[u8], bool) {
        self.seq = if key::split_seq(&self.key).0 == natural { self.seq + 1 } else { 1 };
        self.key.clear();
        self.key.extend_from_slice(natural);
        key::push_part(Cell::Int(self.seq), &mut self.key);
        (&self.key, self.seq == 1)
    }
}
