//! Tiers, precedence, disabling and reloading.

use hookpoint::Plugins;
use hookpoint::plugins::Status::{Broken, Disabled, Loaded, Shadowed, Untrusted};

use crate::support::*;

#[test]
fn with_no_plugins_nothing_is_created() {
    let folders = Folders::new();
    let plugins = folders.load();
    plugins.watch().unwrap();
    assert!(plugins.list().is_empty() && std::fs::read_dir(folders.path("")).unwrap().next().is_none());
}

#[test]
fn at_equal_numbers_the_project_has_the_last_word_and_plugins_do_not_replace_each_other() {
    let folders = Folders::new();
    for (plugin, label) in [("project/plugins/a", "project"), ("user/plugins/y", "y"), ("user/plugins/z", "z")] {
        folders.write(&format!("{plugin}/{START}/_50_add.py"), &appending(label));
    }
    let plugins = folders.load();
    trust(&plugins, "a");
    assert_eq!(ordered().unwrap(), "linked y z project");
}

#[test]
fn only_a_trusted_project_plugin_replaces_the_users() {
    let folders = Folders::new();
    folders.write(&format!("user/plugins/a/{START}/_60_add.py"), &appending("user"));
    folders.write(&format!("project/plugins/a/{START}/_50_wrap.py"), &appending("project"));
    let plugins = folders.load();
    assert_eq!((statuses(&plugins), ordered().unwrap()), (vec![Loaded, Untrusted], "linked user".into()));

    let review = plugins.review("a").unwrap();
    assert_eq!(review.hooks(), ["shop::order/start"]);
    assert_eq!(review.replaces(), ["the user's plugin `a`", "the builtin `wrap` at shop::order/start"]);
    plugins.trust(&review).unwrap();
    assert_eq!((statuses(&plugins), ordered().unwrap()), (vec![Shadowed, Loaded], "project".into()));
    assert!(plugins.list()[1].warnings()[0].contains("shadows the builtin `wrap`"));

    plugins.revoke("a").unwrap();
    assert_eq!((statuses(&plugins), ordered().unwrap()), (vec![Loaded, Untrusted], "linked user".into()));
}

#[test]
fn no_file_replaces_a_guard() {
    let folders = Folders::new();
    folders.write(&format!("user/plugins/a/{START}/_50_no_thieves.py"), &python("guard=True", "pass"));
    let plugins = folders.load();
    assert_eq!(order(vec![], "thief").unwrap_err(), "linked guard");
    let warnings = plugins.list()[0].warnings().concat();
    assert!(warnings.contains("named like the builtin `no_thieves`") && warnings.ends_with("both run"), "{warnings}");
}

#[test]
#[cfg_attr(windows, ignore = "Wine cannot make symbolic links")]
fn where_both_folders_are_the_same_a_plugin_loads_once_and_may_be_a_link() {
    let folders = Folders::new();
    folders.write(&format!("elsewhere/{START}/_60_add.py"), &appending("user"));
    folders.write("user/plugins/.keep", "");
    symlink(folders.path("elsewhere"), folders.path("user/plugins/a")).unwrap();
    symlink(folders.path("user"), folders.path("project")).unwrap();
    let plugins = folders.load();
    assert_eq!((statuses(&plugins), ordered().unwrap()), (vec![Loaded], "linked user".into()));
}

#[test]
fn disabling_lasts_until_it_is_undone() {
    let folders = Folders::new();
    folders.write(&format!("user/plugins/a/{START}/_60_add.py"), &appending("user"));
    folders.load().disable("a").unwrap();
    let plugins = folders.load();
    assert_eq!((statuses(&plugins), ordered().unwrap()), (vec![Disabled], "linked".into()));
    plugins.enable("a").unwrap();
    assert_eq!(ordered().unwrap(), "linked user");
    assert_eq!(plugins.disable("b").unwrap_err().to_string(), "there is no user plugin `b`");
    assert!(Plugins::builder().load().is_err());
}

#[test]
fn of_two_plugins_with_one_name_only_the_one_that_runs_is_disabled() {
    let folders = Folders::new();
    for tier in ["user", "project"] {
        folders.write(&format!("{tier}/plugins/a/{START}/_60_add.py"), &appending(tier));
    }
    let plugins = folders.load();
    trust(&plugins, "a");
    plugins.disable("a").unwrap();
    assert_eq!((statuses(&plugins), ordered().unwrap()), (vec![Loaded, Disabled], "linked user".into()));
}

#[test]
fn a_change_reloads_and_a_failed_reload_keeps_the_previous_version() {
    let folders = Folders::new();
    let file = format!("user/plugins/a/{START}/_60_add.py");
    let version = |label: &str| python("", &format!("if 'die' in items: os._exit(1)\n    items.append('{label}')"));
    folders.write(&file, &version("one"));
    folders.write(&format!("project/plugins/b/{START}/_70_add.py"), &appending("project"));
    let plugins = folders.load();
    trust(&plugins, "b");
    plugins.watch().unwrap();

    // The project's plugin goes on as it was trusted.
    folders.write(&format!("project/plugins/b/{START}/_70_add.py"), &appending("edited"));
    folders.write(&file, &version("two"));
    folders.await_notices(1, "[a] reloaded");
    assert_eq!(ordered().unwrap(), "linked two project");

    folders.write(&file, "def (");
    folders.await_notices(1, "SyntaxError");
    order(vec!["die".into()], "ann").unwrap_err();
    assert_eq!((statuses(&plugins), ordered().unwrap()), (vec![Broken, Loaded], "linked two project".into()));

    folders.write(&file, &version("three"));
    folders.await_notices(2, "[a] reloaded");
    assert_eq!(ordered().unwrap(), "linked three project");
}
