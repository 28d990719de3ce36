//! Each module of the framework and of the macros imports only from the rows below its own, as `docs/architecture.md`
//! shows.

use std::fs;
use std::path::{Path, PathBuf};

/// Rows of top-level modules, from the bottom up.
type Rows = &'static [&'static [&'static str]];

const FRAMEWORK: Rows = &[
    &["data"],
    &["arguments", "call"],
    &["chain"],
    &["dispatch"],
    &["around", "control"],
    &["expansion"],
    &["dynamic"],
    &["api", "plugins", "macros"],
];

const MACROS: Rows = &[
    &["names", "phase", "syntax"],
    &["options"],
    &["model", "tree"],
    &["point", "extension", "reexport"],
    &["manual"],
];

struct Source {
    /// The path below `src`, with `/` on every platform.
    path: String,
    text: String,
}

impl Source {
    fn module(&self) -> &str {
        self.path.split(['/', '.']).next().unwrap()
    }

    /// The lines that reach upward, sideways or through the crate's root.
    fn offences(&self, rows: Rows) -> Vec<&str> {
        let row_of = |module: &str| rows.iter().position(|row| row.contains(&module));
        let own_row = row_of(self.module()).unwrap_or_else(|| panic!("{} is in no layer", self.path));
        let is_allowed = |target: &str| target == self.module() || row_of(target).is_some_and(|row| row < own_row);
        self.lines_that_import(is_allowed)
    }

    /// The lines that name a top-level module which `is_allowed` refuses.
    fn lines_that_import(&self, is_allowed: impl Fn(&str) -> bool) -> Vec<&str> {
        let depth = self.path.split('/').count() - usize::from(self.path.ends_with("/mod.rs"));
        let through_root = format!("use {}", "super::".repeat(depth));
        let is_offence = |line: &&str| {
            // Links in docs name public paths, and so does a macro, with `$crate`. Quoted code is the user's.
            let code = line.split("//").next().unwrap().replace("$crate::", "");
            let mut targets = code.split("crate::").skip(1).flat_map(targets_of);
            code.starts_with(&through_root) || (!code.contains("quote!") && !targets.all(&is_allowed))
        };
        self.text.lines().filter(is_offence).collect()
    }
}

/// The top-level modules that a path names, given its text after `crate::`.
fn targets_of(path: &str) -> Vec<&str> {
    fn first_word(text: &str) -> &str {
        text.trim().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
    }

    match path.strip_prefix('{') {
        Some(group) => group.split(',').map(first_word).collect(),
        None => vec![first_word(path)],
    }
}

/// Every Rust file of a package but `lib.rs`, which stands above all rows.
fn sources(package: &str) -> Vec<Source> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(package).join("src");
    let mut open: Vec<PathBuf> = vec![src.clone()];
    let mut found = Vec::new();
    while let Some(path) = open.pop() {
        if path.is_dir() {
            open.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") && path != src.join("lib.rs") {
            let text = fs::read_to_string(&path).unwrap();
            found.push(Source { path: path.strip_prefix(&src).unwrap().to_str().unwrap().replace('\\', "/"), text });
        }
    }
    assert!(found.len() > 40);
    found
}

#[test]
fn no_import_points_upward() {
    for (package, rows) in [("framework", FRAMEWORK), ("extensible-macros", MACROS)] {
        for source in sources(package) {
            assert_eq!(source.offences(rows), [""; 0], "in {package}/src/{}", source.path);
        }
    }
}

#[test]
fn plugins_reach_the_rest_through_one_module() {
    for source in sources("framework") {
        if source.module() == "plugins" && source.path != "plugins/base.rs" {
            assert_eq!(source.lines_that_import(|target| target == "plugins"), [""; 0], "in {}", source.path);
        }
    }
}

#[test]
fn each_way_around_the_layers_is_seen() {
    let in_around = |text: &str| Source { path: "around/now.rs".to_owned(), text: text.to_owned() };
    for line in [
        "use crate::dynamic::Step;",
        "use crate::control::Scope;",
        "use crate::Call;",
        "use crate::{data, plugins};",
        "use super::super::Call;",
        "    let step = crate::dynamic::step();",
    ] {
        assert_eq!(in_around(line).offences(FRAMEWORK), [line]);
    }
    let allowed = "use crate::data::Phase;\nuse crate::around::polling;\nuse super::later;\n/// [`crate::Plugins`]";
    assert_eq!(in_around(allowed).offences(FRAMEWORK), [""; 0]);
}
