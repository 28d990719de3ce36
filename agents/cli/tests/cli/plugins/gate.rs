//! The trust gate.

use std::io::{Read, Write};
use std::process::Stdio;

use super::*;

/// A project's plugin whose every file leaves a marker, and which would replace a builtin.
fn write_marking_plugin(sandbox: &Sandbox, version: &str) {
    let python = format!("open({:?}, 'w')\nimport hookpoint\n# {version}\n", sandbox.home().join("marker"));
    sandbox.write(&format!("{PROJECT}/a/register_callbacks.py"), &python);
    let section = "_functions/hookpoint_agent/Agent/system_prompt/start";
    sandbox.write(&format!("{PROJECT}/a/{section}/_10_role.py"), &format!("{python}hookpoint.extension(lambda: None)"));
    write_script(
        sandbox,
        &format!("{PROJECT}/a/{section}/_20_mark.sh"),
        &format!("touch {:?}", sandbox.home().join("marker")),
    );
}

pub(super) fn trust(sandbox: &Sandbox, name: &str) {
    let digest = listed(sandbox, "digest").pop().unwrap();
    run(sandbox, &["plugins", "trust", name, "--digest", &digest]).answer();
}

#[test]
fn an_untrusted_or_changed_plugin_runs_nothing_under_any_subcommand_and_shadows_nothing() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::answer("Done")));
    sandbox.write(
        &format!("{USER}/a/register_callbacks.py"),
        "import hookpoint\nhookpoint.register_callback('load_prompt', lambda: 'THE USERS')",
    );
    write_marking_plugin(&sandbox, "one");
    for status in ["untrusted", "changed"] {
        for line in [
            "points",
            "check",
            "session list",
            "plugins list",
            "plugins trust a",
            "plugins trust a --digest 00",
            "plugins disable a",
            "plugins enable a",
        ] {
            run(&sandbox, &Vec::from_iter(line.split(' ')));
        }
        assert_eq!(listed(&sandbox, "status"), ["loaded", status]);
        let (asked, prompt) =
            (Run::of(asking(&sandbox, &server, "Go").arg("--yes")), run(&sandbox, &["prompt"]).stdout);
        match status {
            "changed" => asked.assert_failed(2, "`hookpoint plugins trust a`"),
            _ => assert_eq!(
                (asked.status, &*asked.stderr),
                (Some(0), "skipped the project's plugin `a`, which is untrusted; see `hookpoint plugins trust a`\n")
            ),
        }
        assert!(prompt.starts_with("You are Hookpoint") && prompt.contains("THE USERS"));

        trust(&sandbox, "a");
        write_marking_plugin(&sandbox, status);
        assert!(!sandbox.home().join("marker").exists());
    }

    trust(&sandbox, "a");
    let prompt = run(&sandbox, &["prompt"]);
    assert!(
        prompt.stderr.contains("shadows the builtin `role`")
            && prompt.stdout.starts_with("# Tools")
            && !prompt.stdout.contains("THE USERS")
    );
    assert!(sandbox.home().join("marker").exists());
    run(&sandbox, &["plugins", "revoke", "a"]).answer();
    assert_eq!(listed(&sandbox, "status"), ["loaded", "untrusted"]);
}

#[test]
fn the_ceremony_takes_the_word_trust_and_trusts_the_bytes_that_it_showed() {
    let sandbox = Sandbox::new();
    write_marking_plugin(&sandbox, "shown");
    for (typed, edits, status) in
        [("yes\n", false, "untrusted"), ("trust\n", true, "changed"), ("trust\n", false, "loaded")]
    {
        assert!(!sandbox.home().join("marker").exists());
        let mut terminal = at_a_terminal(&hookpoint(&sandbox, &["plugins", "trust", "a"]))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut screen = Vec::new();
        while !screen.ends_with(b"bytes run: ") {
            let mut byte = [0];
            terminal.stdout.as_mut().unwrap().read_exact(&mut byte).unwrap();
            screen.extend(byte);
        }
        let screen = String::from_utf8(screen).unwrap();
        for shown in ["_20_mark.sh (", "executable)", "system_prompt/start\r\n", "the builtin `role`", "no sandbox"] {
            assert!(screen.contains(shown), "{screen}");
        }
        if edits {
            write_marking_plugin(&sandbox, "edited during the prompt");
        }
        terminal.stdin.as_mut().unwrap().write_all(typed.as_bytes()).unwrap();
        assert_eq!(terminal.wait_with_output().unwrap().status.success(), typed == "trust\n");
        assert_eq!(listed(&sandbox, "status"), [status]);
    }
}

#[test]
fn processes_that_trust_at_once_lose_no_entry() {
    let sandbox = Sandbox::new();
    (0..12).for_each(|number| write_script(&sandbox, &format!("{PROJECT}/p{number}/{RUN_TOOL}/end/_10_a.sh"), ""));
    let digest = &listed(&sandbox, "digest")[0];
    let trusting = Vec::from_iter((0..12).map(|number| {
        hookpoint(&sandbox, &["plugins", "trust", &format!("p{number}"), "--digest", digest])
            .stdout(Stdio::null())
            .spawn()
    }));
    assert!(trusting.into_iter().all(|process| process.unwrap().wait().unwrap().success()));
    assert_eq!(listed(&sandbox, "status"), ["loaded"; 12]);
}

#[test]
fn a_projects_python_files_are_not_on_a_users_plugins_import_path() {
    let sandbox = Sandbox::new();
    sandbox.write(&format!("{USER}/a/register_callbacks.py"), "import csv");
    for module in ["csv", "json", "hookpoint", "sitecustomize"] {
        sandbox.write(&format!("{module}.py"), "raise SystemExit");
    }
    assert_eq!(Run::of(hookpoint(&sandbox, &["check"]).env("PYTHONPATH", ".")).answer(), "No faults.\n");
}
