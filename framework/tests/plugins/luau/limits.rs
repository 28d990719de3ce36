//! What a script cannot exhaust.

use std::process::Command;
use std::{env, fs, thread};

use serde_json::json;

use super::load;
use crate::support::*;

const TOO_LONG: &str = "took longer than 300ms";
const TOO_MUCH: &str = "used more than 128 MiB of memory";

/// Checks that each attempt fails with the given cause, and that the host's next call still works.
fn try_each(timeout: f64, attempts: &[(&str, &str)]) {
    let folders = Folders::new();
    for (attempt, cause) in attempts {
        let _plugins =
            load(&folders, &format!("timeout = {timeout}"), &format!("if args.value == 1 then {attempt} end"));
        // With the stack that Rust and tokio give a thread.
        let error = thread::Builder::new().stack_size(2 << 20).spawn(|| echo(json!(1))).unwrap().join().unwrap();
        assert!(
            error.as_ref().is_err_and(|error| error.contains(cause) && error.len() < 70_000),
            "{attempt}: {error:.300?}"
        );
        assert_eq!(echo(json!(0)), Ok(json!(0)), "after {attempt}");
    }
}

#[test]
fn time() {
    let long = "local a, b = string.rep('a', 2 ^ 23), string.rep('a', 2 ^ 22) .. 'b'";
    try_each(
        0.3,
        &[
            ("while true do end", TOO_LONG),
            ("while true do pcall(function() while true do end end) end", TOO_LONG),
            ("local function f() xpcall(f, f) pcall(f) end while true do f() end", TOO_LONG),
            ("error(setmetatable({}, { __tostring = function() while true do end end }))", TOO_LONG),
            ("string.find(string.rep('a', 60), string.rep('a*', 30) .. 'b')", TOO_LONG),
            ("string.gsub(string.rep('a', 1e6), '.-b', '')", TOO_LONG),
            (&format!("{long} string.find(a, b, 1, true)"), TOO_LONG),
            (&format!("{long} a:find(b)"), TOO_LONG),
            (&format!("{long} string.split(a, b)"), "above 2^28"),
            (&format!("{long} a:match('[' .. string.rep('c', 1e6) .. 'a]*x')"), "above 2^28"),
            (
                &format!("{long} local t = table.create(1e5, a) for i = 1, #t, 2 do t[i] = b end table.sort(t)"),
                TOO_LONG,
            ),
            (
                "local t = setmetatable(table.create(1e6, 0), { __eq = next }) table.sort(table.create(1e6, t), table.maxn)",
                TOO_LONG,
            ),
            (
                "local m = { __eq = function(t) return table.maxn(t) < 0 end } table.find(table.create(1e6, setmetatable(table.create(1e6, 0), m)), setmetatable({}, m))",
                TOO_LONG,
            ),
            ("string.format(string.rep('%*', 5000), table.unpack(table.create(5000, 0)))", "250 arguments at most"),
            ("while true do table.move({}, 1, 2 ^ 31 - 2, 2) end", TOO_LONG),
        ],
    );
}

#[test]
fn the_stack() {
    try_each(
        600.0,
        &[
            ("local function f() return 1 + f() end f()", "stack overflow"),
            ("local function f() return (string.gsub('a', 'a', f)) end f()", "stack overflow"),
            ("local t = setmetatable({}, { __index = function(t, k) return t[k] end }) print(t.x)", "stack overflow"),
            ("local function f() table.sort({ 1, 2 }, f) end f()", "stack overflow"),
            (
                "local m = {} function m.__tostring(t) return string.format('%*', t) end tostring(setmetatable({}, m))",
                "stack overflow",
            ),
            ("string.match(string.rep('a', 1000), string.rep('a?', 1000))", "pattern too complex"),
            ("local t = {} t.t = t args.value = t", "holds itself"),
            ("local t = {} for _ = 1, 1e5 do t = { t } end args.value = t", "nests more than 128 deep"),
        ],
    );
}

#[test]
fn the_compiler() {
    let folders = Folders::new();
    for (source, cause) in [
        ("return ".to_owned() + &"(".repeat(500_000), "recursion depth"),
        ("return 1".to_owned() + &" + x".repeat(200_000), "recursion depth"),
        ("do ".repeat(300_000), "recursion depth"),
        (" ".repeat(2 << 20), "1 MiB at most"),
        ("local a = 'ab' ".to_owned() + &"local a = a .. a ".repeat(60), "128 MiB"),
        ("while true do hookpoint.register_callback('ordered', { name = string.rep('x', 1e7) .. math.random() }, print) end".into(), "128 MiB"),
    ] {
        folders.write("user/plugins/a/register_callbacks.luau", &source);
        let faults = faults(&folders.load());
        assert!(faults[0].starts_with("plugin `a`: register_callbacks.luau:") && faults[0].contains(cause), "{faults:.300?}");
    }
}

/// It runs itself again in a process of its own, whose peak memory no other test adds to.
#[test]
fn memory() {
    const ALONE: &str = "HOOKPOINT_TEST_ALONE";
    if env::var_os(ALONE).is_none() {
        let mut again = Command::new(env::current_exe().unwrap());
        let output = again.args(["--exact", "luau::limits::memory"]).env(ALONE, "1").output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        return assert!(printed.contains("1 passed"), "{printed}");
    }
    try_each(
        600.0,
        &[
            ("local s = string.rep('x', 2 ^ 30)", TOO_MUCH),
            ("local s = 'x' while true do s ..= s end", TOO_MUCH),
            ("table.create(2 ^ 26, 0)", TOO_MUCH),
            ("buffer.create(2 ^ 30)", TOO_MUCH),
            ("string.pack('c1000000000', '')", TOO_MUCH),
            ("hoard = {} while true do table.insert(hoard, buffer.create(2 ^ 16)) end", TOO_MUCH),
            (
                "hoard = {} while pcall(function() table.insert(hoard, buffer.create(2 ^ 16)) end) do end while true do hoard = { hoard } end",
                TOO_MUCH,
            ),
            ("args.value = table.create(1e4, string.rep('x', 2 ^ 20))", "larger than 64 MiB"),
            (
                "local t = { string.rep('x', 1000) } for _ = 1, 60 do t = { t, t } end args.value = t",
                "larger than 64 MiB",
            ),
            ("hookpoint.json(table.create(60, string.rep('\\0', 2 ^ 20)))", "larger than 64 MiB"),
            ("error(string.rep('x', 2 ^ 25))", "raised xxx"),
            ("hookpoint.fail(string.rep('x', 2 ^ 25))", "xxx"),
        ],
    );
    if let Ok(status) = fs::read_to_string("/proc/self/status") {
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        let kibibytes: u64 = peak.trim().trim_end_matches(" kB").parse().unwrap();
        assert!(kibibytes < 400 << 10, "{peak}");
    }
}

#[test]
fn the_tables_of_ended_calls_are_freed() {
    let folders = Folders::new();
    let _plugins = load(&folders, "", "args.call.big = buffer.create(2 ^ 22)");
    assert!((0..100).all(|_| echo(json!(0)).is_ok()));
}

#[test]
fn garbage_does_not_count() {
    let folders = Folders::new();
    for (kept, garbage) in [
        (60, "for _ = 1, 300 do buffer.create(2 ^ 20) end"),
        (90, "for _ = 1, 30 do buffer.create(2 ^ 24) end"),
        (120, "for _ = 1, 3e5 do table.create(64, 0) end"),
    ] {
        let keep = format!(
            "if not kept then kept = {{}} for index = 1, {kept} do kept[index] = buffer.create(2 ^ 20) end end"
        );
        let _plugins = load(&folders, "timeout = 600", &format!("{keep} {garbage} args.value = #kept"));
        assert_eq!([(); 2].map(|()| echo(json!(0))), [Ok(json!(kept)), Ok(json!(kept))], "{garbage}");
    }
}

#[test]
fn what_is_kept_does_count() {
    try_each(600.0, &[("kept = buffer.create(140 * 2 ^ 20)", TOO_MUCH)]);
}
