//! The Health view: the hours against their expectation, and the alerts that stand, gravest first.

use color_eyre::eyre::Result;
use ratatui::layout::{Margin, Rect};

use super::hours;
use super::records::{Record, Records};
use crate::app::{App, Health};
use crate::model::Alert;
use crate::tui::actions::{Action, Command, Place};
use crate::tui::context::Context;
use crate::tui::draw::{Canvas, Heading, Text, split_bottom, split_left, split_top};
use crate::tui::theme::Tone;
use crate::tui::view::View;
use crate::tui::work::{Job, Task};

/// With fewer lines there is no chart, and with fewer than the second the lower panes shrink to a line each.
const CHART_FROM: usize = 18;
const PANES_FROM: usize = 30;

#[derive(Default)]
pub struct HealthView {
    alerts: Records<Alert>,
    health: Option<Health>,
    reading: Job<Health>,
}

impl View for HealthView {
    fn place(&self) -> Place {
        Place::HEALTH
    }

    fn refresh(&mut self, cx: &mut Context) {
        self.alerts.refresh(cx);
        self.reading = cx.read(|app, dataset| app.health(dataset));
    }

    fn settle(&mut self, cx: &mut Context) {
        self.alerts.settle(cx);
        self.health = cx.answer(&mut self.reading).or(self.health.take());
    }

    fn must_wait(&self, command: Command, cx: &Context) -> bool {
        self.alerts.must_wait(command, cx)
    }

    fn act(&mut self, command: Command, cx: &mut Context) {
        self.alerts.act(command, cx);
    }

    fn label(&self, action: &Action, cx: &Context) -> &'static str {
        self.alerts.label(action, cx)
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, cx: &Context) {
        let height = usize::from(area.height);
        let Some(health) =
            self.health.as_ref().filter(|_| height >= CHART_FROM && !self.alerts.is_in_detail())
        else {
            return self.alerts.draw(canvas, area, cx);
        };
        let (chart, rest) =
            split_top(area, if health.band.is_empty() { 0 } else { (height / 3 + 1).min(16) });
        hours::draw_volume(&health.band, canvas, chart);
        let monitors = hours::monitors_line(health, usize::from(area.width).saturating_sub(2));
        let lines: Vec<Text> = hours::missing_line(health).into_iter().chain([monitors]).collect();
        let (alerts, below) = split_bottom(rest, if height < PANES_FROM { lines.len() } else { height / 4 });
        if height < PANES_FROM {
            canvas.lines(below.inner(Margin::new(1, 0)), &lines);
        } else if health.missing.is_empty() {
            hours::draw_monitors(health, canvas, below);
        } else {
            let (missing, monitors) = split_left(below, usize::from(below.width) * 2 / 5);
            hours::draw_missing(health, canvas, missing);
            hours::draw_monitors(health, canvas, monitors);
        }
        self.alerts.draw(canvas, alerts, cx);
    }
}

impl Record for Alert {
    const PLACE: Place = Place::HEALTH;
    const TITLE: &'static str = "Alerts";
    const WHEN_EMPTY: &'static str = "No alert stands.";

    fn read(app: &mut App, dataset: &str, _limit: usize) -> Result<Vec<Self>> {
        let mut alerts = app.alerts(dataset, false)?;
        alerts.sort_by_key(|alert| (alert.level, std::cmp::Reverse(alert.id)));
        Ok(alerts)
    }

    fn id(&self) -> i64 {
        self.id
    }

    fn headings() -> Vec<Heading> {
        vec![
            Heading::text("level"),
            Heading::text("alert").expendable(1),
            Heading::text("message").stretch(30),
            Heading::text("raised").expendable(2),
            Heading::text("seen by"),
        ]
    }

    fn cells(&self, cx: &Context) -> Vec<Text> {
        vec![
            Text::status(self.level),
            Text::new(&self.name, Tone::Strong),
            Text::plain(self.message.lines().next().unwrap_or_default()),
            Text::muted(cx.ago(self.raised)),
            Text::muted(self.acknowledged_by.as_deref().unwrap_or_default()).cut(12),
        ]
    }

    fn describe(&self, width: usize, cx: &Context) -> (String, Vec<Text>) {
        let mut lines = Text::paragraphs(&self.message, Tone::Text, width);
        lines.push(Text::muted(format!("raised {}", cx.ago(self.raised))));
        let seen = self.acknowledged.zip(self.acknowledged_by.as_ref());
        lines.extend(seen.map(|(at, user)| {
            Text::muted(format!("acknowledged by {user} {}; it stands while its cause lasts", cx.ago(at)))
        }));
        (format!("Alert {}", self.id), lines)
    }

    fn offers(&self, command: Command) -> bool {
        command == Command::Acknowledge && self.acknowledged.is_none()
    }

    fn act(&self, _command: Command, cx: &mut Context) {
        cx.write(Task::Acknowledge(self.id), None);
    }
}
