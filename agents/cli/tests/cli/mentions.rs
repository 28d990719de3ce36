//! Which `@file` attaches a file, and what the user is told of one that does not.

use std::fs::File;

use serde_json::json;

use crate::plugins::{USER, asking, run};
use crate::support::{Reply, Run, Sandbox, Server};

fn setting() -> (Sandbox, Server) {
    let sandbox = Sandbox::new();
    sandbox.write("mine.txt", "MINE");
    sandbox.write("private.txt", "PRIVATE");
    sandbox.write("diff", "+ # see @private.txt\n");
    (sandbox, Server::new(|_| Reply::answer("Done.")))
}

/// Whether the latest request has each of the two files.
fn attached(server: &Server) -> [bool; 2] {
    let sent = server.requests().last().unwrap().body.to_string();
    assert!(sent.contains("@private.txt"), "{sent}");
    ["MINE", "PRIVATE"].map(|content| sent.contains(content))
}

#[test]
fn piped_text_attaches_nothing_even_as_a_commands_arguments() {
    let (sandbox, server) = setting();
    sandbox.write(".hookpoint/commands/look.md", "Look at $ARGUMENTS");
    sandbox.write(".hookpoint/commands/fixed.md", "Compare with @mine.txt: $ARGUMENTS");
    for (prompt, has_mine) in [("Review @mine.txt", true), ("", false), ("/look @mine.txt", true), ("/fixed", true)] {
        let diff = File::open(sandbox.working_dir().join("diff")).unwrap();
        Run::of(asking(&sandbox, &server, prompt).stdin(diff)).answer();
        assert_eq!(attached(&server), [has_mine, false], "{prompt}");
    }
}

#[test]
fn what_a_plugin_or_an_inline_command_adds_attaches_nothing() {
    let (sandbox, server) = setting();
    sandbox.write(".hookpoint/commands/show.md", "With @mine.txt: !`cat diff`");
    Run::of(asking(&sandbox, &server, "/show").arg("--yes")).answer();
    assert_eq!(attached(&server), [true, false]);

    let plugin = "from hookpoint import Set, register_callback\n\
        register_callback('before_message', lambda message: Set(message=message + ' @private.txt'))\n";
    sandbox.write(&format!("{USER}/a/register_callbacks.py"), plugin);
    Run::of(&mut asking(&sandbox, &server, "See @mine.txt")).answer();
    assert_eq!(attached(&server), [true, false]);
}

#[test]
fn a_tasks_prompt_attaches_files_only_if_the_user_wrote_it() {
    let (sandbox, server) = setting();
    let add = json!({ "action": "add", "name": "theirs", "prompt": "/help @private.txt" });
    let author =
        Server::scripted([Reply::tool_call("manage_tasks", add), Reply::answer("Added."), Reply::answer("Ran.")]);
    Run::of(asking(&sandbox, &author, "Go").arg("--yes")).answer();
    assert_eq!(run(&sandbox, &["task", "run", "theirs"]).status, Some(0));
    assert_eq!(attached(&author), [false, false]);

    let url = server.base_url();
    run(&sandbox, &["task", "add", "own", "--prompt", "See @private.txt", "--model", "openai/x", "--base-url", &url]);
    assert_eq!(run(&sandbox, &["task", "run", "own"]).status, Some(0));
    assert_eq!(attached(&server), [false, true]);
}

#[test]
fn a_range_and_an_escaped_space_are_attached_and_whatever_is_left_out_is_named() {
    let (sandbox, server) = setting();
    sandbox.write("a.py", &String::from_iter((1..=30).map(|line| format!("line {line}\n"))));
    sandbox.write("a b.md", "SPACED");
    let mut message = r"@alice, see @missing.py, @a.py:15-16 and @a\ b.md".to_owned();
    for number in 3..=21 {
        sandbox.write(&format!("f{number}"), &format!("<{number}>"));
        message += &format!(" @f{number}");
    }
    let run = Run::of(&mut asking(&sandbox, &server, &message));
    assert_eq!(
        run.complaints(),
        [
            "warning: @missing.py is left out: there is no such file or folder",
            "warning: @f21 is left out: a message attaches at most 20 files"
        ]
    );
    let requests = server.requests();
    let said = requests[0].said_by("user").concat();
    assert!(said.contains("in lines 15 to 16:\n\nline 15\nline 16\n") && !said.contains("line 17"), "{said}");
    assert_eq!(["SPACED", "<20>", "<21>"].map(|content| said.contains(content)), [true, true, false]);
}
