//! What a hook is given, and what its exit status and its JSON do.

use super::*;

fn answering(event: &str, answer: Value) -> Sandbox {
    trusted(json!({ event: hook("", &format!("echo '{answer}'")) }))
}

#[test]
fn events_come_in_order_with_claude_codes_names() {
    let events = "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure SubagentStart SubagentStop Stop SessionEnd";
    let sandbox = trusted(Value::from_iter(
        events.split(' ').map(|event| (event, hook("", "cat >> \"$CLAUDE_PROJECT_DIR/log\""))),
    ));
    sandbox.write("a", "old");
    let edit = json!({ "file_path": "a", "replacements": [{ "old_str": "old", "new_str": "new" }] });
    let server = Server::scripted([
        Reply::tool_call("replace_in_file", edit),
        Reply::tool_call("read_file", json!({ "file_path": "missing" })),
        Reply::tool_call("invoke_agent", json!({ "agent_name": "review", "prompt": "Look" })),
        Reply::answer("Fine."),
        Reply::answer("Done."),
    ]);
    Run::of(asking(&sandbox, &server, "Go").args(["--yes", "--session", "s"])).answer();

    let inputs: Vec<Value> =
        sandbox.read("log").unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let named =
        |input: &Value| ["hook_event_name", "tool_name"].map(|field| input[field].as_str().unwrap_or("")).join(" ");
    let expected = "SessionStart ,UserPromptSubmit ,PreToolUse Edit,PostToolUse Edit,PreToolUse Read,PostToolUseFailure Read,\
        PreToolUse Task,SubagentStart ,SubagentStop ,PostToolUse Task,Stop ,SessionEnd ";
    assert_eq!(Vec::from_iter(inputs.iter().map(named)).join(","), expected);
    let file = sandbox.working_dir().join("a");
    assert_eq!(inputs[2]["tool_input"], json!({ "file_path": file, "old_string": "old", "new_string": "new" }));
    assert!(inputs.iter().all(|input| input["session_id"] == "s" && input["cwd"] == json!(sandbox.working_dir())));
}

#[test]
fn only_status_2_blocks() {
    for (command, fate) in [("exit 2", "denied"), ("exit 1", "ran"), ("no-such-program", "ran"), ("echo '{'", "ran")] {
        let sandbox = trusted(json!({ "PreToolUse": hook("Bash", command) }));
        assert_eq!(fates(&sandbox, &["--yes"], [shell("true"), create("a", "")]), format!("{fate} ran"), "{command}");
    }
}

#[test]
fn a_hook_changes_the_arguments_before_the_rules_see_them() {
    let output = json!({ "permissionDecision": "allow", "updatedInput": { "command": "echo changed" } });
    let sandbox = answering("PreToolUse", json!({ "hookSpecificOutput": output }));
    assert!(results(&sandbox, &[], [shell("echo first")])[0].starts_with("changed\n"));
    assert_eq!(fates(&sandbox, &["--deny", "shell(echo changed)"], [shell("echo first")]), "denied");
}

#[test]
fn a_hook_can_answer_a_question_refuse_a_message_or_end_the_run() {
    let sandbox =
        answering("PermissionRequest", json!({ "hookSpecificOutput": { "decision": { "behavior": "allow" } } }));
    assert_eq!(fates(&sandbox, &[], [shell("true")]), "ran");

    let server = Server::scripted([]);
    for (answer, status) in [
        (json!({ "decision": "block", "reason": "not today" }), 1),
        (json!({ "continue": false, "stopReason": "not today" }), 3),
    ] {
        Run::of(&mut asking(&answering("UserPromptSubmit", answer), &server, "Go")).assert_failed(status, "not today");
    }
    assert!(server.requests().is_empty());
}

#[test]
fn a_stop_hook_that_always_blocks_does_so_eight_times() {
    let (sandbox, server) = (trusted(json!({ "Stop": hook("", "exit 2") })), Server::new(|_| Reply::answer("Done.")));
    assert_eq!(Run::of(&mut asking(&sandbox, &server, "Go")).stdout, "Done.\n");
    assert_eq!(server.requests().len(), 9);
}

#[test]
fn no_tool_runs_once_trusted_hooks_have_changed() {
    let sandbox = trusted(json!({ "PreToolUse": hook("Bash", "exit 2") }));
    sandbox.write(SETTINGS, "{}");
    assert_eq!(fates(&sandbox, &["--yes"], [shell("true")]), "denied");
    trust(&sandbox, SETTINGS);
    assert_eq!(fates(&sandbox, &["--yes"], [shell("true")]), "ran");
}
