//! A steward's work, from the first frame to the facts table.

use std::fs;

use serde_json::json;

use super::terminal::{BINARY, Desk, ESCAPE};
use crate::harness::Sandbox;

const FACTS: &str = "SELECT order_id || ' ' || status || ' ' || qty FROM orders ORDER BY 1";

#[test]
fn edit_requeue_and_send_upstream() {
    let desk = Desk::with_orders();
    let mut terminal = desk.open();
    terminal.press("\re", "allowed values");
    terminal.press("\x15PAI", "breaks status_enum");
    terminal.press("D", "ready: passes every rule");
    terminal.press("\r", "ready: inserts a new fact");
    terminal.wait_for("paid → PAID");
    terminal.press("r", "Requeued ORD-1");
    terminal.press("swrong case", "1 sent upstream");
    terminal.press("\x1b[B\x15back.csv\r", "Returned ORD-2 in back.csv");

    assert_eq!(desk.sql(FACTS), ["ORD-1 PAID 3", "ORD-6 NEW 1"]);
    let packet = fs::read_to_string(desk.path("back.csv")).unwrap();
    assert!(packet.contains("ORD-2") && packet.contains("wrong case"), "{packet}");
    let again = desk.succeed(&["requeue", "--id", "1", "--format", "json"]);
    assert!(again.contains(r#""requeued":0"#), "{again}");
    terminal.press("c", "Rules of returned entries");
    terminal.wait_for("return 3 by steward");
}

#[test]
fn keys_typed_ahead_of_the_store_wait_their_turn() {
    let desk = Desk::with_orders();
    let mut terminal = desk.start(&[BINARY], &[], (80, 24));
    terminal.wait_until("raw mode", |terminal| terminal.screen().alternate_screen());
    terminal.send("\re\t\rre\t\t\rrq");
    assert_eq!(terminal.exit_code(), 0);
    assert_eq!(desk.sql(FACTS), ["ORD-1 PAID 3", "ORD-2 CANCELLED 4", "ORD-6 NEW 1"]);
}

#[test]
fn a_broken_key_cannot_be_requeued_and_the_screen_says_why() {
    let desk = Desk::with("ORD5,NEW,1,,\nORD-6,NEW,1,,\n");
    let mut terminal = desk.open();
    terminal.wait_for("upstream only");
    terminal.press("\rr", "ORD5 cannot be requeued: its key is missing or broken");
    terminal.press("e", "ORD5 cannot be mended here");
    terminal.press("d\r", "Type a note that says why");
    terminal.press("a test\r", "Nothing is in quarantine");
    assert_eq!(desk.sql(FACTS), ["ORD-6 NEW 1"]);
}

#[test]
fn the_pile_of_the_demo_is_cleared_with_two_keys_and_put_back_with_one() {
    let desk = Desk::empty();
    desk.succeed(&["demo", "--db", "lazaret.db"]);
    let dump = || {
        let clock = ["--now", "2100-01-01T00:00:00Z", "--format", "json"];
        [&["export"][..], &["list", "--state", "all"], &["causes"]]
            .map(|command| desk.succeed(&[command, &clock].concat()))
    };
    let count = || desk.sql("SELECT CAST(count(*) AS TEXT) FROM orders")[0].parse::<u64>().unwrap();
    let (before, facts) = (dump(), count());
    let mut terminal = desk.open();
    terminal.wait_until("the pile", |terminal| {
        terminal.text().lines().any(|line| line.contains("looks like country") && line.contains("30,000"))
    });
    terminal.press("f", "30,000 inserted");
    terminal.press("\r", "30,000 requeued");
    assert_eq!(count(), facts + 30_000);
    terminal.press("u", "30,000 facts reverted");
    assert!(dump() == before, "undo left a difference");
}

#[test]
fn in_the_demo_a_row_is_requeued_once_another_goes_upstream_and_a_broken_key_is_refused() {
    let desk = Desk::empty();
    desk.succeed(&["demo", "--db", "lazaret.db"]);
    let waiting = desk.0.lines("list --where status='paid' --limit 2", 0);
    let [edited, sent] = [0, 1].map(|at| waiting[at]["original"]["order_id"].as_str().unwrap());
    let fact = |key: &str| desk.sql(&format!("SELECT status FROM orders WHERE order_id = '{key}'"));
    assert!(fact(edited).is_empty());

    let mut terminal = desk.open();
    terminal.press("jj", "status_enum › \"paid\"");
    terminal.press("\re", "allowed values");
    terminal.press("\x15PAID\r", "ready: inserts a new fact");
    terminal.press("r", &format!("Requeued {edited}"));
    terminal.press("swrong case", "1 sent upstream");
    terminal.press("\x1b[B\x15back.csv\r", &format!("Returned {sent} in back.csv"));
    assert_eq!((fact(edited), fact(sent)), (vec!["PAID".into()], vec![]));
    assert!(desk.0.read("back.csv").contains(sent));

    let requeue =
        |arguments: &str, code| desk.0.json(&format!("requeue {arguments}"), code)["requeued"].clone();
    assert_eq!(requeue(&format!("--id {}", waiting[0]["id"]), 0), 0);
    let twice = [0, 1].map(|_| requeue("--where status='CANCELED' --set status=CANCELLED", 0));
    assert!(twice[0] != 0 && twice[1] == 0, "{twice:?}");
    assert_eq!(fact(edited), ["PAID"]);

    terminal.press("hG\r/order_id not like 'ORD-%'\r", "is not of the form");
    terminal.press("r", "cannot be requeued: its key is missing or broken");
    assert!(desk.sql("SELECT order_id FROM orders WHERE order_id NOT LIKE 'ORD-%'").is_empty());
}

#[test]
fn clear_empties_a_column() {
    let desk = Desk(Sandbox::orders_with(json!({"rules": []})));
    desk.0.load(&["A1,n/a,NEW,", "A2,1,NEW,"]);
    let mut terminal = desk.open();
    terminal.press("f\x1b[B\x1b[Bclear", "n/a → ∅");
    terminal.wait_for("1 inserted");
    terminal.press("\r", "1 requeued");
    assert_eq!(desk.0.facts(), ["A1,,NEW,", "A2,1,NEW,"]);
}

#[test]
fn each_recipe_is_previewed_and_applied() {
    let (down, bad_qty) = ("\x1b[B", "ORD-1,NEW,-3,,7\n");
    for (row, keys, shown, fact) in [
        ("ORD-1,paid,3,,\n", "jf".to_owned(), "paid → PAID", "ORD-1 PAID 3"),
        (bad_qty, format!("f{down}{down}compute{down}{down}abs(qty)"), "-3 → 3", "ORD-1 NEW 3"),
        (bad_qty, format!("f{down}{down}r{down}{down}-(.){down}1$1"), "-3 → 13", "ORD-1 NEW 13"),
        (bad_qty, format!("f{down}{down}sw{down}{down}n"), "-3 → 7", "ORD-1 NEW 7"),
        (bad_qty, format!("f{down}{down}m{down}n{down}q"), "7 → ∅", "ORD-1 NEW 7"),
        ("ORD-1,NEW,,7,\n", format!("f{down}{down}sh{down}e{down}e{down}\x15-1"), "∅ → 7", "ORD-1 NEW 7"),
    ] {
        let desk = Desk::with(row);
        let mut terminal = desk.open();
        terminal.press(&keys, shown);
        terminal.wait_for("1 inserted");
        assert!(desk.sql(FACTS).is_empty(), "a preview writes nothing");
        terminal.press("\r", "1 requeued");
        assert_eq!(desk.sql(FACTS), [fact]);
    }
}

#[test]
fn marks_and_filters_choose_what_an_action_touches() {
    let desk = Desk::with(&(1..=9).map(|n| format!("ORD-{n},paid,{n},,\n")).collect::<String>());
    let mut terminal = desk.open();
    terminal.press("\r jvjv", "3 marked");
    terminal.press("dtests\r", "3 discarded");
    terminal.press("/qyt > 6", "Did you mean \"qty\"?");
    terminal.press("\x15qty > 7\r", "of 2");
    terminal.press("fNEW\r", "2 requeued");
    assert_eq!(desk.sql(FACTS), ["ORD-8 NEW 8", "ORD-9 NEW 9"]);
    terminal.press("/\x15ord-5\r", "1 of 1");
    terminal.press(ESCAPE, "of 4");
}

#[test]
fn a_conflict_shows_both_sides_and_either_can_win() {
    let desk = Desk::with("ORD-1,NEW,1,,\nORD-2,NEW,2,,\n");
    desk.load("ORD-1,PAID,1,,\nORD-2,PAID,2,,\n");
    let mut terminal = desk.open();
    terminal.wait_until("both sides", |terminal| {
        terminal.text().lines().any(|line| line.contains("PAID") && line.contains("≠ NEW"))
    });
    terminal.press("\rr", "o overwrites that, and K keeps it");
    terminal.press("oK", "Discarded ORD-2");
    assert_eq!(desk.sql(FACTS), ["ORD-1 PAID 1", "ORD-2 NEW 2"]);
}

#[test]
fn a_malformed_line_is_edited_as_a_line() {
    let desk = Desk::with("ORD-1,NEW,1,,door, back\nORD-2,NEW,1,,\n");
    let mut terminal = desk.open();
    terminal.press("\re", "R reveals them");
    terminal.press("Re\x17\x7f\x7f\r", "ready: inserts a new fact");
    terminal.press("r", "Requeued ORD-1");
    assert_eq!(desk.sql("SELECT note FROM orders WHERE order_id = 'ORD-1'"), ["door"]);
}

#[test]
fn an_earlier_sitting_is_undone_only_after_a_look() {
    let desk = Desk::with_orders();
    desk.open().press("jf\r", "3 requeued");
    let mut terminal = desk.open();
    terminal.press("u", "3 facts reverted");
    assert_eq!(desk.sql(FACTS).len(), 4);
    terminal.press("\r", "Undid requeue #1");
    assert_eq!(desk.sql(FACTS).len(), 1);
    terminal.press(":log\r", "(undone)");
}

#[test]
fn several_datasets_open_on_an_overview() {
    let desk = Desk::with_orders();
    fs::write(desk.path("clean.csv"), "order_id,status,qty,email,note\nORD-1,NEW,1,,\n").unwrap();
    desk.succeed(&["--batch", "-e", "orders.json", "--dataset", "archive", "clean.csv"]);
    let mut terminal = desk.start(&[BINARY], &[], (80, 24));
    terminal.wait_for("archive");
    assert!(terminal.find("orders").1 < terminal.find("archive").1, "worst first");
    terminal.press("j\r", "Nothing is in quarantine");
    terminal.press("0\r", "status_enum");
}

#[test]
fn without_a_database_it_says_how_to_make_one() {
    let desk = Desk::empty();
    let mut terminal = desk.start(&[BINARY], &[], (80, 24));
    assert_eq!(terminal.exit_code(), 2);
    assert!(terminal.text().contains("lazaret demo") && terminal.is_restored(), "{}", terminal.text());
    assert!(!desk.path("lazaret.db").exists());
}

#[test]
fn sensitive_values_reach_the_terminal_only_while_revealed() {
    let desk = Desk::with("ORD-1,paid,3,kim@example.com,\nORD-2,NEW,1,lee@example.com,\n");
    desk.load("ORD-2,NEW,1,park@example.com,\n");
    let mut terminal = desk.open();
    terminal.press("\r", "***  R reveals");
    terminal.press("y", "Copied the row");
    terminal.press("fPAID", "1 inserted");
    terminal.press(ESCAPE, "e edit");
    terminal.press("hGk\r", "*** ");
    terminal.wait_for("≠ ***");
    assert!(!terminal.has_received("example.com"));
    terminal.press("R", "≠ lee@example.com");
    terminal.wait_for("revealed");
    terminal.press("R", "≠ ***");
    assert!(!terminal.text().contains("example.com"));
}

#[test]
fn a_fix_says_what_is_wrong_and_what_would_still_be() {
    let desk = Desk::with("ORD-1,paid,0,,\n");
    let mut terminal = desk.open();
    terminal.press("f", "What is wrong");
    terminal.press("5", "ORD-1: status \"paid\" is not");
}

#[test]
fn a_pile_goes_upstream_as_a_workbook_for_each_value_of_a_column() {
    let desk = Desk::with("ORD-1,paid,1,,north\nORD-2,paid,2,,south\nORD-3,paid,3,,south\n");
    let mut terminal = desk.open();
    terminal.press("s\t\x15back.xlsx\tnote", "south.xlsx");
    terminal.press("\r", "3 returned");
    let names = fs::read_dir(desk.path(".")).unwrap().map(|file| file.unwrap().path());
    assert_eq!(names.filter(|path| path.extension().is_some_and(|ending| ending == "xlsx")).count(), 2);
}

#[test]
fn a_pile_of_conflicts_overwrites_after_a_preview() {
    let desk = Desk::with("ORD-1,NEW,1,,\nORD-2,NEW,2,,\n");
    desk.load("ORD-1,PAID,1,,\nORD-2,PAID,2,,\n");
    let mut terminal = desk.open();
    terminal.wait_for("o overwrite");
    terminal.press("o", "2 replacing a stored fact");
    terminal.press("\r", "2 requeued");
    assert_eq!(desk.sql(FACTS), ["ORD-1 PAID 1", "ORD-2 PAID 2"]);
}

#[test]
fn undo_returns_the_cursor_to_the_pile_that_it_brings_back() {
    let desk = Desk::with_orders();
    let mut terminal = desk.open();
    terminal.press("jf\r", "3 requeued");
    terminal.wait_until("the pile gone", |terminal| !terminal.text().contains("status_enum"));
    terminal.press("u", "status_enum › \"paid\"");
}
