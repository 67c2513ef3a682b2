//! What surrounds every view: the two statuses on top; notices, progress and the keys below.

use ratatui::layout::{Margin, Rect};

use super::actions::{self, Command};
use super::context::Context;
use super::draw::{Canvas, Text, chart, split_bottom, split_left, split_top};
use super::theme::Tone;
use super::view::View;
use super::views::TABS;
use crate::model::text::{counted, grouped, money};

const NOTICE_LINES: usize = 8;
/// The width of `↓ 1000 more`, with its spaces.
const BORDER_NOTE: usize = 14;

/// The header, the body and the footer.
pub fn split(area: Rect) -> (Rect, Rect, Rect) {
    let (header, rest) = split_top(area, if area.height < 10 { 1 } else { 2 });
    let (body, footer) = split_bottom(rest, 1);
    (header.inner(Margin::new(1, 0)), body, footer.inner(Margin::new(1, 0)))
}

/// `tab` is `None` on the overview.
pub fn header(canvas: &mut Canvas, area: Rect, tab: Option<usize>, cx: &Context) {
    let (top, below) = split_top(area, 1);
    let width = usize::from(top.width);
    let name = if tab.is_some() { &cx.status.dataset } else { "all datasets" };
    let mode = Text::new(if cx.read_only { "  read-only" } else { "" }, Tone::Warning)
        .and(if cx.revealed { "  revealed" } else { "" }, Tone::Warning);
    let tabs = TABS.iter().enumerate().filter(|_| tab.is_some()).map(|(at, known)| match tab == Some(at) {
        true => Text::new(format!(" {} {} ", at + 1, known.title), Tone::Tab),
        false => Text::muted(format!(" {} ", at + 1)).and(known.title, Tone::Text).gap(1),
    });
    let tabs: Vec<_> = tabs.collect();
    let keys = if width < 76 { hint("?", "help") } else { hint("?", "help").gap(2).then(hint("q", "quit")) };
    let right = tabs.iter().map(Text::width).sum::<usize>() + keys.width() + 2;
    let room = width.saturating_sub(right + mode.width() + 1).max(8);
    let mut title = Text::new("lazaret", Tone::Accent).gap(2).and(name, Tone::Strong);
    if title.width() > room {
        title = Text::new(name, Tone::Strong).shortened(room);
    }
    let title = title.then(mode);
    canvas.text(top, &title);
    let mut rest = split_left(top, width.saturating_sub(right).max(title.width() + 1)).1;
    for (at, text) in tabs.iter().enumerate() {
        canvas.text(rest, text);
        let (area, after) = split_left(rest, text.width());
        canvas.marks.targets.push((area, Command::Tab(at)));
        rest = after;
    }
    canvas.text_right(rest, &keys);
    if tab.is_some() {
        canvas.text(below, &statuses(width, cx));
    }
}

/// Run status beside data status, with as many particulars as fit.
fn statuses(width: usize, cx: &Context) -> Text {
    let status = &cx.status;
    let mut particulars = vec![format!("{} open", grouped(status.open))];
    // The age and the money are of both.
    particulars.extend((status.returned > 0).then(|| format!("{} returned", grouped(status.returned))));
    particulars.extend(
        status.oldest_age_runs.filter(|&age| age > 0).map(|age| format!("oldest {}", counted(age, "run"))),
    );
    particulars
        .extend(status.held.filter(|held| !held.is_zero()).map(|held| format!("{} held", money(held))));
    particulars.extend((!status.alerts.is_empty()).then(|| counted(status.alerts.len(), "alert")));
    let line = |says_when: bool, particulars: &[String]| {
        let run = match &status.last_run {
            Some(run) if says_when => {
                Text::status(run.status).and(format!("  #{}, {}", run.id, cx.ago(run.at)), Tone::Muted).gap(1)
            }
            Some(run) => Text::status(run.status),
            None => Text::muted("none yet"),
        };
        let data = Text::status(status.data_status).gap(2).and(particulars.join(", "), Tone::Text);
        Text::muted("Run ").then(run).and("  Data ", Tone::Muted).then(data)
    };
    let shorter = (1..=particulars.len()).rev().map(|kept| line(kept > 3, &particulars[..kept]));
    let mut lines = [line(true, &particulars)].into_iter().chain(shorter);
    lines.find(|line| line.width() <= width).unwrap_or_else(|| line(false, &particulars[..1]))
}

fn hint(key: &str, label: &str) -> Text {
    Text::new(key, Tone::Accent).gap(1).and(label, Tone::Text)
}

/// The actions that apply now, as many as fit. The way back is the last to be left out.
pub fn footer(canvas: &mut Canvas, mut area: Rect, view: &dyn View, cx: &Context) {
    let is_hidden = |command: Command| {
        (cx.read_only && command.writes()) || (command == Command::Datasets && !cx.has_other_datasets)
    };
    let is_narrow = area.width < 96;
    let hints = actions::at(view.place()).filter(|action| !is_hidden(action.command)).filter_map(|action| {
        let parts = view.label(action, cx).split(['[', ']']);
        let label: String = parts.step_by(if is_narrow { 2 } else { 1 }).collect();
        let key = match action.command {
            Command::Down => "↑↓",
            Command::Right => "←→",
            _ => action.key_signs().next().unwrap_or_default(),
        };
        let text = if view.is_dormant(action.command, cx) {
            Text::muted(format!("{key} {label}"))
        } else {
            hint(key, &label)
        };
        (!label.is_empty()).then_some((action.command, text))
    });
    let mut hints: Vec<_> = hints.collect();
    while hints.len() > 1
        && hints.iter().map(|(_, text)| text.width() + 2).sum::<usize>() > usize::from(area.width) + 2
    {
        let dormant =
            hints.iter().rposition(|(command, _)| view.is_dormant(*command, cx)).filter(|_| is_narrow);
        let last = || hints.iter().rposition(|(command, _)| *command != Command::Back);
        hints.remove(dormant.or_else(last).unwrap_or(0));
    }
    for (command, text) in hints {
        canvas.text(area, &text);
        canvas.marks.targets.push((split_left(area, text.width()).0, command));
        area = split_left(area, text.width() + 2).1;
    }
}

/// Lies over the bottom of the body, so that nothing moves when it comes and goes.
pub fn notice(canvas: &mut Canvas, body: Rect, cx: &Context) {
    let area = body.inner(Margin::new(1, 0));
    let width = usize::from(area.width).saturating_sub(4);
    let mut lines = Vec::new();
    if let Some(notice) = &cx.notice {
        let message = Text::paragraphs(&notice.message, notice.tone, width).into_iter().take(NOTICE_LINES);
        let signs = [notice.sign].into_iter().chain(std::iter::repeat(" "));
        lines.extend(message.zip(signs).map(|(line, sign)| Text::new(sign, notice.tone).gap(1).then(line)));
    }
    if let Some((write, progress)) = cx.writes.noticeable() {
        let (name, key) = write
            .subject
            .as_ref()
            .map_or((String::new(), "esc"), |subject| (format!(" {}", subject.name), "ctrl-c"));
        let doing = Text::new(format!("{}{name}  ", write.doing()), Tone::Strong);
        lines.push(doing.then(chart::progress(progress)).gap(2).then(hint(key, "cancels")));
    }
    // A long one covers the border's own words whole.
    let widest = match lines.as_slice() {
        [only] if only.width() + BORDER_NOTE < width => only.width(),
        _ => width + 2,
    };
    let lines: Vec<_> =
        lines.into_iter().map(|line| Text::plain(" ").then(line.left(widest)).gap(1)).collect();
    canvas.lines(split_bottom(area, lines.len()).1, &lines);
}
