//! What the user does while the agent works, and beside it.

use super::*;

const ESC: &str = "\u{1b}";

#[test]
fn a_line_typed_during_a_command_is_shown_and_reaches_the_next_request() {
    let (sandbox, server, pty) =
        chat([shell("echo wait$((1))ng; until [ -e go ]; do sleep 0.05; done"), Reply::answer("Done.")]);
    pty.enter("Go");
    pty.answer("y");
    pty.shows("wait1ng");
    pty.press("use tabx\u{7f}s");
    pty.shows("> use tabs");
    pty.press("\r");
    pty.wait("the line to be taken", |screen| !screen.ends_with("> use tabs"));
    sandbox.write("go", "");
    assert_once(&pty.prompt(), "> use tabs\n");
    assert_eq!((said_by(&server, "user"), server.requests().len()), (vec!["Go".into(), "use tabs".into()], 2));
}

#[test]
fn esc_interrupts_and_the_model_gets_what_the_command_had_printed() {
    let (_sandbox, server, pty) = chat([shell("echo half$((1))way; sleep 600"), Reply::answer("Steered.")]);
    pty.enter("Go");
    pty.answer("y");
    pty.shows("half1way");
    // An arrow key's escape sequence begins with the same byte as Esc.
    pty.press("\u{1b}[Ax");
    assert!(!pty.shows("> x").contains("Interrupted"));
    pty.press("\u{7f}");
    pty.press(ESC);
    assert_once(&pty.run("Not that"), "■ Interrupted.");
    assert!(said_by(&server, "tool")[0].contains("half1way"), "{:?}", said_by(&server, "tool"));
}

#[test]
fn a_first_message_is_sent_and_the_users_own_command_is_told_to_the_model() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::answer("Done.")));
    let pty = Pty::start(chatting(&sandbox, &server.base_url()).arg("First"));
    assert_once(&pty.prompt(), "> First\n\nDone.");
    assert_once(&pty.run("!echo $((6 * 7))"), "\n42\n");
    pty.run("Second");
    assert_eq!(
        said_by(&server, "user"),
        ["First", "The user ran `echo $((6 * 7))`, which printed:\n42\n[Exit status 0.]", "Second"]
    );
}

#[test]
fn a_plan_reaches_the_coding_agent() {
    let (_sandbox, server, pty) = chat([Reply::answer("1. Rename it."), Reply::answer("Done.")]);
    ["/agent planning", "Plan it", "/agent coding", "Do it"].iter().for_each(|line| drop(pty.run(line)));
    let said = said_by(&server, "user");
    assert!(said.len() == 2 && said[0].ends_with("1. Rename it.") && said[1] == "Do it", "{said:?}");
}

#[test]
fn a_mention_that_is_typed_during_a_run_is_attached() {
    let (sandbox, server, pty) =
        chat([shell("echo wait$((1))ng; until [ -e go ]; do sleep 0.05; done"), Reply::answer("Done.")]);
    sandbox.write("a.txt", "alpha");
    pty.enter("Go");
    pty.answer("y");
    pty.shows("wait1ng");
    pty.press("see @a.txt\r");
    eventually(|| history(&sandbox).contains("@a.txt"));
    sandbox.write("go", "");
    pty.prompt();
    let said = said_by(&server, "user");
    assert!(said.len() == 3 && said[1].ends_with("alpha") && said[2] == "see @a.txt", "{said:?}");
}

fn history(sandbox: &Sandbox) -> String {
    sandbox.read("../home/.hookpoint/history-v1.txt").unwrap_or_default()
}

#[test]
fn what_is_typed_during_a_run_is_in_the_history_after_a_hangup() {
    let (sandbox, _server, mut pty) = chat([shell("echo wait$((1))ng; sleep 600")]);
    pty.enter("Go");
    pty.answer("y");
    pty.shows("wait1ng");
    pty.press("use tabs\r/diff\rand th");
    pty.shows("> and th");
    pty.signal(rustix::process::Signal::HUP);
    assert_eq!((pty.status(), &*history(&sandbox)), (Some(130), "Go\nuse tabs\n/diff\nand th\n"));
}

#[test]
fn at_a_question_arrows_leave_the_answer_alone_and_esc_stops_the_agent() {
    let (sandbox, server, pty) = chat([shell("touch a"), shell("touch b"), Reply::answer("Steered.")]);
    pty.enter("Go");
    pty.answer("\u{1b}[A\u{1b}OBx\u{7f}y\u{1b}[1;5D");
    pty.wait("the next question", |screen| screen.contains("touch b") && screen.ends_with("lways:"));
    pty.press(&format!("y{ESC}"));
    assert_once(&pty.run("Not that"), "■ Interrupted.");
    assert_eq!(said_by(&server, "user"), ["Go", "Not that"]);
    assert_eq!((content(&sandbox, "a"), content(&sandbox, "b")), (Some(String::new()), None));
}

#[test]
fn esc_stops_luau_and_the_calls_after_it() {
    let plugin = r#"local agent = require("@hookpoint_agent")
local function spin() agent.notify("spinning") while true do end end
agent.register_tool({ name = "spin", description = "Spins.", harmless = true, timeout = 600 }, spin)
agent.register_command({ name = "spin", description = "Spins.", timeout = 600 }, spin)"#;
    for line in ["Go", "/spin"] {
        let second =
            json!({ "index": 1, "id": "2", "function": { "name": "shell", "arguments": r#"{"command":"touch a"}"# } });
        let second = crate::support::delta(json!({ "tool_calls": [second] }));
        let calls = Reply::stream([crate::support::call("1", "spin", "{}"), second, finish("tool_calls")]);
        let (sandbox, server) = (Sandbox::new(), Server::scripted([calls]));
        sandbox.write("../home/.hookpoint/plugins/a/register_callbacks.luau", plugin);
        let pty = Pty::start(chatting(&sandbox, &server.base_url()).arg("--yes"));
        pty.enter(line);
        pty.shows("spinning");
        pty.press(ESC);
        assert_once(&pty.prompt(), "■ Interrupted.");
        assert_eq!((content(&sandbox, "a"), server.requests().len()), (None, usize::from(line == "Go")));
    }
}
