//! The top pane: how many wait, by rule, cause and age.

use ratatui::layout::Rect;

use super::piles::{BANDS, Kind, Node, Shelf};
use super::{Focus, Triage};
use crate::app::RECENT_RUNS;
use crate::model::text::{counted, money};
use crate::tui::actions::Place;
use crate::tui::context::Context;
use crate::tui::draw::{Canvas, GUTTER, Heading, Table, Text, age, chart, count};
use crate::tui::theme::Tone;

/// From this width on, each rule says what it demands.
const WITH_REMARKS: u16 = 128;
/// Remarks line up after the names up to this width, so that one long name does not cut them all.
const ALIGNED: usize = 28;

impl Triage {
    pub(super) fn draw_piles(&mut self, canvas: &mut Canvas, area: Rect, cx: &Context) {
        let focused = self.focus == Focus::Piles;
        let grouping = if self.piles.by_age { "Ages" } else { "Rules" };
        let mut title = Text::new(grouping, if focused { Tone::Accent } else { Tone::Strong });
        if self.piles.shelf != Shelf::Open {
            title = title.and(format!(" of {} entries", self.piles.shelf.name()), Tone::Warning);
        }
        if self.piles.nodes.is_empty() {
            let inside = canvas.pane(area, title, Text::default(), true);
            return canvas.placeholder(inside, &self.why_empty(cx));
        }
        let inside = canvas.pane(area, Text::default(), Text::default(), focused);
        let mut headings = vec![
            Heading::titled(title).stretch(if area.width < 100 { 32 } else { 44 }),
            Heading::number(self.piles.shelf.name()),
        ];
        headings.extend(BANDS.iter().map(|band| Heading::number(band.heading).expendable(2)));
        headings.extend([
            Heading::number("oldest").expendable(1),
            Heading::number(if self.piles.shelf == Shelf::Closed { "amount" } else { "held" }).expendable(3),
            Heading::number(&format!("last {RECENT_RUNS} runs")).expendable(4),
        ]);
        let labels = self.labels(area.width >= WITH_REMARKS, cx).into_iter().zip(&self.piles.nodes);
        let rows = labels.map(|(label, node)| [vec![label], self.figures(node, cx)].concat()).collect();
        let table = Table::new(headings, rows, usize::from(inside.width).saturating_sub(GUTTER));
        canvas.headings_in_border(inside, &Text::plain(" ").then(table.headings()).gap(1));
        self.piles.list.draw(canvas, inside, table.len(), (Place::PILES, focused), |index| table.line(index));
    }

    fn why_empty(&self, cx: &Context) -> String {
        let (shelf, returned) = (self.piles.shelf, cx.status.returned);
        match shelf {
            _ if !self.piles.is_loaded => String::new(),
            Shelf::Open if returned > 0 => format!(
                "Nothing is open. Waiting for upstream: {}, which c shows.",
                counted(returned, "entry")
            ),
            Shelf::Open => {
                format!("Nothing is in quarantine. The dataset holds {}.", counted(cx.status.facts, "fact"))
            }
            _ => format!("No entry is {}. c shows the {} ones.", shelf.name(), shelf.next().name()),
        }
    }

    /// Each line's name, with the run in which a cause began and, given room, what a rule demands.
    fn labels(&self, has_room: bool, cx: &Context) -> Vec<Text> {
        let nodes = &self.piles.nodes;
        let labels: Vec<_> = nodes.iter().map(|node| self.label_of(node)).collect();
        let widest = labels.iter().map(Text::width).filter(|&width| width <= ALIGNED).max().unwrap_or(0);
        let remarked = labels.into_iter().zip(nodes).map(|(label, node)| {
            let hint = self.advice.hints.get(&node.pile()).filter(|_| node.kind == Kind::Cause);
            let remark = match (node.kind, node.rule()) {
                // A cause's first run is that of its open entries.
                (Kind::Cause, _) if self.piles.shelf == Shelf::Open => {
                    format!("since run {}", node.tally.pile.first_run)
                }
                (Kind::Rule, Some(rule)) if cx.rulebook.is_upstream_only(rule) => "upstream only".into(),
                (Kind::Rule, Some(rule)) if has_room => match cx.rulebook.rule_columns(rule)[..] {
                    [column] => {
                        format!("{}: {}", cx.rulebook.columns()[column].name, cx.rulebook.describe(rule))
                    }
                    _ => cx.rulebook.describe(rule),
                },
                _ => return label,
            };
            let start = if has_room && label.width() < widest { label.left(widest) } else { label }.gap(2);
            match hint.map(|hint| format!("fix{}: {}", if hint.is_for_all { "" } else { " some" }, hint.gist))
            {
                Some(fix) if has_room => start.and(remark, Tone::Muted).gap(2).and(fix, Tone::Good),
                // The cause's own name already says with which column.
                Some(fix) => start.and(
                    fix.split_once("swap with").map_or(fix.clone(), |(head, _)| format!("{head}swap")),
                    Tone::Good,
                ),
                None => start.and(remark, Tone::Muted),
            }
        });
        remarked.collect()
    }

    fn label_of(&self, node: &Node) -> Text {
        let is_marked =
            matches!(node.kind, Kind::Rule | Kind::Cause) && self.piles.marks.contains(&node.pile());
        let sign = match node.is_unfolded {
            _ if is_marked => Text::new("● ", Tone::Mark),
            Some(true) => Text::muted("▾ "),
            Some(false) => Text::muted("▸ "),
            None => Text::plain("  "),
        };
        let start = Text::default().gap(if node.is_child() { 2 } else { 0 }).then(sign);
        let (pile, rule) = (&node.tally.pile, node.rule().unwrap_or_default());
        match node.kind {
            Kind::Rule => start.and(rule, if node.is_child() { Tone::Text } else { Tone::Strong }),
            Kind::Cause => start.then(Text::plain(&pile.label).shortened(32)),
            Kind::MoreCauses(more) => start.and(format!("… {}", counted(more, "more cause")), Tone::Muted),
            Kind::Band => start.and(node.name(), Tone::Strong),
            Kind::Everything => start.and(node.name(), Tone::Muted),
        }
    }

    /// The entries, those of each age, the oldest, the money and the trend.
    fn figures(&self, node: &Node, cx: &Context) -> Vec<Text> {
        let mut figures = vec![Text::default(); BANDS.len() + 4];
        if matches!(node.kind, Kind::MoreCauses(_)) {
            return figures;
        }
        let tally = &node.tally;
        let is_overdue = |age| self.piles.shelf == Shelf::Open && age >= cx.rulebook.max_age_runs();
        let tone_of = |age| if is_overdue(age) { Tone::Warning } else { Tone::Text };
        figures[0] = count(node.entries(), if node.is_child() { Tone::Text } else { Tone::Strong });
        for (figure, band) in
            figures[1..].iter_mut().zip(BANDS).filter(|(_, band)| node.band.is_none_or(|own| own == *band))
        {
            *figure = count(tally.aged(band.min, band.max), tone_of(band.min));
        }
        if node.band.is_none() {
            let held = if cx.rulebook.has_amount() { money(tally.amount) } else { String::new() };
            figures.truncate(BANDS.len() + 1);
            figures.extend([
                Text::new(age(tally.oldest_age_runs), tone_of(tally.oldest_age_runs)),
                Text::plain(held),
                chart::sparkline(tally.by_age.iter().rev().copied()),
            ]);
        }
        figures
    }
}
