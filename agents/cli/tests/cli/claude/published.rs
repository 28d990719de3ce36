//! Set-ups that people have published, written anew from their descriptions.

use super::*;

/// A project whose one hook is a Python script, which finds its input in `event`.
fn scripted(event: &str, matcher: &str, code: &str) -> Sandbox {
    let sandbox = trusted(json!({ event: hook(matcher, "\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/run.sh") }));
    sandbox.write(".claude/hooks/hook.py", &format!("import json, os, re, sys\nevent = json.load(sys.stdin)\n{code}"));
    write_script(&sandbox, ".claude/hooks/run.sh", "exec python3 \"$(dirname \"$0\")/hook.py\"");
    trust(&sandbox, SETTINGS);
    sandbox
}

/// As in `sethdf/lifemaestro`: some commands are blocked, some need a confirmation, and the rest are approved.
#[test]
fn commands_in_tiers() {
    let code = r#"
command = event["tool_input"]["command"]
tier = "block" if "mkfs" in command else "ask" if "--force" in command else "approve"
print(json.dumps({"decision": tier, "reason": "by policy"}))
"#;
    let calls = ["echo mkfs", "echo --force", "echo fine"].map(shell);
    assert_eq!(fates(&scripted("PreToolUse", "Bash", code), &[], calls), "denied asked ran");
}

/// As in `sdavidov17/holiday-program-aggregator`: no edit touches `.env` or writes a token.
#[test]
fn protected_files_and_secrets() {
    let code = r#"
given = event["tool_input"]
if given["file_path"].endswith("/.env") or "ghp_" in given.get("content", given.get("new_string")):
    print("that is sensitive", file=sys.stderr)
    sys.exit(2)
"#;
    let sandbox = scripted("PreToolUse", "Edit|Write", code);
    let replacements = json!([{ "old_str": "a", "new_str": "c" }, { "old_str": "b", "new_str": "ghp_1" }]);
    let edit = ("replace_in_file", json!({ "file_path": "app", "replacements": replacements }));
    let read = results(&sandbox, &["--yes"], [create("app", "a b"), create(".env", ""), edit]);
    assert_eq!(read[1..], ["Error: refused: that is sensitive"; 2]);
    assert_eq!([sandbox.read("app"), sandbox.read(".env")], [Some("a b".into()), None]);
}

/// As in the guide to Claude Code's hooks: each file is formatted once it is edited.
#[test]
fn formatting_after_an_edit() {
    let code = "path = event['tool_input']['file_path']\ntext = open(path).read()\nopen(path, 'w').write(' '.join(text.split()))";
    let sandbox = scripted("PostToolUse", "Edit|MultiEdit|Write", code);
    results(&sandbox, &["--yes", "--session", "s"], [create("a", "x  =   1")]);
    assert_eq!(sandbox.read("a").unwrap(), "x = 1");
    assert_eq!(run(&sandbox, &["--session", "s", "-p", "/undo"]).answer(), "Removed a.\n");
}

/// As in many dotfiles: `"decision": "block"` at Stop sends the agent back to work, but only once.
#[test]
fn tests_before_stopping() {
    let code =
        "if not event['stop_hook_active']:\n    print(json.dumps({'decision': 'block', 'reason': 'Run the tests.'}))";
    let server = Server::scripted([Reply::answer("Done."), Reply::answer("Tested.")]);
    assert_eq!(Run::of(&mut asking(&scripted("Stop", "", code), &server, "Go")).stdout, "Tested.\n");
    assert!(server.requests()[1].said_by("user").concat().ends_with("Run the tests."));
}

/// As in many dotfiles: what a hook prints as the session starts, and at each prompt, reaches the model.
#[test]
fn context_for_the_model() {
    let hooks =
        json!({ "SessionStart": hook("startup", "echo Sprint 12."), "UserPromptSubmit": hook("", "echo Use bun.") });
    let (sandbox, server) = (trusted(hooks), Server::new(|_| Reply::answer("Done.")));
    for message in ["One", "Two"] {
        Run::of(asking(&sandbox, &server, message).args(["--session", "s"])).answer();
    }
    assert_eq!(server.requests()[1].said_by("user"), ["Sprint 12.", "Use bun.", "One", "Use bun.", "Two"]);
}
