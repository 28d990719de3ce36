//! The lists in `tests/released/`, which only grow.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs};

pub fn released(path: &str) -> PathBuf {
    crate::support::repository().join("tests/released").join(path)
}

pub fn is_adding() -> bool {
    env::var_os("ADD_TO_RELEASED").is_some()
}

/// Checks that `present` has every line of the list `name`, and no other. A list can only grow.
#[track_caller]
pub fn hold(name: &str, present: impl IntoIterator<Item = String>) {
    let listed = BTreeSet::from_iter(fs::read_to_string(released(name)).unwrap().lines().map(str::to_owned));
    let present = BTreeSet::from_iter(present);
    let lines = |lines: &mut dyn Iterator<Item = &String>| String::from_iter(lines.map(|line| format!("{line}\n")));

    let (gone, new) = (lines(&mut listed.difference(&present)), lines(&mut present.difference(&listed)));
    assert!(gone.is_empty(), "users may depend on these lines of {name}, so bring them back:\n{gone}");
    if is_adding() {
        return fs::write(released(name), lines(&mut present.iter())).unwrap();
    }
    assert!(new.is_empty(), "if these are to stay for good, add them to {name} with ADD_TO_RELEASED=1:\n{new}");
}

/// A line for the command, and for each of its options and arguments, and the same for its subcommands.
pub fn usage(program: &str, output: &dyn Fn(&[&str]) -> String, words: &[&str]) -> Vec<String> {
    let (command, help) = ([&[program], words].concat().join(" "), output(&[words, &["-h"]].concat()));
    let (mut lines, mut heading) = (vec![command.clone()], "");
    for line in help.lines() {
        let entry = line.trim_start().split("  ").next().unwrap();
        match (line.starts_with(' '), heading) {
            (false, _) => heading = line,
            (true, "Commands:") if entry != "help" => lines.extend(usage(program, output, &[words, &[entry]].concat())),
            (true, "Options:" | "Arguments:") => {
                lines.push(format!("{command} {entry}"));
                // An option may gain a short form later.
                lines.extend(
                    entry
                        .split_once(", --")
                        .map(|(_, long)| format!("{command} --{long}"))
                        .filter(|line| !line.ends_with("--help")),
                );
            }
            _ => {}
        }
    }
    lines
}
