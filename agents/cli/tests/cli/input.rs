//! A message as an argument, `-c`, `@file`, and images.

use std::fs;

use serde_json::json;

use crate::plugins::{asking, hookpoint, run};
use crate::support::{PNG, Reply, Run, Sandbox, Server};

const PNG_URL: &str = "data:image/png;base64,iVBORw0KGgo";

#[test]
fn an_argument_is_a_message_unless_it_is_a_misspelt_subcommand() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::answer("Done.")));
    for words in [&["What is this?"][..], &["-c", "And now?"]] {
        let mut command = hookpoint(&sandbox, &["--model", "openai/x", "--base-url", &server.base_url()]);
        assert_eq!(Run::of(command.args(words)).answer(), "Done.\n");
    }
    assert_eq!(server.requests()[1].said_by("user"), ["What is this?", "And now?"]);
    let slip = run(&sandbox, &["sesion"]);
    assert!(slip.status == Some(2) && slip.stderr.contains("'session'"), "{slip:?}");
}

#[test]
fn a_mention_brings_a_file_or_a_folder_under_the_same_rules_as_a_call() {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([Reply::answer("Done.")]));
    for (path, text) in
        [("a.txt", "alpha"), ("two words", "beta"), ("src/inner", ""), (".env", "gamma"), ("mail", "delta")]
    {
        sandbox.write(path, text);
    }
    let message = r#"See @a.txt, @"two words" and @src. Not @.env, me@mail or @nobody"#;
    let run = Run::of(asking(&sandbox, &server, message).args(["--deny", "read(.env)"]));
    assert!(run.stdout == "Done.\n" && run.stderr.contains("@.env is left out"), "{run:?}");
    let requests = server.requests();
    let said = requests[0].said_by("user");
    assert_eq!(said.last(), Some(&message));
    assert_eq!(
        ["alpha", "beta", "inner", "gamma", "delta"].map(|it| said.concat().contains(it)),
        [true, true, true, false, false]
    );
}

#[test]
fn an_image_is_sent_from_a_mention_and_from_read_file_and_is_saved() {
    let read = Reply::tool_call("read_file", json!({ "file_path": "b.png" }));
    let (sandbox, server) = (Sandbox::new(), Server::scripted([read, Reply::answer("Done."), Reply::answer("Still.")]));
    ["a.png", "b.png"].iter().for_each(|path| fs::write(sandbox.working_dir().join(path), PNG).unwrap());
    for message in ["Look at @a.png", "Again"] {
        Run::of(asking(&sandbox, &server, message).args(["--session", "s"])).answer();
    }
    let counts = server.requests().into_iter().map(|request| request.body.to_string().matches(PNG_URL).count());
    assert_eq!(Vec::from_iter(counts), [1, 2, 2]);
}
