//! One frame being drawn.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::style::{Modifier, Style};
use ratatui::widgets::{Block, BorderType, Widget};
use unicode_width::UnicodeWidthStr;

use super::{Text, width_of};
use crate::tui::actions::Command;
use crate::tui::theme::{Theme, Tone};

/// Between headings in a border. The border shows through a wider one.
const WIDEST_GAP: usize = 12;

/// What a frame holds besides its cells.
#[derive(Default)]
pub struct Marks {
    /// Where the terminal's own cursor goes, which is where an input method composes.
    pub caret: Option<Position>,
    /// The lines of the focused list, which the terminal may be able to scroll.
    pub scrolling: Option<Range<u16>>,
    /// What a click does, topmost last.
    pub targets: Vec<(Rect, Command)>,
}

/// The cell to the right of a wide glyph holds an empty symbol.
pub struct Canvas<'a> {
    buffer: &'a mut Buffer,
    theme: &'a Theme,
    pub marks: Marks,
}

pub fn split_top(area: Rect, height: usize) -> (Rect, Rect) {
    let height = height.min(area.height.into()) as u16;
    (Rect { height, ..area }, Rect { y: area.y + height, height: area.height - height, ..area })
}

pub fn split_bottom(area: Rect, height: usize) -> (Rect, Rect) {
    split_top(area, usize::from(area.height).saturating_sub(height))
}

pub fn split_left(area: Rect, width: usize) -> (Rect, Rect) {
    let width = width.min(area.width.into()) as u16;
    (Rect { width, ..area }, Rect { x: area.x + width, width: area.width - width, ..area })
}

impl<'a> Canvas<'a> {
    pub fn new(buffer: &'a mut Buffer, theme: &'a Theme) -> Self {
        buffer.set_style(buffer.area, theme.style(Tone::Text));
        Self { buffer, theme, marks: Marks::default() }
    }

    fn put(&mut self, x: u16, y: u16, symbol: &str, style: Style) {
        let area = self.buffer.area;
        let end = x.saturating_add(width_of(symbol) as u16);
        if end > area.right() || y >= area.bottom() {
            return;
        }
        // Covering half of a wide glyph blanks its other half.
        for before in (0..x).rev().take(if self.buffer[(x, y)].symbol().is_empty() { usize::MAX } else { 0 })
        {
            let was_its_start = !self.buffer[(before, y)].symbol().is_empty();
            self.buffer[(before, y)].set_symbol(" ");
            if was_its_start {
                break;
            }
        }
        for after in end..area.right() {
            if !self.buffer[(after, y)].symbol().is_empty() {
                break;
            }
            self.buffer[(after, y)].set_symbol(" ");
        }
        for column in x..end {
            let cell = &mut self.buffer[(column, y)];
            cell.reset();
            cell.set_symbol(if column == x { symbol } else { "" }).set_style(style);
        }
    }

    fn style(&self, tone: Tone) -> Style {
        self.theme.style(Tone::Text).patch(self.theme.style(tone))
    }

    pub fn clear(&mut self, area: Rect) {
        area.positions().for_each(|at| self.put(at.x, at.y, " ", self.style(Tone::Text)));
    }

    /// On the first line of `area`, cut to its width.
    pub fn text(&mut self, area: Rect, text: &Text) {
        if area.is_empty() {
            return;
        }
        let mut x = area.x;
        for (grapheme, tone) in text.clone().cut(area.width.into()).graphemes() {
            match grapheme.width() {
                // A combining mark with nothing to combine with.
                0 => self.put(x, area.y, &format!("◌{grapheme}"), self.style(tone)),
                _ => self.put(x, area.y, grapheme, self.style(tone)),
            }
            x += width_of(grapheme) as u16;
        }
    }

    pub fn text_right(&mut self, area: Rect, text: &Text) {
        self.text(split_left(area, usize::from(area.width).saturating_sub(text.width())).1, text);
    }

    pub fn lines(&mut self, area: Rect, lines: &[Text]) {
        area.rows().zip(lines).for_each(|(row, line)| self.text(row, line));
    }

    /// What an empty pane says.
    pub fn placeholder(&mut self, area: Rect, message: &str) {
        let area = area.inner(Margin::new(1, 0));
        self.lines(area, &Text::paragraphs(message, Tone::Muted, area.width.into()));
    }

    /// Lays the cursor's style over a line.
    pub fn highlight(&mut self, row: Rect, focused: bool) {
        let mut style = self.theme.style(if focused { Tone::Cursor } else { Tone::IdleCursor });
        if style.add_modifier.contains(Modifier::REVERSED) {
            // Reversed, each colour would become a block of its own.
            style.fg = style.fg.or(self.theme.style(Tone::Text).fg).or(Some(Default::default()));
        }
        // What is muted would be lost on the cursor's background.
        let (muted, text) = (self.theme.style(Tone::Muted).fg, self.theme.style(Tone::Text).fg);
        for at in row.intersection(self.buffer.area).positions() {
            let cell = &mut self.buffer[at];
            if Some(cell.fg) == muted {
                cell.fg = text.unwrap_or_default();
            }
            cell.set_style(style.remove_modifier(Modifier::DIM));
        }
    }

    /// Draws a border with a title and a note in it, and returns the inside.
    pub fn pane(&mut self, area: Rect, title: Text, note: Text, focused: bool) -> Rect {
        let style = self.theme.style(if focused { Tone::Focus } else { Tone::Border });
        Block::bordered().border_type(BorderType::Rounded).border_style(style).render(area, self.buffer);
        let edge = area.inner(Margin::new(1, 0));
        let width = usize::from(edge.width);
        let spaced = |text: Text| Text::plain(" ").then(text).gap(1);
        let note = note.shortened(width.saturating_sub(title.width() + 5).max(width / 2));
        let room = width.saturating_sub(if note.width() > 0 { note.width() + 5 } else { 2 });
        if title.width() > 0 {
            self.text(edge, &spaced(title.shortened(room)));
        }
        if note.width() > 0 {
            self.text_right(edge, &spaced(note));
        }
        area.inner(Margin::new(1, 1))
    }

    /// Writes a table's headings into the top border of its pane, which saves a line.
    pub fn headings_in_border(&mut self, inside: Rect, headings: &Text) {
        let graphemes: Vec<_> = headings.graphemes().collect();
        let mut x = inside.x;
        for run in graphemes.chunk_by(|one, next| one.0 == " " && next.0 == " ") {
            for (at, (grapheme, tone)) in run.iter().enumerate() {
                let shows_border = run.len() > WIDEST_GAP && at > 0 && at + 1 < run.len();
                if x < inside.right() && !inside.is_empty() && !shows_border {
                    self.put(x, inside.y - 1, grapheme, self.style(*tone));
                }
                x += width_of(grapheme) as u16;
            }
        }
    }

    /// Clears and frames a dialog, and returns its inside. Only it takes clicks.
    /// It hangs from a fixed line, so that it can grow without moving.
    pub fn dialog(&mut self, within: Rect, inner_size: (usize, usize), title: Text, note: Text) -> Rect {
        // A sliver of what lies behind would only look like a second border.
        let fit = |wanted: usize, room: u16, sliver: usize| {
            if wanted + sliver > room.into() { room } else { wanted as u16 }
        };
        let (width, height) =
            (fit(inner_size.0 + 4, within.width, 24), fit(inner_size.1 + 2, within.height, 0));
        let area = Rect::new(
            within.x + (within.width - width) / 2,
            within.y + (within.height - height).min(within.height / 7),
            width,
            height,
        );
        self.marks = Marks::default();
        self.buffer.set_style(
            within,
            self.theme.style(Tone::Border).remove_modifier(Modifier::all() - Modifier::DIM),
        );
        self.clear(area.outer(Margin::new(1, 0)).intersection(within));
        self.pane(area, title, note, true).inner(Margin::new(1, 0))
    }

    pub fn caret(&mut self, row: Rect, column: usize) {
        if column < row.width.into() && !row.is_empty() {
            self.marks.caret = Some(Position::new(row.x + column as u16, row.y));
        }
    }
}
