//! The whole state of the screen, and where each key goes.

use std::collections::VecDeque;

use color_eyre::eyre::Result;
use crossterm::event::{Event, KeyEventKind, MouseButton, MouseEventKind};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::actions::{self, Command, Place};
use super::chrome;
use super::context::{Context, Dataset, Errand, Notice, Wish};
use super::dialogs::{Help, Palette};
use super::draw::{Canvas, Marks};
use super::line_input::Typed;
use super::theme::{Theme, Tone};
use super::triage::Triage;
use super::view::View;
use super::views::{Overview, TABS};
use super::work::{Aim, Job, Task};

/// The Alt keys that a line of text uses. Any other is Esc and a key that arrived together.
const ALT_KEYS: [&str; 6] = ["b", "f", "d", "backspace", "left", "right"];

enum Input {
    Typed(Typed),
    Command(Command),
}

pub struct Screen {
    // Views come first so that their jobs are cancelled before the workers are waited for.
    dialog: Option<Box<dyn View>>,
    overview: Option<Box<dyn View>>,
    tabs: Vec<Box<dyn View>>,
    tab: usize,
    cx: Context,
    theme: Theme,
    /// Keys that have not had their turn yet.
    inputs: VecDeque<Input>,
    aim: Aim,
    targets: Vec<(Rect, Command)>,
    version: u64,
    polled: Job<u64>,
    reread: Job<(u64, bool, Dataset)>,
    is_leaving: bool,
}

impl Screen {
    pub fn new(cx: Context, theme: Theme, version: u64, on_overview: bool) -> Self {
        let mut screen = Self {
            dialog: None,
            overview: on_overview.then(|| Box::new(Overview::default()) as _),
            tabs: TABS.iter().map(|tab| (tab.open)()).collect(),
            tab: 0,
            cx,
            theme,
            inputs: VecDeque::new(),
            aim: Aim::default(),
            targets: Vec::new(),
            version,
            polled: Job::default(),
            reread: Job::default(),
            is_leaving: false,
        };
        screen.refresh_view();
        screen
    }

    pub fn input(&mut self, event: Event) {
        self.cx.now = self.cx.actor.now();
        let input = match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => {
                Input::Typed(Typed::Key(actions::key_name(key)))
            }
            Event::Paste(text) => Input::Typed(Typed::Paste(text)),
            Event::Mouse(mouse) => Input::Command(match mouse.kind {
                MouseEventKind::ScrollUp => Command::Up,
                MouseEventKind::ScrollDown => Command::Down,
                MouseEventKind::Down(MouseButton::Left) => {
                    let at = Position::new(mouse.column, mouse.row);
                    let Some((_, command)) = self.targets.iter().rfind(|(area, _)| area.contains(at)) else {
                        return;
                    };
                    *command
                }
                _ => return,
            }),
            _ => return,
        };
        if matches!(&input, Input::Typed(Typed::Key(key)) if key == "ctrl-c") {
            self.inputs.clear();
            self.aim.forget();
        }
        // Cleared when a key arrives, not at its turn, so that keys typed ahead wipe no news.
        self.cx.notice = None;
        self.inputs.push_back(input);
    }

    /// Looks whether anyone else has committed.
    pub fn poll(&mut self) {
        if !self.polled.is_pending() {
            self.polled = self.cx.watch(self.version);
        }
        if self.cx.actor.now().seconds_since(self.cx.now) >= 3600 {
            self.cx.now = self.cx.actor.now();
        }
    }

    /// Takes in the answers that have come, and the keys that need wait no longer.
    pub fn settle(&mut self) {
        loop {
            self.take_answers();
            if let Some(wish) = self.cx.wishes.pop_front() {
                self.grant(wish);
            } else if !self.cx.errands.is_empty() || !self.take_input() {
                return;
            }
        }
    }

    pub fn take_errand(&mut self) -> Option<Errand> {
        self.cx.errands.pop_front()
    }

    pub fn edited(&mut self, saved: Result<String>) {
        let (view, cx) = self.front();
        match saved {
            Ok(text) => view.edited(&text, cx),
            Err(error) => cx.notice = Some(Notice::error(&error)),
        }
    }

    pub fn is_reading(&self) -> bool {
        self.cx.is_reading() || self.cx.is_advising() || self.cx.writes.is_about_to_finish()
    }

    pub fn shows_progress(&self) -> bool {
        !self.cx.writes.is_empty() || self.dialog.as_ref().is_some_and(|dialog| dialog.shows_progress())
    }

    pub fn draw(&mut self, buffer: &mut Buffer) -> Marks {
        let (header, body, footer) = chrome::split(buffer.area);
        let mut canvas = Canvas::new(buffer, &self.theme);
        chrome::header(&mut canvas, header, self.overview.is_none().then_some(self.tab), &self.cx);
        let view = self.overview.as_mut().unwrap_or(&mut self.tabs[self.tab]);
        view.draw(&mut canvas, body, &self.cx);
        if let Some(dialog) = &mut self.dialog {
            dialog.draw(&mut canvas, body, &self.cx);
        }
        chrome::notice(&mut canvas, body, &self.cx);
        chrome::footer(&mut canvas, footer, &**self.dialog.as_ref().unwrap_or(view), &self.cx);
        self.targets = std::mem::take(&mut canvas.marks.targets);
        canvas.marks
    }

    /// The view that gets the keys.
    fn front(&mut self) -> (&mut dyn View, &mut Context) {
        let view = self.dialog.as_mut().or(self.overview.as_mut()).unwrap_or(&mut self.tabs[self.tab]);
        (&mut **view, &mut self.cx)
    }

    fn refresh_view(&mut self) {
        self.overview.as_mut().unwrap_or(&mut self.tabs[self.tab]).refresh(&mut self.cx);
    }

    fn refresh(&mut self) {
        self.cx.now = self.cx.actor.now();
        self.reread = self
            .cx
            .read(|app, name| Ok((app.version()?, app.datasets()?.len() > 1, Dataset::read(app, name)?)));
        self.refresh_view();
        self.dialog.iter_mut().for_each(|dialog| dialog.refresh(&mut self.cx));
    }

    fn take_answers(&mut self) {
        if let Some((write, notice)) = self.cx.writes.finished() {
            if matches!(write.task, Task::Undo(_)) {
                self.cx.has_undone = true;
                self.cx.restored = write.subject.map(|subject| subject.id);
            }
            self.aim.catch_up(false);
            self.is_leaving &= notice.tone == Tone::Good;
            self.cx.drop_offline_notice();
            // In a run of writes, a later success does not hide an earlier problem.
            if self
                .cx
                .notice
                .as_ref()
                .is_none_or(|shown| shown.tone == Tone::Good || notice.tone != Tone::Good)
            {
                self.cx.notice = Some(notice);
            }
            self.refresh();
        }
        if self.is_leaving && self.cx.writes.is_empty() {
            self.cx.errands.push_back(Errand::Quit);
        }
        if let Some((version, has_others, dataset)) = self.cx.answer(&mut self.reread) {
            (self.version, self.cx.has_other_datasets) = (version, has_others);
            (self.cx.status, self.cx.rulebook) = (dataset.status, dataset.rulebook);
        }
        let polled = self.cx.answer(&mut self.polled);
        let is_back = polled.is_some() && std::mem::take(&mut self.cx.is_offline);
        if is_back {
            self.cx.drop_offline_notice();
            self.cx.notice.get_or_insert(Notice::good("Connected again."));
        }
        if is_back || (polled.is_some_and(|version| version != self.version) && !self.reread.is_pending()) {
            self.aim.catch_up(self.cx.writes.is_empty());
            self.refresh();
        }
        self.overview.as_mut().unwrap_or(&mut self.tabs[self.tab]).settle(&mut self.cx);
        if let Some(dialog) = &mut self.dialog {
            dialog.settle(&mut self.cx);
        }
    }

    fn grant(&mut self, wish: Wish) {
        match wish {
            Wish::Open(dialog) => self.dialog = Some(dialog),
            Wish::Close => self.dialog = None,
            Wish::Run(command) => self.inputs.push_front(Input::Command(command)),
            Wish::Switch(dataset) => {
                if dataset.status.dataset != self.cx.status.dataset {
                    self.tabs = TABS.iter().map(|tab| (tab.open)()).collect();
                    self.cx.revealed = false;
                }
                (self.cx.status, self.cx.rulebook) = (dataset.status, dataset.rulebook);
                (self.overview, self.tab) = (None, 0);
                self.refresh();
            }
            Wish::ShowRun(run) => {
                (self.tabs[0], self.tab) = (Box::new(Triage::of_run(run)), 0);
                self.refresh_view();
            }
        }
    }

    /// Gives the next input its turn. False when there is none, or it has to wait.
    fn take_input(&mut self) -> bool {
        let Some(input) = self.inputs.pop_front() else { return false };
        let is_stale = self.reread.is_pending();
        let (view, cx) = self.front();
        let place = view.place();
        let command = match &input {
            Input::Command(command) => Some(*command),
            Input::Typed(Typed::Key(key)) => actions::command_for(key, place),
            Input::Typed(Typed::Paste(_)) => None,
        };
        let writes = command.is_some_and(|command| command.writes());
        let must_wait = (writes && is_stale) || command.is_some_and(|command| view.must_wait(command, cx));
        let sight = writes.then(|| view.sight()).flatten();
        if must_wait {
            self.aim.hold(sight);
            self.inputs.push_front(input);
            return false;
        }
        if writes && !self.aim.release(sight) {
            self.inputs.clear();
            self.cx.warn("Someone else changed that row as you typed, so nothing was done. Look again.");
            return true;
        }
        let (view, cx) = self.front();
        match (command, input) {
            (Some(command), _) => self.obey(command),
            (_, Input::Typed(Typed::Key(key)))
                if key
                    .strip_prefix("alt-")
                    .is_some_and(|key| !(place.is_in(Place::TYPING) && ALT_KEYS.contains(&key))) =>
            {
                self.inputs.push_front(Input::Typed(Typed::Key(key["alt-".len()..].into())));
                self.inputs.push_front(Input::Command(Command::Back));
            }
            (_, Input::Typed(typed)) if place.is_in(Place::TYPING) => view.type_in(&typed, cx),
            (_, Input::Typed(Typed::Paste(_))) => {
                cx.warn("Pasted text goes only into a field, so it was ignored.")
            }
            _ => {}
        }
        true
    }

    fn obey(&mut self, command: Command) {
        let was_leaving = std::mem::take(&mut self.is_leaving);
        let is_modal = self.dialog.is_some() || self.front().0.place().is_in(Place::TYPING);
        let (view, cx) = self.front();
        let bulk_is_running = cx.writes.noticeable().is_some_and(|(write, _)| write.subject.is_none());
        match command {
            _ if command.writes() && cx.read_only => cx.warn("The database is open read-only."),
            Command::Interrupt if is_modal => view.act(Command::Back, cx),
            Command::Interrupt if !cx.writes.is_empty() => cx.writes.cancel(),
            Command::Back if bulk_is_running && !is_modal => cx.writes.cancel(),
            Command::Quit | Command::Interrupt if cx.writes.is_empty() || was_leaving => {
                cx.errands.push_back(Errand::Quit)
            }
            Command::Quit => {
                cx.warn("Quitting once the work in hand is saved. q again abandons it.");
                self.is_leaving = true;
            }
            Command::Suspend => cx.errands.push_back(Errand::Suspend),
            Command::Repaint => cx.errands.push_back(Errand::Repaint),
            Command::Help => cx.open(Help::default()),
            Command::Palette => cx.open(Palette::new(view.place(), cx.read_only)),
            Command::Theme => {
                if let Ok(theme) = self.theme.next() {
                    self.cx.notice =
                        Some(Notice::good(format!("To keep this theme, start with --theme {}.", theme.name)));
                    self.theme = theme;
                }
            }
            Command::Tab(_) if is_modal => {}
            Command::Tab(tab) => {
                self.tab = tab;
                self.refresh_view();
            }
            Command::Datasets => {
                self.overview = Some(Box::new(Overview::default()));
                self.refresh_view();
            }
            _ => view.act(command, cx),
        }
    }
}

#[cfg(test)]
impl Screen {
    pub fn press(&mut self, key: &str) {
        self.cx.notice = None;
        self.inputs.push_back(Input::Typed(Typed::Key(key.into())));
    }

    /// Keeps the store from answering until the returned sender is dropped.
    pub fn stall_reads(&self) -> (std::sync::mpsc::Sender<()>, Job<bool>) {
        let (release, released) = std::sync::mpsc::channel();
        (release, self.cx.read(move |_, _| Ok(released.recv().is_ok())))
    }

    pub fn stall_advice(&self) -> (std::sync::mpsc::Sender<()>, Job<bool>) {
        let (release, released) = std::sync::mpsc::channel();
        (release, self.cx.advise(move |_, _, _| Ok(released.recv().is_ok())))
    }

    pub fn is_idle(&self) -> bool {
        self.inputs.is_empty()
            && self.cx.writes.is_empty()
            && !self.cx.is_reading()
            && !self.cx.is_advising()
            && !self.shows_progress()
    }

    /// What went wrong in the store, if the last key ended that way.
    pub fn failure(&self) -> Option<&str> {
        self.cx
            .notice
            .as_ref()
            .filter(|notice| notice.tone == Tone::Bad)
            .map(|notice| notice.message.as_str())
    }
}
