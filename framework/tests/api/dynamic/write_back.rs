//! What becomes of a value of which an extension changes a part.

use std::collections::{BTreeMap, HashMap, HashSet};

use hookpoint::dynamic::{self, Value};
use hookpoint::extensible;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::scope;

/// Passes `$value` through a point of its own, whose extension makes a change to the JSON `$it`. Gives the outcome as
/// `Debug` text, in which NaN equals itself.
macro_rules! edited {
    ($ty:ty = $value:expr, |$it:ident| $edit:expr) => {{
        #[extensible]
        fn pass(value: $ty) -> Result<String, String> {
            Ok(format!("{value:?}"))
        }
        let extension = dynamic::start(concat!(module_path!(), "::pas*")).asks(["value"]).build(|view| {
            #[allow(unused_assignments, reason = "some changes replace all of it")]
            let mut $it = view.get("value").unwrap().clone();
            $edit;
            view.set("value", $it);
            Ok(())
        });
        scope([extension.unwrap()]).run(|| pass($value))
    }};
}

#[track_caller]
fn assert_refused(outcome: Result<String, String>, cause: &str) {
    assert!(outcome.as_ref().is_err_and(|error| error.contains(cause)), "{outcome:?}");
}

fn list(json: &mut Value) -> &mut Vec<Value> {
    json.as_array_mut().unwrap()
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Config {
    #[serde(alias = "rate")]
    ratio: f32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Flat {
    #[serde(flatten)]
    config: Config,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Tagged {
    Off,
    On(Config),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged {
    Both { x: u8, y: u8 },
    One { x: String },
}

#[derive(Debug, Serialize, Deserialize)]
struct Row {
    id: u8,
    limit: Option<f64>,
}

fn rows() -> Vec<Row> {
    vec![Row { id: 1, limit: Some(f64::INFINITY) }, Row { id: 2, limit: None }]
}

#[test]
fn an_unknown_field_is_named_wherever_it_is() {
    let (config, unknown) = (Config::default, "ratoi`, but there is no such field");
    assert_refused(edited!(Config = config(), |it| it["ratoi"] = json!(2)), "set `value.ratoi`");
    assert_refused(edited!(Config = config(), |it| it["ratoi"] = json!(null)), unknown);
    assert_refused(edited!(Vec<Config> = vec![config()], |it| it[0]["ratoi"] = json!(2)), "`value[0].ratoi`");
    assert_refused(edited!(Vec<Config> = vec![], |it| it = json!([{ "ratio": 1, "ratoi": 2 }])), unknown);
    assert_refused(edited!(Option<Config> = None, |it| it = json!({ "ratio": 1, "ratoi": 2 })), unknown);
    assert_refused(edited!(Flat = Flat::default(), |it| it["ratoi"] = json!(2)), unknown);
    assert_refused(edited!(Tagged = Tagged::Off, |it| it["ratoi"] = json!(2)), unknown);
    assert_refused(edited!(Tagged = Tagged::On(config()), |it| it["ratoi"] = json!(2)), unknown);
    assert_refused(edited!(Untagged = Untagged::Both { x: 1, y: 2 }, |it| it["ratoi"] = json!(2)), unknown);
    assert_refused(edited!(Result<Config, ()> = Ok(config()), |it| it["Ok"]["ratoi"] = json!(2)), unknown);
}

#[test]
fn an_unknown_field_is_named_in_a_result_and_in_a_type_that_cannot_be_read() {
    #[derive(Debug, Deserialize)]
    struct Unreadable {
        #[serde(rename = "ratio")]
        _ratio: u8,
        #[serde(default, rename = "note")]
        _note: Value,
    }

    #[extensible(module = "write_back")]
    fn make() -> Result<Unreadable, String> {
        Err("the body ran".into())
    }

    let answer = |result: Value| {
        let extension = dynamic::start("write_back::make").build(move |view| {
            view.set_result(result.clone());
            Ok(())
        });
        scope([extension.unwrap()]).run(make).map(|made| format!("{made:?}"))
    };
    assert!(answer(json!({ "ratio": 1, "note": "a" })).is_ok());
    assert_refused(answer(json!({ "ratio": 1, "ratoi": 2 })), "set `result.ratoi`, but there is no such field");
}

#[test]
fn a_field_that_is_known_but_not_shown_again_is_taken() {
    let expected = "Config { ratio: 0.1, note: None }";
    for outcome in [
        edited!(Config = Config::default(), |it| it = json!({ "rate": 0.1, "note": null })),
        edited!(Flat = Flat::default(), |it| it = json!({ "rate": 0.1, "note": null })),
        edited!(Tagged = Tagged::Off, |it| it = json!({ "kind": "On", "rate": 0.1, "note": null })),
        edited!(Vec<Flat> = vec![], |it| it = json!(vec![json!({ "rate": 0.1, "note": null }); 1000])),
    ] {
        assert!(outcome.as_ref().is_ok_and(|text| text.contains(expected)), "{outcome:.200?}");
    }
}

#[test]
fn what_json_shows_as_null_is_kept() {
    type Awkward = (u8, f64, Option<f32>, Option<Option<u8>>, Option<()>, Option<Value>, f64);
    let value = (0, f64::NAN, Some(f32::NEG_INFINITY), Some(None), Some(()), Some(Value::Null), -0.0);
    let expected = "(1, NaN, Some(-inf), Some(None), Some(()), Some(Null), -0.0)";
    assert_eq!(edited!(Awkward = value, |it| it[0] = json!(1)).unwrap(), expected);
    assert_eq!(edited!(f64 = 0.0, |it| it = json!(-0.0)).unwrap(), "-0.0");
}

#[test]
fn items_keep_what_json_hides_when_they_move() {
    let [first, second] = ["Row { id: 1, limit: Some(inf) }", "Row { id: 2, limit: None }"];
    assert_eq!(edited!(Vec<Row> = rows(), |it| list(&mut it).reverse()).unwrap(), format!("[{second}, {first}]"));
    assert_eq!(edited!(Vec<Row> = rows(), |it| list(&mut it).remove(0)).unwrap(), format!("[{second}]"));
    let added = edited!(Vec<Row> = rows(), |it| list(&mut it).insert(0, json!({ "id": 2, "limit": null })));
    assert_eq!(added.unwrap(), format!("[{second}, {first}, {second}]"));
    let renumbered = edited!(Vec<Row> = rows(), |it| (it[0]["id"], it[1]["id"]) = (json!(7), json!(8)));
    assert_eq!(renumbered.unwrap(), "[Row { id: 7, limit: Some(inf) }, Row { id: 8, limit: None }]");
}

#[test]
fn a_null_that_could_stand_for_either_of_two_values_is_refused() {
    let cause = "cannot be told";
    assert_refused(edited!(Vec<Option<f64>> = vec![Some(f64::NAN), None], |it| list(&mut it).remove(0)), cause);
    assert_refused(edited!(Vec<Row> = rows(), |it| { list(&mut it).remove(0); it[0]["id"] = json!(3) }), cause);
    let limits = BTreeMap::from([(1, Some(f64::INFINITY))]);
    assert_refused(edited!(BTreeMap<u8, Option<f64>> = limits, |it| it = json!({ "2": it["1"] })), cause);
}

#[test]
fn what_serde_cannot_bring_back_is_refused() {
    #[derive(Debug, Serialize, Deserialize)]
    struct Job {
        count: u8,
        #[serde(skip_deserializing)]
        id: u8,
    }

    assert_refused(edited!(Job = Job { count: 0, id: 7 }, |it| it["count"] = json!(1)), "`value.id` would not keep");
    assert_refused(edited!(Job = Job { count: 0, id: 0 }, |it| it["id"] = json!(1)), "set `value.id`, but");
    assert!(edited!(Job = Job { count: 0, id: 0 }, |it| it["count"] = json!(1)).is_ok());
    assert_refused(edited!(Untagged = Untagged::Both { x: 1, y: 2 }, |it| it["x"] = json!("a")), "`value.y` would not");
}

#[test]
fn a_skipped_field_is_noticed_if_the_type_can_be_compared() {
    #[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
    struct Login {
        count: u8,
        #[serde(skip)]
        tries: u8,
        #[serde(default, skip_serializing)]
        secret: u8,
    }

    let (plain, cause) = (Login::default, "a part that serde skips");
    assert_refused(edited!(Login = Login { tries: 1, ..plain() }, |it| it["count"] = json!(1)), cause);
    assert_refused(edited!(Vec<Login> = vec![Login { secret: 1, ..plain() }], |it| it[0]["count"] = json!(1)), cause);
    assert!(edited!(Login = plain(), |it| it["secret"] = json!(1)).unwrap().contains("secret: 1"));
    assert!(edited!(Vec<Login> = vec![Login { tries: 1, ..plain() }], |it| list(&mut it).clear()).is_ok());
}

#[test]
fn sets_maps_and_computed_fields_are_not_refused() {
    #[derive(Debug, Deserialize)]
    struct Line {
        count: u8,
    }

    impl Serialize for Line {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_map([("count", self.count), ("total", self.count * 2)])
        }
    }

    type Sets = HashMap<u16, HashSet<u16>>;
    let sets = Sets::from_iter((0..300).map(|key| (key, (0..20).collect())));
    assert!(edited!(Sets = sets, |it| list(&mut it["1"]).extend([json!(777), json!(1)])).unwrap().contains("777"));
    assert_eq!(edited!(Line = Line { count: 1 }, |it| it["count"] = json!(2)).unwrap(), "Line { count: 2 }");
    assert_eq!(
        edited!(Vec<Line> = vec![Line { count: 1 }], |it| it[0]["count"] = json!(2)).unwrap(),
        "[Line { count: 2 }]"
    );
}

#[test]
fn a_value_of_the_wrong_type_is_named() {
    let outcome = edited!(Vec<Row> = rows(), |it| it[1]["id"] = json!("two"));
    assert_refused(
        outcome,
        "set `value` to a value of the wrong type: invalid type: string \"two\", expected u8, at `value[1].id`",
    );
}
