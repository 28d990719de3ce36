//! The library alone: no extensions linked, and a model and a tool from outside the crate.

use std::future::pending;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use hookpoint::{Call, End, Scope, extension_fn};
use hookpoint_agent::{
    Agent, AgentContext, Error, Message, Model, ModelError, Prompt, StreamEvent, StreamSink, Tool, ToolCall,
    ToolContext, Toolbox, Turn, register_tool,
};
use serde_json::{Value, json};

/// Puts a text in capitals.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Shout {
    text: String,
}

register_tool!(Shout);

impl Tool for Shout {
    const NAME: &str = "shout";

    async fn run(self, _: &ToolContext) -> Result<String, Error> {
        Ok(self.text.to_uppercase())
    }
}

/// Hands the user's message to `shout`, and answers with the result. Told to wait, it does.
struct Parrot;

#[async_trait]
impl Model for Parrot {
    async fn respond(&self, prompt: &Prompt, sink: &mut dyn StreamSink) -> Result<Turn, ModelError> {
        assert_eq!(prompt.system, "", "the library has no system prompt of its own");
        let mut turn = Turn::default();
        match prompt.messages.last() {
            Some(Message::User { text, .. }) if text == "wait" => pending().await,
            Some(Message::User { text, .. }) => turn.calls.push(ToolCall::new("1", "shout", json!({ "text": text }))),
            Some(Message::Tool(result)) => {
                sink.send(StreamEvent::Text(result.text.clone())).await;
                turn.text = result.text.clone();
            }
            other => panic!("nothing to respond to: {other:?}"),
        }
        Ok(turn)
    }
}

fn context() -> AgentContext {
    let tool_context = ToolContext::new(std::env::temp_dir()).unwrap();
    AgentContext::new(Agent::new(Toolbox::linked().unwrap(), tool_context).with_model("test", Arc::new(Parrot)))
}

#[tokio::test]
async fn the_loop_runs_without_extensions() {
    assert_eq!(context().communicate("hi".into()).await.unwrap(), "HI");
}

#[tokio::test]
async fn a_scope_reaches_the_points_inside_the_task() {
    let events = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&events);
    let scope = Scope::builder()
        .add(extension_fn!(start = Agent::run_tool, |tool_args: &mut Value| {
            tool_args["text"] = json!("bye");
        }))
        .add(extension_fn!(start = Agent::on_stream, move |event: &StreamEvent| {
            log.lock().unwrap().push(event.clone());
        }));

    let answer = scope.build().unwrap().attach(context().communicate("hi".into())).await;
    assert_eq!(answer.unwrap(), "BYE");
    assert_eq!(*events.lock().unwrap(), [StreamEvent::Text("BYE".into())]);
}

#[tokio::test]
async fn an_extension_can_retry_the_model_call() {
    type Outcome = Result<Turn, Error>;
    let twice = extension_fn!(end = Agent::call_model, |call: &Call, result: &mut Outcome| {
        result.as_mut().unwrap().text += &format!(" {}", call.attempt());
        if call.attempt() < 2 { End::Retry } else { End::Continue }
    });
    let scope = Scope::builder().add(twice).build().unwrap();
    assert_eq!(scope.attach(context().communicate("hi".into())).await.unwrap(), "HI 2");
}

#[tokio::test]
async fn state_lasts_from_the_start_extensions_of_its_point_and_a_guard_can_read_it() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    let scope = Scope::builder()
        .add(extension_fn!(start = Agent::monologue, |this: &mut Agent| *this.monologue_state_mut::<u8>() += 1))
        .add(extension_fn!(start = Agent::iterate, |this: &mut Agent| {
            *this.monologue_state_mut::<u8>() += 10;
            *this.turn_state_mut::<u8>() += 1;
        }))
        .add(extension_fn!(start = Agent::call_model, guard, move |this: &Agent| {
            log.lock().unwrap().push((this.monologue_state::<u8>().copied(), this.turn_state::<u8>().copied()));
        }));
    let (scope, context) = (scope.build().unwrap(), context());
    for _ in 0..2 {
        scope.attach(context.communicate("hi".into())).await.unwrap();
    }
    assert_eq!(*seen.lock().unwrap(), [(Some(11), Some(1)), (Some(21), Some(1))].repeat(2));
}

#[tokio::test]
async fn a_cancelled_task_frees_the_agent() {
    let context = context();
    let task = context.run_task("wait".into());
    tokio::task::yield_now().await;
    task.cancel();
    assert_eq!(task.join().await, Err(Error::Cancelled));
    assert_eq!(context.communicate("hi".into()).await.unwrap(), "HI");
}

#[test]
fn every_point_is_keyed_from_the_crate_root_and_documented() {
    for point in hookpoint::points() {
        let name = point.key().strip_prefix("hookpoint_agent::").unwrap();
        assert!(!name.contains("::") || name.starts_with(char::is_uppercase), "{point:?}");
        assert!(!point.doc().is_empty(), "{point:?}");
    }
}
