//! Before-images: what each fact and entry was until a revision changed it.

use color_eyre::eyre::{Result, eyre};
use xxhash_rust::xxh3::Xxh3Default;

use super::{Book, EntryChange, FactChange};
use crate::model::{Body, Cell, Cells, Entry, Fact};
use crate::store::{Extent, pack_entry, unpack_entry};

const PART_BYTES: usize = 256 << 10;
const COMPRESSION: i32 = -1;

/// Each record starts with a key or an entry's id (a number), which tells the two kinds apart.
#[derive(Default)]
pub struct Journal {
    records: Vec<u8>,
    /// Compressed, and not stored yet.
    sealed: Vec<Vec<u8>>,
    parts: i64,
    pub paused: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct FactImage<'a> {
    pub key: &'a [u8],
    /// The checksum of what an operation left under the key. `None` after a run or a removal.
    pub left: Option<i64>,
    pub removed: bool,
    pub before: Option<Fact<'a>>,
}

#[derive(Clone, Debug)]
pub struct EntryImage {
    pub id: i64,
    left: Option<i64>,
    /// Its sightings afterwards.
    pub seen: u64,
    before: Option<Entry>,
}

/// One part of a revision's journal, in the order in which it was written.
#[derive(Default)]
pub struct Journalled<'a> {
    pub facts: Vec<FactImage<'a>>,
    pub entries: Vec<EntryImage>,
}

impl EntryImage {
    /// The entry until the change. What it came with is taken from `later`, unless that was changed too.
    pub fn before(&self, later: Option<&Entry>) -> Option<Entry> {
        let before = self.before.clone()?;
        Some(match later.filter(|_| before.identity.is_empty()) {
            Some(later) => {
                Entry { identity: later.identity.clone(), original: later.original.clone(), ..before }
            }
            None => before,
        })
    }

    pub fn removed_it(&self) -> bool {
        self.left.is_none()
    }

    /// Whether the entry still has the state and the draft that the revision left it with.
    pub fn left_it_so(&self, entry: &Entry) -> bool {
        self.left == Some(decision_hash(entry))
    }
}

fn decision_hash(entry: &Entry) -> i64 {
    let mut hash = Xxh3Default::new();
    match &entry.draft {
        None => return entry.state as i64,
        Some(Body::Fields(fields)) => fields.iter().for_each(|field| {
            hash.update(field.unwrap_or_default().as_bytes());
            hash.update(&[0xff]);
        }),
        Some(Body::Raw(line)) => hash.update(line),
        Some(Body::Pruned) => {}
    }
    (hash.digest() as i64).wrapping_add(entry.state as i64)
}

impl Journal {
    #[inline]
    pub fn note_fact(&mut self, change: FactChange, left: Option<i64>) {
        let Some(Fact { key, .. }) = change.after.or(change.before) else { return };
        Cell::Text(key).pack(&mut self.records);
        Cell::from(left).pack(&mut self.records);
        match change.before {
            None => Cell::Null.pack(&mut self.records),
            Some(before) => {
                let cells = [Cell::Blob(before.cells), before.run.into(), change.after.is_none().into()];
                cells.into_iter().for_each(|cell| cell.pack(&mut self.records));
            }
        }
    }

    pub fn note_entry(&mut self, change: &EntryChange) -> Result<()> {
        let Some(Entry { id, seen, .. }) = change.after.as_ref().or(change.before.as_ref()) else {
            return Ok(());
        };
        if self.paused {
            return Ok(());
        }
        let cells = [
            (*id).into(),
            change.after.as_ref().map(decision_hash).into(),
            change.before.is_some().into(),
            (*seen).into(),
        ];
        cells.into_iter().for_each(|cell: Cell| cell.pack(&mut self.records));
        let extent = if change.keeps_original() { Extent::Changing } else { Extent::Whole };
        change.before.as_ref().map_or(Ok(()), |before| pack_entry(before, extent, &mut self.records))
    }

    pub fn seal_if_full(&mut self) -> Result<()> {
        if self.records.len() < PART_BYTES { Ok(()) } else { self.seal() }
    }

    fn seal(&mut self) -> Result<()> {
        if !self.records.is_empty() {
            self.sealed.push(zstd::bulk::compress(&self.records, COMPRESSION)?);
            self.records.clear();
        }
        Ok(())
    }

    pub fn flush_if_full(&mut self, book: &Book) -> Result<()> {
        self.seal_if_full()?;
        for data in self.sealed.drain(..) {
            book.store.add_journal_part(book.dataset.id, book.dataset.revision, self.parts, &data)?;
            self.parts += 1;
        }
        Ok(())
    }

    pub fn flush(&mut self, book: &Book) -> Result<()> {
        self.seal()?;
        self.flush_if_full(book)
    }
}

impl Book<'_> {
    /// Hands over a revision's journal part by part, the last first. Returns whether there was any.
    pub fn read_journal(
        &self,
        revision: i64,
        mut each: impl FnMut(Journalled) -> Result<()>,
    ) -> Result<bool> {
        let mut next = i64::MAX;
        while let Some((part, data)) = self.store.journal_part_before(self.dataset.id, revision, next)? {
            each(unpack(&zstd::decode_all(data.as_slice())?)?)?;
            next = part;
        }
        Ok(next != i64::MAX)
    }
}

fn unpack(records: &[u8]) -> Result<Journalled<'_>> {
    let (mut cells, mut part) = (Cells(records), Journalled::default());
    while let Some(first) = cells.next() {
        let left = cells.next_or_null().as_int();
        match (first, cells.next_or_null()) {
            (Cell::Text(key), Cell::Null) => {
                part.facts.push(FactImage { key, left, removed: false, before: None })
            }
            (Cell::Text(key), Cell::Blob(before)) => {
                let [run, removed] = [(); 2].map(|()| cells.next_or_null().as_int().unwrap_or(0));
                let before = Some(Fact { key, cells: before, run, change: 0 });
                part.facts.push(FactImage { key, left, removed: removed != 0, before });
            }
            (Cell::Int(id), Cell::Int(existed)) => {
                let seen = cells.next_or_null().as_int().unwrap_or(0) as u64;
                let before = (existed != 0).then(|| unpack_entry(&mut cells)).transpose()?;
                part.entries.push(EntryImage { id, left, seen, before });
            }
            _ => return Err(eyre!("the database's journal is damaged")),
        }
    }
    Ok(part)
}
