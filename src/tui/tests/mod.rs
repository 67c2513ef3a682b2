//! Pictures of every view and dialog, held as text. The tests in a real terminal are in `tests/it/screen`.

mod fixture;
mod slow_store;
mod wide;

use fixture::{Sitting, orders};
use wide::wide;

const SIZES: [(u16, u16); 2] = [(80, 24), (140, 40)];

/// Takes a picture at each size after each group of keys.
fn pictures(name: &str, open: impl Fn() -> Sitting, steps: &[&str]) {
    for size in SIZES {
        let mut sitting = open();
        let mut pictures = String::new();
        for keys in steps {
            sitting.press(keys, size);
            pictures += &format!("\n== {keys}\n{}\n", sitting.picture(size));
        }
        insta::assert_snapshot!(format!("{name}_{}x{}", size.0, size.1), pictures);
    }
}

#[test]
fn triage() {
    let steps = [
        "",
        "j j enter",
        "e tab",
        "enter enter",
        "esc esc b",
        "b G enter / q t y space >",
        "esc G",
        "enter R",
        "R c",
        "c",
    ];
    pictures("triage", orders, &steps);
}

#[test]
fn dialogs() {
    let steps = [
        "f",
        "r",
        "esc j j j f",
        "esc g r",
        "esc s",
        "esc enter space space d",
        "esc esc ?",
        "esc : r e",
        "esc u",
    ];
    pictures("dialogs", orders, &steps);
}

#[test]
fn other_views() {
    pictures("views", orders, &["2", "j", "3", "4", "0"]);
}

#[test]
fn second_chances_for_a_run() {
    pictures("runs", orders, &["2 j r", "right", "enter", "g u", "enter", "j j f x"]);
}

#[test]
fn forty_columns_of_wide_characters() {
    pictures("wide", wide, wide::TOUR);
}

#[test]
fn a_move_writes_little_in_every_theme() {
    let (mut sitting, size) = (orders(), (140, 40));
    sitting.press("G enter", size);
    for _ in 0..4 {
        let bytes = sitting.bytes_written(&["j ".repeat(44), "k ".repeat(44)].concat(), size);
        assert!(bytes.iter().all(|bytes| (1..=1500).contains(bytes)), "{bytes:?}");
        sitting.press("T esc enter", size);
    }
}

#[test]
fn no_keys_at_any_size_make_it_panic() {
    let keys = "j j j k g G h l enter enter esc tab shift-tab up down left right pgdn pgup e f r d o K u v a b c R y / : ? \
                space 문 backspace 0 1 1 1 2 3 4 T";
    let keys: Vec<_> = keys.split_whitespace().collect();
    let mut random = fastrand::Rng::with_seed(3);
    for mut sitting in [orders(), wide()] {
        for _ in 0..1000 {
            let size = if random.bool() {
                (random.u16(1..30), random.u16(1..14))
            } else {
                (random.u16(30..150), random.u16(5..40))
            };
            sitting.press(keys[random.usize(..keys.len())], size);
            assert!(sitting.failure().is_none(), "{:?}", sitting.failure());
        }
    }
}
