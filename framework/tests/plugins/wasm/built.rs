//! Modules that real compilers have built. These tests download those compilers, so they are ignored by default.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use super::*;
use crate::command::run_words;

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Runs one of the repository's scripts in `folder`, and returns its output.
fn script(name: &str, arguments: &[&str], folder: &Path) -> String {
    let mut command = Command::new(format!("{REPOSITORY}/scripts/{name}"));
    let output = command.args(arguments).current_dir(folder).stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success(), "{name} {arguments:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn write_test_guest(folders: &Folders) {
    let module = script("build-guest.sh", &["test-guest"], REPOSITORY.as_ref());
    folders.write_bytes(MODULE, &fs::read(module.trim()).unwrap());
}

#[test]
#[ignore = "it downloads a compiler for wasm32"]
fn a_rust_guard_that_misbehaves_refuses_its_call_and_the_next_call_starts_afresh() {
    let folders = Folders::new();
    write_test_guest(&folders);
    let _plugins = folders.default_builder().load().unwrap();
    for (from, cause) in [
        ("panic", "aborted: panicked at tests/guest/src/lib.rs:13:20: on purpose"),
        ("loop", "took longer than 10s"),
        ("recurse", "stack overflow"),
        ("hoard", "used more than 256 MiB of memory"),
    ] {
        assert_eq!([ordered().unwrap(), ordered().unwrap()], ["linked 1", "linked 2"]);
        let error = order(Vec::new(), from).unwrap_err();
        assert!(
            error.starts_with("plugin `a`: `misbehave` (tests/guest/src/lib.rs:11) ") && error.ends_with(cause),
            "{error}"
        );
    }
    assert_eq!(order(Vec::new(), "refuse").unwrap_err(), "refused");
    assert_eq!(folders.notices().last().unwrap(), "[a] failed: refused");
}

#[test]
#[ignore = "it downloads a compiler for wasm32"]
fn a_rust_module_reaches_its_host() {
    let folders = Folders::new();
    write_test_guest(&folders);
    let plugins = folders.default_builder().settings("a", json!({ "rate": 0.1 })).load().unwrap();
    assert_eq!(echo(json!("shop::order")).unwrap(), json!([{ "rate": 0.1 }, true, true]));
    assert_eq!(echo(json!(null)).unwrap()[1], false);
    assert_eq!(shipping(7), 7);
    assert!(plugins.faults()[0].contains("`grams` does not fit the type `bool`"), "{:?}", plugins.faults());
    drop(plugins);
    assert_eq!(overlapping(&folders, [1, 2, 4]), [Ok(1), Ok(2), Ok(4)]);
}

#[test]
#[ignore = "it installs a compiler for C"]
fn the_guard_in_c_on_the_interfaces_page_works() {
    let folders = Folders::new();
    let page = fs::read_to_string(format!("{REPOSITORY}/docs/plugins/interface.md")).unwrap();
    let block = |language: &str| page.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0;
    folders.write("user/plugins/a/guard.c", block("c"));
    script("toolchains.sh", &["clang", "sh", "-c", block("sh")], &folders.path("user/plugins/a"));
    let _plugins = folders.default_builder().sandboxed_only().load().unwrap();
    assert_eq!(order(Vec::new(), "mallory").unwrap_err(), "we do not serve Mallory");
    assert_eq!([order(Vec::new(), &"m".repeat(999)).unwrap(), order(Vec::new(), "ann").unwrap()], [["linked"]; 2]);
}

#[test]
#[ignore = "it downloads a compiler for wasm32"]
fn a_new_crate_passes_its_test_and_is_added_by_the_commands_that_are_printed() {
    let folders = Folders::new();
    let (root, before) = (folders.path(""), env::current_dir().unwrap());
    let run = |line: &str| {
        env::set_current_dir(&root).unwrap();
        let seen = run_words(folders.builder(), &Vec::from_iter(line.split(' ')), Some("trust"));
        env::set_current_dir(&before).unwrap();
        seen
    };
    let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("new-crates");
    fs::create_dir_all(&shared).unwrap();
    for (name, point) in [("first-one", "order"), ("two", "ordered"), ("three", "shipping"), ("four", "echo/end")] {
        let printed = run(&format!("new --rust {name} {point}")).unwrap();
        // The crates share what they build, and take the versions that this workspace has.
        symlink(&shared, folders.path(&format!("{name}/target"))).unwrap();
        fs::copy(format!("{REPOSITORY}/Cargo.lock"), folders.path(&format!("{name}/Cargo.lock"))).unwrap();

        let [.., build, add] = Vec::from_iter(printed.lines().map(str::trim))[..] else { panic!("{printed}") };
        let commands = format!("unset CARGO_TARGET_DIR; {build} -q && cd {name} && RUSTFLAGS=-Dwarnings cargo test -q");
        assert!(script("toolchains.sh", &["llvm", "sh", "-c", &commands], &root).contains("1 passed"));
        run(add.strip_prefix("shop plugins ").unwrap()).unwrap();
    }
    let plugins = folders.default_builder().load().unwrap();
    assert_eq!((ordered().unwrap(), shipping(3), echo(json!([1])).unwrap()), ("linked".into(), 3, json!([1])));
    assert_eq!((order(Vec::new(), "nobody").unwrap_err(), plugins.faults().len()), ("no customer".into(), 0));

    // A second extension joins the crate, whose sources then have one that their module lacks.
    fs::remove_file(folders.path("two/target")).unwrap();
    fs::copy(folders.path("user/plugins/two/extensions.wasm"), folders.path("two/extensions.wasm")).unwrap();
    run("add two --name with-sources").unwrap();
    assert!(run("new --rust two order").unwrap().contains("two/_functions/shop/order/start/_50_two.rs"));
    assert!(run("new --rust two order").unwrap_err().contains("exists"));
    assert!(run("update with-sources").unwrap_err().contains("start/_50_two.rs: it would never run"));
}
