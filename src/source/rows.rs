//! One block of rows, flat and reused, and what every format does to a cell's text.

use std::borrow::Cow;
use std::ops::Range;

use indexmap::IndexSet;
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// Where a cell or a line is in [`Rows::text`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

#[derive(Clone, Copy, Debug)]
struct Row {
    line: u64,
    first_cell: usize,
    /// Empty unless the row is malformed.
    raw: Span,
}

/// Cells are unquoted, trimmed and in NFC. Those of a malformed row are empty.
#[derive(Debug, Default)]
pub struct Rows {
    pub(super) text: Vec<u8>,
    pub(super) index: Index,
}

/// Apart from the text, so that a parser can read the one while it writes the other.
#[derive(Debug, Default)]
pub struct Index {
    /// Once its row is pushed, each must cover valid UTF-8.
    pub cells: Vec<Span>,
    /// Fields or sheet positions that have a value and no column yet.
    pub strangers: IndexSet<String>,
    has_nul: bool,
    rows: Vec<Row>,
    /// Cells that differ from their bytes in the text. [`Rows::finish`] appends them to it.
    rewritten: Vec<u8>,
    text_length: usize,
}

impl Rows {
    pub fn len(&self) -> usize {
        self.index.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.index.rows.is_empty()
    }

    /// The line on which an editor or a spreadsheet shows the row's start.
    #[inline]
    pub fn line(&self, row: usize) -> u64 {
        self.index.rows[row].line
    }

    /// The bytes of a row that could not be split into cells.
    #[inline]
    pub fn malformed(&self, row: usize) -> Option<&[u8]> {
        let raw = self.index.rows[row].raw;
        (!raw.is_empty()).then(|| &self.text[raw.range()])
    }

    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> &str {
        self.text_at(self.index.cells[self.index.rows[row].first_cell + column])
    }

    /// One column's cells, from the first row on.
    #[inline]
    pub fn column(&self, column: usize) -> impl Iterator<Item = &str> {
        let cells = self.index.cells.get(column..).unwrap_or_default();
        self.index.rows.iter().map(move |row| self.text_at(cells[row.first_cell]))
    }

    #[inline(always)]
    fn text_at(&self, cell: Span) -> &str {
        let bytes = &self.text[cell.range()];
        debug_assert!(str::from_utf8(bytes).is_ok());
        // SAFETY: the parsers validate their text, and cut cells only at the edges of characters.
        unsafe { str::from_utf8_unchecked(bytes) }
    }

    /// Whether any cell of the block may hold a NUL.
    pub fn has_nul(&self) -> bool {
        self.index.has_nul
    }

    /// Forgets the previous block's rows, to index the text that is here now.
    pub(super) fn begin(&mut self, width: usize) -> (&[u8], &mut Index) {
        let index = &mut self.index;
        index.rows.clear();
        index.rewritten.clear();
        index.strangers.clear();
        index.cells.clear();
        // The cells that all malformed rows share.
        index.cells.resize(width, Span::default());
        index.text_length = self.text.len();
        (&self.text, index)
    }

    /// Removes the rows that start on these lines, which are in order.
    pub(super) fn leave_out(&mut self, lines: &[u64]) {
        self.index.rows.retain(|row| lines.binary_search(&row.line).is_err());
    }

    pub(super) fn finish(&mut self) {
        self.text.extend_from_slice(&self.index.rewritten);
        self.index.has_nul = memchr::memchr(0, &self.text).is_some();
    }
}

impl Index {
    #[inline]
    pub fn push_row(&mut self, line: u64, first_cell: usize) {
        self.rows.push(Row { line, first_cell, raw: Span::default() });
    }

    pub fn push_malformed(&mut self, line: u64, raw: Span) {
        self.rows.push(Row { line, first_cell: 0, raw });
    }

    /// Keeps text that the block does not hold.
    pub fn store(&mut self, text: &str) -> Span {
        let start = self.text_length + self.rewritten.len();
        self.rewritten.extend_from_slice(text.as_bytes());
        Span::new(start, start + text.len())
    }

    pub fn store_with_decimal_comma(&mut self, number: &str) -> Span {
        let start = self.rewritten.len();
        let span = self.store(number);
        super::typed::use_decimal_comma(&mut self.rewritten[start..]);
        span
    }

    /// The place of `cell`: where it already is, if it is a part of the block's `text`.
    #[inline]
    pub fn place(&mut self, text: &[u8], cell: &str) -> Span {
        let start = cell.as_ptr().addr().wrapping_sub(text.as_ptr().addr());
        if start < text.len() { Span::new(start, start + cell.len()) } else { self.store(cell) }
    }
}

/// A cell as rules and keys see it.
pub fn tidy(cell: &str, trim: bool) -> Cow<'_, str> {
    let cell = if trim { cell.trim() } else { cell };
    if is_composed(cell) { Cow::Borrowed(cell) } else { Cow::Owned(cell.nfc().collect()) }
}

pub fn is_composed(text: &str) -> bool {
    text.is_ascii() || text.chars().all(never_composes) || is_nfc(text)
}

/// Latin, Cyrillic, kana, Han and Hangul letters that NFC always leaves alone; this spares two table lookups each.
fn never_composes(character: char) -> bool {
    matches!(character,
        ..'\u{300}' | '\u{ac00}'..='\u{d7a3}' | '\u{400}'..='\u{482}' | '\u{3041}'..='\u{3096}'
        | '\u{30a0}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// Whether a cell that starts or ends with this byte surely needs no trimming there.
#[inline]
pub fn is_firm_edge(byte: u8) -> bool {
    byte as i8 > b' ' as i8
}

#[cfg(test)]
mod tests {
    use unicode_normalization::char::canonical_combining_class;
    use unicode_normalization::{IsNormalized, is_nfc_quick};

    use super::*;

    #[test]
    fn the_shortcut_agrees_with_the_unicode_tables() {
        for character in ('\0'..='\u{ffff}').filter(|&character| never_composes(character)) {
            assert_eq!(is_nfc_quick([character].into_iter()), IsNormalized::Yes, "{character:?}");
            assert_eq!(canonical_combining_class(character), 0, "{character:?}");
        }
    }
}
