//! What a hook is given, and what its exit status and its JSON do.

use super::*;
use crate::support::eventually;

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
        PreToolUse Agent,SubagentStart ,SubagentStop ,PostToolUse Agent,Stop ,SessionEnd ";
    assert_eq!(Vec::from_iter(inputs.iter().map(named)).join(","), expected);
    let file = sandbox.working_dir().join("a");
    assert_eq!(inputs[2]["tool_input"], json!({ "file_path": file, "old_string": "old", "new_string": "new" }));
    assert!(inputs.iter().all(|input| input["session_id"] == "s" && input["cwd"] == json!(sandbox.working_dir())));
}

#[test]
fn a_guard_that_cannot_judge_refuses_unless_its_author_says_otherwise() {
    for (command, by_default, if_block, if_continue) in [
        ("true", "ran", "ran", "ran"),
        ("exit 2", "denied", "denied", "denied"),
        ("grep -q never && exit 2", "ran", "denied", "ran"),
        ("echo {}; exit 1", "ran", "denied", "ran"),
        ("echo Traceback >&2; exit 1", "denied", "denied", "ran"),
        ("no-such-program", "denied", "denied", "ran"),
        ("kill -9 $$", "denied", "denied", "ran"),
        ("echo '{ deny }'", "denied", "denied", "ran"),
    ] {
        for (choice, fate) in [(None, by_default), (Some("block"), if_block), (Some("continue"), if_continue)] {
            let sandbox = trusted(json!({ "PreToolUse": hook_with("Bash", command, json!({ "onFailure": choice })) }));
            let seen = fates(&sandbox, &["--yes"], [shell("true"), create("a", "")]);
            assert_eq!(seen, format!("{fate} ran"), "{command} {choice:?}");
        }
    }
    let sandbox = trusted(json!({ "PreToolUse": hook_with("Bash", "sleep 600", json!({ "timeout": 0.05 })) }));
    assert_eq!(fates(&sandbox, &["--yes"], [shell("true")]), "denied");
}

#[test]
fn a_guard_that_cannot_run_here_refuses_only_what_it_matches() {
    let kinds = ["prompt", "agent", "http", "mcp_tool"].map(|kind| json!({ "type": kind }));
    for more in kinds.into_iter().chain([json!({ "shell": "powershell" })]) {
        let sandbox = trusted(json!({ "PreToolUse": hook_with("Bash", "true", more) }));
        assert_eq!(fates(&sandbox, &["--yes"], [shell("true"), list()]), "denied ran");
        assert_eq!(run(&sandbox, &["check"]).status, Some(2));
    }
    let sandbox = trusted(json!({ "UserPromptSubmit": hook_with("", "", json!({ "type": "prompt" })) }));
    let server = Server::scripted([]);
    Run::of(&mut asking(&sandbox, &server, "Go")).assert_failed(1, "type prompt");
    assert!(server.requests().is_empty());

    let sandbox = trusted(json!({ "Stop": hook_with("", "", json!({ "type": "prompt" })) }));
    let ran = Run::of(&mut asking(&sandbox, &Server::new(|_| Reply::answer("Done.")), "Go"));
    assert_eq!((&*ran.stdout, ran.stderr.matches("type prompt").count()), ("Done.\n", 1), "{ran:?}");
}

#[test]
fn a_matcher_is_read_as_its_author_meant() {
    for (event, matcher, expected) in [
        ("PreToolUse", "^(?!Glob$).*", "denied denied ran"),
        ("PreToolUse", "Write, bash", "denied denied ran"),
        ("PreToolUse", "Bash(echo a:*)", "denied ran ran"),
        ("PreToolUse", "*.ts", "denied denied denied"),
        ("PostToolUse", "*.ts", "ran ran ran"),
    ] {
        let sandbox = trusted(json!({ event: hook(matcher, "exit 2") }));
        assert_eq!(fates(&sandbox, &["--yes"], [shell("echo a"), shell("true"), list()]), expected, "{matcher}");
    }
}

#[test]
fn a_hook_with_an_if_runs_when_in_doubt_and_allows_only_what_it_names() {
    let sandbox = trusted(json!({ "PreToolUse": hook_with("Bash", "exit 2", json!({ "if": "Bash(git push *)" })) }));
    let calls = ["git push", "echo $HOME", "echo a"].map(shell);
    assert_eq!(fates(&sandbox, &["--yes"], calls), "denied denied ran");

    let allow = r#"echo '{"decision": "approve"}'"#;
    let sandbox = trusted(json!({ "PreToolUse": hook_with("Bash", allow, json!({ "if": "Bash(echo a *)" })) }));
    assert_eq!(fates(&sandbox, &[], ["echo a b", "echo a b; touch c", "touch $C"].map(shell)), "ran asked asked");
}

#[test]
fn a_hook_is_told_the_sub_agent_and_a_path_without_dots() {
    let sandbox = trusted(json!({ "PreToolUse": hook("Read|Task", "cat >> log") }));
    sandbox.write("src/a", "");
    let server = Server::scripted([
        Reply::tool_call("invoke_agent", json!({ "agent_name": "review", "prompt": "Look" })),
        Reply::tool_call("read_file", json!({ "file_path": "src/../src/./a" })),
        Reply::answer("Fine."),
        Reply::answer("Done."),
    ]);
    Run::of(&mut asking(&sandbox, &server, "Go")).answer();
    let log = sandbox.read("log").unwrap();
    let inputs = Vec::from_iter(log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert!(inputs[0]["agent_id"].is_null() && inputs[0]["agent_type"].is_null(), "{log}");
    assert!(inputs[1]["agent_id"].is_string() && inputs[1]["agent_type"] == "review", "{log}");
    assert_eq!(inputs[1]["tool_input"]["file_path"], json!(sandbox.working_dir().join("src/a")));
}

#[test]
fn a_command_that_fails_is_a_failure() {
    let sandbox =
        trusted(json!({ "PostToolUse": hook("", "cat >> good"), "PostToolUseFailure": hook("", "cat >> bad") }));
    results(&sandbox, &["--yes"], [shell("true"), shell("echo no; exit 3")]);
    assert_eq!(sandbox.read("good").unwrap().lines().count(), 1);
    let failure: Value = serde_json::from_str(&sandbox.read("bad").unwrap()).unwrap();
    assert!(failure["error"].as_str().unwrap().starts_with("Exit code 3\nno\n"), "{failure}");
}

#[test]
fn an_async_hook_is_not_waited_for_and_can_finish_after_the_agent() {
    for (event, field) in [("Stop", "async"), ("SessionEnd", "async"), ("Stop", "asyncRewake")] {
        let command = "for _ in $(seq 1200); do [ -e go ] && break; sleep 0.05; done; cat > input; exit 2";
        let sandbox = trusted(json!({ event: hook_with("", command, json!({ field: true })) }));
        let server = Server::scripted([Reply::answer("Done.")]);
        assert_eq!(Run::of(&mut asking(&sandbox, &server, "Go")).answer(), "Done.\n");
        assert_eq!(sandbox.read("input"), None);
        sandbox.write("go", "");
        eventually(|| sandbox.read("input").is_some_and(|input| input.contains(event)));
    }
}

#[test]
fn text_from_a_stop_hook_keeps_the_agent_going() {
    let answer = json!({ "hookSpecificOutput": { "additionalContext": "Run the tests." } });
    let command = format!("grep -q '\"stop_hook_active\":true' || echo '{answer}'");
    let server = Server::scripted([Reply::answer("Done."), Reply::answer("Tested.")]);
    assert_eq!(
        Run::of(&mut asking(&trusted(json!({ "Stop": hook("", &command) })), &server, "Go")).stdout,
        "Tested.\n"
    );
    assert!(server.requests()[1].said_by("user").concat().ends_with("Run the tests."));
}

#[test]
fn status_2_leaves_a_question_to_the_user() {
    assert_eq!(fates(&trusted(json!({ "PermissionRequest": hook("", "exit 2") })), &[], [shell("true")]), "asked");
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
fn a_guard_with_a_slip_still_refuses() {
    let deny = json!({ "hookSpecificOutput": { "permissionDecision": "deny" } });
    for hooks in [
        json!({ "PreToolUse": hook("Bash", &format!("echo Checking; echo '{deny:#}'")) }),
        json!({ "PreToolUse": hook("Bash", &format!("echo '{deny}'; echo Checked")) }),
        json!({ "PreToolUse": hook("Bash", r#"echo '{"permissionDecision": "deny"}'"#) }),
        json!({ "PreToolUse": hook("shell", "exit 2") }),
        json!({ "PreToolsUse": hook("Bash", "exit 2") }),
    ] {
        assert_eq!(fates(&trusted(hooks.clone()), &["--yes"], [shell("true"), list()]), "denied ran", "{hooks}");
    }
}

#[test]
fn a_restriction_under_another_field_is_not_ignored() {
    for settings in [
        json!({ "PreToolUse": hook("Bash", "exit 2") }),
        json!({ "permission": { "deny": ["Bash"] } }),
        json!({ "ignorePatterns": ["*.txt"] }),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(SETTINGS, &settings.to_string());
        assert_eq!(fates(&sandbox, &["--yes"], [shell("cat a.txt")]), "denied", "{settings}");
    }
}

#[test]
fn a_deletion_does_not_show_what_a_hook_has_redacted() {
    let sandbox = answering("PostToolUse", json!({ "hookSpecificOutput": { "updatedToolOutput": "Redacted." } }));
    sandbox.write("a", "private\n");
    let calls = ["read_file", "delete_file"].map(|tool| (tool, json!({ "file_path": "a" })));
    let read = results(&sandbox, &["--yes"], calls);
    assert!(sandbox.read("a").is_none() && !read.concat().contains("private"), "{read:?}");
}
