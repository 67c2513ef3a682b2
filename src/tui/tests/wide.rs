//! Forty columns of wide characters under long names, with every kind of entry, run and alert.

use super::fixture::Sitting;
use crate::app::Action;

const EXPECTATIONS: &str = r#"{"dataset": "전국_물류센터_재고", "key": ["창고", "品目"], "max_failure_rate": 0.5,
  "time": "입고_시각", "entity": "공급사", "amount": "금액",
  "columns": {"입고_시각": "timestamp", "수량": "integer", "금액": "decimal", "담당자_전화": {"sensitive": true}},
  "rules": [
    {"name": "品目_格式", "column": "品目", "type": "regex", "pattern": "品-[0-9]+"},
    {"name": "상태는_정해진_값_가운데_하나여야_함", "column": "상태", "type": "enum",
     "values": ["정상", "품절", "검수 대기", "반품 처리 중"]},
    {"name": "원산지_확인", "column": "원산지", "type": "enum", "values": ["대한민국", "中华人民共和国", "日本"]},
    {"name": "수량_범위", "column": "수량", "type": "range", "min": 1, "max": 500}]}"#;
const NAMED: [&str; 9] =
    ["창고", "品目", "입고_시각", "공급사", "상태", "원산지", "수량", "금액", "담당자_전화"];
const OTHERS: [&str; 6] =
    ["서울특별시 강남구 테헤란로 123번길 45, 6층", "北京", "12.5", "", "📦 fragile", "tab\there"];
const SUPPLIERS: [&str; 3] = ["한빛유통 주식회사", "北京东方供应链管理有限公司", "さくら物産"];
const DAYS: usize = 18;

/// Keys that lead through every view and dialog.
pub const TOUR: &[&str] = &[
    "",
    "j enter",
    "l l l",
    "h h h enter pgdn",
    "G",
    "esc e tab",
    "esc esc t",
    "esc j f",
    "up up s h",
    "esc r",
    "esc s",
    "esc enter space space d",
    "esc esc esc / tab 수 량 > 5 0 0 enter w",
    "esc / space a n",
    "esc esc esc b",
    "b G k enter",
    "esc k enter",
    "esc o",
    "esc c",
    "c",
    "c u",
    "esc 2",
    "j j j r",
    "esc f",
    "esc g u",
    "esc 3",
    "tab",
    "4",
    "0",
];

fn row(day: usize, n: usize) -> String {
    let named = [
        "부산 제2물류센터",
        &format!("品-{}", day * 1000 + n),
        &format!("2026-12-{:02}T{:02}:{}0:00Z", day + 6, n / 3, n % 3),
        SUPPLIERS[n % 3],
        "정상",
        "대한민국",
        &(n % 40 + 1).to_string(),
        &format!("{}.50", day * 77 + n * 1375),
        &format!("010-0000-{n:04}"),
    ];
    let mut cells: Vec<&str> = named.into_iter().chain((0..31).map(|at| OTHERS[(n + at) % 6])).collect();
    match (DAYS - day, n) {
        (12, ..30) => cells.swap(4, 5),
        (4, _) => cells[6] = "0",
        (_, 40) => cells[4] = "검수대기",
        (6.., 41) => cells[6] = "604",
        (9, 42) => cells[1] = "品目不明",
        (2, 43) => cells[1] = "品-5",
        (2, 44) => cells.truncate(20),
        _ => {}
    }
    format!("\"{}\"\n", cells.join("\",\""))
}

pub fn wide() -> Sitting {
    let name = |at: usize| match at {
        11 => "a_column_with_a_very_long_name_indeed".into(),
        _ => NAMED.get(at).map_or(format!("열_{}", at + 1), |name| name.to_string()),
    };
    let header = (0..40).map(name).collect::<Vec<_>>().join(",");
    let drop = |day| {
        let rows: String = (0..72).map(|n| row(day, n)).collect();
        (format!("입고내역_2026-12-{:02}.csv", day + 6), format!("{header}\n{rows}"))
    };
    let returning = Action::Return { out: "반송.csv".into(), split_by: None, to: None };
    Sitting::new(EXPECTATIONS, (0..DAYS).map(drop).collect(), vec![(Action::Discard, 1), (returning, 2)])
}
