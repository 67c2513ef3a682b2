//! The style that the terminal writes with, and the shortest way to another.

use std::fmt::Write;

use ratatui::buffer::Cell;
use ratatui::style::{Color, Modifier};

/// With the codes that turn each on and off.
const MODIFIERS: [(Modifier, u8, u8); 5] = [
    (Modifier::BOLD, 1, 22),
    (Modifier::DIM, 2, 22),
    (Modifier::ITALIC, 3, 23),
    (Modifier::UNDERLINED, 4, 24),
    (Modifier::REVERSED, 7, 27),
];

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Pen {
    fg: Color,
    bg: Color,
    modifier: Modifier,
}

impl Pen {
    pub fn of(cell: &Cell) -> Self {
        Self { fg: cell.fg, bg: cell.bg, modifier: cell.modifier }
    }

    /// Whether this pen makes `cell` look as it should. On a blank, most of a style cannot be seen.
    pub fn suits(self, cell: &Cell) -> bool {
        let shows_on_blank =
            (self.modifier | cell.modifier).intersects(Modifier::REVERSED | Modifier::UNDERLINED);
        self == Self::of(cell) || (cell.symbol() == " " && self.bg == cell.bg && !shows_on_blank)
    }

    pub fn change_to(&mut self, next: Self, out: &mut String) {
        let afresh = Self::default().codes_to(next);
        let afresh = if afresh.is_empty() { afresh } else { format!("0;{afresh}") };
        let _ = write!(out, "\x1b[{}m", std::cmp::min_by_key(afresh, self.codes_to(next), String::len));
        *self = next;
    }

    fn codes_to(self, next: Self) -> String {
        let (mut codes, mut kept) = (Vec::new(), self.modifier);
        for (modifier, _, off) in MODIFIERS {
            if (kept - next.modifier).contains(modifier) {
                codes.push(off.to_string());
                // One code ends both bold and dim.
                MODIFIERS.iter().filter(|other| other.2 == off).for_each(|other| kept -= other.0);
            }
        }
        let added = MODIFIERS.iter().filter(|(modifier, ..)| (next.modifier - kept).contains(*modifier));
        codes.extend(added.map(|(_, on, _)| on.to_string()));
        codes.extend((next.fg != self.fg).then(|| colour_code(next.fg, 30)));
        codes.extend((next.bg != self.bg).then(|| colour_code(next.bg, 40)));
        codes.join(";")
    }
}

/// Named colours get the codes that sixteen-colour terminals know; crossterm sends 256-colour ones.
fn colour_code(colour: Color, base: usize) -> String {
    use Color::*;
    let dark = [Black, Red, Green, Yellow, Blue, Magenta, Cyan, Gray];
    let light = [DarkGray, LightRed, LightGreen, LightYellow, LightBlue, LightMagenta, LightCyan, White];
    let among = |names: [Color; 8]| names.iter().position(|name| *name == colour);
    match colour {
        Indexed(index) => format!("{};5;{index}", base + 8),
        Rgb(red, green, blue) => format!("{};2;{red};{green};{blue}", base + 8),
        _ => (base + among(dark).or(among(light).map(|at| at + 60)).unwrap_or(9)).to_string(),
    }
}
