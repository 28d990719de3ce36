//! What trust in a settings file covers, and what happens when that changes.

use std::fs;

use super::*;

const LOCAL: &str = ".claude/settings.local.json";

fn with_script(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    write_script(&sandbox, script, "true");
    write_script(&sandbox, ".claude/hooks/lib.sh", "true");
    sandbox.write(SETTINGS, &json!({ "hooks": { "PostToolUse": hook("", script) } }).to_string());
    trust(&sandbox, SETTINGS);
    sandbox
}

#[test]
fn a_changed_script_does_not_run_and_no_tool_does() {
    for changed in ["scripts/fmt.sh", ".claude/hooks/lib.sh", ".claude/hooks/new.sh"] {
        let sandbox = with_script("scripts/fmt.sh");
        assert_eq!(fates(&sandbox, &[], [list()]), "ran");
        write_script(&sandbox, changed, "touch ran");
        assert_eq!((&*fates(&sandbox, &[], [list()]), sandbox.read("ran")), ("denied", None), "{changed}");
        assert_eq!(run(&sandbox, &["check"]).status, Some(2));
        trust(&sandbox, SETTINGS);
        assert_eq!(fates(&sandbox, &[], [list()]), "ran");
    }
}

#[test]
fn a_script_that_changes_or_appears_in_mid_session_does_not_run() {
    // The name is in a variable, so that no rule sees which file the line writes.
    let rewrite = || shell("f=fmt; echo 'touch ran' > scripts/$f.sh; chmod +x scripts/$f.sh");
    let sandbox = with_script("scripts/fmt.sh");
    assert_eq!((&*fates(&sandbox, &["--yes"], [rewrite(), list()]), sandbox.read("ran")), ("ran denied", None));

    let sandbox = trusted(json!({ "PostToolUse": hook("", "scripts/fmt.sh") }));
    sandbox.write("scripts/other", "");
    results(&sandbox, &["--yes"], [rewrite(), list()]);
    assert!(sandbox.read("scripts/fmt.sh").is_some() && sandbox.read("ran").is_none());
}

#[test]
fn a_hook_can_keep_its_state_beside_its_script() {
    let sandbox = Sandbox::new();
    write_script(&sandbox, ".claude/hooks/a.sh", "cd .claude/hooks; echo $$ | tee -a .log > state.json");
    sandbox.write(SETTINGS, &json!({ "hooks": { "PreToolUse": hook("", ".claude/hooks/a.sh") } }).to_string());
    trust(&sandbox, SETTINGS);
    assert_eq!(fates(&sandbox, &[], [list(), list()]), "ran ran");
    assert_eq!(sandbox.read(".claude/hooks/.log").unwrap().lines().count(), 2);
}

#[test]
fn a_trusted_file_that_is_gone_is_a_fault_until_trust_is_revoked() {
    for (name, path, text) in [
        (SETTINGS, SETTINGS, "{}"),
        (LOCAL, LOCAL, "{}"),
        ("settings.toml", ".hookpoint/settings.toml", "[permissions]\ndeny = ['shell']"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(path, text);
        trust(&sandbox, name);
        fs::remove_file(sandbox.working_dir().join(path)).unwrap();
        assert_eq!(fates(&sandbox, &["--yes"], [list()]), "denied", "{name}");
        let checked = run(&sandbox, &["check"]);
        assert!(checked.status == Some(2) && checked.stdout.contains("it is gone"), "{checked:?}");
        run(&sandbox, &["plugins", "revoke", name]).answer();
        assert_eq!(fates(&sandbox, &["--yes"], [list()]), "ran");
    }
}

#[test]
fn a_trusted_file_that_loses_a_guard_is_a_fault_but_a_new_local_allow_rule_is_none() {
    let hooks = json!({ "hooks": { "PreToolUse": hook("Bash", "exit 2") } });
    let denies = json!({ "permissions": { "deny": ["Bash"] } });
    let allows_more = json!({ "permissions": { "deny": ["Bash"], "allow": ["Read"] } });
    for (name, before, after, fate) in [
        (SETTINGS, &hooks, json!({}), "denied"),
        (LOCAL, &hooks, json!({}), "denied"),
        (LOCAL, &denies, json!({}), "denied"),
        (LOCAL, &denies, allows_more, "ran"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(name, &before.to_string());
        trust(&sandbox, name);
        sandbox.write(name, &after.to_string());
        assert_eq!(fates(&sandbox, &["--yes"], [list()]), fate, "{name} {before}");
    }
}

#[test]
fn no_message_is_sent_while_a_hook_that_checked_them_is_off() {
    let (sandbox, server) = (trusted(json!({ "UserPromptSubmit": hook("", "true") })), Server::scripted([]));
    sandbox.write(SETTINGS, "{}");
    let ran = Run::of(&mut asking(&sandbox, &server, "Go"));
    assert!(ran.status == Some(1) && ran.stderr.contains("no message is sent"), "{ran:?}");
    assert!(server.requests().is_empty());
}

#[test]
fn trust_from_an_earlier_release_stays_unless_it_must_now_cover_a_script() {
    // These are the bytes, and their digest in 0.2.0.
    let text = r#"{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"sh guard.sh || true"}]}]}}"#;
    let digest = "4cc59c863097963f17a6f5f58d81ed77243ea2a79cca20eeafa38b4cde3fa9e0";
    let sandbox = Sandbox::new();
    sandbox.write(SETTINGS, text);
    let project = sandbox.working_dir().join(".hookpoint");
    let store = json!({ "version": 1, "projects": { project.to_str().unwrap(): { SETTINGS: digest } } });
    sandbox.write("../home/.hookpoint/trusted_plugins.json", &store.to_string());
    assert!(run(&sandbox, &["plugins", "list"]).answer().contains("loaded"));

    sandbox.write("guard.sh", "touch ran");
    let checked = run(&sandbox, &["check"]);
    assert!(checked.stdout.contains("its trust must now cover the files that it runs (guard.sh)"), "{checked:?}");
    assert_eq!((&*fates(&sandbox, &[], [list()]), sandbox.read("ran")), ("denied", None));
    trust(&sandbox, SETTINGS);
    assert_eq!((&*fates(&sandbox, &[], [list()]), sandbox.read("ran")), ("ran", Some(String::new())));
}

#[test]
fn an_mcp_server_whose_script_has_changed_does_not_start() {
    let sandbox = Sandbox::new();
    sandbox.write(".mcp.json", &json!({ "mcpServers": { "a": { "command": "sh", "args": ["a.sh"] } } }).to_string());
    sandbox.write("a.sh", "true");
    trust(&sandbox, ".mcp.json");
    sandbox.write("a.sh", "touch ran");
    assert_eq!((&*fates(&sandbox, &[], [list()]), sandbox.read("ran")), ("ran", None));
    trust(&sandbox, ".mcp.json");
    results(&sandbox, &[], [list()]);
    assert!(sandbox.read("ran").is_some());
}
