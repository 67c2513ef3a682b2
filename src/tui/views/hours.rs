//! What the Health view shows beside the alerts: the hours, the entities that are missing, and the monitors.

use ratatui::layout::{Margin, Rect};

use crate::app::{Band, Health, Readiness};
use crate::model::hours::start_of;
use crate::model::text::{counted, grouped};
use crate::tui::draw::chart::{self, Bar};
use crate::tui::draw::{Canvas, Heading, Table, Text, clock, count};
use crate::tui::theme::Tone;

/// From 1970-01-01 on.
const WEEKDAYS: [&str; 7] = ["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"];
/// A surge is cut off at this many times the top of the band, so that it does not flatten the rest.
const TALLEST: f64 = 1.5;

pub fn draw_volume(band: &[Band], canvas: &mut Canvas, area: Rect) {
    let Some(last) = band.last() else { return };
    let top_of = |band: &[Band]| {
        let most = band.iter().map(|hour| hour.rows).max().unwrap_or(0) as f64;
        let expected = band.iter().filter_map(|hour| Some(hour.expected?.1)).reduce(f64::max);
        expected.map_or(most, |high| most.clamp(high, high * TALLEST)).max(1.0).ceil()
    };
    let room = usize::from(area.width).saturating_sub(grouped(top_of(band)).len() + 6);
    let shown = &band[band.len().saturating_sub(room)..];
    let legend = match last.expected {
        Some(_) => Text::muted("░ expected  ").and("✗", Tone::Bad).and(" paged", Tone::Muted),
        None => Text::muted("no expectation yet"),
    };
    let title = Text::new("Rows an hour", Tone::Strong)
        .and(format!(" to {} UTC", clock(start_of(last.hour + 1))), Tone::Muted);
    let (inside, top) = (canvas.pane(area, title, legend, false), top_of(shown));
    let bar = |hour: &Band| {
        let (rows, letter) = (hour.rows as f64, hour.hour.rem_euclid(24) as usize);
        let weekday = WEEKDAYS[hour.hour.div_euclid(24).rem_euclid(7) as usize].get(letter..=letter);
        Bar {
            height: rows / top,
            limit: None,
            band: hour.expected.map(|(low, high)| (low / top, high / top)),
            tone: match hour.expected {
                _ if hour.is_paged => Tone::Bad,
                Some((low, high)) if rows < low.floor() || rows > high.ceil() => Tone::Warning,
                _ => Tone::Chart,
            },
            sign: if hour.is_paged { "✗" } else { weekday.unwrap_or(" ") },
        }
    };
    let ticks = [0.5, 1.0].map(|share| (share, grouped((top * share).round())));
    chart::bars(canvas, inside, &shown.iter().map(bar).collect::<Vec<_>>(), usize::MAX, &ticks);
}

pub fn draw_missing(health: &Health, canvas: &mut Canvas, area: Rect) {
    let (title, note) = (Text::new("Missing entities", Tone::Strong), Text::muted("largest first"));
    let inside = canvas.pane(area, title, note, false).inner(Margin::new(1, 0));
    let headings = vec![
        Heading::name("entity").stretch(12),
        Heading::number("rows lost"),
        Heading::text("last seen (UTC)").expendable(1),
    ];
    let rows = health.missing.iter().map(|each| {
        let lost = count(each.expected_rows.round() as u64, Tone::Text);
        vec![Text::new(&each.name, Tone::Warning), lost, Text::muted(clock(start_of(each.last_seen)))]
    });
    let table = Table::new(headings, rows.collect(), inside.width.into());
    let lines = [table.headings()].into_iter().chain((0..table.len()).map(|index| table.line(index)));
    canvas.lines(inside, &lines.collect::<Vec<_>>());
}

pub fn missing_line(health: &Health) -> Option<Text> {
    let names = Text::joined(health.missing.iter().map(|each| Text::new(&each.name, Tone::Warning)), ", ");
    (!health.missing.is_empty()).then(|| Text::new("Missing  ", Tone::Strong).then(names))
}

/// `18 watching, 3 warming up`
fn summary(health: &Health) -> Text {
    let states = [
        (Readiness::Watching, "watching", Tone::Text),
        (Readiness::WarmingUp, "warming up", Tone::Warning),
        (Readiness::Off, "off", Tone::Muted),
    ];
    let parts = states.into_iter().filter_map(|(state, word, tone)| {
        let monitors = health.watches.iter().filter(|watch| watch.state == state).count();
        (monitors > 0).then(|| Text::new(format!("{monitors} {word}"), tone))
    });
    Text::joined(parts, ", ")
}

pub fn monitors_line(health: &Health, width: usize) -> Text {
    let warming = health.watches.iter().filter(|watch| watch.state == Readiness::WarmingUp);
    let names = Text::joined(warming.map(|watch| Text::muted(watch.monitor.name())), ", ");
    let line = Text::new("Monitors  ", Tone::Strong).then(summary(health));
    match line.clone().and("; not judged yet: ", Tone::Muted).then(names.clone()) {
        _ if names.width() == 0 => line,
        named if named.width() <= width => named,
        _ => line.and("; `lazaret limits` says which", Tone::Muted),
    }
}

/// Those that are warming up come first, since they are the ones whose quiet means nothing.
pub fn draw_monitors(health: &Health, canvas: &mut Canvas, area: Rect) {
    let inside = canvas
        .pane(area, Text::new("Monitors", Tone::Strong), summary(health), false)
        .inner(Margin::new(1, 0));
    let mut watches: Vec<_> = health.watches.iter().collect();
    watches.sort_by_key(|watch| (watch.state != Readiness::WarmingUp, watch.state == Readiness::Off));
    let room = usize::from(inside.height).saturating_sub(1);
    let (shown, rest) = watches.split_at(room.min(watches.len()));
    let widest = shown.iter().map(|watch| watch.monitor.name().len()).max().unwrap_or(0);
    let lines = shown.iter().map(|watch| {
        let state = match watch.state {
            Readiness::Watching => Text::new("watching", Tone::Good),
            Readiness::WarmingUp => Text::new("warming up", Tone::Warning),
            Readiness::Off => Text::muted("off"),
        };
        Text::plain(watch.monitor.name())
            .left(widest + 2)
            .then(state.left(12))
            .and(&watch.evidence, Tone::Muted)
    });
    let more = Text::muted(format!("`lazaret limits` shows these and {}", counted(rest.len(), "other")));
    canvas.lines(inside, &lines.chain([more]).collect::<Vec<_>>());
}
