//! A host in a process of its own: one that is killed as it updates, and one whose user has configured git.

use std::process::Child;
use std::time::Duration;
use std::{env, thread};

use hookpoint::Plugins;

use super::*;

const USER_DIR: &str = "HOOKPOINT_TEST_USER_DIR";

/// Updates `stock`. It says when the files are fetched, since only what follows changes the user's folder.
#[test]
fn the_updating_process() {
    let Some(user_dir) = env::var_os(USER_DIR) else { return };
    let plugins = Plugins::builder().user_dir(user_dir).dormant().load().unwrap();
    let rev = env::var("REV").unwrap();
    let fetched = plugins.fetch_update(&plugins.list()[0], Some(&rev)).unwrap().unwrap();
    fs::write(plugins.list()[0].folder().join("../../fetched"), "").unwrap();
    plugins.add(&fetched).unwrap();
}

fn start_update(shared: &Shared, rev: &str, environment: &[(&str, &str)]) -> Child {
    let mut host = Command::new(env::current_exe().unwrap());
    host.args(["--exact", "sharing::killed::the_updating_process"]).stdout(Stdio::null());
    // A killed process leaves its temporary folder behind.
    host.envs(["TMPDIR", "TMP"].map(|name| (name, shared.folders.path("user"))));
    host.env(USER_DIR, shared.folders.path("user")).env("REV", rev).envs(environment.iter().copied()).spawn().unwrap()
}

/// The label of the plugin's version, having checked that all its files are of that version.
fn whole_version(shared: &Shared) -> String {
    let plugins = shared.folders.builder().dormant().load().unwrap();
    let [plugin] = &plugins.list()[..] else { panic!("{:?}", plugins.list()) };
    assert_eq!(plugin.digest(), plugin.origin().map(|origin| origin.digest()));
    assert_eq!(plugins.own_work_in(plugin), None);
    fs::read_to_string(plugin.folder().join("0.txt")).unwrap()
}

fn publish_many_files(shared: &Shared, label: &str) {
    (0..40).for_each(|number| shared.folders.write(&format!("stock/{number}.txt"), label));
    shared.publish(label);
}

#[test]
fn a_kill_at_any_moment_leaves_the_old_plugin_or_the_new() {
    let shared = Shared::new();
    publish_many_files(&shared, "old");
    publish_many_files(&shared, "new");
    shared.agree("add URL --rev old");
    let (fetched, mut killed) = (shared.folders.path("user/fetched"), 0);
    // Each kill comes later than the last, until one comes too late.
    for delay in (0..).map(|round| Duration::from_micros((300.0 * 1.5_f64.powi(round)) as u64)) {
        let other = if whole_version(&shared) == "old" { "new" } else { "old" };
        let mut host = start_update(&shared, other, &[]);
        while fs::remove_file(&fetched).is_err() {
            assert!(host.try_wait().unwrap().is_none_or(|status| status.success()));
            thread::sleep(Duration::from_micros(100));
        }
        thread::sleep(delay);
        let _ = host.kill();
        if host.wait().unwrap().success() {
            assert_eq!(whole_version(&shared), other);
            break;
        }
        killed += 1;
    }
    assert!(killed > 0);
    assert_eq!(shared.entries(), ["stock"]);
}

#[test]
fn a_plugin_that_a_killed_update_had_set_aside_still_runs() {
    let shared = Shared::new();
    shared.agree("add URL");
    let plugins = shared.folders.path("user/plugins");
    fs::rename(plugins.join("stock"), plugins.join(".stock.hookpoint-old")).unwrap();
    shared.folders.write(&format!("user/plugins/.stock.hookpoint-new/{CALLBACKS}"), "(");
    assert_eq!(shared.running(), "one");

    shared.publish("two");
    shared.agree("update");
    assert_eq!((shared.running(), shared.entries()), ("two".to_owned(), vec!["stock".to_owned()]));
}

#[test]
#[cfg_attr(windows, ignore = "its hook and filter are scripts for `sh`")]
fn no_hook_or_filter_runs_and_no_other_repository_is_touched() {
    let shared = Shared::new();
    shared.agree("add URL");
    shared.folders.write("stock/.gitattributes", "* filter=mark eol=crlf text");
    shared.publish("two");
    let script = format!("#!/bin/sh\ntouch '{}'\ncat\n", shared.folders.path("ran").display());
    for name in ["reference-transaction", "post-checkout", "mark"] {
        shared.folders.write(&format!("hooks/{name}"), &script);
    }
    let hooks = shared.folders.path("hooks").display().to_string();
    let config = format!("[core]\nhooksPath = {hooks}\n[filter \"mark\"]\nsmudge = '{hooks}/mark'\n");
    shared.folders.write("gitconfig", &config);

    let [config, elsewhere] = ["gitconfig", "elsewhere"].map(|name| shared.folders.path(name).display().to_string());
    let environment = [("GIT_CONFIG_GLOBAL", &*config), ("GIT_DIR", &elsewhere), ("GIT_OBJECT_DIRECTORY", &elsewhere)];
    assert!(start_update(&shared, "two", &environment).wait().unwrap().success());
    assert!(!shared.folders.path("ran").exists() && !shared.folders.path("elsewhere").exists());
    let added = fs::read_to_string(shared.folders.path(&format!("user/plugins/stock/{CALLBACKS}")));
    assert_eq!(added.unwrap(), source_of("two"));
}
