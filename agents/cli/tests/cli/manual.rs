//! The manual's examples and links. `tests/manual` compiles the Rust that stands by itself.
//!
//! Two pages have tests of their own for their code: the tutorial in `examples/tutorial`, and the annotated
//! expansion in `extensible-macros`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use crate::support::{Run, Sandbox, repository};

fn pages() -> Vec<(PathBuf, String)> {
    let folders = ["docs", "docs/agent", "docs/framework", "docs/plugins"].map(|it| repository().join(it));
    let entries = folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap()).map(|entry| entry.unwrap().path());
    let docs = entries.filter(|path| !folders.contains(path));
    let others = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "extensions/_functions/README.md"]
        .map(|it| repository().join(it));
    docs.chain(others).map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// For each block in one of `languages`: the path that follows the language, or nothing, and the code.
fn blocks(languages: &[&str]) -> Vec<(String, String)> {
    let mut blocks = Vec::new();
    let has_own_tests = |path: &Path| path.ends_with("tutorial.md") || path.ends_with("how-it-works.md");
    for (_, page) in pages().into_iter().filter(|(path, _)| !has_own_tests(path)) {
        let events = Vec::from_iter(Parser::new(&page));
        for pair in events.array_windows() {
            if let [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), Event::Text(code)] = pair {
                let (language, path) = info.split_once(' ').unwrap_or((info, ""));
                blocks.extend(languages.contains(&language).then(|| (path.to_owned(), code.to_string())));
            }
        }
    }
    assert!(!blocks.is_empty());
    blocks
}

#[test]
fn rust_that_needs_a_crate_around_it_is_a_file_of_an_example() {
    for (_, code) in blocks(&["rust,ignore"]) {
        let (comment, code) = code.split_once('\n').unwrap();
        let file = fs::read_to_string(repository().join(comment.strip_prefix("// ").expect(comment))).expect(comment);
        assert!(file.contains(code), "{comment} is now\n{file}");
    }
}

#[test]
fn each_of_the_users_files_is_read_without_a_fault() {
    let sandbox = Sandbox::new();
    for (path, code) in blocks(&["json", "json5", "lua", "markdown", "python", "toml"]) {
        assert!(!path.is_empty(), "name the file after the language, as in ```toml settings.toml:\n{code}");
        if path != "Cargo.toml" {
            sandbox.write(&format!("../home/.hookpoint/{path}"), &code);
        }
    }
    let mut check = sandbox.command();
    check.envs(["OPENAI_API_KEY", "WORK_KEY", "TEAM_TOKEN", "TRACKER_TOKEN"].map(|name| (name, "stand-in")));
    assert_eq!(Run::of(check.env("PATH", std::env::var_os("PATH").unwrap()).arg("check")).answer(), "No faults.\n");
}

#[test]
fn every_block_is_in_a_language_that_a_test_reads() {
    let known =
        "c rust rust,ignore rust,no_run rust,standalone_crate json json5 jsonl lua markdown python toml sh text";
    for (path, page) in pages() {
        for event in Parser::new(&page) {
            let Event::Start(Tag::CodeBlock(kind)) = event else { continue };
            let CodeBlockKind::Fenced(info) = kind else { panic!("{} has an indented block", path.display()) };
            let language = info.split(' ').next().unwrap();
            let is_compiled = !language.starts_with("rust") || language == "rust,ignore" || {
                let name = path.strip_prefix(repository()).unwrap().display();
                include_str!("../../../../tests/manual/lib.rs").contains(&format!("../../{name}"))
            };
            let is_read = known.split(' ').any(|it| it == language) || path.ends_with("tutorial.md");
            assert!(is_read && is_compiled, "no test reads the `{info}` block of {}", path.display());
        }
    }
}

#[test]
fn the_recording_plays() {
    for (_, recording) in blocks(&["jsonl"]) {
        let sandbox = Sandbox::new();
        sandbox.write("turns.jsonl", &recording);
        sandbox.write("README.md", "Hello");
        assert_eq!(Run::of(sandbox.command().args(["--model=replay/turns.jsonl", "-p", "Go"])).answer(), "Done.\n");
    }
}

#[test]
fn the_custom_agents_manifest_has_the_dependencies_of_its_example() {
    let names = |manifest: &str| {
        let section = manifest.split("[dependencies]\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
        BTreeSet::from_iter(section.map(|line| line.split([' ', '.']).next().unwrap().to_owned()))
    };
    let example = fs::read_to_string(repository().join("examples/custom-agent/Cargo.toml")).unwrap();
    let manifests = blocks(&["toml"]).into_iter().filter(|(path, _)| path == "Cargo.toml");
    let [shown] = &Vec::from_iter(manifests.map(|(_, code)| names(&code)))[..] else { panic!("there is one") };
    assert!(shown.is_superset(&names(&example)), "{shown:?}");
}

/// Most would ask a provider. Those that play a recording are run, and the rest only parsed.
#[test]
fn the_agent_takes_each_command_line() {
    let script = String::from_iter(blocks(&["sh"]).into_iter().map(|(_, code)| code)).replace("\\\n", "");
    let lines = script.lines().map(|line| line.replace("cargo run -p hookpoint-cli -- ", "hookpoint "));
    for line in lines.filter_map(|line| Some(line[line.find("hookpoint ")?..].to_owned())) {
        let (sandbox, is_run) = (Sandbox::new(), line.contains("replay/"));
        let line = line.split(" > ").next().unwrap();
        let help = if is_run { "" } else { "--help" };
        let mut shell = Command::new("/bin/sh");
        shell.args([
            "-c",
            &format!("hookpoint() {{ \"$0\" \"$@\" {help}; }}; {line}"),
            env!("CARGO_BIN_EXE_hookpoint"),
        ]);
        let printed = Run::of(shell.env_clear().env("HOME", sandbox.home()).current_dir(repository())).answer();
        assert!(printed.contains(if is_run { "120 characters" } else { "Usage:" }), "{line}: {printed}");
    }
}

fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let headings = text.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches(['#', ' ']));
    let anchor = |heading: &str| heading.to_lowercase().replace(' ', "-");
    headings.map(|heading| anchor(heading).replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")).collect()
}

#[test]
fn every_link_leads_somewhere() {
    for (path, page) in pages() {
        for event in Parser::new_ext(&page, Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url, .. }) = event else { continue };
            if dest_url.starts_with("https://") {
                continue;
            }
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let is_there = target.exists() && (anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor));
            assert!(is_there, "{}: {dest_url}", path.display());
        }
    }
}
