//! Builds in which linked guards could go missing.

#![cfg(target_os = "linux")]

use std::process::Command;

use crate::project::{Project, built, framework};

const HOST: &str = "#[hookpoint::extensible] pub fn delete() -> Result<(), String> { Ok(()) }";
const GUARD: &str =
    "#[hookpoint::extension(start = host::delete, guard)] fn refuse() -> Result<(), String> { Err(\"no\".into()) }";

#[test]
fn a_static_library_that_is_linked_whole_has_its_guards() {
    let project = Project::new("archive", &["archive"]);
    project.package("host", 2024, "");
    project.write("host/src/lib.rs", HOST);
    project.package("guard", 2024, "host.path = '../host'");
    project.write("guard/src/lib.rs", GUARD);
    project.package(
        "archive",
        2024,
        "host.path = '../host'\nguard.path = '../guard'\n[lib]\ncrate-type = ['staticlib']",
    );
    project.write(
        "archive/src/lib.rs",
        r#"use guard as _;
        #[unsafe(no_mangle)]
        extern "C" fn run() {
            match hookpoint::require_guard("host::delete", "refuse") {
                Ok(()) => println!("{:?}", host::delete()),
                Err(_) => println!("not started"),
            }
        }"#,
    );
    project.write("main.c", "void run(void); int main(void) { run(); }");
    project.succeeds("build");

    let run = |before: &[&str], after: &[&str]| {
        let program = project.path("program");
        let mut link = Command::new("cc");
        link.arg(project.path("main.c")).args(before).arg(built("libarchive.a")).args(after);
        let linked = link.args(["-lm", "-o"]).arg(&program).output().unwrap();
        assert!(linked.status.success(), "{}", String::from_utf8_lossy(&linked.stderr));
        String::from_utf8(Command::new(program).output().unwrap().stdout).unwrap()
    };
    assert_eq!(run(&["-Wl,--whole-archive"], &["-Wl,--no-whole-archive"]), "Err(\"no\")\n");
    assert_eq!(run(&[], &[]), "not started\n");
}

#[test]
fn a_point_whose_linked_entries_are_out_of_reach_does_not_run() {
    let project = Project::new("split", &["split"]);
    project.package("shared", 2024, "[lib]\ncrate-type = ['dylib']");
    project.write("shared/src/lib.rs", "pub use hookpoint;");
    project.package("split", 2024, "shared.path = '../shared'");
    let guard = GUARD.replace("host::", "");
    project.write(
        "split/src/main.rs",
        &format!("use shared as _; {HOST} {guard} fn main() {{ print!(\"{{:?}}\", delete()) }}"),
    );

    let error = project.fails("run -p split");
    assert!(error.contains("cannot find `split::delete` among the linked items"), "{error}");
    assert_eq!(project.succeeds("run -p split --features hookpoint/inventory"), "Err(\"no\")");
}

#[test]
fn cargo_refuses_two_copies_of_one_version() {
    let project = Project::new("copies", &["copies"]);
    let other = project.path("../other-checkout");
    std::fs::remove_file(&other).ok();
    std::os::unix::fs::symlink(framework().parent().unwrap(), &other).unwrap();
    project.package("copies", 2024, "library.path = '../library'");
    project.write("copies/src/lib.rs", "");
    let dependency = format!("hookpoint.path = {:?}", other.join("framework"));
    project.manifest("library", "name = 'library'\nedition = '2024'", &dependency);
    project.write("library/src/lib.rs", "");

    let error = project.fails("check");
    std::fs::remove_file(&other).unwrap();
    assert!(error.contains("links to the native library `hookpoint-"), "{error}");
}
