//! Natural keys as bytes that sort as the database sorts their values.
//!
//! Each part ends itself, so (`4`, `56`) and (`45`, `6`) never meet.

use std::cmp::Ordering;

use xxhash_rust::xxh3::xxh3_128;

use super::{Body, Cell};

/// PostgreSQL cannot index a longer one.
pub const LONGEST_KEY: usize = 2000;

const INT: u8 = 1;
const REAL: u8 = 2;
const TEXT: u8 = 3;
const UNREADABLE: u8 = 0xff;
const SIGN: u64 = 1 << 63;
const SEQ_LENGTH: usize = 9;
const HASH_LENGTH: usize = 16;

/// Text parts hold no NUL: the rules never pass one.
#[inline]
pub fn push_part(part: Cell, key: &mut Vec<u8>) {
    let (tag, word) = match part {
        Cell::Int(number) => (INT, number as u64 ^ SIGN),
        Cell::Real(number) => (REAL, if number < 0.0 { !number.to_bits() } else { number.to_bits() | SIGN }),
        _ => {
            key.push(TEXT);
            key.extend_from_slice(part.as_bytes().unwrap_or_default());
            return key.push(0);
        }
    };
    key.push(tag);
    key.extend_from_slice(&word.to_be_bytes());
}

/// The order of bytes. Keys are short, and a call to `memcmp` costs more than comparing them here.
#[inline]
pub fn compare(mut one: &[u8], mut other: &[u8]) -> Ordering {
    let word = |bytes: &[u8; 8]| u64::from_be_bytes(*bytes);
    let last_words = one.last_chunk().zip(other.last_chunk()).filter(|_| one.len() == other.len());
    while let Some(((a, one_rest), (b, other_rest))) = one.split_first_chunk().zip(other.split_first_chunk())
    {
        if a != b {
            return word(a).cmp(&word(b));
        }
        (one, other) = (one_rest, other_rest);
    }
    last_words.map_or_else(|| one.cmp(other), |(a, b)| word(a).cmp(&word(b)))
}

pub fn parts(mut key: &[u8]) -> impl Iterator<Item = Cell<'_>> {
    std::iter::from_fn(move || {
        let tag = *key.split_off_first()?;
        if tag == TEXT {
            let text = key.split_off(..memchr::memchr(0, key)?)?;
            key = &key[1..];
            return Some(Cell::Text(text));
        }
        let word = u64::from_be_bytes(key.split_off(..8)?.try_into().ok()?);
        match tag {
            INT => Some(Cell::Int((word ^ SIGN) as i64)),
            REAL => Some(Cell::Real(f64::from_bits(if word & SIGN == 0 { !word } else { word ^ SIGN }))),
            _ => None,
        }
    })
}

/// Stands in for the key of a row that has none, so that its copies still sort together.
pub fn push_unreadable(original: &Body, key: &mut Vec<u8>) {
    key.push(UNREADABLE);
    key.extend_from_slice(&hash(original));
}

#[inline]
pub fn is_readable(key: &[u8]) -> bool {
    key.first().is_some_and(|&tag| tag != UNREADABLE)
}

/// Splits a key that ends in `_seq` into the part that the drop carried and that number.
pub fn split_seq(key: &[u8]) -> (&[u8], Option<i64>) {
    let (natural, seq) = key.split_at(key.len().saturating_sub(SEQ_LENGTH));
    (natural, parts(seq).next().and_then(Cell::as_int))
}

/// What makes a row the same row when it comes again: its key, then a hash of its original values.
/// Identities sort by key, so one index finds an entry by either.
pub fn identity(key: &[u8], original: &Body) -> Vec<u8> {
    [key, &[0], &hash(original)].concat()
}

pub fn of_identity(identity: &[u8]) -> &[u8] {
    &identity[..identity.len().saturating_sub(HASH_LENGTH + 1)]
}

/// The first bytes that sort after every identity of `key`.
pub fn after_identities(key: &[u8]) -> Vec<u8> {
    [key, &[1]].concat()
}

/// Empty fields are left out, so that a feed which gains an empty column keeps its identities.
fn hash(original: &Body) -> [u8; HASH_LENGTH] {
    let mut bytes = Vec::with_capacity(256);
    match original {
        Body::Fields(fields) => {
            for (column, field) in fields.iter().enumerate() {
                if let Some(text) = field.filter(|text| !text.is_empty()) {
                    bytes.extend_from_slice(&(column as u16).to_le_bytes());
                    Cell::from(text).pack(&mut bytes);
                }
            }
        }
        Body::Raw(line) => Cell::Blob(line).pack(&mut bytes),
        Body::Pruned => {}
    }
    xxh3_128(&bytes).to_be_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(cells: &[Cell]) -> Vec<u8> {
        let mut key = Vec::new();
        cells.iter().for_each(|&cell| push_part(cell, &mut key));
        key
    }

    #[test]
    fn keys_sort_by_value_and_read_back() {
        let ascending: [&[Cell]; 9] = [
            &[Cell::Int(i64::MIN)],
            &[Cell::Int(-1)],
            &[Cell::Int(256)],
            &[Cell::Real(-2.5)],
            &[Cell::Real(-0.5)],
            &[Cell::Real(0.0)],
            &[Cell::Real(10.0)],
            &["4".into(), "56".into()],
            &["45".into(), "6".into()],
        ];
        assert!(ascending.map(key).is_sorted_by(|a, b| a < b));
        for (a, b) in ascending.iter().flat_map(|a| ascending.map(|b| (key(a), key(b)))) {
            assert_eq!(compare(&a, &b), a.cmp(&b));
        }
        for cells in ascending {
            assert_eq!(parts(&key(cells)).collect::<Vec<_>>(), cells);
        }
    }
}
