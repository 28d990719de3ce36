//! Plugins through the real binary, with a real `python3`.

mod absent_guards;
mod authors;
mod examples;
mod failures;
mod gate;
mod host_functions;
mod interrupts;
mod values;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Reply, Run, Sandbox, Server, at_a_terminal, eventually, repository};

pub const USER: &str = "../home/.hookpoint/plugins";
pub const PROJECT: &str = ".hookpoint/plugins";
const RUN_TOOL: &str = "_functions/hookpoint_agent/Agent/run_tool";

/// The binary, with a `PATH` that has the real interpreter and no shim that needs a home folder.
pub fn hookpoint(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    static PATH: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
        let folder =
            Run::of(Command::new("python3").args(["-c", "import os, sys; print(os.path.dirname(sys.executable))"]))
                .answer();
        format!("{}:/usr/bin:/bin", folder.trim())
    });
    let mut command = sandbox.command();
    command.env("PATH", &*PATH).env("TMPDIR", sandbox.home().parent().unwrap()).args(arguments);
    command
}

pub fn run(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    Run::of(&mut hookpoint(sandbox, arguments))
}

pub fn asking(sandbox: &Sandbox, server: &Server, prompt: &str) -> Command {
    hookpoint(sandbox, &["--model", "openai/x", "--base-url", &server.base_url(), "-p", prompt])
}

/// Has the model make these calls, one a turn, and returns what it read.
pub fn results(
    sandbox: &Sandbox,
    flags: &[&str],
    calls: impl IntoIterator<Item = (&'static str, Value)>,
) -> Vec<String> {
    let server = Server::scripted(
        calls.into_iter().map(|(tool, arguments)| Reply::tool_call(tool, arguments)).chain([Reply::answer("Done.")]),
    );
    let run = Run::of(asking(sandbox, &server, "Go").args(flags));
    assert_eq!((run.status, &*run.stdout), (Some(0), "Done.\n"), "{run:?}");
    server.requests().last().unwrap().said_by("tool").into_iter().map(str::to_owned).collect()
}

pub fn shell(command: &str) -> (&'static str, Value) {
    ("shell", json!({ "command": command }))
}

fn listed(sandbox: &Sandbox, field: &str) -> Vec<String> {
    let rows: Vec<Value> = serde_json::from_str(&run(sandbox, &["plugins", "list", "--json"]).stdout).unwrap();
    rows.iter().map(|row| row[field].as_str().unwrap().to_owned()).collect()
}

pub fn write_script(sandbox: &Sandbox, path: &str, body: &str) {
    sandbox.write(path, &format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(sandbox.working_dir().join(path), fs::Permissions::from_mode(0o755)).unwrap();
}

/// Trusts the project's plugin or file `name` as it is now.
pub fn trust(sandbox: &Sandbox, name: &str) {
    let rows: Vec<Value> = serde_json::from_str(&run(sandbox, &["plugins", "list", "--json"]).stdout).unwrap();
    let digest = rows.iter().find(|row| row["name"] == name).expect(name)["digest"].as_str().unwrap();
    assert_eq!(run(sandbox, &["plugins", "trust", name, "--digest", digest]).status, Some(0));
}

/// A user who has these of the example plugins, and these settings.
pub fn with_examples(names: &[&str], settings: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("../home/.hookpoint/settings.toml", settings);
    let folder = sandbox.working_dir().join(USER);
    fs::create_dir(&folder).unwrap();
    for name in names {
        std::os::unix::fs::symlink(repository().join("examples/agent-plugins").join(name), folder.join(name)).unwrap();
    }
    sandbox
}
