//! Luau plugins.

use std::path::Path;

use hookpoint::{ExtensionError, extensible};
use mlua::{Function, Lua, Table};

use crate::{compare, load, per_call, point, print_loading, print_median};

const ADD_TO_X: &str = "return hookpoint.extension(function(args) args.x += 1 end)";
const ADD: (&str, &str) = ("point/start/_10_add.luau", ADD_TO_X);
const OTHERS: [(&str, &str); 3] = [
    ("pair/start/_10_add.luau", ADD_TO_X),
    ("pair/end/_10_add.luau", "return hookpoint.extension(function(args) args.result += 1 end)"),
    (
        "guarded/start/_10_limit.luau",
        "return hookpoint.extension({ guard = true }, function(args) if args.x > 9999 then hookpoint.fail() end end)",
    ),
];

#[extensible(module = "bench")]
fn pair(x: u64) -> u64 {
    x * 3 + 7
}

#[extensible(module = "bench")]
pub fn guarded(x: u64, _text: &str) -> Result<u64, ExtensionError> {
    Ok(x + 1)
}

pub fn measure(root: &Path) {
    print_loading(root, "luau-load-20", 20, ADD);
    let _plugins = (load(&root.join("luau"), 1, &[ADD]), load(&root.join("luau-others"), 1, &OTHERS));

    let lua = Lua::new();
    let add: Function = lua.load("return function(x) return x + 1 end").eval().unwrap();
    compare(["luau", "mlua"], || per_call(point), || per_call(|x| add.call(x).unwrap()));

    let add_in_table: Function = lua.load("return function(args) args.x += 1 end").eval().unwrap();
    let by_name = |x: u64| {
        let args: Table = lua.create_table_from([("x", x)])?;
        add_in_table.call::<()>(&args)?;
        args.get("x")
    };
    print_median("mlua-table", (0..31).map(|_| per_call(|x| by_name(x).unwrap())));

    print_median("luau-pair", (0..31).map(|_| per_call(|x| (pair(x) - 8) / 3)));

    assert!(guarded(10_000, "").is_err(), "the guard did not run");
    let large = "x".repeat(1 << 20);
    let beside = |text: &str| per_call(|x| guarded(x, text).unwrap());
    compare(["guard-large", "guard-small"], || beside(&large), || beside(""));
}
