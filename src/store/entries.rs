//! Entries: by id, by identity, and by key.

use color_eyre::eyre::Result;
use serde::{Deserialize, Serialize};

use super::Store;
use super::driver::Given;
use super::row::{Row, damaged};
use crate::model::{Body, Cell, Cells, Entry, key};

const COLUMNS: &str = "id, state, identity, original, draft, broken, piles, amount, line, seq, \
                       first_run, last_run, seen, call, revision, operations, superseded_by";
const WIDTH: usize = 17;
const CHANGING: &str =
    "state, draft, broken, piles, amount, seq, last_run, seen, revision, operations, superseded_by";

/// A malformed line that is not UTF-8.
#[derive(Serialize, Deserialize)]
struct Bytes {
    bytes: Vec<u8>,
}

fn write_body(body: &Body, out: &mut Vec<u8>) -> serde_json::Result<()> {
    match body {
        Body::Fields(fields) => serde_json::to_writer(out, fields),
        Body::Raw(line) => match str::from_utf8(line) {
            Ok(text) => serde_json::to_writer(out, text),
            Err(_) => serde_json::to_writer(out, &Bytes { bytes: line.clone() }),
        },
        Body::Pruned => serde_json::to_writer(out, &()),
    }
}

fn read_body(json: &[u8]) -> Result<Body> {
    let json = str::from_utf8(json).map_err(|_| damaged())?;
    let body = match json.as_bytes().first() {
        Some(b'[') => serde_json::from_str(json).map(Body::Fields),
        Some(b'"') => serde_json::from_str(json).map(|text: String| Body::Raw(text.into())),
        Some(b'{') => serde_json::from_str(json).map(|line: Bytes| Body::Raw(line.bytes)),
        _ => serde_json::from_str(json).map(|()| Body::Pruned),
    };
    body.map_err(|_| damaged())
}

fn read_entry(row: &mut Row) -> Result<Entry> {
    Ok(Entry {
        id: row.int()?,
        state: row.parsed()?,
        identity: row.bytes()?.to_vec(),
        original: read_body(row.bytes()?)?,
        draft: row.cell().as_bytes().map(read_body).transpose()?,
        broken: row.json()?,
        piles: row.json()?,
        amount: row.maybe_parsed(),
        line: row.count()?,
        seq: row.maybe_int(),
        first_run: row.int()?,
        last_run: row.int()?,
        seen: row.count()?,
        call: row.int()?,
        revision: row.int()?,
        operations: row.json()?,
        superseded_by: row.maybe_int(),
    })
}

/// Whether an entry is packed with what it came with: its identity and its original values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// It reads back as pruned.
    Changing,
}

/// Appends the entry's columns as packed cells.
pub fn pack_entry(entry: &Entry, extent: Extent, out: &mut Vec<u8>) -> Result<()> {
    let (identity, original) = match extent {
        Extent::Whole => (entry.identity.as_slice(), &entry.original),
        Extent::Changing => (&[][..], &Body::Pruned),
    };
    let mut text = Vec::with_capacity(256);
    let mut json = |write: &dyn Fn(&mut Vec<u8>) -> serde_json::Result<()>, out: &mut Vec<u8>| {
        text.clear();
        write(&mut text).map(|()| Cell::Text(&text).pack(out))
    };
    let cells = |cells: &[Cell], out: &mut Vec<u8>| cells.iter().for_each(|cell| cell.pack(out));
    cells(&[entry.id.into(), entry.state.name().into(), identity.into()], out);
    json(&|text| write_body(original, text), out)?;
    match &entry.draft {
        Some(draft) => json(&|text| write_body(draft, text), out)?,
        None => Cell::Null.pack(out),
    }
    json(&|text| serde_json::to_writer(text, &entry.broken), out)?;
    json(&|text| serde_json::to_writer(text, &entry.piles), out)?;
    cells(
        &[entry.amount.map(|amount| amount.to_string()).as_ref().into(), entry.line.into(), entry.seq.into()],
        out,
    );
    cells(
        &[entry.first_run, entry.last_run, entry.seen as i64, entry.call, entry.revision].map(Cell::Int),
        out,
    );
    json(&|text| serde_json::to_writer(text, &entry.operations), out)?;
    Cell::from(entry.superseded_by).pack(out);
    Ok(())
}

pub fn unpack_entry(cells: &mut Cells) -> Result<Entry> {
    read_entry(&mut Row::new(&cells.take(WIDTH).collect::<Vec<_>>()))
}

impl Store {
    fn entries_wanted(&self, condition: &str, wanted: Given, parameters: &[Cell]) -> Result<Vec<Entry>> {
        let mut found = Vec::new();
        let sql =
            [&format!("SELECT {COLUMNS} FROM"), &format!("CROSS JOIN lazaret_entries WHERE {condition}")];
        let each = &mut |cells: &[Cell]| read_entry(&mut Row::new(cells)).map(|entry| found.push(entry));
        self.with_given(sql.map(String::as_str), wanted, parameters, each)?;
        Ok(found)
    }

    /// In order of id.
    pub fn entries(&self, dataset: i64, ids: &[i64]) -> Result<Vec<Entry>> {
        let wanted: Vec<Cell> = ids.iter().copied().map(Cell::Int).collect();
        let mut found = self.entries_wanted(
            "id = column1 AND dataset + 0 = ?",
            Given::new(&wanted, 1),
            &[dataset.into()],
        )?;
        found.sort_by_key(|entry| entry.id);
        Ok(found)
    }

    /// One page of all the dataset's entries, whether they are listed or not.
    pub fn entries_after(&self, dataset: i64, id: i64, limit: usize) -> Result<Vec<Entry>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM lazaret_entries WHERE id > ? AND dataset + 0 = ? ORDER BY id LIMIT ?"
        );
        self.all(&sql, &[id.into(), dataset.into(), (limit as i64).into()], read_entry)
    }

    /// Those of `ids` whose draft, or else original, is wanted. Nothing else of an entry is read.
    pub fn sift_entries(&self, ids: &[i64], is_wanted: impl Fn(&Body) -> bool) -> Result<Vec<i64>> {
        let sql =
            ["SELECT id, coalesce(draft, original) FROM", "CROSS JOIN lazaret_entries WHERE id = column1"];
        let (wanted, mut kept) = (ids.iter().copied().map(Cell::Int).collect::<Vec<_>>(), Vec::new());
        self.with_given(sql, Given::new(&wanted, 1), &[], &mut |cells| {
            let mut row = Row::new(cells);
            let (id, body) = (row.int()?, read_body(row.bytes()?)?);
            kept.extend(is_wanted(&body).then_some(id));
            Ok(())
        })?;
        Ok(kept)
    }

    pub fn dataset_of_entry(&self, id: i64) -> Result<Option<String>> {
        self.owner("lazaret_entries", id)
    }

    /// The entries with these identities, which are sorted and distinct.
    pub fn entries_by_identity(&self, dataset: i64, identities: &[&[u8]]) -> Result<Vec<Entry>> {
        let (Some(&first), Some(&last)) = (identities.first(), identities.last()) else {
            return Ok(Vec::new());
        };
        // New keys mostly lie beyond every stored one, and then one look settles them all.
        let sql = "SELECT identity FROM lazaret_entries WHERE dataset = ? AND identity BETWEEN ? AND ? \
                   ORDER BY identity DESC LIMIT 1";
        let highest = self.one(sql, &[dataset.into(), first.into(), last.into()], |row| {
            Ok(row.bytes().ok().map(<[u8]>::to_vec))
        })?;
        let highest = highest.flatten().unwrap_or_default();
        let wanted: Vec<Cell> =
            identities.iter().filter(|&&identity| *identity <= *highest).map(|&id| id.into()).collect();
        self.entries_wanted("dataset = ? AND identity = column1", Given::new(&wanted, 1), &[dataset.into()])
    }

    /// The waiting and discarded entries, older than `before_id`, that have one of these sorted keys.
    pub fn entries_by_key(&self, dataset: i64, keys: &[&[u8]], before_id: i64) -> Result<Vec<Entry>> {
        const LIVE: &str = "state IN ('open', 'returned', 'discarded')";
        let (Some(&first), Some(&last)) = (keys.first(), keys.last()) else { return Ok(Vec::new()) };
        // One scan of the index beats a probe for each key, unless the keys are few and far between.
        let limit = keys.len() * 2 + 64;
        let sql = "SELECT identity, id FROM lazaret_entries WHERE dataset = ? AND identity >= ? AND identity < ? \
                   AND id + 0 < ? ORDER BY identity LIMIT ?";
        let end = key::after_identities(last);
        let parameters =
            [dataset.into(), first.into(), end.as_slice().into(), before_id.into(), (limit as i64).into()];
        let (mut ids, mut scanned, mut next_key) = (Vec::new(), 0, 0);
        self.driver.query(sql, &parameters, &mut |row| {
            let key = key::of_identity(row[0].as_bytes().unwrap_or_default());
            next_key +=
                keys[next_key..].iter().take_while(|wanted| key::compare(wanted, key).is_lt()).count();
            if keys.get(next_key) == Some(&key) {
                ids.push((next_key, row[1].as_int().ok_or_else(damaged)?));
            }
            scanned += 1;
            Ok(())
        })?;
        let covered = if scanned < limit { keys.len() } else { next_key };
        let ids: Vec<Cell> =
            ids.into_iter().filter(|&(key, _)| key < covered).map(|(_, id)| id.into()).collect();
        let mut found = self.entries_wanted(&format!("id = column1 AND {LIVE}"), Given::new(&ids, 1), &[])?;

        let ends: Vec<Vec<u8>> = keys[covered..].iter().map(|key| key::after_identities(key)).collect();
        let ranges =
            keys[covered..].iter().zip(&ends).flat_map(|(&key, end)| [key.into(), end.as_slice().into()]);
        let condition =
            format!("dataset = ? AND identity >= column1 AND identity < column2 AND id + 0 < ? AND {LIVE}");
        found.extend(self.entries_wanted(
            &condition,
            Given::new(&ranges.collect::<Vec<_>>(), 2),
            &[dataset.into(), before_id.into()],
        )?);
        Ok(found)
    }

    /// The highest identity that starts with `prefix`, whose next byte is never 0xff.
    pub fn last_identity_from(&self, dataset: i64, prefix: &[u8]) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT identity FROM lazaret_entries WHERE dataset = ? AND identity > ? AND identity < ? \
                   ORDER BY identity DESC LIMIT 1";
        let end = [prefix, &[0xff]].concat();
        self.one(sql, &[dataset.into(), prefix.into(), end.as_slice().into()], |row| {
            Ok(row.bytes()?.to_vec())
        })
    }

    pub fn insert_entries(&self, dataset: i64, entries: &[&Entry]) -> Result<()> {
        self.write_entries(dataset, entries, Extent::Whole, "")
    }

    /// Leaves the identity and the original as they are.
    pub fn update_entries(&self, dataset: i64, entries: &[&Entry]) -> Result<()> {
        self.write_entries(dataset, entries, Extent::Changing, CHANGING)
    }

    pub fn rewrite_entries(&self, dataset: i64, entries: &[&Entry]) -> Result<()> {
        self.write_entries(dataset, entries, Extent::Whole, &format!("{CHANGING}, identity, original"))
    }

    fn write_entries(&self, dataset: i64, entries: &[&Entry], extent: Extent, changing: &str) -> Result<()> {
        let key = if changing.is_empty() { "" } else { "id" };
        let (columns, mut packed) = (format!("{COLUMNS}, dataset"), Vec::new());
        for slice in entries.chunks(2048) {
            packed.clear();
            for entry in slice {
                pack_entry(entry, extent, &mut packed)?;
                Cell::Int(dataset).pack(&mut packed);
            }
            self.upsert_rows(
                "lazaret_entries",
                &columns,
                key,
                changing,
                &Cells(&packed).collect::<Vec<_>>(),
            )?;
        }
        Ok(())
    }

    pub fn delete_entries(&self, ids: &[i64]) -> Result<()> {
        self.delete_given(
            "lazaret_entries",
            "id",
            Given::new(&ids.iter().copied().map(Cell::Int).collect::<Vec<_>>(), 1),
        )
    }
}
