//! The cursor moves over what has been read ahead, however long the store takes to answer.

use super::fixture::{Sitting, orders};
use crate::app::Action;

const SIZE: (u16, u16) = (140, 40);

#[test]
fn a_hundred_moves_either_way_need_no_answer() {
    let expectations = r#"{"dataset": "stock", "key": ["item"], "max_failure_rate": 1,
        "rules": [{"name": "unit_enum", "column": "unit", "type": "enum", "values": ["KG"]}]}"#;
    let rows: String = (1..=1500).map(|n| format!("item-{n},kg\n")).collect();
    let mut sitting =
        Sitting::new(expectations, vec![("stock.csv".into(), format!("item,unit\n{rows}"))], Vec::new());
    for (start, key, first, step) in [("enter", "j ", 1, 100), ("G", "k ", 1500, -100)] {
        sitting.press(start, SIZE);
        for round in 1..=12 {
            let picture = sitting.press_unanswered(&key.repeat(100), SIZE);
            assert!(picture.contains(&format!("╭ item-{} ", first + round * step)), "{picture}");
        }
    }
}

#[test]
fn a_row_comes_with_its_suggestion() {
    let mut sitting = orders();
    sitting.press("enter", SIZE);
    let picture = sitting.press_unanswered(&"j ".repeat(30), SIZE);
    assert!(picture.contains("→ PAID"), "{picture}");
}

#[test]
fn piles_editing_and_help_need_no_answer() {
    for (keys, shown) in [("G", "╭ all entries"), ("enter e ctrl-u Z Z Z", "ZZZ"), ("?", "Filter by words")]
    {
        let picture = orders().press_unanswered(keys, SIZE);
        assert!(picture.contains(shown), "{keys}:\n{picture}");
    }
}

#[test]
fn a_key_that_waits_for_the_store_never_lands_on_what_was_not_shown() {
    let edit = || Action::Edit(vec![(1, "PAID".into())]);
    for (action, id, shown) in [
        (Action::Discard, 1, "Someone else changed that row"),
        (edit(), 1, "Someone else changed that row"),
        (edit(), 2, "ORD-000000 still breaks status_enum"),
    ] {
        let mut sitting = orders();
        sitting.press("enter", SIZE);
        sitting.press_behind(action, id, "r");
        let picture = sitting.picture(SIZE);
        assert!(picture.contains(shown), "{picture}");
    }
}
