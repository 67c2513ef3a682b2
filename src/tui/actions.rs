//! The one table of actions. It feeds the keys, the footer, the help and the palette.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Up,
    Down,
    PageUp,
    PageDown,
    Top,
    Bottom,
    Left,
    Right,
    Enter,
    Back,
    Next,
    Previous,
    /// A click on a line.
    Point(Place, usize),
    Edit,
    EditOutside,
    /// Empties a field up to its caret.
    Clear,
    Fix,
    Take,
    Widen,
    Requeue,
    Overwrite,
    KeepStored,
    Return,
    Discard,
    Undo,
    Retry,
    Replace,
    Acknowledge,
    Filter,
    Mark,
    MarkRange,
    MarkAll,
    Group,
    Shelf,
    Reveal,
    Copy,
    /// By its position in `views::TABS`.
    Tab(usize),
    Datasets,
    Help,
    Palette,
    Theme,
    Repaint,
    Suspend,
    Interrupt,
    Quit,
}

/// Where the keys go: one place, or a set of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place(u16);

impl Place {
    pub const PILES: Self = Self(1);
    pub const ROWS: Self = Self(1 << 1);
    pub const DETAIL: Self = Self(1 << 2);
    pub const RUNS: Self = Self(1 << 3);
    pub const HEALTH: Self = Self(1 << 4);
    pub const LOG: Self = Self(1 << 5);
    pub const OVERVIEW: Self = Self(1 << 6);
    pub const HELP: Self = Self(1 << 7);
    pub const EDIT: Self = Self(1 << 8);
    pub const FILTER: Self = Self(1 << 9);
    pub const FORM: Self = Self(1 << 10);
    pub const PALETTE: Self = Self(1 << 11);

    const ENTRY: Self = Self::ROWS.or(Self::DETAIL);
    const TRIAGE: Self = Self::PILES.or(Self::ENTRY);
    const RECORDS: Self = Self::RUNS.or(Self::HEALTH).or(Self::LOG);
    const TABS: Self = Self::TRIAGE.or(Self::RECORDS);
    const VIEWS: Self = Self::TABS.or(Self::OVERVIEW);
    const LISTS: Self = Self::VIEWS.or(Self::HELP);
    /// Where letters are text, not commands.
    pub const TYPING: Self = Self::EDIT.or(Self::FILTER).or(Self::FORM).or(Self::PALETTE);
    const ANYWHERE: Self = Self::LISTS.or(Self::TYPING);

    const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn is_in(self, places: Self) -> bool {
        self.0 & places.0 != 0
    }
}

pub struct Action {
    pub command: Command,
    /// Names of keys, apart by spaces. The footer shows the first.
    pub keys: &'static str,
    pub places: Place,
    /// For the footer, which leaves out an action that has none, and when narrow what is in `[]`.
    pub label: &'static str,
    /// For the help and the palette, which leave out an action that has none.
    pub help: &'static str,
}

pub struct Section {
    pub title: &'static str,
    /// Its actions are hidden and refused in a read-only database.
    pub writes: bool,
    pub actions: &'static [Action],
}

const fn on(
    keys: &'static str,
    command: Command,
    places: Place,
    label: &'static str,
    help: &'static str,
) -> Action {
    Action { command, keys, places, label, help }
}

/// In the order of the footer.
#[rustfmt::skip]
pub const ACTIONS: &[Section] = {
    use {Command::*, Place as P};
    &[
        Section { title: "", writes: false, actions: &[
            on("enter", Enter, P::PILES, "rows", ""),
            on("enter", Enter, P::OVERVIEW, "open", ""),
            on("enter", Enter, P::RUNS, "its entries", ""),
            on("enter", Enter, P::EDIT, "keep", ""),
            on("enter", Enter, P::FILTER, "keep the filter", ""),
            on("enter", Enter, P::FORM.or(P::PALETTE), "do it", ""),
            on("tab", Next, P::EDIT, "allowed values", ""),
            on("ctrl-u", Clear, P::EDIT, "clear", ""),
            on("tab", Next, P::FILTER, "search all entries", ""),
            on("right", Right, P::FORM, "other choices", ""),
            on("left", Left, P::FORM, "", ""),
            on("tab", Next, P::FORM, "next field", ""),
            on("shift-tab", Previous, P::FORM, "", ""),
            on("up", Up, P::EDIT.or(P::FORM).or(P::PALETTE), "", ""),
            on("down", Down, P::EDIT.or(P::FORM), "other fields", ""),
            on("down", Down, P::PALETTE, "choose", ""),
            on("down", Down, P::HELP, "scroll", ""),
            on("esc", Back, P::TYPING, "cancel", ""),
            on("esc q ? enter", Back, P::HELP, "close", ""),
        ]},
        Section { title: "Act on the marks, else on what is under the cursor", writes: true, actions: &[
            on("t", Take, P::TRIAGE, "take[ fix]", "Take the suggested fix"),
            on("e", Edit, P::TRIAGE, "edit", "Edit the offending field in place"),
            on("f", Fix, P::TRIAGE, "fix[ all]", "Fix all listed rows by one recipe"),
            on("r", Requeue, P::TRIAGE, "requeue", "Requeue: check again and load"),
            on("o", Overwrite, P::TRIAGE, "overwrite", "Overwrite the stored fact in a conflict"),
            on("K", KeepStored, P::TRIAGE, "keep[ stored]", "Keep the stored fact, discard this row"),
            on("s", Return, P::TRIAGE, "[send ]upstream", "Send upstream: return in a packet"),
            on("d", Discard, P::TRIAGE, "discard", "Discard, with a note"),
            on("u", Undo, P::TRIAGE, "undo", "Undo your last operation"),
            on("w", Widen, P::TRIAGE, "widen[ rule]", "Widen the rule to let this value pass"),
            on("E", EditOutside, P::ENTRY, "", "Edit the whole row in $EDITOR"),
            on("a", Acknowledge, P::HEALTH, "acknowledge", "Acknowledge the alert (Health)"),
            on("u", Undo, P::LOG, "undo this", "Undo the chosen operation (Log)"),
            on("r", Retry, P::RUNS, "retry", "Retry the aborted drop (Runs)"),
            on("f", Replace, P::RUNS, "other file", "Load a file in its place (Runs)"),
            on("u", Undo, P::RUNS, "take back", "Take back the chosen run (Runs)"),
        ]},
        Section { title: "Choose", writes: false, actions: &[
            on("/", Filter, P::TRIAGE, "filter", "Filter by words, or as in qty > 50"),
            on("space", Mark, P::TRIAGE, "mark", "Mark a row, cause or rule"),
            on("v", MarkRange, P::ROWS, "", "Mark rows as the cursor moves"),
            on("a *", MarkAll, P::ROWS, "mark all", "Mark all listed rows"),
            on("b", Group, P::TRIAGE, "by age", "Group by age, or by rule"),
            on("c", Shelf, P::TRIAGE, "returned", "Show open, returned or closed entries"),
            on("R", Reveal, P::TRIAGE, "reveal", "Reveal or mask sensitive columns"),
            on("y", Copy, P::TABS, "", "Copy to the clipboard"),
        ]},
        Section { title: "Move", writes: false, actions: &[
            on("down j", Down, P::LISTS, "", "Down"),
            on("up k", Up, P::LISTS, "", "Up"),
            on("right l", Right, P::TRIAGE, "causes", "Show causes, or more columns"),
            on("left h", Left, P::TRIAGE, "", "Hide causes, or earlier columns"),
            on("pgdn ctrl-d ctrl-f", PageDown, P::LISTS, "", "A page down"),
            on("pgup ctrl-u ctrl-b", PageUp, P::LISTS, "", "A page up"),
            on("g home", Top, P::LISTS, "", "To the first"),
            on("G end", Bottom, P::LISTS, "", "To the last"),
            on("enter", Enter, P::TABS, "", "Go in"),
            on("esc", Back, P::VIEWS, "back", "Go back; clear the marks or the filter"),
            on("tab", Next, P::TABS, "next pane", "To the next pane"),
            on("shift-tab", Previous, P::TABS, "", ""),
        ]},
        Section { title: "Views", writes: false, actions: &[
            on("1", Tab(0), P::TABS, "", "Triage: the quarantine"),
            on("2", Tab(1), P::TABS, "", "Runs: outcomes and failure rates"),
            on("3", Tab(2), P::TABS, "", "Health: alerts, volume and monitors"),
            on("4", Tab(3), P::TABS, "", "Log: operations, with undo"),
            on("0", Datasets, P::TABS, "datasets", "All datasets, worst first"),
            on(":", Palette, P::VIEWS, "actions", "Find an action by name"),
            on("? f1", Help, P::VIEWS, "", "Help"),
            on("T", Theme, P::VIEWS, "", "Try the next theme"),
            on("ctrl-l", Repaint, P::ANYWHERE, "", "Draw the screen again"),
            on("ctrl-z", Suspend, P::ANYWHERE, "", "Suspend"),
            on("ctrl-c", Interrupt, P::ANYWHERE, "", "Cancel the work in hand, else quit"),
            on("q", Quit, P::VIEWS, "", "Quit"),
        ]},
    ]
};

impl Action {
    /// Its keys as they are shown.
    pub fn key_signs(&self) -> impl Iterator<Item = &'static str> {
        self.keys.split(' ').map(|key| match key {
            "up" => "↑",
            "down" => "↓",
            "left" => "←",
            "right" => "→",
            _ => key,
        })
    }
}

impl Command {
    pub fn writes(self) -> bool {
        ACTIONS
            .iter()
            .any(|section| section.writes && section.actions.iter().any(|action| action.command == self))
    }

    pub fn moves(self) -> bool {
        matches!(self, Self::Up | Self::Down | Self::PageUp | Self::PageDown | Self::Top | Self::Bottom)
    }
}

pub fn at(place: Place) -> impl Iterator<Item = &'static Action> {
    ACTIONS.iter().flat_map(|section| section.actions).filter(move |action| place.is_in(action.places))
}

pub fn command_for(key: &str, place: Place) -> Option<Command> {
    at(place).find(|action| action.keys.split(' ').any(|known| known == key)).map(|action| action.command)
}

/// The name by which the table knows a key.
pub fn key_name(key: KeyEvent) -> String {
    let control = key.modifiers.contains(KeyModifiers::CONTROL);
    let name = match key.code {
        KeyCode::Char('j') if control => return "enter".into(),
        KeyCode::Char(' ') => "space".into(),
        KeyCode::Char(character) => character.into(),
        KeyCode::PageUp => "pgup".into(),
        KeyCode::PageDown => "pgdn".into(),
        KeyCode::BackTab => "shift-tab".into(),
        KeyCode::F(number) => format!("f{number}"),
        other => format!("{other:?}").to_lowercase(),
    };
    let prefix = if control {
        "ctrl-"
    } else if key.modifiers.contains(KeyModifiers::ALT) {
        "alt-"
    } else {
        ""
    };
    format!("{prefix}{name}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_means_two_things_in_one_place() {
        for place in (0..u16::BITS).map(|bit| Place(1 << bit)) {
            for action in at(place) {
                for key in action.keys.split(' ') {
                    assert_eq!(command_for(key, place), Some(action.command), "{key} in {place:?}");
                }
            }
        }
    }
}
