//! Every compile error, as its author sees it. `TRYBUILD=overwrite` rewrites the snapshots.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

#[test]
fn diagnostics() {
    // A tree is found from the manifest, and trybuild compiles under one of its own.
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("tests").join("trybuild/hookpoint-tests");
    fs::create_dir_all(&project).unwrap();
    fs::remove_file(project.join("trees")).ok();
    symlink(Path::new(env!("CARGO_MANIFEST_DIR")).join("ui/trees"), project.join("trees")).unwrap();

    trybuild::TestCases::new().compile_fail("ui/cases/*.rs");
}
