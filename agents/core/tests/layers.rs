//! Each folder of `src/` imports only from the rows below its own, as `docs/architecture.md` shows.

use std::fs;
use std::path::Path;

/// From the bottom up.
const ROWS: [&[&str]; 5] = [
    &["types"],
    &["config"],
    &["model", "tool", "store"],
    &["builtin_tools", "roster", "mcp", "scheduler"],
    &["agent"],
];

fn row_of(layer: &str) -> Option<usize> {
    ROWS.iter().position(|row| row.contains(&layer))
}

/// The lines of a file that reach upward, sideways or through the crate's root. `depth` counts its modules.
fn offences<'a>(layer: &str, depth: usize, source: &'a str) -> Vec<&'a str> {
    let through_root = "super::".repeat(depth);
    let is_offence = |line: &&str| {
        // Links in docs name public paths, and so does a macro, with `$crate`.
        let code = line.split("//").next().unwrap().replace("$crate::", "");
        let mut targets = code.split("crate::").skip(1).map(|path| path.split([':', ';', ')']).next().unwrap());
        targets.any(|target| target != layer && row_of(target).is_none_or(|row| Some(row) >= row_of(layer)))
            || (code.starts_with("use ") && code.contains(&through_root))
    };
    source.lines().filter(is_offence).collect()
}

#[test]
fn no_import_points_upward() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut checked = 0;
    for entry in ignore::Walk::new(&src).map(Result::unwrap).filter(|entry| entry.path().is_file()) {
        let path = entry.path().strip_prefix(&src).unwrap();
        let layer = path.iter().next().unwrap().to_str().unwrap();
        if layer != "lib.rs" {
            assert!(row_of(layer).is_some(), "{} is in no layer", path.display());
            let (depth, source) =
                (entry.depth() - usize::from(path.ends_with("mod.rs")), fs::read_to_string(entry.path()));
            assert_eq!(offences(layer, depth, &source.unwrap()), [""; 0], "in {}", path.display());
            checked += 1;
        }
    }
    assert!(checked > 100);
}

#[test]
fn each_way_around_the_layers_is_seen() {
    for line in
        ["use crate::agent::Agent;", "use crate::store::Store;", "use crate::{Error};", "use super::super::Agent;"]
    {
        assert_eq!(offences("model", 2, line), [line]);
    }
    assert!(offences("model", 2, "use crate::types::Error;\nuse crate::model::wire;\n/// [`crate::Agent`]").is_empty());
}

#[test]
fn the_agents_packages_have_no_hidden_items_but_those_of_the_macros() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    let mut found = Vec::new();
    for folder in ["agents/cli/src", "agents/core/src", "agents/temporal", "extensions"] {
        let paths = ignore::Walk::new(repository.join(folder)).map(|entry| entry.unwrap().into_path());
        for path in paths.filter(|path| path.extension().is_some_and(|it| it == "rs")) {
            let source = fs::read_to_string(&path).unwrap().replace("$crate::__private", "");
            let hidden = source.lines().filter(|line| line.contains("doc(hidden)") || line.contains("__private"));
            found.extend(hidden.map(|line| format!("{}: {line}", path.strip_prefix(repository).unwrap().display())));
        }
    }
    assert_eq!(found, ["agents/core/src/lib.rs: #[doc(hidden)]", "agents/core/src/lib.rs: pub mod __private {"]);
}
