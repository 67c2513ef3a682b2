//! `requeue`: fixes drafts, checks them again, and loads those that pass.

use clap::Args;
use color_eyre::eyre::{Result, bail};

use super::operation::{self, Desk, Operation};
use super::rows::Rows;
use super::take_back;
use crate::app::{Action, Amendment, Detail, Fate, Sample};
use crate::cli::Exit;
use crate::cli::context::Context;
use crate::cli::output::Output;
use crate::cli::recipes::{Recipes, fit_to_columns};
use crate::cli::table::{Table, tally};
use crate::model::Effects;
use crate::model::text::{counted, grouped};

#[derive(Args)]
pub struct Options {
    /// Replace a stored fact that differs
    #[arg(long)]
    overwrite: bool,
    /// First replace the line of one malformed row, given by --id
    #[arg(long, value_name = "LINE", allow_hyphen_values = true)]
    raw: Option<String>,
    /// First take the suggestions that `lazaret suggest` shows
    #[arg(long, conflicts_with = "raw")]
    suggested: bool,
    /// Also add the fix to the expectations file as a repair, for later drops
    #[arg(long, conflicts_with = "raw")]
    keep_repair: bool,
    #[command(flatten)]
    packet: take_back::Options,
    #[command(flatten)]
    operation: Operation,
    #[command(flatten)]
    recipes: Recipes,
}

pub fn run(options: Options, context: &Context, out: &mut Output) -> Result<Exit> {
    let Options { overwrite, raw, suggested, keep_repair, packet, operation, recipes: Recipes(mut fix) } =
        options;
    if let Some(path) = &packet.from {
        if raw.is_some() || suggested || keep_repair || !fix.is_empty() {
            bail!("--from takes upstream's corrections, and no other fix. Apply that afterwards");
        }
        return take_back::run((path, &packet), overwrite, operation, context, out);
    }
    if raw.is_some() && (operation.chosen.ids.len() != 1 || !fix.is_empty()) {
        bail!("--raw gives the whole line of one entry, so it takes one --id and no other fix");
    }
    if suggested && !fix.is_empty() {
        bail!("--suggested is a fix of its own, so it takes no other. Run them one after the other");
    }
    let dry_run = operation.dry_run;
    let mut desk = operation.open(context)?;
    fit_to_columns(&mut fix, &desk.app.rulebook(&desk.dataset)?.column_names());
    desk.amendment = keep_repair.then_some(Amendment::KeepFix);
    let action = match raw {
        Some(line) => Action::RequeueLine { line, overwrite },
        None if suggested => Action::Suggested { requeue: true, overwrite },
        None => Action::Requeue { fix: fix.clone(), overwrite },
    };
    let report = desk.perform("Requeuing", action)?;
    if context.json {
        operation::print_json(&report, dry_run, out);
    } else {
        print_headline(&report.effects, dry_run, out);
        print_samples(&report.samples, dry_run, &mut desk, out)?;
        report.notices.iter().filter(|_| keep_repair).for_each(|notice| out.line(notice));
        print_advice(&report.effects, !fix.is_empty(), out);
        let rulebook = desk.app.rulebook(&desk.dataset)?;
        let obstacle = |sample: &Sample| Some((sample.id, rulebook.fix_obstacle(&fix, &sample.before)?));
        if let Some((id, why)) = report.samples.iter().find_map(obstacle) {
            out.line(format_args!("The expression cannot be worked out for entry {id}: {why}."));
        }
        operation::print_ending(&report, dry_run, context, out);
    }
    Ok(Exit::needs_person_if(report.effects.still_failing + report.effects.blocked > 0))
}

pub fn print_headline(effects: &Effects, dry_run: bool, out: &mut Output) {
    let verb = if dry_run { "Would requeue" } else { "Requeued" };
    let (requeued, selected) = (grouped(effects.requeued), counted(effects.selected, "entry"));
    let fates = tally([
        ("inserted", effects.inserted),
        ("updated", effects.updated),
        ("already stored", effects.unchanged),
        ("superseded", effects.superseded),
        ("still failing", effects.still_failing),
        ("blocked", effects.blocked),
        ("untouched", effects.untouched),
        ("unclear", effects.unclear),
        ("closed before", effects.already_closed),
    ]);
    out.line(format_args!(
        "{verb} {requeued} of {selected}{}{fates}.",
        if fates.is_empty() { "" } else { ": " }
    ));
}

pub fn print_samples(samples: &[Sample], dry_run: bool, desk: &mut Desk, out: &mut Output) -> Result<()> {
    let rows = Rows { rulebook: desk.app.rulebook(&desk.dataset)?, reveal: false };
    let mut table = Table::new("  ", "<<<");
    let (held, passed): (Vec<_>, Vec<_>) = samples
        .iter()
        .partition(|sample| matches!(sample.fate, Fate::Failing | Fate::Locked | Fate::Blocked));
    for sample in passed.into_iter().chain(held) {
        let problem = sample.problems.iter().find(|problem| problem.level.holds());
        let fate = match sample.fate {
            Fate::Failing | Fate::Locked => {
                problem.map(|each| format!("breaks {}: {}", each.rule, each.message))
            }
            Fate::Blocked => Some(match stored_values(sample, &rows, desk)? {
                Some(stored) => format!("blocked: {stored}"),
                None => "blocked: it conflicts with what is stored for its key".into(),
            }),
            Fate::Updates if dry_run => {
                stored_values(sample, &rows, desk)?.map(|stored| format!("updates: {stored}"))
            }
            Fate::Superseded => Some("superseded: the stored fact is newer".into()),
            Fate::Inserts | Fate::Updates | Fate::Unchanged => None,
        };
        let changes = Some(rows.changes(&sample.before, &sample.after)).filter(|text| !text.is_empty());
        let story: Vec<_> = changes.into_iter().chain(fate).collect();
        if !story.is_empty() {
            table.row(&[format!("entry {}", sample.id), rows.key(&sample.after), story.join("; ")]);
        }
    }
    table.print(out);
    Ok(())
}

/// `qty is "2", and stored as "1"` for each cell in which the row differs from its fact.
fn stored_values(sample: &Sample, rows: &Rows, desk: &mut Desk) -> Result<Option<String>> {
    let Detail { stored: Some(fact), differing, .. } = desk.app.detail(&desk.dataset, sample.id)? else {
        return Ok(None);
    };
    // A dry run has not kept its fix, so the detail is of the draft before it.
    let differs = |&at: &usize| {
        let is_fixed = sample.before.field(at) != sample.after.field(at);
        (is_fixed || differing.contains(&at)) && sample.after.field(at) != fact.field(at)
    };
    let columns = rows.rulebook.columns();
    let describe = |at: usize| {
        format!(
            "{} is {}, and stored as {}",
            columns[at].name,
            rows.value(&sample.after, at),
            rows.value(&fact, at)
        )
    };
    let cells: Vec<_> = (0..columns.len()).filter(differs).map(describe).collect();
    Ok((!cells.is_empty()).then(|| cells.join("; ")))
}

pub fn print_advice(effects: &Effects, has_fix: bool, out: &mut Output) {
    if has_fix && effects.fixed < effects.selected {
        out.line(format_args!(
            "The fix changes {} of {}: it is kept only where it mends a violation and adds none.",
            grouped(effects.fixed),
            counted(effects.selected, "draft")
        ));
    }
    if effects.locked > 0 {
        let locked = counted(effects.locked, "entry");
        out.line(format_args!("{locked} with a missing or broken key can only be returned or discarded."));
    }
    if effects.blocked > 0 {
        out.line("To replace the stored fact, add --overwrite. To keep it, discard the entry.");
    }
}
