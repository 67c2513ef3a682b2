//! A window of entries around the cursor, read ahead so that moving does not wait for the store.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use color_eyre::eyre::Result;

use crate::app::{App, Listed, Page};
use crate::model::{Cursor, Selection};
use crate::tui::actions::Command;
use crate::tui::context::Context;
use crate::tui::draw::List;
use crate::tui::work::Job;

const PAGE: usize = 150;
/// More is read when the cursor comes this close to an edge of the window.
const AHEAD: usize = 120;
const WINDOW: usize = 900;
/// A filter's scan comes back this often, to show its matches and to let other reads in.
const STRETCH: Duration = Duration::from_millis(4);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Landing {
    #[default]
    First,
    Last,
    /// On the entry that the cursor is on when the answer comes, or the next one.
    Stay,
    On(i64),
}

#[derive(Default)]
pub struct Rows {
    pub selection: Option<Selection>,
    pub window: VecDeque<Listed>,
    pub list: List,
    /// Rises whenever the window changes.
    pub generation: u64,
    above: Option<Cursor>,
    below: Option<Cursor>,
    /// How many entries come before the window, and after it, where that is known.
    skipped: (Option<u64>, Option<u64>),
    revision: i64,
    landing: Landing,
    seeking: Job<(Option<Page>, Option<Page>)>,
    extending: Job<(Cursor, Page)>,
}

fn read(app: &mut App, dataset: &str, selection: &Selection, from: Cursor) -> Result<Page> {
    let started = Instant::now();
    let mut page = app.page(dataset, selection, from, PAGE)?;
    while let Some(next) = page.next.filter(|_| page.entries.is_empty() && started.elapsed() < STRETCH) {
        page = app.page(dataset, selection, next, PAGE)?;
    }
    Ok(page)
}

impl Rows {
    pub fn current(&self) -> Option<&Listed> {
        self.window.get(self.list.index)
    }

    /// The row under the cursor, and up to `reach` on either side.
    pub fn around(&self, reach: usize) -> impl Iterator<Item = &Listed> {
        self.window.iter().take(self.list.index + reach + 1).skip(self.list.index.saturating_sub(reach))
    }

    pub fn is_seeking(&self) -> bool {
        self.seeking.is_pending()
    }

    /// Whether the cursor is on its way to another entry.
    pub fn is_leaping(&self) -> bool {
        self.is_seeking() && self.landing != Landing::Stay
    }

    /// Whether the window holds every entry of the selection.
    pub fn is_whole(&self) -> bool {
        self.above.is_none() && self.below.is_none() && !self.is_seeking()
    }

    pub fn is_filtered(&self) -> bool {
        self.selection.as_ref().is_some_and(|selection| selection.filter.is_some() || selection.run.is_some())
    }

    pub fn is_searching(&self) -> bool {
        self.is_filtered() && (self.is_seeking() || self.extending.is_pending())
    }

    /// The cursor's place among `total` entries, from 1.
    pub fn position(&self, total: Option<u64>) -> Option<u64> {
        let (before, after) =
            (self.list.index as u64, self.window.len().checked_sub(self.list.index + 1)? as u64);
        self.skipped
            .0
            .map(|skipped| skipped + before + 1)
            .or_else(|| total?.checked_sub(self.skipped.1? + after))
    }

    pub fn show(&mut self, selection: Option<Selection>, cx: &Context) {
        if selection != self.selection {
            self.selection = selection;
            self.seek(Landing::First, cx);
        }
    }

    pub fn refresh(&mut self, restored: Option<i64>, cx: &Context) {
        let landing = if self.is_seeking() { self.landing } else { Landing::Stay };
        self.seek(restored.map_or(landing, Landing::On), cx);
    }

    /// Whether `command` would move the cursor to entries that are on their way.
    pub fn must_wait(&self, command: Command) -> bool {
        let target = self.list.stride(command).map(|stride| self.list.index as isize + stride);
        let is_beyond = |target| {
            (target < 0 && self.above.is_some())
                || (target >= self.window.len() as isize && self.below.is_some())
        };
        self.is_leaping() || (!self.is_filtered() && target.is_some_and(is_beyond))
    }

    /// Whether `command` jumps over entries that the window does not hold.
    pub fn would_leap(&self, command: Command) -> bool {
        (command == Command::Top && self.above.is_some())
            || (command == Command::Bottom && self.below.is_some())
    }

    pub fn step(&mut self, command: Command, cx: &Context) {
        match command {
            Command::Top if self.would_leap(command) => self.seek(Landing::First, cx),
            Command::Bottom if self.would_leap(command) => self.seek(Landing::Last, cx),
            _ => self.list.step(command, self.window.len()),
        }
    }

    pub fn settle(&mut self, cx: &mut Context) {
        let was_reading = self.is_seeking() || self.extending.is_pending();
        let mut has_news = false;
        if let Some((above, below)) = cx.answer(&mut self.seeking) {
            self.land(above, below, cx);
            has_news = true;
        } else if let Some((from, page)) = cx.answer(&mut self.extending) {
            self.extend(from, page);
            has_news = true;
        }
        if self.is_seeking() || self.extending.is_pending() {
            return;
        }
        if was_reading && !has_news {
            // The read failed. What the window holds may belong to another selection.
            (self.window, self.above, self.below) = Default::default();
        }
        self.generation += u64::from(was_reading);
        for subject in cx.writes.unsaved().filter(|subject| was_reading && subject.draft.is_some()) {
            let row = self.window.iter_mut().find(|row| row.entry.id == subject.id);
            row.into_iter().for_each(|row| row.entry.draft.clone_from(&subject.draft));
        }
        let below = self.below.filter(|_| self.window.len() < self.list.index + AHEAD);
        let above = self.above.filter(|_| self.list.index < AHEAD);
        // A long scan in one direction does not starve the other.
        let from = if self.generation.is_multiple_of(2) { below.or(above) } else { above.or(below) };
        if let (Some(from), Some(selection)) = (from, self.selection.clone()) {
            self.extending = cx.read(move |app, dataset| Ok((from, read(app, dataset, &selection, from)?)));
        }
    }

    fn seek(&mut self, landing: Landing, cx: &Context) {
        self.extending = Job::default();
        let Some(selection) = self.selection.clone() else {
            *self = Self { generation: self.generation + 1, ..Self::default() };
            return;
        };
        let around = |id: i64| (Some(Cursor::Before(id)), Some(Cursor::After(id - 1)));
        let (above, below) = match (landing, self.current()) {
            (Landing::Last, _) => (Some(Cursor::LAST), None),
            (Landing::On(id), _) => around(id),
            (Landing::Stay, Some(row)) => around(row.entry.id),
            _ => (None, Some(Cursor::FIRST)),
        };
        self.landing = landing;
        self.seeking = cx.read(move |app, dataset| {
            let mut read_from =
                |from: Option<Cursor>| from.map(|from| read(app, dataset, &selection, from)).transpose();
            Ok((read_from(above)?, read_from(below)?))
        });
    }

    fn land(&mut self, above: Option<Page>, below: Option<Page>, cx: &Context) {
        let revision = above.iter().chain(&below).map(|page| page.revision).max().unwrap_or(0);
        let ends = (above.as_ref().and_then(|page| page.next), below.as_ref().and_then(|page| page.next));
        let window: VecDeque<_> = above.into_iter().chain(below).flat_map(|page| page.entries).collect();
        let place_of = |id| window.partition_point(|row: &Listed| row.entry.id < id);
        let last = window.len().saturating_sub(1);
        let mut skipped = None;
        match (self.landing, self.current().map(|row| row.entry.id)) {
            (Landing::Stay, Some(id)) => {
                let index = place_of(id);
                let has_run_off =
                    (index == 0 && ends.0.is_some()) || (index == window.len() && ends.1.is_some());
                if has_run_off && !self.is_filtered() {
                    return self.seek(Landing::Stay, cx);
                }
                let position = self.position(None).filter(|_| revision == self.revision);
                skipped = position.and_then(|position| position.checked_sub(index as u64 + 1));
                self.list.follow(index.min(last));
            }
            (Landing::On(id), _) => self.list.follow(place_of(id).min(last)),
            (Landing::Last, _) => self.list.index = last,
            _ => self.list.index = 0,
        }
        (self.window, self.above, self.below, self.revision) = (window, ends.0, ends.1, revision);
        self.skipped = (skipped, None);
        self.note_ends();
    }

    fn extend(&mut self, from: Cursor, page: Page) {
        let (added, was_empty) = (page.entries.len(), self.window.is_empty());
        let excess = (self.window.len() + added).saturating_sub(WINDOW);
        let shift = |count: Option<u64>, by: isize| count?.checked_add_signed(by as i64);
        if let Cursor::After(_) = from {
            let excess = excess.min(self.list.index.saturating_sub(AHEAD));
            self.window.extend(page.entries);
            self.window.drain(..excess);
            self.list.follow(self.list.index - excess);
            self.below = page.next;
            self.above = self
                .window
                .front()
                .filter(|_| excess > 0)
                .map(|row| Cursor::Before(row.entry.id))
                .or(self.above);
            self.skipped = (shift(self.skipped.0, excess as isize), shift(self.skipped.1, -(added as isize)));
        } else {
            let excess = excess.min(self.window.len().saturating_sub(self.list.index + AHEAD));
            page.entries.into_iter().rev().for_each(|row| self.window.push_front(row));
            self.window.truncate(self.window.len() - excess);
            self.list.follow((self.list.index + added).saturating_sub(was_empty.into()));
            self.above = page.next;
            self.below = self
                .window
                .back()
                .filter(|_| excess > 0)
                .map(|row| Cursor::After(row.entry.id))
                .or(self.below);
            self.skipped = (shift(self.skipped.0, -(added as isize)), shift(self.skipped.1, excess as isize));
        }
        self.note_ends();
    }

    fn note_ends(&mut self) {
        self.skipped =
            (self.above.map_or(Some(0), |_| self.skipped.0), self.below.map_or(Some(0), |_| self.skipped.1));
    }
}
