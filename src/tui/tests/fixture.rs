//! A screen with no terminal, on a small database under a fixed clock.

use std::fmt::Write;
use std::fs;
use std::sync::mpsc;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::app::{self, Access, Action, App, LoadOptions, Request};
use crate::model::time::{DAY, HOUR};
use crate::model::{Actor, Progress, Selection, State, Timestamp, Zone};
use crate::tui::event_loop::Message;
use crate::tui::screen::Screen;
use crate::tui::terminal::Painter;
use crate::tui::theme::Theme;

pub struct Sitting {
    screen: Screen,
    answers: mpsc::Receiver<Message>,
    other: App,
    _folder: tempfile::TempDir,
}

pub fn orders() -> Sitting {
    let expectations = r#"{"dataset": "orders", "key": ["order_id"], "amount": "amount", "max_failure_rate": 0.9,
      "columns": {"qty": "integer", "amount": "decimal", "email": {"sensitive": true}},
      "rules": [
        {"name": "order_id_format", "column": "order_id", "type": "regex", "pattern": "ORD-[0-9]{6}"},
        {"name": "status_enum", "column": "status", "type": "enum", "values": ["NEW", "PAID", "CANCELLED"]},
        {"name": "country_known", "column": "country", "type": "enum", "values": ["KR", "DE"], "level": "L3"},
        {"name": "qty_range", "column": "qty", "type": "range", "min": 1, "max": 50}]}"#;
    let drop = |day: usize| {
        let mut rows = String::from("order_id,status,country,qty,amount,email,note\n");
        for n in 0..40 {
            let id = format!("ORD-{:06}", day * 100 + n);
            let start = match (day, n) {
                (0, ..30) => format!("{id},KR,NEW,2"),
                (11, _) => format!("{id},NEW,KR,0"),
                (_, 0) => format!("{id},paid,DE,3"),
                (3 | 9 | 10, 1) => format!("{id},NEW,DE,{}", day * 20),
                (5, 2) => "ORD502,NEW,DE,1".into(),
                (12, 3) => "ORD-000139,PAID,KR,1".into(),
                _ => format!("{id},NEW,KR,1"),
            };
            let note = ["문 앞에 놓아 주세요", "", "请放在门口"][(day + n) % 3];
            writeln!(rows, "{start},{}.50,u{n}@example.com,{note}", day * 31 + n).unwrap();
        }
        rows
    };
    let drops = (0..13).map(|day| (format!("day-{day:02}.csv"), drop(day))).collect();
    Sitting::new(expectations, drops, vec![(Action::Discard, 31)])
}

fn act(app: &mut App, dataset: &str, action: Action, id: i64) {
    let selection = Selection { ids: vec![id], ..Selection::in_states(State::WAITING) };
    let request =
        Request { selection, action, note: Some("a test order".into()), dry_run: false, adopt: None };
    app.operate(dataset, &request, &Progress::default()).unwrap();
}

impl Sitting {
    /// Loads a named drop a day, and then acts on some entries.
    pub fn new(expectations: &str, drops: Vec<(String, String)>, actions: Vec<(Action, i64)>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let location = folder.path().join("lazaret.db").to_str().unwrap().to_owned();
        let now = Timestamp::parse("2026-12-24T09:00:00Z", &Zone::UTC).unwrap();
        let actor = |user: &str, earlier: i64| Actor {
            user: user.into(),
            fixed_time: Some(Timestamp(now.0 - earlier)),
        };
        fs::write(folder.path().join("rules.json"), expectations).unwrap();
        let expectations = app::read_expectations(&folder.path().join("rules.json"), &[], None).unwrap();
        let mut app = App::open(&location, Access::Create, actor("pipeline", 0)).unwrap();
        for (day, (name, rows)) in drops.iter().enumerate() {
            let path = folder.path().join(name);
            fs::write(&path, rows).unwrap();
            app.set_actor(actor("pipeline", (drops.len() - 1 - day) as i64 * DAY + 2 * HOUR));
            app.load(&expectations, &[path], &LoadOptions::default(), &Progress::default(), &mut |_| {})
                .unwrap();
        }
        app.set_actor(actor("steward", HOUR));
        for (mut action, id) in actions {
            if let Action::Return { out, .. } = &mut action {
                *out = folder.path().join(&out);
            }
            act(&mut app, expectations.dataset(), action, id);
        }
        // The folder's name is random, and the pictures must not be.
        let prefix = [format!("{}/", folder.path().display())];
        let database = rusqlite::Connection::open(&location).unwrap();
        for (table, column) in [("runs", "source"), ("alerts", "message"), ("operations", "what")] {
            let sql = format!("UPDATE lazaret_{table} SET {column} = replace({column}, ?, '')");
            database.execute(&sql, prefix.clone()).unwrap();
        }
        let options = crate::tui::Options {
            location,
            dataset: None,
            read_only: false,
            theme: None,
            mouse: false,
            actor: actor("steward", 0),
        };
        let (sender, answers) = mpsc::channel();
        let screen = crate::tui::open(&options, Theme::load(Some("default")).unwrap(), &sender).unwrap();
        Self { screen, answers, other: app, _folder: folder }
    }

    /// Presses keys by their names, drawing after each and waiting for the store.
    pub fn press(&mut self, keys: &str, size: (u16, u16)) {
        self.settle();
        for key in keys.split_whitespace() {
            self.screen.press(key);
            self.settle();
            self.picture(size);
        }
    }

    /// The picture after these keys, with a store that answers nothing meanwhile.
    pub fn press_unanswered(&mut self, keys: &str, size: (u16, u16)) -> String {
        self.settle();
        let _stalled = (self.screen.stall_reads(), self.screen.stall_advice());
        for key in keys.split_whitespace() {
            self.screen.press(key);
            self.screen.settle();
        }
        self.picture(size)
    }

    /// Presses a key after the screen has noticed another steward's action, but before it can show it.
    pub fn press_behind(&mut self, action: Action, id: i64, key: &str) {
        act(&mut self.other, "orders", action, id);
        self.screen.poll();
        let stalled = self.screen.stall_reads();
        self.answers.recv().unwrap();
        self.screen.settle();
        self.screen.press(key);
        self.screen.settle();
        drop(stalled);
        self.settle();
    }

    fn settle(&mut self) {
        loop {
            let was_idle = self.screen.is_idle();
            self.screen.settle();
            while self.screen.take_errand().is_some() {}
            if was_idle && self.screen.is_idle() && self.answers.try_recv().is_err() {
                return;
            }
            let _ = self.answers.recv_timeout(std::time::Duration::from_millis(1));
        }
    }

    /// How many bytes each of these keys has the terminal sent.
    pub fn bytes_written(&mut self, keys: &str, size: (u16, u16)) -> Vec<usize> {
        let mut painter = Painter::default();
        let paint = |key| {
            self.press(key, size);
            let mut buffer = Buffer::empty(Rect::new(0, 0, size.0, size.1));
            let marks = self.screen.draw(&mut buffer);
            painter.paint(buffer, &marks).len()
        };
        [""].into_iter().chain(keys.split_whitespace()).map(paint).collect::<Vec<_>>().split_off(1)
    }

    pub fn failure(&self) -> Option<&str> {
        self.screen.failure()
    }

    pub fn picture(&mut self, (width, height): (u16, u16)) -> String {
        let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
        self.screen.draw(&mut buffer);
        let lines = buffer
            .content
            .chunks(width.into())
            .map(|cells| cells.iter().map(|cell| cell.symbol()).collect::<String>());
        lines.map(|line| line.trim_end().to_owned()).collect::<Vec<_>>().join("\n")
    }
}
