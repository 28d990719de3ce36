use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use hookpoint::{Extension, extension_fn};
use hookpoint_agent::{Agent, Error, Message, ModelError, Prompt, Turn};
use serde_json::{Value, json};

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

/// Gives the rig a history of these messages, from the user and the model in turn.
async fn after(rig: Rig, texts: impl IntoIterator<Item = String>) -> Rig {
    for (number, text) in texts.into_iter().enumerate() {
        let message =
            if number % 2 == 0 { Message::user(text) } else { Message::Assistant(to_turn(json!({ "text": text }))) };
        rig.context.agent().await.session_mut().append(message).unwrap();
    }
    rig
}

/// A rig whose history takes two requests to summarise.
async fn overfull(answers: usize) -> Rig {
    after(Rig::new((0..answers).map(|_| says("done"))), (0..10).map(|_| "word ".repeat(220))).await
}

fn to_turn(fields: Value) -> Turn {
    serde_json::from_value(fields).unwrap()
}

fn summary_requests(rig: &Rig) -> Vec<String> {
    let text = |prompt: Prompt| json!(prompt.messages)[0]["text"].as_str().unwrap().to_owned();
    rig.prompts().into_iter().filter(|prompt| prompt.tools.is_empty()).map(text).collect()
}

/// Lets `good` summaries through, and puts `bad` in the place of every later one.
fn spoil_summaries(good: usize, bad: Result<Turn, Error>) -> Extension {
    let seen = Arc::new(AtomicUsize::new(0));
    extension_fn!(end = Agent::call_model, move |prompt: &Prompt, result: &mut Result<Turn, Error>| {
        if prompt.tools.is_empty() && seen.fetch_add(1, SeqCst) >= good {
            *result = bad.clone();
        }
    })
}

#[tokio::test]
async fn the_summariser_reads_every_word_that_is_replaced_in_requests_that_fit() {
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut words = (0..).map(|number| format!("<é{number}> "));
        let mut lengths = vec![2_000];
        lengths.extend((0..11).map(|_| [3, 100, 500, 2_000][random.usize(..4)]));
        let texts = Vec::from_iter(lengths.into_iter().map(|length| String::from_iter(words.by_ref().take(length))));
        let rig = after(Rig::new([says("done")]), texts.clone()).await;
        rig.ask().await.unwrap();

        let (requests, history) = (summary_requests(&rig), rig.history().await);
        assert!(matches!(history[0], Message::Note { .. }), "seed {seed}");
        assert!(requests.iter().all(|request| request.len() < 3 * 4_000), "seed {seed}");
        assert!(requests[1..].iter().all(|request| request.contains("SUMMARY")), "each part builds on the last");
        let read_or_kept = requests.join(" ") + &json!(history).to_string().replace('"', " ");
        let read_or_kept = std::collections::BTreeSet::from_iter(read_or_kept.split_whitespace());
        for word in texts.iter().flat_map(|text| text.split_whitespace()) {
            assert!(read_or_kept.contains(word), "seed {seed} lost {word}");
        }
    }
}

#[tokio::test]
async fn a_summary_that_is_not_whole_replaces_nothing_and_the_run_goes_on_with_a_notice() {
    let refusal = ModelError::Status { status: 400, retry_after: None, message: "no".into() };
    for (bad, cause) in [
        (Ok(json!({ "text": "The user wa", "stop": "token_limit" })), "cut off"),
        (Ok(json!({ "text": "The user wa", "stop": "filtered" })), "cut off"),
        (Ok(json!({ "text": " ", "reasoning": "hm" })), "no summary"),
        (Ok(json!({ "text": "Let me look.", "calls": [echo_call("a")] })), "called a tool"),
        (Ok(json!({ "text": "again ".repeat(3_000) })), "too long"),
        (Err(Error::Model(refusal)), "HTTP 400"),
        (Err(Error::Extension("a plugin broke".into())), "a plugin broke"),
    ] {
        for good_parts in 0..2 {
            let rig = overfull(1).await;
            let before = rig.history().await;
            assert_eq!(rig.ask_with([spoil_summaries(good_parts, bad.clone().map(to_turn))]).await.unwrap(), "done");
            assert!(rig.history().await.starts_with(&before), "{cause}");
            let notice = &rig.items()[0];
            assert!(notice.starts_with("notice: ") && notice.contains(cause) && notice.contains("stays"), "{notice}");
        }
    }
}

#[tokio::test]
async fn a_summary_that_keeps_failing_is_tried_ever_more_rarely_and_at_once_on_request() {
    let rig = overfull(60).await;
    for _ in 0..60 {
        rig.ask_with([spoil_summaries(0, Ok(Turn::default()))]).await.unwrap();
    }
    assert_eq!(summary_requests(&rig).len(), 5, "at messages 1, 3, 7, 15 and 31");

    rig.context.submit("/compact".into()).await.unwrap();
    assert!(matches!(rig.history().await[..], [Message::Note { .. }]));
}

#[tokio::test]
async fn what_the_user_says_during_a_summary_is_kept() {
    let rig = overfull(1).await;
    rig.context.interject("and be brief".into());
    rig.ask().await.unwrap();
    assert_eq!(rig.prompts().last().unwrap().messages.last(), Some(&Message::user("and be brief")));
}

#[tokio::test]
async fn a_history_of_over_a_hundred_parts_is_summarised_only_on_request() {
    let rig = after(Rig::new([says("done")]), ["x".repeat(700_000)]).await;
    rig.ask().await.unwrap();
    assert!(summary_requests(&rig).is_empty() && rig.items()[0].contains("/compact"), "{:?}", rig.items());

    rig.context.submit("/compact".into()).await.unwrap();
    assert!(matches!(rig.history().await[..], [Message::Note { .. }]));
}

#[tokio::test]
async fn what_an_extension_changes_in_one_prompt_is_not_in_the_next() {
    let (rig, seen) = (Rig::new([calls_echo("a"), calls_echo("b"), says("done")]), AtomicUsize::new(0));
    let change = extension_fn!(end = Agent::prepare_prompt, move |result: &mut Result<Prompt, Error>| {
        if seen.fetch_add(1, SeqCst) == 1 {
            result.as_mut().unwrap().messages[0] = Message::user("og");
        }
    });
    rig.ask_with([change]).await.unwrap();
    assert_eq!(
        Vec::from_iter(rig.prompts().iter().map(|it| it.messages[0].clone())),
        ["go", "og", "go"].map(Message::user)
    );
}
