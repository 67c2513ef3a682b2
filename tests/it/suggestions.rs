//! What is suggested, and above all what is not.

use serde_json::{Value, json};

use crate::harness::{Sandbox, texts};

/// What is suggested for each of the `broken` values of a column with these `sound` ones; `-` for nothing.
fn suggested(kind: &str, mut rule: Value, sound: &[String], broken: &[&str]) -> Vec<String> {
    rule.as_object_mut().unwrap().extend([("name".into(), json!("rule")), ("column".into(), json!("v"))]);
    let sandbox = Sandbox::orders_with(json!({"columns": {"v": kind}, "rules": [rule]}));
    let values = broken.iter().copied().chain(sound.iter().map(String::as_str));
    sandbox.load_as("id,v", &values.enumerate().map(|(id, v)| format!("{id},\"{v}\"")).collect::<Vec<_>>());
    let lines = sandbox.lines("suggest", 0);
    let to = |from: &&str| {
        lines.iter().find(|line| line["from"] == *from).map_or("-", |line| line["to"].as_str().unwrap())
    };
    broken.iter().map(to).map(str::to_owned).collect()
}

fn assert_suggests(kind: &str, rule: Value, sound: &[String], cases: &[(&str, &str)]) {
    let (broken, right): (Vec<&str>, Vec<&str>) = cases.iter().copied().unzip();
    assert_eq!(suggested(kind, rule, sound, &broken), right, "{broken:?}");
}

#[test]
fn a_listed_value_is_found_only_where_it_has_no_rival() {
    let rule = json!({"type": "enum", "values": ["PAID", "CANCELLED", "ACTIVE", "ON HOLD", "TIER1", "KR", "US", "BAT", "CAT"]});
    let cases = [
        ("paid", "PAID"),
        ("ＰＡＩＤ", "PAID"),
        ("on_hold", "ON HOLD"),
        ("CANCELED", "CANCELLED"),
        ("PIAD", "PAID"),
        ("CxNCELLxD", "CANCELLED"),
        ("UNPAID", "-"),
        ("INACTIVE", "-"),
        ("TIER2", "-"),
        ("FR", "-"),
        ("HAT", "-"),
        ("", "-"),
    ];
    assert_suggests("text", rule, &[], &cases);
}

#[test]
fn a_number_keeps_its_own_digits() {
    let rule = || json!({"type": "range", "min": 1, "max": 5000, "optional": true});
    let cases = [
        ("12,50", "12.50"),
        ("1.234,5", "1234.5"),
        ("N/A", ""),
        ("9000", "-"),
        ("-4", "-"),
        ("1x", "-"),
        ("x5", "-"),
        ("2k", "-"),
    ];
    assert_suggests("decimal", rule(), &[], &cases);
    assert_suggests("decimal", rule(), &[], &[("1,250", "-")]);
    assert_suggests("decimal", rule(), &[], &[("1,250", "1250"), ("$1,100.50", "1100.50"), ("7 USD", "7")]);
    assert_suggests("decimal", rule(), &[], &[("1,250", "1.250"), ("3,5", "3.5")]);
    assert_suggests("decimal", rule(), &[], &[("2 kg", "-"), ("500 g", "-"), ("3 dozen", "-")]);
    assert_suggests("integer", rule(), &[], &[("1,250", "1250"), ("12 pcs", "12")]);
}

#[test]
fn day_and_month_are_settled_by_the_other_rows() {
    let rule = || json!({"type": "not_null"});
    assert_suggests(
        "date",
        rule(),
        &[],
        &[("03/04/2026", "-"), ("5 Mar 2026", "2026-03-05"), ("2026.3.4", "2026-03-04")],
    );
    assert_suggests("date", rule(), &[], &[("03/04/2026", "2026-04-03"), ("25/04/2026", "2026-04-25")]);
    assert_suggests(
        "date",
        rule(),
        &[],
        &[("03/04/2026", "-"), ("25/04/2026", "2026-04-25"), ("04/25/2026", "2026-04-25")],
    );
    assert_suggests(
        "timestamp",
        rule(),
        &[],
        &[("12/25/2026 7:05 PM", "2026-12-25 19:05:00"), ("31/31/2026", "-")],
    );
}

#[test]
fn a_slip_in_a_code_is_mended_unless_it_took_a_digit() {
    let sound: Vec<String> = (0..60).map(|at| format!("INV-{}", 10_000 + at * 137)).collect();
    let cases = [
        ("INV12345", "INV-12345"),
        ("IMV-12345", "INV-12345"),
        ("inv-12345", "INV-12345"),
        ("INV-1013x", "-"),
        ("INV-1013", "-"),
    ];
    assert_suggests("text", json!({"type": "regex", "pattern": "INV-[0-9]{5}"}), &sound, &cases);
}

#[test]
fn rows_that_share_a_value_fill_a_gap_only_where_they_agree() {
    let sandbox = Sandbox::orders_with(
        json!({"columns": {}, "rules": [{"name": "has_city", "column": "city", "type": "not_null"}]}),
    );
    let mut rows: Vec<String> = (0..120).map(|at| format!("{at},z{},city{}", at % 30, at % 30)).collect();
    rows.extend(["a,z1,", "b,z99,", "c,split,here", "d,split,there", "e,split,"].map(String::from));
    sandbox.load_as("id,zip,city", &rows);
    let lines = sandbox.lines("suggest", 0);
    assert_eq!(texts(&lines, "/to"), ["city1"]);
    assert_eq!(texts(&lines, "/why"), ["all 4 other rows with this zip have it"]);
}

#[test]
fn requeue_takes_what_suggest_shows_and_never_a_key() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,PAID,3,", "A2,,4,NEW", "A3,120,paid,", "a4,1,paid,"]);
    assert_eq!(texts(&sandbox.lines("suggest", 0), "/to"), ["3", "PAID", "4", "NEW", "", "PAID"]);
    let report = sandbox.json("requeue --all --suggested", 1);
    assert_eq!(sandbox.facts(), ["A1,3,PAID,", "A2,4,NEW,"]);
    sandbox.run(&format!("undo {}", report["operation"])).exits(0);
    assert_eq!(sandbox.states(), ["open"; 4]);
}

#[test]
fn a_steward_sets_a_precedent() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,1,settled,", "A2,1,settled,"]);
    assert!(sandbox.lines("suggest", 0).is_empty());
    sandbox.run("requeue --id 1 --set status=PAID").exits(0);
    assert_eq!(texts(&sandbox.lines("suggest", 0), "/to"), ["PAID"]);
}

#[test]
fn one_fix_of_many_rows_sets_no_precedent_for_a_number() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,0,NEW,", "A2,0,NEW,", "A3,0,NEW,", "A4,0,NEW,"]);
    sandbox.run("return --id 1 --out packet.csv").exits(0);
    sandbox.run("requeue --id 1 --id 2 --set qty=7").exits(0);
    assert!(sandbox.lines("suggest", 0).is_empty());
    sandbox.run("requeue --id 3 --set qty=7").exits(0);
    assert_eq!(texts(&sandbox.lines("suggest", 0), "/to"), ["7"]);
}

#[test]
fn sensitive_values_stay_masked() {
    let sandbox = Sandbox::orders_with(json!({"columns": {"qty": "integer", "status": {"sensitive": true}}}));
    sandbox.load(&["A1,1,PAYD,", "A2,PAID,3,"]);
    let shown = serde_json::to_string(&sandbox.lines("suggest", 0)).unwrap();
    assert!(shown.contains("***") && !shown.contains("PA"), "{shown}");
}

#[test]
fn a_date_that_may_have_lost_a_digit_is_left_alone() {
    let rule = || json!({"type": "not_null"});
    assert_suggests("date", rule(), &[], &[("2026-12-5", "-"), ("2026-12-011", "-")]);
    assert_suggests("date", rule(), &[], &[("2026-12-5", "2026-12-05"), ("2026-3-4", "2026-03-04")]);
}

#[test]
fn a_number_in_a_text_column_is_no_sign_of_a_swap() {
    let sandbox = Sandbox::orders();
    sandbox.load(&["A1,12 pcs,NEW,7", "A2,lots,NEW,8"]);
    assert_eq!(texts(&sandbox.lines("suggest", 0), "/to"), ["12"]);
}

#[test]
fn a_value_without_a_parent_is_not_taken_for_its_neighbour() {
    let sandbox = Sandbox::new();
    sandbox.write("shops.json", r#"{"key": "shop", "rules": []}"#);
    sandbox.write("shops.csv", "shop\nhanok-home\n");
    sandbox.run("--batch -e shops.json shops.csv").exits(0);
    sandbox.expect(json!({"columns": {}, "rules": [{"name": "known", "column": "shop", "type": "reference", "dataset": "shops"}]}));
    let mut rows: Vec<String> = (0..60).map(|id| format!("{id},hanok-home")).collect();
    rows.extend(["a,Hanok Home", "b,hanok-dome"].map(String::from));
    sandbox.load_as("id,shop", &rows);
    assert_eq!(texts(&sandbox.lines("suggest --dataset orders", 0), "/from"), ["Hanok Home"]);
    sandbox.run("requeue --id 2 --set shop=hanok-home --keep-repair").exits(0).prints("hanok-dome");
}

#[test]
fn a_code_that_the_list_lacks_is_not_taken_for_its_neighbour() {
    let rule = json!({"type": "enum", "values": ["EUR", "GBP", "CAD", "JPY"]});
    let cases = [("MAD", "-"), ("GIP", "-"), ("ERU", "EUR"), ("EURO", "EUR"), ("JPx", "JPY")];
    assert_suggests("text", rule, &[], &cases);
}

#[test]
fn other_rows_do_not_overrule_the_digits_that_a_number_still_shows() {
    let sandbox = Sandbox::orders_with(json!({"columns": {"size": "integer"}, "rules": []}));
    let mut rows: Vec<String> = (0..120).map(|at| format!("{at},z{},{}", at % 30, 100 + at % 30)).collect();
    rows.extend(["a,z19,s73", "b,z19,xx9", "c,z18,lost"].map(String::from));
    sandbox.load_as("id,item,size", &rows);
    assert_eq!(texts(&sandbox.lines("suggest", 0), "/from"), ["xx9", "lost"]);
}
