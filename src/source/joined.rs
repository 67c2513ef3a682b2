//! The later headers of tables that were joined, as by `cat *.csv` or by pasting one below another.

use std::sync::Arc;

use color_eyre::eyre::Result;

use super::Rows;
use super::header::{self, Wanted, WrongShape};
use super::parallel::{Block, Reader};
use crate::model::text::grouped;

/// A reader that watches for the header whose cells are `written`, one for each column.
pub fn watching(reader: impl Reader + 'static, written: Vec<String>, wanted: &Wanted) -> Box<dyn Reader> {
    Box::new(Watching(reader, LaterHeaders::new(written, &wanted.required).into()))
}

struct Watching<R>(R, Arc<LaterHeaders>);

impl<R: Reader> Reader for Watching<R> {
    fn next(&mut self, rows: &mut Rows) -> Result<Option<Block>> {
        let Some(Block { steps, parse }) = self.0.next(rows)? else { return Ok(None) };
        let headers = self.1.clone();
        let parse = Box::new(move |rows: &mut Rows| {
            parse(rows)?;
            Ok(headers.leave_out(rows)?)
        });
        Ok(Some(Block { steps, parse }))
    }

    fn steps(&self) -> u64 {
        self.0.steps()
    }
}

struct LaterHeaders {
    /// The first header's cells.
    written: Vec<String>,
    wanted: Wanted,
    /// The bytes with which a name may start, and end. They rule out nearly every row at a glance.
    edges: [[bool; 256]; 2],
}

impl LaterHeaders {
    fn new(written: Vec<String>, required: &[String]) -> Self {
        let known: Vec<String> = written.iter().filter(|name| !name.is_empty()).cloned().collect();
        let mut edges = [[false; 256]; 2];
        for name in known.iter().flat_map(|name| [name.clone(), name.to_lowercase(), name.to_uppercase()]) {
            edges[0][usize::from(name.as_bytes()[0])] = true;
            edges[1][usize::from(name.as_bytes()[name.len() - 1])] = true;
        }
        let required = if required.is_empty() { known.clone() } else { required.to_vec() };
        Self { written, wanted: Wanted { required, known }, edges }
    }

    /// Removes the rows that repeat the header. One that differs from it would put values in the wrong columns.
    fn leave_out(&self, rows: &mut Rows) -> Result<(), WrongShape> {
        if self.wanted.known.len() < 2 {
            return Ok(());
        }
        let mut repeats = Vec::new();
        let starts = rows.column(0).zip(rows.column(1)).enumerate();
        for (row, _) in
            starts.filter(|(_, (first, second))| self.may_be_name(first) || self.may_be_name(second))
        {
            let cells = (0..self.written.len()).map(|column| bare(rows.cell(row, column)));
            let names = cells.clone().filter(|cell| self.may_be_name(cell)).count();
            if 2 * names <= self.wanted.known.len() {
                continue;
            }
            let cells: Vec<String> = cells.map(String::from).collect();
            if header::repeats(&cells, &self.written[..header::extent(&self.written)]) {
                repeats.push(rows.line(row));
            } else if self.wanted.is_mostly_named_by(&cells) {
                return Err(WrongShape(format!(
                    "line {} is a second header, with other columns than the first or in another order. \
                     Load the tables that were joined one by one",
                    grouped(rows.line(row))
                )));
            }
        }
        if !repeats.is_empty() {
            rows.leave_out(&repeats);
        }
        Ok(())
    }

    #[inline]
    fn may_be_name(&self, cell: &str) -> bool {
        let bytes = cell.as_bytes().trim_ascii();
        let ends = bytes.first().zip(bytes.last());
        ends.is_some_and(|(&first, &last)| {
            self.edges[0][usize::from(first)] && self.edges[1][usize::from(last)]
        })
    }
}

/// The next file's byte-order mark hides the quotes of its first cell.
fn bare(cell: &str) -> &str {
    cell.strip_prefix('\u{feff}').map_or(cell, |rest| rest.trim_matches('"'))
}
