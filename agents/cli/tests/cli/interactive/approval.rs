//! Yes, no and always.

use super::*;

#[test]
fn an_edit_is_shown_once_as_a_coloured_diff_and_made_only_after_yes() {
    let (sandbox, server, pty) = chat([write("a", "first\n"), write("a", "second\n"), Reply::answer("Done.")]);
    sandbox.write("a", "old\n");
    pty.enter("Rewrite @a");
    assert_once(&pty.question(), "  create_file wants to write a\n  │ @@ -1 +1 @@\n  │ -old\n  │ +first\n  Allow?");
    assert!(pty.raw().contains("\x1b[31m-old") && pty.raw().contains("\x1b[32m+first"));
    pty.answer("call it second");
    pty.question();
    assert_eq!(content(&sandbox, "a").unwrap(), "old\n");
    pty.answer("y");

    assert_once(&pty.prompt(), "+second");
    assert_eq!(content(&sandbox, "a").unwrap(), "second\n");
    assert_eq!(said_by(&server, "tool")[0], "Error: refused: the user said no: call it second");
}

#[test]
fn always_covers_that_tool_in_the_project_for_that_session() {
    let refused = [write("../outside", ""), write(".git/hooks/pre-commit", ""), shell("touch c")];
    let delete = Reply::tool_call("delete_file", json!({ "file_path": "a" }));
    let replies = [write("a", "1\n")].into_iter().chain(refused).chain([delete, Reply::answer("One.")]);
    let (sandbox, _server, pty) =
        chat(replies.chain([write("b", "2\n"), Reply::answer("Two."), write("d", ""), Reply::answer("Three.")]));
    pty.enter("Go");
    for answer in ["a", "n", "n", "n", "n"] {
        pty.answer(answer);
    }
    assert_once(&pty.run("Unasked"), "● create_file b\n  │ @@ -0,0 +1 @@\n  │ +2\n  └ +1 -0\n");
    pty.run("/clear");
    pty.enter("Asked again");
    pty.answer("n");
    pty.prompt();
    let exists =
        ["a", "b", "../outside", ".git/hooks/pre-commit", "c", "d"].map(|path| content(&sandbox, path).is_some());
    assert_eq!(exists, [true, true, false, false, false, false]);
}

#[test]
fn always_does_not_hand_yes_on_to_a_task() {
    let add = json!({ "action": "add", "name": "v", "prompt": "go", "approve_all": true });
    let (_sandbox, server, pty) = chat([Reply::tool_call("manage_tasks", add), Reply::answer("Done.")]);
    pty.enter("Go");
    pty.answer("a");
    pty.prompt();
    assert!(said_by(&server, "tool")[0].contains("which this run has not"));
}

#[test]
fn what_is_typed_ahead_answers_no_question() {
    for early in ["y\r", "y"] {
        let (sandbox, model) = (Sandbox::new(), Puppet::new());
        let pty = Pty::start(&chatting(&sandbox, &model.base_url()));
        pty.enter("Go");
        let speech = model.asked();
        pty.press(early);
        speech.send(text("Wait."));
        pty.shows("Wait.");
        speech.send(crate::support::call("1", "shell", r#"{"command": "touch a"}"#));
        speech.end("tool_calls");
        pty.question();
        pty.press("\r");
        pty.shows("the user said no");
        assert_eq!(content(&sandbox, "a"), None);
    }
}

#[test]
fn a_three_file_fix_with_three_test_runs_takes_two_questions_and_the_next_day_one() {
    let sandbox = Sandbox::new();
    sandbox.write("Makefile", "test:\n\t@echo passed\n");
    for questions in [2, 1] {
        ["a", "b", "c"].iter().for_each(|path| sandbox.write(path, "old\n"));
        let edit = |path| {
            Reply::tool_call(
                "replace_in_file",
                json!({ "file_path": path, "replacements": [{ "old_str": "old", "new_str": "new" }] }),
            )
        };
        let fix = [
            shell("make test"),
            edit("a"),
            edit("b"),
            shell("make test -s 2>&1"),
            write("c", "new\n"),
            shell("make test"),
        ];
        let server = Server::scripted(fix.into_iter().chain([Reply::answer("Fixed."), shell("make clean")]));
        let pty = Pty::start(&chatting(&sandbox, &server.base_url()));
        pty.enter("Fix @c");
        (0..questions).for_each(|_| pty.answer("a"));
        assert_eq!(
            (pty.prompt().matches("Allow?").count(), pty.raw().matches('\u{7}').count() >= questions),
            (questions, true)
        );
        assert!(said_by(&server, "tool").iter().all(|result| !result.starts_with("Error")));

        assert!(pty.run("/permissions").contains("allow shell(make test *)"));
        pty.enter("Another command is still asked about");
        assert!(pty.question().contains("Always saves for this project: shell(make clean *)"));
    }
}
