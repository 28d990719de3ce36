//! A later call is given an argument before it asks, and must still end as the first call does.

use hookpoint::{Plugins, extensible};

use crate::support::*;

type Line = (u64, String, Option<u8>);

#[extensible(module = "again")]
fn line(count: u64, label: &str, size: Option<u8>) -> Result<Line, String> {
    Ok((count, label.to_owned(), size))
}

#[extensible(module = "again")]
fn weigh(grams: f64) -> Result<f64, String> {
    Ok(grams)
}

fn load(folders: &Folders, place: &str, options: &str, body: &str) -> Plugins {
    let source = format!("return hookpoint.extension({{ {options} }}, function(args)\n{body}\nend)");
    folders.write(&format!("user/plugins/a/_functions/again/{place}/_50_a.luau"), &source);
    folders.default_builder().function("same", |number: u64| Ok::<_, String>(number)).load().unwrap()
}

#[test]
fn every_call_has_the_same_outcome() {
    let big = u64::MAX - 1;
    for (body, expected) in [
        ("local _ = args.count", Ok((big, "a", Some(3)))),
        ("args.count += 1", Ok((big + 1, "a", Some(3)))),
        ("args.label ..= 'b'", Ok((big, "ab", Some(3)))),
        ("if args.count then args.count = hookpoint.host.same(7) end", Ok((7, "a", Some(3)))),
        ("if args.count then args.label = 'b' end", Ok((big, "b", Some(3)))),
        ("if args.count and args.size then args.size = nil end", Ok((big, "a", None))),
        ("if args.count then args.call.seen = true end", Ok((big, "a", Some(3)))),
        ("if args.count then return hookpoint.set({ count = 1 }) end", Ok((1, "a", Some(3)))),
        ("return hookpoint.answer({ args.count, 'c', 1 })", Ok((big, "c", Some(1)))),
        ("local _ = args.count for _ in pairs(args) do args.label ..= 'b' end", Ok((big, "abbb", Some(3)))),
        ("args.label = type(next(args)) .. rawget(args, 'size')", Ok((big, "string3", Some(3)))),
        ("local _ = args.size args.size = nil assert(args.size == nil)", Ok((big, "a", None))),
        ("args.size = nil assert(args.size == nil)", Ok((big, "a", None))),
        ("if args.count then args.count = nil end", Err("set `count` to a value of the wrong type")),
        ("if args.count then args.count = {} end", Err("set `count` to a value of the wrong type")),
        ("if args.count then args.cuont = 1 end", Err("set `cuont`, but")),
        ("if args.count then hookpoint.answer(1) end", Err("did not return it")),
        ("if args.count then error(nil) end", Err("raised nil")),
        ("if args.count then return false end", Err("returned a boolean")),
    ] {
        let folders = Folders::new();
        let _plugins = load(&folders, "line/start", "", body);
        for _ in 0..3 {
            match (line(big, "a", Some(3)), expected) {
                (Err(error), Err(cause)) => assert!(error.contains(cause), "{body}: {error}"),
                (Ok((count, label, size)), _) => assert_eq!(Ok((count, &*label, size)), expected, "{body}"),
                (Err(error), Ok(_)) => panic!("{body}: {error}"),
            }
        }
    }
}

#[test]
fn each_call_sees_its_own_value() {
    let folders = Folders::new();
    let _plugins = load(&folders, "line/start", "", "args.label = tostring(#args.label)");
    for length in [1, 2, 5000, 0, 3] {
        assert_eq!(line(0, &"x".repeat(length), None).unwrap().1, length.to_string());
    }
}

#[test]
fn a_guard_is_refused_for_nan_only_in_a_call_that_reads_it() {
    let folders = Folders::new();
    let body = "calls = (calls or 0) + 1 if calls ~= 3 then assert(args.grams > 0) end";
    let _plugins = load(&folders, "weigh/start", "guard = true", body);
    let outcomes = [1.0, f64::NAN, f64::NAN, 2.0].map(|grams| weigh(grams).is_ok());
    assert_eq!(outcomes, [true, false, true, true]);
}

#[test]
fn an_end_extension_finds_no_result_after_a_failure() {
    let folders = Folders::new();
    let guard = "return hookpoint.extension(function(args) if args.grams < 0 then hookpoint.fail('no') end end)";
    folders.write("user/plugins/a/_functions/again/weigh/start/_50_a.luau", guard);
    let _plugins = load(&folders, "weigh/end", "", "if args.result then args.result += 0.5 end");
    assert_eq!([1.0, 2.0, -1.0, 3.0].map(weigh), [Ok(1.5), Ok(2.5), Err("no".to_owned()), Ok(3.5)]);
}
