//! Trees, and linking across crates.

use crate::project::{BUILD_SCRIPT, Project};

const HOST: &str = "#[hookpoint::extensible] pub fn event(_seen: &mut Vec<&'static str>) {}";
const TREE: &str = "hookpoint::extensions!(\"_functions\");";

fn pushing(label: &str) -> String {
    format!("#[hookpoint::extension]\nfn push(seen: &mut Vec<&str>) {{\n    seen.push({label:?});\n}}\n")
}

fn main_that_calls(point: &str) -> String {
    format!("fn main() {{ let mut seen = Vec::new(); {point}(&mut seen); print!(\"{{}}\", seen.join(\" \")); }}")
}

#[test]
fn three_crates_keep_their_order_in_debug_and_under_fat_lto_as_files_come_and_go() {
    let project = Project::new("three", &["three"]);
    project.package("host", 2024, "");
    project.write("host/src/lib.rs", HOST);

    project.package("tree", 2024, "host.path = '../host'");
    project.write("tree/src/lib.rs", TREE);
    project.write("tree/build.rs", BUILD_SCRIPT);
    for (file, label) in [("start/_100_a", "100"), ("start/_9_z", "9"), ("start/_10_m", "10m"), ("end/_1_a", "end")] {
        project.write(&format!("tree/_functions/host/event/{file}.rs"), &pushing(label));
    }

    project.package("three", 2024, "host.path = '../host'\ntree.path = '../tree'");
    let in_binary = "
        #[hookpoint::extension(start = host::event, order = 10)] fn z(seen: &mut Vec<&str>) { seen.push(\"10z\") }
        #[hookpoint::extension(start = host::event, order = 10)] fn a(seen: &mut Vec<&str>) { seen.push(\"10a\") }";
    project.write("three/src/main.rs", &format!("use tree as _; {in_binary} {}", main_that_calls("host::event")));

    assert_eq!(project.succeeds("run"), "9 10a 10m 10z 100 end");
    assert_eq!(project.succeeds("run --release"), "9 10a 10m 10z 100 end");

    project.write("tree/_functions/host/event/start/_50_new.rs", &pushing("new"));
    assert_eq!(project.succeeds("run"), "9 10a 10m 10z new 100 end");

    project.remove("tree/_functions/host/event/start/_9_z.rs");
    assert_eq!(project.succeeds("run"), "10a 10m 10z new 100 end");
}

#[test]
fn files_are_taken_as_people_save_them_and_strays_are_ignored() {
    let project = Project::new("saved as café", &["saved"]);
    project.package("saved", 2024, "");
    project.write("saved/build.rs", BUILD_SCRIPT);
    project.write("saved/src/main.rs", &format!("{HOST} {TREE} {}", main_that_calls("event")));
    let leaf = "saved/_functions/saved/event/start";
    project.write(&format!("{leaf}/_010_windows.rs"), &format!("\u{feff}\n\n{}", pushing("bom")).replace('\n', "\r\n"));
    project.write(&format!("{leaf}/_20_Shouted.RS"), &pushing("case"));
    project.write(&format!("{leaf}/_30_elsewhere.rs"), &format!("#![cfg(false)]\n{}", pushing("off")));
    project.write(&format!("{leaf}/_40_elsewhere_too.rs"), &format!("#[cfg(false)]\n{}", pushing("off")));
    for stray in [
        ".#_10_lock.rs",
        "_10_backup.rs~",
        "_10_backup.rs.orig",
        "_10_query.sql",
        "README.md",
        ".git/_10_hidden.rs",
        "notes/todo.txt",
    ] {
        project.write(&format!("{leaf}/{stray}"), "not Rust");
    }

    assert_eq!(project.succeeds("run"), "bom case");
}

#[test]
fn a_binarys_tree_reaches_its_own_points_and_its_librarys() {
    let project = Project::new("both", &["both"]);
    project.package("both", 2024, "");
    project.write("both/build.rs", BUILD_SCRIPT);
    project.write("both/src/lib.rs", HOST);
    let own = "mod run { #[hookpoint::extensible] pub fn all(seen: &mut Vec<&'static str>) { both::event(seen) } }";
    project.write("both/src/main.rs", &format!("{own} {TREE} {}", main_that_calls("run::all")));
    project.write("both/_functions/both/event/start/_10_a.rs", &pushing("library"));
    project.write("both/_functions/both/run/all/end/_10_a.rs", &pushing("binary"));

    assert_eq!(project.succeeds("run"), "library binary");
}

#[test]
fn a_profile_is_active_only_in_its_scopes_and_replaces_all_but_guards() {
    let project = Project::new("profiles", &["profiles"]);
    project.package("profiles", 2024, "");
    project.write("profiles/build.rs", "fn main() {}");
    let guard = |label| {
        format!("#[hookpoint::extension(guard)] fn guard(seen: &[&str]) {{ print!(\"{label}{{}} \", seen.len()) }}")
    };
    for (tree, file, source) in [
        ("_functions", "_10_price", pushing("retail")),
        ("_functions", "_20_wrap", pushing("wrap")),
        ("_functions", "_50_check", guard("guard")),
        ("wholesale", "_30_price", pushing("wholesale")),
        ("wholesale", "_50_check", pushing("extra")),
    ] {
        project.write(&format!("profiles/{tree}/profiles/event/start/{file}.rs"), &source);
    }
    let main = r#"
        hookpoint::extensions!("wholesale", profile = "wholesale");
        fn call() { let mut seen = Vec::new(); event(&mut seen); println!("{}", seen.join(" ")); }
        fn main() {
            let wholesale = hookpoint::Scope::builder().profile("wholesale").build().unwrap();
            call();
            wholesale.run(call);
            hookpoint::Scope::builder().disable("profiles::event", "price").build().unwrap().run(|| wholesale.run(call));
        }"#;
    project.write("profiles/src/main.rs", &format!("{HOST} {TREE} {main}"));

    assert_eq!(project.succeeds("run"), "guard2 retail wrap\nguard3 wrap wholesale extra\nguard2 wrap extra\n");
}

#[test]
fn a_tree_without_a_build_script_is_refused_with_the_script_to_write() {
    let project = Project::new("unwatched", &["unwatched"]);
    project.package("unwatched", 2024, "");
    project.write("unwatched/src/lib.rs", &format!("{HOST} {TREE}"));
    project.write("unwatched/_functions/unwatched/event/start/_10_a.rs", &pushing("a"));

    let error = project.fails("check");
    assert!(error.contains(r#"fn main() { println!("cargo::rerun-if-changed=_functions"); }"#), "{error}");
}
