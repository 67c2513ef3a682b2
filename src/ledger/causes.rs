//! Filing entries under their rules, and under a cause within each.
//!
//! A cause is a misplaced field, else a common value, else a shape, else a way of failing. Entries are
//! filed a batch at a time, so that many values of one shape are seen as one mistake.

use color_eyre::eyre::Result;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::{Book, Ledger};
use crate::model::text::{quoted, visible};
use crate::model::{Cursor, Entry, Pile, State};
use crate::rules::{RuleId, Shape, Symptom, Violation};
use crate::store::{Count, Counter};

const MOST_VALUES: usize = 64;
const MOST_SHAPES: usize = 32;
/// Up to this many different values of one kind in a batch are each a cause of their own.
const FEW_VALUES: usize = 4;
/// Among more, a value stands out when it has one in this many of the rows.
const STANDS_OUT: usize = 5;
/// A value that already waits under a wider cause leaves it only with this many times as many rows.
const FLOOD: usize = 20;
/// How many entries of the wider cause are searched for it.
const SEARCHED: usize = 512;

const VALUE: &str = "value:";
const SHAPE: &str = "shape:";
const SHAPED: &str = "shaped ";

type Ordered<K, V> = IndexMap<K, V, foldhash::fast::RandomState>;

/// Whether the pile's label is a value, or tells what its values look like.
pub fn quotes_values(pile: &Pile) -> bool {
    pile.cause.starts_with(VALUE) || pile.cause.starts_with(SHAPE)
}

pub struct Piles {
    by_name: HashMap<(String, String), Pile>,
    /// The causes that have waiting entries. Only they take up one of a rule's places.
    active: HashSet<i64>,
    changed: HashSet<i64>,
}

/// The violations of one rule that have the same symptom.
struct Group<'a> {
    symptom: Symptom<'a>,
    shape: Option<Shape>,
    /// Positions of entries in the batch.
    members: Vec<usize>,
}

impl Piles {
    fn load(book: &Book) -> Result<Self> {
        let piles = book.store.piles(book.dataset.id, true)?;
        let ids: Vec<i64> = piles.iter().map(|pile| pile.id).collect();
        let active = book.store.counts(&ids, State::WAITING, Count::TOTAL, Count::TOTAL)?;
        Ok(Self {
            by_name: piles.into_iter().map(|pile| ((pile.rule.clone(), pile.cause.clone()), pile)).collect(),
            active: active.iter().map(|count| count.pile).collect(),
            changed: HashSet::default(),
        })
    }

    pub fn save(&self, book: &Book) -> Result<()> {
        book.store
            .save_piles(book.dataset.id, self.by_name.values().filter(|pile| self.changed.contains(&pile.id)))
    }

    fn is_active(&self, rule: &str, cause: &str) -> bool {
        self.by_name.get(&(rule.into(), cause.into())).is_some_and(|pile| self.active.contains(&pile.id))
    }

    /// How often the value is among the oldest entries of these causes.
    fn copies(&self, book: &Book, rule: &str, causes: [&str; 2], symptom: &Symptom) -> Result<usize> {
        let piles = causes.iter().filter_map(|&cause| self.by_name.get(&(rule.into(), cause.into())));
        let piles: Vec<i64> = piles.map(|pile| pile.id).filter(|id| self.active.contains(id)).collect();
        let Some(column) = symptom.column.filter(|_| !piles.is_empty()) else { return Ok(0) };
        let ids = book.store.listed(&piles, State::WAITING, Cursor::FIRST, SEARCHED)?;
        Ok(book.store.sift_entries(&ids, |row| row.field(column) == symptom.value)?.len())
    }

    fn places_left(&self, rule: &str, kind: &str, most: usize) -> usize {
        let is_taken = |pile: &&Pile| {
            pile.rule == rule && pile.cause.starts_with(kind) && self.active.contains(&pile.id)
        };
        most.saturating_sub(self.by_name.values().filter(is_taken).count())
    }

    /// How many of the rule's causes are values with this outline.
    fn values_shaped(&self, rule: &str, outline: &str) -> usize {
        let waiting =
            self.by_name.values().filter(|pile| pile.rule == rule && self.active.contains(&pile.id));
        let shapes = waiting.filter_map(|pile| Shape::of(pile.cause.strip_prefix(VALUE)?));
        shapes.filter(|shape| shape.outline() == outline).count()
    }

    /// The id of the pile named like `wanted`. A cause that had been cleared begins anew.
    fn ensure(&mut self, book: &Book, wanted: Pile) -> Result<i64> {
        let pile = match self.by_name.entry((wanted.rule.clone(), wanted.cause.clone())) {
            std::collections::hash_map::Entry::Occupied(known) => known.into_mut(),
            new => new.or_insert(Pile { id: book.store.reserve(Counter::Pile, 1)?, ..wanted.clone() }),
        };
        let (label, first_run) = match (pile.label.strip_prefix(SHAPED), wanted.label.strip_prefix(SHAPED)) {
            _ if self.active.insert(pile.id) => {
                self.changed.insert(pile.id);
                (wanted.label, wanted.first_run)
            }
            (Some(known), Some(new)) if known != new && pile.cause.starts_with(SHAPE) => {
                let mut shape = Shape::parse(known);
                shape.widen(&Shape::parse(new));
                (format!("{SHAPED}{shape}"), pile.first_run.min(wanted.first_run))
            }
            _ => (wanted.label, pile.first_run.min(wanted.first_run)),
        };
        if (&label, first_run) != (&pile.label, pile.first_run) {
            (pile.label, pile.first_run) = (label, first_run);
            self.changed.insert(pile.id);
        }
        Ok(pile.id)
    }

    /// The cause and the label for each group of one rule.
    fn name_causes(&self, book: &Book, rule: &str, groups: &[Group]) -> Result<Vec<(String, String)>> {
        let columns = book.rulebook.columns();
        let kind_of =
            |group: &Group| group.shape.as_ref().map_or(group.symptom.way.to_owned(), Shape::outline);
        let mut kinds: HashMap<String, (usize, usize)> = HashMap::default();
        for group in
            groups.iter().filter(|group| group.symptom.value.is_some() && group.symptom.looks_like.is_none())
        {
            let (values, rows) = kinds.entry(kind_of(group)).or_default();
            (*values, *rows) = (*values + 1, *rows + group.members.len());
        }
        let mut values_left = self.places_left(rule, VALUE, MOST_VALUES);
        let mut shapes_left = self.places_left(rule, SHAPE, MOST_SHAPES);
        let mut new_shapes = HashSet::default();
        let name = |group: &Group| {
            let Symptom { column, looks_like, value, way, .. } = group.symptom;
            if let Some(other) = looks_like {
                return Ok((
                    format!("like:{other}"),
                    format!("looks like {}", visible(&columns[other].name)),
                ));
            }
            let kind = kind_of(group);
            let (shape_cause, way_cause) = (format!("{SHAPE}{kind}"), format!("way:{way}"));
            if let Some(value) = value.filter(|value| !value.contains('\0')) {
                let (cause, rows, (kind_values, kind_rows)) =
                    (format!("{VALUE}{value}"), group.members.len(), kinds[&kind]);
                // A lone key, price or date will not come again.
                let may_recur = group.shape.is_some()
                    && column.is_some_and(|column| !columns[column].is_key)
                    && value.matches(char::is_numeric).count() < 2;
                let is_one_of_few = kind_values <= FEW_VALUES
                    && (rows > 1 || may_recur && self.values_shaped(rule, &kind) < FEW_VALUES)
                    && !self.is_active(rule, &shape_cause);
                let stands_out = rows >= 3 && rows * STANDS_OUT >= kind_rows;
                let is_known = self.is_active(rule, &cause);
                let copies = || self.copies(book, rule, [&shape_cause, &way_cause], &group.symptom);
                if is_known || values_left > 0 && (is_one_of_few || stands_out) && rows >= FLOOD * copies()? {
                    values_left -= usize::from(!is_known);
                    return Ok((cause, quoted(value)));
                }
            }
            if let Some(shape) = &group.shape {
                let is_known = new_shapes.contains(&kind) || self.is_active(rule, &shape_cause);
                if is_known || shapes_left > 0 {
                    shapes_left -= usize::from(!is_known);
                    new_shapes.insert(kind);
                    return Ok((shape_cause, format!("{SHAPED}{shape}")));
                }
            }
            Ok((way_cause, way.to_owned()))
        };
        groups.iter().map(name).collect()
    }
}

impl Ledger<'_> {
    /// Sets each entry's broken rules, piles and amount from the violations of its current row.
    pub fn file(&mut self, batch: &mut [(&mut Entry, &[Violation])]) -> Result<()> {
        if batch.is_empty() {
            return Ok(());
        }
        let (book, rulebook) = (&self.book, &self.book.rulebook);
        let piles = match &mut self.piles {
            Some(piles) => piles,
            unloaded => unloaded.insert(Piles::load(book)?),
        };
        let mut by_rule: Ordered<RuleId, Ordered<_, Group>> = Ordered::default();
        for (position, (entry, violations)) in batch.iter().enumerate() {
            for violation in violations.iter().filter(|violation| rulebook.holds(violation)) {
                let symptom = rulebook.symptom(violation, entry.current());
                let likeness =
                    (symptom.looks_like, symptom.value.filter(|_| symptom.looks_like.is_none()), symptom.way);
                let group = by_rule.entry(violation.rule).or_default().entry(likeness).or_insert_with(|| {
                    let shape = symptom.value.filter(|_| symptom.has_shape).and_then(Shape::of);
                    Group { symptom, shape, members: Vec::new() }
                });
                group.members.push(position);
            }
        }
        let first_run =
            |members: &[usize]| members.iter().map(|&at| batch[at].0.first_run).min().unwrap_or(0);
        let whole = |rule: &str, first_run| Pile {
            rule: rule.into(),
            label: rule.into(),
            first_run,
            ..Pile::default()
        };
        let everything = piles.ensure(book, whole("", batch[0].0.first_run))?;
        let mut filed = vec![Vec::new(); batch.len()];
        for (rule, groups) in by_rule {
            let name = &rulebook.rules()[rule].name;
            let mut groups: Vec<Group> = groups.into_values().collect();
            groups.sort_by_key(|group| std::cmp::Reverse(group.members.len()));
            let column = groups[0].symptom.column.map(|column| rulebook.columns()[column].name.clone());
            let began = groups.iter().map(|group| first_run(&group.members)).min().unwrap_or(0);
            let rule_pile = piles.ensure(book, Pile { column: column.clone(), ..whole(name, began) })?;
            for (group, (cause, label)) in groups.iter().zip(piles.name_causes(book, name, &groups)?) {
                let wanted =
                    Pile { cause, label, column: column.clone(), ..whole(name, first_run(&group.members)) };
                let cause_pile = piles.ensure(book, wanted)?;
                group.members.iter().for_each(|&position| filed[position].extend([rule_pile, cause_pile]));
            }
        }
        for ((entry, violations), mut piles) in batch.iter_mut().zip(filed) {
            let held = violations.iter().filter(|violation| rulebook.holds(violation));
            entry.broken = held.map(|violation| rulebook.rules()[violation.rule].name.clone()).collect();
            entry.amount = rulebook.amount_of(entry.current());
            if !piles.is_empty() {
                piles.push(everything);
                piles.sort_unstable();
                piles.dedup();
                entry.piles = piles;
            }
        }
        Ok(())
    }
}
