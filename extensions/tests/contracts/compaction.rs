use hookpoint_agent::Message;
use serde_json::json;

use crate::support::{Rig, calls_echo, echo_call, says, turn};

#[tokio::test]
async fn a_long_history_is_summarised_and_no_call_is_parted_from_its_result() {
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut some_calls = |number| {
            Vec::from_iter(
                (0..random.usize(1..4)).map(|_| echo_call(&format!("{number} {}", "é".repeat(random.usize(..500))))),
            )
        };
        let rig = Rig::new((0..30).map(|number| turn(json!({ "calls": some_calls(number) }))).chain([says("done")]));
        assert_eq!(rig.ask().await.unwrap(), "done");

        for prompt in rig.prompts() {
            let mut open = Vec::new();
            for message in &prompt.messages {
                match message {
                    Message::Tool(result) => assert_eq!(open.pop(), Some(&result.call_id), "seed {seed}"),
                    Message::Assistant(turn) if open.is_empty() => {
                        open.extend(turn.calls.iter().rev().map(|call| &call.id))
                    }
                    _ => assert!(open.is_empty(), "seed {seed}"),
                }
            }
            assert!(open.is_empty() && json!(prompt.messages).to_string().len() < 4 * 4_000, "seed {seed}");
        }
        assert!(matches!(&rig.history().await[0], Message::Note { text, .. } if text.ends_with("SUMMARY")));
        assert!(!json!(rig.events()).to_string().contains("SUMMARY"), "a summary is not a turn");
    }
}

#[tokio::test]
async fn the_summary_is_made_from_the_task_and_the_latest_turn_stays_whole() {
    let long = "x".repeat(20_000);
    let rig = Rig::new([calls_echo("short"), calls_echo(&long), says("done")]);
    rig.ask().await.unwrap();

    let prompts = rig.prompts();
    assert!(
        matches!(&prompts[2].messages[0], Message::User { text, .. } if text.contains("User: go") && text.contains("echo returned: short"))
    );
    assert!(
        matches!(&prompts[3].messages[..], [Message::Note { .. }, Message::Assistant(_), Message::Tool(result)] if result.text == long)
    );
}
