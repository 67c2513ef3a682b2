//! Turns one frame into the next with few bytes: nothing for an unchanged frame, and never a clear.

use std::fmt::Write;
use std::ops::Range;

use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::Position;

use super::pen::Pen;
use crate::tui::draw::Marks;

/// Below this many bytes, trying to scroll is not worth the time.
const CHEAP: usize = 500;
/// About how many bytes it takes to move the cursor.
const MOVE: usize = 6;

#[derive(Default)]
pub struct Painter {
    shown: Buffer,
    caret: Option<Position>,
}

impl Painter {
    pub fn paint(&mut self, next: Buffer, marks: &Marks) -> String {
        let is_first = self.shown.area != next.area;
        if is_first {
            self.shown = Buffer::filled(next.area, unknown());
        }
        let mut bytes = difference(&self.shown, &next);
        if let Some(lines) = marks.scrolling.clone().filter(|lines| lines.len() > 1 && !is_first)
            && bytes.len() > CHEAP
        {
            let scrolled = [true, false].map(|up| self.scrolled(&lines, up, &next));
            bytes = scrolled.into_iter().chain([bytes]).min_by_key(String::len).unwrap_or_default();
        }
        if is_first || !bytes.is_empty() || marks.caret != self.caret {
            if is_first || self.caret.is_some() {
                bytes.insert_str(0, "\x1b[?25l");
            }
            if let Some(Position { x, y }) = marks.caret {
                let _ = write!(bytes, "\x1b[{};{}H\x1b[?25h", y + 1, x + 1);
            }
            // A synchronized update: a frame that a slow link delivers in pieces still appears at once.
            bytes = format!("\x1b[?2026h{bytes}\x1b[?2026l");
        }
        (self.shown, self.caret) = (next, marks.caret);
        bytes
    }

    /// Has the terminal move some of `lines` by one, then mends what still differs.
    fn scrolled(&self, lines: &Range<u16>, up: bool, next: &Buffer) -> String {
        let width = usize::from(next.area.width);
        let Range { start, end } = self.worth_scrolling(lines.start.into()..lines.end.into(), up, next);
        let mut moved = self.shown.clone();
        let region = &mut moved.content[start * width..end * width];
        let (edge, step) = if up {
            region[..width].fill(Cell::EMPTY);
            region.rotate_left(width);
            (end, "\n")
        } else {
            region.rotate_right(width);
            region[..width].fill(Cell::EMPTY);
            (start + 1, "\x1bM")
        };
        format!("\x1b[{};{end}r\x1b[{edge}H{step}\x1b[r{}", start + 1, difference(&moved, next))
    }

    /// A terminal scrolls whole lines, so beside a pane that stays, it may be cheaper to write the list again.
    fn worth_scrolling(&self, lines: Range<usize>, up: bool, next: &Buffer) -> Range<usize> {
        let width = usize::from(next.area.width);
        let cost = |old: &[Cell], y: usize| {
            let new = &next.content[y * width..][..width];
            let columns = stale_columns(old, new);
            let moves = columns.chunk_by(|one, next| next - one < 4).count();
            (columns.iter().map(|&x| new[x].symbol().len()).sum::<usize>() + MOVE * moves) as isize
        };
        let shown = |y: usize| &self.shown.content[y * width..][..width];
        let blank = vec![Cell::EMPTY; width];
        let savings = lines.clone().map(|y| {
            let source = if up { (y + 1).min(lines.end - 1) } else { y.max(lines.start + 1) - 1 };
            let in_place = cost(shown(y), y);
            (in_place - cost(shown(source), y), in_place - cost(&blank, y))
        });
        let (moved, opened): (Vec<_>, Vec<_>) = savings.unzip();
        let saving = |part: &Range<usize>| match up {
            true => moved[part.start..part.end - 1].iter().sum::<isize>() + opened[part.end - 1],
            false => opened[part.start] + moved[part.start + 1..part.end].iter().sum::<isize>(),
        };
        let parts = (0..lines.len()).flat_map(|start| (start + 2..=moved.len()).map(move |end| start..end));
        let best = parts.max_by_key(saving).unwrap_or(0..lines.len());
        lines.start + best.start..lines.start + best.end
    }
}

fn unknown() -> Cell {
    Cell::new("\0")
}

/// Terminals disagree on the width of emoji and clusters.
fn is_cluster(cell: &Cell) -> bool {
    cell.symbol().len() > 3
}

fn cells_taken(line: &[Cell], x: usize) -> usize {
    1 + line[x + 1..].iter().take_while(|cell| cell.symbol().is_empty()).count()
}

/// The columns to write. Those that the parts of a cluster could cover are written again.
fn stale_columns(old: &[Cell], new: &[Cell]) -> Vec<usize> {
    let mut spill = 0;
    let is_stale = |&x: &usize| {
        let symbol = new[x].symbol();
        if symbol.is_empty() || (x >= spill && old[x].symbol() == symbol && Pen::of(&old[x]).suits(&new[x])) {
            return false;
        }
        if is_cluster(&new[x]) && cells_taken(new, x) > 1 {
            spill = spill.max(x + 2 * symbol.chars().count());
        }
        true
    };
    (0..new.len()).filter(is_stale).collect()
}

/// Writes what differs line by line, or one style after another: in 256 colours a style costs more than a move.
fn difference(shown: &Buffer, next: &Buffer) -> String {
    let width = usize::from(next.area.width);
    let mut pens: Vec<Pen> = Vec::new();
    let mut stale: Vec<(Option<usize>, usize, usize)> = Vec::new();
    for (y, (old, new)) in shown.content.chunks(width).zip(next.content.chunks(width)).enumerate() {
        let columns = stale_columns(old, new);
        let keeps_order = columns.iter().any(|&x| is_cluster(&new[x]));
        let mut turn: Option<usize> = None;
        for x in columns {
            if !keeps_order && !turn.is_some_and(|turn| pens[turn].suits(&new[x])) {
                turn = pens.iter().position(|pen| *pen == Pen::of(&new[x])).or_else(|| {
                    pens.push(Pen::of(&new[x]));
                    Some(pens.len() - 1)
                });
            }
            stale.push((turn, y, x));
        }
    }
    let by_line = write_cells(next, stale.iter().map(|&(_, y, x)| (y, x)));
    stale.sort_unstable();
    std::cmp::min_by_key(by_line, write_cells(next, stale.iter().map(|&(_, y, x)| (y, x))), String::len)
}

fn write_cells(frame: &Buffer, places: impl Iterator<Item = (usize, usize)>) -> String {
    let width = usize::from(frame.area.width);
    let (mut out, mut pen) = (String::new(), Pen::default());
    // Where the terminal's cursor is, while that is known.
    let mut cursor: Option<(usize, usize)> = None;
    for (y, x) in places {
        let line = &frame.content[y * width..][..width];
        let (cell, cells) = (&line[x], cells_taken(line, x));
        let is_cheap = |cell: &Cell| cell.symbol().len() == 1 && pen.suits(cell);
        match cursor.filter(|cursor| cursor.0 == y).and_then(|(_, from)| line.get(from..x)) {
            Some(gap) if gap.len() < 4 && gap.iter().all(is_cheap) => {
                out.extend(gap.iter().map(Cell::symbol))
            }
            Some(gap) => _ = write!(out, "\x1b[{}C", gap.len()),
            None if cursor.is_some_and(|cursor| cursor.0 + 1 == y) => _ = write!(out, "\n\x1b[{}G", x + 1),
            None => _ = write!(out, "\x1b[{};{}H", y + 1, x + 1),
        }
        if !pen.suits(cell) {
            pen.change_to(Pen::of(cell), &mut out);
        }
        // A cluster's cells are blanked first, with spaces: tmux keeps half of an erased wide glyph.
        // What follows it is placed afresh.
        if is_cluster(cell) && cells > 1 {
            let _ = write!(out, "{:cells$}\x1b[{}G", "", x + 1);
        }
        out.push_str(cell.symbol());
        cursor = (!is_cluster(cell)).then_some((y, x + cells));
    }
    if pen != Pen::default() {
        pen.change_to(Pen::default(), &mut out);
    }
    out
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroU16;

    use ratatui::layout::Rect;
    use ratatui::style::{Color, Modifier};

    use super::*;
    use crate::tui::draw::{Canvas, Text};
    use crate::tui::theme::{Theme, Tone};

    #[test]
    fn a_cluster_that_a_terminal_draws_narrower_or_wider_leaves_no_debris() {
        let (area, theme) = (Rect::new(0, 0, 20, 1), Theme::load(Some("default")).unwrap());
        let frame = |line: &str| {
            let mut buffer = Buffer::empty(area);
            Canvas::new(&mut buffer, &theme).lines(area, &[Text::plain(line)]);
            buffer
        };
        let family = "👨\u{200d}👩\u{200d}👧";
        let bytes = difference(&frame("ab0123456789"), &frame(&format!("{family}0123456789")));
        assert_eq!(bytes, format!("\x1b[1;1H  \x1b[1G{family}\x1b[1;3H01234567"));
    }

    #[test]
    fn a_terminal_ends_up_showing_each_frame() {
        ["default", "dark"].into_iter().for_each(shows_each_frame);
    }

    fn shows_each_frame(theme: &str) {
        let (area, theme) = (Rect::new(0, 0, 60, 20), Theme::load(Some(theme)).unwrap());
        let mut random = fastrand::Rng::with_seed(7);
        let mut terminal = vt100::Parser::new(NonZeroU16::new(20).unwrap(), NonZeroU16::new(60).unwrap(), 0);
        let mut painter = Painter::default();
        let lines: Vec<Text> = (0..80)
            .map(|line| {
                (0..30).fold(Text::default(), |text, _| {
                    let tones = [Tone::Text, Tone::Bad, Tone::Cursor, Tone::Muted, Tone::Offending];
                    let words = ["a", "문", "  ", "中文", "─", if line % 5 == 0 { "📦" } else { "word" }];
                    text.and(random.choice(words).unwrap(), random.choice(tones).unwrap())
                })
            })
            .collect();
        let mut top = 30_usize;
        for _ in 0..200 {
            top = top.saturating_add_signed(random.isize(-1..=1)).min(60);
            let mut buffer = Buffer::empty(area);
            let mut canvas = Canvas::new(&mut buffer, &theme);
            canvas.lines(area, &lines[top..]);
            canvas.clear(Rect::new(random.u16(..50), random.u16(..18), 7, 2));
            canvas.lines(Rect::new(20, 0, 40, random.u16(..12)), &lines);
            let marks = Marks { scrolling: Some(1..19), ..Marks::default() };
            terminal.process(painter.paint(buffer.clone(), &marks).as_bytes());
            for at in area.positions().filter(|at| !buffer[*at].symbol().is_empty()) {
                let (shown, wanted) = (terminal.screen().cell(at.y, at.x).unwrap(), &buffer[at]);
                assert_eq!(shown.contents().trim(), wanted.symbol().trim(), "at {at}");
                let has = |modifier| wanted.modifier.contains(modifier);
                let colour = |colour| match colour {
                    Color::Indexed(index) => vt100::Color::Idx(index),
                    Color::Red => vt100::Color::Idx(1),
                    _ => vt100::Color::Default,
                };
                assert_eq!(
                    (shown.inverse(), shown.underline(), shown.bgcolor()),
                    (has(Modifier::REVERSED), has(Modifier::UNDERLINED), colour(wanted.bg)),
                    "at {at}"
                );
                if wanted.symbol() != " " {
                    let style = (has(Modifier::BOLD), has(Modifier::DIM), colour(wanted.fg));
                    assert_eq!((shown.bold(), shown.dim(), shown.fgcolor()), style, "at {at}");
                }
            }
            assert_eq!(painter.paint(buffer, &marks), "");
        }
    }
}
