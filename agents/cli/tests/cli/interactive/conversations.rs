//! Starting, switching and resuming.

use super::*;

#[test]
fn with_no_model_it_says_what_to_do_and_stays() {
    let sandbox = Sandbox::new();
    let pty = Pty::start(&sandbox.command());
    let screen = pty.prompt();
    for advice in ["OPENAI_API_KEY", "/model PROVIDER/NAME", "needs no key", "coding · no model"] {
        assert_once(&screen, advice);
    }
    assert_once(&pty.run("Hello"), "error: no model");
    assert!(pty.run("/model ollama/small").ends_with("coding · ollama/small\n>"));
    assert!(!Pty::start(&sandbox.command()).prompt().contains("No model"));
}

#[test]
fn each_agent_keeps_its_own_history() {
    let (_sandbox, server, pty) = chat(["Coded.", "Planned.", "Coded more."].map(Reply::answer));
    pty.run("Code");
    assert!(pty.run("/agent planning").ends_with("planning · openai/local\n>"));
    pty.run("Plan");
    assert_eq!(said_by(&server, "user"), ["Plan"]);
    assert_once(&pty.run("/agent coding"), "│ > Code\n│ Coded.\n");
    pty.run("More");
    assert!(matches!(&said_by(&server, "user")[..], [code, _plan, more] if code == "Code" && more == "More"));
}

#[test]
fn a_session_is_resumed_by_continue_or_by_the_name_given_on_quitting() {
    let (sandbox, server, mut pty) = chat(["One.", "Two.", "Three."].map(Reply::answer));
    pty.run("First");
    pty.press(CTRL_D);
    assert_eq!(pty.status(), Some(0));
    let farewell = pty.shows("To resume: hookpoint --session ");
    let name = farewell.rsplit(' ').next().unwrap();

    let pty = Pty::start(chatting(&sandbox, &server.base_url()).arg("--continue"));
    assert_once(&pty.run("Second"), "│ > First\n│ One.\n");
    drop(pty);

    let pty = Pty::start(&chatting(&sandbox, &server.base_url()));
    assert_once(&pty.run(&format!("/resume {name}")), "│ > Second\n│ Two.\n");
    pty.run("Third");
    assert_eq!(said_by(&server, "user"), ["First", "Second", "Third"]);
}

#[test]
fn an_agent_that_is_left_frees_its_session_and_keeps_the_model_that_it_was_given() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::answer("Fine.")));
    let file = "{ name: 'tutor', description: 'd', system_prompt: 's', tools: [], model: 'openai/own' }";
    sandbox.write(".hookpoint/agents/tutor.json", file);
    let pty = Pty::start(chatting(&sandbox, &server.base_url()).args(["--agent=tutor", "--session=lesson"]));
    pty.run("One");
    pty.run("/agent coding");
    Run::of(sandbox.asking(&server.base_url(), "Two").arg("--session=lesson")).answer();

    assert!(pty.run("/agent tutor").ends_with("tutor · openai/local\n>"));
    pty.run("Three");
    assert_eq!(said_by(&server, "user"), ["One", "Two", "Three"]);
}

#[test]
fn a_message_that_is_stopped_while_a_server_starts_is_kept() {
    let (sandbox, server, pty) = chat([Reply::answer("Fine.")]);
    let file = "../home/.hookpoint/mcp_servers.json";
    sandbox.write(file, "{ mcpServers: { mute: { command: '/bin/sleep', args: ['600'] } } }");
    pty.enter("First");
    pty.shows("Starting MCP servers");
    pty.press(CTRL_C);
    pty.prompt();
    sandbox.write(file, "{}");
    pty.run("Second");
    assert_eq!(said_by(&server, "user"), ["First", "Second"]);
}

#[test]
fn a_refused_switch_loses_no_parked_session() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::answer("Fine.")));
    let tutor = |more: &str| {
        let file = format!("{{ name: 'tutor', description: 'd', system_prompt: 's', tools: [], {more} }}");
        sandbox.write(".hookpoint/agents/tutor.json", &file);
    };
    tutor("");
    Run::of(sandbox.asking(&server.base_url(), "Other").args(["--agent=tutor", "--session=other"])).answer();
    let pty = Pty::start(chatting(&sandbox, &server.base_url()).args(["--agent=tutor", "--session=lesson"]));
    pty.run("One");
    pty.run("/agent coding");

    let store = hookpoint_agent::Store::open(&sandbox.home().join(".hookpoint")).unwrap();
    let in_use = store.session("lesson", &sandbox.working_dir()).unwrap();
    assert_once(&pty.run("/agent tutor"), "in use");
    drop(in_use);
    tutor("profile: 'absent'");
    for switch in ["/agent tutor", "/session other"] {
        assert!(pty.run(switch).ends_with("coding · openai/local\n>"));
    }

    tutor("");
    pty.run("/agent tutor");
    pty.run("Two");
    assert_eq!(said_by(&server, "user"), ["One", "Two"]);
}
