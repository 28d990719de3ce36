//! What only WebAssembly plugins have. `every_language` has the rest.

#[cfg(all(unix, feature = "clap"))]
mod built;
mod fuzz;
mod hostile;

use hookpoint::Plugins;
use serde_json::{Value, json};

use crate::support::*;
use crate::wat;

const MODULE: &str = "user/plugins/a/extensions.wasm";

fn guard(body: &str) -> [(Value, String); 1] {
    [(json!({ "point": "shop::order/start", "guard": true, "parameters": ["items"] }), body.to_owned())]
}

fn load(folders: &Folders, module: &[u8]) -> Plugins {
    folders.write_bytes(MODULE, module);
    folders.builder().sandboxed_only().load().unwrap()
}

#[test]
fn a_review_lists_what_a_module_hooks_and_replaces() {
    let folders = Folders::new();
    let extensions = [json!({ "point": "shop::order/start", "name": "wrap" }), json!({ "point": "ordered" })];
    folders.write_bytes("project/plugins/a/Extensions.WASM", &wat::module(&extensions.map(|it| (it, String::new()))));
    let plugins = folders.builder().sandboxed_only().load().unwrap();
    let review = plugins.review("a").unwrap();
    assert_eq!(review.hooks(), ["shop::order/start", "shop::order/end"]);
    assert_eq!(review.replaces(), ["the builtin `wrap` at shop::order/start"]);
    plugins.trust(&review).unwrap();
    assert_eq!(ordered().unwrap(), "");
}

#[test]
fn a_misnamed_module_is_a_fault() {
    let folders = Folders::new();
    folders.write("user/plugins/a/register_callbacks.py", "");
    folders.write_bytes("user/plugins/a/extension.wasm", &wat::module(&guard("")));
    assert_eq!(faults(&folders.load()), ["plugin `a`: extension.wasm: it would never run; name it `extensions.wasm`"]);
}

#[test]
fn sources_may_lie_beside_the_module_that_has_them() {
    let folders = Folders::new();
    folders.write("user/plugins/a/_functions/shop/order/start/_10_e0.rs", "");
    let plugins = load(&folders, &wat::module(&guard("(call $fail «no»)")));
    assert_eq!(ordered().unwrap_err(), "no");
    drop(plugins);

    folders.write("user/plugins/a/_functions/shop/order/start/_20_newer.rs", "");
    let [fault] = &faults(&folders.load())[..] else { panic!() };
    assert!(fault.contains("_20_newer.rs: it would never run, as no module has it"), "{fault}");
}

#[test]
fn a_module_that_would_not_load_is_not_fetched() {
    let folders = Folders::new();
    let plugins = folders.load();
    for (fields, expected) in [
        (json!({ "point": "shop::order/start", "parameters": ["wares"] }), "`wares`; it has `items`, `from`"),
        (json!({ "point": "shop::shipping/start", "guard": true }), "cannot fail"),
        (json!({ "point": "shop::order/start", "export": "gone" }), "exports no function `gone`"),
    ] {
        folders.write_bytes("new.wasm", &wat::module(&[(fields, String::new())]));
        let source = hookpoint::plugins::Source::new(folders.path("new.wasm").to_str().unwrap());
        let error = plugins.fetch(&source).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_type_that_sees_some_fields_loses_none() {
    let folders = Folders::new();
    let declaration = json!({ "point": "shop::echo/start", "parameters": ["value"] });
    let body = r#"(call $set (i32.const 0) «{"lines":[{"n":2}]}» «{"lines":[{"n":1},{"n":2}]}»)"#;
    let _plugins = load(&folders, &wat::module(&[(declaration, body.to_owned())]));
    let given = json!({ "note": "kept", "lines": [{ "n": 1, "id": "a" }, { "n": 2, "id": "b" }] });
    assert_eq!(echo(given).unwrap(), json!({ "note": "kept", "lines": [{ "n": 2, "id": "b" }] }));
}

#[test]
fn call_has_one_number_from_start_to_end() {
    let folders = Folders::new();
    let logging =
        |point| (json!({ "point": point, "parameters": ["call"] }), "(call $log (call $text (i32.const 0)))".into());
    let _plugins = load(&folders, &wat::module(&[logging("shop::order/start"), logging("ordered")]));
    assert!(ordered().is_ok() && order(Vec::new(), "thief").is_err());
    let calls = Vec::<Value>::from_iter(folders.notices().iter().map(|line| line[4..].parse().unwrap()));
    let [first, second] = [&calls[0]["number"], &calls[2]["number"]];
    assert!(first != second && (&calls[1]["number"], &calls[3]["number"]) == (first, second));
    assert_eq!((&calls[2]["ended"], &calls[3]["skipped"]), (&json!([first]), &json!(true)));
}

/// Each call keeps its argument on the stack while it waits, and the first to come is the first to go on.
#[test]
fn calls_that_wait_keep_their_stacks() {
    let folders = Folders::new();
    let body = "(global.set $stack (i32.sub (global.get $stack) (i32.const 16)))
        (i32.store8 (global.get $stack) (call $first))
        (drop (call $call «wait» (call $text (i32.const 0))))
        (call $answer (global.get $stack) (i32.const 1))
        (global.set $stack (i32.add (global.get $stack) (i32.const 16)))";
    let declaration = json!({ "point": "shop::later/start", "parameters": ["value"] });
    folders.write_bytes(MODULE, &wat::module(&[(declaration, body.to_owned())]));
    assert_eq!(overlapping(&folders, [1, 2, 3]), [Ok(1), Ok(2), Ok(3)]);
}

#[test]
fn a_call_that_waits_does_not_go_on_in_an_instance_that_has_broken() {
    let folders = Folders::new();
    let body =
        "(drop (call $call «wait» (call $text (i32.const 0)))) (if (call $has (i32.const 0) «2») (then unreachable))";
    let declaration = json!({ "point": "shop::later/start", "parameters": ["value"] });
    folders.write_bytes(MODULE, &wat::module(&[(declaration, body.to_owned())]));
    let [first, second, third] = overlapping(&folders, [1, 2, 3]);
    assert!(first.is_ok() && second.unwrap_err().contains("trapped"));
    assert!(third.unwrap_err().ends_with("was stopped, as another of the plugin's calls broke"));
}

/// Calls `later` three times at once, in a host whose function `wait` lets each call go on in the order of its value.
fn overlapping(folders: &Folders, [a, b, c]: [u8; 3]) -> [Result<u8, String>; 3] {
    let wait = |turns: u8| async move {
        for _ in 0..turns * 3 {
            tokio::task::yield_now().await;
        }
        Ok::<_, String>(())
    };
    let _plugins = folders.default_builder().async_function("wait", wait).load().unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(async { tokio::join!(later(a), later(b), later(c)) }).into()
}
