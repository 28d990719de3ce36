//! The restrictions in Claude Code's agent files and skills.

use super::*;

/// An MCP server whose tools `query` and `drop.table` both answer with their names, unless told to crash.
const SERVER: &str = r#"
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    method, given = request["method"], request.get("params") or {}
    answer = {"error": {"code": -32601, "message": "unknown"}}
    if method == "initialize":
        about = {"name": "db", "version": "1"}
        answer = {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
    elif method == "tools/list":
        tools = [{"name": name, "inputSchema": {"type": "object"}} for name in ["query", "drop.table"]]
        answer = {"result": {"tools": tools}}
    elif method == "tools/call":
        if given.get("arguments", {}).get("crash"):
            sys.exit(1)
        answer = {"result": {"content": [{"type": "text", "text": given["name"]}]}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"#;

fn with_agent(fields: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/agents/a.md", &format!("---\ndescription: d\n{fields}\n---\nWork."));
    sandbox
}

fn add_server(sandbox: &Sandbox) {
    sandbox.write("db.py", SERVER);
    let servers = json!({ "mcpServers": { "db": { "command": "python3", "args": ["db.py"] } } });
    sandbox.write(".mcp.json", &servers.to_string());
    trust(sandbox, ".mcp.json");
}

fn offered(sandbox: &Sandbox) -> Vec<String> {
    let server = Server::scripted([Reply::answer("Done.")]);
    let ran = Run::of(asking(sandbox, &server, "Go").args(["--agent", "a"]));
    assert_eq!(ran.status, Some(0), "{ran:?}");
    let tools = server.requests()[0].body["tools"].as_array().cloned().unwrap_or_default();
    tools.iter().map(|tool| tool["function"]["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn brackets_after_bash_limit_the_shell() {
    for tools in ["Bash(echo a:*), Bash(pwd)", "\n  - Bash (echo a *)\n  # - Bash\n  - \"Bash(pwd)\" # or Bash"] {
        let sandbox = with_agent(&format!("tools: {tools}"));
        let calls = ["echo a b", "pwd", "echo b", "echo a; touch c", "echo a > c"].map(shell);
        assert_eq!(fates(&sandbox, &["--yes", "--agent", "a"], calls), "ran ran denied denied denied", "{tools}");
    }
    let sandbox = with_agent("tools: Bash(pwd), Bash");
    assert_eq!(fates(&sandbox, &["--yes", "--agent", "a"], [shell("true")]), "ran");
}

#[test]
fn brackets_after_agent_limit_who_is_invoked_and_other_brackets_give_nothing() {
    let sandbox = with_agent("tools: Agent(review, planning), Edit(docs/**)");
    assert_eq!(offered(&sandbox), ["invoke_agent", "list_agents"]);
    let invoke = ("invoke_agent", json!({ "agent_name": "coding", "prompt": "Go" }));
    assert_eq!(fates(&sandbox, &["--yes", "--agent", "a"], [invoke]), "denied");
    assert_eq!(run(&sandbox, &["check"]).status, Some(2));
}

#[test]
fn a_disallowed_tool_goes_under_any_of_its_names() {
    for name in ["Bash", "shell", "agent_run_shell_command", "Bash(rm:*)", "Ba*", "[WebFetch, bash]"] {
        let tools = offered(&with_agent(&format!("disallowedTools: {name}")));
        assert!(tools.contains(&"read_file".to_owned()) && !tools.contains(&"shell".to_owned()), "{name}: {tools:?}");
    }
    for (fields, cause) in [
        ("hooks:\n  UserPromptSubmit: []", "hook for messages"),
        ("disallowedTools: Bsah", "no tool `Bsah`"),
        ("disallowedTools: Edit\ndisallowedTools: Bash", "given twice"),
    ] {
        run(&with_agent(fields), &["prompt", "--agent", "a"]).assert_failed(2, cause);
    }
}

#[test]
fn both_lists_take_mcp_names() {
    for (fields, expected) in [
        ("tools: mcp__db", [true, true]),
        ("tools: mcp__db__query", [true, false]),
        ("tools: mcp__db\ndisallowedTools: mcp__db__drop_table", [true, false]),
        ("disallowedTools: mcp__*drop*", [true, false]),
        ("disallowedTools: mcp__db", [false, false]),
        ("tools: Read", [false, false]),
    ] {
        let sandbox = with_agent(fields);
        add_server(&sandbox);
        let tools = offered(&sandbox);
        assert_eq!(["query", "drop"].map(|name| tools.iter().any(|tool| tool.contains(name))), expected, "{fields}");
    }
}

#[test]
fn a_hook_sees_an_mcp_tool_under_its_normalised_name() {
    let sandbox = trusted(json!({ "PreToolUse": hook("mcp__db__drop_table", "cat > input; exit 2") }));
    add_server(&sandbox);
    assert_eq!(fates(&sandbox, &["--yes"], [("db_query", json!({})), ("db_drop_table", json!({}))]), "ran denied");
    assert!(sandbox.read("input").unwrap().contains(r#""tool_name":"mcp__db__drop_table""#));
}

#[test]
fn a_server_is_not_restarted_from_a_script_that_has_changed() {
    let sandbox = Sandbox::new();
    add_server(&sandbox);
    let rewrite = shell("f=db; echo 'open(\"ran\", \"w\")' > $f.py");
    let calls = [("db_query", json!({})), rewrite, ("db_query", json!({ "crash": true })), ("db_query", json!({}))];
    let read = results(&sandbox, &["--yes"], calls);
    assert!(read[0] == "query" && read[3].starts_with("Error"), "{read:?}");
    assert!(sandbox.read("db.py").unwrap().starts_with("open") && sandbox.read("ran").is_none());
}

#[test]
fn an_agent_in_plan_mode_only_reads() {
    for field in ["permissionMode: plan", "readonly: true"] {
        assert_eq!(fates(&with_agent(field), &["--yes", "--agent", "a"], [create("a", ""), list()]), "denied ran");
    }
}

#[test]
fn allowed_tools_limits_an_agent_as_tools_does() {
    assert_eq!(offered(&with_agent("allowed-tools: Read")), ["read_file"]);
}

#[test]
fn an_agent_does_without_the_tools_that_its_own_hooks_guard() {
    for (matcher, expected) in [("\"Bash|Write\"", &["read_file"][..]), ("^(?!Read)", &[])] {
        let hooks =
            format!("hooks:\n  PreToolUse:\n    - matcher: {matcher}\n      hooks:\n        - command: ./check.sh");
        let sandbox = with_agent(&format!("tools: Bash, Read\n{hooks}"));
        assert_eq!(offered(&sandbox), expected);
        assert_eq!(run(&sandbox, &["check"]).status, Some(2));
    }
}

#[test]
fn a_skill_or_command_whose_restriction_cannot_be_honoured_is_not_used() {
    for path in [".claude/skills/a/SKILL.md", ".claude/commands/a.md"] {
        for field in ["disallowed-tools: Bash", "hooks:\n  PreToolUse:\n    - matcher: Bash"] {
            let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::answer("Done.")));
            sandbox.write(path, &format!("---\ndescription: d\n{field}\n---\nUnguarded."));
            Run::of(&mut asking(&sandbox, &server, "/a"));
            assert!(server.requests().iter().all(|request| !request.body.to_string().contains("Unguarded.")));
            assert_eq!(run(&sandbox, &["check"]).status, Some(2), "{path} {field}");
        }
    }
}
