//! The Runs view: what became of each drop, and its failure rate against the breaker's limit.

use color_eyre::eyre::Result;
use ratatui::layout::Rect;

use super::records::Record;
use crate::app::App;
use crate::model::text::{counted, grouped, percent};
use crate::model::{Cursor, Run, RunStatus};
use crate::tui::actions::{Command, Place};
use crate::tui::context::{Context, Wish};
use crate::tui::dialogs::RunDialog;
use crate::tui::draw::chart::{self, Bar};
use crate::tui::draw::{Canvas, Heading, Text, clock, count};
use crate::tui::theme::Tone;

/// The chart spans this many powers of ten below 100%, so that 0.3% and 90% can both be read.
const DECADES: f64 = 4.0;

fn height_of(rate: f64) -> f64 {
    (1.0 + rate.log10() / DECADES).clamp(if rate > 0.0 { 0.01 } else { 0.0 }, 1.0)
}

fn is_loaded(run: &Run) -> bool {
    run.status == RunStatus::Succeeded
}

impl Record for Run {
    const PLACE: Place = Place::RUNS;
    const TITLE: &'static str = "Runs";
    const WHEN_EMPTY: &'static str = "No drop has been loaded yet.";
    const HAS_CHART: bool = true;

    fn read(app: &mut App, dataset: &str, limit: usize) -> Result<Vec<Self>> {
        Ok(app.runs(dataset, Cursor::LAST, limit)?.into_iter().rev().collect())
    }

    fn id(&self) -> i64 {
        self.id
    }

    fn headings() -> Vec<Heading> {
        vec![
            Heading::number("#"),
            Heading::text("when (UTC)").expendable(4),
            Heading::name("drop").stretch(22),
            Heading::text("run"),
            Heading::text("data").expendable(3),
            Heading::number("read").expendable(2),
            Heading::number("inserted").expendable(5),
            Heading::number("updated").expendable(6),
            Heading::number("unchanged").expendable(7),
            Heading::number("quarantined").expendable(1),
            Heading::number("failing"),
            Heading::number("limit").expendable(5),
        ]
    }

    fn cells(&self, _cx: &Context) -> Vec<Text> {
        let (findings, rows) = (&self.findings, &self.findings.rows);
        // An aborted run's counts say only what would have happened.
        let tone = if is_loaded(self) { Tone::Text } else { Tone::Muted };
        let is_over = findings.failure_rate > findings.failure_limit;
        vec![
            Text::plain(self.id.to_string()),
            Text::muted(clock(self.at)),
            Text::plain(self.source.rsplit('/').next().unwrap_or_default()),
            self.undone_by.map_or_else(|| Text::status(self.status), |_| Text::muted("taken back")),
            findings.data_status.map(Text::status).unwrap_or_default(),
            count(rows.read, Tone::Text),
            count(rows.inserted, tone),
            count(rows.updated, tone),
            count(rows.unchanged, tone),
            count(rows.quarantined, tone),
            Text::new(percent(findings.failure_rate), if is_over { Tone::Bad } else { Tone::Text }),
            Text::muted(percent(findings.failure_limit)),
        ]
    }

    fn describe(&self, width: usize, cx: &Context) -> (String, Vec<Text>) {
        let findings = &self.findings;
        let mut about = vec![format!("{}, by {} {}", self.source, self.user, cx.ago(self.at))];
        about.extend(self.forced.then(|| "forced past the breaker".into()));
        about.extend(self.retry_of.map(|run| format!("a retry of run #{run}")));
        about.extend(self.undone_by.map(|operation| format!("undone by operation {operation}")));
        let reason = self.reason.as_deref().unwrap_or_default();
        let (headline, particulars) = reason.split_once('\n').unwrap_or((reason, ""));
        let mut lines = Text::paragraphs(headline, Tone::Warning, width);
        lines.extend(Text::paragraphs(particulars, Tone::Text, width));

        let outcomes = findings
            .rows
            .named()
            .into_iter()
            .chain([("superseded", findings.superseded), ("deleted", findings.deleted)]);
        let outcomes: Vec<_> = outcomes
            .filter(|(_, rows)| *rows > 0)
            .map(|(name, rows)| format!("{} {name}", grouped(rows)))
            .collect();
        let joint = if is_loaded(self) { ": " } else { ", none written. It would have been " };
        let outcomes =
            if outcomes.is_empty() { String::new() } else { format!("{joint}{}", outcomes.join(", ")) };
        lines.extend(
            Text::plain(format!("{} read{outcomes}", counted(findings.rows.read, "row"))).wrap(width),
        );

        let mut rules: Vec<_> = findings.rules.iter().filter(|(_, rows)| **rows > 0).collect();
        rules.sort_by_key(|(_, rows)| std::cmp::Reverse(**rows));
        let digits = rules.first().map_or(0, |(_, rows)| grouped(rows).len());
        let longest = rules.iter().map(|(rule, _)| Text::plain(rule).width()).max().unwrap_or(0);
        for (rule, rows) in rules {
            let examples = findings.examples.get(rule).into_iter().flatten();
            let examples: Vec<_> =
                examples.map(|example| format!("{} (line {})", example.value, example.line)).collect();
            let start = Text::plain(format!("  {:>digits$} ", grouped(rows)))
                .then(Text::new(rule, Tone::Strong).left(longest + 2));
            lines.push(start.and(examples.join(", "), Tone::Muted));
        }
        lines.extend(
            findings
                .repairs
                .iter()
                .map(|(repair, rows)| Text::plain(format!("{repair} repaired {}", counted(rows, "row")))),
        );
        lines.extend(
            findings
                .notices
                .iter()
                .flat_map(|notice| Text::plain(notice).hang(Text::new("! ", Tone::Warning), width)),
        );
        lines.extend(Text::muted(about.join(", ")).wrap(width));
        (format!("Run #{}", self.id), lines)
    }

    fn offers(&self, command: Command) -> bool {
        command == Command::Enter
            && is_loaded(self)
            && self.findings.rows.quarantined > 0
            && self.undone_by.is_none()
            || RunDialog::suits(self, command)
    }

    fn act(&self, command: Command, cx: &mut Context) {
        match command {
            Command::Enter => cx.wish(Wish::ShowRun(self.id)),
            _ if self.offers(command) => cx.open(RunDialog::new(self.clone(), command, cx)),
            Command::Undo => cx.warn("Only a run that loaded, and still stands, can be taken back."),
            Command::Retry => cx.warn("Only an aborted run has a kept copy to retry."),
            _ => cx.warn("Only a run that did not load can be replaced."),
        }
    }

    fn draw_chart(runs: &[Self], selected: usize, canvas: &mut Canvas, area: Rect) {
        let legend = Text::new("╌", Tone::Warning)
            .and(" limit  ", Tone::Muted)
            .and("✗", Tone::Bad)
            .and(" not loaded  ! forced", Tone::Muted);
        let inside = canvas.pane(
            area,
            Text::new("Failure rate", Tone::Strong).and(" by run, log scale", Tone::Muted),
            legend,
            false,
        );
        let bars = runs.iter().rev().map(|run| {
            let (sign, tone) = match is_loaded(run) {
                false => ("✗", Tone::Bad),
                true if run.forced => ("!", Tone::Warning),
                true => (" ", Tone::Chart),
            };
            Bar {
                height: height_of(run.findings.failure_rate),
                limit: Some(height_of(run.findings.failure_limit)),
                band: None,
                tone,
                sign,
            }
        });
        let ticks = [0.001, 0.01, 0.1, 1.0].map(|rate| (height_of(rate), percent(rate)));
        chart::bars(canvas, inside, &bars.collect::<Vec<_>>(), runs.len() - 1 - selected, &ticks);
    }
}
