//! Piles, and their stored counts.

use color_eyre::eyre::Result;
use rust_decimal::Decimal;

use super::Store;
use super::driver::Given;
use super::row::Row;
use crate::model::{Cell, Pile, State};

const PILE_COLUMNS: &str = "id, rule, cause, label, column_name, first_run";
pub const COUNT_COLUMNS: &str = "pile, state, call, entries, amount";

/// The entries of one pile and state that arrived in one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count {
    pub pile: i64,
    pub state: State,
    /// [`Count::TOTAL`] for all calls together.
    pub call: i64,
    pub entries: i64,
    pub amount: Decimal,
}

impl Count {
    pub const TOTAL: i64 = 0;

    fn place(&self) -> [Cell<'static>; 3] {
        [self.pile.into(), code(self.state), self.call.into()]
    }
}

pub fn code(state: State) -> Cell<'static> {
    Cell::Int(state as i64)
}

fn read_pile(row: &mut Row) -> Result<Pile> {
    Ok(Pile {
        id: row.int()?,
        rule: row.text()?,
        cause: row.text()?,
        label: row.text()?,
        column: row.maybe_text(),
        first_run: row.int()?,
    })
}

pub fn read_count(row: &mut Row) -> Result<Count> {
    Ok(Count {
        pile: row.int()?,
        state: row.state()?,
        call: row.int()?,
        entries: row.int()?,
        amount: row.parsed()?,
    })
}

pub fn pairs(piles: &[i64], states: &[State]) -> Vec<Cell<'static>> {
    piles.iter().flat_map(|&pile| states.iter().flat_map(move |&state| [pile.into(), code(state)])).collect()
}

impl Store {
    /// The dataset's own pile and those of its rules; with `causes`, all of them.
    pub fn piles(&self, dataset: i64, causes: bool) -> Result<Vec<Pile>> {
        let only_rules = if causes { "" } else { "AND cause = ''" };
        self.all(
            &format!("SELECT {PILE_COLUMNS} FROM lazaret_piles WHERE dataset = ? {only_rules}"),
            &[dataset.into()],
            read_pile,
        )
    }

    pub fn save_piles<'a>(&self, dataset: i64, piles: impl Iterator<Item = &'a Pile>) -> Result<()> {
        let row = |pile: &'a Pile| {
            let Pile { id, rule, cause, label, column, first_run } = pile;
            [
                (*id).into(),
                rule.into(),
                cause.into(),
                label.into(),
                column.as_ref().into(),
                (*first_run).into(),
                dataset.into(),
            ]
        };
        let (columns, cells) =
            (format!("{PILE_COLUMNS}, dataset"), piles.flat_map(row).collect::<Vec<Cell>>());
        self.upsert_rows("lazaret_piles", &columns, "dataset, cause, rule", "label, first_run", &cells)
    }

    fn counts_wanted(&self, condition: &str, wanted: Given, parameters: &[Cell]) -> Result<Vec<Count>> {
        let before = format!("SELECT {COUNT_COLUMNS} FROM");
        let after =
            format!("CROSS JOIN lazaret_counts WHERE pile = column1 AND state = column2 AND {condition}");
        let mut found = Vec::new();
        let each = &mut |cells: &[Cell]| read_count(&mut Row::new(cells)).map(|count| found.push(count));
        self.with_given([&before, &after], wanted, parameters, each)?;
        Ok(found)
    }

    /// The counts of the calls from `first_call` to `last_call`.
    pub fn counts(
        &self,
        piles: &[i64],
        states: &[State],
        first_call: i64,
        last_call: i64,
    ) -> Result<Vec<Count>> {
        self.counts_wanted(
            "call BETWEEN ? AND ?",
            Given::new(&pairs(piles, states), 2),
            &[first_call.into(), last_call.into()],
        )
    }

    /// For each pile and state, the count of the earliest call that still has entries there.
    pub fn oldest_counts(&self, piles: &[i64], states: &[State]) -> Result<Vec<Count>> {
        let earliest = "call = (SELECT min(call) FROM lazaret_counts WHERE pile = column1 AND state = column2 AND call > 0)";
        self.counts_wanted(earliest, Given::new(&pairs(piles, states), 2), &[])
    }

    /// What is stored in the places of these counts.
    pub fn counts_at(&self, places: &[Count]) -> Result<Vec<Count>> {
        self.counts_wanted(
            "call = column3",
            Given::new(&places.iter().flat_map(Count::place).collect::<Vec<_>>(), 3),
            &[],
        )
    }

    /// A count of no entries is removed.
    pub fn save_counts(&self, counts: &[Count]) -> Result<()> {
        let (empty, kept): (Vec<&Count>, Vec<&Count>) = counts.iter().partition(|count| count.entries == 0);
        let places: Vec<Cell> = empty.into_iter().flat_map(Count::place).collect();
        self.delete_given("lazaret_counts", "pile, state, call", Given::new(&places, 3))?;
        let amounts: Vec<String> = kept.iter().map(|count| count.amount.normalize().to_string()).collect();
        let rows = kept.iter().zip(&amounts);
        let cells = rows.flat_map(|(count, amount)| {
            count.place().into_iter().chain([count.entries.into(), amount.into()])
        });
        self.upsert_rows(
            "lazaret_counts",
            COUNT_COLUMNS,
            "pile, state, call",
            "entries, amount",
            &cells.collect::<Vec<_>>(),
        )
    }
}
