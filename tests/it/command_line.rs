//! Flags, the environment, and what is refused before anything is written.

use serde_json::json;

use crate::harness::{HEADER, Has, Outcome, Sandbox};

#[test]
fn only_a_batch_creates_a_database() {
    let sandbox = Sandbox::orders();
    let commands = ["status", "list", "causes", "runs", "log", "alerts", "export", "requeue --all", "undo 1"];
    for command in commands {
        sandbox.run(command).fails_with("--batch");
    }
    sandbox.run("--batch -e orders.json missing.csv").fails_with("missing.csv");
    sandbox.run("--batch -e missing.json orders.json").fails_with("missing.json");
    sandbox.run("--batch -e orders.json --replaces 1 orders.json").fails_with("no lazaret database");
    sandbox.run("--batch -e orders.json").fails_with("drop");
    assert_eq!(sandbox.files(), ["orders.json"]);
}

#[test]
fn a_dry_run_creates_no_database() {
    let sandbox = Sandbox::orders();
    let drop = sandbox.drop_of(HEADER, &["A1,1,NEW,"]);
    sandbox.batch(&format!("--dry-run {drop}"), 0).has(json!([{"rows": {"inserted": 1}}]));
    assert_eq!(sandbox.files(), ["drop-1.csv", "orders.json"]);
}

#[test]
fn a_file_that_is_no_database_or_a_newer_one_is_left_as_it_is() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,1,NEW,"]);
    sandbox.make_database_newer();
    let drop = sandbox.drop_of(HEADER, &["A2,1,NEW,"]);
    for (file, words) in [("drop-1.csv", "database"), ("lazaret.db", "newer")] {
        let before = (sandbox.files(), std::fs::read(sandbox.path(file)).unwrap());
        for command in ["status", "discard --all --note test", &format!("--batch -e orders.json {drop}")] {
            sandbox.run(&format!("--db {file} {command}")).fails_with(words);
        }
        assert_eq!(std::fs::read(sandbox.path(file)).unwrap(), before.1);
        assert!(
            sandbox.files().iter().all(|name| before.0.contains(name) || name.starts_with("lazaret.db-"))
        );
    }
}

#[test]
fn a_table_of_the_users_own_is_never_taken_over() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,1,NEW,"]);
    sandbox.sql("CREATE TABLE theirs (id TEXT)");
    sandbox.run("--batch -e orders.json --dataset theirs drop-1.csv").exits(2);
    assert_eq!(sandbox.count("theirs"), 0);

    sandbox.sql("ALTER TABLE orders RENAME TO earlier");
    sandbox.sql("CREATE TABLE orders AS SELECT * FROM earlier");
    let before = sandbox.dump();
    for command in ["--batch -e orders.json --again drop-1.csv", "undo --run 1", "reset orders --yes"] {
        sandbox.run(command).fails_with("not this dataset's");
    }
    assert_eq!(sandbox.dump(), before);
}

#[test]
fn global_flags_go_on_either_side_and_win_over_the_environment() {
    let sandbox = Sandbox::orders();
    let drop = sandbox.drop_of(HEADER, &["A1,1,NEW,"]);
    let mut load = sandbox.command(&format!("--batch {drop} -e orders.json --db other.db"));
    Outcome::of(load.env("LAZARET_NOW", "2026-12-01").env("LAZARET_USER", "").env("USER", "account"))
        .exits(0);
    assert!(!sandbox.path("lazaret.db").exists());
    for command in ["--db other.db --format json runs", "runs --db other.db --format json"] {
        sandbox.run(command).exits(0).lines().has(json!([{"at": "2026-12-01T00:00:00Z", "user": "account"}]));
    }
    Outcome::of(sandbox.command(&format!("--batch -e orders.json {drop}")).env_remove("LAZARET_DB")).exits(0);
    assert_eq!(sandbox.facts().len(), 1);
}

#[test]
fn a_slip_gets_a_pointer() {
    let sandbox = Sandbox::orders();
    let cases = [
        ("statsu", "Did you mean \"status\"?"),
        ("orders.json", "--batch"),
        ("--batch orders.json", "-e FILE"),
        ("--dry-run discard --all --note test", "--batch"),
        ("--read-only discard --all --note test", "screen"),
        ("status --format csv", "export"),
        ("status --now yesterday", "2026-12-01"),
    ];
    for (command, words) in cases {
        sandbox.run(command).fails_with(words);
    }
}

#[test]
fn the_report_of_a_batch_is_short_and_says_what_to_type_next() {
    let sandbox = Sandbox::orders();
    let drop = sandbox.drop_of(HEADER, &["A1,1,NEW,", "A2,99,NEW,", "A3,1,NEW,"]);
    let outcome = sandbox.run(&format!("--batch -e orders.json {drop} --db \"my data.db\"")).exits(0);
    let expected = "\
drop-1.csv: run 1 succeeded. 3 rows: 2 inserted, 1 quarantined
  qty_range  1  \"99\" on line 3

orders
  Runs  1 succeeded
  Data  degraded: 2 facts, 1 open
  Next  `lazaret --db 'my data.db' causes` says why they wait; `lazaret --db 'my data.db'` opens the screen
";
    assert_eq!((outcome.stdout.as_str(), outcome.stderr.as_str()), (expected, ""));
}

#[test]
fn many_drops_get_a_line_each_and_their_replays_none() {
    let sandbox = Sandbox::orders_with(serde_json::json!({"rules": [
        {"name": "qty_range", "column": "qty", "type": "range", "min": 1, "max": 50},
        {"name": "has_note", "column": "note", "type": "not_null", "level": "L2"},
    ]}));
    for day in 1..=4 {
        sandbox.write(&format!("in/{day}.csv"), format!("{HEADER}\nA{day},1,NEW,\nB{day},99,NEW,\n"));
    }
    let expected = "\
in/3.csv: run 3 succeeded. 2 rows: 1 inserted, 1 quarantined
in/4.csv: run 4 succeeded. 2 rows: 1 inserted, 1 quarantined

In all, 8 rows: 4 inserted, 4 quarantined
  qty_range                    4
  has_note (L2, only counted)  8
";
    sandbox.run("--batch -e orders.json in").exits(0).prints(expected);
    assert!(sandbox.run("--batch -e orders.json in").stdout.starts_with("orders\n  Runs  4 replayed\n"));
}

#[test]
fn a_full_stop_in_a_name_does_not_cut_its_alert_short() {
    let sandbox = Sandbox::orders();
    sandbox.write("Acme Inc. May.csv", HEADER);
    sandbox.batch("\"Acme Inc. May.csv\"", 1);
    sandbox.run("status").prints("May.csv is loaded: the drop has 0 rows, and min_rows is 1 (alert 1)");
}

#[test]
fn a_database_of_ones_own_gains_nothing_from_a_refusal_or_a_dry_run() {
    let sandbox = Sandbox::orders();
    sandbox.write("lazaret.db", "");
    sandbox.sql("CREATE TABLE orders (mine TEXT)");
    let drop = sandbox.drop_of(HEADER, &["A1,1,NEW,"]);
    for flag in ["", "--dry-run"] {
        sandbox.run(&format!("--batch -e orders.json {drop} {flag}")).fails_with("already has a table");
    }
    sandbox.batch(&format!("{drop} --dataset other --dry-run"), 0)[0].has(json!({"rows": {"inserted": 1}}));
    assert_eq!(sandbox.tables(), ["orders"]);
}

#[test]
fn a_table_of_facts_that_was_altered_by_hand_has_a_way_out() {
    for change in ["DROP TABLE orders", "ALTER TABLE orders DROP COLUMN note"] {
        let sandbox = Sandbox::orders();
        sandbox.pass_runs(1);
        sandbox.sql(change);
        sandbox.run("export").fails_with("lazaret reset");
        sandbox.run("reset orders --yes").exits(0);
        sandbox.load(&["A1,1,NEW,"]);
        assert_eq!(sandbox.facts(), ["A1,1,NEW,"]);
    }
}

#[test]
fn a_bare_number_is_pointed_to_the_flag_for_entries() {
    Sandbox::orders().run("requeue 3").fails_with("to choose entry 3, use '--id 3'");
}
