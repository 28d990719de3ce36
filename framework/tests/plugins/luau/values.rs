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
    let counts = [false, true, false, true].map(|is_read| (upload(&Large, is_read), CONVERSIONS.load(SeqCst)).1);
    assert_eq!(counts, [0, 1, 1, 2]);
    assert_eq!(folders.notices(), [""; 0]);
}

#[test]
fn what_a_script_moves_stays_as_it_was() {
    let (folders, mut rng) = (Folders::new(), Rng::with_seed(17));
    let body = "local rows = args.value
        table.remove(rows, 1)
        args.value = { rows[2], table.clone(rows[1]), { moved = rows[3] } }";
    let _plugins = load(&folders, "", body);
    let known = [json!({ "a": 1 }), json!({ "z": 2.0, "b": -0.0 }), json!([0, 0.0, -0.0]), json!({ "z": 2, "b": 0 })];
    let row = |rng: &mut Rng| match rng.bool() {
        true => json!({ "z": arbitrary(rng, 2), "a": arbitrary(rng, 0) }),
        false => json!([arbitrary(rng, 2), arbitrary(rng, 0), arbitrary(rng, 0)]),
    };
    for rows in [known].into_iter().chain((0..1000).map(|_| [(); 4].map(|()| row(&mut rng)))) {
        let expected = json!([rows[2], rows[1], { "moved": rows[3] }]);
        assert_eq!(echo(json!(rows)).unwrap().to_string(), expected.to_string());
    }
}

#[test]
fn numbers_keep_their_kind_when_their_neighbours_go() {
    let folders = Folders::new();
    let _plugins = load(&folders, "", "table.remove(args.value, 1)");
    for (given, expected) in [
        (json!([{ "a": 1 }, { "z": 2.0, "b": -0.0 }]), json!([{ "z": 2.0, "b": -0.0 }])),
        (json!([{ "z": 2.0 }, { "z": 2 }]), json!([{ "z": 2 }])),
        (json!([1, 2.0, 3, -0.0, 1e18]), json!([2.0, 3, -0.0, 1e18])),
    ] {
        assert_eq!(echo(given).unwrap().to_string(), expected.to_string());
    }
}

#[test]
fn a_big_integer_equals_the_same_integer_and_finds_it_in_a_table() {
    let folders = Folders::new();
    let body = "local id = hookpoint.integer('9007199254740993')
        args.value = { args.value == id, ({ [id] = true })[args.value], args.value == id + 1, hookpoint.integer('7') == 7,
            hookpoint.integer(2 ^ 53 + 2) - 1 == id, (pcall(hookpoint.integer, 1.5)), (pcall(hookpoint.integer, 'x')) }";
    let _plugins = load(&folders, "", body);
    assert_eq!(echo(json!((1u64 << 53) + 1)).unwrap(), json!([true, true, false, true, true, false, false]));
}

#[test]
fn a_number_that_could_never_equal_a_big_integer_does_not_load() {
    let folders = Folders::new();
    let fault = |line: &str| {
        let source = format!("local id = 0 --[[\n]] {line}\nhookpoint.register_callback('ordered', print)");
        folders.write("user/plugins/a/register_callbacks.luau", &source);
        faults(&folders.builder().tolerate_faults().load().unwrap()).pop()
    };
    for line in [
        "print(id == 9007199254740993)",
        "local banned = { -1_152_921_504_606_846_976 }",
        "print(0xFFFFFFFFFFFFFFFF)",
        "print(`{ ({ 1 })[1] } {9007199254740993}`)",
        "print(id ~= 2 ^ 60)",
        "print(id == -1e18)",
        "print(2 ^ 53 + 2 == id)",
    ] {
        let fault = fault(line).unwrap_or_default();
        assert!(
            fault.contains("register_callbacks.luau:2: ") && fault.contains("hookpoint.integer"),
            "{line}: {fault}"
        );
    }
    for line in [
        "print(9007199254740992, 1e18, 2 ^ 60, id < 1e19, id == 1e300, id == 2 ^ 10, 0.12345678901234567890)",
        "print(id % 2 ^ 60 == 0, id == 1e18 / 1e9, 1e-9007199254740993)",
        "print('9007199254740993', \"\\\"9007199254740993\", [=[ ]] 9007199254740993]=], `{id} 9007199254740993`)",
        "local a9007199254740993 -- 9007199254740993",
    ] {
        assert_eq!(fault(line), None, "{line}");
    }
}
