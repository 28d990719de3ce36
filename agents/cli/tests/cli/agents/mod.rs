//! Agent files, the built-in agents, sub-agents and skills.

mod files;
mod skills;
mod sub_agents;

use serde_json::{Value, json};

use crate::support::{Reply, Run, Sandbox, Server};

const USER: &str = "../home/.hookpoint";

/// An agent file with the required fields, plus those of `more`.
fn agent(name: &str, more: Value) -> String {
    let mut file = json!({ "name": name, "description": "d", "system_prompt": format!("I am {name}."), "tools": [] });
    file.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    file.to_string()
}

fn run(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    Run::of(sandbox.command().args(arguments))
}

/// The system prompt and the names of the tools.
#[track_caller]
fn prompt_of(sandbox: &Sandbox, name: &str) -> (String, Vec<String>) {
    let prompt: Value = serde_json::from_str(&run(sandbox, &["prompt", "--json", "--agent", name]).answer()).unwrap();
    let tools = prompt["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().to_owned());
    (prompt["system"].as_str().unwrap().to_owned(), tools.collect())
}

fn write_call() -> Reply {
    Reply::tool_call("create_file", json!({ "file_path": "made", "content": "x" }))
}

#[test]
fn a_tool_that_is_not_listed_does_not_run_even_if_approved() {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([write_call(), Reply::answer("ok")]));
    Run::of(sandbox.asking(&server.base_url(), "go").args(["--agent", "review", "--yes"])).answer();
    assert!(server.requests()[1].said_by("tool")[0].contains("there is no tool `create_file`"));
    assert!(!sandbox.working_dir().join("made").exists());
}

#[test]
fn a_profile_is_on_for_its_agent_alone() {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([write_call(), Reply::answer("ok")]));
    assert!(prompt_of(&sandbox, "planning").0.contains("This run may only read."));
    assert!(!prompt_of(&sandbox, "coding").0.contains("may only read"));

    sandbox.write(".hookpoint/agents/a.json", &agent("a", json!({ "tools": ["*"], "profile": "read_only" })));
    Run::of(sandbox.asking(&server.base_url(), "go").args(["--agent", "a", "--yes"])).answer();
    assert!(server.requests()[1].said_by("tool")[0].contains("refused: this run may only read"));
    assert!(!sandbox.working_dir().join("made").exists());
}

#[test]
fn an_agents_model_beats_the_setting_and_the_flag_beats_both() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::answer("ok")));
    let alias =
        |name| json!({ "type": "custom_openai", "name": name, "custom_endpoint": { "url": server.base_url() } });
    let models = json!({ "set": alias("of-settings"), "own": alias("of-agent"), "flag": alias("of-flag") });
    sandbox.write(&format!("{USER}/extra_models.json"), &models.to_string());
    sandbox.write(&format!("{USER}/settings.toml"), "model = 'set'");
    let more = json!({ "model": "own", "model_settings": { "temperature": 0.25 } });
    sandbox.write(".hookpoint/agents/a.json", &agent("a", more));

    for arguments in [&[][..], &["--agent", "a"], &["--agent", "a", "--model", "flag"]] {
        run(&sandbox, &[&["-p", "go"], arguments].concat()).answer();
    }
    let sent = Vec::from_iter(server.requests().iter().map(|it| json!([it.body["model"], it.body["temperature"]])));
    assert_eq!(json!(sent), json!([["of-settings", null], ["of-agent", 0.25], ["of-flag", 0.25]]));
}

#[test]
fn a_session_goes_on_with_its_agent_unless_another_is_named() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::answer("ok")));
    sandbox.write(".hookpoint/agents/a.json", &agent("a", json!({})));
    let ask = |arguments: &[&str]| Run::of(sandbox.asking(&server.base_url(), "go").arg("--session=s").args(arguments));
    ask(&["--agent=a"]).answer();
    ask(&[]).answer();
    std::fs::remove_dir_all(sandbox.working_dir().join(".hookpoint")).unwrap();
    ask(&[]).assert_failed(2, "choose one with --agent");
    ask(&["--agent=coding"]).answer();
    ask(&[]).answer();

    let is_a = Vec::from_iter(server.requests().iter().map(|it| it.said_by("system")[0].starts_with("I am a.")));
    assert_eq!(is_a, [true, true, false, false]);
}

#[test]
fn a_task_keeps_its_agent() {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([Reply::answer("planned")]));
    let url = server.base_url();
    let add = |name| {
        run(&sandbox, &["task", "add", "t", "-p", "go", "--model=openai/x", "--base-url", &url, "--agent", name])
    };
    add("planing").assert_failed(2, "the nearest is `planning`");
    add("Planning").answer();
    assert_eq!(run(&sandbox, &["task", "run", "t"]).answer(), "planned\n");
    assert!(server.requests()[0].said_by("system")[0].starts_with("You plan changes"));
    assert!(run(&sandbox, &["-p", "/tasks t"]).answer().contains("agent     planning\n"));
}
