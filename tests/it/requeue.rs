//! Requeue: once, under the current rules, and never over a stored fact unasked.

use serde_json::json;

use crate::harness::{Has, Sandbox};

#[test]
fn a_second_requeue_closes_nothing_and_writes_no_line() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,1,paid,", "A2,2,paid,"]);
    let command = "requeue --rule status_enum --set status=PAID --note \"a typo\" --now 2026-12-01";
    let report = sandbox.json(command, 0);
    report.has(json!({"operation": 1, "selected": 2, "requeued": 2, "still_failing": 0, "blocked": 0}));
    let before = sandbox.dump();
    sandbox.json(command, 0).has(json!({"operation": null, "selected": 0, "requeued": 0}));
    sandbox.json("requeue --id 1 --set status=NEW --overwrite", 0).has(json!({"requeued": 0}));
    assert_eq!(sandbox.dump(), before);
    assert_eq!(sandbox.facts(), ["A1,1,PAID,", "A2,2,PAID,"]);
    sandbox.entries()[0]
        .has(json!({"state": "requeued", "original": {"status": "paid"}, "draft": {"status": "PAID"}}));
    sandbox.lines("log", 0).has(json!([
        {"kind": "requeue", "user": "tester", "note": "a typo", "entries": 2, "at": "2026-12-01T00:00:00Z"}
    ]));
}

#[test]
fn a_row_that_still_fails_keeps_its_draft_and_the_command_exits_1() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,99,paid,"]);
    sandbox.json("requeue --all", 1).has(json!({"operation": null, "still_failing": 1}));
    sandbox.run("requeue --all --set status=PAID").exits(1).prints("qty_range");
    sandbox.entries().has(json!([{"state": "open", "rules": ["qty_range"], "draft": {"status": "PAID"}}]));
    assert!(sandbox.lines("list --rule status_enum", 0).is_empty());
    sandbox.json("requeue --where status='PAID' --set qty=9", 0);
    assert_eq!(sandbox.facts(), ["A1,9,PAID,"]);
}

#[test]
fn keys_are_locked() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["B1,99,NEW,", ",1,NEW,"]);
    for fix in ["--set id=A1", "--swap id note", "--clear id", "--move note id", "--shift qty note -1"] {
        sandbox.run(&format!("requeue --all {fix}")).fails_with("key");
    }
    sandbox.run("requeue --all --set qty=9").exits(1).prints("returned or discarded");
    assert_eq!(sandbox.count("orders"), 0);
    sandbox.json("discard --all --note test", 0).has(json!({"discarded": 2}));
}

#[test]
fn a_conflict_is_blocked_until_the_steward_overwrites() {
    for policy in ["quarantine", "abort"] {
        let sandbox = Sandbox::orders_with(json!({"on_conflict": policy}));
        sandbox.load(&["A1,1,NEW,"]);
        sandbox.load(&["A1,2,paid,"]);
        sandbox.json("requeue --all --set status=PAID", 1).has(json!({"blocked": 1, "requeued": 0}));
        assert_eq!(sandbox.facts(), ["A1,1,NEW,"]);
        sandbox.run("list --id 1").prints("stored: \"NEW\"");
        sandbox.json("requeue --all --overwrite", 0).has(json!({"requeued": 1, "updated": 1}));
        assert_eq!(sandbox.facts(), ["A1,2,PAID,"]);
        sandbox.run("log").prints("overwrit");
    }
}

#[test]
fn drafts_of_one_key_give_one_fact() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,1,paid,", "A1,1,Paid,", "A1,2,paid,"]);
    sandbox
        .json("requeue --all --set status=PAID", 1)
        .has(json!({"requeued": 2, "inserted": 1, "blocked": 1}));
    assert_eq!(sandbox.facts(), ["A1,1,PAID,"]);
}

#[test]
fn with_new_expectations_it_is_the_recheck_and_the_file_is_adopted() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,99,NEW,", "A2,98,NEW,", "B3,1,NEW,"]);
    sandbox.expect(json!({"rules": []}));
    sandbox.json("requeue --id 1", 1);
    let before = sandbox.dump();
    sandbox.json("requeue --id 1 -e orders.json --dry-run", 0).has(json!({"requeued": 1, "operation": null}));
    assert_eq!(sandbox.dump(), before);
    sandbox.json("requeue --id 1 -e orders.json", 0).has(json!({"requeued": 1}));
    std::fs::remove_file(sandbox.path("orders.json")).unwrap();
    sandbox.json("requeue --rule qty_range --rule id_format", 0).has(json!({"requeued": 2}));
    assert_eq!(sandbox.facts(), ["A1,99,NEW,", "A2,98,NEW,", "B3,1,NEW,"]);
}

#[test]
fn a_malformed_row_is_mended_by_its_line() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,1,NEW,call first, then knock"]);
    sandbox.json("requeue --all --set qty=1", 1).has(json!({"still_failing": 1}));
    sandbox.json("requeue --id 1 --raw A1,1", 1);
    sandbox.json("requeue --id 1 --raw A1,1,NEW,knock --dry-run", 0).has(json!({"requeued": 1}));
    assert_eq!(sandbox.count("orders"), 0);
    for requeued in [1, 0] {
        sandbox.json("requeue --id 1 --raw A1,1,NEW,knock", 0).has(json!({"requeued": requeued}));
    }
    assert_eq!(sandbox.facts(), ["A1,1,NEW,knock"]);
    sandbox.batch("--again drop-1.csv", 0).has(json!([{"rows": {"repeated": 1}}]));
}

#[test]
fn an_operation_needs_a_selection_and_a_discard_a_note() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,99,NEW,"]);
    let before = sandbox.dump();
    for command in ["requeue --set qty=1", "return --out packet.csv", "discard --note test"] {
        sandbox.run(command).fails_with("--all");
        sandbox.run(&format!("{command} --rule qty_rnage")).fails_with("qty_range");
        sandbox.run(&format!("{command} --id 7")).fails_with("7");
        sandbox.run(&format!("{command} --all --dry-run")).exits(0).prints("Would");
    }
    sandbox.run("discard --all").fails_with("note");
    sandbox.run("discard --all --note \" \"").fails_with("note");
    assert_eq!(sandbox.dump(), before);
    assert!(!sandbox.path("packet.csv").exists());
}

#[test]
fn a_mended_line_goes_after_the_numbered_lines_of_its_key_in_one_operation() {
    let sandbox = Sandbox::orders_with(json!({"number_repeats": true}));
    sandbox.load(&["A1,1,NEW,", "A1,2", "A1,3"]);
    sandbox.json("requeue --id 1 --raw A1,2,NEW,", 0).has(json!({"operation": 1, "inserted": 1}));
    sandbox.json("requeue --id 2 --raw A1,3,new,", 1);
    sandbox.json("requeue --id 2 --set status=NEW", 0);
    assert_eq!(sandbox.sql("SELECT _seq, qty FROM orders ORDER BY _seq"), ["1,1", "2,2", "3,3"]);
    sandbox.json("undo 1", 0);
    sandbox.lines("list", 0).has(json!([{"draft": {"_raw": "A1,2"}}]));
}

#[test]
fn a_blocked_entry_and_an_overwrite_show_both_versions() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,1,NEW,", "A1,2,NEW,"]);
    sandbox.run("requeue --all").exits(1).prints("blocked: qty is \"2\", and stored as \"1\"\n");
    let preview = sandbox.run("requeue --all --overwrite --set qty=3 --dry-run").exits(0);
    preview.prints("updates: qty is \"3\", and stored as \"1\"\n");
}

#[test]
fn a_selection_that_names_nothing_is_an_error_and_never_a_wider_one() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,99,NEW,", "A2,1,paid,"]);
    let causes: Vec<_> =
        sandbox.lines("causes", 0).iter().map(|cause| cause["id"].as_i64().unwrap()).collect();
    for id in (0..9).filter(|id| !causes.contains(id)) {
        sandbox.run(&format!("discard --cause {id} --note slip")).fails_with("no cause");
    }
    sandbox.run("causes --rule qty_rnage").fails_with("qty_range");
    sandbox.run("requeue --all --dataset v2").fails_with("--dataset: orders");
    sandbox.run("list --id 1 --rule status_enum").prints("No open entry matches");
}

#[test]
fn an_entry_that_a_later_one_settles_is_closed_by_the_same_requeue() {
    let sandbox =
        Sandbox::orders_with(json!({"version": "note", "columns": {"qty": "integer", "note": "integer"}}));
    sandbox.load(&["A1,1,NEW,1", "A1,2,NEW,1", "A1,3,new,2"]);
    for flags in ["--dry-run", ""] {
        let effects = json!({"selected": 2, "fixed": 1, "requeued": 1, "superseded": 1, "blocked": 0});
        sandbox.json(&format!("requeue --all --set status=NEW {flags}"), 0).has(effects);
    }
    assert_eq!(sandbox.states(), ["superseded", "requeued"]);
}

#[test]
fn a_computed_fix_never_orders_dates_or_numbers_by_their_characters() {
    let columns = json!({"qty": "integer", "note": {"type": "date", "format": "%d/%m/%Y"}});
    let sandbox = Sandbox::orders_with(json!({"columns": columns}));
    sandbox.load(&["A1,two,NEW,15/01/2024", "A2,two,NEW,15/06/2024"]);
    let fix = |day: &str| {
        format!("requeue --all --compute \"qty=CASE WHEN qty = 'two' AND note < '{day}' THEN 1 ELSE 2 END\"")
    };
    sandbox.run(&fix("31/03/2024")).fails_with("\"31/03/2024\" is not a date");
    sandbox.run("requeue --all --compute qty=1/0").exits(1).prints("for entry 1: it divides by zero");
    sandbox.run(&fix("2024-03-31")).exits(0);
    assert_eq!(sandbox.facts(), ["A1,1,NEW,2024-01-15", "A2,2,NEW,2024-06-15"]);
}
