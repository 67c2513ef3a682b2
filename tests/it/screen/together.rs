//! Two stewards and a run at once.

use std::fs;
use std::process::Stdio;

use super::terminal::Desk;

const STATUSES: &str = "SELECT order_id || ' ' || status FROM orders ORDER BY 1";

#[test]
fn an_edit_does_not_overwrite_a_draft_that_was_saved_meanwhile() {
    let desk = Desk::with_orders();
    let (mut first, mut second) = (desk.open(), desk.open());
    first.press("\re\x15NEW", "ready");
    second.press("\re\t\r", "Saved the draft of ORD-1");
    first.wait_for("edit 1 by steward");
    first.press("\r", "Someone else changed ORD-1 meanwhile");
    first.wait_for("paid → PAID");
    first.press("r", "Requeued ORD-1");
    assert_eq!(desk.sql(STATUSES), ["ORD-1 PAID", "ORD-6 NEW"]);
}

#[test]
fn a_bulk_action_leaves_alone_what_came_or_changed_after_its_preview() {
    let desk = Desk::with_orders();
    let mut terminal = desk.open();
    terminal.press("dtests", "3 discarded, never to load");
    desk.open().press("\re\t\r", "Saved the draft of ORD-1");
    desk.load("ORD-7,paid,1,,\n");
    terminal.wait_for("6 open");
    terminal.press("\r", "2 discarded");
    let open = desk.succeed(&["list", "--rule", "status_enum"]);
    assert!(open.contains("ORD-1") && open.contains("ORD-7") && !open.contains("ORD-2"), "{open}");
}

#[test]
fn a_new_run_appears_with_its_new_column_and_the_cursor_stays() {
    let desk = Desk::with_orders();
    let mut terminal = desk.open();
    terminal.press("\rj", "2 of 3");
    desk.succeed(&["discard", "--id", "1", "--note", "a test"]);
    fs::write(
        desk.path("wider.csv"),
        "order_id,status,qty,email,note,coupon\nORD-7,paid,1,,,SPRING\nORD-8,paid,1,,,\n",
    )
    .unwrap();
    desk.succeed(&["--batch", "-e", "orders.json", "wider.csv"]);
    terminal.wait_for("1 of 4");
    terminal.wait_for("SPRING");
    terminal.wait_for("╭ ORD-2 ");
}

#[test]
fn an_overwrite_does_not_replace_a_fact_that_changed_after_its_preview() {
    let desk = Desk::with("ORD-1,NEW,1,,\n");
    desk.load("ORD-1,PAID,1,,\n");
    let mut terminal = desk.open();
    terminal.press("o", "1 replacing a stored fact");
    desk.load("ORD-1,CANCELLED,1,,\n");
    desk.succeed(&["requeue", "--id", "2", "--overwrite"]);
    terminal.press("\r", "Nothing changed");
    assert_eq!(desk.sql(STATUSES), ["ORD-1 CANCELLED"]);
}

#[test]
fn an_overwrite_that_waited_for_the_lock_sees_what_was_decided_meanwhile() {
    let desk = Desk::with("ORD-1,NEW,1,,\n");
    desk.load("ORD-1,PAID,1,,\n");
    desk.load("ORD-1,CANCELLED,1,,\n");
    let mut stewards = [("\ro", desk.open()), ("\rjo", desk.open())];
    let lock = desk.0.hold_write_lock();
    for (keys, terminal) in &mut stewards {
        terminal.press(keys, "waiting for another writer");
    }
    drop(lock);
    for (_, terminal) in &mut stewards {
        terminal.wait_until("its outcome", |terminal| {
            ["Requeued ORD-1", "ORD-1 differs from the stored fact"]
                .iter()
                .any(|words| terminal.text().contains(words))
        });
    }
    assert_eq!(desk.0.states().iter().filter(|state| *state == "requeued").count(), 1);
}

#[test]
fn of_two_stewards_and_a_run_that_race_only_one_closes_each_entry() {
    let rows =
        |status: &str, count| (1..=count).map(|n| format!("ORD-{n},{status},1,,\n")).collect::<String>();
    let desk = Desk::with(&rows("paid", 300));
    let (mut fixer, mut discarder) = (desk.open(), desk.open());
    fixer.press("fPAID", "300 inserted");
    discarder.press("dtests", "300 discarded");
    let lock = desk.0.hold_write_lock();
    fixer.press("\r", "waiting for another writer");
    discarder.press("\r", "waiting for another writer");
    fs::write(desk.path("late.csv"), format!("order_id,status,qty,email,note\n{}", rows("PAID", 100)))
        .unwrap();
    let run = desk.0.command("--batch -e orders.json late.csv").stdout(Stdio::null()).spawn();
    drop(lock);
    assert!(run.unwrap().wait().unwrap().success());
    for terminal in [&mut fixer, &mut discarder] {
        terminal.wait_for("Nothing is in quarantine");
        terminal.send("q");
        assert_eq!(terminal.exit_code(), 0);
    }

    let (states, log) = (desk.0.states(), desk.0.lines("log", 0));
    let count = |wanted: &str| states.iter().filter(|state| *state == wanted).count();
    assert_eq!(log.len(), 1, "the slower steward finds nothing left: {log:?}");
    assert_eq!(count("requeued") + count("discarded") + count("superseded"), 300);
    assert!(count("requeued") == 0 || count("discarded") == 0);
    assert_eq!(desk.0.count("orders"), if count("requeued") > 0 { 300 } else { 100 });
}

#[test]
fn undo_does_not_take_back_what_another_steward_built_on() {
    let desk = Desk::with_orders();
    let mut first = desk.open();
    first.press("\re\t\r", "Saved the draft of ORD-1");
    desk.succeed(&["requeue", "--id", "1"]);
    first.press("u", "cannot be undone");
    assert_eq!(desk.sql(STATUSES), ["ORD-1 PAID", "ORD-6 NEW"]);
}

#[test]
fn marks_and_previews_follow_what_others_close() {
    let desk = Desk::with_orders();
    let mut terminal = desk.open();
    terminal.press("\r   ", "3 marked");
    desk.succeed(&["discard", "--id", "1", "--note", "a test"]);
    terminal.wait_for("2 marked");
    terminal.press("d", "2 discarded, never to load");
    desk.succeed(&["discard", "--id", "2", "--note", "a test"]);
    terminal.wait_for("1 discarded, never to load");
}
