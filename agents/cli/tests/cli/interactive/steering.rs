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
