//! Rust values of awkward types, through a real plugin that changes one field.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::time::Duration;

use fastrand::Rng;
use hookpoint::extensible;
use serde::{Deserialize, Serialize};

use crate::support::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Parcel {
    count: u32,
    float: f64,
    small: f32,
    limit: Option<f64>,
    patch: Option<Option<u8>>,
    flag: Option<()>,
    wide: (u128, i128),
    by_number: BTreeMap<i64, Option<f32>>,
    by_flag: BTreeMap<bool, char>,
    by_colour: BTreeMap<Colour, ()>,
    set: BTreeSet<String>,
    shape: Shape,
    tagged: Tagged,
    either: Either,
    #[serde(flatten)]
    rest: Rest,
    #[serde(default, alias = "remark", skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    wait: Duration,
    rows: Vec<Row>,
    hazard: Hazard,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Colour {
    Red,
    Green,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Shape {
    Point,
    Circle(f64),
    Pair(f32, Option<Option<bool>>),
    Box { side: Option<f64> },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Tagged {
    Off,
    On { level: Option<f64> },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Either {
    Whole(i64),
    Float(f64),
    Words(Vec<String>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Rest {
    flat: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Row {
    id: usize,
    weight: f64,
    #[serde(default)]
    patch: Option<Option<u8>>,
}

/// What serde cannot bring back. Only these may be refused.
#[derive(Clone, Debug, Serialize, Deserialize)]
enum Hazard {
    None,
    Ambiguous(Ambiguous),
    NotRead {
        #[serde(skip_deserializing)]
        id: u8,
    },
    WrongDefault {
        #[serde(default = "yes", skip_serializing_if = "std::ops::Not::not")]
        is_on: bool,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Ambiguous {
    Narrow(u8),
    Wide(u32),
}

fn yes() -> bool {
    true
}

fn float(rng: &mut Rng) -> f64 {
    let special = [f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -0.0, 0.0, 2.0, 1e18, 1e300, 5e-324];
    if rng.bool() { rng.choice(special).unwrap() } else { f64::from_bits(rng.u64(..)) }
}

fn maybe<T>(rng: &mut Rng, make: impl FnOnce(&mut Rng) -> T) -> Option<T> {
    rng.bool().then(|| make(rng))
}

fn few<T, C: FromIterator<T>>(rng: &mut Rng, mut make: impl FnMut(&mut Rng) -> T) -> C {
    (0..rng.usize(..4)).map(|_| make(rng)).collect()
}

fn text(rng: &mut Rng) -> String {
    few(rng, |rng| rng.char(..))
}

fn patch(rng: &mut Rng) -> Option<Option<u8>> {
    maybe(rng, |rng| maybe(rng, |rng| rng.u8(..)))
}

fn parcel(rng: &mut Rng) -> Parcel {
    Parcel {
        count: rng.u32(..1000),
        float: float(rng),
        small: f32::from_bits(rng.u32(..)),
        limit: maybe(rng, float),
        patch: patch(rng),
        flag: maybe(rng, |_| ()),
        wide: (rng.u64(..).into(), rng.i64(..).into()),
        by_number: few(rng, |rng| (rng.i64(..), maybe(rng, |rng| float(rng) as f32))),
        by_flag: few(rng, |rng| (rng.bool(), rng.char(..))),
        by_colour: few(rng, |rng| (rng.choice([Colour::Red, Colour::Green]).unwrap(), ())),
        set: few(rng, text),
        shape: match rng.u8(..4) {
            0 => Shape::Point,
            1 => Shape::Circle(float(rng)),
            2 => Shape::Pair(float(rng) as f32, maybe(rng, |rng| maybe(rng, Rng::bool))),
            _ => Shape::Box { side: maybe(rng, float) },
        },
        tagged: if rng.bool() { Tagged::Off } else { Tagged::On { level: maybe(rng, float) } },
        either: match rng.u8(..3) {
            0 => Either::Whole(rng.i64(..)),
            1 => Either::Float(float(rng)),
            _ => Either::Words(few(rng, text)),
        },
        rest: Rest { flat: maybe(rng, float) },
        note: maybe(rng, text),
        wait: Duration::new(rng.u64(..), rng.u32(..1_000_000_000)),
        rows: (0..rng.usize(2..5)).map(|id| Row { id, weight: float(rng), patch: patch(rng) }).collect(),
        hazard: match rng.u8(..12) {
            0 => Hazard::Ambiguous(Ambiguous::Wide(rng.u32(..512))),
            1 => Hazard::NotRead { id: rng.u8(..2) },
            2 => Hazard::WrongDefault { is_on: rng.bool() },
            _ => Hazard::None,
        },
    }
}

#[extensible(module = "trip")]
fn send(parcel: Parcel, _edit: usize) -> Result<Parcel, String> {
    Ok(parcel)
}

/// One change, in Rust, Luau and Python.
type Edit = (fn(&mut Parcel), &'static str, &'static str);

const EDITS: [Edit; 5] = [
    (|it| it.count += 1, "it.count += 1", "it['count'] += 1"),
    (|it| it.note = Some("new".into()), "it.note = 'new'", "it['note'] = 'new'"),
    (|it| it.rows[1].id = 9, "it.rows[2].id = 9", "it['rows'][1]['id'] = 9"),
    (|it| it.rows = it.rows.split_off(1), "table.remove(it.rows, 1)", "del it['rows'][0]"),
    (|it| it.rows.swap(0, 1), "it.rows[1], it.rows[2] = it.rows[2], it.rows[1]", "it['rows'][:2] = it['rows'][1::-1]"),
];

fn luau(value: &str) -> String {
    let edits = EDITS.iter().enumerate().map(|(index, edit)| format!("if args.edit == {index} then {} end\n", edit.1));
    format!("return hookpoint.extension(function(args) local it = args.{value}\n{} end)", String::from_iter(edits))
}

fn python(value: &str) -> String {
    let edits = EDITS.iter().enumerate().map(|(index, edit)| format!("    if edit == {index}: {}\n", edit.2));
    let edits = String::from_iter(edits);
    format!("import hookpoint\n@hookpoint.extension\ndef hook({value}, edit):\n    it = {value}\n{edits}")
}

fn every_other_field_comes_back(ending: &str, source: fn(&str) -> String) {
    for (phase, value) in [("start", "parcel"), ("end", "result")] {
        let (folders, mut rng) = (Folders::new(), Rng::with_seed(16));
        folders.write(&format!("user/plugins/a/_functions/trip/send/{phase}/_50_a.{ending}"), &source(value));
        let _plugins = folders.load();
        let mut refusals = 0;
        for round in 0..400 {
            let (mut expected, edit) = (parcel(&mut rng), round % EDITS.len());
            let outcome = send(expected.clone(), edit);
            EDITS[edit].0(&mut expected);
            match outcome {
                // As text, NaN equals itself and -0.0 differs from 0.0.
                Ok(returned) => assert_eq!(format!("{returned:?}"), format!("{expected:?}")),
                Err(error) => {
                    let is_hazard = !matches!(expected.hazard, Hazard::None);
                    assert!(is_hazard && error.contains(&format!("`{value}.hazard")), "{error}\n{expected:?}");
                    refusals += 1;
                }
            }
        }
        assert!(refusals > 0, "no value was beyond serde");
    }
}

#[test]
fn through_luau() {
    every_other_field_comes_back("luau", luau);
}

#[test]
fn through_python() {
    every_other_field_comes_back("py", python);
}

#[test]
fn a_misspelt_field_is_named_in_every_language() {
    #[derive(Debug, Default, Serialize, Deserialize)]
    struct Config {
        ratio: u8,
        names: HashSet<String>,
        extra: HashMap<String, u8>,
    }

    #[extensible(module = "trip")]
    fn configure(_config: Config) -> Result<(), String> {
        Ok(())
    }

    for (file, source) in [
        ("_50_a.luau".into(), "return hookpoint.extension(function(args) args.config.ratoi = 2 end)".into()),
        (
            "_50_a.py".into(),
            "import hookpoint\n@hookpoint.extension\ndef hook(config):\n    config['ratoi'] = 2\n".into(),
        ),
        printing("_50_a", r#"{"set": {"config": {"ratio": 0, "names": [], "extra": {}, "ratoi": 2}}}"#),
    ] {
        let folders = Folders::new();
        folders.write(&format!("user/plugins/a/_functions/trip/configure/start/{file}"), &source);
        let _plugins = folders.load();
        let error = configure(Config::default()).unwrap_err();
        assert!(error.contains("set `config.ratoi`, but there is no such field"), "{file}: {error}");
    }
}
