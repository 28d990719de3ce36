//! Every way in which a plugin's guard can be absent or out of date, and how a host learns of it.

use std::fs;

use hookpoint::Plugins;
use hookpoint::plugins::Status::{self, Broken, Changed, Disabled, Loaded, Missing, Shadowed, Untrusted};

use crate::support::*;

const USERS: &str = "user/plugins/a/_functions/shop/order/start/_50_no.py";
const PROJECTS: &str = "project/plugins/a/_functions/shop/order/start/_50_no.py";
const STORE: &str = "user/trusted_plugins.json";

fn guard() -> String {
    python("guard=True", "raise hookpoint.Fail('guarded')")
}

fn with_users_guard() -> Folders {
    let folders = Folders::new();
    folders.write(USERS, &guard());
    folders
}

fn with_trusted_guard() -> Folders {
    let folders = Folders::new();
    folders.write(PROJECTS, &guard());
    trust(&folders.load(), "a");
    folders
}

fn load_strictly(folders: &Folders) -> Plugins {
    folders.default_builder().load().unwrap()
}

/// Checks that a host with the default settings is told `cause`, and is left with nothing attached.
#[track_caller]
fn assert_load_fails(folders: &Folders, cause: &str) {
    let error = folders.default_builder().load().unwrap_err().to_string();
    assert!(error.contains(cause), "no `{cause}` in: {error}");
    assert_eq!(ordered().unwrap(), "linked");
}

fn rename(folders: &Folders, from: &str, to: &str) {
    fs::rename(folders.path(from), folders.path(to)).unwrap();
}

fn link(folders: &Folders, target: &str, place: &str) {
    symlink(folders.path(target), folders.path(place)).unwrap();
}

fn move_behind_a_link(folders: &Folders, path: &str) {
    rename(folders, path, "moved");
    link(folders, "moved", path);
}

/// Checks that after `damage` the trusted plugin has a fault, until it is revoked or disabled.
#[track_caller]
fn assert_lapses(damage: impl Fn(&Folders), status: Status, cause: &str) {
    for way_out in [Plugins::revoke, Plugins::disable] {
        let folders = with_trusted_guard();
        damage(&folders);
        assert_load_fails(&folders, cause);
        let plugins = folders.default_builder().dormant().load().unwrap();
        assert_eq!((statuses(&plugins)[0], faults(&plugins)), (status, plugins.faults()));
        way_out(&plugins, "a").unwrap();
        assert!(load_strictly(&folders).faults().is_empty());
    }
}

#[test]
fn a_trusted_plugin_that_changed_is_a_fault_until_it_is_trusted_revoked_or_disabled() {
    let add_a_line = |folders: &Folders| folders.write(PROJECTS, &(guard() + "\n"));
    assert_lapses(add_a_line, Changed, "plugin `a`: none of it runs, as it has changed since it was trusted");
    assert_lapses(|folders| fs::remove_file(folders.path(PROJECTS)).unwrap(), Changed, "has changed");

    let folders = with_trusted_guard();
    add_a_line(&folders);
    trust(&folders.load(), "a");
    let _plugins = load_strictly(&folders);
    assert_eq!(ordered().unwrap_err(), "guarded");
}

#[test]
fn a_trusted_plugin_that_was_deleted_or_renamed_is_a_fault() {
    for (from, to) in [
        ("project/plugins/a", "elsewhere"),
        ("project/plugins/a", "project/plugins/b"),
        ("project/plugins/a", "project/plugins/.a"),
        ("project/plugins", "project/plugin"),
        ("project", "elsewhere"),
    ] {
        assert_lapses(
            |folders| rename(folders, from, to),
            Missing,
            &"project/plugins/a is gone".replace('/', std::path::MAIN_SEPARATOR_STR),
        );
    }
}

#[test]
#[cfg_attr(windows, ignore = "Wine cannot make symbolic links")]
fn a_trusted_plugin_that_gained_a_symlink_or_cannot_be_read_is_a_fault() {
    assert_lapses(|folders| link(folders, "nowhere", "project/plugins/a/link"), Changed, "cannot have symlinks");
    assert_lapses(|folders| move_behind_a_link(folders, "project/plugins/a"), Changed, "cannot have symlinks");
    assert_lapses(|folders| move_behind_a_link(folders, "project"), Changed, "has changed");
    let make_unreadable = |folders: &Folders| {
        rename(folders, "project/plugins", "elsewhere");
        link(folders, "project/plugins", "project/plugins");
    };
    assert_lapses(make_unreadable, Changed, "symbolic links");
    for target in ["nowhere", "user"] {
        let replace_by_link = |folders: &Folders| {
            rename(folders, "project", "elsewhere");
            link(folders, target, "project");
        };
        assert_lapses(replace_by_link, Missing, "is gone");
    }
}

#[track_caller]
fn assert_choices_hold_when_it_comes_back(folders: &Folders, real: &str) {
    trust(&folders.load(), "a");
    let while_gone = |act: fn(&Plugins, &str) -> _| {
        rename(folders, real, "away");
        Result::unwrap(act(&folders.load(), "a"));
        rename(folders, "away", real);
        statuses(&folders.load())
    };
    assert_eq!(
        [Plugins::disable, Plugins::enable, Plugins::revoke].map(while_gone),
        [[Disabled], [Loaded], [Untrusted]]
    );
}

#[test]
fn revoking_and_disabling_hold_when_the_files_come_back() {
    let folders = Folders::new();
    folders.write(PROJECTS, &guard());
    assert_choices_hold_when_it_comes_back(&folders, "project");
}

#[test]
#[cfg_attr(windows, ignore = "Wine cannot make symbolic links")]
fn revoking_and_disabling_hold_when_the_target_of_a_link_comes_back() {
    let folders = Folders::new();
    folders.write(PROJECTS, &guard());
    move_behind_a_link(&folders, "project");
    assert_choices_hold_when_it_comes_back(&folders, "moved");
}

#[test]
fn disabling_a_changed_plugin_spares_the_users_guard_of_its_name() {
    let folders = with_trusted_guard();
    folders.write(USERS, &guard());
    folders.write(PROJECTS, "");
    let plugins = folders.load();
    plugins.disable("a").unwrap();
    assert_eq!((statuses(&plugins), ordered().unwrap_err()), (vec![Loaded, Disabled], "guarded".into()));
}

#[test]
fn what_was_never_trusted_is_disabled_or_is_a_gated_file_is_no_fault() {
    let folders = Folders::new();
    folders.write("user/plugins/off/register_callbacks.py", "def (");
    folders.write("project/plugins/new/register_callbacks.py", "def (");
    folders.write("project/servers.json", "one");
    let builder = || folders.builder().gated_file("servers.json");
    let plugins = builder().dormant().load().unwrap();
    plugins.disable("off").unwrap();
    trust(&plugins, "servers.json");
    folders.write("project/servers.json", "two");
    assert_eq!(statuses(&builder().fail_on_faults().load().unwrap()), [Disabled, Untrusted, Changed]);
}

#[test]
fn a_trust_store_that_cannot_be_read_is_a_fault_even_if_the_plugin_is_gone() {
    let damages: [fn(&Folders); 3] = [
        |folders| folders.write(STORE, "{"),
        |folders| folders.write(STORE, r#"{"version": 2}"#),
        |folders| fs::create_dir(folders.path(STORE)).unwrap(),
    ];
    for damage in damages {
        let folders = with_trusted_guard();
        fs::remove_file(folders.path(STORE)).unwrap();
        damage(&folders);
        assert_load_fails(&folders, "trusted_plugins.json: ");
        rename(&folders, "project", "away");
        assert_load_fails(&folders, "cannot tell which plugins are trusted");
    }
}

#[test]
#[cfg_attr(windows, ignore = "Wine cannot make symbolic links")]
fn a_users_folder_or_trust_store_that_is_a_dangling_link_fails_the_load() {
    for path in ["user", "user/plugins"] {
        let folders = with_users_guard();
        rename(&folders, path, "away");
        link(&folders, "nowhere", path);
        assert!(folders.builder().load().unwrap_err().to_string().contains("user/plugins: "));
    }
    let folders = with_trusted_guard();
    fs::remove_file(folders.path(STORE)).unwrap();
    link(&folders, "nowhere", STORE);
    assert_load_fails(&folders, "trusted_plugins.json: ");
    rename(&folders, "project", "away");
    assert_load_fails(&folders, "cannot tell which plugins are trusted");
}

#[test]
fn a_disabled_list_that_cannot_be_read_fails_any_load() {
    let folders = with_users_guard();
    let plugins = folders.load();
    folders.write("user/disabled_plugins.json", "{");
    assert!(folders.builder().load().unwrap_err().to_string().contains("disabled_plugins.json: "));

    let error = plugins.reload().unwrap_err().to_string();
    assert_eq!((plugins.faults(), ordered().unwrap_err()), (vec![error], "guarded".into()));
}

#[test]
#[cfg_attr(windows, ignore = "Wine cannot make symbolic links")]
fn what_an_editor_leaves_in_a_plugin_is_ignored() {
    for (folders, plugin) in [with_users_guard as fn() -> _, with_trusted_guard].iter().zip(["user", "project"]) {
        let (folders, leaf) = (folders(), format!("{plugin}/plugins/a/{START}"));
        link(&folders, "nowhere", &format!("{leaf}/.#_50_no.py"));
        link(&folders, &leaf, &format!("{leaf}/.circle"));
        link(&folders, "nowhere", &format!("{plugin}/plugins/a/__pycache__"));
        if plugin == "user" {
            folders.write(&format!("{leaf}/#_60_run.sh#"), "#!/bin/sh\n");
            folders.write(&format!("{leaf}/_50_no.py~"), "def (");
        }
        let plugins = load_strictly(&folders);
        plugins.watch().unwrap();
        assert_eq!(ordered().unwrap_err(), "guarded");
    }
}

#[test]
#[cfg_attr(windows, ignore = "Wine cannot make symbolic links")]
fn an_entry_that_cannot_be_read_is_a_fault_and_the_guards_beside_it_still_run() {
    let folders = with_users_guard();
    link(&folders, "nowhere", "user/plugins/a/dangling");
    link(&folders, "user/plugins/a", "user/plugins/a/circle");
    #[cfg(unix)]
    let _socket = std::os::unix::net::UnixListener::bind(folders.path("user/plugins/a/socket")).unwrap();
    for cause in
        ["dangling: it is a symlink that leads nowhere", "circle: it is a symlink to", "socket: a plugin cannot"]
    {
        assert_load_fails(&folders, cause);
    }
    let plugins = folders.load();
    assert_eq!((statuses(&plugins), ordered().unwrap_err()), (vec![Broken], "guarded".into()));
}

#[test]
#[cfg_attr(windows, ignore = "Wine cannot make symbolic links")]
fn an_extension_that_is_a_dangling_link_or_lost_its_run_bit_fails_its_point() {
    let folders = with_users_guard();
    move_behind_a_link(&folders, USERS);
    rename(&folders, "moved", "away");
    let assert_refuses = |cause: &str| {
        assert_load_fails(&folders, cause);
        let _plugins = folders.load();
        assert!(ordered().unwrap_err().contains(cause));
    };
    assert_refuses("leads nowhere");

    fs::remove_file(folders.path(USERS)).unwrap();
    folders.write(&USERS.replace(".py", ".sh"), "exit 1");
    assert_refuses("no execute permission");
}

#[hookpoint::extensible(module = "till", first)]
fn open_drawer() -> Result<u8, String> {
    Ok(0)
}

#[test]
fn a_guard_that_does_not_load_refuses_even_after_the_first_return() {
    let registering =
        "import hookpoint\nhookpoint.register_callback('till::open_drawer/start', lambda key: None, guard=True)";
    for (path, source) in [
        ("_functions/till/open_drawer/start/_50_no.py", "def ("),
        ("_functions/till/open_drawer/start/_50_no.py", &guard()),
        ("register_callbacks.py", registering),
    ] {
        let folders = Folders::new();
        folders.write_printing("user/plugins/a/_functions/till/open_drawer/start/_10_answer", r#"{"return": 1}"#);
        folders.write(&format!("user/plugins/b/{path}"), source);
        let _plugins = folders.load();
        assert!(open_drawer().unwrap_err().contains("did not load"));
    }
}

#[test]
fn a_plugin_that_is_too_large_is_a_fault() {
    let folders = with_users_guard();
    fs::File::create(folders.path("user/plugins/a/data")).unwrap().set_len(257 << 20).unwrap();
    assert_load_fails(&folders, "256 MiB");
}

#[test]
#[cfg_attr(windows, ignore = "Wine cannot make symbolic links")]
fn a_plugin_that_is_a_dangling_link_is_a_fault() {
    let folders = with_users_guard();
    link(&folders, "nowhere", "user/plugins/b");
    assert_load_fails(&folders, "plugins/b: it is a symlink that leads nowhere");
}

#[test]
fn a_guard_that_does_not_load_or_names_what_the_host_renamed_is_a_fault() {
    let registering =
        |arguments: &str| format!("import hookpoint\nhookpoint.register_callback({arguments}, guard=True)");
    for (path, source, cause) in [
        ("register_callbacks.py", "def (".to_owned(), "SyntaxError"),
        ("register_callbacks.py", "import absent".to_owned(), "ModuleNotFoundError"),
        ("register_callbacks.py", registering("'shop::buy/start', lambda: None"), "no point `shop::buy`"),
        ("register_callbacks.py", registering("'buying', lambda: None"), "no short name `buying`"),
        ("register_callbacks.py", registering("'shop::order/start', lambda goods: None"), "no parameter `goods`"),
        ("register_callbacks.py", registering("'shop::order/start', lambda goods=(): None"), "no parameter `goods`"),
        ("_functions/shop/buy/start/_50_no.py", guard(), "no point `shop::buy`"),
    ] {
        let folders = with_users_guard();
        folders.write(&format!("user/plugins/b/{path}"), &source);
        assert_load_fails(&folders, cause);
    }
}

#[test]
fn a_misspelt_file_or_folder_is_a_fault_even_beside_what_loads() {
    for (path, cause) in [
        ("functions/shop/order/start/_50_b.py", "not under `_functions/`"),
        ("_fucntions/shop/order/start/_50_b.py", "not under `_functions/`"),
        ("shop/order/start/_50_b.py", "not under `_functions/`"),
        ("_functions/shop/order/strat/_50_b.py", "not directly in a `start` or `end` folder"),
        ("_functions/shop/order/start/50_b.py", "it needs a number"),
        ("register_callback.py", "name it `register_callbacks.py`"),
        ("register-callbacks.py", "name it `register_callbacks.py`"),
        ("register_callbacks.py.txt", "name it `register_callbacks.py`"),
    ] {
        let folders = with_users_guard();
        folders.write(&format!("user/plugins/a/{path}"), &guard());
        assert_load_fails(&folders, cause);
    }
    let folders = with_users_guard();
    for helper in ["functions/text.py", "migrations/_01_first.py", "callbacks.py"] {
        folders.write(&format!("user/plugins/a/{helper}"), "");
    }
    assert_eq!(statuses(&load_strictly(&folders)), [Loaded]);
    folders.write(&format!("user/plugins/a/{START}/compiled"), "\x7fELF");
    assert_load_fails(&folders, "as in `_50_compiled`");
}

#[test]
fn a_reload_that_leaves_a_fault_fails_but_a_change_to_one_plugin_does_not() {
    let folders = with_trusted_guard();
    folders.write("user/plugins/b/register_callbacks.py", "");
    let plugins = load_strictly(&folders);
    folders.write(PROJECTS, &(guard() + "\n"));
    assert!(plugins.reload().unwrap_err().to_string().contains("has changed"));

    plugins.disable("b").unwrap();
    trust(&plugins, "a");
    assert_eq!((plugins.reload(), ordered().unwrap_err()), (Ok(()), "guarded".into()));
}

#[test]
fn a_watched_plugin_that_breaks_keeps_its_guard_and_one_that_is_removed_is_announced() {
    let folders = with_users_guard();
    let plugins = load_strictly(&folders);
    plugins.watch().unwrap();
    // The second is for Wine, which cannot make symbolic links.
    let cause = if cfg!(unix) {
        link(&folders, "nowhere", "user/plugins/a/dangling");
        "leads nowhere"
    } else {
        folders.write("user/plugins/a/register_callback.py", "");
        "would never run"
    };
    folders.await_notices(1, cause);
    assert_eq!((plugins.faults().len(), ordered().unwrap_err()), (1, "guarded".into()));

    rename(&folders, "user/plugins/a", "away");
    folders.await_notices(1, "[a] its folder is gone, so it is unloaded, guards included");
    assert_eq!((plugins.faults().len(), ordered().unwrap()), (0, "linked".into()));
}

#[test]
fn a_projects_plugin_replaces_the_users_but_for_its_guards() {
    let folders = Folders::new();
    folders.write(USERS, &python("guard=True", "if 'knife' in items: raise hookpoint.Fail('guarded')"));
    folders.write(&format!("user/plugins/a/{START}/_60_add.py"), &appending("user"));
    folders.write(PROJECTS, &appending("project"));
    let plugins = load_strictly(&folders);
    trust(&plugins, "a");
    assert_eq!((statuses(&plugins), ordered().unwrap()), (vec![Shadowed, Loaded], "linked project".into()));
    assert_eq!(order(vec!["knife".into()], "ann").unwrap_err(), "guarded");
    assert!(plugins.list()[0].warnings()[0].ends_with("the user's guards still run"));

    drop(plugins);
    folders.write("user/plugins/a/register_callbacks.py", "def (");
    assert_load_fails(&folders, "SyntaxError");
}
