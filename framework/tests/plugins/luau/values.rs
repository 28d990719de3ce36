//! Values on their way into Luau and back.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use fastrand::Rng;
use hookpoint::extensible;
use serde_json::{Value, json};

use super::load;
use crate::support::*;

fn text(rng: &mut Rng) -> String {
    let character = |rng: &mut Rng| {
        if rng.bool() { rng.char(..) } else { rng.choice(['1', 'a', '\0', '"', '\\', '\n', 'é']).unwrap() }
    };
    (0..rng.usize(..4)).map(|_| character(rng)).collect()
}

fn arbitrary(rng: &mut Rng, depth: u32) -> Value {
    match rng.u8(..if depth == 0 { 8 } else { 12 }) {
        0 => Value::Null,
        1 => json!(rng.bool()),
        2 => json!(rng.i64(..) >> rng.u8(..64)),
        3 => json!(rng.u64(..)),
        4 => json!(((1 << 53) + rng.i64(-2..3)) * rng.choice([1, -1]).unwrap()),
        5 => json!(f64::from_bits(rng.u64(..))),
        6 => json!(rng.choice([0.0, -0.0, 1.0, 1e18, 1e19, 1e300, -3.0, 0.1]).unwrap()),
        7 => json!(text(rng)),
        8 | 9 => (0..rng.usize(..5)).map(|_| arbitrary(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..5)).map(|_| (text(rng), arbitrary(rng, depth - 1))).collect(),
    }
}

#[test]
fn what_a_script_leaves_alone_comes_back_as_it_was() {
    let (folders, mut rng) = (Folders::new(), Rng::with_seed(15));
    let _plugins = load(&folders, "", "args.value.touched += 1");
    for round in 0..2000 {
        let mut value = json!({ "z": arbitrary(&mut rng, 4), "touched": round, "a": arbitrary(&mut rng, 1) });
        let returned = echo(value.clone()).unwrap();
        value["touched"] = json!(round + 1);
        // Compare as text, which also tells 1.0 from 1, -0.0 from 0.0, and one order of keys from another.
        assert_eq!(returned.to_string(), value.to_string());
    }
}

#[test]
fn what_a_script_makes_or_moves_has_the_form_that_it_should() {
    let (folders, big) = (Folders::new(), u64::MAX - 2);
    for (given, body, expected) in [
        (json!([big, {}, [], null, big - 1]), "table.insert(args.value, 1, 0)", json!([0, big, {}, [], null, big - 1])),
        (json!([big, big - 1]), "table.sort(args.value)", json!([big - 1, big])),
        (
            json!(big),
            "local n = args.value args.value = { n + 1, n - n, `{n}`, n / 1 > 10 }",
            json!([big + 1, 0, big.to_string(), true]),
        ),
        (json!({ "a": 1 }), "args.value.a = nil", json!({})),
        (json!([1]), "table.clear(args.value)", json!([])),
        (json!({ "a": 1 }), "args.value = {}", json!({})),
        (
            json!(0),
            "args.value = { {}, hookpoint.object(), hookpoint.null, 2 ^ 60, 1.5 }",
            json!([[], {}, null, 1u64 << 60, 1.5]),
        ),
        (json!(1), "args.value = nil", json!(null)),
        (json!(1), "if args.value then args.value = nil end assert(args.value == nil)", json!(null)),
        (json!(null), "args.value = args.value == hookpoint.null", json!(true)),
        (json!(false), "args.value = { args.value, args.value }", json!([false, false])),
        (json!([1]), "args.value = hookpoint.json(args)", json!(r#"{"value":[1]}"#)),
        (json!(2), "for name, value in args do args.value = name .. value end", json!("value2")),
    ] {
        let _plugins = load(&folders, "", body);
        assert_eq!(echo(given), Ok(expected), "{body}");
    }
}

#[test]
fn what_json_cannot_hold_is_named() {
    let folders = Folders::new();
    for (body, cause) in [
        ("args.value.list[2] = nil", "`value.list` is a list with a gap"),
        ("args.value.list[1] = print", "`value.list[1]` is a function"),
        ("args.value.list.name = 1", "`value.list` has both numbers and strings as keys"),
        ("args.value.text = '\\xff'", "`value.text` is a string that is not UTF-8"),
        ("args.value[true] = 1", "`value` has a boolean as a key"),
        ("args.value.n = math.huge", "`value.n` is inf"),
        ("print(args.vlaue)", "shop::echo/start has no parameter `vlaue`; the nearest is `value`, at "),
        ("print(args.result)", "has no `result` yet"),
    ] {
        let _plugins = load(&folders, "", body);
        let error = echo(json!({ "list": [1, 2, 3] })).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn an_argument_is_converted_only_if_it_is_read_and_then_once() {
    static CONVERSIONS: AtomicUsize = AtomicUsize::new(0);
    struct Large;

    impl serde::Serialize for Large {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.serialize_u64(CONVERSIONS.fetch_add(1, SeqCst) as u64)
        }
    }

    #[extensible(module = "luau")]
    fn upload(_large: &Large, _is_read: bool) {}

    let folders = Folders::new();
    let source =
        "return hookpoint.extension(function(args) if args.is_read then assert(args.large == args.large) end end)";
    folders.write("user/plugins/a/_functions/luau/upload/start/_50_a.luau", source);
    let _plugins = folders.load();
    assert_eq!([false, true].map(|is_read| (upload(&Large, is_read), CONVERSIONS.load(SeqCst)).1), [0, 1]);
    assert_eq!(folders.notices(), [""; 0]);
}
