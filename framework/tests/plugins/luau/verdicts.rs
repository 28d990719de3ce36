//! A script that meant to refuse, or could not finish judging, never approves.

use serde_json::json;

use super::{load, write};
use crate::support::*;

#[test]
fn an_answer_that_is_made_and_not_returned_breaks_the_extension() {
    let folders = Folders::new();
    for (body, cause) in [
        ("hookpoint.answer(1)", "_50_a.luau:1) made hookpoint.answer(…)"),
        ("hookpoint.set({ value = 1 })", "made hookpoint.set(…)"),
        ("local function helper() return hookpoint.answer(1) end helper() return nil", "did not return it"),
        ("pcall(hookpoint.answer, 1)", "did not return it"),
    ] {
        let _plugins = load(&folders, "", &format!("if args.value == 0 then {body} end"));
        let error = echo(json!(0)).unwrap_err();
        assert!(error.contains(cause), "{body}: {error}");
        assert_eq!(echo(json!(5)), Ok(json!(5)), "the next call starts afresh");
    }
}

#[test]
fn an_answer_may_be_made_in_advance_or_replaced_by_another() {
    let folders = Folders::new();
    let source = "local ONE = hookpoint.answer(1)
        hookpoint.register_callback('shop::echo/start', function(args)
            if args.value == 'ready' then return ONE end
            if args.value == 'second' then hookpoint.answer(1) return hookpoint.answer(2) end
        end)";
    folders.write("user/plugins/a/register_callbacks.luau", source);
    let _plugins = folders.load();
    assert_eq!(["other", "ready", "second"].map(|it| echo(json!(it)).unwrap()), [json!("other"), json!(1), json!(2)]);
}

#[test]
fn an_answer_belongs_to_the_call_that_made_it() {
    let folders = Folders::new();
    write(&folders, "a", "", "if args.value == 0 then hookpoint.answer(1) hookpoint.host.again(1) end");
    let again = |value| Ok::<_, String>(echo(value).expect("the inner call made no answer"));
    let _plugins = folders.builder().function("again", again).load().unwrap();
    assert!(echo(json!(0)).unwrap_err().contains("did not return it"));
}

#[test]
fn neither_an_adapter_nor_a_host_module_hides_a_forgotten_answer() {
    let module = "return {
        adapters = { ordered = function(args, returned) table.insert(args.result, returned or 'nothing') end },
        wrap = function(run) return function() return hookpoint.answer({ expect_returned(run()) or 'done' }) end end,
    }";
    let outcome = |callback: &str| {
        let folders = Folders::new();
        let source = format!("hookpoint.register_callback('ordered', {callback})");
        folders.write("user/plugins/a/register_callbacks.luau", &source);
        let _plugins = folders.builder().luau_module("shop", module).load().unwrap();
        ordered()
    };
    for callback in
        ["function() hookpoint.answer({}) end", "require('@shop').wrap(function() hookpoint.answer({}) end)"]
    {
        assert!(outcome(callback).unwrap_err().contains("did not return it"), "{callback}");
    }
    assert_eq!(outcome("function() hookpoint.answer({}) return 'gift' end").unwrap(), "linked gift");
    assert_eq!(outcome("require('@shop').wrap(function() end)").unwrap(), "done");
}

#[test]
fn fail_cannot_be_caught() {
    let folders = Folders::new();
    for body in [
        "pcall(hookpoint.fail, 'no')",
        "pcall(pcall, function() hookpoint.fail('no') end)",
        "xpcall(hookpoint.fail, function() return 'handled' end, 'no')",
        "xpcall(error, function() hookpoint.fail('no') end)",
        "pcall(string.gsub, 'a', 'a', function() hookpoint.fail('no') end)",
    ] {
        let _plugins = load(&folders, "guard = true, optional = true", &format!("{body} print('went on')"));
        assert_eq!((echo(json!(0)), folders.notices()), (Err("no".into()), vec![]), "{body}");
    }
}

#[test]
fn running_out_of_memory_cannot_be_caught() {
    let folders = Folders::new();
    for body in [
        "pcall(string.rep, 'x', 2 ^ 30)",
        "pcall(pcall, buffer.create, 2 ^ 30)",
        "xpcall(buffer.create, function() return 'handled' end, 2 ^ 30)",
        "xpcall(error, function() buffer.create(2 ^ 30) end)",
        "pcall(table.sort, { 1, 2 }, function() xpcall(buffer.create, print, 2 ^ 30) end)",
    ] {
        let _plugins = load(&folders, "guard = true", body);
        let outcome = echo(json!(0));
        assert!(outcome.as_ref().is_err_and(|error| error.contains("128 MiB of memory")), "{body}: {outcome:?}");
    }
}

#[test]
fn other_errors_are_still_caught() {
    let folders = Folders::new();
    let body = "args.value = {
        { pcall(error, 'a') }, { pcall(math.max, 1, 2) }, { pcall(hookpoint.host.refuse) },
        { xpcall(error, string.upper, 'b') }, { xpcall(math.max, error, 1, 2) }, (xpcall(error, error)) }";
    write(&folders, "a", "", body);
    let _plugins = folders.builder().function("refuse", |()| Err::<(), _>("c".to_owned())).load().unwrap();
    let caught = echo(json!(0)).unwrap();
    assert!(caught[2][1].as_str().unwrap().ends_with('c'), "{caught}");
    assert_eq!(caught, json!([[false, "a"], [true, 2], [false, caught[2][1]], [false, "B"], [true, 2], false]));
}
