use std::fs;

use super::*;

fn fields(cells: [&str; 2]) -> Body {
    Body::Fields(cells.into_iter().map(Some).collect())
}

fn packet(out: &Path, split_by: Option<usize>, rows: &[Body]) -> Packet {
    let mut packet =
        Packet::create(out, "db", "orders", &["shop".into(), "note".into()], "why", split_by).unwrap();
    for (id, original) in (1..).zip(rows) {
        packet
            .add(PacketRow { id, source: "a.csv", line: id as u64 + 1, problems: "bad", original })
            .unwrap();
    }
    packet
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = entries.collect();
    names.sort();
    names
}

#[test]
fn csv_carries_guarded_values_and_raw_lines() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("p.csv");
    let rows = [fields(["=1+1", "-4.50"]), Body::Raw(b"a,\xff".into())];
    packet(&out, None, &rows).finish(false).unwrap();
    let token = |database, dataset, id: i64| {
        let row = PacketRow { id, source: "", line: 0, problems: "", original: &rows[id as usize - 1] };
        Token::new(database, dataset, &row, false)
    };
    let expected = format!(
        "\u{feff}lazaret_entry,lazaret_problems,shop,note,lazaret_note,lazaret_file,lazaret_line,lazaret_token,\
         lazaret_raw\n1,bad,'=1+1,-4.50,why,a.csv,2,{},\n2,bad,,,why,a.csv,3,{},\"a,\\xFF\"\n",
        token("db", "orders", 1),
        token("db", "orders", 2),
    );
    assert_eq!(fs::read_to_string(out).unwrap(), expected);
    assert_ne!(token("db", "orders", 1), token("other", "orders", 1));
}

#[test]
fn the_guard_comes_off_again() {
    for cell in ["=A1", "'=A1", "''+1", "'plain", "-5", "'-5", "-5+cmd", " @x", "\tx", "'", ""] {
        assert_eq!(unguarded(&guarded(cell)), cell);
        assert!(!guarded(cell).trim_start().starts_with(['=', '+', '@']), "{cell}");
    }
}

#[test]
fn our_columns_never_take_a_users_name() {
    let layout = Layout::new("db", "orders", &["Lazaret Entry".into()], "", false);
    assert_eq!(layout.sheet(&[0; 8]).header[..3], ["lazaretx_entry", "lazaretx_problems", "Lazaret Entry"]);
}

#[test]
fn only_the_same_packet_counts_as_written() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["p.csv", "p.XLSX"] {
        let out = folder.path().join(name);
        for _ in 0..2 {
            assert_eq!(packet(&out, None, &[fields(["a", "문"])]).finish(false).unwrap(), [out.as_path()]);
        }
        let written = fs::read(&out).unwrap();
        assert_eq!(written.starts_with(b"PK"), name == "p.XLSX");
        for dry_run in [true, false] {
            let error = packet(&out, None, &[fields(["b", "문"])]).finish(dry_run).unwrap_err();
            assert!(error.to_string().contains("already exists"), "{error}");
        }
        assert_eq!(fs::read(&out).unwrap(), written);
    }
    assert_eq!(names_in(folder.path()), ["p.XLSX", "p.csv"]);
}

#[test]
fn a_split_gives_each_value_a_safe_name_of_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let long = "x".repeat(1 << 20);
    let rows = ["acme", "../x", "ACME", "", "서울", " 서울", "서울", "서울", "서울"]
        .map(|shop| fields([shop, &long]));
    let paths = packet(&folder.path().join("p.csv"), Some(0), &rows).finish(false).unwrap();
    let names = names_in(folder.path());
    let labels: Vec<_> = names.iter().map(|name| name.split(['~', '.']).next().unwrap()).collect();
    assert_eq!(labels, ["p-ACME", "p-___x", "p-acme", "p-unknown", "p-서울"]);
    assert!(names[0].contains('~') && names[2].contains('~'));
    let ids: String = fs::read_to_string(&paths[4]).unwrap().lines().skip(1).map(|line| &line[..1]).collect();
    assert_eq!(ids, "56789");
}

#[test]
fn a_refusal_a_dry_run_and_a_dropped_packet_leave_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (out, rows) = (folder.path().join("p.csv"), [fields(["a", ""]), fields(["b", ""])]);
    drop(packet(&out, Some(0), &rows));
    assert_eq!(packet(&out, Some(0), &rows).finish(true).unwrap().len(), 2);
    fs::write(folder.path().join("p-b.csv"), "theirs").unwrap();
    assert!(packet(&out, Some(0), &rows).finish(false).is_err());
    assert_eq!(names_in(folder.path()), ["p-b.csv"]);
}
