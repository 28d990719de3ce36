//! Extensions that see JSON, and the trace.

mod lifetimes;
mod write_back;

use std::cell::Cell;

use hookpoint::dynamic::{self, Builder, Effect, View};
use hookpoint::{AttachError, End, ExtensionError, Start, extensible, extension_fn};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::{finish, log, logged, pause, scope};

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Order {
    count: u8,
    #[serde(skip)]
    private: u8,
}

#[derive(Default, Serialize)]
struct Shop {
    sold: u8,
}

struct Opaque;

#[extensible(module = "json")]
impl Shop {
    #[extensible]
    fn sell(
        &mut self,
        order: Order,
        note: &str,
        tags: &mut Vec<u8>,
        _: u8,
        _coupon: Option<&str>,
        _opaque: Opaque,
    ) -> Result<String, String> {
        self.sold += order.count;
        if order.count == 0 {
            Err("nothing".into())
        } else {
            Ok(format!("{} {} {note} {tags:?}", order.count, order.private))
        }
    }
}

#[extensible(module = "json")]
async fn double(value: u8) -> u8 {
    pause().await;
    value * 2
}

const SELL: &str = "json::Shop::sell";

fn sell_with(
    count: u8,
    builder: Builder,
    function: fn(&mut View<'_>) -> Result<(), ExtensionError>,
) -> Result<String, String> {
    let sell = || Shop::default().sell(Order { count, private: 7 }, "note", &mut vec![1], 0, Some("c"), Opaque);
    scope([builder.build(function).unwrap()]).run(sell)
}

fn log_all(view: &mut View<'_>) -> Result<(), ExtensionError> {
    let names = ["this", "order", "note", "tags", "coupon", "opaque", "result", "error"];
    names.iter().filter_map(|name| Some(format!("{name}={}", view.get(name)?))).for_each(log);
    Ok(())
}

#[test]
fn what_has_serde_is_seen_and_the_rest_is_absent() {
    let arguments = [r#"note="note""#, "tags=[1]", r#"coupon="c""#];
    sell_with(2, dynamic::start(SELL).asks_all(), log_all).unwrap();
    assert_eq!(logged(), [&[r#"this={"sold":0}"#, r#"order={"count":2}"#], &arguments[..]].concat());

    // `Order` is not `Clone`, yet it is there at end.
    sell_with(2, dynamic::end(SELL).asks_all(), log_all).unwrap();
    assert_eq!(
        logged(),
        [&[r#"this={"sold":2}"#, r#"order={"count":2}"#], &arguments[..], &[r#"result="2 7 note [1]""#]].concat()
    );

    sell_with(0, dynamic::end(SELL).asks(["result"]), log_all).unwrap_err();
    assert_eq!(logged(), [r#"error="nothing""#]);
}

#[test]
fn only_what_is_asked_for_is_serialised() {
    struct Counted<'a>(&'a Cell<u8>);
    impl Serialize for Counted<'_> {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            self.0.set(self.0.get() + 1);
            serializer.serialize_unit()
        }
    }
    #[extensible(module = "lazy")]
    fn event(_asked: Counted<'_>, _unasked: Counted<'_>) {}

    let counts = [Cell::new(0), Cell::new(0)];
    let extensions = [dynamic::start("lazy::event"), dynamic::end("lazy::event")]
        .map(|builder| builder.asks(["asked"]).build(|_| Ok(())).unwrap());
    scope(extensions).run(|| event(Counted(&counts[0]), Counted(&counts[1])));
    assert_eq!(counts.map(Cell::into_inner), [2, 0]);
}

#[test]
fn only_a_changed_value_is_written_back() {
    let unchanged = sell_with(2, dynamic::start(SELL).asks_all(), |view| {
        view.set("order", json!({"count": 2}));
        view.set("note", "new");
        view.set("tags", json!([4, 5]));
        Ok(())
    });
    assert_eq!(unchanged.unwrap(), "2 7 new [4, 5]");

    let changed = sell_with(2, dynamic::start(SELL), |view| {
        view.set("order", json!({"count": 3}));
        Ok(())
    });
    assert_eq!(changed.unwrap(), "3 0 note [1]");
}

#[test]
fn a_result_skips_the_body_or_clears_an_error() {
    let give = |view: &mut View<'_>| {
        view.set_result("given");
        Ok(())
    };
    assert_eq!(sell_with(0, dynamic::start(SELL), give).unwrap(), "given");
    assert_eq!(sell_with(0, dynamic::end(SELL), give).unwrap(), "given");
}

#[test]
fn a_refusal_fails_the_call_even_if_optional() {
    let refuse = |_: &mut View<'_>| Err(ExtensionError::new("closed"));
    assert_eq!(sell_with(2, dynamic::start(SELL).guard().optional(), refuse), Err("closed".into()));
    assert_eq!(sell_with(2, dynamic::end(SELL), refuse), Err("closed".into()));
}

#[test]
fn a_misfit_fails_the_call_or_if_optional_changes_nothing() {
    let misfit = |view: &mut View<'_>| {
        view.set("note", "new");
        view.set("tags", "many");
        Ok(())
    };
    let error = sell_with(2, dynamic::start(SELL).name("tagger"), misfit).unwrap_err();
    assert!(error.starts_with("extension `tagger` set `tags` to a value of the wrong type"), "{error}");
    assert_eq!(sell_with(2, dynamic::start(SELL).optional(), misfit).unwrap(), "2 7 note [1]");
}

#[test]
fn what_is_read_only_cannot_be_set() {
    for (builder, name) in [
        (dynamic::start(SELL), "this"),
        (dynamic::start(SELL), "opaque"),
        (dynamic::start(SELL), "unknown"),
        (dynamic::start(SELL), "coupon"),
        (dynamic::start(SELL).guard(), "note"),
        (dynamic::end(SELL), "note"),
        (dynamic::end(SELL), "order"),
    ] {
        let extension = builder.build(move |view| {
            view.set(name, "text");
            Ok(())
        });
        let sold = scope([extension.unwrap()])
            .run(|| Shop::default().sell(Order::default(), "", &mut vec![], 0, None, Opaque));
        assert!(sold.as_ref().unwrap_err().contains(&format!("set `{name}`")), "{name}: {sold:?}");
    }
}

#[test]
fn a_point_that_cannot_fail_goes_on() {
    let refuse = dynamic::start("json::double").build(|view| {
        view.set("value", 9);
        Err(ExtensionError::new("closed"))
    });
    assert_eq!(finish(scope([refuse.unwrap()]).attach(double(2))), 4);
}

#[test]
fn what_fits_no_point_is_refused_when_it_is_built() {
    let error = |builder: Builder| builder.build(|_| Ok(())).unwrap_err();
    assert!(matches!(error(dynamic::start("json::triple")), AttachError::UnknownPoint { .. }));
    assert!(matches!(error(dynamic::start("jsno::*")), AttachError::UnknownPoint { .. }));
    assert!(matches!(error(dynamic::start("json::*").asks(["result"])), AttachError::UnknownArgument { .. }));
    assert!(matches!(error(dynamic::start("json::*").guard()), AttachError::CannotFail { .. }));
    assert!(matches!(error(dynamic::end(SELL).guard()), AttachError::GuardAtEnd { .. }));
}

#[test]
fn a_type_that_borrows_when_deserialised_still_compiles() {
    struct Tag<'a>(&'a str);
    impl<'de> Deserialize<'de> for Tag<'de> {
        fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            <&str>::deserialize(deserializer).map(Tag)
        }
    }
    #[extensible]
    fn same(tag: Tag<'_>) -> Tag<'_> {
        tag
    }
    assert_eq!(same(Tag(&String::from("a"))).0, "a");
}

#[test]
fn the_trace_tells_who_did_what() {
    let trace = dynamic::trace("json::*", |step| {
        let changes: Vec<_> = step.changes().iter().map(ToString::to_string).collect();
        log(format!("{} {:?} {}", step.extension().name(), step.effect(), changes.join("; ")));
    });
    let scope = scope([
        trace.unwrap(),
        extension_fn!(start = double, order = 1, name = "add", async |value: &mut u8| *value += 1),
        extension_fn!(start = double, order = 2, name = "cache", |value: u8| if value == 1 {
            Start::Return(7)
        } else {
            Start::Continue
        }),
        extension_fn!(end = double, order = 3, name = "flaky", optional, || panic!()),
        extension_fn!(end = double, order = 4, name = "again", |call: &hookpoint::Call| if call.attempt() == 1 {
            End::Retry
        } else {
            End::Continue
        }),
        extension_fn!(end = Shop::sell, name = "veto", || Err::<(), _>("no".to_owned())),
    ]);

    finish(scope.attach(double(0)));
    assert_eq!(
        logged(),
        ["add Continued value: 0 -> 1", "cache Returned result: none -> 7", "flaky Panicked ", "again Continued "]
    );
    finish(scope.attach(double(1)));
    assert_eq!(logged()[3], "again Retried ");
    scope.run(|| Shop::default().sell(Order { count: 1, private: 0 }, "", &mut vec![], 0, None, Opaque)).unwrap_err();
    assert_eq!(logged(), [r#"veto Failed result: "1 0  []" -> none; error: none -> "no""#]);
}

#[test]
fn each_of_two_traces_sees_every_effect() {
    let trace = |label| {
        let report =
            move |step: &dynamic::Step<'_>| log(format!("{label} {} {:?}", step.extension().name(), step.effect()));
        dynamic::trace("json::double", report).unwrap()
    };
    let scope = scope([
        trace("a"),
        trace("b"),
        extension_fn!(end = double, order = 1, name = "flaky", optional, async || panic!()),
        extension_fn!(end = double, order = 2, name = "again", async |call: &hookpoint::Call| {
            if call.attempt() == 1 { End::Retry } else { End::Continue }
        }),
    ]);

    assert_eq!(finish(scope.attach(double(2))), 4);
    let steps = ["flaky Panicked", "again Retried", "flaky Panicked", "again Continued"];
    assert_eq!(logged(), steps.map(|step| [format!("a {step}"), format!("b {step}")]).concat());
}

#[test]
fn end_extensions_read_an_owned_argument_whether_or_not_the_body_ran() {
    let reading = || {
        let read = |view: &mut View<'_>| {
            log(view.get("order").unwrap());
            Ok(())
        };
        dynamic::end(SELL).asks(["order"]).build(read).unwrap()
    };
    let veto = extension_fn!(start = Shop::sell, guard, |order: &Order| match order.count {
        1 => Ok(Start::Continue),
        2 => Ok(Start::Return(String::new())),
        _ => Err("no".to_owned()),
    });
    let scope = scope([veto, reading(), reading()]);
    for count in 1..=3 {
        let _ = scope.run(|| Shop::default().sell(Order { count, private: 0 }, "", &mut vec![], 0, None, Opaque));
        assert_eq!(logged(), [0, 1].map(|_| json!({"count": count}).to_string()));
    }
}

#[test]
fn a_step_is_one_short_line_that_shows_the_difference() {
    #[extensible(module = "long")]
    fn text(_text: String) {}

    let trace = dynamic::trace("long::*", |step| {
        assert_eq!(step.effect(), Effect::Continued);
        assert!(step.to_string().starts_with(&format!("#{} ", step.call_number())));
        log(step);
    });
    let append = || extension_fn!(start = text, |text: &mut String| text.push_str("\n\u{1b}\u{9b}END"));
    scope([trace.unwrap(), append(), append()]).run(|| [(); 2].map(|()| text("x".repeat(10_000))));

    let lines = logged();
    assert!(lines[0].contains(" long::text start 50 closure (") && lines[0].ends_with("END\""), "{}", lines[0]);
    assert!(lines[0].len() < 300 && !lines[0].contains(char::is_control));
    let calls: Vec<_> = lines.iter().map(|line| line.split(' ').next()).collect();
    assert!(calls[0] == calls[1] && calls[1] != calls[2], "{calls:?}");
}
