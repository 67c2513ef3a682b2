//! How entries age, and when a later run supersedes them.

use serde_json::json;

use crate::harness::{HEADER, Has, Sandbox};

#[test]
fn an_entry_is_listed_under_each_rule_and_counted_once() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,1,NEW,", "A2, 99 ,new,문 앞"]);
    let row = json!({"id": "A2", "status": "new", "note": "문 앞"});
    let entry = json!([{
        "id": 1, "state": "open", "rules": ["qty_range", "status_enum"], "age_runs": 0, "seen": 1,
        "source": "drop-1.csv", "line": 3, "original": row, "draft": row,
    }]);
    for rules in ["--rule qty_range", "--rule status_enum", "--rule qty_range --rule status_enum"] {
        sandbox.lines(&format!("list {rules}"), 0).has(entry.clone());
    }
    sandbox.status().has(json!({"open": 1, "rules": {"qty_range": {"open": 1}, "status_enum": {"open": 1}}}));
}

#[test]
fn age_counts_the_calls_that_loaded_a_drop_of_its_dataset() {
    let sandbox = Sandbox::orders();
    let drops =
        ["A1,99,NEW,", "A2,1,NEW,", "A3,1,NEW,", "A4,1,NEW,"].map(|row| sandbox.drop_of(HEADER, &[row]));
    sandbox.batch(&drops[..2].join(" "), 0);
    sandbox.entries().has(json!([{"age_runs": 0}]));
    sandbox.batch(&drops[2..].join(" "), 0);
    sandbox.batch(&drops[2], 0);
    sandbox.abort(&[""; 0]);
    sandbox.batch(&format!("--dataset other {}", drops[1]), 0);
    sandbox.lines("list --dataset orders", 0).has(json!([{"age_runs": 1}]));
}

#[test]
fn a_repeated_row_keeps_its_age_and_state() {
    let sandbox = Sandbox::orders();
    let bad = ["A1,99,NEW,", "A2,99,NEW,", "A3,99,NEW,", "A4,99,NEW,"];
    sandbox.load(&bad);
    sandbox.json("return --id 2 --out packet.csv", 0);
    sandbox.json("discard --id 3 --note test", 0);
    sandbox.json("requeue --id 4 --set qty=9", 0);
    sandbox.batch("--again drop-1.csv", 0).has(json!([{"rows": {"repeated": 4}}]));
    assert_eq!(sandbox.states(), ["open", "returned", "discarded", "requeued"]);
    sandbox.entries().iter().for_each(|entry| entry.has(json!({"age_runs": 1, "seen": 2})));
    assert_eq!(sandbox.facts(), ["A4,9,NEW,"]);
}

#[test]
fn a_good_row_for_its_key_supersedes_open_and_returned_entries() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,99,NEW,", "A2,99,NEW,", "A3,99,NEW,", "A4,99,NEW,", "A1,98,NEW,"]);
    sandbox.json("return --where id='A2' --out packet.csv", 0);
    sandbox.json("discard --where id='A3' --note test", 0);
    sandbox
        .load(&["A1,9,NEW,", "A2,9,NEW,", "A3,9,NEW,"])
        .has(json!({"superseded": 3, "rows": {"inserted": 3}}));
    sandbox.lines("list", 0).has(json!([{"original": {"id": "A4"}}]));
    sandbox.lines("list --state discarded", 0).has(json!([{"original": {"id": "A3"}}]));
}

#[test]
fn neither_its_own_run_nor_one_that_repeats_its_row_supersedes_an_entry() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,99,NEW,", "A1,9,NEW,", "A2,99,NEW,"]).has(json!({"superseded": 0}));
    sandbox.load(&["A2,9,NEW,", "A2,99,NEW,"]).has(json!({"superseded": 0}));
    assert_eq!(sandbox.states(), ["open", "open"]);
}

#[test]
fn an_unchanged_row_supersedes_only_a_returned_entry_or_under_update() {
    for (policy, states) in [("quarantine", ["open", "superseded"]), ("update", ["superseded", "superseded"])]
    {
        let sandbox = Sandbox::orders_with(json!({"on_conflict": policy}));
        sandbox.load(&["A1,1,NEW,", "A2,1,NEW,"]);
        sandbox.load(&["A1,99,NEW,", "A2,99,NEW,"]);
        sandbox.json("return --id 2 --out packet.csv", 0);
        sandbox.load(&["A2,1,NEW,", "A1,1,NEW,"]).has(json!({"rows": {"unchanged": 2}}));
        assert_eq!(sandbox.states(), states);
    }
}

#[test]
fn under_a_relaxed_rule_its_own_row_supersedes_an_entry_but_a_discarded_row_stays_out() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,99,NEW,", "A2,99,NEW,", "B3,1,NEW,"]);
    sandbox.json("discard --where id='A2' --note test", 0);
    sandbox.expect(json!({"rules": []}));
    let runs = sandbox.batch("--again drop-1.csv", 0);
    runs.has(json!([{"rows": {"inserted": 2, "repeated": 1}, "superseded": 2, "data_status": "clean"}]));
    assert_eq!(sandbox.facts(), ["A1,99,NEW,", "B3,1,NEW,"]);
}

#[test]
fn an_aborted_run_supersedes_nothing() {
    let sandbox = Sandbox::orders_with(json!({"max_failure_rate": 0.5}));
    sandbox.load(&["A1,99,NEW,", "A2,1,NEW,"]);
    sandbox.abort(&["A1,9,NEW,", "A3,99,NEW,", "A4,99,NEW,"]);
    assert_eq!(sandbox.states(), ["open"]);
}

#[test]
fn prune_drops_the_values_of_closed_entries_and_still_knows_their_rows() {
    let sandbox = Sandbox::orders();
    let drop = sandbox.drop_of(HEADER, &["A1,99,NEW,secret", "A2,99,NEW,", "A3,99,NEW,", "A4,99,NEW,"]);
    sandbox.batch(&format!("--now 2026-01-01 {drop}"), 0);
    sandbox.json("discard --id 1 --note test --now 2026-01-02", 0);
    sandbox.json("return --id 2 --out packet.csv --now 2026-01-02", 0);
    sandbox.json("discard --id 3 --note test --now 2026-03-01", 0);
    let before = sandbox.dump();
    sandbox.run("prune --before 2026-02-01").prints("1 entry").fails_with("--yes");
    assert_eq!(sandbox.dump(), before);

    sandbox.json("prune --before 2026-02-01 --yes", 0).has(json!({"pruned": 1}));
    sandbox.json("prune --before 2026-02-01 --yes", 0).has(json!({"pruned": 0, "operation": null}));
    let kept = json!({"original": {"qty": "99"}});
    sandbox.entries().has(json!([{"state": "discarded", "original": null}, kept, kept, kept]));
    sandbox.run("undo 1").fails_with("prune");
    sandbox.batch(&format!("--again {drop}"), 0).has(json!([{"rows": {"repeated": 4}}]));
    assert!(!format!("{:?}", sandbox.dump()).contains("secret"));
}

#[test]
fn a_backfill_does_not_make_a_recent_decision_old_enough_to_prune() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,99,NEW,", "A2,99,NEW,"]);
    sandbox.json("discard --id 1 --note test --now 2026-03-01", 0);
    sandbox.batch(&format!("--now 2025-01-01 {}", sandbox.drop_of(HEADER, &["A2,9,NEW,"])), 0);
    sandbox.json("prune --before 2026-02-01 --yes", 0).has(json!({"pruned": 1}));
    sandbox.json("undo 1", 0);
    sandbox.entries().has(json!([{"state": "open", "original": {"qty": "99"}}, {"original": null}]));
}

#[test]
fn a_value_stays_with_its_cause_unless_it_comes_in_a_flood() {
    let sandbox = Sandbox::orders();
    let load = |first: usize, count: usize| {
        sandbox.load(&(first..first + count).map(|n| format!("A{n},120,NEW,")).collect::<Vec<_>>());
        sandbox.lines("causes", 0)
    };
    load(1, 1);
    load(10, 3).has(json!([{"cause": "too large", "open": 4}]));
    load(100, 100).has(json!([{"cause": "\"120\"", "open": 100}, {"cause": "too large", "open": 4}]));
}

#[test]
fn a_mistake_that_trickles_in_is_one_cause_from_its_first_run() {
    let sandbox = Sandbox::orders();
    for run in 1..=6 {
        sandbox.load(&[format!("A{run}1,${run}5.25,NEW,"), format!("A{run}2,$1{run}0.75,NEW,")]);
    }
    sandbox.json("causes", 0).has(json!({"cause": "shaped $9….99", "open": 12, "first_run": 1}));
}
