//! `check` with `--failures`, `--keys` and `--facts`.

use serde_json::json;

use crate::harness::{HEADER, Has, Sandbox};

/// The chosen columns of each row of `bad.csv`.
fn failures(sandbox: &Sandbox, columns: &[&str]) -> Vec<String> {
    let mut reader = csv::Reader::from_path(sandbox.path("bad.csv")).unwrap();
    let rows = reader.deserialize::<std::collections::HashMap<String, String>>().map(Result::unwrap);
    rows.map(|row| columns.iter().map(|&name| row[name].as_str()).collect::<Vec<_>>().join("|")).collect()
}

#[test]
fn the_failing_rows_of_all_drops_go_into_one_table() {
    let sandbox = Sandbox::orders_with(json!({"columns": {"note": {"sensitive": true}}}));
    sandbox.drop_of(HEADER, &["A1,1,NEW,", "A2,99,LOST,secret", "A3,1"]);
    sandbox.drop_of("city,status,qty,id", &["=1+1,NEW,0,A4"]);
    sandbox
        .run("check -e orders.json --failures bad.csv drop-1.csv drop-2.csv")
        .exits(1)
        .prints("3 failing rows");
    assert_eq!(
        failures(
            &sandbox,
            &["lazaret_file", "lazaret_line", "lazaret_rules", "id", "note", "city", "lazaret_raw"]
        ),
        [
            "drop-1.csv|3|qty_range; status_enum|A2|secret||",
            "drop-1.csv|4|malformed_row||||A3,1",
            "drop-2.csv|2|qty_range|A4||'=1+1|"
        ]
    );
    assert_eq!(sandbox.files(), ["bad.csv", "drop-1.csv", "drop-2.csv", "orders.json"]);
}

#[test]
fn the_file_of_failures_replaces_only_an_earlier_one() {
    let sandbox = Sandbox::orders();
    let [bad, good] = [["A1,99,NEW,"], ["A1,1,NEW,"]].map(|rows| sandbox.drop_of(HEADER, &rows));
    sandbox.run(&format!("check -e orders.json --failures bad.csv {bad}")).exits(1);
    sandbox.run(&format!("check -e orders.json --failures bad.csv {good}")).exits(0);
    assert!(failures(&sandbox, &["id"]).is_empty());
    sandbox.run(&format!("check -e orders.json --failures {bad} {bad}")).fails_with("already exists");
    sandbox.run(&format!("check -e orders.json --failures bad.xlsx {bad}")).fails_with("CSV");
    sandbox.run(&format!("check -e orders.json --failures no/bad.csv {bad}")).fails_with("cannot write");
}

#[test]
fn keys_finds_the_conflicts_that_a_run_would() {
    let rows = [
        "A2,2,NEW,",
        "A1,99,NEW,",
        "A2,2.0,NEW,",
        "A1,1,NEW,",
        "A2,3,NEW,",
        "A2,2,PAID,",
        "A2,3,PAID,",
        ",1,NEW,",
        ",1,NEW,",
    ];
    for (changes, conflicting) in [
        (json!({}), &["6", "7", "8"][..]),
        (json!({"version": "qty"}), &["8"]),
        (json!({"on_conflict": "update"}), &[]),
        (json!({"number_repeats": true}), &[]),
    ] {
        let sandbox = Sandbox::orders_with(changes);
        let run = sandbox.load(&rows);
        for flags in ["", "--failures bad.csv"] {
            let checked = sandbox.json(&format!("check -e orders.json --keys {flags} drop-1.csv"), 1);
            checked.has(json!({"keys": {"repeated": 5, "conflicting": conflicting.len()}, "rows": {"failed": 3 + conflicting.len()}}));
            assert_eq!(checked["rules"], run["rules"]);
        }
        assert_eq!(failures(&sandbox, &["lazaret_line"]), [&["3"], conflicting, &["9", "10"]].concat());
    }
}

#[test]
fn a_repeated_key_or_an_empty_drop_fails_the_check() {
    let sandbox = Sandbox::orders();
    let [twice, empty] = [&["A1,1,NEW,", "A1,1,NEW,"][..], &[]].map(|rows| sandbox.drop_of(HEADER, rows));
    sandbox.json(&format!("check -e orders.json {twice}"), 0).has(json!({"keys": null}));
    sandbox
        .run(&format!("check -e orders.json --keys {twice}"))
        .exits(1)
        .prints("1 row with the key of an earlier row");
    sandbox.run(&format!("check -e orders.json {empty}")).exits(1).prints("min_rows");
}

#[test]
fn facts_are_tried_against_new_rules_without_adopting_them() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,1,NEW,A2", "A2,20,NEW,A2", "A3,30,PAID,A9", "A4,1,PAID,"]);
    sandbox.json("check --facts", 0).has(json!({"source": "orders", "rows": {"read": 4, "failed": 0}}));
    let before = sandbox.dump();
    sandbox.expect(json!({"rules": [
        {"name": "small", "column": "qty", "type": "range", "max": 25},
        {"name": "one", "column": "note", "type": "unique", "optional": true},
        {"name": "own", "column": "note", "type": "reference", "dataset": "orders", "optional": true},
        {"name": "orphan", "column": "id", "type": "reference", "dataset": "none", "level": "L3"},
        {"name": "padded", "column": "qty", "type": "regex", "pattern": "[0-9]{3}"},
    ]}));
    let checked = sandbox.json("check --facts -e orders.json --failures bad.csv", 1);
    assert_eq!(checked["rules"], json!({"small": 1, "one": 1, "own": 1, "orphan": 4}));
    assert!(checked["notices"][0].as_str().unwrap().starts_with("padded"), "{checked}");
    assert_eq!(failures(&sandbox, &["id", "lazaret_rules"]), ["A2|one", "A3|small; own"]);
    assert_eq!(sandbox.dump(), before);
}

#[test]
fn facts_that_came_in_another_notation_pass_and_one_changed_by_hand_fails() {
    let columns =
        json!({"qty": {"type": "decimal", "format": "# kg"}, "note": {"type": "date", "format": "%d.%m.%Y"}});
    let sandbox = Sandbox::orders_with(json!({"columns": columns, "input": {"decimal_comma": true}}));
    sandbox.load(&["A1,\"1,125 kg\",NEW,03.04.2024", "A2,2,NEW,"]);
    sandbox.json("check --facts", 0);
    sandbox.sql("UPDATE orders SET status = 'LOST' WHERE id = 'A2'");
    sandbox.json("check --facts", 1).has(json!({"rules": {"status_enum": 1}}));
}

#[test]
fn examples_come_from_the_first_violations_whichever_worker_sees_them() {
    let sandbox = Sandbox::orders();
    let row = |id: usize| format!("A{id},{},NEW,", if id < 20 { 99 } else { 100 + id });
    let drop = sandbox.drop_of(HEADER, &(0..60_000).map(row).collect::<Vec<_>>());
    let report = sandbox.json(&format!("check -e orders.json {drop}"), 1);
    assert_eq!(report["examples"]["qty_range"].as_array().unwrap().len(), 1, "{report}");
}
