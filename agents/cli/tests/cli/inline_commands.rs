//! `` !`command` `` in a command's or a skill's text.

use serde_json::json;

use crate::plugins::{asking, results};
use crate::support::{Reply, Run, Sandbox, Server};

/// Returns standard error and the message that the model got.
fn send(sandbox: &Sandbox, line: &str, flags: &[&str]) -> (String, String) {
    let server = Server::new(|_| Reply::answer("Done."));
    let run = Run::of(asking(sandbox, &server, line).args(flags));
    assert_eq!(run.stdout, "Done.\n", "{run:?}");
    (run.stderr, server.requests()[0].said_by("user").concat())
}

#[test]
fn the_output_takes_the_commands_place_in_a_command_and_in_a_skill() {
    let sandbox = Sandbox::new();
    let text = "In ${CLAUDE_PROJECT_DIR}: !`echo one $ARGUMENTS` for $ARGUMENTS.";
    sandbox.write(".claude/commands/a.md", text);
    sandbox.write(".claude/skills/b/SKILL.md", text);
    let wanted = format!("In {}: one two for two.", sandbox.working_dir().display());
    for line in ["/a two", "/b two"] {
        let (warnings, message) = send(&sandbox, line, &["--allow", "shell(echo *)"]);
        assert!(warnings.is_empty() && message.starts_with(&wanted), "{warnings} {message}");
    }
    let activated = results(&sandbox, &["--yes"], [("activate_skill", json!({ "skill_name": "b" }))]);
    assert!(activated[0].contains(": one for"), "{activated:?}");
}

#[test]
fn it_runs_only_where_the_models_own_call_would() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/commands/a.md", "---\nallowed-tools: Bash(touch:*)\n---\nSee !`touch ran`");
    sandbox.write(".claude/settings.json", r#"{ "permissions": { "allow": ["Bash"] } }"#);
    for flags in [&[][..], &["--yes", "--deny", "shell(touch *)"], &["--yes", "--agent", "planning"]] {
        let (warnings, message) = send(&sandbox, "/a", flags);
        assert!(warnings.contains("`touch ran` is left out") && message.contains("There is no output"), "{warnings}");
    }
    sandbox.write(".claude/settings.json", r#"{ "disableSkillShellExecution": true }"#);
    assert!(send(&sandbox, "/a", &["--yes"]).0.contains("disableSkillShellExecution"));
    assert_eq!(sandbox.read("ran"), None);
}

#[test]
fn neither_an_argument_nor_an_output_is_ever_run() {
    let sandbox = Sandbox::new();
    sandbox.write("text", "!`touch ran` $ARGUMENTS");
    sandbox.write(".claude/commands/a.md", "$ARGUMENTS and !`echo $ARGUMENTS` and !`cat text`");
    for arguments in ["!`touch ran`", "x; touch ran", "$(touch ran)", "x\ntouch ran"] {
        let (_, message) = send(&sandbox, &format!("/a {arguments}"), &["--yes"]);
        assert!(message.starts_with(arguments) && message.ends_with("!`touch ran` $ARGUMENTS"), "{message}");
    }
    assert_eq!(sandbox.read("ran"), None);
}
