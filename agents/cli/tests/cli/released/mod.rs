//! What has been released, and must go on working. The lists and files are in `tests/released/`.

mod names;
mod rust_api;
mod stored;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs};

fn released(path: &str) -> PathBuf {
    crate::support::repository().join("tests/released").join(path)
}

/// Checks that `present` has every line of the list `name`, and no other. A list can only grow.
#[track_caller]
fn hold(name: &str, present: impl IntoIterator<Item = String>) {
    let listed = BTreeSet::from_iter(fs::read_to_string(released(name)).unwrap().lines().map(str::to_owned));
    let present = BTreeSet::from_iter(present);
    let lines = |lines: &mut dyn Iterator<Item = &String>| String::from_iter(lines.map(|line| format!("{line}\n")));

    let (gone, new) = (lines(&mut listed.difference(&present)), lines(&mut present.difference(&listed)));
    assert!(gone.is_empty(), "users may depend on these lines of {name}, so bring them back:\n{gone}");
    if env::var_os("ADD_TO_RELEASED").is_some() {
        return fs::write(released(name), lines(&mut present.iter())).unwrap();
    }
    assert!(new.is_empty(), "if these are to stay for good, add them to {name} with ADD_TO_RELEASED=1:\n{new}");
}
