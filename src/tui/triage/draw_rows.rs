//! The rows pane: oldest first, with the key and the offending columns in front.

use ratatui::layout::Rect;

use super::edit::leading_first;
use super::piles::Shelf;
use super::rows::Rows;
use super::standing::{Standing, problems};
use super::{Focus, Triage};
use crate::app::Listed;
use crate::model::Body;
use crate::model::text::{counted, grouped, visible};
use crate::tui::actions::Place;
use crate::tui::context::Context;
use crate::tui::draw::{Canvas, GUTTER, Text, split_top};
use crate::tui::theme::Tone;

const WIDEST: usize = 40;
/// Where the columns do not all fit. A timestamp still does.
const WIDEST_IN_A_CROWD: usize = 20;
/// A column is left out rather than cut below this width.
const NARROWEST: usize = 10;
const GAP: usize = 2;
/// Of `superseded`.
const STATE_WIDTH: usize = 10;

/// Widths only grow within one listing, so that scrolling is calm.
#[derive(Default)]
pub struct Columns {
    widths: Vec<usize>,
    measured: Option<u64>,
    /// How many columns after the first are scrolled out of sight.
    skipped: usize,
    has_more: bool,
}

impl Columns {
    pub fn scroll_right(&mut self) {
        self.skipped += usize::from(self.has_more && self.skipped + 2 < self.widths.len());
    }

    pub fn overflow(&self) -> bool {
        self.has_more || self.skipped > 0
    }

    /// False at the left edge.
    pub fn scroll_left(&mut self) -> bool {
        self.skipped.checked_sub(1).map(|skipped| self.skipped = skipped).is_some()
    }

    fn measure(&mut self, rows: &Rows, cx: &Context) {
        let columns = cx.rulebook.columns();
        if self.measured == Some(rows.generation) && self.widths.len() == columns.len() {
            return;
        }
        if self.measured.is_none() {
            self.widths.clear();
        }
        // Until the answer comes, the window still holds the listing before.
        self.measured = (!rows.is_seeking() || self.measured.is_some()).then_some(rows.generation);
        self.widths.resize(columns.len(), 0);
        for (at, (width, column)) in self.widths.iter_mut().zip(columns).enumerate() {
            let cells = rows
                .window
                .iter()
                .map(|row| crate::tui::draw::width_of(&visible(cx.value(row.entry.current(), at))));
            *width = cells.fold(Text::plain(&column.name).width().max(*width), usize::max).min(WIDEST);
        }
    }

    /// The columns of `order` that fit, with their widths.
    fn fitting(&mut self, order: &[usize], mut room: usize, cx: &Context) -> Vec<(usize, usize)> {
        let mut fitting = Vec::new();
        self.has_more = false;
        let is_crowded = self.widths.iter().map(|width| width + GAP).sum::<usize>() > room;
        for &column in order.iter().take(1).chain(order.iter().skip(1 + self.skipped)) {
            let is_number = cx.rulebook.columns()[column].kind.is_number();
            let widest = if is_crowded && !is_number { WIDEST_IN_A_CROWD } else { WIDEST };
            let (wanted, left) = (self.widths[column].min(widest), room.saturating_sub(GAP));
            self.has_more |= wanted > left;
            // Part of a number reads as another number.
            let least = if is_number { wanted } else { NARROWEST };
            if left >= wanted.min(least) {
                fitting.push((column, wanted.min(left)));
            }
            room = left.saturating_sub(wanted);
        }
        fitting
    }
}

impl Triage {
    pub(super) fn listing_name(&self) -> String {
        let name = self.piles.current().map(|node| node.name()).unwrap_or_default();
        self.run.map_or_else(|| name.clone(), |run| format!("{name} of run #{run}"))
    }

    pub(super) fn listed_count(&self) -> Option<u64> {
        match self.rows.is_filtered() {
            true => self.rows.is_whole().then_some(self.rows.window.len() as u64),
            false => self.piles.current().map(|node| node.entries()),
        }
    }

    pub(super) fn draw_rows(&mut self, canvas: &mut Canvas, area: Rect, cx: &Context) {
        let focused = self.focus == Focus::Rows;
        let mut title = Text::new(self.listing_name(), if focused { Tone::Accent } else { Tone::Strong });
        if self.piles.shelf != Shelf::Open {
            title = Text::new(self.piles.shelf.name(), Tone::Warning).and(" › ", Tone::Muted).then(title);
        }
        let inside = canvas.pane(area, title, self.rows_note(cx), focused);
        let inside = self.draw_filter(canvas, inside, cx);
        if self.rows.window.is_empty() {
            let is_narrowed =
                self.piles.current().is_some_and(|node| node.rule().is_some() || node.band.is_some());
            let message = match self.rows.is_whole() && self.rows.is_filtered() {
                true if self.filter.is_none() => {
                    format!("No {} entry came with this run.", self.piles.shelf.name())
                }
                true if self.prompt.is_none() => "Nothing here matches. Esc clears the filter.".into(),
                true if is_narrowed => "Nothing here matches. Tab searches all entries.".into(),
                true => "Nothing matches.".into(),
                false => String::new(),
            };
            return canvas.placeholder(inside, &message);
        }

        self.columns.measure(&self.rows, cx);
        let rule = self.piles.current().and_then(|node| node.rule());
        let broken = cx.status.rules.iter().map(|tally| tally.pile.rule.as_str()).filter(|_| rule.is_none());
        let order =
            leading_first(rule.into_iter().chain(broken).flat_map(|rule| cx.rulebook.rule_columns(rule)), cx);
        let is_closed = self.piles.shelf == Shelf::Closed;
        let start = Text::muted(if is_closed { "   state" } else { "   age" })
            .left(3 + if is_closed { STATE_WIDTH } else { 3 });
        let room = usize::from(inside.width).saturating_sub(GUTTER + start.width());
        let fitting = self.columns.fitting(&order, room, cx);
        let are_lines = self.rows.window.iter().all(|row| matches!(row.entry.current(), Body::Raw(_)));
        self.columns.has_more &= !are_lines;
        let headings = match are_lines {
            true => start.gap(GAP).and("line", Tone::Muted),
            false => cells(start, &fitting, cx, |column| Text::muted(&cx.rulebook.columns()[column].name)),
        };
        let (top, body) = split_top(inside, (inside.height > 1).into());
        canvas.text(top, &Text::muted(if self.columns.skipped > 0 { "‹" } else { " " }).then(headings));
        canvas.text_right(top, &Text::muted(if self.columns.has_more { "›" } else { "" }));

        let mut list = std::mem::take(&mut self.rows.list);
        list.draw(
            canvas,
            body,
            self.rows.window.len(),
            (Place::ROWS, focused && !self.place_is_typing()),
            |index| self.row_line(&self.rows.window[index], &fitting, room, cx),
        );
        self.rows.list = list;
    }

    fn place_is_typing(&self) -> bool {
        self.editing.is_some() || self.prompt.is_some()
    }

    fn rows_note(&self, cx: &Context) -> Text {
        let total = self.listed_count();
        let position = self.rows.position(total).filter(|_| self.focus != Focus::Piles);
        let place = match (position, total) {
            (Some(position), Some(total)) => format!("{} of {}", grouped(position), grouped(total)),
            (None, Some(total)) => counted(total, "entry"),
            _ if self.rows.is_searching() => format!("{} found, searching…", grouped(self.rows.window.len())),
            _ => format!("{}+ found", grouped(self.rows.window.len())),
        };
        let marked = match self.marks.ids().len() {
            _ if self.marks.all => "all marked  ".into(),
            0 => String::new(),
            marked => format!(
                "{} marked{}  ",
                grouped(marked),
                if self.marks.is_ranging() { " (v ends)" } else { "" }
            ),
        };
        let holder = self.rows.current().and_then(|row| row.holder.as_ref());
        let holder = holder.map(|holder| format!("{}  ", holder.describe(cx.now))).unwrap_or_default();
        Text::new(marked, Tone::Mark).and(holder, Tone::Warning).and(place, Tone::Muted)
    }

    fn row_line(&self, row: &Listed, fitting: &[(usize, usize)], room: usize, cx: &Context) -> Text {
        let entry = &row.entry;
        let typed = self
            .editing
            .as_ref()
            .filter(|editing| editing.row.entry.id == entry.id)
            .map(|editing| editing.draft());
        let draft = typed.as_ref().unwrap_or(entry.current());
        let detail = self.detail_of(row).filter(|_| typed.is_none());
        let standing = Standing::of(entry, draft, detail, cx);
        let is_unsaved = cx.writes.unsaved().any(|subject| subject.id == entry.id);
        let start = Text::new(if self.marks.has(entry.id) { "●" } else { " " }, Tone::Mark)
            .then(if is_unsaved { Text::new("…", Tone::Warning) } else { standing.sign() })
            .then(match standing {
                Standing::Closed => Text::plain(" ").then(Text::muted(entry.state.name()).left(STATE_WIDTH)),
                _ if row.age_runs == 0 => Text::muted(" new"),
                _ => Text::muted(row.age_runs.to_string()).right(4),
            });
        match draft {
            Body::Raw(bytes) => {
                start.then(Text::plain("  ").and(cx.raw_line(bytes), Tone::Offending).cut(room))
            }
            Body::Pruned => start.and("  its values were pruned", Tone::Muted),
            Body::Fields(_) => {
                let problems = problems(draft, detail, cx);
                cells(start, fitting, cx, |column| {
                    let offends = problems
                        .iter()
                        .any(|problem| problem.level.holds() && problem.columns.contains(&column));
                    let is_changed = matches!(entry.original, Body::Fields(_))
                        && draft.field(column) != entry.original.field(column);
                    cx.cell(
                        draft,
                        column,
                        if offends {
                            Tone::Offending
                        } else if is_changed {
                            Tone::Changed
                        } else {
                            Tone::Text
                        },
                    )
                })
            }
        }
    }
}

fn cells(start: Text, fitting: &[(usize, usize)], cx: &Context, cell: impl Fn(usize) -> Text) -> Text {
    fitting.iter().fold(start, |line, &(column, width)| {
        let is_number = cx.rulebook.columns()[column].kind.is_number();
        let cell =
            if cx.rulebook.key().contains(&column) { cell(column).shortened(width) } else { cell(column) };
        line.gap(GAP).then(if is_number { cell.right(width) } else { cell.left(width) })
    })
}
