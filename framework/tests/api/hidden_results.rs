//! A `Result` whose success type is generic.

use std::io;
use std::str::FromStr;

use hookpoint::{Call, End, Next, extensible, extension, extension_fn};

use crate::support::{Dropped, finish, log, logged, pause, point, scope};

type AppResult<T> = Result<T, String>;

#[extensible(module = "hidden")]
fn parse<T: FromStr>(text: &str) -> AppResult<T> {
    log("body");
    text.parse().map_err(|_| "bad".to_owned())
}

#[extension(start = parse, guard)]
fn not_secret(text: &str) -> Result<(), String> {
    if text == "secret" { Err("refused".into()) } else { Ok(()) }
}

#[extension(end = parse)]
fn audit(error: Option<&String>) {
    log(format!("{error:?}"));
}

#[test]
fn a_guard_refuses_and_the_end_sees_the_error() {
    assert_eq!(parse("7"), Ok(7));
    assert_eq!(parse::<u8>("x"), Err("bad".into()));
    assert_eq!(parse::<String>("secret"), Err("refused".into()));
    assert_eq!(logged(), ["body", "None", "body", "Some(\"bad\")", "Some(\"refused\")"]);
    assert!(point("hidden::parse").can_fail());
}

#[extensible]
fn make<T>(value: T, tries: &mut u32) -> io::Result<(T, u32)> {
    *tries += 1;
    Ok((value, *tries))
}

#[test]
fn an_end_extension_or_a_wrapper_fails_the_call_and_the_value_is_dropped() {
    let at_end = extension_fn!(end = make, || -> io::Result<()> { Err(io::Error::other("end")) });
    assert_eq!(scope([at_end]).run(|| make(Dropped("value"), &mut 0)).err().unwrap().to_string(), "end");

    struct Picky;

    #[extension]
    impl Picky {
        #[extension(around = make)]
        fn picky<T>(next: Next<'_, io::Result<T>>) -> io::Result<T> {
            next.run().and(Err(io::Error::other("around")))
        }
    }
    let picky = hookpoint::Scope::builder().install(Picky).build().unwrap();
    assert_eq!(picky.run(|| make(Dropped("value"), &mut 0)).err().unwrap().to_string(), "around");
    assert_eq!(logged(), ["value", "value"]);
}

#[extensible]
async fn fetch<T: From<u8>>(tries: &mut u8) -> Result<T, String> {
    *tries += 1;
    pause().await;
    if *tries < 3 { Err("busy".into()) } else { Ok(T::from(*tries)) }
}

#[test]
fn an_async_point_is_retried_on_its_error_and_judged_again() {
    let retry = extension_fn!(end = fetch, |error: Option<&String>, _tries: &mut u8| if error.is_some() {
        End::Retry
    } else {
        End::Continue
    });
    let guard = extension_fn!(start = fetch, guard, async |tries: u8, call: &Call| {
        pause().await;
        if tries == 2 && call.attempt() == 1 { Err("enough".to_owned()) } else { Ok(()) }
    });
    let scope = scope([retry, guard]);
    assert_eq!(finish(scope.attach(fetch::<u32>(&mut 0))), Ok(3));
    assert_eq!(finish(scope.attach(fetch::<u32>(&mut 1))), Err("enough".into()));
}

#[extensible]
fn digits<'t>(text: &'t str, _: u8) -> Result<impl Iterator<Item = char> + 't, &'t str> {
    if text.is_empty() { Err(text) } else { Ok(text.chars()) }
}

#[extension(start = digits, guard)]
fn short(text: &str) -> Result<(), &str> {
    text.get(3..).map_or(Ok(()), Err)
}

/// Named like a `Result`, and with a bound that no stand-in meets.
struct QueryResult<T: FromStr>(T);

#[extensible(module = "hidden")]
fn query<T: FromStr + Default>() -> QueryResult<T> {
    QueryResult(T::default())
}

#[extensible(module = "hidden")]
fn generic_error<T: FromStr>(text: &str) -> Result<T, T::Err> {
    text.parse()
}

#[extensible(module = "hidden", hide(result))]
fn secret() -> Result<u8, String> {
    Ok(1)
}

#[test]
fn an_opaque_success_may_stand_beside_a_borrowed_error() {
    assert_eq!(digits("12", 0).unwrap().count(), 2);
    assert_eq!(digits("12345", 0).err(), Some("45"));
}

#[test]
fn other_results_stay_wholly_hidden() {
    assert_eq!((query::<u8>().0, generic_error("1"), secret()), (0, Ok(1), Ok(1)));
    assert!(["query", "generic_error", "secret"].iter().all(|name| !point(&format!("hidden::{name}")).can_fail()));
}

#[cfg(feature = "dynamic")]
#[test]
fn an_extension_that_sees_json_can_fail_it_and_read_its_error() {
    use hookpoint::{ExtensionError, dynamic};
    let guard = dynamic::start("hidden::parse").guard().build(|_| Err(ExtensionError::new("closed"))).unwrap();
    let end = dynamic::end("hidden::parse").asks(["result"]).build(|view| {
        log(format!("{:?} {:?}", view.result(), view.error()));
        Ok(())
    });
    assert_eq!(scope([guard, end.unwrap()]).run(|| parse::<u8>("1")), Err("closed".into()));
    assert_eq!(logged(), ["Some(\"closed\")", "None Some(\"closed\")"]);
}
