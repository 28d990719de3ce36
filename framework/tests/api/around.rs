//! Wrappers on sync points.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use hookpoint::{Call, End, Next, Phase, Scope, Start, extensible, extension, extension_fn};

use crate::support::{Dropped, log, logged, point, scope};

#[extensible(module = "around")]
fn nested(x: u32) -> Result<u32, String> {
    log("body");
    Ok(x)
}

#[extension(around = nested, order = 20)]
fn inner(next: Next<'_, Result<u32, String>>, x: u32) -> Result<u32, String> {
    log(format!("inner {x}"));
    next.run().map(|result| result + 1)
}

#[extension(around = nested, order = 10)]
fn outer<R>(next: Next<'_, R>) -> R {
    let _left = Dropped("outer left");
    log("outer");
    next.run()
}

#[extension(start = nested, guard)]
fn not_zero(x: u32) -> Result<(), String> {
    log("guard");
    if x == 0 { Err("zero".into()) } else { Ok(()) }
}

#[extension(end = nested)]
fn after(error: Option<&String>) {
    log(format!("end {error:?}"));
}

#[test]
fn the_lower_number_is_outside_and_all_stand_between_the_guards_and_the_end() {
    assert_eq!(nested(4), Ok(5));
    assert_eq!(logged(), ["guard", "outer", "inner 4", "body", "outer left", "end None"]);
    assert_eq!(nested(0), Err("zero".into()));
    assert_eq!(logged(), ["guard", "end Some(\"zero\")"]);

    let listed: Vec<_> =
        point("around::nested").extensions().map(|info| format!("{} {}", info.phase(), info.name())).collect();
    assert_eq!(listed, ["start not_zero", "around outer", "around inner", "end after"]);
    assert_eq!(point("around::nested").extensions().nth(1).unwrap().phase(), Phase::Around);
}

#[test]
fn a_scope_disables_a_wrapper_and_an_early_return_skips_them_all() {
    let without = Scope::builder().disable("around::nested", "inner").build().unwrap();
    assert_eq!(without.run(|| nested(4)), Ok(4));
    logged();
    let early = scope([extension_fn!(start = nested, || Start::Return(Ok(9)))]);
    assert_eq!(early.run(|| nested(4)), Ok(9));
    assert_eq!(logged(), ["guard", "end None"]);
}

#[extensible]
fn consume(token: Dropped, text: &str, path: &Path, bytes: &[u8], name: String, count: &mut u32) -> usize {
    *count += 1;
    assert!(!text.is_empty(), "no text");
    drop(token);
    text.len() + path.as_os_str().len() + bytes.len() + name.len()
}

fn call_consume(text: &str) -> (usize, u32) {
    let mut count = 0;
    (consume(Dropped("argument"), text, Path::new("pa"), b"byt", "name".into(), &mut count), count)
}

#[test]
fn a_wrapper_reads_the_final_arguments_and_the_call() {
    struct Note(&'static str);
    let prepare = extension_fn!(start = consume, |name: &mut String, call: &mut Call| {
        name.push('!');
        call.insert(Note("noted"));
    });
    let read = || {
        extension_fn!(around = consume, |rest: Next<'_, usize>,
                                         text: &str,
                                         path: &Path,
                                         bytes: &[u8],
                                         name: &str,
                                         call: &Call| {
            let result = rest.run();
            log(format!(
                "{text} {} {bytes:?} {name} {} {}",
                path.display(),
                call.get::<Note>().unwrap().0,
                call.attempt()
            ));
            result
        })
    };
    let change = extension_fn!(end = consume, |call: &mut Call| call.get_mut::<Note>().unwrap().0 = "changed");
    assert_eq!(scope([prepare, read(), read(), change]).run(|| call_consume("t")), (11, 1));
    let seen = "t pa [98, 121, 116] name! noted 1";
    assert_eq!(logged(), ["argument", seen, seen]);
}

#[test]
fn a_wrapper_that_leaves_next_answers_and_the_arguments_are_dropped_once() {
    let answer = extension_fn!(around = consume, || 7);
    let end = extension_fn!(end = consume, |result: usize| log(result));
    assert_eq!(scope([answer, end]).run(|| call_consume("t")), (7, 0));
    assert_eq!(logged(), ["argument", "7"]);
}

#[test]
fn a_wrapper_can_catch_the_panic_of_the_body() {
    let catch = extension_fn!(around = consume, |next: Next<'_, usize>| catch_unwind(AssertUnwindSafe(|| next.run()))
        .unwrap_or(0));
    assert_eq!(scope([catch]).run(|| call_consume("")), (0, 1));
    assert_eq!(logged(), ["argument"]);
}

#[test]
fn a_retry_goes_through_the_wrappers_again() {
    let retry = extension_fn!(end = nested, |call: &Call| if call.attempt() < 2 { End::Retry } else { End::Continue });
    assert_eq!(scope([retry]).run(|| nested(1)), Ok(2));
    assert_eq!(logged().iter().filter(|event| *event == "outer").count(), 2);
}

#[extensible]
fn first_word<'t>(text: &'t str, next: &mut u8) -> &'t str {
    *next += 1;
    text.split(' ').next().unwrap()
}

#[extension(around = first_word)]
fn trimmed<'t>(rest: Next<'_, &'t str>) -> &'t str {
    rest.run().trim_end_matches(',')
}

#[extensible]
fn pair<T: Default>(left: T) -> (T, T) {
    (left, T::default())
}

#[extension(around = pair)]
fn timed<R>(next: Next<'_, R>) -> R {
    log("timed");
    next.run()
}

#[test]
fn borrowed_and_hidden_results_pass_through() {
    assert_eq!(first_word("well, then", &mut 0), "well");
    assert_eq!(pair(3), (3, 0));
    assert_eq!(logged(), ["timed"]);
}

#[cfg(feature = "dynamic")]
#[test]
fn a_trace_shows_each_wrapper_and_whether_it_answered() {
    let report = |step: &hookpoint::dynamic::Step<'_>| {
        log(format!("{} {} {:?}", step.extension().phase(), step.extension().name(), step.effect()))
    };
    let trace = hookpoint::dynamic::trace("around::nested", report).unwrap();
    let answer = extension_fn!(around = nested, order = 15, name = "cache", || Ok(1));
    assert_eq!(scope([trace, answer]).run(|| nested(4)), Ok(1));
    let steps: Vec<_> = logged().into_iter().filter(|event| event.starts_with("around")).collect();
    assert_eq!(steps, ["around cache Returned", "around outer Continued"]);
}
