//! Every dataset on one page, worst first.

use std::cmp::Reverse;

use color_eyre::eyre::Result;
use ratatui::layout::Rect;

use crate::app::Status;
use crate::model::text::money;
use crate::tui::actions::{Action, Command, Place};
use crate::tui::context::{Context, Dataset, Wish};
use crate::tui::draw::{Canvas, GUTTER, Heading, List, Table, Text, age, count, split_top};
use crate::tui::theme::Tone;
use crate::tui::view::View;
use crate::tui::work::Job;

#[derive(Default)]
pub struct Overview {
    datasets: Vec<Dataset>,
    reading: Job<Vec<Dataset>>,
    list: List,
}

fn cells(status: &Status, cx: &Context) -> Vec<Text> {
    let run = status.last_run.as_ref();
    vec![
        Text::new(&status.dataset, Tone::Strong),
        Text::status(status.data_status),
        run.map(|run| Text::status(run.status)).unwrap_or_default(),
        Text::muted(run.map(|run| cx.ago(run.at)).unwrap_or_default()),
        count(status.open, Tone::Strong),
        count(status.returned, Tone::Text),
        Text::plain(status.oldest_age_runs.map(age).unwrap_or_default()),
        Text::plain(status.held.map(money).unwrap_or_default()),
        count(status.alerts.len() as u64, Tone::Warning),
        count(status.facts, Tone::Text),
        Text::muted(status.rules.iter().max_by_key(|rule| rule.entries).map_or("", |rule| &rule.pile.rule)),
    ]
}

impl View for Overview {
    fn place(&self) -> Place {
        Place::OVERVIEW
    }

    fn refresh(&mut self, cx: &mut Context) {
        self.reading = cx.read(|app, _| {
            let mut datasets =
                app.datasets()?.iter().map(|name| Dataset::read(app, name)).collect::<Result<Vec<_>>>()?;
            datasets.sort_by_key(|Dataset { status, .. }| {
                Reverse((status.data_status, status.oldest_age_runs, status.open))
            });
            Ok(datasets)
        });
    }

    fn settle(&mut self, cx: &mut Context) {
        if let Some(datasets) = cx.answer(&mut self.reading) {
            let name = self.datasets.get(self.list.index).map(|dataset| &dataset.status.dataset);
            self.list.follow(
                datasets.iter().position(|dataset| Some(&dataset.status.dataset) == name).unwrap_or(0),
            );
            self.datasets = datasets;
        }
    }

    fn must_wait(&self, command: Command, _cx: &Context) -> bool {
        self.reading.is_pending()
            && self.datasets.is_empty()
            && (command.moves() || command == Command::Enter)
    }

    fn act(&mut self, command: Command, cx: &mut Context) {
        self.list.step(command, self.datasets.len());
        if let (Command::Enter | Command::Point(..), Some(dataset)) =
            (command, self.datasets.get(self.list.index))
        {
            cx.wish(Wish::Switch(Box::new(dataset.clone())));
        }
    }

    fn label(&self, action: &Action, _cx: &Context) -> &'static str {
        if action.command == Command::Back { "" } else { action.label }
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, cx: &Context) {
        let inside = canvas.pane(area, Text::new("Datasets", Tone::Accent), Text::muted("worst first"), true);
        let headings = vec![
            Heading::name("dataset").stretch(16),
            Heading::text("data"),
            Heading::text("last run").expendable(1),
            Heading::text("when").expendable(3),
            Heading::number("open"),
            Heading::number("returned").expendable(5),
            Heading::number("oldest").expendable(2),
            Heading::number("held").expendable(4),
            Heading::number("alerts").expendable(4),
            Heading::number("facts").expendable(6),
            Heading::text("largest rule").expendable(7),
        ];
        let rows = self.datasets.iter().map(|dataset| cells(&dataset.status, cx)).collect();
        let table = Table::new(headings, rows, usize::from(inside.width).saturating_sub(GUTTER));
        let (top, body) = split_top(inside, 1);
        canvas.text(top, &Text::plain(" ").then(table.headings()));
        self.list.draw(canvas, body, table.len(), (Place::OVERVIEW, true), |index| table.line(index));
    }
}
