//! `points()`.

use hookpoint::{ExtensionError, Phase, Tier, extensible, extension};

use crate::support::point;

/// What it costs.
///
///   In cents.
#[extensible(module = "listing")]
#[expect(dead_code, clippy::multiple_bound_locations)]
async fn quote<'a, T: Into<u32> + Copy>(
    mut grams: T,
    _notes: &'a mut [(u8, &str)],
    _round: Option<Box<dyn Fn(u8) -> u8 + 'a>>,
) -> Result<[u32; 1], String>
where
    T: std::ops::AddAssign,
{
    grams += grams;
    Ok([grams.into()])
}
const QUOTE_ENDS: u32 = line!() - 1;

#[extension(end = quote, order = 1)]
fn audit() {}

#[extension(start = quote, order = 2, guard)]
fn check() {}

#[extension(start = quote, order = 3, optional)]
fn prepare() {}

#[test]
fn a_point_that_is_never_called_describes_itself() {
    let quote = point("listing::quote");
    assert_eq!(
        quote.signature(),
        "async fn quote<'a, T: Into<u32> + Copy>(grams: T, _notes: &'a mut [(u8, &str)], \
         _round: Option<Box<dyn Fn(u8) -> u8 + 'a>>) -> Result<[u32; 1], String> where T: std::ops::AddAssign"
    );
    assert_eq!(quote.doc(), "What it costs.\n\n  In cents.");
    assert_eq!((quote.file(), quote.line()), (file!(), QUOTE_ENDS - 10));
    assert_eq!(quote.arguments().collect::<Vec<_>>(), ["notes", "round"]);
    assert!(quote.is_async() && quote.can_fail());
}

#[test]
fn extensions_are_listed_in_run_order() {
    let listed: Vec<_> = point("listing::quote").extensions().collect();
    let described: Vec<_> = listed
        .iter()
        .map(|info| (info.name(), info.phase(), info.order(), info.is_guard(), info.is_optional()))
        .collect();
    assert_eq!(
        described,
        [
            ("prepare", Phase::Start, 3, false, true),
            ("check", Phase::Start, 2, true, false),
            ("audit", Phase::End, 1, false, false)
        ]
    );
    assert_eq!((listed[2].tier(), listed[2].file(), listed[2].line()), (Tier::Linked, file!(), QUOTE_ENDS + 4));
}

#[test]
fn points_are_sorted_by_key() {
    assert!(hookpoint::points().map(|point| point.key()).is_sorted());
}

#[test]
fn a_star_matches_any_text() {
    let matches = |glob| point("listing::quote").matches(glob);
    assert!(["*", "listing::quote", "listing::*", "*quote", "l*::*o*e", "**"].into_iter().all(matches));
    assert!(!["", "listing", "*::quot", "listing::quote*quote", "*o*i*"].into_iter().any(matches));
}

#[test]
fn a_point_can_fail_if_its_error_converts() {
    struct Own;
    impl From<ExtensionError> for Own {
        fn from(_: ExtensionError) -> Self {
            Self
        }
    }
    macro_rules! can_fail {
        ($($name:ident: $result:ty),*) => {[$({
            #[extensible(module = "can_fail")]
            fn $name(result: $result) -> $result {
                result
            }
            let _ = $name;
            point(concat!("can_fail::", stringify!($name))).can_fail()
        }),*]};
    }
    let yes = can_fail!(a: std::io::Result<u8>, b: anyhow::Result<()>, c: Result<(), Box<dyn std::error::Error>>, d: Result<(), Own>);
    let no = can_fail!(e: u8, f: Option<u8>, g: std::fmt::Result);
    assert_eq!((yes, no), ([true; 4], [false; 3]));
}

#[extensible(module = "retired")]
#[deprecated(since = "0.1.0", note = "use `add`")]
fn put() {}

struct Shelf;

#[extensible(module = "retired")]
impl Shelf {
    #[extensible]
    #[cfg_attr(test, deprecated)]
    fn stock() {}

    #[extensible]
    #[cfg_attr(not(test), deprecated = "never")]
    fn add() {}
}

#[hookpoint::extension(start = put)]
#[allow(deprecated)]
fn still_runs() {
    crate::support::log("ran");
}

#[test]
#[allow(deprecated)]
fn a_deprecated_point_says_so_and_keeps_its_extensions() {
    let notes = ["put", "Shelf::stock", "Shelf::add"].map(|name| point(&format!("retired::{name}")).deprecated());
    assert_eq!(notes, [Some("use `add`"), Some(""), None]);
    put();
    Shelf::stock();
    Shelf::add();
    assert_eq!(crate::support::logged(), ["ran"]);
}
