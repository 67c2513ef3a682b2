//! Reading a packet that has come back, in whatever shape upstream saved it.

use color_eyre::eyre::{Result, bail};

use crate::expectations::Input;
use crate::ledger::{Book, Selector};
use crate::model::Progress;
use crate::model::text::visible;
use crate::packet::{Token, guarded, own_column, unguarded};
use crate::source::{DropFile, Rows, TYPED_MARK, Table, Wanted, WrongShape};

/// One cell as it came back.
#[derive(Clone, Debug, Hash)]
pub struct Came {
    pub text: String,
    /// A workbook holds it as a number, a date or a truth value.
    pub is_typed: bool,
    /// It went out as text in a workbook and is text still, so nothing has converted it.
    pub is_intact: bool,
}

pub struct Row {
    pub line: u64,
    pub id: i64,
    pub token: Token,
    /// By the dataset's columns. `None` where the packet has lost the column.
    pub cells: Vec<Option<Came>>,
    pub raw: Option<Came>,
}

/// A line that names no entry, and why.
pub type Stray = (u64, &'static str);

pub struct Reader<'a> {
    book: &'a Book<'a>,
    file: &'a DropFile,
    input: Input,
    /// The dataset's columns, and then those for the entry, the token and the raw line.
    names: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn new(book: &'a Book, file: &'a DropFile, encoding: Option<&str>) -> Self {
        let (columns, trim) = (&book.dataset.columns, book.rulebook.expectations().input.trim);
        let ours = ["entry", "token", "raw"].map(|name| own_column(columns, name));
        let input = Input { encoding: encoding.map(Into::into), trim, marks_typed: true, ..Input::default() };
        Self { book, file, input, names: columns.iter().cloned().chain(ours).collect() }
    }

    fn open(&self) -> Result<Table> {
        let required = self.names[self.book.dataset.columns.len()..][..2].to_vec();
        let name = visible(self.file.name());
        match Table::open(self.file, &self.input, &Wanted { required, known: self.names.clone() }) {
            // A file with no header at all opens with just the required columns.
            Ok(table) if table.columns().len() <= 2 => bail!("{name} is empty. Ask for the packet again"),
            Err(error) if error.is::<WrongShape>() => {
                let fault = error.to_string();
                bail!(
                    "{name} is not a packet as `return` writes it: {}",
                    fault.split(". If ").next().unwrap_or(&fault)
                )
            }
            other => other.map_err(|error| error.wrap_err(format!("cannot read {name}"))),
        }
    }

    pub fn missing_columns(&self) -> Result<Vec<&'a String>> {
        let table = self.open()?;
        Ok(self.book.dataset.columns.iter().filter(|name| place_of(&table, name).is_none()).collect())
    }

    /// Hands over the rows in batches, in file order.
    pub fn scan(
        &self,
        progress: &Progress,
        mut each: impl FnMut(Vec<Row>, Vec<Stray>) -> Result<()>,
    ) -> Result<()> {
        let table = self.open()?;
        let places: Vec<Option<usize>> = self.names.iter().map(|name| place_of(&table, name)).collect();
        let is_workbook = self.file.is_workbook()?;
        let read = |rows: &Rows| {
            (0..rows.len()).filter_map(|row| read_row(rows, row, &places, is_workbook)).collect()
        };
        table.scan(
            progress,
            || read,
            |block: Vec<Result<Row, Stray>>| {
                let mut block = block.into_iter().peekable();
                while block.peek().is_some() {
                    let (mut rows, mut strays) = (Vec::new(), Vec::new());
                    for row in block.by_ref().take(Selector::BATCH) {
                        row.map_or_else(|stray| strays.push(stray), |row| rows.push(row));
                    }
                    each(rows, strays)?;
                }
                Ok(())
            },
        )
    }
}

/// A name such as `@timestamp` goes out guarded in a CSV, and a spreadsheet may or may not keep the guard.
fn place_of(table: &Table, name: &str) -> Option<usize> {
    let place = |name: &str| table.columns().iter().position(|column| column == name);
    place(&guarded(name)).or_else(|| place(name))
}

/// `None` for a row that upstream has emptied.
fn read_row(
    rows: &Rows,
    row: usize,
    places: &[Option<usize>],
    is_workbook: bool,
) -> Option<Result<Row, Stray>> {
    let line = rows.line(row);
    if let Some(raw) = rows.malformed(row) {
        return Some(Err(match str::from_utf8(raw) {
            Ok(_) => (line, "does not split into the packet's columns"),
            Err(_) => (line, "is not UTF-8 text. Name its encoding, as in --encoding windows-1252"),
        }));
    }
    let text = |place: &Option<usize>| place.map(|place| rows.cell(row, place));
    let (own, [id, token, raw]) = places.split_last_chunk()?;
    let is_blank = own.iter().chain([raw]).filter_map(text).all(str::is_empty);
    // A spreadsheet may have grouped the digits, or added places.
    let id = text(id)?.trim_end_matches(TYPED_MARK).trim();
    let id = [".00", ",00", ".0", ",0"].iter().find_map(|places| id.strip_suffix(places)).unwrap_or(id);
    let id = id.replace([',', '.', ' ', '\u{a0}', '\u{202f}'], "").parse().ok();
    let Some((id, token)) = id.zip(Token::parse(text(token)?.trim())) else {
        return (!is_blank)
            .then_some(Err((line, "has no entry number and token. A new row must come in a drop")));
    };
    let came = |place| {
        let text = text(place)?;
        let (text, is_typed) = text.strip_suffix(TYPED_MARK).map_or((text, false), |text| (text, true));
        Some(Came {
            text: if token.in_workbook { text } else { unguarded(text) }.into(),
            is_typed,
            is_intact: token.in_workbook && is_workbook && !is_typed,
        })
    };
    Some(Ok(Row { line, id, token, cells: own.iter().map(came).collect(), raw: came(raw) }))
}
