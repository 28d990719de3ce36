//! Adding, updating and removing plugins, with a real git.

mod killed;
mod refusals;

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use hookpoint::plugins::Status;

use crate::command::run_words;
use crate::support::*;

const CALLBACKS: &str = "register_callbacks.py";

fn source_of(label: &str) -> String {
    format!(
        "import hookpoint\nhookpoint.register_callback('shop::order/start', lambda items: items.append('{label}'))\n"
    )
}

/// A repository called `stock`, beside the user's and the project's folders.
struct Shared {
    folders: Folders,
}

impl Shared {
    fn new() -> Self {
        let shared = Self { folders: Folders::new() };
        shared.folders.write("stock/.gitignore", "");
        shared.git(&["init", "--quiet"], "");
        shared.publish("one");
        shared
    }

    fn git(&self, arguments: &[&str], input: &str) -> String {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false"]);
        git.args(arguments).current_dir(self.folders.path("stock")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = git.env("HOME", self.folders.path("home")).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "git {arguments:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Commits a version that appends `label`, tags it, and returns the commit.
    fn publish(&self, label: &str) -> String {
        self.folders.write(&format!("stock/{CALLBACKS}"), &source_of(label));
        self.git(&["add", "--all"], "");
        self.commit();
        self.git(&["tag", label], "");
        self.git(&["rev-parse", "HEAD"], "")
    }

    fn commit(&self) {
        self.git(&["commit", "--quiet", "--message=change"], "");
    }

    fn location(&self) -> String {
        self.folders.path("stock").to_str().unwrap().to_owned()
    }

    fn url(&self) -> String {
        let path = self.location().replace('\\', "/").replace(' ', "%20");
        format!("file:///{}", path.trim_start_matches('/'))
    }

    /// Runs a command, in which `URL` and `FOLDER` stand for the repository.
    fn run(&self, line: &str, types: Option<&'static str>) -> Result<String, String> {
        let (url, folder) = (self.url(), self.location());
        let words = line.split(' ').map(|word| match word {
            "URL" => &url,
            "FOLDER" => &folder,
            other => other,
        });
        run_words(self.folders.builder(), &Vec::from_iter(words), types)
    }

    #[track_caller]
    fn agree(&self, line: &str) -> String {
        self.run(line, Some("trust")).unwrap()
    }

    /// What the plugins add to an order.
    #[track_caller]
    fn running(&self) -> String {
        let _plugins = self.folders.default_builder().load().unwrap();
        ordered().unwrap().replace("linked", "").trim().to_owned()
    }

    /// All that is in the user's folder of plugins, hidden names included.
    fn entries(&self) -> Vec<String> {
        let entries = fs::read_dir(self.folders.path("user/plugins")).into_iter().flatten();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }
}

#[test]
fn a_plugin_is_added_updated_and_removed() {
    let shared = Shared::new();
    shared.folders.write("stock/hookpoint.toml", "description = 'Keeps stock'\nversion = '1.0'");
    let commit = shared.publish("two");
    let seen = shared.agree("add URL");
    for expected in [&commit, "Keeps stock", "register_callbacks.py (", "This is no sandbox", "Added `stock`."] {
        assert!(seen.contains(expected), "{seen}");
    }
    assert_eq!(shared.running(), "two");
    let listed = shared.run("list", None).unwrap();
    let details = format!("`stock`: version 1.0; Keeps stock; from {}, commit {commit}", shared.url());
    assert!(listed.ends_with(&details), "{listed}");
    assert_eq!(shared.run("update", None).unwrap(), "`stock` is up to date.");

    shared.folders.write("stock/notes.txt", "line\r\n");
    shared.publish("three");
    let seen = shared.agree("update");
    assert!(seen.contains("Changes\n  added notes.txt\n  changed register_callbacks.py\n"), "{seen}");
    assert_eq!((shared.running(), shared.entries()), ("three".to_owned(), vec!["stock".to_owned()]));
    assert_eq!(fs::read(shared.folders.path("user/plugins/stock/notes.txt")).unwrap(), b"line\r\n");

    shared.folders.write("user/plugin_data/user/stock/count", "3");
    shared.folders.write("user/plugin_environments/user/stock/environment-1/package.py", "");
    shared.run("disable stock", None).unwrap();
    assert_eq!(shared.run("remove stock", None).unwrap(), "Removed `stock`.");
    assert!(shared.entries().is_empty() && !shared.folders.path("user/plugin_environments/user/stock").exists());
    assert!(shared.folders.path("user/plugin_data/user/stock/count").exists());
    shared.agree("add URL");
    assert_eq!(shared.running(), "three");
}

#[test]
fn nothing_changes_without_the_word_or_the_digest() {
    let shared = Shared::new();
    let digest_in = |seen: &str| seen.rsplit(' ').next().unwrap().trim_end_matches('`').to_owned();
    let seen = shared.run("add URL", None).unwrap_err();
    assert!(seen.contains("register_callbacks.py (") && seen.contains("there is no terminal"), "{seen}");
    assert!(shared.run("add URL", Some("yes")).unwrap_err().ends_with("you did not type `trust`"));
    assert!(shared.run("add URL --digest 00", Some("trust")).unwrap_err().ends_with("do not have that digest"));
    assert!(!shared.folders.path("user").exists());
    shared.run(&format!("add URL --digest {}", digest_in(&seen)), None).unwrap();

    shared.publish("two");
    let seen = shared.run("update stock", None).unwrap_err();
    assert_eq!(shared.running(), "one");
    shared.run(&format!("update --digest 00 --digest {}", digest_in(&seen)), None).unwrap();
    assert_eq!(shared.running(), "two");
}

#[test]
fn a_revision_stays_until_another_is_given() {
    let shared = Shared::new();
    let second = shared.publish("two");
    shared.publish("three");
    shared.agree("add FOLDER --rev one --name pinned");
    assert_eq!(shared.run("update", None).unwrap(), "`pinned` is up to date.");
    assert_eq!(shared.running(), "one");
    shared.agree(&format!("update pinned --rev {}", &second[..10]));
    assert_eq!(shared.run("update", None).unwrap(), "`pinned` is up to date.");
    assert_eq!(shared.running(), "two");
}

#[test]
fn a_folder_is_copied_as_it_is_and_a_path_names_the_plugin() {
    let shared = Shared::new();
    shared.folders.write(&format!("stock/more/tax/{CALLBACKS}"), &source_of("tax"));
    shared.agree("add FOLDER --path ./more/tax/");
    assert_eq!((shared.running(), shared.entries()), ("tax".to_owned(), vec!["tax".to_owned()]));
    shared.publish("two");
    shared.agree("add URL --path more/tax --name duty");
    shared.folders.write(&format!("stock/more/tax/{CALLBACKS}"), &source_of("more"));
    assert!(shared.agree("update").starts_with("`duty` is up to date."));
    assert_eq!(shared.running(), "tax more");
}

#[test]
fn a_projects_plugin_is_trusted_as_it_is_added_and_revoked_as_it_is_removed() {
    let shared = Shared::new();
    shared.agree("add URL --project");
    shared.publish("two");
    shared.agree("add URL");
    assert_eq!(statuses(&shared.folders.load()), [Status::Shadowed, Status::Loaded]);
    assert_eq!(shared.running(), "one");
    shared.agree("update stock");
    assert_eq!(shared.running(), "two");
    shared.run("remove stock --project", None).unwrap();
    assert_eq!(statuses(&shared.folders.load()), [Status::Loaded]);
    assert!(!shared.folders.path("project/plugins/stock").exists());
}

#[test]
fn the_users_own_work_is_not_lost() {
    let shared = Shared::new();
    shared.agree("add URL");
    shared.publish("two");
    for (path, cause) in [("mine.txt", "it was added"), ("deep/.env", "it was added: it now has .env")] {
        let path = format!("user/plugins/stock/{path}");
        shared.folders.write(&path, "mine");
        let error = shared.run("update", Some("trust")).unwrap_err();
        assert_eq!(error, format!("`stock` was not updated: it has changed since {cause}"));
        assert!(shared.run("remove stock", None).unwrap_err().ends_with("Pass `--yes` to delete it"));
        fs::remove_file(shared.folders.path(&path)).unwrap();
    }

    // The change may also come while the user reads the review.
    let plugins = shared.folders.load();
    let fetched = plugins.fetch_update(&plugins.list()[0], None).unwrap().unwrap();
    shared.folders.write("user/plugins/stock/mine.txt", "mine");
    assert!(plugins.add(&fetched).is_err());
    drop(plugins);
    assert_eq!((shared.running(), shared.entries()), ("one".to_owned(), vec!["stock".to_owned()]));
    assert!(shared.run("list", None).unwrap().ends_with(", and changed since"));

    shared.folders.write(&format!("user/plugins/own/{CALLBACKS}"), "");
    assert_eq!(shared.run("update own", None).unwrap_err(), "`own` was not updated: it was not brought by `add`");
    assert!(shared.run("remove own", Some("yes")).unwrap_err().ends_with("you did not type `remove`"));
    shared.run("remove own", Some("remove")).unwrap();
    shared.run("remove stock --yes", None).unwrap();
    assert_eq!(shared.entries(), [""; 0]);
}

#[test]
#[cfg_attr(windows, ignore = "Wine cannot make symlinks")]
fn removing_a_link_keeps_what_it_leads_to() {
    let shared = Shared::new();
    fs::create_dir_all(shared.folders.path("user/plugins")).unwrap();
    symlink(shared.folders.path("stock"), shared.folders.path("user/plugins/linked")).unwrap();
    shared.run("remove linked --yes", None).unwrap();
    assert!(shared.entries().is_empty() && shared.folders.path(&format!("stock/{CALLBACKS}")).exists());
}
