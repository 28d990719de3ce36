//! What a Luau plugin's author can do.

use std::thread;

use serde_json::json;

use super::{load, write};
use crate::support::*;

#[test]
fn require_is_relative_to_its_file_and_runs_a_module_once() {
    let folders = Folders::new();
    folders.write(
        "user/plugins/a/lib/init.luau",
        "return { counter = require('@self/counter'), host = require('@shop') }",
    );
    folders.write("user/plugins/a/lib/counter.luau", "#!/not/run\nprint('once', { 1 }) return { count = 0 }");
    folders.write("user/plugins/a/cycle.luau", "return require('./cycle')");
    let body = "local lib = require('../../../../lib') require('../../../../lib/counter.luau').count += 1
        args.value = { lib.counter.count, lib.host.GIFT, (select(2, pcall(require, '../../../../cycle'))) }";
    write(&folders, "a", "", body);
    let _plugins = folders.builder().luau_module("shop", "return { GIFT = 'gift' }").load().unwrap();
    echo(json!(0)).unwrap();
    let returned = echo(json!(0)).unwrap();
    assert_eq!(
        (&returned[0], &returned[1], folders.notices()),
        (&json!(2), &json!("gift"), vec!["[a] once [1]".into()])
    );
    assert!(returned[2].as_str().unwrap().ends_with("cycle.luau requires itself, or did not load"));
}

#[test]
fn a_host_module_can_adapt_a_short_name_and_register_for_a_plugin() {
    let folders = Folders::new();
    let module = "return {
        adapters = { ordered = function(args, returned) table.insert(args.result, returned) end },
        always = function(value) hookpoint.register_callback('shop::echo/start', function(args) args.value = value end) end,
    }";
    let source = "hookpoint.register_callback('ordered', function() return 'gift' end) require('@shop').always(7)";
    folders.write("project/plugins/a/register_callbacks.luau", source);
    let plugins = folders.builder().luau_module("shop", module).load().unwrap();
    assert_eq!(plugins.review("a").unwrap().hooks(), ["shop::echo/start", "shop::order/end"]);
    trust(&plugins, "a");
    assert_eq!((ordered().unwrap(), echo(json!(0)).unwrap()), ("linked gift".into(), json!(7)));
}

#[test]
fn a_returned_set_changes_arguments_and_a_wrong_one_breaks_the_extension() {
    let outcome = |body: &str| {
        let folders = Folders::new();
        write(&folders, "a", "", body);
        let _plugins = folders.builder().load().unwrap();
        echo(json!(0))
    };
    assert_eq!(outcome("return hookpoint.set({ value = 7 })"), Ok(json!(7)));
    assert!(outcome("return hookpoint.set({ valeu = 7 })").unwrap_err().contains("valeu"));
    assert!(outcome("return hookpoint.set(7)").unwrap_err().contains("a table of arguments"));
}

#[test]
fn a_host_function_works_where_luau_cannot_yield() {
    let folders = Folders::new();
    let body = "if args.value ~= 'x' then args.value = string.gsub(args.value, '%w+', hookpoint.host.f) end";
    write(&folders, "a", "timeout = 1", body);
    let function = |word: String| match word.as_str() {
        // The Luau VM is in use, so this call cannot begin. It must give up, and not wait for ever.
        "elsewhere" => thread::spawn(|| echo(json!("x"))).join().unwrap(),
        _ => echo(json!("x")).map(|x| json!(format!("{word}{}", x.as_str().unwrap()))),
    };
    let _plugins = folders.builder().function("f", function).load().unwrap();
    assert_eq!(echo(json!("a b")).unwrap(), "ax bx");
    assert!(echo(json!("elsewhere")).unwrap_err().contains("took longer than 1s"));
    assert_eq!(echo(json!("c")).unwrap(), "cx");
}

#[test]
fn the_functions_that_are_written_again_do_what_luaus_do() {
    let folders = Folders::new();
    let body = "local long, list = string.rep('ab', 20) .. '.', { 3, 1, 2 }
        local text = string.rep('ab', 21) .. '.!'
        table.sort(list) local rising = table.clone(list) table.sort(list, function(a, b) return a > b end)
        args.value = { { text:find(long, 1, true) }, { text:find(long, 4, true) }, { text:find('(b)%.') }, { text:find('!', -1) },
            rising, list, { table.find(list, 1), table.find(list, 3, 2) or 0 }, ('a,b'):split(), ('%d %s'):format(1, 'x') }";
    let _plugins = load(&folders, "", body);
    let expected = json!([[3, 43], [], [42, 43, "b"], [44, 44], [1, 2, 3], [3, 2, 1], [3, 0], ["a", "b"], "1 x"]);
    assert_eq!(echo(json!(0)).unwrap(), expected);
}

#[test]
#[cfg_attr(windows, ignore = "Windows runs no script by its first line")]
fn a_file_with_a_run_bit_and_an_interpreter_stays_an_executable() {
    let folders = Folders::new();
    folders.write(&format!("user/plugins/a/{ECHO}/_50_a.luau"), "#!/bin/sh\necho '{\"return\": 5}'");
    folders.write(&format!("user/plugins/a/{ECHO}/helper.luau"), "");
    let plugins = folders.load();
    assert_eq!((faults(&plugins).len(), echo(json!(0)).unwrap()), (0, json!(5)));
}

#[test]
fn a_file_that_would_never_run_is_a_fault() {
    for (path, cause) in [
        (&*format!("{ECHO}/guard.luau"), "it needs a number, as in `_50_guard.luau`"),
        (&format!("{ECHO}/_50_guard.lua"), "end its name in `.py` or `.luau`"),
        ("register_callbacks.lua", "name it `register_callbacks.luau`"),
    ] {
        let folders = Folders::new();
        folders.write(&format!("user/plugins/a/{path}"), "");
        let faults = faults(&folders.load());
        assert!(faults[0].contains(cause), "{faults:?}");
    }
}

#[test]
fn a_scaffold_loads_on_every_point_and_never_stands_beside_its_twin() {
    let folders = Folders::new();
    let plugins = folders.load();
    for point in ["order", "ordered", "shipping/end"] {
        plugins.scaffold_luau("first", point).unwrap();
    }
    plugins.reload().unwrap();
    assert_eq!((faults(&plugins).len(), ordered().unwrap(), shipping(1)), (0, "linked".into(), 1));
    assert!(plugins.scaffold("first", "ordered").is_err());
}

#[test]
fn a_scaffold_offers_only_what_a_generic_point_allows() {
    #[hookpoint::extensible(module = "luau", view(job: &str = &format!("{job:?}")))]
    fn wrap<T: std::fmt::Debug>(label: &impl AsRef<str>, job: T) -> Result<T, String> {
        if label.as_ref().is_empty() { Err("no label".into()) } else { Ok(job) }
    }

    let folders = Folders::new();
    let plugins = folders.load();
    let written = |path: Result<_, _>| std::fs::read_to_string::<std::path::PathBuf>(path.unwrap()).unwrap();
    for start in [written(plugins.scaffold_luau("a", "luau::wrap")), written(plugins.scaffold("b", "luau::wrap"))] {
        assert!(start.contains("Read-only: label, job.") && start.contains("(message) to fail the call"), "{start}");
        assert!(!start.contains("hange a") && !start.contains("(value)"), "{start}");
    }
    for end in [written(plugins.scaffold_luau("a", "wrap/end")), written(plugins.scaffold("b", "wrap/end"))] {
        assert!(end.contains("unless the call failed") && end.contains("neither read nor give"), "{end}");
        assert!(!end.contains("args.result") && !end.contains("result:") && !end.contains("(value)"), "{end}");
    }
    let plain = written(plugins.scaffold_luau("a", "shipping"));
    assert!(plain.contains("to change an argument") && plain.contains("answer(value) to skip the body"), "{plain}");

    plugins.reload().unwrap();
    assert_eq!((faults(&plugins).len(), wrap(&"tea", 1)), (0, Ok(1)));
}

#[test]
fn habits_from_python_and_lua_get_a_message_that_names_the_fix() {
    for (source, cause) in [
        ("hookpoint.register_callback('ordered', function(items, from) end)", "one parameter, `args`"),
        ("require('hookpoint')", "is a global"),
        ("require('shop')", "try `@shop`"),
        ("require('./helper')", "helper.luau returns nothing"),
    ] {
        let folders = Folders::new();
        folders.write("user/plugins/a/helper.luau", "function help() end");
        folders.write("user/plugins/a/register_callbacks.luau", source);
        let faults = faults(&folders.builder().luau_module("shop", "return {}").load().unwrap());
        assert!(faults[0].contains("register_callbacks.luau:1") && faults[0].contains(cause), "{faults:?}");
    }
}

#[test]
fn a_file_of_callbacks_that_registers_nothing_gets_a_warning() {
    let folders = Folders::new();
    folders.write("user/plugins/a/register_callbacks.luau", "return function(args) hookpoint.fail('no') end");
    assert!(folders.load().list()[0].warnings()[0].contains("registers nothing"));
}

#[test]
fn the_host_hears_once_that_a_guard_breaks() {
    let folders = Folders::new();
    let _plugins = load(&folders, "guard = true", "error('oops')");
    assert!(echo(json!(0)).is_err() && echo(json!(0)).is_err());
    let notices = folders.notices();
    assert!(notices.len() == 1 && notices[0].contains("raised oops"), "{notices:?}");
}

#[test]
fn require_follows_luaus_rules_for_a_folders_module() {
    let folders = Folders::new();
    for path in ["util", "lib/util", "lib/inner", "plain/part", "twice", "twice/init"] {
        folders.write(&format!("user/plugins/a/{path}.luau"), &format!("return '{path}'"));
    }
    let lib = "return { require('@self/util'), require('./util'), require('./lib/inner'), require('@SELF/../util'),
        (select(2, pcall(require, './inner'))) }";
    folders.write("user/plugins/a/lib/init.luau", lib);
    folders.write("user/plugins/a/plain.luau", "return require('@self/part')");
    let body = "local function failure(path) return (select(2, pcall(require, path))) end
        args.value = { require('../../../../lib'), require('../../../../plain'), failure('../../../../twice'),
            failure('@self/../../../../../../x') }";
    let _plugins = load(&folders, "", body);
    let found = echo(json!(0)).unwrap();
    assert_eq!(found[0].as_array().unwrap()[..4], ["lib/util", "util", "lib/inner", "util"]);
    assert!(found[0][4].as_str().unwrap().contains("write `@self/inner`"), "{found}");
    assert_eq!(found[1], "plain/part");
    assert!(found[2].as_str().unwrap().contains("could be twice.luau or twice/init.luau"), "{found}");
    assert!(found[3].as_str().unwrap().contains("leads out of the plugin"), "{found}");
}
