//! The ready-made subcommand.

use std::io;

use clap::Parser;
use hookpoint::plugins::{Command, Console};

use crate::support::*;

#[derive(Parser)]
enum Shop {
    #[command(subcommand)]
    Plugins(Command),
}

struct User {
    types: Option<&'static str>,
    sees: String,
}

impl Console for User {
    fn print(&mut self, text: &str) -> io::Result<()> {
        self.sees += text;
        Ok(())
    }

    fn ask(&mut self, question: &str) -> io::Result<Option<String>> {
        self.sees += question;
        Ok(self.types.map(str::to_owned))
    }
}

fn run(folders: &Folders, arguments: &str, types: Option<&'static str>) -> Result<String, String> {
    let Shop::Plugins(command) = Shop::parse_from(["shop", "plugins"].into_iter().chain(arguments.split(' ')));
    let (mut user, builder) = (User { types, sees: String::new() }, folders.builder().command_name("shop plugins"));
    command.run_with(builder.fail_on_faults(), &mut user).map(|()| user.sees).map_err(|error| error.to_string())
}

#[test]
fn a_plugin_is_trusted_only_by_the_word_or_its_digest() {
    let folders = Folders::new();
    folders.write(&format!("project/plugins/a/{START}/_60_\u{9b}[2J\u{202e}.py"), &appending("x"));
    let status = || run(&folders, "list", None).unwrap().split_whitespace().nth(6).unwrap().to_owned();

    assert!(run(&folders, "trust a", None).unwrap_err().ends_with("the `--digest` from `shop plugins list`"));
    assert!(run(&folders, "trust a", Some("yes")).unwrap_err().ends_with("you did not type `trust`"));
    assert!(run(&folders, "trust a --digest 00", Some("trust")).unwrap_err().ends_with("do not have that digest"));
    assert_eq!(status(), "untrusted");

    let seen = run(&folders, "trust a", Some("trust\r")).unwrap();
    assert!(seen.contains(r"_60_\u{9b}[2J\u{202e}.py (") && seen.ends_with("Trusted `a`."), "{seen}");
    for (arguments, expected) in [("disable a", "disabled"), ("enable a", "loaded"), ("revoke a", "untrusted")] {
        run(&folders, arguments, None).unwrap();
        assert_eq!(status(), expected);
    }
    let listed: serde_json::Value = serde_json::from_str(&run(&folders, "list --json", None).unwrap()).unwrap();
    run(&folders, &format!("trust a --digest {}", listed[0]["digest"].as_str().unwrap()), None).unwrap();
    assert_eq!(status(), "loaded");
}

#[test]
fn list_shows_a_fault_that_would_stop_the_host() {
    let folders = Folders::new();
    assert_eq!(run(&folders, "list", None).unwrap(), "No plugins. Begin one with `shop plugins new NAME POINT`.");
    folders.write("user/plugins/a/register_callbacks.py", "(");
    let listed = run(&folders, "list", None).unwrap();
    assert!(listed.contains(" broken ") && listed.contains("register_callbacks.py:1: SyntaxError"), "{listed}");
}
