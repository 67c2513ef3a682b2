//! What the screen asks of a view or a dialog.

use ratatui::layout::Rect;

use super::actions::{Action, Command, Place};
use super::context::Context;
use super::draw::Canvas;
use super::line_input::Typed;
use super::work::Sight;

pub trait View {
    /// Which rows of the table of actions apply now.
    fn place(&self) -> Place;

    /// The row that a key would act on.
    fn sight(&self) -> Option<Sight> {
        None
    }

    fn act(&mut self, command: Command, cx: &mut Context);

    /// Whether a key does nothing just here. A wide footer keeps it, muted, so that the others stay in place.
    fn is_dormant(&self, _command: Command, _cx: &Context) -> bool {
        false
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, cx: &Context);

    /// The view has come into sight, or the database has changed: ask for what it shows.
    fn refresh(&mut self, _cx: &mut Context) {}

    /// Takes in the answers that have arrived, and asks for whatever follows from them.
    fn settle(&mut self, _cx: &mut Context) {}

    /// Whether `command` was typed ahead of something that it needs, and should wait its turn.
    fn must_wait(&self, _command: Command, _cx: &Context) -> bool {
        false
    }

    /// What the footer calls an action now. Empty leaves it out.
    fn label(&self, action: &Action, _cx: &Context) -> &'static str {
        action.label
    }

    fn type_in(&mut self, _typed: &Typed, _cx: &mut Context) {}

    /// What the user's editor saved, after `Errand::Edit`.
    fn edited(&mut self, _text: &str, _cx: &mut Context) {}

    /// Whether it draws the progress of some work, and so needs frames while nothing happens.
    fn shows_progress(&self) -> bool {
        false
    }
}
