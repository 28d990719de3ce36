//! What a script cannot reach.

use serde_json::json;

use super::{load, write};
use crate::support::*;

#[test]
fn these_are_all_of_its_globals() {
    let folders = Folders::new();
    let body = "local function names(t) local all = {} for name in t do table.insert(all, name) end table.sort(all) return table.concat(all, ' ') end
        args.value = { names(getmetatable(_G).__index), names(_G), names(os), names(hookpoint) }";
    let _plugins = load(&folders, "", body);
    let library = "_VERSION assert bit32 buffer error getmetatable hookpoint ipairs math next os pairs pcall print rawequal rawget \
                   rawlen rawset select setmetatable string table tonumber tostring type typeof unpack utf8 xpcall";
    let hookpoint =
        "answer extension fail has_point host integer json null object plugin register_callback set settings";
    assert_eq!(echo(json!(0)).unwrap(), json!([library, "_G require", "clock date difftime time", hookpoint]));
}

#[test]
fn no_files_processes_network_environment_or_bytecode() {
    let folders = Folders::new();
    let (secret, made) = (folders.path("user/secret.luau"), folders.path("made"));
    folders.write("user/secret.luau", "return 'secret'");
    folders.write("user/plugins/a/.hidden.luau", "return 'not hashed'");
    folders.write("user/plugins/a/data.txt", "return 'not Luau'");
    write(&folders, "other", "", "");
    let bytecode = mlua::chunk::Compiler::new().compile("return 1").unwrap();
    std::fs::write(folders.path("user/plugins/a/compiled.luau"), bytecode).unwrap();

    let root = "../../../..";
    for (attempt, cause) in [
        (format!("io.open({made:?}, 'w')"), "attempt to index nil"),
        (format!("os.execute('touch ' .. {made:?})"), "attempt to call a nil value"),
        (format!("os.remove({secret:?})"), "attempt to call a nil value"),
        ("os.getenv('PATH')".into(), "attempt to call a nil value"),
        ("os.exit(1)".into(), "attempt to call a nil value"),
        (format!("dofile({secret:?})"), "attempt to call a nil value"),
        ("loadstring('return 1')".into(), "attempt to call a nil value"),
        ("string.dump(print)".into(), "attempt to call a nil value"),
        ("getfenv(print)".into(), "attempt to call a nil value"),
        ("debug.info(1, 'f')".into(), "attempt to index nil"),
        ("coroutine.yield()".into(), "attempt to index nil"),
        ("require('socket')".into(), "a path begins with ./"),
        ("require('@lune/net')".into(), "the host has no module"),
        (format!("require({secret:?})"), "a path begins with ./"),
        (format!("require('{root}/../../secret')"), "leads out of the plugin"),
        (format!("require('{root}/../other/{ECHO}/_50_other')"), "leads out of the plugin"),
        (format!("require('{root}/.hidden')"), "the plugin has no file .hidden.luau"),
        (format!("require('{root}/data.txt')"), "the plugin has no file"),
        (format!("require('{root}/compiled')"), "compiled.luau: it is not UTF-8 text"),
        ("string.find = nil".into(), "readonly table"),
        ("getmetatable('').__index = {}".into(), "readonly table"),
        ("getmetatable(args).__index = nil".into(), "readonly table"),
        ("hookpoint.fail = print".into(), "readonly table"),
    ] {
        let _plugins = load(&folders, "", &attempt);
        let error = echo(json!(0)).unwrap_err();
        assert!(error.contains(cause), "{attempt}: {error}");
    }
    assert!(secret.exists() && !made.exists());
}

#[test]
fn no_other_plugins_state() {
    let folders = Folders::new();
    write(
        &folders,
        "b",
        "",
        "args.value = { _G.mark or 'none', args.call.mark or 'none', hookpoint.settings.mark or 'none' }",
    );
    write(&folders, "a", "", "_G.mark = 'a' args.call.mark = 'a' hookpoint.settings.mark = 'a'");
    let _plugins = folders.load();
    assert_eq!(echo(json!(0)).unwrap(), json!(["none", "none", "none"]));
}

#[test]
fn no_point_that_its_review_did_not_list() {
    let folders = Folders::new();
    let source = "hookpoint.register_callback('ordered', print)
        if os.time() > 0 then hookpoint.register_callback('shop::' .. 'echo/start', function(args) args.value = 1 end) end";
    folders.write("project/plugins/a/register_callbacks.luau", source);
    let plugins = folders.load();
    assert_eq!(plugins.review("a").unwrap().hooks(), ["shop::order/end"]);
    trust(&plugins, "a");
    assert!(
        faults(&plugins)[0]
            .contains("register_callbacks.luau:2: a review would not show that it hooks shop::echo/start")
    );
    assert_eq!(echo(json!(0)).unwrap(), 0);
}

#[test]
fn a_guard_cannot_approve_what_it_could_not_read() {
    #[hookpoint::extensible(module = "luau")]
    fn pay(amount: f64) -> Result<(), String> {
        assert!(amount.is_finite());
        Ok(())
    }

    let folders = Folders::new();
    let source = "return hookpoint.extension({ guard = true, optional = true }, function(args) pcall(function() return args.amount end) end)";
    folders.write("user/plugins/a/_functions/luau/pay/start/_50_g.luau", source);
    let _plugins = folders.load();
    assert!(pay(1.0).is_ok() && pay(f64::NAN).unwrap_err().contains("cannot judge `amount`"));
}
