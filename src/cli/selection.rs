//! The flags that choose entries.

use clap::error::{ContextKind, ContextValue};
use clap::{Args, CommandFactory};
use color_eyre::eyre::{Result, bail};

use super::arguments::Arguments;
use super::context::Context;
use crate::app::App;
use crate::model::text::quoted;
use crate::model::{Filter, Selection, State};

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Which entries (all that are given must hold)")]
pub struct Chosen {
    /// These entries
    #[arg(long = "id", value_name = "N", value_delimiter = ',')]
    pub ids: Vec<i64>,
    /// Entries under any of these rules
    #[arg(long = "rule", value_name = "NAME")]
    rules: Vec<String>,
    /// Entries of any of these causes, by the id that `causes` shows
    #[arg(long = "cause", value_name = "ID", value_delimiter = ',')]
    causes: Vec<i64>,
    /// Entries that arrived in this run
    #[arg(long, value_name = "N")]
    run: Option<i64>,
    /// Entries that have waited at least this many runs
    #[arg(long, value_name = "RUNS", value_parser = clap::value_parser!(i64).range(0..))]
    min_age: Option<i64>,
    /// Entries whose draft makes this SQL expression true
    #[arg(long = "where", value_name = "EXPR", allow_hyphen_values = true)]
    condition: Option<String>,
    /// Every entry
    #[arg(long)]
    all: bool,
}

/// Tells whoever types `requeue 3` about `--id`.
pub fn with_tip(mut error: clap::Error) -> clap::Error {
    let commands = Arguments::command();
    let command = std::env::args_os().find_map(|word| commands.find_subcommand(word));
    let takes_ids = command.is_some_and(|command| command.get_arguments().any(|each| each.get_id() == "ids"));
    let stray = error.get(ContextKind::InvalidArg).and_then(|word| word.to_string().parse::<u64>().ok());
    if let Some(id) = stray.filter(|_| takes_ids) {
        let tip = format!("to choose entry {id}, use '--id {id}'");
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

impl Chosen {
    pub fn require_some(&self) -> Result<()> {
        if *self == Self::default() {
            bail!("say which entries, with --id, --rule, --cause, --run, --min-age, --where or --all");
        }
        Ok(())
    }

    /// The entry, if one `--id` is all that was given.
    pub fn lone_id(&self) -> Option<i64> {
        self.ids.first().copied().filter(|&id| *self == Self { ids: vec![id], ..Self::default() })
    }

    /// The dataset, which an entry or a run is enough to tell, and the selection in it.
    pub fn resolve(self, states: &[State], context: &Context, app: &mut App) -> Result<(String, Selection)> {
        self.resolve_in(states, context.dataset.as_deref(), app)
    }

    pub fn resolve_in(
        self,
        states: &[State],
        named: Option<&str>,
        app: &mut App,
    ) -> Result<(String, Selection)> {
        let mut owners = Vec::new();
        for &id in &self.ids {
            owners.push((format!("entry {id}"), app.dataset_of_entry(id)?));
        }
        if let Some(run) = self.run {
            owners.push((format!("run {run}"), app.dataset_of_run(run)?));
        }
        let dataset = match owners.first() {
            Some((_, owner)) if named.is_none() => owner.clone(),
            _ => app.pick_dataset(named)?,
        };
        if let Some((what, owner)) = owners.iter().find(|(_, owner)| *owner != dataset) {
            bail!("{what} belongs to the dataset {}, not to {}", quoted(owner), quoted(&dataset));
        }
        app.require_causes(&dataset, &self.causes)?;
        let selection = Selection {
            ids: self.ids,
            rules: self.rules,
            piles: self.causes,
            run: self.run,
            min_age: self.min_age,
            filter: self.condition.map(Filter::Where),
            ..Selection::in_states(states)
        };
        Ok((dataset, selection))
    }
}

#[derive(Args)]
pub struct InStates {
    /// open, returned, requeued, discarded, superseded, or all
    #[arg(long, value_name = "STATE", default_value = "open", value_parser = parse_states)]
    pub state: Box<[State]>,
}

fn parse_states(text: &str) -> Result<Box<[State]>, String> {
    if text.eq_ignore_ascii_case("all") {
        return Ok(State::ALL.into());
    }
    text.split(',').map(|name| name.parse().map_err(|error| format!("{error}, all"))).collect()
}
