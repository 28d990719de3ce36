//! The public items of the workspace's packages, as rustdoc sees them.

use std::env;
use std::path::Path;
use std::process::Command;

use super::lists::hold;
use crate::support::repository;

const CRATES: &[&str] =
    &["extensible_macros", "hookpoint", "hookpoint_agent", "hookpoint_cli", "hookpoint_extensions", "hookpoint_guest"];
/// Unstable, or of no use to a caller.
const UNPROMISED_TRAITS: &[&str] = &["Freeze", "StructuralPartialEq", "UnsafeUnpin", "UnwindSafe", "Unpin"];

#[test]
#[ignore = "needs the rustdoc of Rust 1.95, and takes a build"]
fn the_public_rust_api() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["doc", "--quiet", "--locked", "--no-deps", "--lib", "--features=hookpoint/tracing"]);
    cargo.args(CRATES.iter().map(|name| format!("--package={}", name.replace('_', "-"))));
    // These describe the package under test. `ring` watches them, so they would make cargo rebuild it.
    for (name, _) in env::vars().filter(|(name, _)| name.starts_with("CARGO_PKG_") || name == "CARGO_MANIFEST_DIR") {
        cargo.env_remove(name);
    }
    cargo.env("RUSTDOCFLAGS", "-D warnings");
    assert!(cargo.env("RUSTDOC", repository().join("scripts/rustdoc-json.sh")).status().unwrap().success());

    for name in CRATES {
        let json = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("doc").join(format!("{name}.json"));
        let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build().unwrap();
        let is_promised = |line: &String| {
            let is_of = |name| line.contains(&format!("{name} for "));
            // A type may gain a trait, and the methods of a derived one follow from its `impl` line.
            let is_implied = [" !core::", "::fmt(", "::clone(", "::eq(", "::serialize<", "::deserialize<", "::hash<"];
            !UNPROMISED_TRAITS.iter().any(is_of) && !is_implied.iter().any(|part| line.contains(part))
        };
        let lines = api.items().map(ToString::to_string).filter(is_promised);
        let lines = lines.map(|line| if *name == "hookpoint" { line } else { without_framework_modules(&line) });
        hold(&format!("api/{name}.txt"), lines);
    }
}

/// rustdoc names another crate's item by the module that defines it, which is private and free to move.
fn without_framework_modules(line: &str) -> String {
    let parts = line.split("hookpoint::").enumerate().map(|(index, part)| match index {
        0 => part,
        _ => part.trim_start_matches(|letter: char| letter.is_lowercase() || "_:".contains(letter)),
    });
    Vec::from_iter(parts).join("hookpoint::")
}
