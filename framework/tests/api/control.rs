//! Order by name, `first`, `disable` and `check`.

use hookpoint::{AttachError, Extension, Start, extensible, extension, extension_fn};

use crate::support::{log, logged, point, scope};

#[extensible(module = "control")]
fn ordered() {}

macro_rules! named {
    ($name:literal, $($option:tt)*) => { extension_fn!(start = ordered, name = $name, $($option)*, || log($name)) };
}

fn order_with(extra: impl IntoIterator<Item = Extension>) -> String {
    let three = [named!("a", order = 10), named!("b", order = 20), named!("c", order = 30)];
    scope(three.into_iter().chain(extra)).run(ordered);
    logged().concat()
}

#[test]
fn a_name_moves_only_the_extension_that_asks_and_only_as_far_as_needed() {
    assert_eq!(order_with([named!("X", order = 1, after = "b")]), "abXc");
    assert_eq!(order_with([named!("X", order = 99, before = "b")]), "aXbc");
    assert_eq!(order_with([named!("X", order = 99, before = "c", before = "b", after = "a")]), "aXbc");
    assert_eq!(order_with([named!("X", order = 25, after = "a", before = "absent")]), "abXc");
    assert_eq!(order_with([named!("X", order = 99, before = "Y"), named!("Y", order = 98, before = "a")]), "XYabc");
}

#[test]
fn guards_stay_last_and_on_a_cycle_the_numbers_decide() {
    assert_eq!(order_with([named!("G", guard, before = "a"), named!("X", order = 1, after = "G")]), "XabcG");
    let cycle = [
        named!("X", order = 1, after = "Y"),
        named!("Y", order = 99, after = "X"),
        named!("Z", order = 0, after = "b"),
    ];
    assert_eq!(order_with(cycle), "XabZcY");
}

#[test]
fn check_lists_cycles_moved_guards_and_shared_keys() {
    let problems = || {
        hookpoint::check()
            .unwrap_err()
            .problems()
            .filter(|problem| problem.starts_with("`control"))
            .map(String::from)
            .collect::<Vec<_>>()
    };
    let wrong = scope([named!("X", after = "Y"), named!("Y", after = "X"), named!("G", guard, before = "X")]);
    let found = wrong.run(problems);
    assert_eq!(
        found[..2],
        [
            "`control::ordered`: its `start` extensions ask for a cycle: `Y` before `X`, `X` before `Y`",
            "`control::ordered`: the guard `G` cannot run before `X`, since guards are last",
        ]
    );
    assert_eq!(problems(), found[2..]);
    assert!(
        found[2].starts_with("`control::twin`: several points have this key: ") && found[2].contains("control.rs:")
    );
    let error = hookpoint::check().unwrap_err();
    assert!(format!("{error:?}").contains(&found[2]) && error.to_string().contains(&found[2]));
    assert_eq!(twin() + other::twin(), 3);
}

#[extensible(module = "control")]
fn twin() -> u8 {
    1
}

mod other {
    #[hookpoint::extensible(module = "control")]
    pub fn twin() -> u8 {
        2
    }
}

#[extensible(first)]
fn lookup(key: u8) -> Result<u8, String> {
    Ok(key)
}

#[extension(start = lookup, order = 10)]
fn memory(key: u8) -> Result<Start<u8>, String> {
    Ok(if key < 10 { Start::Return(100) } else { Start::Continue })
}

#[extension(start = lookup, order = 20)]
fn disk() -> Result<Start<u8>, String> {
    log("disk");
    Ok(Start::Return(200))
}

#[extension(start = lookup, guard)]
fn not_zero(key: u8) -> Result<(), String> {
    if key == 0 { Err("zero".into()) } else { Ok(()) }
}

#[test]
fn the_first_return_wins_and_guards_still_run() {
    assert_eq!([lookup(1), lookup(0), lookup(10)], [Ok(100), Err("zero".into()), Ok(200)]);
    assert_eq!(logged(), ["disk"]);
}

#[extensible(module = "control::off")]
fn priced(cents: u32) -> u32 {
    cents
}

#[extension(start = priced, guard)]
fn sale() -> Start<u32> {
    Start::Return(0)
}

#[test]
fn disable_holds_everywhere_until_its_last_handle_is_dropped() {
    let [by_key, by_glob] =
        ["control::off::priced", "control::off::*"].map(|pattern| hookpoint::disable(pattern, "sale").unwrap());
    let again = scope([extension_fn!(end = priced, name = "sale", |result: &mut u32| *result = 1)]);
    assert_eq!((std::thread::spawn(|| priced(5)).join().unwrap(), again.run(|| priced(5))), (5, 5));
    assert!(hookpoint::require_guard("control::off::priced", "sale").is_err());
    drop(by_key);
    assert_eq!(point("control::off::priced").extensions().count(), 0);
    drop(by_glob);
    assert_eq!((priced(5), again.run(|| priced(5))), (0, 1));
}

#[test]
fn disabling_nothing_is_an_error() {
    assert!(matches!(hookpoint::disable("control::*", "sail"), Err(AttachError::UnknownExtension { .. })));
    assert!(matches!(hookpoint::disable("nowhere::*", "sale"), Err(AttachError::UnknownPoint { .. })));
}
