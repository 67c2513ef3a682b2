//! `retry`, `--replaces` and `undo --run`.

use serde_json::json;

use crate::harness::{HEADER, Has, Sandbox, rows};

fn with_aborted_run(changes: serde_json::Value) -> Sandbox {
    let sandbox = Sandbox::orders_with(changes);
    sandbox.abort(&["A1,1,NEW,old", "A2,99,NEW,"]);
    std::fs::remove_file(sandbox.path("drop-1.csv")).unwrap();
    sandbox
}

#[test]
fn a_retry_loads_the_kept_copy_once() {
    let sandbox = with_aborted_run(json!({"max_failure_rate": 0.1}));
    let before = sandbox.dump();
    sandbox.json("retry 1", 1).has(json!({"run": 1, "run_status": "aborted"}));
    sandbox.json("retry 1 --force --dry-run", 0).has(json!({"rows": {"inserted": 1}}));
    assert_eq!(sandbox.dump(), before);
    sandbox.json("retry 1 --force", 0).has(json!({"run": 2, "retry_of": 1, "data_status": "degraded"}));
    sandbox.json("retry 1 --force", 0).has(json!({"run_status": "replayed"}));
    sandbox.run("retry 2").fails_with("not aborted");
    sandbox.run("retry 1 --dataset other").fails_with("belongs to orders");
}

#[test]
fn a_retried_drop_never_beats_a_later_one() {
    let sandbox = with_aborted_run(json!({"max_failure_rate": 0.1, "on_conflict": "update"}));
    sandbox.load(&["A1,2,NEW,new"]);
    sandbox.expect(json!({"on_conflict": "update", "key": null}));
    sandbox.json("retry 1 -e orders.json", 0).has(json!({"run": 3, "rows": {"stale": 1, "quarantined": 1}}));
    sandbox.json("undo --run 3", 0);
    sandbox.json("retry 1", 0).has(json!({"rows": {"stale": 1, "quarantined": 1}}));
    assert_eq!(sandbox.facts(), ["A1,2,NEW,new"]);
}

#[test]
fn only_a_replacement_that_loads_clears_the_alert() {
    let sandbox = with_aborted_run(json!({"max_failure_rate": 0.1}));
    sandbox.batch(&format!("--replaces 1 {}", sandbox.drop_of(HEADER, &rows(1, 2, 2))), 1);
    sandbox.status().has(json!({"alerts": [{"subject": "1"}, {"subject": "2"}]}));
    sandbox.batch(&format!("--replaces 1 {}", sandbox.drop_of(HEADER, &rows(1, 2, 0))), 0);
    sandbox.status().has(json!({"alerts": [{"subject": "2"}]}));
}

#[test]
fn taking_back_a_run_restores_what_it_changed() {
    let sandbox = Sandbox::orders_with(json!({"mode": "snapshot"}));
    sandbox.load(&["A1,1,NEW,", "A2,1,NEW,", "A3,99,NEW,", "A4,99,NEW,"]);
    let before = sandbox.facts();
    sandbox.load(&["A1,2,NEW,", "A3,3,NEW,", "A4,99,NEW,", "A5,1,NEW,", "A6,0,NEW,"]);
    sandbox.run("undo --run 2").exits(0).prints("Undid run 2");
    assert_eq!(sandbox.facts(), before);
    sandbox.entries().has(json!([{"state": "open"}, {"state": "open", "seen": 1, "last_run": 1}]));
    sandbox.json("undo --run 2", 0).has(json!({"operation": null}));
    sandbox.batch("drop-2.csv", 0).has(json!([{"run_status": "succeeded", "deleted": 1}]));
}

#[test]
fn later_work_on_a_run_is_named() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,1,NEW,", "A2,99,NEW,"]);
    sandbox.load(&["A1,1,NEW,", "A3,1,NEW,"]);
    sandbox.json("requeue --id 1 --set qty=2", 0);
    sandbox.run("undo --run 1").fails_with("1 entry (1)");
    sandbox.json("undo 1", 0);
    sandbox.run("undo --run 1").exits(0).prints("run 2 (drop-2.csv)");
    assert_eq!(sandbox.facts(), ["A3,1,NEW,"]);
    sandbox.batch("drop-2.csv", 0).has(json!([{"rows": {"inserted": 1, "unchanged": 1}}]));
}

#[test]
fn taking_back_what_made_up_for_a_drop_raises_its_alert_again() {
    let sandbox = with_aborted_run(json!({"max_failure_rate": 0.1}));
    let replace = format!("--batch -e orders.json --replaces 1 {}", sandbox.drop_of(HEADER, &rows(1, 2, 0)));
    for (run, command) in [(2, "retry 1 --force"), (3, &replace)] {
        sandbox.json(command, 0);
        sandbox.lines("alerts", 0).has(json!([]));
        sandbox.json(&format!("undo --run {run}"), 0);
        sandbox.lines("alerts", 0).has(json!([{"name": "aborted_drop", "subject": "1"}]));
    }
    sandbox.json("alerts --ack 3", 0);
    for command in ["undo --run 3", "retry 1 --force", "undo --run 4"] {
        sandbox.json(command, 0);
    }
    sandbox.lines("alerts", 0).has(json!([]));
}

#[test]
fn the_alerts_of_a_call_go_with_the_last_run_that_caused_them() {
    let rule = json!({"name": "qty_range", "column": "qty", "type": "range", "max": 50, "max_rate": 0.1});
    let sandbox = Sandbox::orders_with(json!({"rules": [rule]}));
    sandbox.load(&["A1,1,NEW,"]);
    let drops = [
        sandbox.drop_of(HEADER, &["A2,99,NEW,"]),
        sandbox.drop_of(&format!("{HEADER},more"), &["A3,99,NEW,,"]),
    ];
    sandbox.batch(&drops.join(" "), 0);
    sandbox.json("undo --run 1", 0);
    sandbox.lines("alerts", 0).has(json!([{"name": "max_rate"}, {"name": "schema_change"}]));
    sandbox.json("undo --run 3", 0);
    sandbox.json("alerts", 0).has(json!({"name": "max_rate"}));
    sandbox.run("alerts").prints("(run 2)");
    sandbox.json("undo --run 2", 0);
    sandbox.status().has(json!({"data_status": "clean", "alerts": []}));
}

#[test]
fn taking_a_run_back_counts_what_it_touched_twice_once() {
    let sandbox = Sandbox::orders_with(json!({"on_conflict": "update"}));
    let round =
        |qty| (0..12_000).map(move |id| format!("A{id:05},{},NEW,", if id % 2 == 0 { qty } else { 99 }));
    sandbox.load(&(1..=3).flat_map(round).collect::<Vec<_>>());
    let counts = json!({"restored_facts": 6000, "restored_entries": 0, "removed_entries": 6000});
    sandbox.json("undo --run 1", 0).has(counts);
}
