//! A write, and what came of it, in words.

use color_eyre::eyre::{Result, bail};

use super::{Task, Write};
use crate::app::{Action, Amendment, Loaded, Report};
use crate::model::text::{counted, grouped};
use crate::model::{Cancelled, Effects, RunStatus};
use crate::tui::context::Notice;

impl Write {
    pub fn doing(&self) -> &'static str {
        match &self.task {
            Task::Undo(_) | Task::UndoRun(_) => "Undoing",
            Task::Reload { .. } => "Loading",
            Task::Acknowledge(_) => "Acknowledging",
            Task::Operate(request) | Task::Amend(request, _) => match request.action {
                Action::Edit(_) | Action::EditLine(_) => "Saving",
                Action::Fix(_) | Action::Suggested { .. } => "Fixing",
                Action::Requeue { .. } | Action::RequeueLine { .. } => "Requeuing",
                Action::Return { .. } => "Returning",
                Action::Discard => "Discarding",
            },
        }
    }
}

/// A row that the fix changed may be among those that still fail.
pub fn fixed_or_changed(effects: &Effects) -> &'static str {
    if effects.still_failing > 0 { "changed" } else { "fixed" }
}

/// `30,000 changed, 29,990 requeued, 10 still failing`
pub fn effects_in_words(effects: &Effects) -> String {
    let counts = [
        (effects.fixed, fixed_or_changed(effects)),
        (effects.requeued, "requeued"),
        (effects.superseded, "superseded"),
        (effects.returned, "returned"),
        (effects.discarded, "discarded"),
        (effects.pruned, "pruned"),
        (effects.still_failing.saturating_sub(effects.locked), "still failing"),
        (effects.locked, "locked by a broken key"),
        (effects.blocked, "blocked by a stored fact"),
        (effects.changed_since, "new or changed since and left alone"),
    ];
    let counts = counts
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, word)| format!("{} {word}", grouped(count)));
    let restored = [
        (effects.restored_entries, "entry", " put back"),
        (effects.removed_entries, "entry", " removed"),
        (effects.restored_facts, "fact", " reverted"),
    ];
    let restored = restored
        .into_iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, noun, verb)| counted(count, noun) + verb);
    counts.chain(restored).collect::<Vec<_>>().join(", ")
}

/// A drop that does not load is the task's failure.
pub fn of_load(Loaded { run, .. }: Loaded) -> Result<Report> {
    let reason = run.reason.unwrap_or_default();
    // The lines that name commands are advice for the command line.
    let reason = reason
        .lines()
        .filter(|line| !line.contains("`lazaret ") && !line.contains("`--"))
        .collect::<Vec<_>>()
        .join("\n");
    let words = match run.status {
        RunStatus::Succeeded => run.findings.outcomes(),
        RunStatus::Replayed => format!("Run #{} has loaded these bytes already", run.id),
        status => bail!("{status}: {reason}"),
    };
    Ok(Report { notices: vec![words], ..Report::default() })
}

pub fn notice(write: &Write, result: &Result<Report>) -> Notice {
    let report = match result {
        Ok(report) => report,
        Err(error) if error.is::<Cancelled>() => return Notice::warning("Cancelled. Nothing was written."),
        Err(error) => return Notice::error(error),
    };
    let effects = &report.effects;
    let words = effects_in_words(effects);
    let action = match &write.task {
        Task::Acknowledge(_) => return Notice::good("Acknowledged."),
        Task::Undo(operation) => {
            let undone = report.undid.map(|kind| format!("Undid {kind} #{operation}: {words}"));
            let sentences: Vec<_> = undone.into_iter().chain(report.notices.iter().cloned()).collect();
            return Notice::good(sentences.join(". ") + ".");
        }
        Task::Amend(_, amendment) => {
            let words = if words.is_empty() { "No entry changed" } else { &words };
            let change = if *amendment == Amendment::KeepFix { "The repair is" } else { "The wider rule is" };
            return Notice::good(format!(
                "{words}. {change} in the expectations file; u undoes only the rows."
            ));
        }
        Task::UndoRun(run) => {
            let parts =
                [format!("Took back run #{run}"), words].into_iter().chain(report.notices.iter().cloned());
            return Notice::good(parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ") + ".");
        }
        Task::Reload { run, .. } => {
            return Notice::good(format!("Made up for run #{run}. {}.", report.notices.concat()));
        }
        Task::Operate(request) => &request.action,
    };
    let packets = match report.packets.as_slice() {
        [] => String::new(),
        [packet] => format!(" in {}", packet.display()),
        [first, others @ ..] => {
            format!(" in {} and {}", first.display(), counted(others.len(), "other packet"))
        }
    };
    let Some(name) = write.subject.as_ref().map(|subject| &subject.name) else {
        let is_whole = effects.still_failing + effects.blocked + effects.changed_since == 0;
        return match report.operation {
            None if words.is_empty() => Notice::warning("Nothing changed."),
            None => Notice::warning(format!("Nothing changed: {words}.")),
            Some(_) if is_whole => Notice::good(format!("{words}{packets}. u undoes it.")),
            Some(_) => Notice::warning(format!("{words}{packets}. u undoes it.")),
        };
    };
    match action {
        _ if effects.changed_since > 0 => Notice::warning(format!(
            "Someone else changed {name} meanwhile, so it was left as they made it. Look again."
        )),
        _ if effects.selected == 0 => {
            Notice::warning(format!("{name} has been closed meanwhile. Nothing changed."))
        }
        Action::Requeue { .. } if effects.blocked > 0 => Notice::warning(format!(
            "{name} differs from the stored fact. On its row, o overwrites and K keeps the fact."
        )),
        Action::Requeue { .. } if effects.still_failing > 0 => {
            Notice::warning(format!("{name} still breaks a rule."))
        }
        _ if report.operation.is_none() => Notice::warning("Nothing changed."),
        Action::Requeue { .. } if effects.superseded > 0 => {
            Notice::good(format!("Closed {name}: the stored fact is newer."))
        }
        Action::Requeue { .. } | Action::RequeueLine { .. } => Notice::good(format!("Requeued {name}.")),
        Action::Return { .. } => Notice::good(format!("Returned {name}{packets}.")),
        Action::Discard => Notice::good(format!("Discarded {name}.")),
        Action::Edit(_) | Action::EditLine(_) | Action::Fix(_) | Action::Suggested { .. } => {
            Notice::good(format!("Saved the draft of {name}."))
        }
    }
}
