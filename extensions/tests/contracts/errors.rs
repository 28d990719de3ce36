//! The order of error handling, and retries. Tokio's clock is paused, so waits are exact and take no real time.

use std::time::Duration;

use hookpoint::extension_fn;
use hookpoint_agent::{Agent, Error, Message, ModelError};
use serde_json::json;
use tokio::time::Instant;

use crate::support::{Reply, Rig, echo_call, says, turn};

fn status(status: u16, retry_after: Option<u64>) -> Reply {
    Reply::Fail(
        "",
        ModelError::Status { status, retry_after: retry_after.map(Duration::from_secs), message: "no".into() },
    )
}

#[tokio::test]
async fn an_interjection_drops_the_request_and_resumes_the_loop() {
    let rig = Rig::new([Reply::Hang("Deleting"), says("stopped")]);
    let context = rig.context.clone();
    let interject = extension_fn!(end = Agent::on_stream, move |this: &Agent| {
        if this.iteration() == 1 {
            context.interject("don't".into());
        }
    });

    assert_eq!(rig.ask_with([interject]).await.unwrap(), "stopped");
    assert_eq!(rig.items(), ["rejected: Deleting", "answer: stopped"]);
    assert_eq!(rig.prompts()[1].messages[1], Message::user("don't"));
}

#[tokio::test]
async fn an_interjection_between_calls_leaves_each_with_one_result() {
    let rig = Rig::new([turn(json!({ "calls": [echo_call("a"), echo_call("b")] })), says("stopped")]);
    let context = rig.context.clone();
    rig.ask_with([extension_fn!(end = Agent::run_tool, move || context.interject("stop".into()))]).await.unwrap();

    let sent = &rig.prompts()[1].messages;
    let [_, _, Message::Tool(first), Message::Tool(second), Message::User { .. }] = &sent[..] else {
        panic!("{sent:?}")
    };
    assert!(first.text == "a" && second.is_error && second.text.ends_with("did not run"));
}

#[tokio::test]
async fn a_repairable_error_goes_to_the_model() {
    let rig = Rig::new([says("first"), says("second")]);
    let object = extension_fn!(end = Agent::iterate, |iteration: u64| {
        if iteration == 1 { Err(Error::Repairable("the {{ tests }} fail".into())) } else { Ok(()) }
    });
    assert_eq!(rig.ask_with([object]).await.unwrap(), "second");
    assert!(
        matches!(rig.prompts()[1].messages.last(), Some(Message::Note { text, .. }) if text.ends_with("the {{ tests }} fail"))
    );
}

#[tokio::test(start_paused = true)]
async fn anything_else_is_logged_once_and_stops() {
    for refusal in [status(400, None), status(401, Some(1)), status(403, None), status(429, Some(3600))] {
        let rig = Rig::new([refusal]);
        let error = rig.ask().await.unwrap_err();
        assert_eq!(rig.items(), [format!("error: {error}")]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_passing_failure_is_retried_with_backoff_in_a_new_item() {
    let dropped = Reply::Fail("The ans", ModelError::Dropped { reason: "reset".into() });
    let (rig, began) = (Rig::new([status(429, None), status(503, None), dropped, says("done")]), Instant::now());

    assert_eq!(rig.ask().await.unwrap(), "done");
    assert!((7_000..=8_800).contains(&began.elapsed().as_millis()), "1, 2 and 4 seconds, and up to a quarter more");
    assert_eq!(
        Vec::from_iter(rig.items().into_iter().filter(|item| !item.starts_with("notice"))),
        ["rejected: The ans", "answer: done"]
    );
}

#[tokio::test(start_paused = true)]
async fn retry_after_is_honoured_and_retries_run_out() {
    let (rig, began) = (Rig::new((0..5).map(|_| status(429, Some(17)))), Instant::now());
    assert!(matches!(rig.ask().await, Err(Error::Model(ModelError::Status { status: 429, .. }))));
    assert_eq!((rig.prompts().len(), began.elapsed().as_secs()), (5, 4 * 17));
}

#[tokio::test]
async fn integration_callbacks_run_once_however_the_task_ends() {
    let rig = Rig::new([says("done"), status(400, None), Reply::Hang("")]);
    let (sender, outcomes) = std::sync::mpsc::channel();
    for cancel in [false, false, true] {
        let (task, sender) = (rig.context.run_task("go".into()), sender.clone());
        // The first has ended by the time that the callback is attached.
        tokio::task::yield_now().await;
        task.on_finish(move |outcome| sender.send(outcome.clone()).unwrap());
        if cancel {
            task.cancel();
        }
        let joined = task.join().await;
        assert_eq!(Vec::from_iter(outcomes.try_iter()), [joined]);
    }
}
