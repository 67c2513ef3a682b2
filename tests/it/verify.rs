//! `verify`: silent about what lazaret did, and exact about what anybody else did.

use serde_json::json;

use crate::harness::{Has, Sandbox, rows, texts};

/// Two runs, a requeue and a discard. Entries 3 and 4 are open.
fn worked() -> Sandbox {
    let sandbox = Sandbox::orders_with(json!({"amount": "qty"}));
    sandbox.load(&rows(0, 100, 3));
    sandbox.load(&rows(100, 10, 1));
    sandbox.run("requeue --id 1 --set qty=2").exits(0);
    sandbox.run("discard --id 2 --note test").exits(0);
    sandbox
}

#[track_caller]
fn differences(sandbox: &Sandbox) -> Vec<String> {
    texts(sandbox.json("verify", 1)["differences"].as_array().unwrap(), "/message")
}

#[test]
fn sound_books_agree_while_another_writes_and_are_left_as_they_were() {
    let sandbox = worked();
    let (before, _lock) = (sandbox.dump(), sandbox.hold_write_lock());
    sandbox
        .run("verify")
        .exits(0)
        .prints("orders: the books agree (107 facts, 4 entries, 2 runs, 2 operations)");
    sandbox.json("verify", 0).has(json!({"dataset": "orders", "agrees": true, "differences": []}));
    assert_eq!(sandbox.dump(), before);
}

#[test]
fn values_of_every_type_agree_after_new_columns_an_abort_a_prune_and_a_reset() {
    let columns = json!({"k": "decimal", "d": "decimal", "b": "boolean", "day": "date", "at": "timestamp"});
    let sandbox =
        Sandbox::orders_with(json!({"key": ["k"], "columns": columns, "rules": [], "number_repeats": true}));
    let rows = [
        "-0.0,-0.00,yes,2026-01-31,2026-01-31T08:00:00.000001+02:00",
        "0.1234567890123456789012,12345678901234567890.12,0,,",
        "0.1234567890123456789012,1e3,,,",
        "7,x,,,",
        "7,too,many,,,,",
        ",1,,,",
    ];
    sandbox.load_as("k,d,b,day,at", &rows);
    sandbox.load_as("more,k,d,b,day,at", &rows.map(|row| format!("é,{row}")));
    sandbox.abort(&["A1,1,NEW,"]);
    sandbox.json("verify", 0).has(json!({"facts": 3, "runs": 3}));
    for command in ["discard --all --note test", "prune --before 2999-01-01 --yes", "reset orders --yes"] {
        sandbox.run(command).exits(0);
        sandbox.run("verify").exits(0);
    }
}

#[test]
fn a_key_that_upstream_corrected_agrees_however_often_that_is_undone() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,1,NEW,", "B2,1,NEW,"]);
    sandbox.run("return --all --out packet.csv").exits(0);
    sandbox.write("packet.csv", sandbox.read("packet.csv").replace("B2", "A2"));
    sandbox.run("requeue --from packet.csv").exits(0);
    for (operation, count) in [(2, 2), (3, 1), (4, 2), (5, 1)] {
        sandbox.json("verify", 0).has(json!({"facts": count, "entries": count}));
        assert_eq!(sandbox.lines("log", 0)[1]["undone_by"].is_null(), count == 2);
        sandbox.run(&format!("undo {operation}")).exits(0);
    }
}

#[test]
fn facts_changed_by_hand_are_named() {
    let sandbox = worked();
    sandbox.sql("UPDATE orders SET note = 'mine' WHERE id IN ('A50', 'A0')");
    sandbox.sql("DELETE FROM orders WHERE id = 'A7'");
    sandbox.sql("INSERT INTO orders (id, qty) VALUES ('B1', 1)");
    let fates = [("A0", "changed"), ("A50", "changed"), ("B1", "added"), ("A7", "removed")];
    assert_eq!(
        differences(&sandbox),
        fates.map(|(key, fate)| format!("the fact \"{key}\" was {fate} outside lazaret"))
    );
    sandbox.sql("UPDATE orders SET qty = 7");
    sandbox.run("verify").exits(1).prints("not all their keys can be told");
}

#[test]
fn a_sensitive_key_is_not_named() {
    let sandbox = Sandbox::orders_with(json!({"columns": {"qty": "integer", "id": {"sensitive": true}}}));
    sandbox.load(&["A4711,1,NEW,"]);
    sandbox.sql("UPDATE orders SET qty = 2");
    assert!(!sandbox.run("verify").exits(1).prints("was changed").stdout.contains("4711"));
}

#[test]
fn every_other_change_by_hand_shows() {
    let cases = [
        ("DELETE FROM orders WHERE id = 'A9'", "the table has 106 facts, and lazaret left 107 there"),
        ("UPDATE orders SET _change = 0 WHERE id = 'A9'", "the fact \"A9\" was changed"),
        ("UPDATE orders SET _run = 2 WHERE id = 'A9'", "the fact \"A9\" was changed"),
        ("DROP TABLE orders", "was altered outside lazaret"),
        (
            "DELETE FROM lazaret_entries WHERE id = 3",
            "run 1 left 3 rows in the quarantine, and has 2 entries",
        ),
        ("UPDATE lazaret_entries SET state = 'discarded' WHERE id = 3", "entry 3 is not listed"),
        ("UPDATE lazaret_entries SET original = replace(original, '99', '9')", "entry 4 no longer has"),
        ("UPDATE lazaret_entries SET broken = '{'", "a record that lazaret cannot read"),
        ("INSERT INTO lazaret_listings VALUES (1, 0, 77, 1)", "1 listing of no such entry"),
        ("UPDATE lazaret_counts SET entries = 5 WHERE call = 0", "number 2, and the stored count is 5"),
        (
            "UPDATE lazaret_counts SET amount = '1' WHERE call = 2",
            "at age 0 hold 99, and the stored sum is 1",
        ),
        ("UPDATE lazaret_runs SET findings = replace(findings, ':100', ':101')", "run 1 read 101 rows"),
        ("DELETE FROM lazaret_runs WHERE id = 2", "run 2 is not on record as loaded, and has 1 entry"),
        ("DELETE FROM lazaret_operations", "on record brought 106 facts, not 107"),
    ];
    for (change, difference) in cases {
        let sandbox = worked();
        sandbox.sql(change);
        let found = differences(&sandbox);
        assert!(found.iter().any(|message| message.contains(difference)), "{change}: {found:#?}");
    }
}
