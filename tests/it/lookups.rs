//! `unique` and `reference`: the rules that look beyond the row.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};

use crate::harness::{HEADER, Has, Sandbox, server, texts};

fn with_rule(rule: Value) -> Sandbox {
    Sandbox::orders_with(json!({"rules": [rule]}))
}

fn unique_note() -> Value {
    json!({"name": "one_note", "type": "unique", "columns": ["note"]})
}

/// `note` refers to `customers`, by this column or by their key.
fn with_parent(to: Option<&str>) -> Sandbox {
    let sandbox = with_rule(
        json!({"name": "known", "type": "reference", "column": "note", "dataset": "customers", "to": to}),
    );
    sandbox.write("customers.json", json!({"key": ["code"], "columns": {"code": "integer"}}).to_string());
    sandbox
}

fn load_customers(sandbox: &Sandbox, rows: &[&str]) {
    sandbox.json(&format!("--batch -e customers.json {}", sandbox.drop_of("code,city", rows)), 0);
}

#[test]
fn the_first_passing_row_of_a_drop_takes_a_unique_value() {
    let sandbox = with_rule(unique_note());
    sandbox
        .load(&["A9,x,NEW,a", "A5,1,NEW,a", "A1,1,NEW,a", "A5,1,NEW,a", "A2,1,NEW,"])
        .has(json!({"rows": {"duplicate": 1}}));
    assert_eq!(sandbox.facts(), ["A5,1,NEW,a"]);
    sandbox.entries().has(json!([{"rules": ["qty_type"]}, {"rules": ["one_note"]}, {"rules": ["one_note"]}]));
}

#[test]
fn a_fact_never_collides_with_itself() {
    let sandbox = with_rule(unique_note());
    sandbox.load(&["A1,1,NEW,a"]);
    sandbox.load(&["A1,1,NEW,a", "A1,x,NEW,a", "A2,1,NEW,a"]).has(json!({"rows": {"unchanged": 1}}));
    sandbox.entries().has(json!([{"rules": ["qty_type"]}, {"rules": ["one_note"]}]));
}

#[test]
fn an_update_frees_a_unique_value_for_later_rows_and_for_a_requeue() {
    let sandbox = Sandbox::orders_with(json!({"on_conflict": "update", "rules": [unique_note()]}));
    sandbox.load(&["A1,1,NEW,a", "A2,1,NEW,b", "A3,1,NEW,b", "A4,1,NEW,b"]);
    sandbox.json("requeue --all", 1).has(json!({"requeued": 0, "still_failing": 2}));
    sandbox.load(&["A1,1,NEW,c", "A0,1,NEW,a", "A2,1,NEW,d"]).has(json!({"rows": {"quarantined": 0}}));
    sandbox.json("requeue --all", 1).has(json!({"requeued": 1, "still_failing": 1}));
    sandbox.json("requeue --all --set note=c", 1).has(json!({"requeued": 0}));
    sandbox.json("requeue --all --set note=e", 0).has(json!({"requeued": 1}));
    assert_eq!(sandbox.sql("SELECT note FROM orders ORDER BY id"), ["a", "c", "d", "b", "e"]);
}

#[test]
fn a_unique_value_is_taken_however_far_apart_its_rows_are() {
    let sandbox = with_rule(unique_note());
    let padding = "p".repeat(200);
    let rows: Vec<String> =
        (0..24_000).map(|at| format!("A{},1,{padding},{}", 90_000 - at, at % 23_990)).collect();
    sandbox.load(&rows).has(json!({"rows": {"inserted": 23_990, "quarantined": 10}}));
    sandbox.entries()[0].has(json!({"line": 23_992}));
}

#[test]
fn a_unique_rule_with_a_condition_counts_only_the_facts_that_meet_it() {
    let sandbox =
        with_rule(json!({"name": "one", "type": "unique", "column": "note", "when": "status = 'NEW'"}));
    sandbox.load(&["A1,1,PAID,a", "A2,1,PAID,b", "A3,1,NEW,b"]).has(json!({"rows": {"inserted": 3}}));
    sandbox.load(&["A4,1,NEW,a", "A5,1,NEW,b", "A6,1,PAID,b"]).has(json!({"rows": {"inserted": 2}}));
    assert_eq!(texts(&sandbox.entries(), "/original/id"), ["A5"]);
}

#[test]
fn unique_compares_typed_values_to_the_last_digit() {
    let rule = json!({"name": "one", "type": "unique", "columns": ["qty", "status"]});
    let sandbox = Sandbox::orders_with(json!({"columns": {"qty": "decimal"}, "rules": [rule]}));
    let first = ["A1,0.1,NEW,", "A2,0.10000000000000000001,NEW,", "A3,0.1,PAID,"];
    sandbox.load(&first).has(json!({"rows": {"inserted": 3}}));
    sandbox.load(&[first[0], first[1], "A4,0.10,NEW,", "A5,0.10000000000000000002,NEW,"]);
    assert_eq!(texts(&sandbox.entries(), "/original/id"), ["A4"]);
}

#[test]
fn an_entry_that_waited_for_its_parent_can_be_requeued_once_that_arrives() {
    for (to, [first, second]) in [(None, ["007", "8"]), (Some("city"), ["Oslo", "Rome"])] {
        let sandbox = with_parent(to);
        sandbox.load(&[format!("A1,1,NEW,{first}"), format!("A2,1,NEW,{second}"), "A3,1,NEW,".into()]);
        sandbox.json("requeue --all", 1).has(json!({"requeued": 0}));
        load_customers(&sandbox, &["7,Oslo", "9,Oslo"]);
        sandbox.json("requeue --dataset orders --all", 1).has(json!({"requeued": 1, "still_failing": 2}));
        load_customers(&sandbox, &["8,Rome"]);
        sandbox.json("requeue --dataset orders --rule known", 1).has(json!({"requeued": 1}));
    }
}

#[test]
fn a_key_that_waits_for_its_parent_is_not_called_broken() {
    let sandbox =
        with_rule(json!({"name": "known", "type": "reference", "column": "id", "dataset": "customers"}));
    sandbox.load(&["A1,1,NEW,"]);
    sandbox.json("requeue --all", 1).has(json!({"still_failing": 1, "locked": 0}));
}

#[test]
fn a_drop_that_was_aborted_for_want_of_parents_loads_when_retried_after_them() {
    let sandbox = with_parent(None);
    sandbox.write(
        "orders.json",
        sandbox.read("orders.json").replace("\"max_failure_rate\": 1", "\"max_failure_rate\": 0"),
    );
    let aborted = sandbox.abort(&["A1,1,NEW,7"]);
    assert!(aborted["reason"].as_str().unwrap().contains("customers"), "{aborted}");
    load_customers(&sandbox, &["7,Oslo"]);
    sandbox.batch("--again drop-1.csv", 0).has(json!([{"rows": {"inserted": 1}}]));
}

#[test]
fn a_row_may_refer_to_itself_or_to_an_earlier_row_of_its_own_dataset() {
    let sandbox =
        with_rule(json!({"name": "boss", "type": "reference", "column": "note", "dataset": "orders"}));
    sandbox
        .load(&["A5,1,NEW,A5", "A1,1,NEW,A5", "A2,1,NEW,A3", "A3,1,NEW,A1"])
        .has(json!({"rows": {"quarantined": 1}}));
    sandbox.json("requeue --all", 0).has(json!({"requeued": 1}));
}

#[test]
fn a_list_is_read_afresh_for_a_requeue_and_its_stored_copy_serves_when_it_is_gone() {
    for (to, before, after) in
        [(None, "a\nb\n", "a\nb\nc\n"), (Some("code"), "n,code\n1,a\n", "n,code\n1,a\n2,c\n")]
    {
        let sandbox = with_rule(
            json!({"name": "listed", "type": "reference", "column": "note", "file": "lists/l.csv", "to": to}),
        );
        sandbox.write("lists/l.csv", before);
        sandbox.load(&["A1,1,NEW,a", "A2,1,NEW,c", "A3,1,NEW,z"]).has(json!({"rules": {"listed": 2}}));
        sandbox.write("lists/l.csv", after);
        sandbox.json("requeue --all", 1).has(json!({"requeued": 1}));
        std::fs::remove_file(sandbox.path("lists/l.csv")).unwrap();
        sandbox.json("requeue --all --set note=c", 0).has(json!({"requeued": 1}));
        sandbox.run("--batch -e orders.json drop-1.csv").fails_with("rules[0].file");
    }
}

#[test]
fn a_reference_to_a_column_that_the_parent_lacks_never_passes() {
    let sandbox = with_parent(Some("cty"));
    load_customers(&sandbox, &["7,Oslo"]);
    let drop = sandbox.drop_of(HEADER, &["A1,1,NEW,Oslo"]);
    sandbox.run(&format!("--batch -e orders.json {drop}")).fails_with("\"city\"");
    assert_eq!(sandbox.count("orders"), 0);
}

#[test]
fn a_table_is_not_taken_for_a_bare_list() {
    let sandbox =
        with_rule(json!({"name": "listed", "type": "reference", "column": "note", "file": "l.csv"}));
    let check = format!("check -e orders.json {}", sandbox.drop_of(HEADER, &["A1,1,NEW,KR"]));
    sandbox.write("l.csv", "code,name\nKR,Korea\n");
    sandbox.run(&check).fails_with("\"to\"");
    sandbox.write("l.csv", "name,note\nKorea,KR\n");
    sandbox.run(&check).exits(0);
}

#[test]
fn numbered_lines_take_a_unique_value_in_file_order() {
    let sandbox = Sandbox::orders_with(json!({"number_repeats": true, "rules": [unique_note()]}));
    sandbox.load(&["A1,1,NEW,a", "A9,2,NEW,b", "A1,3,NEW,b", "A1,4,NEW,c"]);
    let lines = || sandbox.sql("SELECT id, _seq, note FROM orders ORDER BY 1, 2");
    assert_eq!(lines(), ["A1,1,a", "A1,3,c", "A9,1,b"]);
    // A conflict still holds back the new lines of its key, wherever in the file they are.
    sandbox.load(&["A9,7,NEW,b", "A5,1,NEW,d", "A9,1,NEW,e"]).has(json!({"rules": {"key_conflict": 2}}));
    assert_eq!(lines(), ["A1,1,a", "A1,3,c", "A5,1,d", "A9,1,b"]);
}

/// A large drop counts its values in memory, and leaves the index out meanwhile.
#[test]
fn a_large_drop_keeps_values_unique_as_a_small_one_does() {
    let sandbox = Sandbox::orders_with(json!({"on_conflict": "update", "rules": [unique_note()]}));
    let mut random = fastrand::Rng::with_seed(9);
    let (mut notes, mut holders) = (BTreeMap::new(), HashMap::new());
    for (drop, length) in [500, 30_000, 30_000, 500].into_iter().enumerate() {
        let (mut rows, mut refused) = (Vec::new(), 0);
        for line in 0..length {
            let (id, note) = (random.u32(10_000..40_000), random.u32(..100_000));
            rows.push(format!("A{id},{},NEW,n{note}", drop * 100_000 + line));
            if holders.get(&note).is_some_and(|holder| *holder != id) {
                refused += 1;
                continue;
            }
            notes.insert(id, note).and_then(|freed| holders.remove(&freed));
            holders.insert(note, id);
        }
        sandbox.batch(&format!("--force {}", sandbox.drop_of(HEADER, &rows)), 0)[0]
            .has(json!({"rows": {"quarantined": refused}}));
        let expected: Vec<String> = notes.iter().map(|(id, note)| format!("A{id},n{note}")).collect();
        assert!(sandbox.sql("SELECT id || ',' || note FROM orders ORDER BY id") == expected, "drop {drop}");
        if server().is_none() {
            let indexes = "SELECT count(*) FROM sqlite_schema WHERE type = 'index' AND tbl_name = 'orders'";
            assert_eq!(sandbox.sql(indexes), ["1"], "drop {drop}");
        }
    }
}
