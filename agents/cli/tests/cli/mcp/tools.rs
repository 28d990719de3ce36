//! A server's tools, from the list to what the model reads.

use super::*;

#[test]
fn every_page_is_offered_and_stray_lines_do_no_harm() {
    let sandbox = sandbox_with(json!({ "s": scripted("s", &["chatty"]) }));
    let model = model(&["s_echo", "s_picture", "s_flood", "s_echo"]);
    assert_eq!(Run::of(&mut asking(&sandbox, &model, &[])).answer(), "done\n");

    assert_eq!(offered(&model, 0).iter().filter(|name| name.starts_with("s_")).count(), 9);
    assert_results(&model, &[r#"echo {"n": 0}"#, "[An image (image/png)", "é\n[Cut at 64 KiB.]", r#"echo {"n": 3}"#]);
    assert!(results(&model)[2].len() < 66_000);
    // Of the ten pictures, the first is broken and the last is over the limit.
    assert_eq!(model.requests()[2].body.to_string().matches("data:image/png;base64,").count(), 8);
    let pictures = &results(&model)[1];
    assert!(pictures.contains("cannot be shown") && pictures.ends_with("as there are over 8.]"), "{pictures}");
}

#[test]
fn a_list_without_end_is_given_up() {
    let sandbox = sandbox_with(json!({ "s": scripted("s", &["endless"]) }));
    let run = Run::of(&mut asking(&sandbox, &model(&[]), &[]));
    assert!(run.status == Some(0) && run.stderr.contains("`s` lists more than 1000 tools or 100 pages"), "{run:?}");
    assert_eq!(Journal::of(&sandbox, "s").count("tools/list"), 100);
}

#[test]
fn names_suit_every_provider_and_take_no_other_tools_place() {
    let sandbox = sandbox_with(json!({ "read": scripted("a", &["odd"]), "1 é": scripted("b", &["odd"]) }));
    let first = model(&[]);
    Run::of(&mut asking(&sandbox, &first, &[])).answer();
    let mut names = offered(&first, 0);
    names.retain(|name| name.starts_with("_1_") || name.starts_with("read_") && name != "read_file");
    assert_eq!(names.len(), 10, "{names:?}");
    let is_portable = |name: &String| name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    assert!(names.iter().all(is_portable), "{names:?}");

    let second = model(&Vec::from_iter(names.iter().map(String::as_str)));
    Run::of(&mut asking(&sandbox, &second, &[])).answer();
    for tool in ["file", "a.b", "a b", &"x".repeat(80), &"x".repeat(81)] {
        let arrived = ["a", "b"].map(|server| Journal::of(&sandbox, server).count(&format!("tools/call {tool}")));
        assert_eq!(arrived, [1, 1], "{tool}");
    }
}

#[test]
fn a_call_needs_approval() {
    let (sandbox, model) = (sandbox_with(json!({ "s": scripted("s", &[]) })), model(&["s_echo"]));
    sandbox.ask(&model.base_url(), "go");
    assert_results(&model, &["refused"]);
    assert_eq!(Journal::of(&sandbox, "s").count("tools/call echo"), 0);
}

#[test]
fn an_agent_starts_only_the_servers_that_it_names() {
    let sandbox = sandbox_with(json!({ "a": scripted("a", &[]), "b": scripted("b", &[]) }));
    let agent = json!({ "name": "x", "description": "x", "system_prompt": "x", "tools": [], "mcp_servers": ["A"] });
    sandbox.write(".hookpoint/agents/x.json", &agent.to_string());
    let model = model(&["a_echo", "b_echo"]);
    Run::of(asking(&sandbox, &model, &[]).args(["--agent", "x"])).answer();
    assert_results(&model, &["echo {", "there is no tool `b_echo`"]);
    assert_eq!(Journal::of(&sandbox, "b").count("start"), 0);
}

#[test]
fn a_sub_agent_shares_its_callers_servers() {
    let sandbox = sandbox_with(json!({ "s": scripted("s", &[]) }));
    let invoke = ("invoke_agent", json!({ "agent_name": "coding", "prompt": "go" }));
    let model = model_with(&[invoke, ("s_echo", json!({}))], drop);
    Run::of(&mut asking(&sandbox, &model, &[])).answer();
    let journal = Journal::of(&sandbox, "s");
    assert_eq!((journal.count("start"), journal.count("tools/call echo")), (1, 1));
}

#[test]
fn the_command_lists_servers_and_their_tools() {
    let off = with(scripted("off", &[]), "enabled", json!(false));
    let sandbox = sandbox_with(json!({ "files": scripted("files", &[]), "off": off, "bad": {} }));
    let run = |line| Run::of(sandbox.command().args(["-p", line]));
    let table = run("/mcp").answer();
    let rows = Vec::from_iter(table.lines().map(|row| Vec::from_iter(row.split_whitespace().take(2)).join(" ")));
    assert_eq!(rows[..5], ["NAME STATUS", "bad faulty", "files idle", "off disabled", "playwright idle"]);
    assert_eq!(Journal::of(&sandbox, "files").count("start"), 0);

    assert_eq!(run("/mcp tools files").answer().lines().count(), 9);
    assert_eq!(run("/mcp start OFF").answer(), "Started `off`.\n");
    run("/mcp tools off").assert_failed(1, "MCP server `off` is disabled");
    run("/mcp start bad").assert_failed(1, "it needs a `command` or a `url`");
    run("/mcp logs file").assert_failed(2, "there is no MCP server `file`; the nearest is `files`");
    run("/mcp stop").assert_failed(2, "write /mcp, or /mcp logs|restart|start|stop|tools NAME");
}

#[test]
fn a_mask_that_stands_for_a_servers_secret_is_not_sent_back() {
    let entry = super::with(scripted("s", &[]), "env", json!({ "TOKEN": "hunter2-hunter3" }));
    let sandbox = sandbox_with(json!({ "s": entry }));
    let echo = ("s_echo", json!({ "rows": [{ "token": "[masked]" }] }));
    let model = super::model_with(&[echo.clone(), ("s_env", json!({})), echo], drop);
    Run::of(&mut asking(&sandbox, &model, &[])).answer();
    assert_results(&model, &["echo {", "\"TOKEN\": \"[masked]\"", "stands for an API key"]);
}

#[test]
fn a_tilde_in_an_entry_is_the_home_folder() {
    let entry = json!({ "command": "~/sh", "args": ["~/start", "--in=~/a", "a~"], "env": { "B": "~/b" }, "cwd": "~" });
    let sandbox = sandbox_with(json!({ "s": entry }));
    std::os::unix::fs::symlink("/bin/sh", sandbox.home().join("sh")).unwrap();
    sandbox.write("../home/start", "echo $1 $2 $B > seen");
    Run::of(&mut asking(&sandbox, &model(&[]), &[]));
    let (seen, home) = (std::fs::read_to_string(sandbox.home().join("seen")).unwrap(), sandbox.home());
    assert_eq!(seen, format!("--in={0}/a a~ {0}/b\n", home.display()));
}
