//! The binary is the whole agent, and has what this crate adds.

use std::fs;
use std::process::Command;

#[test]
fn its_extension_tool_and_command_join_the_built_in_ones() {
    let (home, project) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let run = |arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_custom-agent"));
        let output =
            command.args(arguments).env_clear().env("HOME", home.path()).current_dir(&project).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };

    let prompt = run(&["prompt"]);
    assert!(prompt.starts_with("You are Hookpoint") && prompt.contains("Answer in French."), "{prompt}");
    assert_eq!(run(&["-p", "/where"]).trim_end(), project.path().canonicalize().unwrap().as_os_str());

    let recording = r#"{"format": "hookpoint recording", "version": 1}
        {"calls": [{"id": "1", "name": "file_size", "arguments": {"file_path": "a.txt"}}]}
        {"calls": [{"id": "2", "name": "file_size", "arguments": {"file_path": "../a.txt"}}]}
        {"text": "Cinq."}"#;
    fs::write(project.path().join("turns.jsonl"), recording).unwrap();
    fs::write(project.path().join("a.txt"), "12345").unwrap();
    let events = run(&["--json", "--model", "replay/turns.jsonl", "-p", "How big?"]);
    assert!(events.contains(r#""kind":"tool_output","text":"5""#), "{events}");
    assert!(events.contains(r#""kind":"tool_error","text":"refused: "#), "{events}");
}
