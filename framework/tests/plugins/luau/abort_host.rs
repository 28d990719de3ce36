//! A host that must outlive whatever its Luau plugin does, even though it cannot unwind. Cargo builds no test that way,
//! so this is an example:
//!
//! ```sh
//! cargo run -p hookpoint --features luau --example abort_host --config 'profile.dev.panic="abort"'
//! ```

use std::{fs, thread};

use hookpoint::{Plugins, extensible};
use serde_json::{Value, json};

const TOO_LONG: &str = "took longer than 200ms";
const TOO_MUCH: &str = "used more than 128 MiB of memory";

/// Scripts that never end, most of them in a place where Luau cannot yield.
const ENDLESS: &[&str] = &[
    "while true do end",
    "while true do pcall(function() while true do end end) end",
    "local function f() xpcall(f, f) pcall(f) end while true do f() end",
    "while true do host.same(1) end",
    "table.sort({ 1, 2 }, function() while true do end end)",
    "print(setmetatable({}, { __index = function() while true do end end }).x)",
    "for _ in function() while true do end end do end",
    "error(setmetatable({}, { __tostring = function() while true do end end }))",
    "string.find(string.rep('a', 60), string.rep('a*', 30) .. 'b')",
    "string.gsub('a', 'a', function() while true do host.same(1) end end)",
];

const BROKEN: &[(&str, &str)] = &[
    ("hookpoint.fail('no')", "no"),
    ("pcall(hookpoint.fail, 'no')", "no"),
    ("error('oops')", "raised oops"),
    ("host.refuse(1)", "refused"),
    ("string.gsub('a', 'a', host.refuse)", "refused"),
    ("host.same(print)", "has no JSON form"),
    ("host.missing(1)", "missing"),
    ("print(args[true])", "string"),
    ("print(args['\\xff'])", "raised"),
    ("require('./\\xff')", "raised"),
    ("print(args.big + {})", "arithmetic"),
    ("print(args.big < 1)", "compare"),
    ("print(args.big.field)", "index"),
    ("hookpoint.integer({})", "integer"),
    ("local function f() return 1 + f() end f()", "stack overflow"),
    ("local function f() hookpoint.json(args.big + 1) return (string.gsub('a', 'a', f)) end f()", "stack overflow"),
    ("while true do print(string.rep('x', 2 ^ 20)) end", "printed"),
    ("string.rep('x', 2 ^ 30)", TOO_MUCH),
    ("pcall(string.rep, 'x', 2 ^ 30)", TOO_MUCH),
    ("local t = {} while true do table.insert(t, buffer.create(2 ^ 16)) end", TOO_MUCH),
    // In these, the host is the one that allocates.
    ("local t = {} while true do table.insert(t, host.large(#t)) end", TOO_MUCH),
    ("local t = {} string.gsub('a', 'a', function() while true do table.insert(t, host.large(#t)) end end)", TOO_MUCH),
    ("local t = { buffer.create(2 ^ 27 - 2 ^ 22) } while true do table.insert(t, `{args.big + #t}`) end", TOO_MUCH),
    ("local t = { buffer.create(2 ^ 27 - 2 ^ 22) } while true do table.insert(t, hookpoint.json(#t)) end", TOO_MUCH),
];

#[extensible(module = "host")]
fn work(mode: &str, _big: u64) -> Result<String, String> {
    Ok(mode.to_owned())
}

fn load(folder: &tempfile::TempDir, timeout: f64, script: &str) -> Plugins {
    let tree = folder.path().join("plugins/a/_functions/host/work/start");
    let source = format!(
        "local host = hookpoint.host
        return hookpoint.extension({{ timeout = {timeout} }}, function(args)
            if args.mode == 'try' then {script} end
            if args.mode == 'stuck' then table.sort({{ 1, 2 }}, function() while true do end end) end
            args.mode = 'extended'
        end)"
    );
    fs::create_dir_all(&tree).unwrap();
    fs::write(tree.join("_50_a.luau"), source).unwrap();
    Plugins::builder()
        .user_dir(folder.path())
        .on_notice(|_| {})
        .function("same", |value: Value| Ok::<_, String>(value))
        .function("refuse", |_: Value| Err::<(), _>("refused".to_owned()))
        .function("large", |number: u64| Ok::<_, String>(json!([format!("{number}{}", "x".repeat(8 << 20))])))
        .function("again", |mode: String| work(&mode, 0))
        .load()
        .unwrap()
}

/// Checks that the script fails its call, and that the plugin then works on this thread and on another.
fn survive(timeout: f64, script: &str, cause: &str) {
    println!("{script}");
    let folder = tempfile::tempdir().unwrap();
    let _plugins = load(&folder, timeout, script);
    let error = work("try", u64::MAX - 1).unwrap_err();
    assert!(error.contains(cause), "{error:.300}");
    assert_eq!(thread::spawn(|| work("", 0)).join().unwrap().unwrap(), "extended");
    assert_eq!(work("", 0).unwrap(), "extended");
}

/// A script that is stuck keeps its memory, so its plugin is not restarted without end.
fn lose_a_bounded_amount_of_memory() {
    let folder = tempfile::tempdir().unwrap();
    let _plugins = load(&folder, 0.2, "kept = buffer.create(70 * 2 ^ 20) args.mode = 'stuck'");
    let errors = [(); 3].map(|()| work("try", 0).unwrap_err());
    assert!(errors[1].contains(TOO_LONG) && errors[2].contains("until it is reloaded"), "{errors:?}");
}

fn main() {
    for script in ENDLESS {
        survive(0.2, script, TOO_LONG);
    }
    for (script, cause) in BROKEN {
        survive(600.0, script, cause);
    }
    // The host function calls the plugin again, and that inner call is the one that never ends.
    let nested = "string.gsub('a', 'a', function() pcall(host.again, 'stuck') while true do end end)";
    survive(0.2, nested, if cfg!(panic = "abort") { "another of the plugin's calls was stuck" } else { TOO_LONG });
    if cfg!(panic = "abort") {
        lose_a_bounded_amount_of_memory();
    }
    println!("The host went on, with panic = {}.", if cfg!(panic = "abort") { "abort" } else { "unwind" });
}
