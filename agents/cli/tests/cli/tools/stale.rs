//! The model destroys no text that it has not seen.

use serde_json::{Value, json};

use super::assert_error;
use crate::permissions::create;
use crate::plugins::{asking, results, shell, trust};
use crate::support::{Pty, Reply, Run, Sandbox, Server, call, finish};

type Call = (&'static str, Value);

const UNREAD: &str = "you have not read it";
const CHANGED: &str = "it has changed since you read it";

pub fn read(path: &str) -> Call {
    ("read_file", json!({ "file_path": path }))
}

pub fn replace(path: &str, old: &str, new: &str) -> Call {
    ("replace_in_file", json!({ "file_path": path, "replacements": [{ "old_str": old, "new_str": new }] }))
}

pub fn delete(path: &str) -> Call {
    ("delete_file", json!({ "file_path": path }))
}

fn with_a(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a", text);
    sandbox
}

/// Makes the calls in the session `s`, and returns the last result.
fn last(sandbox: &Sandbox, calls: impl IntoIterator<Item = Call>) -> String {
    results(sandbox, &["--yes", "--session", "s"], calls).pop().unwrap()
}

#[test]
fn a_file_is_overwritten_or_deleted_only_as_it_was_read_even_in_a_resumed_session() {
    for call in [create("a", "new\n"), delete("./a")] {
        let sandbox = with_a("old\n");
        assert_error(&last(&sandbox, [call.clone()]), UNREAD);
        last(&sandbox, [read("a")]);
        sandbox.write("a", "old\nmine\n");
        assert_error(&last(&sandbox, [call.clone()]), CHANGED);
        // A replacement keeps the user's line, but does not make it known.
        assert_error(&last(&sandbox, [replace("a", "old", "older"), call.clone()]), CHANGED);
        assert_eq!(sandbox.read("a").unwrap(), "older\nmine\n");

        last(&sandbox, [read("a")]);
        assert_error(&results(&sandbox, &["--yes"], [call.clone()])[0], UNREAD);
        assert!(last(&sandbox, [call]).contains("-mine"));
    }
}

/// Makes `calls` in one turn and then `next` in another, and returns all their results.
fn in_one_turn(sandbox: &Sandbox, calls: &[Call], next: Call) -> Vec<String> {
    let frames = calls.iter().enumerate().map(|(n, (tool, it))| call(&format!("id_{n}"), tool, &it.to_string()));
    let turn = Reply::stream(frames.chain([finish("tool_calls")]));
    let server = Server::scripted([turn, Reply::tool_call(next.0, next.1), Reply::answer("Done.")]);
    Run::of(asking(sandbox, &server, "Go").args(["--yes", "--session", "s"]));
    let mut said = Vec::from_iter(server.requests()[2].said_by("tool").into_iter().map(str::to_owned));
    said.split_off(said.len() - calls.len() - 1)
}

#[test]
fn a_read_counts_only_from_the_next_turn() {
    for change in [create("a", "new\n"), delete("a")] {
        for was_read_earlier in [false, true] {
            let sandbox = with_a("old\n");
            if was_read_earlier {
                last(&sandbox, [read("a")]);
            }
            sandbox.write("a", "old\nmine\n");
            let calls = [read("a"), read("a"), change.clone(), replace("a", "old", "older"), change.clone()];
            let said = in_one_turn(&sandbox, &calls, change.clone());
            assert_error(&said[2], "before you saw its text");
            assert_error(&said[4], "before you saw its text");
            assert!(said[5].contains("-mine"), "{said:?}");
        }
    }
}

#[test]
fn a_known_file_can_be_read_and_changed_in_one_turn() {
    let sandbox = with_a("old\n");
    last(&sandbox, [read("a")]);
    let said = in_one_turn(&sandbox, &[read("a"), replace("a", "old", "1"), create("a", "2\n")], read("a"));
    assert_eq!(sandbox.read("a").unwrap(), "2\n", "{said:?}");
}

#[test]
fn the_models_own_edits_and_a_mere_touch_need_no_new_read() {
    let sandbox = with_a("");
    let calls = [create("a", "1\n"), replace("a", "1", "2"), shell("touch a"), create("a", "3\n"), delete("a")];
    assert_eq!(last(&sandbox, calls), "--- a\n+++ /dev/null\n@@ -1 +0,0 @@\n-3\n");
}

#[test]
fn an_overwrite_needs_every_line_to_have_been_read() {
    let lines = |first, count| ("read_file", json!({ "file_path": "a", "start_line": first, "num_lines": count }));
    let sandbox = with_a("1\n2\n3\n4\n");
    assert_error(&last(&sandbox, [lines(1, 2), lines(4, 1), create("a", "")]), "read on from start_line 3");
    assert!(last(&sandbox, [lines(3, 2), create("a", "")]).contains("-4"));

    let sandbox = with_a(&format!("{}\n", "x".repeat(999)).repeat(100));
    assert_error(&last(&sandbox, [read("a"), create("a", "")]), "read on from start_line 66");
    assert!(last(&sandbox, [lines(66, 99), create("a", "")]).starts_with("--- a"));
}

#[test]
fn a_binary_file_can_be_deleted_but_not_overwritten() {
    let sandbox = with_a("o\0l\0d\0");
    assert_error(&last(&sandbox, [create("a", "new")]), "binary or UTF-16");
    last(&sandbox, [delete("a")]);
    assert_eq!(sandbox.read("a"), None);
}

#[test]
fn a_mention_counts_as_a_read() {
    let sandbox = with_a("old\n");
    let (tool, arguments) = create("a", "new\n");
    let server = Server::scripted([Reply::tool_call(tool, arguments), Reply::answer("Done.")]);
    Run::of(asking(&sandbox, &server, "Rewrite @a").arg("--yes")).answer();
    assert_eq!(sandbox.read("a").unwrap(), "new\n");
}

#[test]
fn an_agent_and_its_sub_agent_each_know_only_what_they_have_read() {
    let sandbox = with_a("old\n");
    let call = |(tool, arguments): Call| Reply::tool_call(tool, arguments);
    let invoke = ("invoke_agent", json!({ "agent_name": "coding", "prompt": "Go on" }));
    let of_sub_agent = [create("a", "blind\n"), read("a"), create("a", "theirs\n")].map(call);
    let replies = [call(read("a")), call(invoke)].into_iter().chain(of_sub_agent);
    let server =
        Server::scripted(replies.chain([Reply::answer("Made."), call(create("a", "ours\n")), Reply::answer("Done.")]));
    Run::of(asking(&sandbox, &server, "Go").arg("--yes"));
    let requests = server.requests();
    assert_error(requests[3].said_by("tool")[0], UNREAD);
    assert_error(requests[7].said_by("tool")[2], CHANGED);
    assert_eq!(sandbox.read("a").unwrap(), "theirs\n");
}

#[test]
fn the_model_is_shown_what_a_hook_made_of_its_edit_and_can_go_on() {
    let sandbox = Sandbox::new();
    let hooks = json!([{ "matcher": "Write", "hooks": [{ "type": "command", "command": "echo formatted >> out" }] }]);
    sandbox.write(".claude/settings.json", &json!({ "hooks": { "PostToolUse": hooks } }).to_string());
    trust(&sandbox, ".claude/settings.json");
    let told = results(&sandbox, &["--yes"], [create("out", "1\n"), create("out", "2\n")]);
    assert!(told[0].ends_with("perhaps by a hook:]\n@@ -1 +1,2 @@\n 1\n+formatted\n"), "{told:?}");
    assert_eq!(sandbox.read("out").unwrap(), "2\nformatted\n");
    let said = in_one_turn(&sandbox, &[create("b", ""), read("out"), create("out", "3\n"), delete("out")], read("out"));
    assert_error(&said[3], "before you saw its text");
}

#[test]
fn nothing_is_applied_if_the_user_saves_while_the_question_waits() {
    for call in [create("a", "new\n"), delete("a"), replace("a", "old", "new"), create("b", "new\n")] {
        let sandbox = with_a("old\n");
        let path = call.1["file_path"].as_str().unwrap().to_owned();
        let calls = [read("a"), call].map(|(tool, arguments)| Reply::tool_call(tool, arguments));
        let server = Server::scripted(calls.into_iter().chain([Reply::answer("Done.")]));
        let mut terminal = Pty::start(&sandbox.asking(&server.base_url(), "Go"));
        terminal.question();
        sandbox.write(&path, "mine\nold\n");
        terminal.press("y\n");
        assert_eq!(terminal.status(), Some(0));
        assert_error(server.requests()[2].said_by("tool")[1], "read it");
        assert_eq!(sandbox.read(&path).unwrap(), "mine\nold\n");
    }
}

#[test]
fn the_user_is_not_asked_about_an_overwrite_of_an_unread_file() {
    let (tool, arguments) = create("a", "new\n");
    let (sandbox, server) = (with_a("old\n"), super::calling(tool, arguments));
    assert_eq!(Pty::start(&sandbox.asking(&server.base_url(), "Go")).status(), Some(0));
    assert_error(server.requests()[1].said_by("tool")[0], UNREAD);
}

#[test]
fn a_file_that_was_read_in_a_redacted_form_is_not_overwritten() {
    let sandbox = with_a("name\npassword\n");
    let source = "import hookpoint\n\
        hookpoint.register_callback('post_tool_call', lambda result: result and hookpoint.Return(result.replace('password', '***')))";
    sandbox.write(&format!("{}/a/register_callbacks.py", crate::plugins::USER), source);
    let said = results(&sandbox, &["--yes"], [read("a"), create("a", "other\n***\n")]);
    assert!(said[0].contains("***") && said[1].contains("was altered"), "{said:?}");
    last(&sandbox, [replace("a", "name", "other")]);
    assert_eq!(sandbox.read("a").unwrap(), "other\npassword\n");
}
