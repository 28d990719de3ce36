//! What extensions return, and what that does to the call.

use hookpoint::{Call, Start, extensible, extension};

use crate::support::{log, logged};

#[extensible]
fn fetch(id: u32) -> Result<u32, String> {
    log("body");
    if id == 404 { Err("missing".into()) } else { Ok(id) }
}

#[extension(start = fetch, order = 10)]
fn cache(id: u32) -> Result<Start<u32>, String> {
    match id {
        1 | 2 | 13 => Ok(Start::Return(100)),
        500 => Err("cache is down".into()),
        _ => Ok(Start::Continue),
    }
}

#[extension(start = fetch, order = 20)]
fn newer_cache(id: &mut u32) -> Start<Result<u32, String>> {
    log("newer_cache");
    if *id == 12 {
        *id = 13;
    }
    if *id == 2 { Start::Return(Ok(200)) } else { Start::Continue }
}

#[extension(start = fetch, order = 0, guard)]
fn not_thirteen(id: u32) -> Result<(), String> {
    log("guard");
    if id == 13 { Err("refused".into()) } else { Ok(()) }
}

#[extension(end = fetch, order = 10)]
fn not_seven(result: &Result<u32, String>) -> Result<(), String> {
    if *result == Ok(7) { Err("seven".into()) } else { Ok(()) }
}

#[extension(end = fetch, order = 20)]
fn audit(id: u32, result: &Result<u32, String>, call: &Call) {
    log(format!("{id} {result:?} skipped={} attempt={}", call.skipped(), call.attempt()));
}

#[test]
fn the_body_runs_between_the_phases() {
    assert_eq!(fetch(5), Ok(5));
    assert_eq!(logged(), ["newer_cache", "guard", "body", "5 Ok(5) skipped=false attempt=1"]);
}

#[test]
fn a_return_skips_only_the_body() {
    assert_eq!(fetch(1), Ok(100));
    assert_eq!(logged(), ["newer_cache", "guard", "1 Ok(100) skipped=true attempt=0"]);
}

#[test]
fn a_later_return_wins() {
    assert_eq!(fetch(2), Ok(200));
}

#[test]
fn a_return_cannot_bypass_a_guard() {
    assert_eq!(fetch(13), Err("refused".into()));
}

#[test]
fn a_guard_judges_the_final_arguments_whatever_its_number() {
    assert_eq!(fetch(12), Err("refused".into()));
}

#[test]
fn an_error_at_start_skips_to_the_end_extensions() {
    assert_eq!(fetch(500), Err("cache is down".into()));
    assert_eq!(logged(), [r#"500 Err("cache is down") skipped=true attempt=0"#]);
}

#[test]
fn end_extensions_see_the_bodys_error() {
    assert_eq!(fetch(404), Err("missing".into()));
    assert_eq!(logged()[3], r#"404 Err("missing") skipped=false attempt=1"#);
}

#[test]
fn an_error_at_end_replaces_the_result_and_later_extensions_run() {
    assert_eq!(fetch(7), Err("seven".into()));
    assert_eq!(logged()[3], r#"7 Err("seven") skipped=false attempt=1"#);
}

#[test]
fn a_panic_unwinds_past_the_end_extensions() {
    #[extensible]
    fn explode() {
        panic!("boom");
    }
    #[extension(end = explode)]
    fn after() {
        log("end");
    }

    assert!(std::panic::catch_unwind(explode).is_err());
    assert!(logged().is_empty());
}
