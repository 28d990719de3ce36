//! Tool calls, and what the model is told of them.

use serde_json::{Value, json};

use crate::support::{Reply, Sandbox, Server, call, finish, text};

/// Has the model make one call, checks that the run goes on, and returns what the model read.
fn result_of(sandbox: &Sandbox, tool: &str, arguments: Value) -> String {
    let server = Server::scripted([Reply::tool_call(tool, arguments), Reply::answer("Done.")]);
    assert_eq!(sandbox.ask(&server.base_url(), "Go").answer(), "Done.\n");
    server.requests()[1].said_by("tool").concat()
}

#[test]
fn tools_are_offered_with_schemas_from_their_types() {
    let server = Server::scripted([Reply::answer("Yes.")]);
    Sandbox::new().ask(&server.base_url(), "Hi").answer();

    let tools = &server.requests()[0].body["tools"];
    assert_eq!(tools[0]["function"]["name"], "list_files");
    let read_file = &tools[1]["function"];
    assert_eq!(read_file["description"], "Reads a text file, or some of its lines.");
    assert_eq!(read_file["parameters"]["required"], json!(["file_path"]));
}

#[test]
fn every_call_runs_despite_a_repeated_index_and_a_wrong_stop_reason() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.txt", "one\ntwo\n");
    let calls = Reply::stream([
        text("Let me look."),
        call("a", "list_files", ""),
        call("b", "read_file", r#"{"file_path": "notes/a.txt", "start_line": 2}"#),
        finish("stop"),
    ]);
    let server = Server::scripted([calls, Reply::answer("Two.")]);
    assert_eq!(sandbox.ask(&server.base_url(), "Go").answer(), "Two.\n");

    let request = &server.requests()[1];
    assert_eq!(request.said_by("assistant"), ["Let me look."]);
    assert_eq!(request.said_by("tool"), ["notes/\nnotes/a.txt", "two\n"]);
    let messages = &request.body["messages"];
    assert_eq!(messages[2]["tool_calls"][1]["id"], "b");
    assert_eq!(messages[4]["tool_call_id"], "b");
}

#[test]
fn the_model_reads_why_a_call_failed() {
    let sandbox = Sandbox::new();
    for (tool, arguments, cause) in [
        ("fly", json!({}), "there is no tool `fly`; the tools are: "),
        ("read_file", json!({}), "missing field `file_path`"),
        ("read_file", json!({ "file_path": "a", "start_line": 0 }), "expected a nonzero"),
        ("read_file", json!({ "file_path": "a" }), "cannot read `a`: "),
        ("read_file", json!({ "file_path": "." }), "not a regular file"),
        ("list_files", json!({ "folder": "a" }), "unknown field `folder`"),
    ] {
        let result = result_of(&sandbox, tool, arguments);
        assert!(result.starts_with("Error: ") && result.contains(cause), "{result}");
    }
}

#[cfg(unix)]
#[test]
fn nothing_outside_the_working_directory_is_read() {
    let sandbox = Sandbox::new();
    sandbox.write("../home/diary", "private");
    std::os::unix::fs::symlink(sandbox.home(), sandbox.working_dir().join("link")).unwrap();
    let refusal = "Error: refused: tools may only read inside the working directory";

    let absolute = sandbox.home().join("diary");
    for path in ["../home/diary", "link/diary", "no/../link/diary", absolute.to_str().unwrap()] {
        assert_eq!(result_of(&sandbox, "read_file", json!({ "file_path": path })), refusal);
    }
    assert_eq!(result_of(&sandbox, "list_files", json!({ "directory": "link" })), refusal);
    assert_eq!(result_of(&sandbox, "list_files", json!({})), "link");
}
