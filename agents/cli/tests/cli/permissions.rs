//! Permission rules and the point `approve`, with nobody to ask. The rules' unit tests cover bypasses of shell rules.

use serde_json::{Value, json};

use crate::plugins::{USER, asking, results, run, shell, trust};
use crate::support::{Reply, Run, Sandbox, Server};

const SETTINGS: &str = "../home/.hookpoint/settings.toml";

pub fn create(path: &str, content: &str) -> (&'static str, Value) {
    ("create_file", json!({ "file_path": path, "content": content, "overwrite": true }))
}

/// For each call: `ran`, `asked` or `denied`.
pub fn fates(sandbox: &Sandbox, flags: &[&str], calls: impl IntoIterator<Item = (&'static str, Value)>) -> String {
    let fate = |result: &String| match result.starts_with("Error: refused") {
        true if result.contains("needs approval") => "asked",
        true => "denied",
        false => {
            assert!(!result.starts_with("Error"), "{result}");
            "ran"
        }
    };
    Vec::from_iter(results(sandbox, flags, calls).iter().map(fate)).join(" ")
}

#[test]
fn deny_beats_ask_which_beats_allow_and_yes_answers_only_the_default_questions() {
    let sandbox = Sandbox::new();
    let rules = "allow = ['shell(echo *)', 'edit(src/**)']\nask = ['shell(echo b *)', 'read(.env)']\ndeny = ['shell(echo b c)']";
    sandbox.write(SETTINGS, &format!("[permissions]\n{rules}"));
    sandbox.write(".env", "A=1");
    let calls = || {
        let commands = ["echo a", "echo b", "echo b c", "echo a; true", "echo $(echo b c)", "echo a > file"];
        let read = ("read_file", json!({ "file_path": ".env" }));
        commands.map(shell).into_iter().chain([read, create("src/a", ""), create("src/../b", "")])
    };
    assert_eq!(fates(&sandbox, &[], calls()), "ran asked denied asked denied asked asked ran asked");
    assert_eq!(fates(&sandbox, &["--yes"], calls()), "ran asked denied ran denied ran asked ran ran");
}

#[test]
fn flags_add_rules_and_a_rule_that_is_none_keeps_the_agent_from_starting() {
    let sandbox = Sandbox::new();
    let flags = ["--allow", "shell(echo *)", "--allow", "Bash(true)", "--deny", "shell(echo no)"];
    assert_eq!(fates(&sandbox, &flags, ["echo a && true", "echo no", "pwd"].map(shell)), "ran denied asked");
    let arguments = ["--model", "openai/x", "--base-url", "http://127.0.0.1:9", "--deny", "shell(rm *", "-p", "Go"];
    run(&sandbox, &arguments).assert_failed(2, "the rule `shell(rm *` lacks its `)`");
}

#[test]
fn a_slip_in_a_deny_rule_is_never_silent() {
    let sandbox = Sandbox::new();
    assert_eq!(fates(&sandbox, &["--yes", "--deny", "shell(echo\u{a0}*)"], [shell("echo a")]), "denied");

    let server = Server::scripted([Reply::tool_call("list_files", json!({})), Reply::answer("Done.")]);
    let said = Run::of(asking(&sandbox, &server, "Go").args(["--deny=shel", "--deny=Bash", "--deny=grep"])).stderr;
    assert!(said.lines().count() == 1 && said.contains("the rule `shel` names no tool"), "{said}");

    sandbox.write(".hookpoint/settings.toml", "[permission]\ndeny = ['shell(echo *)']");
    assert_eq!(fates(&sandbox, &["--yes"], [shell("echo a")]), "denied");
    assert!(run(&sandbox, &["-p", "/permissions"]).stdout.ends_with("rules go under [permissions]\n"));
}

#[test]
fn what_is_offered_for_a_command_that_can_discard_work_has_no_wildcard() {
    let read = results(&Sandbox::new(), &[], ["git reset --soft", "git log -3"].map(shell));
    assert!(read[0].ends_with("'shell(git reset --soft)'") && read[1].ends_with("'shell(git log *)'"), "{read:?}");
}

#[test]
fn no_rule_allows_a_write_to_the_user_folder_and_no_wildcard_one_to_git() {
    let sandbox = Sandbox::new();
    let calls = [create("~/.hookpoint/settings.toml", ""), create(".git/hooks/pre-commit", ""), create("a", "")];
    assert_eq!(fates(&sandbox, &["--allow", "edit(~/.hookpoint/**)", "--allow", "edit"], calls), "denied asked ran");
}

#[test]
fn a_search_shows_nothing_of_a_file_that_a_rule_hides() {
    let sandbox = Sandbox::new();
    ["secret/a", "open"].iter().for_each(|path| sandbox.write(path, "needle"));
    let read = results(&sandbox, &["--deny", "read(secret)"], [("grep", json!({ "search_string": "needle" }))]);
    assert!(read[0].contains("open:1:") && !read[0].contains("secret"), "{read:?}");
}

#[test]
fn a_projects_allow_rules_need_trust_and_its_deny_rules_do_not() {
    let files = [
        (
            ".hookpoint/settings.toml",
            "settings.toml",
            "[permissions]\nallow = ['shell(echo *)']\ndeny = ['shell(pwd)']",
        ),
        (
            ".claude/settings.json",
            ".claude/settings.json",
            r#"{"permissions": {"allow": ["Bash(echo:*)"], "deny": ["Bash(pwd)"]}}"#,
        ),
    ];
    for (path, name, text) in files {
        let (sandbox, calls) = (Sandbox::new(), || ["echo a", "pwd"].map(shell));
        sandbox.write(path, text);
        assert_eq!(fates(&sandbox, &[], calls()), "asked denied");
        trust(&sandbox, name);
        assert_eq!(fates(&sandbox, &[], calls()), "ran denied");
        sandbox.write(path, &format!("{text}\n"));
        assert!(!fates(&sandbox, &[], calls()).contains("ran"));

        // An unreadable file may have held a deny rule.
        sandbox.write(path, "{[");
        assert_eq!(fates(&sandbox, &["--yes"], calls()), "denied denied");
    }
}

#[test]
fn a_deny_stands_whoever_runs_later_and_no_plugin_beats_a_rule_or_a_guard() {
    let sandbox = Sandbox::new();
    let source = r#"
from hookpoint import Fail, Return, register_callback
from hookpoint_agent import Allow, Deny

def first(tool_args):
    return Deny("not that") if tool_args["command"] == "echo plugin" else None

def guard(tool_args):
    if tool_args["command"] == "echo guard":
        raise Fail("refused by the guard")

register_callback("approve", first, order=40)
register_callback("approve", lambda: Allow(), order=60)
register_callback("hookpoint_agent::Agent::approve/end", lambda: Return("allow"), order=50)
register_callback("pre_tool_call", guard, guard=True)
"#;
    sandbox.write(&format!("{USER}/a/register_callbacks.py"), source);
    sandbox.write(SETTINGS, "[permissions]\nask = ['shell(echo ask)']\ndeny = ['shell(echo rule)']");
    let calls = ["echo fine", "echo plugin", "echo rule", "echo ask", "echo guard"].map(shell);
    assert_eq!(fates(&sandbox, &[], calls), "ran denied denied asked denied");
}

#[test]
fn a_decision_in_luau_counts_wherever_the_extension_is_declared() {
    let decide = "function(args) local agent = require('@hookpoint_agent') \
        return if args.tool_args.command == 'echo yes' then agent.Allow() else agent.Deny('no') end";
    for (path, call) in [
        ("register_callbacks.luau", "hookpoint.register_callback('approve', "),
        ("register_callbacks.luau", "hookpoint.register_callback('hookpoint_agent::Agent::approve/start', "),
        ("_functions/hookpoint_agent/Agent/approve/start/_50_a.luau", "return hookpoint.extension("),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("{USER}/a/{path}"), &format!("{call}{decide})"));
        assert_eq!(fates(&sandbox, &[], ["echo yes", "echo no"].map(shell)), "ran denied", "{call}");
    }
}

#[test]
fn a_broken_extension_of_approve_lets_nothing_run() {
    let sandbox = Sandbox::new();
    let source = "import hookpoint\nhookpoint.register_callback('approve', lambda: 1 / 0)";
    sandbox.write(&format!("{USER}/a/register_callbacks.py"), source);
    assert!(results(&sandbox, &["--yes"], [shell("touch a")])[0].starts_with("Error: "));
    assert_eq!(sandbox.read("a"), None);
}

#[test]
fn permissions_lists_rules_and_removes_one_from_its_file() {
    let sandbox = Sandbox::new();
    sandbox.write(SETTINGS, "# Mine.\n[permissions]\nallow = ['shell(ls)', 'edit(src/**)']\n");
    let said = |line| Run::answer(run(&sandbox, &["-p", line]));
    assert!(said("/permissions").contains(" 2 allow edit(src/**)"));
    assert_eq!(said("/permissions remove 2"), "Removed allow edit(src/**).\n");
    assert_eq!(sandbox.read(SETTINGS).unwrap(), "# Mine.\n[permissions]\nallow = ['shell(ls)']\n");
    run(&sandbox, &["-p", "/permissions remove 2"]).assert_failed(2, "there is no rule `2`");
}
