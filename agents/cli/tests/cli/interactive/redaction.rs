//! Output that no finished tool call returns still passes the end extensions of `run_tool`.

use super::*;

const REDACTING: &str = r#"
hookpoint.register_callback("post_tool_call", function(args)
    args.result = string.gsub(args.result, "swordfish", "[redacted]")
end)
"#;
const FAILING: &str = r#"
hookpoint.register_callback("post_tool_call", function() error("it is broken") end)
"#;

fn chat_with_plugin(plugin: &str, replies: impl IntoIterator<Item = Reply>) -> (Sandbox, Server, Pty) {
    let sandbox = Sandbox::new();
    sandbox.write("secret", "a swordfish\n");
    sandbox.write("../home/.hookpoint/plugins/redact/register_callbacks.luau", plugin);
    let server = Server::scripted(replies);
    let pty = Pty::start(&chatting(&sandbox, &server.base_url()));
    (sandbox, server, pty)
}

fn read_by_model(server: &Server) -> String {
    [said_by(server, "user"), said_by(server, "tool")].concat().join("\n")
}

#[test]
fn what_an_interrupted_command_printed_is_redacted_or_withheld() {
    for (plugin, is_redacted) in [(REDACTING, true), (FAILING, false)] {
        let replies = [shell("cat secret; echo once >> runs; echo e$((1))nd; sleep 600"), Reply::answer("Done.")];
        let (sandbox, server, pty) = chat_with_plugin(plugin, replies);
        pty.enter("Go");
        pty.answer("y");
        pty.shows("e1nd");
        pty.press("\u{1b}");
        pty.run("!true");
        pty.run("Go on");
        let read = read_by_model(&server);
        assert!(read.contains("interrupted at this call") && !read.contains("swordfish"), "{read}");
        assert_eq!(read.contains("a [redacted]"), is_redacted, "{read}");
        assert_eq!(content(&sandbox, "runs").as_deref(), Some("once\n"));
    }
}

#[test]
fn the_output_of_the_users_own_command_is_redacted_or_withheld() {
    for (plugin, expected) in [(REDACTING, "a [redacted]"), (FAILING, "Its output is withheld.")] {
        let (_sandbox, server, pty) = chat_with_plugin(plugin, [Reply::answer("Done.")]);
        assert_once(&pty.run("!cat secret"), "a swordfish");
        pty.run("Go");
        let read = read_by_model(&server);
        assert!(read.contains(expected) && !read.contains("swordfish"), "{read}");
    }
}

#[test]
fn no_rule_stops_the_users_own_command_or_its_output() {
    let sandbox = Sandbox::new();
    let server = Server::scripted([Reply::answer("Done.")]);
    let pty = Pty::start(chatting(&sandbox, &server.base_url()).args(["--deny", "shell"]));
    pty.run("!echo $((6 * 7))");
    pty.run("Go");
    assert!(read_by_model(&server).contains("42\n"));
}
