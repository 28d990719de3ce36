//! What the agent does for its plugins, in both languages.

use super::*;
use crate::support::Pty;

fn in_both(python: &str, luau: &str, test: impl Fn(&Sandbox)) {
    let python = format!("import json\nfrom hookpoint import *\nfrom hookpoint_agent import *\n{python}");
    let luau = format!("local agent, on = require('@hookpoint_agent'), hookpoint.register_callback\n{luau}");
    for (ending, source) in [("py", python), ("luau", luau)] {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("{USER}/a/register_callbacks.{ending}"), &source);
        test(&sandbox);
    }
}

#[test]
fn context_says_where_a_call_is_and_a_note_follows_its_result() {
    let python = "register_callback('pre_tool_call', lambda: add_note(json.dumps(context())))";
    let luau = "on('pre_tool_call', function() agent.add_note(hookpoint.json(agent.context())) end)";
    in_both(python, luau, |sandbox| {
        let usage = json!({ "choices": [], "usage": { "prompt_tokens": 700, "completion_tokens": 2 } });
        let listing = [crate::support::call("call_1", "list_files", "{}"), crate::support::finish("tool_calls"), usage];
        let server = Server::scripted([Reply::stream(listing), Reply::answer("Done.")]);
        Run::of(asking(sandbox, &server, "Go").args(["--session", "s"])).answer();
        let messages = &server.requests()[1].body["messages"];
        assert_eq!(messages[3]["role"], "tool");
        let expected = json!({
            "session": "s", "agent": "coding", "depth": 0, "call_id": "call_1", "working_dir": sandbox.working_dir(),
            "interactive": false, "usage": { "input_tokens": 700, "cached_tokens": 0, "output_tokens": 2 },
        });
        assert_eq!(serde_json::from_str::<Value>(messages[4]["content"].as_str().unwrap()).unwrap(), expected);
    });
}

#[test]
fn a_command_can_ask_the_model_and_give_a_notice() {
    let python = "register_command(lambda: notify(complete('Hi')), name='go')";
    let luau = "agent.register_command({ name = 'go' }, function() agent.notify(agent.complete('Hi')) end)";
    in_both(python, luau, |sandbox| {
        let server = Server::scripted([Reply::answer("Hello.")]);
        let run = Run::of(&mut asking(sandbox, &server, "/go"));
        assert!(run.status == Some(0) && run.stderr.contains("Hello."), "{run:?}");
        let body = &server.requests()[0].body;
        assert_eq!((&body["messages"], &body["tools"]), (&json!([{ "role": "user", "content": "Hi" }]), &Value::Null));
    });
}

#[test]
fn continue_keeps_the_agent_going_and_stop_ends_it_even_in_a_tool_call() {
    let python = "def stop():\n    raise Stop('enough')\nregister_callback('pre_tool_call', stop)\n\
        register_callback('before_stop', lambda answer: Continue(f'Not {answer}'))";
    let luau = "on('pre_tool_call', function() agent.Stop('enough') end)\n\
        on('before_stop', function(args) return agent.Continue(`Not {args.answer}`) end)";
    in_both(python, luau, |sandbox| {
        let server = Server::scripted([Reply::answer("done"), Reply::tool_call("list_files", json!({}))]);
        Run::of(&mut asking(sandbox, &server, "Go")).assert_failed(3, "enough");
        assert_eq!(server.requests().last().unwrap().said_by("user"), ["Go", "Not done"]);
    });
}

#[test]
fn before_compact_can_keep_the_history() {
    let python =
        "def keep(requested):\n    raise Fail(f'kept {requested}'.lower())\nregister_callback('before_compact', keep)";
    let luau = "on('before_compact', function(args) hookpoint.fail(`kept {args.requested}`) end)";
    in_both(python, luau, |sandbox| {
        let server = Server::scripted([Reply::answer("Done.")]);
        let [_, compacted] =
            ["Go", "/compact"].map(|line| Run::of(asking(sandbox, &server, line).args(["--session", "s"])));
        assert!(compacted.stderr.contains("kept true") && server.requests().len() == 1, "{compacted:?}");
    });
}

#[test]
fn questions_are_none_with_no_terminal_and_their_wait_does_not_count() {
    let python = "register_command(lambda: json.dumps([confirm('Sure?'), ask('Name?'), select('Which?', 'xy')], separators=',:'), name='go', timeout=2)";
    let luau = "agent.register_command({ name = 'go', timeout = 2 }, function()\n\
        local null = hookpoint.null\n\
        return hookpoint.json({ agent.confirm('Sure?') or null, agent.ask('Name?') or null, agent.select('Which?', { 'x', 'y' }) or null })\n\
        end)";
    in_both(python, luau, |sandbox| {
        assert_eq!(run(sandbox, &["-p", "/go"]).answer(), "[null,null,null]\n");

        let pty = Pty::start(&hookpoint(sandbox, &["--model", "openai/x", "--base-url", "http://127.0.0.1:9"]));
        pty.enter("/go");
        assert!(pty.question().contains("? Sure?") && pty.raw().contains('\u{7}'));
        std::thread::sleep(std::time::Duration::from_millis(2_500));
        pty.answer("y");
        pty.shows("Answer:");
        pty.press("Ann\r");
        pty.shows("Which?");
        pty.press("2\r");
        pty.shows(r#"[true,"Ann","y"]"#);
    });
}
