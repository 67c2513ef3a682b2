//! What an operation would do, before it is done.

use color_eyre::eyre::Result;

use crate::app::{Fate, Problem, Recipe, Report, Sample, Suggestion, with_suggestions};
use crate::model::text::{counted, grouped};
use crate::model::{Body, Selection};
use crate::tui::context::Context;
use crate::tui::draw::{Heading, Table, Text, chart};
use crate::tui::theme::Tone;
use crate::tui::work::{Job, Task, fixed_or_changed};

const EXAMPLES: usize = 3;
const WIDEST_VALUE: usize = 22;
const WIDEST_KEY: usize = 26;

/// The real transaction, rolled back.
#[derive(Default)]
pub struct Preview {
    job: Job<Report>,
    pub answer: Option<Result<Report>>,
}

impl Preview {
    pub fn start(task: Task, cx: &Context) -> Self {
        let dataset = cx.status.dataset.clone();
        Self {
            job: cx.writes.worker.start(move |app, progress| task.perform(app, &dataset, true, progress)),
            answer: None,
        }
    }

    pub fn is_pending(&self) -> bool {
        self.job.is_pending()
    }

    pub fn settle(&mut self) {
        if let Some(answer) = self.job.take() {
            self.answer = Some(answer);
        }
    }

    pub fn lines(&self, width: usize, cx: &Context) -> Vec<Text> {
        match (&self.answer, self.job.progress()) {
            (Some(Ok(report)), _) => {
                let notices = report.notices.iter().flat_map(|notice| Text::plain(notice).wrap(width));
                outcomes(report, width, cx).into_iter().chain(notices).collect()
            }
            (Some(Err(error)), _) => Text::paragraphs(&format!("✗ {error:#}"), Tone::Bad, width),
            (None, Some(progress)) => vec![Text::muted("Trying it out  ").then(chart::progress(progress))],
            (None, None) => Vec::new(),
        }
    }
}

fn outcomes(report: &Report, width: usize, cx: &Context) -> Vec<Text> {
    let effects = &report.effects;
    let (good, warning, bad) = (("✓", Tone::Good), ("!", Tone::Warning), ("✗", Tone::Bad));
    let outcomes = [
        (effects.fixed, good, fixed_or_changed(effects), None),
        (effects.inserted, good, "inserted", Some(Fate::Inserts)),
        (effects.updated, warning, "replacing a stored fact", Some(Fate::Updates)),
        (effects.unchanged, good, "equal to the stored fact", Some(Fate::Unchanged)),
        (effects.superseded, good, "closed: the fact is newer", Some(Fate::Superseded)),
        (effects.returned, good, "sent upstream", None),
        (effects.discarded, warning, "discarded, never to load", None),
        (
            effects.restored_entries,
            good,
            if effects.restored_entries == 1 { "entry put back" } else { "entries put back" },
            None,
        ),
        (
            effects.restored_facts,
            good,
            if effects.restored_facts == 1 { "fact reverted" } else { "facts reverted" },
            None,
        ),
        (effects.removed_entries, warning, "out of the quarantine", None),
        (effects.still_failing.saturating_sub(effects.locked), bad, "still failing", Some(Fate::Failing)),
        (effects.locked, bad, "locked by a broken key", Some(Fate::Locked)),
        (effects.blocked, bad, "blocked by a stored fact", Some(Fate::Blocked)),
        (effects.changed_since, warning, "new or changed since, left alone", None),
    ];
    let outcomes: Vec<_> = outcomes.into_iter().filter(|(count, ..)| *count > 0).collect();
    let digits = outcomes.iter().map(|(count, ..)| grouped(count).len()).max().unwrap_or(0);
    let longest = outcomes
        .iter()
        .filter(|(.., fate)| fate.is_some())
        .map(|(_, _, words, _)| words.len())
        .max()
        .unwrap_or(0);
    let mut lines = vec![Text::new(
        if outcomes.is_empty() && report.notices.is_empty() {
            "It would change nothing."
        } else {
            "What would happen"
        },
        Tone::Strong,
    )];
    for (count, (sign, tone), words, fate) in outcomes {
        let samples: Vec<_> = report.samples.iter().filter(|sample| Some(sample.fate) == fate).collect();
        let line = Text::new(format!("{sign} {:>digits$}", grouped(count)), tone)
            .and(format!(" {words:longest$}  "), Tone::Text);
        let room = width.saturating_sub(line.width());
        lines.extend(examples(&samples, room, cx).hang(line, width));
    }
    let packets = report
        .packets
        .iter()
        .take(EXAMPLES)
        .flat_map(|packet| Text::plain(packet.to_string_lossy()).hang(Text::muted("  in "), width));
    lines.extend(packets);
    lines.extend(
        report
            .packets
            .len()
            .checked_sub(EXAMPLES)
            .filter(|&more| more > 0)
            .map(|more| Text::muted(format!("  and {}", counted(more, "more packet")))),
    );
    lines
}

fn key_of(id: i64, row: &Body, tone: Tone, cx: &Context) -> Text {
    Text::new(cx.name_of(id, row), tone).shortened(WIDEST_KEY)
}

/// Why the first row still fails, or else as many whole keys as fit in `room`.
fn examples(samples: &[&Sample], room: usize, cx: &Context) -> Text {
    let key = |sample: &Sample| key_of(sample.id, &sample.after, Tone::Muted, cx);
    let failure = samples.first().filter(|sample| sample.fate == Fate::Failing).and_then(|sample| {
        let problem = sample.problems.iter().find(|problem| problem.level.holds())?;
        Some(key(sample).and(format!(": {}", in_words(problem, cx)), Tone::Muted).cut(room * 3))
    });
    let keys = |count| Text::joined(samples[..count].iter().map(|sample| key(sample)), ", ");
    let fitting = || (1..=samples.len()).rev().map(keys).find(|keys| keys.width() <= room);
    failure.or_else(fitting).unwrap_or_default()
}

/// `qty "120" is not from 1 to 50`
fn in_words(problem: &Problem, cx: &Context) -> String {
    match problem.columns[..] {
        [column] => format!("{} {}", cx.rulebook.columns()[column].name, problem.message),
        _ => problem.message.clone(),
    }
}

/// What is wrong with a few rows, for while there is no recipe to try on them.
pub fn what_is_wrong(rows: &[(i64, Body)], column: Option<usize>, width: usize, cx: &Context) -> Vec<Text> {
    let rows = rows.iter().filter_map(|(id, row)| {
        let held = cx.rulebook.review(row).problems.into_iter().filter(|problem| problem.level.holds());
        let problem =
            held.min_by_key(|problem| column.is_none_or(|column| !problem.columns.contains(&column)))?;
        Some(vec![key_of(*id, row, Tone::Text, cx), Text::plain(in_words(&problem, cx))])
    });
    let headings =
        vec![Heading::titled(Text::new("What is wrong", Tone::Strong)), Heading::text("").stretch(1)];
    Table::new(headings, rows.take(EXAMPLES).collect(), width).wrapped_lines()
}

/// A few rows that a recipe mends, before and after. Needs no store, so it follows each keystroke.
pub fn before_and_after(
    recipes: &[Recipe],
    rows: &[(i64, Body)],
    width: usize,
    cx: &Context,
) -> Result<Vec<Text>> {
    let mut mended = Vec::new();
    for (id, before) in rows {
        mended.extend(cx.rulebook.preview_fix(recipes, before)?.map(|after| (*id, before, after)));
        if mended.len() == EXAMPLES {
            break;
        }
    }
    if mended.is_empty() {
        if let Some(why) = rows.iter().find_map(|(_, row)| cx.rulebook.fix_obstacle(recipes, row)) {
            return Ok(Text::new(format!("It cannot be worked out: {why}."), Tone::Warning).wrap(width));
        }
        let reason = "It mends none of the rows in view. A fix is kept only where it mends a broken rule and breaks no other.";
        return Ok(Text::new(reason, Tone::Warning).wrap(width));
    }
    let is_changed = |column: &usize| {
        mended.iter().any(|(_, before, after)| before.field(*column) != after.field(*column))
    };
    let changed: Vec<_> = (0..cx.rulebook.columns().len()).filter(is_changed).collect();
    let mut headings = vec![Heading::titled(Text::new("Before → after", Tone::Strong))];
    let named = |(at, &column): (usize, &usize)| {
        Heading::text(&cx.rulebook.columns()[column].name).expendable(at.min(255) as u8)
    };
    headings.extend(changed.iter().enumerate().map(named));
    let rows = mended.iter().map(|(id, before, after)| {
        let cell = |row, column, tone| cx.cell(row, column, tone).shortened(WIDEST_VALUE);
        let change = |&column: &usize| {
            cell(*before, column, Tone::Muted).and(" → ", Tone::Muted).then(cell(
                after,
                column,
                Tone::Changed,
            ))
        };
        [key_of(*id, before, Tone::Text, cx)].into_iter().chain(changed.iter().map(change)).collect()
    });
    let table = Table::new(headings, rows.collect(), width);
    let unseen = Text::joined(table.left_out().cloned(), ", ");
    let unseen =
        (unseen.width() > 0).then(|| Text::new("It also changes ", Tone::Warning).then(unseen).cut(width));
    Ok(table.lines().into_iter().chain(unseen).collect())
}

/// An entry, its draft, and one of the changes that are suggested for it.
pub type Advised = (i64, Body, Suggestion);

/// A few of the suggestions for these rows, each for another column or reason where they differ.
pub fn ask_for_suggestions(rows: &[(i64, Body)], cx: &Context) -> Job<Vec<Advised>> {
    let selection = Selection::waiting_among(rows.iter().map(|(id, _)| *id).collect());
    cx.advise(move |app, dataset, progress| {
        let mut found: Vec<Advised> = Vec::new();
        if !selection.ids.is_empty() {
            app.suggest(dataset, &selection, progress, &mut |entry, own| {
                found.extend(own.iter().map(|each| (entry.id, entry.current().clone(), each.clone())));
                Ok(())
            })?;
        }
        let mut reasons = Vec::new();
        let (novel, usual): (Vec<_>, Vec<_>) = found.into_iter().partition(|(_, _, own)| {
            let kind = (own.column, std::mem::discriminant(&own.reason));
            let is_novel = !reasons.contains(&kind);
            reasons.push(kind);
            is_novel
        });
        Ok(novel.into_iter().chain(usual).take(EXAMPLES).collect())
    })
}

pub fn suggested(rows: Option<&[Advised]>, width: usize, cx: &Context) -> Vec<Text> {
    let Some(rows) = rows.filter(|rows| !rows.is_empty()) else { return Vec::new() };
    let line = |(id, before, own): &Advised| {
        let (after, column) = (with_suggestions(before, std::slice::from_ref(own)), own.column);
        let cell = |row, tone| cx.cell(row, column, tone).shortened(WIDEST_VALUE);
        let change = cell(before, Tone::Muted).and(" → ", Tone::Muted).then(cell(&after, Tone::Changed));
        let name = Text::plain(&cx.rulebook.columns()[column].name).shortened(WIDEST_VALUE);
        vec![key_of(*id, before, Tone::Text, cx), name, change, Text::plain(cx.rulebook.why(own))]
    };
    let headings = vec![
        Heading::titled(Text::new("For example", Tone::Strong)),
        Heading::text("column").expendable(1),
        Heading::text("change"),
        Heading::text("why").stretch(20),
    ];
    Table::new(headings, rows.iter().map(line).collect(), width).wrapped_lines()
}
