//! The prompt.

use std::os::unix::fs::PermissionsExt;

use super::*;

fn agreeing() -> (Sandbox, Server) {
    (Sandbox::new(), Server::new(|_| Reply::answer("Fine.")))
}

#[test]
fn there_are_three_ways_to_a_second_line_and_a_line_feed_submits() {
    let (sandbox, server) = agreeing();
    let pty = Pty::start(&chatting(&sandbox, &server.base_url()));
    for keys in ["alt\x1b\renter", "back\\\rslash", "\x1b[200~pasted \\\r/exit\x1b[201~"] {
        pty.run(keys);
    }
    pty.press("fed\n");
    eventually(|| server.requests().len() == 4);
    assert_eq!(said_by(&server, "user"), ["alt\nenter", "back\nslash", "pasted \\\n/exit", "fed"]);
}

#[test]
fn tab_completes_commands_their_argument_and_paths() {
    let (sandbox, server) = agreeing();
    sandbox.write("source/main.rs", "");
    let pty = Pty::start(&chatting(&sandbox, &server.base_url()));
    pty.prompt();
    for (keys, line) in [
        ("/age\t", "> /agent"),
        ("pla\t", "> /agent planning"),
        ("sou\t", "source/"),
        ("\t", "/main.rs"),
        ("~/.hookp\t", "~/.hookpoint/"),
    ] {
        pty.press(keys);
        pty.wait(line, |screen| screen.ends_with(line));
    }
}

#[test]
fn two_at_once_share_a_private_history_without_keys() {
    let (sandbox, server) = agreeing();
    let command = chatting(&sandbox, &server.base_url());
    let (one, other) = (Pty::start(&command), Pty::start(&command));
    other.prompt();
    one.run(&format!("my key is {KEY}"));
    other.run("second");
    one.run("two\\\rlines");
    let path = sandbox.home().join(".hookpoint/history-v1.txt");
    assert_eq!(fs::read_to_string(&path).unwrap(), "my key is [masked]\nsecond\ntwo<\\n>lines\n");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);

    Pty::start(&command).run("\x1b[A");
    assert_eq!(said_by(&server, "user"), ["two\nlines"]);
}

#[test]
fn a_history_that_cannot_be_read_is_reported_once_and_kept() {
    let (sandbox, server) = agreeing();
    let path = sandbox.home().join(".hookpoint/history-v1.txt");
    fs::create_dir(path.parent().unwrap()).and_then(|()| fs::write(&path, b"\xff\n")).unwrap();
    let pty = Pty::new(&chatting(&sandbox, &server.base_url()), 200, true);
    assert_once(&pty.run("Go"), "history-v1.txt: ");
    assert_eq!(fs::read(&path).unwrap(), b"\xff\n");
}

#[test]
fn a_terminal_that_never_answers_gets_plain_lines_and_a_dumb_one_no_codes() {
    for term in ["xterm", "dumb"] {
        let replies = [Reply::answer("One."), write("a", "new"), Reply::answer("**Two.**")];
        let (sandbox, server) = (Sandbox::new(), Server::scripted(replies));
        let mut pty = Pty::new(chatting(&sandbox, &server.base_url()).env("TERM", term), 80, false);
        pty.shows("Hookpoint");
        pty.press("early\n");
        pty.shows("One.");
        pty.enter("two\\\rlines");
        pty.answer("y");
        assert_once(&pty.prompt(), "\nTwo.\n");
        pty.press(CTRL_D);
        assert_eq!(pty.status(), Some(0));
        assert_eq!(said_by(&server, "user"), ["early", "two\nlines"]);
        assert_eq!(pty.raw().contains('\x1b'), term != "dumb");
    }
}
