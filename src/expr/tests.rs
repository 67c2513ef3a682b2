use super::*;
use crate::model::ColumnType::{Boolean, Date, Decimal, Integer, Text, Timestamp};

const CELLS: &[(&str, ColumnType, &str)] = &[
    ("qty", Integer, "7"),
    ("price", Decimal, "1.10"),
    ("status", Text, "PAID"),
    ("net", Text, "9"),
    ("tax", Text, "1.00"),
    ("gross", Text, "10"),
    ("gift", Boolean, "true"),
    ("date", Date, "2026-01-31"),
    ("Created At", Timestamp, "2026-03-28 23:30:00"),
    ("shipped", Text, "2026-02-02"),
    ("user", Text, "Σίσυφος"),
    ("select", Text, " 5% "),
    ("end", Integer, "3"),
    ("주문번호", Text, "가나다"),
    ("a\"b", Text, "it's"),
    ("note", Text, ""),
];

fn parse(source: &str) -> Result<Expr, ExprError> {
    let columns = CELLS.iter().map(|&(name, kind, _)| (name, kind)).chain([("absent", Integer)]);
    Expr::parse(source, &columns.collect::<Vec<_>>(), &Zone::named("Europe/Berlin").unwrap())
}

fn value_of(expr: &Expr) -> Result<Value<'static>, EvalError> {
    let cell = |&(_, kind, text): &(&str, ColumnType, &'static str)| match text {
        "" => Value::Null,
        _ => convert::convert(Value::Text(text.into()), kind, &expr.zone).unwrap(),
    };
    expr.eval(&CELLS.iter().map(cell).collect::<Vec<_>>()).map(Value::into_owned)
}

#[track_caller]
fn assert_values(cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        let shown = match value_of(&parse(source).unwrap_or_else(|error| panic!("{error}"))) {
            Ok(Value::Null) => "NULL".into(),
            Ok(value) => value.to_string(),
            Err(error) => format!("{error:?}"),
        };
        assert_eq!(shown, *expected, "{source}");
    }
}

#[test]
fn arithmetic_is_exact_or_an_error() {
    assert_values(&[
        ("price + 2.20 = 3.30", "true"),
        ("0.1 + 0.2", "0.3"),
        ("1 + 2 * 3 - -4", "11"),
        ("10 - 2 - 3", "5"),
        ("qty * price", "7.70"),
        ("7 / 2", "3.5"),
        ("-7 % 3", "-1"),
        ("7.5 % 2", "1.5"),
        ("-0.0", "0.0"),
        ("round(100 / 3 * 1.19 + 1000, 2)", "1039.67"),
        ("qty / 0", "DivisionByZero"),
        ("qty % 0", "DivisionByZero"),
        ("9223372036854775807 + 1", "TooManyDigits"),
        ("1e27 + 0.01", "TooManyDigits"),
        ("1e-20 * 1e-20", "TooManyDigits"),
        ("1e27 * 10", "TooManyDigits"),
        ("1e26 + 1.00000000000000", "100000000000000000000000001"),
        ("qty + absent", "NULL"),
    ]);
}

#[test]
fn text_is_read_as_the_type_that_it_meets() {
    assert_values(&[
        ("net + tax = gross", "true"),
        ("gross > 9", "true"),
        ("net < gross", "true"),
        ("net < '10'", "false"),
        ("tax = 1", "true"),
        ("tax = '1'", "false"),
        ("greatest(net, gross)", "10"),
        ("qty = '7'", "true"),
        ("qty < '7.5'", "true"),
        ("status > 5", "NotA(Decimal)"),
        ("shipped > date", "true"),
        ("date < '2026-01-31 00:01'", "true"),
        ("gift = 'yes'", "true"),
        ("qty || '/' || price", "7/1.10"),
    ]);
}

#[test]
fn logic_has_three_values() {
    assert_values(&[
        ("note = 'x'", "NULL"),
        ("NOT note = 'x'", "NULL"),
        ("note = 'x' AND false", "false"),
        ("note = 'x' OR gift", "true"),
        ("note = 'x' OR false", "NULL"),
        ("true OR false AND false", "true"),
        ("qty = 0 AND 1 / 0 = 1", "false"),
        ("note IS NULL AND absent IS NULL AND qty IS NOT NULL", "true"),
        ("note = '' AND status <> ''", "true"),
        ("note IN ('', 'x') AND status NOT IN ('', 'x') AND status NOT IN ('')", "true"),
        ("status > 5 OR status = 'PAID'", "true"),
        ("status > 5 OR status = 'NEW'", "NotA(Decimal)"),
        ("note IS DISTINCT FROM 'x' AND note IS NOT DISTINCT FROM NULL", "true"),
        ("qty IS DISTINCT FROM 7.0", "false"),
        ("(note = 'x') IS NOT TRUE AND gift IS TRUE", "true"),
        ("status IN ('PAID', 'NEW', 'CANCELLED')", "true"),
        ("qty IN (9, -1, 7.0)", "true"),
        ("qty NOT IN (1, NULL)", "NULL"),
        ("qty IN (absent, end + 4)", "true"),
        ("qty BETWEEN 7 AND 7 AND qty NOT BETWEEN 1 AND 6", "true"),
        ("qty BETWEEN absent AND 6", "false"),
        ("CASE WHEN qty > 9 THEN 'a' WHEN qty > 5 THEN 'b' END", "b"),
        ("CASE status WHEN 'NEW' THEN 1 WHEN 'PAID' THEN end ELSE 0.5 END", "3"),
        ("CASE note WHEN NULL THEN 1 END", "NULL"),
        ("coalesce(note, status)", "PAID"),
        ("nullif(qty, 7)", "NULL"),
        ("least(qty, absent, 2.5)", "2.5"),
    ]);
}

#[test]
fn names_and_text() {
    assert_values(&[
        ("QTY + end", "10"),
        ("\"a\"\"b\" = 'it''s'", "true"),
        ("주문번호 = '\u{1100}\u{1161}나다'", "true"),
        ("substr(주문번호, 2, 1) || substr(status, -2) || substr(status, 0, 2)", "나IDP"),
        ("left(status, -1) || right(status, 1) || length(주문번호)", "PAID3"),
        ("upper(user) || lower(status)", "ΣΊΣΥΦΟΣpaid"),
        ("trim(select) || ltrim('007', '0')", "5%7"),
        ("lpad(qty, 3, '0') || lpad(status, 2)", "007PAID"),
        ("replace(status, 'A', '') || split_part(shipped, '-', -1)", "PID02"),
        ("status || note", "NULL"),
        ("concat(status, note)", "PAID"),
        ("status LIKE 'P_I%' AND status NOT LIKE 'p%' AND user ILIKE '%ΥΦΟΣ'", "true"),
        ("'aab' LIKE '%ab' AND 'ab' NOT LIKE '%a' AND 'ab' NOT LIKE 'ab_'", "true"),
        ("select LIKE '%5!%%' ESCAPE '!' AND '55' NOT LIKE '5!%' ESCAPE '!'", "true"),
        ("regexp_like(status, 'ai', 'i') AND status !~ '^A'", "true"),
        (r"regexp_replace(shipped, '(\d+)-(\d+)-(\d+)', '\3/$2 \$')", "02/02 $"),
        ("regexp_replace(shipped, '-', '')", "20260202"),
        ("lpad('', 99999999999, 'x')", "TextTooLong"),
    ]);
}

#[test]
fn casts_and_rounding() {
    assert_values(&[
        ("CAST(tax AS integer) + '2'::int", "3"),
        ("CAST(status AS integer)", "NotA(Integer)"),
        ("TRY_CAST(status AS integer)", "NULL"),
        ("CAST(2.345 AS decimal(9, 2))", "2.35"),
        ("round(2.5) || round(-2.5) || ' ' || round(-0.2)", "3-3 0"),
        ("round(1250.7, -2) || ' ' || round(5, -99)", "1300 0"),
        ("floor(-1.5) || ' ' || ceil(1.2) || ' ' || abs(-price)", "-2 2 1.10"),
    ]);
}

#[test]
fn times_follow_the_zone_of_the_dataset() {
    assert_values(&[
        ("created_at", "2026-03-28T22:30:00Z"),
        ("hour(\"Created At\") || ' ' || extract(DAY FROM created_at) || ' ' || year(date)", "23 28 2026"),
        ("date(created_at + INTERVAL '1 hour')", "2026-03-29"),
        // The clocks go forward that night, so the day has 23 hours.
        ("created_at + INTERVAL 1 DAY", "2026-03-29T21:30:00Z"),
        ("created_at + INTERVAL '24' HOUR", "2026-03-29T22:30:00Z"),
        ("created_at > '2026-03-28' AND created_at < TIMESTAMP '2026-03-28T22:31Z'", "true"),
        ("created_at - date > INTERVAL '8 weeks'", "true"),
        ("date + 1", "2026-02-01"),
        ("date + INTERVAL '1 month'", "2026-02-28"),
        ("date - DATE '2025-12-31'", "31"),
        ("shipped - date", "2"),
        ("date + 9999999", "TimeOutOfRange"),
        ("to_date('03/04/2024', '%d/%m/%Y')", "2024-04-03"),
    ]);
}

#[test]
fn mistakes_point_at_their_place() {
    let cases = [
        ("qyt > 1", "qyt", "Did you mean \"qty\"?"),
        ("status = \"CANCELLED\"", "\"CANCELLED\"", "single quotes"),
        ("qty >", "", "but the expression ends"),
        ("qty > 'two'", "'two'", "is not a number"),
        ("date > '03/04/2024'", "'03/04/2024'", "a date such as"),
        ("date > 2026-01-01", "2026-01-01", "a date is needed"),
        ("status = 'PAID", "'", "never closed"),
        ("qty = NULL", "NULL", "IS NULL"),
        ("qty AND gift", "qty", "not true or false"),
        ("gift && gift", "&", "write AND"),
        ("lenght(status)", "lenght(status)", "Did you mean \"length\"?"),
        ("substr(status)", "substr(status)", "2 or 3 arguments"),
        ("regexp_like(status, '(')", "'('", "unclosed group"),
        ("regexp_replace(status, 'a', '$1')", "'$1'", "no group 1"),
        ("created_at + 1", "created_at + 1", "INTERVAL"),
        ("qty 5", "5", "an operator"),
        ("1e99", "1e99", "28 digits"),
    ];
    for (source, place, words) in cases {
        let error = parse(source).unwrap_err();
        assert_eq!(&source[error.span.clone()], place, "{error}");
        assert!(error.message.contains(words), "{error}");
    }
    let shown = parse("주문번호 = 수량").unwrap_err().to_string();
    assert!(shown.ends_with("\n  주문번호 = 수량\n             ^^^^"), "{shown}");
}

#[test]
fn an_expression_knows_its_columns_and_type() {
    let expr = parse("price * qty + price").unwrap();
    assert_eq!((expr.columns(), expr.kind()), (&[1, 0][..], Some(Decimal)));
    assert_eq!(Expr::names("b + lower(\"a c\") > b AND date IS NULL").unwrap(), ["b", "a c", "date"]);
    assert!(Expr::parse_condition("qty", &[("qty", Integer)], &Zone::UTC).is_err());
}

#[test]
fn size_is_limited_but_long_lists_are_not_deep() {
    for source in ["(".repeat(9000), "NOT ".repeat(9000), "1+".repeat(9000), "abs(".repeat(9000)] {
        assert!(parse(&source).unwrap_err().message.contains("at most 100 deep"));
    }
    assert!(parse(&" ".repeat(200_000)).unwrap_err().message.contains("100,000 bytes"));
    let deepest = format!("{}qty{}", "abs(".repeat(98), ")".repeat(98));
    assert_values(&[(&format!("{}qty = 7", "qty = 1 OR ".repeat(2000)), "true"), (&deepest, "7")]);
}

fn random_expression(random: &mut fastrand::Rng, depth: u32) -> String {
    const LEAVES: &str = "qty price status net gift date created_at shipped note absent 주문번호 NULL 0 -1 2 0.5 '' '%' \
        9223372036854775807 (-9223372036854775807-1) 1e27 1e-28 '0001-01-01' DATE'9999-12-31' ( ) ' , é";
    const SHAPES: &str = "@+@;@-@;@*@;@/@;@%@;-@;@||@;@=@;@<@;NOT @;@ AND @;@ IN (@,@);@ BETWEEN @ AND @;@ LIKE @;\
        @ IS DISTINCT FROM @;CASE @ WHEN @ THEN @ ELSE @ END;coalesce(@,@);least(@,@);nullif(@,@);@::int;@::date;\
        @::timestamp;@::text;@::bool;@+INTERVAL 99 YEARS;@-INTERVAL 9 HOURS;#(@);#(@,@);#(@,@,@);#(@);#(@,@)";
    if depth == 0 || random.u8(..4) == 0 {
        return random.choice(LEAVES.split(' ').collect::<Vec<_>>()).unwrap().into();
    }
    let shape = random.choice(SHAPES.split(';').collect::<Vec<_>>()).unwrap();
    let parts = shape.chars().map(|character| match character {
        '@' => format!("({})", random_expression(random, depth - 1)),
        '#' => random.choice(functions::FUNCTIONS).unwrap().names[0].into(),
        other => other.into(),
    });
    parts.collect()
}

#[test]
fn nothing_panics_and_results_have_the_promised_type() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut evaluated = 0;
    for _ in 0..20_000 {
        let mut source = random_expression(&mut random, 2);
        if random.u8(..8) == 0 {
            source.truncate(source.floor_char_boundary(random.usize(..=source.len())));
        }
        match parse(&source) {
            Err(error) => {
                assert!(source.get(error.span.clone()).is_some() && error.to_string().ends_with('^'))
            }
            Ok(expr) => {
                let Ok(value) = value_of(&expr).map(|value| Some(value).filter(|value| !value.is_null()))
                else {
                    continue;
                };
                if let Some(value) = value {
                    evaluated += 1;
                    assert_eq!(Some(check::kind_of(&value)), expr.kind().map(Kind::Of), "{source}");
                    let text = Value::Text(value.to_string().into());
                    assert_eq!(
                        convert::convert(text, expr.kind().unwrap(), &Zone::UTC),
                        Ok(value),
                        "{source}"
                    );
                }
            }
        }
    }
    assert!(evaluated > 3000, "{evaluated}");
}

#[test]
fn any_text_parses_or_gives_an_error_that_points_into_it() {
    const PIECES: &str = "qty|price|AND|NOT|IN|IS|NULL|CASE|WHEN|END|LIKE|INTERVAL|DATE|CAST|AS|abs|1|.|e|9999999999999999999|\
        '|\"|`|(|)|,|-|+|*|/|<|>|=|!|:|%|\\|--|/*| | | |\n|\t|\0|é|\u{301}|주|😀";
    let pieces: Vec<_> = PIECES.split('|').collect();
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..20_000 {
        let source: String = (0..random.usize(..10))
            .map(|_| match random.u8(..10) {
                0 => random.char(..).to_string(),
                _ => pieces[random.usize(..pieces.len())].into(),
            })
            .collect();
        if let Err(error) = parse(&source) {
            assert!(
                source.get(error.span.clone()).is_some() && error.to_string().ends_with('^'),
                "{source:?}"
            );
        }
    }
}
