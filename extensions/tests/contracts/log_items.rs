use hookpoint_agent::Message;
use serde_json::json;

use crate::support::{Rig, echo_call, says, turn};

#[tokio::test]
async fn an_answer_finishes_the_item_that_streamed_it() {
    let rig = Rig::new([says("green tea")]);
    rig.ask().await.unwrap();
    let expected = json!([
        { "event": "text", "id": 1, "delta": "green " },
        { "event": "text", "id": 1, "delta": "tea" },
        { "event": "item", "id": 1, "kind": "answer", "text": "green tea" },
    ]);
    assert_eq!(json!(rig.events()), expected);
}

#[tokio::test]
async fn text_beside_calls_is_commentary_and_each_call_owns_its_item() {
    let rig =
        Rig::new([turn(json!({ "text": "Looking.", "calls": [echo_call("a"), echo_call("fail")] })), says("done")]);
    rig.ask().await.unwrap();
    assert_eq!(rig.items(), ["commentary: Looking.", "tool_output: a", "tool_error: fail", "answer: done"]);
    assert_eq!(
        Vec::from_iter(rig.events().iter().map(|event| event["id"].as_u64().unwrap())),
        [1, 1, 2, 2, 3, 3, 4, 4]
    );
}

#[tokio::test]
async fn a_cut_turn_is_saved_but_is_neither_the_answer_nor_sent_again() {
    let rig = Rig::new([turn(json!({ "text": "half", "stop": "token_limit" })), says("whole")]);
    assert_eq!(rig.ask().await.unwrap(), "whole");
    assert_eq!(rig.items(), ["rejected: half", "warning: cut_off", "answer: whole"]);
    assert!(matches!(&rig.history().await[1], Message::Rejected(turn) if turn.text == "half"));
    assert!(matches!(rig.prompts()[1].messages[..], [Message::User { .. }, Message::Warning { .. }]));
}

#[tokio::test]
async fn each_prompt_begins_with_the_whole_of_the_one_before() {
    let rig = Rig::new([turn(json!({ "calls": [echo_call("a")] })), says(""), says("one"), says("two")]);
    rig.ask().await.unwrap();
    rig.ask().await.unwrap();
    for pair in rig.prompts().windows(2) {
        assert_eq!((&pair[0].system, &pair[0].tools), (&pair[1].system, &pair[1].tools));
        assert!(pair[1].messages.starts_with(&pair[0].messages));
    }
}
