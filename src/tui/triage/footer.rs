//! Which keys the footer offers, and by what name, for what is under the cursor.

use super::piles::{Kind, Shelf};
use super::standing::Standing;
use super::{Focus, Triage};
use crate::model::Body;
use crate::tui::actions::{Action, Command, Place};
use crate::tui::context::Context;
use crate::tui::view::View;

impl Triage {
    pub(super) fn footer_label(&self, action: &Action, cx: &Context) -> &'static str {
        let on_row = self.lone_row();
        let standing = || on_row.map(|row| self.standing(row, cx));
        let is_workable =
            self.piles.shelf != Shelf::Closed && (self.rows.current().is_some() || self.has_marks());
        let is_conflict =
            || standing().map_or(self.is_on_conflicts(), |standing| standing == Standing::Conflict);
        let is_locked = || {
            standing().map_or(!self.has_marks() && self.is_upstream_only(cx), |standing| {
                standing == Standing::Locked
            })
        };
        let is_advised = || self.has_advice() || on_row.is_some() && self.advice.has_any_near(&self.rows);
        let is_offered = match action.command {
            Command::Next if self.editing.is_some() => {
                self.editing.as_ref().is_some_and(|editing| editing.has_choices(cx))
            }
            Command::Next if self.prompt.is_some() => {
                self.piles.current().is_some_and(|node| node.kind != Kind::Everything)
            }
            Command::Down if self.editing.as_ref().is_some_and(|editing| editing.column.is_none()) => false,
            _ if self.place().is_in(Place::TYPING) => true,
            Command::Fix | Command::Requeue
                if on_row.is_some_and(|row| matches!(row.entry.current(), Body::Raw(_))) =>
            {
                false
            }
            Command::Right if self.focus == Focus::Rows && self.columns.overflow() => return "columns",
            Command::Right => {
                self.focus == Focus::Piles
                    && !self.piles.by_age
                    && self.piles.current().is_some_and(|node| node.is_unfolded.is_some())
            }
            Command::Take if on_row.is_some() && is_workable && is_advised() => return "take fix",
            Command::Take => is_workable && is_advised(),
            Command::Widen => is_workable && !is_advised() && !is_locked() && self.widening(cx).is_ok(),
            Command::Overwrite => is_workable && is_conflict(),
            Command::KeepStored => on_row.is_some() && is_conflict(),
            Command::Fix if is_workable && self.has_marks() => return "fix[ marked]",
            Command::Edit => on_row.is_some() && is_workable && !is_locked(),
            Command::Fix | Command::Requeue => is_workable && !is_locked() && !is_conflict(),
            Command::Return | Command::Discard | Command::Mark => is_workable,
            Command::MarkAll => is_workable && self.rows.is_filtered(),
            Command::Enter | Command::Filter => self.piles.current().is_some(),
            Command::Reveal if cx.revealed => return "mask",
            Command::Reveal => cx.masks_anything(),
            Command::Group if self.focus == Focus::Piles && self.piles.by_age => return "by rule",
            Command::Shelf if self.focus == Focus::Piles => {
                return match self.piles.shelf.next() {
                    Shelf::Open => "show open",
                    Shelf::Returned => "show returned",
                    Shelf::Closed => "show closed",
                };
            }
            Command::Group | Command::Shelf => self.focus == Focus::Piles,
            Command::Back if self.has_marks() => return "unmark",
            Command::Back if self.filter.is_some() => return "clear[ the] filter",
            Command::Back => self.focus != Focus::Piles,
            Command::Next => self.focus != Focus::Piles,
            _ => true,
        };
        if is_offered { action.label } else { "" }
    }
}
