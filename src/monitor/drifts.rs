//! The monitors that look at runs and entries over time: a rule's rate, the breaker's limit, returned entries.

use std::collections::{BTreeMap, BTreeSet};

use color_eyre::eyre::Result;

use super::alerts::{Finding, clear, raise};
use super::limits::Limits;
use super::survey::{Readiness, Reading};
use crate::ledger::Book;
use crate::model::text::{counted, duration, grouped, percent, visible};
use crate::model::{Findings, Monitor, Run, State, Timestamp};
use crate::rules::breaker::{HISTORY, Limit, Share};

pub const RULE_RATE: &str = Monitor::RuleRate.name();
const FEWEST_RUNS: usize = 10;
const FEWEST_ROWS: u64 = 10;
/// A rule's rate must be this many times that of its worst run, too.
const BEYOND_WORST: f64 = 2.0;
const BREAKER_GROWTH: f64 = 2.0;
const RETURNED_HOURS: f64 = 168.0;

pub fn readings(book: &Book, limits: &Limits) -> Result<Vec<Reading>> {
    let runs = book.store.ordinary_runs(book.dataset.id, HISTORY)?.len();
    let reading = |(monitor, needed, learned, evidence): (Monitor, usize, Option<f64>, &str)| {
        let (readiness, evidence) = match monitor {
            _ if limits.is_off(monitor) => (Readiness::Off, "turned off in the expectations".into()),
            _ if runs < needed => {
                (Readiness::WarmingUp, format!("has {runs} of the {needed} runs that it needs"))
            }
            _ => (Readiness::Watching, evidence.into()),
        };
        Reading { monitor, readiness, learned, evidence }
    };
    let monitors = [
        (Monitor::RuleRate, FEWEST_RUNS, None, "each rule has its own, from its last 30 runs"),
        (Monitor::ReturnedOverdue, 0, Some(RETURNED_HOURS), "from when the entry came"),
        (Monitor::BreakerDrift, HISTORY, Some(BREAKER_GROWTH), "against the breaker's limit 30 runs ago"),
    ];
    Ok(monitors.map(reading).into())
}

/// Rules that far more of this drop breaks than of the drops before. Forcing a drop says that a person knows.
pub fn unusual_rates<'a>(book: &Book, run: &'a Run) -> Result<Vec<Finding<'a>>> {
    let (monitor, limits) = (Monitor::RuleRate, Limits::read(book, run.at)?);
    let suspects = run
        .findings
        .rules
        .iter()
        .filter(|&(_, &rows)| rows >= FEWEST_ROWS && !run.forced && !limits.is_off(monitor));
    let mut history = Vec::new();
    if suspects.clone().next().is_some() {
        history = book.store.ordinary_runs(book.dataset.id, HISTORY + 1)?;
        history.retain(|record| record.run.id < run.id);
    }
    let mut lacked = BTreeMap::<i64, Vec<&str>>::new();
    for id in history.iter().map(|record| record.expectations).collect::<BTreeSet<_>>() {
        let (then, now) = (book.store.expectations(id)?.rules, &book.rulebook.expectations().rules);
        let new = now.iter().filter(|rule| then.iter().all(|old| old.name != rule.name));
        lacked.insert(id, new.map(|rule| rule.name.as_str()).collect());
    }
    let over_max = book.rulebook.over_max_rate(&run.findings.rules, run.findings.rows.read);
    let mut found = Vec::new();
    for (rule, _) in suspects.filter(|(rule, _)| over_max.iter().all(|(other, _)| other != rule)) {
        // A run from before the rule was written says nothing of its rate.
        let history: Vec<_> =
            history.iter().filter(|record| !lacked[&record.expectations].contains(&rule.as_str())).collect();
        let share = |findings: &Findings| Share {
            failed: findings.rules.get(rule).copied().unwrap_or(0),
            of: findings.rows.read,
        };
        let (now, past) = (share(&run.findings), history.iter().map(|record| share(&record.run.findings)));
        let worst = past.clone().map(Share::rate).fold(0.0, f64::max);
        let is_far = match limits.set(monitor) {
            Some(limit) => now.rate() > limit,
            None => {
                history.len() >= FEWEST_RUNS
                    && now.rate() > worst * BEYOND_WORST
                    && Limit::learn(past).trips(now)
            }
        };
        if is_far {
            let message = format!(
                "in {} (run {}), {} of {} break {} ({}), and in the {} before at most {}. \
                 `lazaret runs` has examples; ask upstream what has changed",
                visible(&run.source),
                run.id,
                grouped(now.failed),
                counted(now.of, "row"),
                visible(rule),
                percent(now.rate()),
                counted(history.len(), "run"),
                percent(worst),
            );
            // A rule that only counts does not wake anyone either.
            let own = book.rulebook.rule_named(rule).map(|rule| book.rulebook.rules()[rule].level);
            let level =
                limits.level(monitor).max(own.filter(|own| !own.holds()).unwrap_or(limits.level(monitor)));
            found.push(Finding { level, name: monitor.name(), subject: rule, message });
        }
    }
    Ok(found)
}

fn settle(
    book: &Book,
    limits: &Limits,
    monitor: Monitor,
    message: Option<String>,
    now: Timestamp,
) -> Result<()> {
    let (name, level) = (monitor.name(), limits.level(monitor));
    match message.filter(|_| !limits.is_off(monitor)) {
        Some(message) => raise(book, Finding { level, name, subject: "", message }, now),
        None => clear(book, name, "", now),
    }
}

/// A breaker that learns from a feed which worsens slowly would end up letting anything in.
pub fn review_breaker(book: &Book, limits: &Limits, now: Timestamp) -> Result<()> {
    let runs = book.store.ordinary_runs(book.dataset.id, HISTORY)?;
    let growth = limits.set(Monitor::BreakerDrift).unwrap_or(BREAKER_GROWTH);
    let is_learned = book.rulebook.expectations().max_failure_rate.is_none();
    let ends = runs
        .first()
        .zip(runs.get(HISTORY - 1))
        .filter(|(new, old)| is_learned && new.expectations == old.expectations);
    let ends = ends.map(|(new, old)| (new.run.findings.failure_limit, old.run.findings.failure_limit));
    let message = ends.filter(|&(new, old)| new >= old * growth).map(|(new, old)| {
        format!(
            "the breaker's limit has risen from {} to {} in {HISTORY} runs, as more and more rows fail. \
             `lazaret runs` shows which rules; \"max_failure_rate\" holds the limit still",
            percent(old),
            percent(new)
        )
    });
    settle(book, limits, Monitor::BreakerDrift, message, now)
}

pub fn review_returns(book: &Book, now: Timestamp) -> Result<()> {
    let limits = Limits::read(book, now)?;
    let allowed = (limits.set(Monitor::ReturnedOverdue).unwrap_or(RETURNED_HOURS) * 3600.0) as i64;
    let mut message = None;
    if let Some(tally) = book.tally(&[State::Returned])?
        && let Some(call) = book.store.call(book.dataset.id, book.dataset.calls - tally.oldest_age_runs)?
        && now.seconds_since(call.at) > allowed
    {
        message = Some(format!(
            "upstream still owes {}; the oldest came {} ago. Remind them, or discard what will not come: \
             `lazaret list --state returned`",
            counted(tally.entries, "returned entry"),
            duration(now.seconds_since(call.at))
        ));
    }
    settle(book, &limits, Monitor::ReturnedOverdue, message, now)
}
