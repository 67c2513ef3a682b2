//! A packet goes upstream, is worked on there, and comes back.

use std::process::Command;

use serde_json::json;

use crate::harness::{Has, Outcome, Sandbox};

const HEADER: &str = "id,qty,status,zip,card,price,day,flag";
const FRAGILE: &str = "01234,123456789012345678,4.50,2026-03-04,true";
const STORED: &str = "01234,123456789012345678,4.5,2026-03-04,true";

/// Four returned entries, each with values that a spreadsheet damages.
fn sent(packet: &str) -> Sandbox {
    let sandbox =
        Sandbox::orders_with(json!({"columns": {"qty": "integer", "price": "decimal", "day": "date"}}));
    let rows = ["A1,99,NEW", "a-2,2,NEW", "A3,3,paid", "A4,=1+1,NEW"].map(|row| format!("{row},{FRAGILE}"));
    sandbox.load_as(HEADER, &rows);
    sandbox.json(&format!("--now 2026-12-01 return --all --out {packet} --to Billing"), 0);
    sandbox
}

/// Writes `back.csv`: the packet with these replacements made throughout.
fn send_back(sandbox: &Sandbox, replacements: &[(&str, &str)]) {
    let replace = |text: String, &(old, new): &(&str, &str)| {
        assert!(text.contains(old), "no {old} in {text}");
        text.replace(old, new)
    };
    sandbox.write("back.csv", replacements.iter().fold(sandbox.read("p.csv"), replace));
}

fn facts(sandbox: &Sandbox) -> Vec<String> {
    sandbox.sql(&format!("SELECT {HEADER} FROM orders ORDER BY id"))
}

/// Upstream has corrected the first entry's quantity and the second's key.
#[track_caller]
fn assert_two_corrections_load(sandbox: &Sandbox, packet: &str) {
    let command = format!("requeue --from {packet}");
    sandbox.json(&command, 0).has(json!({"operation": 2, "requeued": 2, "superseded": 1, "unclear": 0}));
    assert_eq!(facts(sandbox), [format!("A1,9,NEW,{STORED}"), format!("A2,2,NEW,{STORED}")]);
    assert_eq!(sandbox.states(), ["requeued", "superseded", "returned", "returned", "requeued"]);
    let before = sandbox.dump();
    sandbox.json(&command, 0).has(json!({"operation": null, "requeued": 0, "already_closed": 2}));
    assert_eq!(sandbox.dump(), before);
}

#[test]
fn edits_load_and_damage_does_not() {
    let sandbox = sent("p.csv");
    let damage = (FRAGILE, "1234,\"1,23457E+17\",\"4,5\",04.03.26,WAHR");
    send_back(&sandbox, &[("A1,99", "A1,9"), (",a-2,", ",A2,"), ("'=1+1", "#NAME?"), damage]);
    // Sorted the other way, less one row, with the columns reversed and one added.
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).from_path(sandbox.path("back.csv")).unwrap();
    let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
    let mut writer = csv::WriterBuilder::new().delimiter(b';').from_writer(Vec::new());
    for row in [0, 4, 2, 1] {
        writer.write_record(rows[row].iter().rev().chain(["seen by"])).unwrap();
    }
    let text = format!("\u{feff}{}", String::from_utf8(writer.into_inner().unwrap()).unwrap());
    sandbox.write("back.csv", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    sandbox.json("requeue --from back.csv --dry-run", 0).has(json!({"untouched": 1, "damaged_cells": 16}));
    assert_two_corrections_load(&sandbox, "back.csv");
}

#[test]
fn it_is_one_operation_that_can_be_undone_and_redone() {
    let sandbox = sent("p.csv");
    let before = sandbox.entries();
    send_back(&sandbox, &[("A1,99", "A1,9"), (",a-2,2", ",A2,77")]);
    sandbox
        .json("requeue --from back.csv", 1)
        .has(json!({"requeued": 1, "still_failing": 1, "untouched": 2}));
    sandbox.lines("log", 0)[1].has(json!({"kind": "requeue", "entries": 3}));
    let after = (sandbox.states(), facts(&sandbox));
    assert_eq!(after.0, ["requeued", "superseded", "returned", "returned", "open"]);
    sandbox.json("undo 2", 0);
    assert_eq!(
        sandbox.entries().iter().map(|entry| &entry["draft"]).collect::<Vec<_>>(),
        before.iter().map(|entry| &entry["draft"]).collect::<Vec<_>>()
    );
    sandbox.status().has(json!({"facts": 0, "open": 0, "returned": 4}));
    sandbox.json("undo 3", 0);
    assert_eq!((sandbox.states(), facts(&sandbox)), after);
}

#[test]
fn what_cannot_be_told_is_left_and_named() {
    let sandbox = Sandbox::orders_with(json!({"columns": {"qty": "integer", "day": "date"}}));
    sandbox.load_as("id,qty,status,day", &["A1,1,NEW,03/04/2026", "A2,99,NEW,", "A3,98,NEW,", "x,1,NEW,"]);
    sandbox.json("return --all --out p.csv", 0);
    send_back(&sandbox, &[("NEW,03/04/2026", "NEW,2026-03-04"), ("A2,99", "A7,9"), (",x,", ",y,")]);
    let third = sandbox.read("p.csv").lines().nth(3).unwrap().replace("A3,98", "A3,8");
    sandbox.write("back.csv", format!("{}{third}\n,,A9,1,NEW,,,,,\n", sandbox.read("back.csv")));
    let mut outcome = sandbox.run("requeue --from back.csv").exits(1);
    for words in
        ["spreadsheet's doing", "nothing was wrong", "more than once", "still missing or broken", "line 7"]
    {
        outcome = outcome.prints(words);
    }
    assert_eq!(sandbox.states(), ["returned"; 4]);
    sandbox.json("requeue --from back.csv --trust --id 1", 1).has(json!({"selected": 1, "requeued": 1}));
    assert_eq!(sandbox.sql("SELECT id, day FROM orders"), ["A1,2026-03-04"]);
}

#[test]
fn a_workbook_tells_typed_text_from_a_converted_cell() {
    let sandbox = sent("p.xlsx");
    let (mut workbook, xml) =
        (rust_xlsxwriter::Workbook::new(), std::fs::File::open(sandbox.path("p.xlsx")).unwrap());
    let xml = std::io::read_to_string(
        zip::ZipArchive::new(xml).unwrap().by_name("xl/worksheets/sheet1.xml").unwrap(),
    )
    .unwrap();
    let tokens: Vec<_> = xml.split(['<', '>']).filter(|text| text.starts_with("lx")).collect();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["lazaret_entry", "lazaret_token", "qty", "status", "zip"]).unwrap();
    sheet.write_row(1, 0, ["1", tokens[0], "9", "NEW", "1234"]).unwrap();
    sheet.write_row(2, 0, ["3", tokens[2], "3", "PAID"]).unwrap().write(2, 4, 1234).unwrap();
    workbook.save(sandbox.path("back.xlsx")).unwrap();
    sandbox.run("requeue --from back.xlsx").exits(0).prints("lacks \"id\", \"card\"");
    assert_eq!(sandbox.sql("SELECT id, zip FROM orders ORDER BY id"), ["A1,1234", "A3,01234"]);
}

#[test]
fn a_malformed_line_can_be_corrected_or_filled_in() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,1,NEW,a,b", "A2,1,NEW,c,d", "A3,1,NEW,e,f", "A4,99,paid,", "A5,1,NEW,"]);
    sandbox.json("requeue --id 4 --set status=PAID", 1);
    sandbox.json("return --all --out p.csv", 0);
    let name = ",,,,,,drop-1.csv,3";
    send_back(&sandbox, &[("NEW,a,b", "NEW,a"), (name, ",A2,2,NEW,c,,drop-1.csv,3"), ("A4,99", "A4,4")]);
    sandbox.json("requeue --from back.csv", 0).has(json!({"requeued": 3, "untouched": 1}));
    assert_eq!(sandbox.facts(), ["A1,1,NEW,a", "A2,2,NEW,c", "A4,4,PAID,", "A5,1,NEW,"]);
}

#[test]
fn only_its_own_database_takes_a_packet() {
    let (sandbox, other) = (sent("p.csv"), sent("p.csv"));
    send_back(&other, &[("A1,99", "A1,9")]);
    sandbox.write("back.csv", other.read("back.csv"));
    let before = sandbox.dump();
    sandbox.run("requeue --from back.csv").fails_with("another database");
    sandbox.run("requeue --from drop-1.csv").fails_with("lazaret_token");
    for (name, text) in [("a.csv", ""), ("b.xlsx", ""), ("c.csv", "\u{feff}"), ("d.csv", "\r\n\r\n")] {
        sandbox.write(name, text);
        sandbox.run(&format!("requeue --from {name}")).fails_with("is empty");
    }
    assert_eq!(sandbox.dump(), before);
    other.batch("--dataset first drop-1.csv", 0);
    other.json("requeue --from back.csv", 0).has(json!({"requeued": 1}));
}

#[test]
fn returned_entries_show_who_has_had_them_for_how_long() {
    let sandbox = sent("p.csv");
    sandbox.load(&["A8,99,PAID,"]);
    sandbox.json("--now 2026-12-03 return --id 5 --out q.csv --split-by status", 0);
    sandbox.json("discard --id 4 --note test", 0);
    let since = "2026-12-01T00:00:00Z";
    sandbox.json("--now 2026-12-08 status", 0).has(json!({"upstream": [
        {"with": "Billing", "returned": 3, "since": since}, {"with": "PAID", "returned": 1},
    ]}));
    sandbox
        .json("--now 2026-12-08 list --state returned --limit 1", 0)
        .has(json!({"with": "Billing", "with_since": since}));
    sandbox.run("--now 2026-12-08 list --state returned").prints("with Billing for 7 d");
    sandbox.json("undo 2", 0);
    sandbox.json("return --id 5 --out r.csv", 0);
    sandbox.status().has(json!({"upstream": [{"with": "Billing"}, {"with": "r.csv", "returned": 1}]}));
}

#[test]
#[ignore = "needs LibreOffice"]
fn through_libreoffice() {
    let script = crate::harness::in_crate("tests/edit_in_calc.py");
    for (out, back) in
        [("p.csv", "back.csv"), ("p.csv", "back.xlsx"), ("p.xlsx", "back.xlsx"), ("p.xlsx", "back.csv")]
    {
        let sandbox = sent(out);
        let mut calc = Command::new("/usr/bin/python3");
        calc.args([&script, out, back, "1", "qty", "9", "2", "id", "A2"]).current_dir(sandbox.path(""));
        Outcome::of(&mut calc).exits(0);
        let damaged = sandbox.json(&format!("requeue --from {back} --dry-run"), 0)["damaged_cells"].as_u64();
        assert_eq!(damaged >= Some(12), out == "p.csv", "{out} to {back}: {damaged:?}");
        assert_two_corrections_load(&sandbox, back);
    }
}

#[test]
fn a_column_whose_name_was_guarded_comes_back() {
    for header in ["'@day", "@day"] {
        let sandbox = Sandbox::orders_with(json!({"columns": {"@day": "date"}, "rules": []}));
        sandbox.load_as("id,@day", &["A1,bad"]);
        sandbox.run("return --all --out packet.csv").exits(0);
        let packet = sandbox.read("packet.csv").replacen("'@day", header, 1);
        sandbox.write("back.csv", packet.replace(",bad", ",2024-01-01"));
        sandbox.run("requeue --from back.csv").exits(0);
        sandbox.run("export").prints("A1,2024-01-01");
    }
}
