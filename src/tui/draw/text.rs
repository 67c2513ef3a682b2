//! A line of toned text: cut by grapheme, padded by display width, and never able to steer the terminal.

use std::fmt::Display;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::model::Timestamp;
use crate::model::text::{counted, grouped, visible};
use crate::tui::theme::{Signal, Tone};

#[derive(Clone, Debug, Default)]
pub struct Text {
    spans: Vec<(String, Tone)>,
    width: usize,
}

pub fn width_of(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.graphemes(true).map(|grapheme| grapheme.width().max(1)).sum()
    }
}

/// A number in a table, where a dot is calmer than a zero.
pub fn count(number: u64, tone: Tone) -> Text {
    if number == 0 { Text::muted("·") } else { Text::new(grouped(number), tone) }
}

pub fn age(runs: i64) -> String {
    if runs == 0 { "new".into() } else { counted(runs, "run") }
}

/// `2026-12-24 06:00`, in UTC.
pub fn clock(instant: Timestamp) -> String {
    instant.minute()
}

impl Text {
    pub fn new(text: impl AsRef<str>, tone: Tone) -> Self {
        Self::default().and(text, tone)
    }

    pub fn plain(text: impl AsRef<str>) -> Self {
        Self::new(text, Tone::Text)
    }

    pub fn muted(text: impl AsRef<str>) -> Self {
        Self::new(text, Tone::Muted)
    }

    /// `✓ succeeded`
    pub fn status(status: impl Signal + Display + Copy) -> Self {
        let (sign, tone) = status.signal();
        Self::new(format!("{sign} {status}"), tone)
    }

    pub fn and(mut self, text: impl AsRef<str>, tone: Tone) -> Self {
        let text = text.as_ref();
        let inner = text.trim_matches(' ');
        let shown = match visible(inner) {
            shown if shown == inner => text.to_owned(),
            shown => text.replacen(inner, &shown, 1),
        };
        self.width += width_of(&shown);
        self.spans.push((shown, tone));
        self
    }

    pub fn then(mut self, other: Self) -> Self {
        self.width += other.width;
        self.spans.extend(other.spans);
        self
    }

    pub fn gap(self, width: usize) -> Self {
        self.and(" ".repeat(width), Tone::Text)
    }

    pub fn joined(parts: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        parts.into_iter().reduce(|text, part| text.and(separator, Tone::Muted).then(part)).unwrap_or_default()
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn graphemes(&self) -> impl Iterator<Item = (&str, Tone)> {
        self.spans.iter().flat_map(|(text, tone)| text.graphemes(true).map(|grapheme| (grapheme, *tone)))
    }

    fn push(&mut self, grapheme: &str, tone: Tone) {
        self.width += width_of(grapheme);
        match self.spans.last_mut() {
            Some((text, last)) if *last == tone => text.push_str(grapheme),
            _ => self.spans.push((grapheme.into(), tone)),
        }
    }

    /// At most `width` wide, ending in `…` where something was left off.
    pub fn cut(self, width: usize) -> Self {
        if self.width <= width {
            return self;
        }
        let mut kept = Self::default();
        for (grapheme, tone) in self.graphemes().take(width) {
            if kept.width + width_of(grapheme) >= width {
                kept.push("…", tone);
                break;
            }
            kept.push(grapheme, tone);
        }
        kept
    }

    /// At most `width` wide, with `…` in the middle: keys, files and paths often differ only at their end.
    pub fn shortened(self, width: usize) -> Self {
        if self.width <= width {
            return self;
        }
        let graphemes: Vec<_> = self.graphemes().collect();
        let mut tail_width = 0;
        let tail = graphemes.iter().rev().take_while(|(grapheme, _)| {
            tail_width += width_of(grapheme);
            tail_width <= width * 3 / 5
        });
        let mut end = Self::default();
        graphemes[graphemes.len() - tail.count()..]
            .iter()
            .for_each(|(grapheme, tone)| end.push(grapheme, *tone));
        self.cut(width - end.width).then(end)
    }

    pub fn left(self, width: usize) -> Self {
        let text = self.cut(width);
        let spare = width - text.width;
        text.gap(spare)
    }

    pub fn right(self, width: usize) -> Self {
        let text = self.cut(width);
        Self::default().gap(width - text.width).then(text)
    }

    /// Breaks at spaces where it can.
    pub fn wrap(self, width: usize) -> Vec<Self> {
        if self.width <= width {
            return vec![self];
        }
        let graphemes: Vec<_> = self.graphemes().collect();
        let mut rest = graphemes.as_slice();
        let mut lines = Vec::new();
        while !rest.is_empty() {
            let mut used = 0;
            let fitting = rest.iter().take_while(|(grapheme, _)| {
                used += width_of(grapheme);
                used <= width
            });
            let mut end = fitting.count().max(1);
            if end < rest.len() {
                end = rest[..=end]
                    .iter()
                    .rposition(|(grapheme, _)| *grapheme == " ")
                    .filter(|&at| at > 0)
                    .unwrap_or(end);
            }
            let mut line = Self::default();
            rest[..end].iter().for_each(|(grapheme, tone)| line.push(grapheme, *tone));
            lines.push(line);
            rest = &rest[end..];
            if rest.first().is_some_and(|(grapheme, _)| *grapheme == " ") {
                rest = &rest[1..];
            }
        }
        lines
    }

    /// Wraps beside `label`, with later lines indented to match.
    pub fn hang(self, label: Self, width: usize) -> Vec<Self> {
        let indent = label.width;
        let mut label = Some(label);
        let lines = self.wrap(width.saturating_sub(indent).max(1)).into_iter();
        lines.map(|line| label.take().unwrap_or_else(|| Self::default().gap(indent)).then(line)).collect()
    }

    /// A message that may have several lines of its own.
    pub fn paragraphs(message: &str, tone: Tone, width: usize) -> Vec<Self> {
        message.lines().flat_map(|line| Self::new(line, tone).wrap(width)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &Text) -> String {
        text.graphemes().map(|(grapheme, _)| grapheme).collect()
    }

    #[test]
    fn cuts_by_grapheme_and_pads_by_width() {
        assert_eq!(shown(&Text::plain("문 앞에 놓아").left(7)), "문 앞… ");
        assert_eq!(shown(&Text::plain("👩\u{200d}🔧👩\u{200d}🔧").right(3)), "👩\u{200d}🔧…");
        assert_eq!(shown(&Text::plain("abc").left(0)), "");
        assert_eq!(shown(&Text::plain(" a\x1b[2J ")), " a␛[2J ");
    }

    #[test]
    fn a_shortened_name_keeps_its_end() {
        assert_eq!(shown(&Text::plain("부산 제2물류센터 品-12000").shortened(16)), "부산 … 品-12000");
        for width in 0..30 {
            assert!(Text::plain("부산 제2물류센터 品-12000").shortened(width).width() <= width);
        }
    }

    #[test]
    fn wraps_at_spaces_and_inside_long_words() {
        let lines: Vec<_> = Text::plain("one of 中文中文中 x").wrap(6).iter().map(shown).collect();
        assert_eq!(lines, ["one of", "中文中", "文中 x"]);
    }
}
