//! Which entries are on each pile in each state. A row holds 64 neighbouring ids as bits.

use std::collections::BTreeMap;

use color_eyre::eyre::Result;

use super::Store;
use super::driver::Given;
use super::piles::{code, pairs};
use super::reset::OF_PILES;
use super::row::Row;
use crate::model::{Cell, Cursor, State};

const BLOCK: i64 = 64;
const PLACE: &str = "pile, state, block";
/// SQLite allows 500 terms in a compound statement.
const MOST_LISTS: usize = 400;

#[derive(Clone, Copy, Debug)]
pub struct Listing {
    pub pile: i64,
    pub state: State,
    pub entry: i64,
}

/// A pile, a state and a block.
type Place = (i64, State, i64);

impl Listing {
    fn place(&self) -> Place {
        (self.pile, self.state, self.entry.div_euclid(BLOCK))
    }

    fn bit(&self) -> i64 {
        1 << self.entry.rem_euclid(BLOCK)
    }
}

fn cells((pile, state, block): Place) -> [Cell<'static>; 3] {
    [pile.into(), code(state), block.into()]
}

fn by_place(listings: &[Listing]) -> BTreeMap<Place, i64> {
    let mut blocks = foldhash::HashMap::default();
    listings.iter().for_each(|listing| *blocks.entry(listing.place()).or_default() |= listing.bit());
    blocks.into_iter().collect()
}

impl Store {
    /// One page of the ids on any of these piles in any of these states, in the cursor's direction.
    pub fn listed(&self, piles: &[i64], states: &[State], cursor: Cursor, limit: usize) -> Result<Vec<i64>> {
        let mut ids = Vec::new();
        for lists in pairs(piles, states).chunks(2 * MOST_LISTS) {
            ids.extend(self.merged(lists, cursor, limit)?);
        }
        ids.sort_by_key(|&id| if matches!(cursor, Cursor::After(_)) { id } else { -id });
        ids.dedup();
        ids.truncate(limit);
        Ok(ids)
    }

    /// At least `limit` ids, if these lists have so many. `lists` holds a pile and a state for each.
    fn merged(&self, lists: &[Cell], cursor: Cursor, limit: usize) -> Result<Vec<i64>> {
        let (from, beyond, direction, step) = match cursor {
            Cursor::After(id) => (id, ">=", "ASC", 1),
            Cursor::Before(id) => (id, "<=", "DESC", -1),
        };
        // More than one block of every list, so that the first block is always whole.
        let most = limit.min(1 << 20) + lists.len();
        let order = format!("ORDER BY block {direction} LIMIT {most}");
        let mut list = format!(
            "SELECT block, entries FROM lazaret_listings WHERE pile = ? AND state = ? AND block {beyond} ?"
        );
        if self.driver.is_remote() {
            // SQLite merges the lists as it reads them. A server would first read each to its end.
            list = format!("SELECT * FROM ({list} {order}) AS list");
        }
        let sql = format!("{} {order}", vec![list; lists.len() / 2].join(" UNION ALL "));

        let (mut ids, mut next) = (Vec::new(), Some(from.div_euclid(BLOCK)));
        while let Some(start) = next.filter(|_| ids.len() < limit) {
            let parameters: Vec<Cell> =
                lists.chunks(2).flat_map(|pair| [pair[0], pair[1], start.into()]).collect();
            let rows = self.all(&sql, &parameters, |row| Ok((row.int()?, row.int()?)))?;
            next = rows.get(most - 1).map(|&(cut_short, _)| cut_short);
            for rows in rows.chunk_by(|one, other| one.0 == other.0) {
                let (block, bits) = (rows[0].0, rows.iter().fold(0, |all, (_, bits)| all | bits));
                if Some(block) == next || ids.len() >= limit {
                    break;
                }
                let members = (0..BLOCK).filter(|bit| bits >> bit & 1 == 1).map(|bit| block * BLOCK + bit);
                ids.extend(members.filter(|id| id.cmp(&from) as i64 == step));
            }
        }
        Ok(ids)
    }

    fn stored_blocks(&self, places: impl Iterator<Item = Place>) -> Result<BTreeMap<Place, i64>> {
        let (wanted, mut blocks) = (places.flat_map(cells).collect::<Vec<_>>(), BTreeMap::new());
        let probe =
            "CROSS JOIN lazaret_listings WHERE pile = column1 AND state = column2 AND block = column3";
        let select = format!("SELECT {PLACE}, entries FROM");
        self.with_given([&select, probe], Given::new(&wanted, 3), &[], &mut |cells| {
            let mut row = Row::new(cells);
            blocks.insert((row.int()?, row.state()?, row.int()?), row.int()?);
            Ok(())
        })?;
        Ok(blocks)
    }

    pub fn move_listings(&self, removed: &[Listing], added: &[Listing]) -> Result<()> {
        let (removed, added) = (by_place(removed), by_place(added));
        let mut blocks = self.stored_blocks(removed.keys().chain(added.keys()).copied())?;
        removed.into_iter().for_each(|(place, bits)| *blocks.entry(place).or_default() &= !bits);
        added.into_iter().for_each(|(place, bits)| *blocks.entry(place).or_default() |= bits);
        let (mut emptied, mut kept) = (Vec::new(), Vec::new());
        for (place, bits) in blocks {
            match bits {
                0 => emptied.extend(cells(place)),
                _ => kept.extend(cells(place).into_iter().chain([bits.into()])),
            }
        }
        self.delete_given("lazaret_listings", PLACE, Given::new(&emptied, 3))?;
        self.upsert_rows("lazaret_listings", &format!("{PLACE}, entries"), PLACE, "entries", &kept)
    }

    pub fn count_listings(&self, dataset: i64) -> Result<u64> {
        let (sql, mut count) = (format!("SELECT entries FROM lazaret_listings WHERE {OF_PILES}"), 0);
        self.driver.query(&sql, &[dataset.into()], &mut |cells| {
            count += u64::from(Row::new(cells).int()?.count_ones());
            Ok(())
        })?;
        Ok(count)
    }

    /// The entry of each of these listings that is not stored.
    pub fn unlisted(&self, listings: &[Listing]) -> Result<Vec<i64>> {
        let stored = self.stored_blocks(by_place(listings).into_keys())?;
        let is_lacking =
            |listing: &&Listing| stored.get(&listing.place()).is_none_or(|bits| bits & listing.bit() == 0);
        Ok(listings.iter().filter(is_lacking).map(|listing| listing.entry).collect())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::store::Access;

    #[test]
    fn every_page_agrees_with_a_plain_set() {
        let store = Store::open("", Access::Rehearse, None).unwrap();
        let (mut random, mut model) = (fastrand::Rng::with_seed(5), BTreeSet::new());
        for round in 0..200 {
            let spread = [70, 700, 70_000][round % 3];
            let mut listing = |_| Listing {
                pile: random.i64(1..5),
                state: State::ALL[random.usize(..2)],
                entry: random.i64(1..spread),
            };
            let (removed, added): (Vec<_>, Vec<_>) =
                ((0..60).map(&mut listing).collect(), (0..30).map(&mut listing).collect());
            store.move_listings(&removed, &added).unwrap();
            removed.iter().for_each(|each| _ = model.remove(&(each.entry, each.pile, each.state)));
            model.extend(added.iter().map(|each| (each.entry, each.pile, each.state)));

            let (piles, states) = (&[1, 2, 3][..random.usize(1..4)], &State::ALL[..random.usize(1..3)]);
            let mut ids: Vec<i64> = (model.iter())
                .filter(|(_, pile, state)| piles.contains(pile) && states.contains(state))
                .map(|&(entry, ..)| entry)
                .collect();
            ids.dedup();
            let (from, limit) = (random.i64(0..spread), random.usize(1..90));
            let after: Vec<i64> = ids.iter().copied().filter(|&id| id > from).take(limit).collect();
            let before: Vec<i64> = ids.iter().rev().copied().filter(|&id| id < from).take(limit).collect();
            assert_eq!(store.listed(piles, states, Cursor::After(from), limit).unwrap(), after);
            assert_eq!(store.listed(piles, states, Cursor::Before(from), limit).unwrap(), before);
        }
    }
}
