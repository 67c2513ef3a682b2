//! The screen: key → action → state → draw, with the store on other threads.
//!
//! To add an action, add a row to `actions::ACTIONS` and handle its command in a view. To add a view,
//! implement `view::View` and list it in `views::TABS`. A dialog is a `View` too, opened with `Wish::Open`.

mod actions;
mod chrome;
mod context;
mod dialogs;
mod draw;
mod event_loop;
mod line_input;
mod screen;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod triage;
mod view;
mod views;
mod work;

use std::io::IsTerminal;
use std::sync::mpsc;

use color_eyre::eyre::{Result, bail, ensure};

use crate::app::{Access, App, NoDatabase};
use crate::model::Actor;
use crate::model::threads::rethrown;
use context::{Context, Dataset};
use event_loop::Message;
use screen::Screen;
use terminal::Terminal;
use theme::Theme;
use work::Worker;

const FIRST_STEPS: &str = "

Look around an example:   lazaret demo
Load your own drops:      lazaret --batch -e expectations.json drop.csv
Open another database:    lazaret --db PATH";

pub struct Options {
    pub location: String,
    pub dataset: Option<String>,
    pub read_only: bool,
    /// A name or a file.
    pub theme: Option<String>,
    pub mouse: bool,
    pub actor: Actor,
}

pub fn run(options: Options) -> Result<()> {
    let (sender, messages) = mpsc::channel();
    let mut screen = open(&options, Theme::load(options.theme.as_deref())?, &sender)?;
    ensure!(
        std::io::stdin().is_terminal() && std::io::stdout().is_terminal(),
        "the screen needs a terminal. In a script use `lazaret status`; over SSH use `ssh -t`"
    );
    let mut terminal = Terminal::open(options.mouse, sender)?;
    event_loop::run(&mut screen, &mut terminal, &messages)
}

fn open(options: &Options, theme: Theme, sender: &mpsc::Sender<Message>) -> Result<Screen> {
    let access = if options.read_only { Access::Read } else { Access::Write };
    // Side by side, since a server that is far away takes a dozen round trips for each.
    let [writer, reader, adviser] = std::thread::scope(|scope| {
        let open = |access| scope.spawn(move || App::open(&options.location, access, options.actor.clone()));
        [access, Access::Read, Access::Read].map(open).map(|opening| rethrown(opening.join()))
    });
    let writer = match writer {
        Err(error) if error.is::<NoDatabase>() => {
            bail!("there is no database at {} yet.{FIRST_STEPS}", crate::app::shown(&options.location))
        }
        opened => opened?,
    };
    let mut reader = reader?;
    let names = reader.datasets()?;
    ensure!(!names.is_empty(), "the database holds no dataset yet.{FIRST_STEPS}");
    let name = match &options.dataset {
        Some(name) => reader.pick_dataset(Some(name))?,
        None => names[0].clone(),
    };

    let version = reader.version()?;
    let dataset = Dataset::read(&mut reader, &name)?;
    let read_only = options.read_only || writer.is_read_only();
    let workers = [reader, adviser?, writer].map(|app| Worker::spawn(app, sender.clone()));
    let mut context = Context::new(workers, dataset, options.actor.clone(), read_only);
    context.has_other_datasets = names.len() > 1;
    Ok(Screen::new(context, theme, version, options.dataset.is_none() && names.len() > 1))
}
