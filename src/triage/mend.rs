//! Edit, fix and requeue: a draft is changed, judged again, and perhaps made a fact.

use color_eyre::eyre::{Result, bail};

use super::log::Work;
use super::{Action, Report, Sample, detail};
use crate::ledger::{Assessment, Book, Candidate, EntryChange, Fate, Selector, Staging};
use crate::model::{Body, Effects, Entry, Fact, OperationKind, Progress, State};
use crate::rules::{Fix, Judged, Knowledge, Rulebook, Violation, with_suggestions};

const SAMPLES_OF_A_FATE: usize = 3;

pub struct Mender<'a> {
    action: &'a Action,
    fix: Fix<'a>,
    /// Set where the suggestions are the fix.
    pub knowledge: Option<Knowledge>,
    requeues: bool,
    overwrites: bool,
    /// A fact written after this revision is one that the steward has not seen, and is not overwritten.
    seen_at: Option<i64>,
}

impl<'a> Mender<'a> {
    pub fn new(rulebook: &'a Rulebook, action: &'a Action, seen_at: Option<i64>) -> Result<Self> {
        let recipes = match action {
            Action::Fix(recipes) | Action::Requeue { fix: recipes, .. } => recipes.as_slice(),
            _ => &[],
        };
        Ok(Self {
            action,
            fix: rulebook.compile_fix(recipes)?,
            knowledge: None,
            requeues: matches!(
                action,
                Action::Suggested { requeue: true, .. } | Action::Requeue { .. } | Action::RequeueLine { .. }
            ),
            overwrites: matches!(
                action,
                Action::Suggested { overwrite: true, .. }
                    | Action::Requeue { overwrite: true, .. }
                    | Action::RequeueLine { overwrite: true, .. }
            ),
            seen_at,
        })
    }

    pub fn kind(&self) -> OperationKind {
        match self.action {
            _ if self.requeues => OperationKind::Requeue,
            Action::Fix(_) | Action::Suggested { .. } => OperationKind::Fix,
            _ => OperationKind::Edit,
        }
    }

    /// The draft that the action would give the entry, if it is another.
    fn propose(&self, book: &Book, entry: &Entry) -> Result<Option<Body>> {
        let (rulebook, was_malformed) = (&book.rulebook, matches!(entry.original, Body::Raw(_)));
        let draft = match self.action {
            Action::Edit(_) if matches!(entry.current(), Body::Raw(_)) => {
                bail!("entry {} has no fields yet: edit its raw line", entry.id)
            }
            Action::Edit(changes) => {
                let mut draft = entry.current().clone();
                for (column, text) in changes {
                    let text = rulebook.as_cell(text);
                    if text != draft.field(*column).unwrap_or_default() {
                        draft.set_field(rulebook.editable(*column)?, &text);
                    }
                }
                draft
            }
            Action::EditLine(_) | Action::RequeueLine { .. } if !was_malformed => {
                bail!("entry {} is not a malformed row: edit its fields", entry.id)
            }
            Action::EditLine(line) | Action::RequeueLine { line, .. } => {
                detail::split(book, entry, line.as_bytes())?
                    .unwrap_or_else(|_| Body::Raw(line.as_bytes().into()))
            }
            _ if let Some(knowledge) = &self.knowledge => {
                with_suggestions(entry.current(), &knowledge.suggest(entry.current(), &entry.broken))
            }
            _ => return Ok(self.fix.apply(entry.current())),
        };
        Ok(Some(draft).filter(|draft| draft != entry.current()))
    }

    /// Whether a proposed draft is kept. An edit is the steward's own word; a fix must earn its place.
    fn keeps(
        &self,
        rulebook: &Rulebook,
        entry: &Entry,
        before: &Assessment,
        after: &Assessment,
    ) -> Result<bool> {
        let is_rule = |violation: &Violation| violation.rule != rulebook.key_conflict();
        let [broken_before, broken_after]: [Vec<Violation>; 2] =
            [before, after].map(|assessment| assessment.violations.iter().copied().filter(is_rule).collect());
        let is_locked = before.fate == Fate::Locked;
        Ok(match self.action {
            Action::Edit(_) if is_locked => bail!(
                "entry {} has a missing or broken key, and keys are locked. Return it upstream, or discard it",
                entry.id
            ),
            Action::Edit(_) | Action::EditLine(_) | Action::RequeueLine { .. } => true,
            _ if is_locked => false,
            _ if before.fate == Fate::Blocked && (self.overwrites || after.fate != Fate::Blocked) => {
                broken_after.iter().all(|violation| broken_before.contains(violation))
            }
            _ => Fix::improves(&broken_before, &broken_after),
        })
    }

    pub fn mend(&self, work: &mut Work, entries: Vec<Entry>) -> Result<()> {
        let book = work.ledger.book.clone();
        // Each entry's current row is a candidate, and so is its proposed one, just after it.
        let (mut proposals, mut judged) = (Vec::with_capacity(entries.len()), Vec::<Judged>::new());
        let mut mended = entries.clone();
        for entry in &mut mended {
            let proposal = self.propose(&book, entry)?;
            let needs_place = entry.seq.is_some() && matches!(entry.original, Body::Raw(_));
            if needs_place && (self.requeues || proposal.is_some()) {
                let row = proposal.as_ref().unwrap_or(entry.current());
                entry.seq = book.next_seq(row, &judged)?.or(entry.seq);
            }
            judged.extend([entry.current()].into_iter().chain(&proposal).map(|row| book.judged(entry, row)));
            proposals.push(proposal);
        }
        let candidates: Vec<Candidate> = judged.iter().map(Candidate::from).collect();
        let mut staging = Staging::fetch(&book, &candidates)?;

        let (mut next, mut assessments) = (0, Vec::with_capacity(entries.len()));
        for ((entry, earlier), proposal) in mended.iter_mut().zip(&entries).zip(proposals) {
            let (mut position, proposed) = (next, next + 1);
            next += 1 + usize::from(proposal.is_some());
            let mut assessment = book.assess(&staging, position, &judged[position], entry)?;
            if let Some(draft) = proposal {
                let after = book.assess(&staging, proposed, &judged[proposed], entry)?;
                if self.keeps(&book.rulebook, entry, &assessment, &after)? {
                    entry.draft = Some(draft).filter(|draft| *draft != entry.original);
                    (position, assessment) = (proposed, after);
                    work.report.effects.fixed += 1;
                }
            }
            if self.overwrites
                && assessment.fate == Fate::Blocked
                && self.has_seen(staging.fact(position), &book)
            {
                assessment.fate =
                    if staging.fact(position).is_some() { Fate::Updates } else { Fate::Inserts };
                assessment.violations.pop();
            }
            if self.requeues {
                match assessment.fate {
                    Fate::Inserts | Fate::Updates | Fate::Unchanged => entry.state = State::Requeued,
                    Fate::Superseded => entry.state = State::Superseded,
                    Fate::Blocked | Fate::Failing | Fate::Locked => {}
                }
                if matches!(assessment.fate, Fate::Inserts | Fate::Updates) {
                    staging.accept(position, &judged[position].present, entry.last_run);
                }
            }
            let looks_up = |violation: &Violation| book.rulebook.rules()[violation.rule].lookup().is_some();
            if assessment.fate == Fate::Blocked
                || assessment.fate == Fate::Failing && assessment.violations.iter().any(looks_up)
            {
                work.held_by_facts.push((entry.id, assessment.fate));
            }
            self.count(&mut work.report.effects, assessment.fate);
            sample(work, &book, earlier, entry, &assessment)?;
            assessments.push(assessment);
        }
        staging.commit(&mut work.ledger)?;
        if work.skips_entries {
            return Ok(());
        }

        // An entry whose verdict is as it was stays where it is, so that trying again changes nothing.
        let is_new_verdict = |(entry, assessment): &(&mut Entry, &Assessment), earlier: &Entry| {
            let held = assessment.violations.iter().filter(|violation| book.rulebook.holds(violation));
            entry.draft != earlier.draft
                || !held.map(|v| &book.rulebook.rules()[v.rule].name).eq(&earlier.broken)
        };
        let refiled = mended
            .iter_mut()
            .zip(&assessments)
            .zip(&entries)
            .filter(|(new, earlier)| is_new_verdict(new, earlier));
        let mut refiled: Vec<_> =
            refiled.map(|((entry, assessment), _)| (entry, assessment.violations.as_slice())).collect();
        work.ledger.file(&mut refiled)?;
        let change = |(before, after)| EntryChange { before: Some(before), after: Some(after) };
        work.write(entries.into_iter().zip(mended).map(change).collect())
    }

    /// The facts that later entries wrote may settle an earlier one, which a second requeue would then close.
    pub fn revisit(&self, work: &mut Work, progress: &Progress) -> Result<()> {
        let (book, fixed, mut written) = (work.ledger.book.clone(), work.report.effects.fixed, 0);
        while written < work.report.effects.inserted + work.report.effects.updated {
            written = work.report.effects.inserted + work.report.effects.updated;
            let mut held = std::mem::take(&mut work.held_by_facts);
            held.sort_unstable_by_key(|&(id, _)| id);
            for batch in held.chunks(Selector::BATCH) {
                progress.check()?;
                let (Report { effects, samples, .. }, ids) =
                    (&mut work.report, batch.iter().map(|&(id, _)| id).collect::<Vec<_>>());
                let blocked = batch.iter().filter(|&&(_, fate)| fate == Fate::Blocked).count() as u64;
                effects.blocked -= blocked;
                effects.still_failing -= batch.len() as u64 - blocked;
                samples.retain(|sample| ids.binary_search(&sample.id).is_err());
                self.mend(work, book.store.entries(book.dataset.id, &ids)?)?;
            }
        }
        work.report.effects.fixed = fixed;
        Ok(())
    }

    /// What the operation has itself written counts as seen.
    fn has_seen(&self, fact: Option<Fact>, book: &Book) -> bool {
        let stored = fact.filter(|fact| fact.change < book.dataset.revision);
        stored.zip(self.seen_at).is_none_or(|(fact, seen_at)| fact.change <= seen_at)
    }

    fn count(&self, effects: &mut Effects, fate: Fate) {
        let closes = u64::from(self.requeues);
        match fate {
            Fate::Inserts => effects.inserted += closes,
            Fate::Updates => effects.updated += closes,
            Fate::Unchanged => effects.unchanged += closes,
            Fate::Superseded => effects.superseded += closes,
            Fate::Blocked => effects.blocked += 1,
            Fate::Failing => effects.still_failing += 1,
            Fate::Locked => {
                (effects.still_failing, effects.locked) = (effects.still_failing + 1, effects.locked + 1)
            }
        }
        effects.requeued = effects.inserted + effects.updated + effects.unchanged;
    }
}

fn sample(
    work: &mut Work,
    book: &Book,
    earlier: &Entry,
    entry: &Entry,
    assessment: &Assessment,
) -> Result<()> {
    let (samples, fate) = (&mut work.report.samples, assessment.fate);
    let is_changed = earlier.current() != entry.current();
    let is_alike = |sample: &&Sample| sample.fate == fate && (!is_changed || sample.before != sample.after);
    if samples.iter().filter(is_alike).count() < SAMPLES_OF_A_FATE {
        let problems = detail::problems(book, entry, entry.current(), &assessment.violations)?;
        samples.push(Sample {
            id: entry.id,
            before: earlier.current().clone(),
            after: entry.current().clone(),
            fate,
            problems,
        });
    }
    Ok(())
}
