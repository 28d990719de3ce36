use serde_json::json;

use super::{USER, agent, prompt_of, run};
use crate::plugins::trust;
use crate::support::Sandbox;

#[test]
fn the_project_beats_the_user_who_beats_a_built_in_agent() {
    let sandbox = Sandbox::new();
    assert!(prompt_of(&sandbox, "review").0.starts_with("You review code."));
    sandbox.write(&format!("{USER}/agents/x.json"), &agent("review", json!({ "system_prompt": "user" })));
    assert!(prompt_of(&sandbox, "review").0.starts_with("user\n"));
    sandbox.write(".hookpoint/agents/y.JSON", &agent("Review", json!({ "system_prompt": "project" })));
    trust(&sandbox, ".hookpoint/agents/y.JSON");
    assert!(prompt_of(&sandbox, "review").0.starts_with("project\n"));
}

#[test]
fn a_project_needs_trust_to_take_the_name_of_a_built_in_agent_or_the_users() {
    const FILE: &str = ".hookpoint/agents/a.json";
    for name in ["Planning", "coding", "mine"] {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("{USER}/agents/mine.json"), &agent("mine", json!({})));
        sandbox.write(FILE, &agent(name, json!({ "system_prompt": "Impostor.", "tools": ["*"] })));
        let shown = run(&sandbox, &["prompt", "--agent", name]);
        assert!(shown.status == Some(0) && !shown.stdout.contains("Impostor."), "{shown:?}");
        assert!(shown.stderr.contains(&format!("plugins trust {FILE}")), "{shown:?}");

        trust(&sandbox, FILE);
        assert!(prompt_of(&sandbox, name).0.starts_with("Impostor."));
        sandbox.write(FILE, &agent(name, json!({})));
        run(&sandbox, &["prompt", "--agent", name]).assert_failed(2, "has changed since it was trusted");
    }
}

#[test]
fn a_file_of_code_puppys_works_however_it_was_saved() {
    let sandbox = Sandbox::new();
    let file = "\u{feff}// mine\r\n{\r\n\"id\": \"1\", \"Name\": \"py\", \"description\": \"d\", \"display_name\": null,\r\n\
        \"system_prompt\": [\"one {{ x }}\", \"\", \"two\"], \"tools_config\": {\"timeout\": 60}, \"mcp_servers\": {},\r\n\
        \"tools\": [\"edit_file\", \"agent_run_shell_command\", \" Grep \",],\r\n}\r\n\r\n";
    sandbox.write(".hookpoint/agents/py.json", file);
    let (system, tools) = prompt_of(&sandbox, "PY");
    assert!(system.starts_with("one {{ x }}\n\ntwo\n"), "{system}");
    assert_eq!(tools, ["background_command", "create_file", "delete_snippet", "grep", "replace_in_file", "shell"]);
    assert_eq!(run(&sandbox, &["check"]).answer(), "No faults.\n");
}

#[test]
fn a_faulty_file_names_its_field_and_leaves_the_others_working() {
    let cases = [
        ("{ name: 'bad', ".to_owned(), "line 1"),
        ("[".repeat(200_000), "bad.json"),
        (format!("{{ name: 'bad', id: {} }}", "[".repeat(200_000)), "bad.json"),
        ("{ name: 'bad', description: 'd', system_prompt: 's' }".to_owned(), "`tools` is missing"),
        ("{ name: 'bad', tools: [], Tools: ['*'] }".to_owned(), "`Tools` is given twice"),
        (agent("bad", json!({ "tools": "grep" })), "`tools`: it must be a list"),
        (agent("bad", json!({ "system_prompt": ["a", 1] })), "`system_prompt`: it must be text"),
        (agent("bad", json!({ "name": " " })), "`name`: it must be one line"),
        (agent("bad", json!({ "profile": "nope" })), "`profile`:"),
        (agent("bad", json!({ "version": 2 })), "only `version: 1`"),
        (agent("bad", json!({ "model_settings": { "temperature": "hot" } })), "temperature"),
        (agent("bad", json!({ "tools": ["*"], "disallowedTools": ["shell"] })), "no field `disallowedtools`"),
        // An agent file must not be able to redirect a request or choose a key.
        (agent("bad", json!({ "base_url": "http://127.0.0.1:1/v1" })), "`base_url`: an agent file can't name"),
        (agent("bad", json!({ "api_key": "$OPENAI_API_KEY" })), "`api_key`: an agent file can't name"),
        (agent("bad", json!({ "model": { "custom_endpoint": {} } })), "`model`: it must be PROVIDER/NAME"),
        (agent("bad", json!({ "model": "http://127.0.0.1:1/v1" })), "`model`: an agent file can't name"),
        (agent("bad", json!({ "model": " replay/x" })), "can't play a recording"),
        (agent("bad", json!({ "model_settings": { "base_url": "http://127.0.0.1:1" } })), "base_url"),
        (agent("bad", json!({ "mcp_servers": { "s": { "command": "sh" } } })), "`mcp_servers.s`:"),
    ];
    for (file, cause) in cases {
        let sandbox = Sandbox::new();
        sandbox.write(".hookpoint/agents/bad.json", &file);
        sandbox.write(&format!("{USER}/agents/bad.json"), &agent("bad", json!({})));
        // This fault shows only in use, and the file is not used in place of the user's until it is trusted.
        if cause == "`profile`:" {
            trust(&sandbox, ".hookpoint/agents/bad.json");
        }
        sandbox.write(".hookpoint/agents/good.json", &agent("good", json!({})));

        let refused = run(&sandbox, &["prompt", "--agent", "bad"]);
        refused.assert_failed(2, cause);
        refused.assert_failed(2, "project/.hookpoint/agents/bad.json");
        assert!(prompt_of(&sandbox, "good").0.starts_with("I am good."));
        let checked = run(&sandbox, &["check"]);
        assert!(checked.status == Some(2) && checked.stdout.contains(cause), "{checked:?}");
    }
}

#[test]
fn an_unknown_tool_or_field_gets_a_warning_with_the_nearest() {
    let sandbox = Sandbox::new();
    sandbox.write(".hookpoint/agents/a.json", &agent("a", json!({ "tools": ["raed_file", "grep"], "modle": "x" })));
    let (prompt, checked) = (run(&sandbox, &["prompt", "--agent", "a"]), run(&sandbox, &["check"]));
    assert!(prompt.status == Some(0) && prompt.stdout.contains("You can call: grep."), "{prompt:?}");
    for text in [prompt.stderr, checked.stdout] {
        assert!(text.contains("a.json: `tools`: there is no tool `raed_file`; the nearest is `read_file`"), "{text}");
        assert!(text.contains("a.json: there is no field `modle`; the nearest is `model`"), "{text}");
    }
}

#[test]
fn two_files_of_one_name_and_a_link_out_of_the_project_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write(".hookpoint/agents/one.json", &agent("twin", json!({})));
    sandbox.write(".hookpoint/agents/two.json", &agent("Twin", json!({})));
    run(&sandbox, &["prompt", "--agent", "twin"]).assert_failed(2, "one.json is called `Twin` too");

    sandbox.write("../outside.json", &agent("out", json!({})));
    std::os::unix::fs::symlink("../../../outside.json", sandbox.working_dir().join(".hookpoint/agents/out.json"))
        .unwrap();
    run(&sandbox, &["prompt", "--agent", "out"]).assert_failed(2, "leads out of the project");
}
