use serde_json::json;

use crate::support::{KEY, Rig, calls_echo, says};

#[tokio::test]
async fn a_key_reaches_neither_the_model_nor_the_log() {
    let rig = Rig::new([calls_echo(&format!("key={KEY}")), calls_echo(&format!("failed with {KEY}")), says("done")]);
    rig.ask().await.unwrap();

    assert_eq!(rig.items(), ["tool_output: key=[masked]", "tool_error: failed with [masked]", "answer: done"]);
    assert!(!json!(rig.events()).to_string().contains(KEY));
    let sent = json!(rig.prompts()[2].messages);
    assert_eq!([&sent[2]["text"], &sent[4]["text"]], ["key=[masked]", "failed with [masked]"]);
}
