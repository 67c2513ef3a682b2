//! What goes wrong with terminal programs, above all over SSH.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use rustix::process::Signal;
use vt100::{Color, MouseProtocolMode};

use super::terminal::{BINARY, Desk, ESCAPE};

/// Esc as a sequence, which the key that follows cannot turn into an Alt key.
const WHOLE_ESCAPE: &str = "\x1b[27u";

fn many_rows(count: usize) -> Desk {
    let notes = ["", "leave it at the door", "문 앞에 놓아 주세요", "call first"];
    Desk::with(
        &(1..=count)
            .map(|n| format!("ORD-{n},paid,{},u{n}@example.com,{}\n", n % 50 + 1, notes[n % 4]))
            .collect::<String>(),
    )
}

#[test]
fn idle_it_writes_nothing() {
    let desk = Desk::with_orders();
    let mut terminal = desk.open();
    terminal.wait_for("since run 1");
    // Longer than two of its looks for another writer's commit.
    terminal.wait_for_silence(Duration::from_millis(2500));
    terminal.press("\r", "1 of 3");
}

#[test]
fn a_move_writes_little_and_nothing_clears_or_queries() {
    let desk = many_rows(80);
    let mut terminal = desk.open();
    terminal.press("\r", "1 of 80");
    terminal.wait_for("since run 1");
    terminal.press_and_repaint("");
    for row in 2..50 {
        let before = terminal.received.len();
        terminal.press("j", &format!("History of entry {row} "));
        let written = terminal.received.len() - before;
        assert!(written <= 1500, "{written} bytes for row {row}");
    }
    terminal.resize((100, 30));
    terminal.wait_until("the new size", |terminal| {
        terminal.text().lines().last().is_some_and(|line| line.contains("e edit"))
    });
    for unwanted in ["\x1b[2J", "\x1b[J", "\x1b[6n", "\x1b[c", "\x1b[?u", "\x1b]11;?"] {
        assert!(!terminal.has_received(unwanted), "{unwanted:?}");
    }
}

#[test]
fn a_held_key_is_drained_before_drawing() {
    let desk = many_rows(2000);
    let mut terminal = desk.open();
    terminal.press(&format!("\r{}", "j".repeat(1500)), "1,501 of 2,000");
    assert!(terminal.frames() < 150, "{} frames", terminal.frames());
    terminal.press(&"k".repeat(1200), "301 of 2,000");
    terminal.press("Gk", "1,999 of 2,000");
    terminal.wait_for("╭ ORD-1999 ");
}

#[test]
fn behind_a_lock_it_stays_live_and_marks_the_edit_unsaved() {
    let desk = Desk::with_orders();
    let mut terminal = desk.open();
    let lock = desk.0.hold_write_lock();
    terminal.press("\re\t\r", "waiting for another writer");
    terminal.wait_for("unsaved");
    terminal.press("\x03", "Cancelled");
    terminal.wait_for("breaks status_enum");
    terminal.press("e\t\rr", "2 of 3");
    terminal.press("q", "Quitting once the work in hand is saved");
    drop(lock);
    assert_eq!(terminal.exit_code(), 0);
    assert_eq!(desk.sql("SELECT status FROM orders WHERE order_id = 'ORD-1'"), ["PAID"]);
}

#[test]
fn long_work_shows_itself_leaves_the_cursor_free_and_can_be_cancelled() {
    let desk = many_rows(300);
    let mut terminal = desk.open();
    let before = desk.0.dump();
    terminal.press("\rfPAID", "300 inserted");
    let lock = desk.0.hold_write_lock();
    terminal.press("\r", "waiting for another writer");
    terminal.press("G", "300 of 300");
    terminal.press(ESCAPE, "Cancelled. Nothing was written");
    drop(lock);
    terminal.send("q");
    assert_eq!(terminal.exit_code(), 0);
    assert!(desk.0.dump() == before);
}

#[test]
fn a_signal_ends_it_even_when_the_link_has_stalled() {
    let desk = Desk::with_orders();
    for (signal, code) in [(Signal::TERM, 143), (Signal::HUP, 129)] {
        let mut terminal = desk.open();
        terminal.stall();
        terminal.signal(signal);
        assert_eq!(terminal.exit_code(), code);
    }
}

#[test]
fn it_exits_on_a_hang_up_even_without_the_signal() {
    let desk = Desk::with_orders();
    // The shell leads the session and ignores the signal, so none reaches its child.
    for command in [&[BINARY][..], &["sh", "-c", "trap '' HUP; \"$0\"; exit $?", BINARY]] {
        let mut terminal = desk.start(command, &[], (80, 24));
        terminal.wait_for("ORD-1");
        terminal.hang_up();
        assert_eq!(terminal.exit_code(), 129);
    }
}

#[test]
fn quitting_and_signals_restore_the_terminal() {
    let desk = Desk::with_orders();
    for (signal, code) in
        [(None, 0), (Some(Signal::TERM), 143), (Some(Signal::INT), 130), (Some(Signal::HUP), 129)]
    {
        let mut terminal = desk.start(&[BINARY, "--mouse"], &[], (80, 24));
        terminal.wait_for("ORD-1");
        assert!(!terminal.is_restored());
        match signal {
            Some(signal) => terminal.signal(signal),
            None => terminal.send("q"),
        }
        assert_eq!(terminal.exit_code(), code);
        assert!(terminal.is_restored(), "{signal:?}");
    }
}

#[test]
fn suspend_hands_the_terminal_to_the_shell_and_takes_it_back() {
    let desk = Desk::with_orders();
    let script = "set -m; \"$0\"; echo stopped; read line; fg";
    let mut terminal = desk.start(&["bash", "-c", script, BINARY], &[], (80, 24));
    terminal.wait_for("ORD-1");
    terminal.press("\x1a", "stopped");
    assert!(terminal.is_restored());
    terminal.press("\n", "ORD-1");
    terminal.press("\rj", "2 of 3");
}

#[test]
fn after_a_stop_from_outside_it_sets_its_modes_again() {
    let desk = Desk::with_orders();
    let script = "set -m; \"$0\"; stty sane; printf '\\033[?1049l\\033[?2004lstopped'; read line; fg";
    let mut terminal = desk.start(&["bash", "-c", script, BINARY], &[], (80, 24));
    terminal.wait_for("ORD-1");
    terminal.wait_for_silence(Duration::from_millis(100));
    terminal.signal_foreground(Signal::STOP);
    terminal.wait_for("stopped");
    terminal.send("\n");
    terminal.wait_until("its modes", |terminal| terminal.screen().bracketed_paste());
    terminal.press("\rj", "2 of 3");
}

#[test]
fn the_editor_gets_the_terminal_and_its_keys() {
    let desk = Desk::with_orders();
    fs::write(
        desk.path("editor"),
        "cp \"$1\" seen; echo editing; read status; sed \"s/paid/$status/\" seen > \"$1\"",
    )
    .unwrap();
    let mut terminal = desk.start(&[BINARY], &[("EDITOR", "sh editor")], (140, 40));
    terminal.wait_for("ORD-1");
    terminal.press("\rE", "editing");
    assert!(terminal.is_restored());
    terminal.press("PAID\n", "paid → PAID");
    assert!(!fs::read_to_string(desk.path("seen")).unwrap().contains("example.com"));
}

#[test]
fn what_was_typed_in_the_editor_and_not_kept_opens_again() {
    let desk = Desk::with_orders();
    let editor = "cp \"$1\" seen; echo >> visits; echo visit $(wc -l < visits); read change; sed \"$change\" seen > \"$1\"";
    fs::write(desk.path("editor"), editor).unwrap();
    let seen = || fs::read_to_string(desk.path("seen")).unwrap();
    let mut terminal = desk.start(&[BINARY], &[("EDITOR", "sh editor")], (140, 40));
    terminal.wait_for("ORD-1");
    terminal.press("\rE", "visit 1");
    terminal.press("s/paid/NEW/; s/^qty/qtty/\n", "E opens your text again");
    terminal.press("E", "visit 2");
    assert!(
        seen().starts_with("# Not kept: line 4") && seen().contains("status: NEW\nqtty: 3"),
        "{}",
        seen()
    );

    desk.open().press("\re\t\r", "Saved the draft of ORD-1");
    terminal.press("s/qtty/qty/\n", "Someone else changed ORD-1");
    terminal.wait_for("paid → PAID");
    terminal.press("E", "visit 3");
    assert!(seen().contains("\nstatus: PAID\n") && seen().ends_with(":\n# status: NEW\n"), "{}", seen());
}

#[test]
fn wide_characters_keep_the_borders_and_the_caret_in_place() {
    let desk = Desk::with("ORD-1,결제 완료,1,,请放在门口请放在门口请放在门口请放在门口📦\nORD-2,paid,1,,\n");
    let mut terminal = desk.open();
    terminal.press("\re\x7f中文\x1b[D", "결제 완中文");
    terminal.wait_until("the caret between the two", |terminal| {
        let (column, line) = terminal.find("status    결제 완中文");
        terminal.screen().cursor_position() == (line, column + 10 + 9)
    });
    assert!(!terminal.screen().hide_cursor());
    terminal.press("\r", "Saved");
    for width in 100..104 {
        terminal.resize((width, 24));
        terminal.wait_until("the new width", |terminal| {
            terminal
                .cells()
                .skip(usize::from(width) - 1)
                .step_by(width.into())
                .any(|cell| cell.contents() == "╮")
        });
        terminal.press(":", "Actions");
        let (left, top) = terminal.find("╭ Actions");
        for line in top + 1..top + 16 {
            let edges =
                [left, left + 59].map(|column| terminal.screen().cell(line, column).unwrap().contents());
            assert_eq!(edges, ["│", "│"], "line {line}:\n{}", terminal.text());
        }
        terminal.press(ESCAPE, "r requeue");
    }
}

#[test]
fn hidden_characters_are_shown_and_never_obeyed() {
    let desk = Desk::with("ORD-1,PA\u{200b}ID,1,,\x1b]0;title\x07\u{202e}x\n");
    let mut terminal = desk.open();
    terminal.wait_for("PA<U+200B>ID");
    terminal.wait_for("␛]0;title␇<U+202E>x");
    let untrimmed = desk.0.read("orders.json").replacen('{', r#"{"input": {"trim": false}, "#, 1);
    desk.0.write("orders.json", untrimmed);
    desk.load("ORD-2,NEW ,1,,\n");
    terminal.wait_for("NEW·");
    assert!(!terminal.has_received("\x1b]0;") && !terminal.has_received("\u{202e}"));
}

#[test]
fn a_paste_is_text_and_never_commands() {
    let desk = Desk::with_orders();
    let mut terminal = desk.open();
    assert!(terminal.screen().bracketed_paste());
    terminal.press("\x1b[200~dnote\rq\x1b[201~", "it was ignored");
    terminal.press("\re\x15\x1b[200~PAID\r\n\x1b[201~", "ready: passes every rule");
    terminal.wait_for("enter keep");
    assert!(desk.succeed(&["log", "--format", "json"]).is_empty());
}

#[test]
fn every_size_works() {
    let desk = Desk::with_orders();
    for size in [(80, 24), (200, 60), (20, 5)] {
        let mut terminal = desk.start(&[BINARY], &[], size);
        terminal.wait_for("status_enum");
        for keys in ["\r", "e", WHOLE_ESCAPE, "f", WHOLE_ESCAPE, "?", "q", "2", "3", "4"] {
            terminal.press_and_repaint(keys);
        }
        terminal.send("q");
        assert_eq!(terminal.exit_code(), 0, "{size:?}");
    }
}

#[test]
fn no_color_keeps_the_cursor_and_the_default_needs_sixteen_colours() {
    let desk = Desk::with_orders();
    let mut plain = desk.start(&[BINARY], &[("NO_COLOR", "1")], (140, 40));
    plain.wait_for("✗ breaks status_enum");
    assert!(plain.cells().all(|cell| (cell.fgcolor(), cell.bgcolor()) == (Color::Default, Color::Default)));
    let (column, line) = plain.find("status_enum");
    assert!(plain.screen().cell(line, column).unwrap().inverse());

    let usual = desk.open();
    assert!(usual.cells().any(|cell| cell.fgcolor() != Color::Default));
    assert!(!usual.has_received("38;5") && usual.cells().all(|cell| cell.bgcolor() == Color::Default));
    let is_black_or_white = |cell: &vt100::Cell| matches!(cell.fgcolor(), Color::Idx(0 | 7 | 8 | 15));
    assert!(!usual.cells().any(is_black_or_white), "these vanish on a dark or a light background");
}

#[test]
fn another_locale_gets_ascii() {
    let desk = Desk::with_orders();
    let mut terminal = desk.start(&[BINARY], &[("LANG", "de_DE.ISO-8859-1")], (140, 40));
    terminal.wait_for("x breaks status_enum");
    terminal.press("2", "Failure rate");
    assert!(terminal.received.is_ascii() && terminal.text().contains("-+"));
}

#[test]
fn the_mouse_is_off_unless_asked_for() {
    let desk = Desk::with_orders();
    assert_eq!(desk.open().screen().mouse_protocol_mode(), MouseProtocolMode::None);
    let mut terminal = desk.start(&[BINARY, "--mouse"], &[], (140, 40));
    terminal.wait_for("since run 1");
    terminal.wait_for("ORD-3");
    let (column, line) = terminal.find("ORD-3");
    terminal.press(&format!("\x1b[<0;{};{}M", column + 1, line + 1), "3 of 3");
    terminal.press("\x1b[<64;1;1M", "2 of 3");
}

#[test]
fn read_only_says_so_and_hides_the_writing_actions() {
    let desk = Desk::with_orders();
    let mut terminal = desk.start(&[BINARY, "--read-only"], &[], (140, 40));
    terminal.wait_for("orders  read-only");
    terminal.press("\r?", "Filter by words");
    assert!(!terminal.text().contains("Discard"));
    terminal.press("qd", "The database is open read-only");
    assert!(!terminal.text().contains("r requeue"));
    desk.load("ORD-7,paid,1,,\n");
    terminal.wait_for("ORD-7");
}

#[test]
fn without_write_permission_it_opens_says_so_and_leaves_no_files() {
    let desk = Desk::with_orders();
    fs::set_permissions(desk.path("lazaret.db"), fs::Permissions::from_mode(0o444)).unwrap();
    let files = desk.0.files();
    // Root may write anything until it gives up that capability.
    let command = ["setpriv", "--bounding-set", "-dac_override", BINARY];
    let skipped = if rustix::process::geteuid().is_root() { 0 } else { 3 };
    let mut terminal = desk.start(&command[skipped..], &[], (140, 40));
    terminal.wait_for("orders  read-only");
    terminal.press("\rjr", "The database is open read-only");
    assert!(!terminal.text().contains("r requeue"));
    assert_eq!(desk.0.files(), files);
}

#[test]
fn sensitive_columns_are_masked_until_revealed() {
    let desk = Desk::with_orders();
    let mut terminal = desk.open();
    terminal.press("\r\rjjy", "Copied the value");
    terminal.press("e", "R reveals them");
    assert!(terminal.has_received("\x1b]52;c;Kioq") && !terminal.has_received("example"));
    terminal.press("R", "a@example.com");
}
