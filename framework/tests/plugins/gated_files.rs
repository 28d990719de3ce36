//! A single file of the project behind the trust gate.

use std::fs;

use hookpoint::Plugins;
use hookpoint::plugins::Status::{Changed, Disabled, Loaded, Missing, Untrusted};

use crate::support::*;

const NAME: &str = "servers.json";
const FILE: &str = "project/servers.json";

fn load(folders: &Folders) -> Plugins {
    folders.builder().gated_file(NAME).load().unwrap()
}

#[test]
fn it_is_listed_trusted_disabled_and_revoked_like_a_plugin() {
    let folders = Folders::new();
    folders.write(FILE, "one");
    let plugins = load(&folders);
    let seen = || (statuses(&plugins), plugins.trusted_file(NAME));
    assert_eq!(seen(), (vec![Untrusted], None));

    let review = plugins.review(NAME).unwrap();
    let files = review.files().map(|file| (file.path(), file.bytes(), file.is_executable()));
    assert_eq!(Vec::from_iter(files), [(NAME, &b"one"[..], false)]);
    assert_eq!(plugins.list()[0].digest(), Some(review.digest()));
    plugins.trust(&review).unwrap();
    assert_eq!(seen(), (vec![Loaded], Some(b"one".to_vec())));

    plugins.disable(NAME).unwrap();
    assert_eq!(seen(), (vec![Disabled], None));
    plugins.enable(NAME).unwrap();
    assert_eq!(seen(), (vec![Loaded], Some(b"one".to_vec())));

    load(&folders).revoke(NAME).unwrap();
    assert_eq!(plugins.trusted_file(NAME), None);
}

#[test]
fn one_that_lies_elsewhere_is_known_by_its_own_name() {
    let folders = Folders::new();
    folders.write(FILE, "unrelated");
    folders.write("other/settings.json", "one");
    let plugins = folders.builder().gated_file_at(".other/settings.json", "../other/settings.json").load().unwrap();
    plugins.trust(&plugins.review(".other/settings.json").unwrap()).unwrap();
    assert_eq!(plugins.trusted_file(".other/settings.json"), Some(b"one".to_vec()));
    folders.write("other/settings.json", "two");
    assert_eq!(plugins.trusted_file(".other/settings.json"), None);
}

#[test]
fn only_the_reviewed_bytes_are_ever_returned() {
    let folders = Folders::new();
    folders.write(FILE, "shown");
    folders.write("project/other.json", "shown");
    let plugins = load(&folders);
    let review = plugins.review(NAME).unwrap();
    folders.write(FILE, "edited");
    plugins.trust(&review).unwrap();
    assert_eq!((statuses(&plugins), plugins.trusted_file(NAME)), (vec![Changed], None));

    folders.write(FILE, "shown");
    assert_eq!(plugins.trusted_file(NAME).unwrap(), b"shown");
    assert_eq!(plugins.trusted_file("other.json"), None);
}

#[test]
#[cfg_attr(windows, ignore = "Wine cannot make symbolic links")]
fn a_symlink_is_refused() {
    let folders = Folders::new();
    folders.write(FILE, "one");
    let plugins = load(&folders);
    trust(&plugins, NAME);
    fs::rename(folders.path(FILE), folders.path("moved")).unwrap();
    symlink(folders.path("moved"), folders.path(FILE)).unwrap();
    assert!(plugins.review(NAME).unwrap_err().to_string().ends_with("a symlink cannot be trusted"));
    assert_eq!(plugins.trusted_file(NAME), None);
}

#[test]
fn a_folder_and_a_huge_file_are_refused() {
    let folders = Folders::new();
    folders.write(FILE, "one");
    let plugins = load(&folders);
    trust(&plugins, NAME);
    let assert_refused = |cause| {
        assert!(plugins.review(NAME).unwrap_err().to_string().ends_with(cause));
        assert_eq!(plugins.trusted_file(NAME), None);
    };

    folders.write(FILE, &" ".repeat((1 << 20) + 1));
    assert_refused("it is larger than 1 MiB");

    fs::remove_file(folders.path(FILE)).unwrap();
    folders.write(&format!("{FILE}/{NAME}"), "one");
    assert_refused("it is not a regular file");
}

#[test]
fn a_plugin_of_its_name_shares_no_trust_with_it() {
    let folders = Folders::new();
    folders.write(FILE, "one");
    folders.write(&format!("project/plugins/{NAME}/{NAME}"), "one");
    trust(&folders.load(), NAME);
    assert_eq!(load(&folders).trusted_file(NAME), None);

    folders.write(&format!("project/plugins/{NAME}/{START}/_60_add.py"), &appending("borrowed"));
    let plugins = load(&folders);
    trust(&plugins, NAME);
    assert_eq!((statuses(&plugins), ordered().unwrap()), (vec![Loaded], "linked".into()));

    fs::remove_file(folders.path(FILE)).unwrap();
    plugins.reload().unwrap();
    assert_eq!((statuses(&plugins), ordered().unwrap()), (vec![Missing], "linked".into()));
}

#[test]
fn trust_covers_its_companions_and_says_so_if_it_was_given_without_them() {
    let folders = Folders::new();
    folders.write(FILE, "run.sh");
    trust(&load(&folders), NAME);
    let script = folders.path("project/run.sh");
    let find = move |_: &[u8]| script.exists().then(|| ("run.sh".to_owned(), script.clone())).into_iter().collect();
    let plugins = folders.builder().gated_file(NAME).gated_companions(NAME, find).load().unwrap();
    assert_eq!(statuses(&plugins), [Loaded]);

    folders.write("project/run.sh", "one");
    plugins.reload().unwrap();
    assert_eq!((statuses(&plugins), plugins.trusted_file(NAME)), (vec![Changed], None));
    assert!(plugins.list()[0].cause_of_change().unwrap().ends_with("(run.sh)"));
    assert_eq!(Vec::from_iter(plugins.review(NAME).unwrap().files().map(|file| file.path())), [NAME, "run.sh"]);

    trust(&plugins, NAME);
    assert_eq!(plugins.trusted_file(NAME).unwrap(), b"run.sh");
    folders.write("project/run.sh", "two");
    assert_eq!(plugins.trusted_file(NAME), None);
}

#[test]
fn the_trusted_version_is_known_until_trust_is_revoked() {
    let folders = Folders::new();
    folders.write(FILE, "one");
    let plugins = load(&folders);
    assert_eq!(plugins.last_trusted_file(NAME), None);
    trust(&plugins, NAME);
    fs::remove_file(folders.path(FILE)).unwrap();
    assert_eq!(plugins.last_trusted_file(NAME).unwrap(), b"one");
    plugins.revoke(NAME).unwrap();
    assert_eq!((statuses(&plugins), plugins.last_trusted_file(NAME)), (vec![], None));
}

#[test]
fn one_in_a_subfolder_is_no_missing_plugin_in_a_run_that_does_not_gate_it() {
    let folders = Folders::new();
    folders.write("project/app/servers.json", "one");
    trust(&folders.builder().gated_file("app/servers.json").load().unwrap(), "app/servers.json");
    assert_eq!(statuses(&load(&folders)), []);
}
