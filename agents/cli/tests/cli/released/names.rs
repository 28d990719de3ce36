//! The names that plugins, scripts and users' files refer to.

use std::fs;

use hookpoint::api;
// This links the agent's points.
use hookpoint_agent as _;
use serde_json::Value;

use super::lists::{hold, is_adding, released, usage};
use crate::support::{Run, Sandbox, repository};

fn output(sandbox: &Sandbox, arguments: &[&str]) -> String {
    Run::of(sandbox.command().args(arguments)).answer()
}

fn json(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    serde_json::from_str(&output(sandbox, arguments)).unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[test]
fn the_points() {
    let (path, present) = (released("points.txt"), api::snapshot("hookpoint_agent::*"));
    let listed = fs::read_to_string(&path).unwrap();
    assert_eq!(api::breaks_since(&listed).unwrap(), []);
    if is_adding() {
        return fs::write(path, present).unwrap();
    }
    assert!(listed == present, "if the changes to the points are to stay for good, record them with ADD_TO_RELEASED=1");
}

#[test]
fn the_manual_has_the_table_of_points() {
    let (path, table) = (repository().join("docs/agent/points.md"), ["plugins", "points", "--markdown"]);
    let (page, table) = (fs::read_to_string(&path).unwrap(), output(&Sandbox::new(), &table));
    let (before, _) = page.split_once(table.lines().next().unwrap()).unwrap();
    if is_adding() {
        return fs::write(path, format!("{before}{table}")).unwrap();
    }
    assert!(page.ends_with(&table), "write the table again with ADD_TO_RELEASED=1");
}

#[test]
fn the_built_in_extensions() {
    let mut lines = Vec::new();
    for point in json(&Sandbox::new(), &["points", "--json"]).as_array().unwrap() {
        let key = text(&point["key"]);
        lines.extend(point["extensions"].as_array().unwrap().iter().map(|it| {
            let guard = if it["guard"] == true { ", a guard" } else { "" };
            format!("{key} has {} {} {}{guard}", text(&it["phase"]), it["order"], text(&it["name"]))
        }));
    }
    hold("extensions.txt", lines);
}

#[test]
fn the_command_line() {
    let sandbox = Sandbox::new();
    hold("command-line.txt", usage("hookpoint", &|arguments| output(&sandbox, arguments), &[]));
}

#[test]
fn commands_settings_agents_tools_and_prompts() {
    let (sandbox, mut lines) = (Sandbox::new(), Vec::new());
    for (kind, command) in [("command", "/help"), ("setting", "/set"), ("agent", "/agent")] {
        let listed = output(&sandbox, &["-p", command]);
        let names = listed.lines().filter_map(|line| line.split_whitespace().find(|word| *word != "*"));
        lines.extend(names.map(|name| format!("{kind} {name}")));
    }
    sandbox.write(".hookpoint/skills/a/SKILL.md", "---\nname: a\ndescription: b\n---\n");
    let on_request = r#"{ name: "a", description: "b", system_prompt: "c", tools: ["agent_share_your_reasoning"] }"#;
    sandbox.write(".hookpoint/agents/a.json", on_request);
    let prompts = ["coding", "a"].map(|agent| json(&sandbox, &["prompt", "--json", "--agent", agent]));
    for tool in prompts.iter().flat_map(|prompt| prompt["tools"].as_array().unwrap()) {
        let (name, arguments) = (text(&tool["name"]), tool["parameters"]["properties"].as_object().unwrap());
        lines.push(format!("tool {name}"));
        lines.extend(arguments.keys().map(|argument| format!("tool {name} takes {argument}")));
    }
    for (kind, folder) in [("prompt", "extensions/prompts"), ("profile", "extensions/profiles")] {
        let entries = fs::read_dir(repository().join(folder)).unwrap();
        lines.extend(entries.map(|entry| format!("{kind} {}", entry.unwrap().file_name().display())));
    }
    hold("names.txt", lines);
}

#[test]
fn the_version_and_completions_are_printed() {
    let sandbox = Sandbox::new();
    assert_eq!(output(&sandbox, &["--version"]), format!("hookpoint {}\n", env!("CARGO_PKG_VERSION")));
    for shell in ["zsh", "fish"] {
        assert!(output(&sandbox, &["completions", shell]).contains("base-url"));
    }

    let press_tab = "COMP_WORDS=(hookpoint task di) COMP_CWORD=2; _hookpoint hookpoint di task; echo $COMPREPLY";
    let script = output(&sandbox, &["completions", "bash"]) + press_tab;
    assert_eq!(Run::of(std::process::Command::new("bash").args(["-c", &script])).answer(), "disable\n");
}
