//! A host's options for the processes that plugins run in, and mistakes in those options.

use std::collections::BTreeMap;

use hookpoint::plugins::{Builder, Status};
use serde_json::json;

use crate::support::*;

#[test]
fn env_clear_leaves_only_the_path_and_the_locale() {
    let folders = Folders::new();
    // Cargo sets this for every test.
    let body = "items.append(os.environ.get('CARGO_PKG_NAME', 'unset')); assert os.environ['PATH']";
    folders.write(&format!("user/plugins/a/{START}/_60_look.py"), &python("", body));
    let look = [
        r#"echo "{\"return\": [\"${CARGO_PKG_NAME-unset}\"]}""#,
        "if not defined CARGO_PKG_NAME set CARGO_PKG_NAME=unset\necho {\"return\": [\"%CARGO_PKG_NAME%\"]}",
    ];
    folders.write_script(&format!("user/plugins/a/{ECHO}/_60_look"), look);
    for (builder, seen) in [(folders.builder(), "hookpoint"), (folders.builder().env_clear(), "unset")] {
        let _plugins = builder.load().unwrap();
        assert_eq!((ordered().unwrap(), echo(json!(0)).unwrap()), (format!("linked {seen}"), json!([seen])));
    }
}

#[test]
fn python_names_the_interpreter() {
    let folders = Folders::new();
    let mine =
        folders.write_script("my python", ["export WHICH=mine\nexec python3 \"$@\"", "set WHICH=mine\npython %*"]);
    folders.write(&format!("user/plugins/a/{START}/_60_look.py"), &python("", "items.append(os.environ['WHICH'])"));
    let plugins = folders.builder().python(mine).load().unwrap();
    assert_eq!(ordered().unwrap(), "linked mine");
    drop(plugins);
    let plugins = folders.builder().python(folders.path("absent")).load().unwrap();
    assert!(faults(&plugins)[0].contains(&format!("cannot start `{}`", folders.path("absent").display())));
}

#[test]
fn an_executable_gets_its_settings_in_the_request() {
    let folders = Folders::new();
    let all = [r#"echo "{\"return\": $(cat)}""#, "set /p request=\necho {\"return\": %request%}"];
    folders.write_script(&format!("user/plugins/a/{ECHO}/_60_all"), all);
    let _plugins = folders.builder().settings("a", [1, 2]).load().unwrap();
    assert_eq!(echo(json!(0)).unwrap()["settings"], json!([1, 2]));
}

#[test]
fn sandboxed_only_refuses_a_whole_plugin_that_has_python_or_an_executable() {
    let folders = Folders::new();
    let touch = format!("open({:?}, 'w')", folders.path("ran"));
    for tier in ["user/plugins/a", "project/plugins/p"] {
        folders.write(&format!("{tier}/register_callbacks.py"), &touch);
        folders.write(&format!("{tier}/register_callbacks.luau"), "print('ran')");
        folders.write(&format!("{tier}/requirements.txt"), "");
    }
    folders.write(&format!("user/plugins/b/{START}/_60_run.luau"), &format!("#!/usr/bin/env python3\n{touch}"));
    let plugins = folders.builder().sandboxed_only().load().unwrap();

    let only = "this program runs only sandboxed plugins";
    let expected = [
        format!("plugin `a`: {only}, and register_callbacks.py is neither Luau nor WebAssembly"),
        format!("plugin `b`: {only}, and {START}/_60_run.luau is neither Luau nor WebAssembly"),
    ];
    assert_eq!(
        (faults(&plugins), statuses(&plugins)),
        (expected.into(), vec![Status::Broken, Status::Broken, Status::Untrusted])
    );
    assert!(ordered().unwrap_err().contains(only));
    for error in [plugins.review("p").map(drop), plugins.install("a"), plugins.scaffold("c", "ordered").map(drop)] {
        assert!(error.unwrap_err().to_string().contains(only));
    }
    assert!(!folders.path("ran").exists() && folders.notices().is_empty());
}

#[test]
fn the_hosts_own_mistakes_are_errors_of_load() {
    let folders = Folders::new();
    let with = |builder: Builder, name: &str| builder.function(name, |()| Ok::<_, String>(()));
    for (builder, message) in [
        (with(folders.builder(), "two words"), "`two words` will not do as a function's name"),
        (with(folders.builder(), "end"), "`end` will not do"),
        (with(with(folders.builder(), "f"), "f"), "`f` will not do"),
        (folders.builder().expose(["shop::ordr"]), "`expose`: there is no point `shop::ordr`; the nearest is"),
        (folders.builder().settings("a", BTreeMap::from([([1], 1)])), "the settings of `a` have no JSON form"),
        (folders.builder().luau_module("a/b", ""), "`a/b` will not do as a Luau module's name"),
    ] {
        let error = builder.load().unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[cfg(not(feature = "luau"))]
#[test]
fn without_the_feature_a_luau_file_is_a_load_error() {
    let folders = Folders::new();
    folders.write(&format!("user/plugins/a/{START}/_60_g.luau"), "");
    assert_eq!(faults(&folders.load()), ["plugin `a`: this program was built without Luau"]);
}

#[test]
fn a_short_name_cannot_stand_for_a_wrapper() {
    let folders = Folders::new();
    let loaded = folders.builder().short_name("wrap", "shop::order", hookpoint::Phase::Around).load();
    assert!(loaded.unwrap_err().to_string().starts_with("short name `wrap`: only Rust can wrap"));
}
