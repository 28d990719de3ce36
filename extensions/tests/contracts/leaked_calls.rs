use hookpoint::extension_fn;
use hookpoint_agent::{Agent, Error};
use serde_json::json;

use crate::support::{Rig, echo_call, says, turn};

const CALL: &str = r#"{"name": "echo", "arguments": {"text": "a `b`"}}"#;

async fn items_after(text: &str) -> Vec<String> {
    let rig = Rig::new([says(text), says("done")]);
    rig.ask().await.unwrap();
    rig.items()
}

#[tokio::test]
async fn exactly_one_whole_call_runs() {
    for text in
        [CALL.to_owned(), format!("<tool_call>{CALL}</tool_call>"), format!("\n<tool_call>\n{CALL}\n</tool_call>\n")]
    {
        assert_eq!(items_after(&text).await, ["commentary: ", "tool_output: a `b`", "answer: done"], "{text}");
    }
}

#[tokio::test]
async fn it_passes_the_guards() {
    let rig = Rig::new([says(CALL), says("done")]);
    let guard =
        extension_fn!(start = Agent::run_tool, guard, || -> Result<(), Error> { Err(Error::Refused("no".into())) });
    rig.ask_with([guard]).await.unwrap();
    assert_eq!(rig.items()[1], "tool_error: refused: no");
}

#[tokio::test]
async fn any_other_leak_is_rejected_and_never_repaired() {
    for text in [
        format!("Let me look. <tool_call>{CALL}</tool_call>"),
        format!("Let me look. {CALL}"),
        format!("<tool_call>{CALL}</tool_call><tool_call>{CALL}</tool_call>"),
        format!("<tool_call>{CALL}"),
        format!("[{CALL}]"),
        format!("`code` and <tool_call>{CALL}</tool_call>"),
        CALL[..CALL.len() - 1].to_owned(),
        CALL.replace("echo", "unknown"),
        CALL.replace("}}", ",}}"),
        r#"{"name": "echo", "argu"#.to_owned(),
        r#"{"name": "echo", "arguments": "{\"text\": \"a\"}"}"#.to_owned(),
    ] {
        assert_eq!(items_after(&text).await, [&format!("rejected: {text}"), "warning: leaked_call", "answer: done"]);
    }
}

#[tokio::test]
async fn code_and_other_json_are_ordinary_text() {
    for text in [
        "Write `<tool_call>` to begin one.".to_owned(),
        format!("```json\n{CALL}\n```"),
        format!("Like so:\n\n~~~\n<tool_call>{CALL}</tool_call>\n~~~\n"),
        format!("- ``{CALL}``"),
        r#"{"name": "echo", "version": 1}"#.to_owned(),
        r#"["echo", {"text": "a"}]"#.to_owned(),
    ] {
        assert_eq!(items_after(&text).await, [format!("answer: {text}")]);
    }
}

#[tokio::test]
async fn native_calls_win() {
    let rig = Rig::new([turn(json!({ "text": CALL, "calls": [echo_call("native")] })), says("done")]);
    rig.ask().await.unwrap();
    assert_eq!(rig.items(), [&format!("commentary: {CALL}"), "tool_output: native", "answer: done"]);
}

#[tokio::test]
async fn a_whole_call_in_a_cut_turn_does_not_run() {
    let rig = Rig::new([turn(json!({ "text": CALL, "stop": "token_limit" })), says("done")]);
    rig.ask().await.unwrap();
    assert_eq!(rig.warnings(), ["leaked_call", "cut_off"]);
}
