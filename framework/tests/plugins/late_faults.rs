//! Faults that arise after a host with the default settings has loaded its plugins.

use std::fs;

use hookpoint::Plugins;

use crate::support::*;

const REFUSAL: &str = "refused while a plugin's guard may be missing: ";

fn no_knives() -> String {
    python("guard=True", "if 'knife' in items: raise hookpoint.Fail('no knives')")
}

#[track_caller]
fn assert_refuses(cause: &str) {
    for error in [ordered().unwrap_err(), echo(1.into()).unwrap_err()] {
        assert!(error.starts_with(REFUSAL) && error.contains(cause), "{error}");
    }
    assert_eq!(shipping(3), 3, "a point that cannot fail has no guards to miss");
}

#[test]
fn a_fault_after_load_refuses_calls_until_it_is_cleared() {
    let guard = format!("project/plugins/a/{START}/_50_no.py");
    for (path, damaged, cause) in [
        (&*guard, "", "has changed since it was trusted"),
        ("user/trusted_plugins.json", "{", "cannot tell which plugins are trusted"),
        ("user/disabled_plugins.json", "{", "disabled_plugins.json"),
        ("user/plugins/b/register_callbacks.py", "def (", "SyntaxError"),
    ] {
        let folders = Folders::new();
        folders.write(&guard, &no_knives());
        folders.write("user/plugins/b/register_callbacks.py", "");
        let plugins = folders.default_builder().load().unwrap();
        trust(&plugins, "a");
        plugins.enable("a").unwrap();
        let intact = fs::read_to_string(folders.path(path)).unwrap();

        folders.write(path, damaged);
        assert!(plugins.reload().is_err());
        assert_refuses(cause);

        folders.write(path, &intact);
        plugins.reload().unwrap();
        assert_eq!((ordered(), order(vec!["knife".into()], "ann")), (Ok("linked".into()), Err("no knives".into())));
    }
}

#[test]
fn a_fault_that_another_operation_finds_refuses_calls_too() {
    let folders = Folders::new();
    folders.write("project/plugins/a/register_callbacks.py", "def (");
    let plugins = folders.default_builder().load().unwrap();
    trust(&plugins, "a");
    assert_refuses("SyntaxError");
    drop(plugins);
    assert_eq!(ordered().unwrap(), "linked");
}

#[test]
fn a_watched_plugin_that_is_added_with_a_mistake_refuses_calls() {
    let folders = Folders::new();
    let plugins = folders.default_builder().load().unwrap();
    // Not even the user's folder exists yet.
    plugins.watch().unwrap();
    folders.write("user/plugins/a/register_callbacks.py", "def (");
    folders.await_notices(1, "SyntaxError");
    assert_refuses("SyntaxError");

    folders.write("user/plugins/a/register_callbacks.py", "pass");
    folders.await_notices(1, "reloaded");
    assert_eq!(ordered().unwrap(), "linked");
}

#[test]
fn only_exposed_points_refuse_and_none_in_a_host_that_tolerates_faults() {
    let broken_later = |folders: &Folders, plugins: Plugins| {
        folders.write("user/plugins/a/register_callbacks.py", "def (");
        let _ = plugins.reload();
        fs::remove_dir_all(folders.path("user")).unwrap();
        (plugins.load_faults().len(), ordered().is_ok(), echo(1.into()).is_ok())
    };
    let folders = Folders::new();
    let exposing = folders.default_builder().expose(["shop::order"]);
    assert_eq!(broken_later(&folders, exposing.load().unwrap()), (1, false, true));
    assert_eq!(broken_later(&folders, folders.builder().load().unwrap()), (1, true, true));
}

#[test]
fn a_mended_plugin_can_call_points_as_it_loads() {
    let folders = Folders::new();
    let plugins = folders.default_builder().function("ordered", |()| ordered()).load().unwrap();
    folders.write("user/plugins/a/register_callbacks.py", "def (");
    assert!(plugins.reload().is_err());
    folders.write("user/plugins/a/register_callbacks.py", "import hookpoint\nhookpoint.host.ordered()");
    assert_eq!((plugins.reload(), ordered()), (Ok(()), Ok("linked".into())));
}
