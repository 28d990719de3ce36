//! `AGENTS.md`, `CLAUDE.md`, their imports, `.claude/rules/`, and the instructions of subfolders.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::plugins::{asking, run};
use crate::support::{Reply, Run, Sandbox, Server};

fn project(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, text) in files {
        sandbox.write(path, text);
    }
    sandbox
}

fn read(path: &str) -> Reply {
    Reply::tool_call("read_file", json!({ "file_path": path }))
}

#[test]
fn every_file_and_import_reaches_the_prompt_once() {
    let sandbox = project(&[
        ("AGENTS.md", "<agents>"),
        ("CLAUDE.md", "<claude> @AGENTS.md, @docs/style.md. Ask @alice about `@code.md`.\n\n```\n@code.md\n```"),
        ("CLAUDE.local.md", "<local>"),
        (".claude/CLAUDE.md", "<inner>"),
        (".claude/rules/deep/all.md", "---\ndescription: x\n---\n<rule>"),
        (".claude/rules/some.md", "---\npaths: src/**\n---\n<scoped>"),
        ("docs/style.md", "<style> @more.md"),
        ("docs/more.md", "<more> @style.md @../CLAUDE.md"),
        ("code.md", "<code>"),
    ]);
    let prompt = run(&sandbox, &["prompt"]).answer();
    for mark in ["<agents>", "<claude>", "<local>", "<inner>", "<rule>", "<style>", "<more>"] {
        assert_eq!(prompt.matches(mark).count(), 1, "{mark} in {prompt}");
    }
    assert!(!prompt.contains("<code>") && !prompt.contains("<scoped>"), "{prompt}");
    assert_eq!(run(&sandbox, &["check"]).stdout, "No faults.\n");
}

#[test]
fn an_import_stays_in_the_project_and_under_the_rules_and_one_that_is_left_out_is_named() {
    let imports = ["../home/out.md", "~/out.md", "link.md", ".env", "denied.md", "gone.md"];
    let sandbox = project(&[
        ("CLAUDE.md", &imports.map(|path| format!("@{path}")).join("\n")),
        ("../home/out.md", "LEAK"),
        (".env", "LEAK"),
        ("denied.md", "LEAK"),
        (".claude/rules/.keep", ""),
        (".claude/skills/a/.keep", ""),
    ]);
    let link = |target: &str, path: &str| symlink(target, sandbox.working_dir().join(path)).unwrap();
    link("../home/out.md", "link.md");
    link("../../.env", ".claude/rules/env.md");
    link("../../../home", ".claude/rules/shared");
    link("../../../.env", ".claude/skills/a/SKILL.md");
    let shown = run(&sandbox, &["--deny", "read(denied.md)", "prompt"]);
    assert!(shown.status == Some(0) && !shown.stdout.contains("LEAK"), "{shown:?}");
    for name in imports.iter().chain(&["rules/env.md", "rules/shared", "SKILL.md"]) {
        assert!(shown.stderr.contains(name), "{name} in {shown:?}");
    }
    assert!(run(&sandbox, &["check"]).stdout.contains("@~/out.md is left out: it is outside the project"));
}

#[test]
fn the_users_own_file_imports_from_anywhere_for_four_hops() {
    let sandbox = project(&[("../home/.hookpoint/AGENTS.md", "@~/1.md")]);
    for hop in 1..=5 {
        sandbox.write(&format!("../home/{hop}.md"), &format!("<{hop}> @{}.md", hop + 1));
    }
    let shown = run(&sandbox, &["prompt"]);
    assert!(shown.stdout.contains("<4>") && !shown.stdout.contains("<5>") && shown.stderr.contains("4 hops"));
}

#[test]
fn a_subfolders_instructions_come_once_when_the_model_works_there_and_again_after_a_summary() {
    let sandbox = project(&[
        ("web/AGENTS.md", "<web>"),
        ("web/src/a.tsx", ""),
        ("api/CLAUDE.md", "<api>"),
        ("vault/AGENTS.md", "<vault>"),
        ("vault/a", ""),
        ("top", ""),
        (".claude/rules/ts.md", "---\npaths:\n  - \"lib/**\"\n  - \"**/*.{ts,tsx}\"\n---\n<ts>"),
    ]);
    let listing = Reply::tool_call("shell", json!({ "command": "cd api && ls" }));
    let calls = [read("top"), read("web/src/a.tsx"), read("web/src/a.tsx"), listing, read("vault/a")];
    let later = [Reply::answer("Done."), Reply::answer("Summary."), read("web/src/a.tsx"), Reply::answer("Done.")];
    let server = Server::scripted(calls.into_iter().chain(later));
    for message in ["Go", "/compact", "Again"] {
        let flags = ["--session", "s", "--yes", "--deny", "read(vault/AGENTS.md)"];
        Run::of(asking(&sandbox, &server, message).args(flags)).answer();
    }
    let counts = |request: usize| {
        let body = server.requests()[request].body.to_string();
        ["<web>", "<ts>", "<api>", "<vault>"].map(|mark| body.matches(mark).count())
    };
    assert_eq!([1, 2, 5, 7, 8].map(counts), [[0; 4], [1, 1, 0, 0], [1, 1, 1, 0], [0; 4], [1, 1, 0, 0]]);
}
