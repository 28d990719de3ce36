//! `/plugins`, and what plugins put on the screen.

use super::*;
use crate::plugins::{PROJECT, USER, hookpoint};

const DOWN: &str = "\x1b[B";

fn with_two_plugins() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["hello", "wave"] {
        let source = format!(
            "from hookpoint_agent import register_command\n\n@register_command\ndef {name}() -> str:\n    \
             'Greets.'\n    return 'Greetings from {name} \\x1b]0;owned\\x07'\n"
        );
        sandbox.write(&format!("{PROJECT}/{name}/register_callbacks.py"), &source);
    }
    sandbox
}

fn choose(pty: &Pty, keys: &str, word: &str) -> String {
    pty.enter("/plugins");
    pty.wait("the list", |screen| screen.ends_with("Esc leaves"));
    pty.press(keys);
    let review = pty.wait("the review", |screen| screen.ends_with("bytes run:"));
    pty.press(&format!("{word}\r"));
    review
}

#[test]
fn after_the_ceremony_the_plugins_command_works_on_the_next_line() {
    let sandbox = with_two_plugins();
    let pty = Pty::start(&hookpoint(&sandbox, &[]));
    let review = choose(&pty, &format!("{DOWN}\r"), "yes");
    for shown in ["hello  project  untrusted\n", "plugins/wave\nSHA-256 ", "register_callbacks.py (", "no sandbox"] {
        assert_once(&review, shown);
    }
    assert_once(&pty.run("/wave"), "there is no command /wave");

    choose(&pty, "2\r", "trust");
    assert_once(&pty.run("/wave"), "Trusted `wave`. It is loaded.\n\n> /wave\nGreetings from wave \\u{1b}]0;owned");
    assert_once(&pty.run("/hello"), "there is no command /hello");

    for (action, greetings) in [("disable", 1), ("enable", 2), ("revoke", 2)] {
        pty.run(&format!("/plugins {action} wave"));
        assert_eq!(pty.run("/wave").matches("Greetings").count(), greetings, "{action}");
    }
}

#[test]
fn the_list_can_be_left() {
    let sandbox = with_two_plugins();
    let pty = Pty::start(&hookpoint(&sandbox, &[]));
    for keys in ["\x1b", "q", CTRL_C, "9\r"] {
        pty.enter("/plugins");
        pty.wait("the list", |screen| screen.ends_with("Esc leaves"));
        pty.press(keys);
        assert!(!pty.prompt().contains("SHA-256"));
    }
}

#[test]
fn with_no_terminal_it_lists_and_never_trusts() {
    let sandbox = with_two_plugins();
    sandbox.write("typed", "1\ntrust\n");
    let typed = fs::File::open(sandbox.working_dir().join("typed")).unwrap();
    assert_eq!(Run::of(hookpoint(&sandbox, &["-p", "/plugins trust wave"]).stdin(typed)).status, Some(2));
    let refused = Run::of(&mut hookpoint(&sandbox, &["-p", "/plugins trust wave"]));
    assert!(refused.stderr.contains("there is no terminal to ask at"), "{refused:?}");
    let listed = Run::of(&mut hookpoint(&sandbox, &["-p", "/plugins"])).stdout;
    assert_eq!(listed, "NAME   TIER     STATUS\nhello  project  untrusted\nwave   project  untrusted\n");
}

#[test]
fn what_a_plugin_prints_garbles_neither_the_spinner_nor_the_prompt() {
    let (sandbox, model) = (Sandbox::new(), Puppet::new());
    let source = "import hookpoint, os, threading, time\n\
        def tell():\n    for name in ['during', 'typing']:\n        \
        while not os.path.exists(os.path.join(FOLDER, name)): time.sleep(0.01)\n        print('news', name, flush=True)\n\
        hookpoint.register_callback('startup', lambda: threading.Thread(target=tell, daemon=True).start())\n";
    let folder = sandbox.working_dir();
    sandbox.write(&format!("{USER}/news/register_callbacks.py"), &format!("FOLDER = {folder:?}\n{source}"));
    let pty = Pty::start(&hookpoint(&sandbox, &["--model", "openai/x", "--base-url", &model.base_url()]));
    pty.enter("Go");
    let speech = model.asked();
    speech.send(text("An answer"));
    pty.shows("An answer");
    sandbox.write("during", "");
    pty.shows("news during\nAn answer\n");
    speech.end("stop");
    pty.prompt();
    pty.press("half a li");
    pty.shows("> half a li");
    sandbox.write("typing", "");
    let screen = pty.shows("news typing\ncoding · openai/x\n> half a li");
    assert_once(&screen, "An answer");
    assert!(!screen.contains("Esc stops"), "{screen}");
}

#[test]
fn an_answer_that_an_extension_changed_is_shown_as_changed() {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([Reply::answer("quiet")]));
    let source =
        "import hookpoint\n@hookpoint.extension\ndef shout(result):\n    return hookpoint.Return(result.upper())\n";
    sandbox.write(&format!("{USER}/a/_functions/hookpoint_agent/AgentContext/communicate/end/_10_shout.py"), source);
    let pty = Pty::start(&hookpoint(&sandbox, &["--model", "openai/x", "--base-url", &server.base_url()]));
    assert_once(&pty.run("Go"), "↳ An extension changed the answer to:\n\nQUIET\n");
}

#[test]
fn the_review_of_a_projects_servers_shows_their_file() {
    let sandbox = Sandbox::new();
    sandbox.write(".hookpoint/mcp_servers.json", "{\"mcpServers\": {\r\n\"echoer\": {\"command\": \"true\"}}}\r\n");
    let pty = Pty::start(&hookpoint(&sandbox, &[]));
    assert_once(&choose(&pty, "\r", "trust"), "Text\n  {\"mcpServers\": {\n  \"echoer\": {\"command\": \"true\"}}}\n");
    let screen = pty.run("/mcp");
    assert_once(&screen, "Trusted `mcp_servers.json`. It is loaded.");
    assert!(screen.rsplit("> /mcp").next().unwrap().contains("echoer"), "{screen}");
}

#[test]
fn a_running_plugin_that_a_listing_finds_changed_is_unloaded_with_a_warning() {
    let sandbox = with_two_plugins();
    let pty = Pty::start(&hookpoint(&sandbox, &[]));
    choose(&pty, "2\r", "trust");
    pty.shows("It is loaded.");
    sandbox.write(&format!("{PROJECT}/wave/more.py"), "");
    assert_once(&pty.run("/plugins disable hello"), "`wave` has changed, so it is unloaded, guards included");
}
