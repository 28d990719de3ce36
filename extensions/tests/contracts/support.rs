//! An agent whose model follows a script.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use hookpoint::{Extension, Scope, ScopeBuilder, extension_fn};
use hookpoint_agent::async_trait;
use hookpoint_agent::*;
use serde_json::{Value, json};
use tempfile::TempDir;

pub const KEY: &str = "sk-test-0123456789";

pub enum Reply {
    Turn(Turn),
    /// Streams the text, then fails.
    Fail(&'static str, ModelError),
    /// Streams the text, then waits for ever.
    Hang(&'static str),
}

pub fn turn(fields: Value) -> Reply {
    Reply::Turn(serde_json::from_value(fields).unwrap())
}

pub fn says(text: &str) -> Reply {
    turn(json!({ "text": text }))
}

pub fn echo_call(text: &str) -> Value {
    json!({ "id": format!("call_{}", fastrand::u64(..)), "name": "echo", "arguments": { "text": text } })
}

pub fn calls_echo(text: &str) -> Reply {
    turn(json!({ "calls": [echo_call(text)] }))
}

/// Returns its text.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Echo {
    text: String,
}

register_tool!(Echo);

impl Tool for Echo {
    const NAME: &str = "echo";

    async fn run(self, _: &ToolContext) -> Result<String, Error> {
        if self.text.starts_with("fail") { Err(Error::Tool(self.text)) } else { Ok(self.text) }
    }
}

struct Scripted {
    replies: Mutex<VecDeque<Reply>>,
    prompts: Mutex<Vec<Prompt>>,
}

#[async_trait]
impl Model for Scripted {
    async fn respond(&self, prompt: &Prompt, sink: &mut dyn StreamSink) -> Result<Turn, ModelError> {
        self.prompts.lock().unwrap().push(prompt.clone());
        // Only a request for a summary has no tools.
        let reply = if prompt.tools.is_empty() {
            says("SUMMARY")
        } else {
            self.replies.lock().unwrap().pop_front().expect("the script is over")
        };
        let text = match &reply {
            Reply::Turn(turn) => &turn.text,
            Reply::Fail(text, _) | Reply::Hang(text) => *text,
        };
        for word in text.split_inclusive(' ') {
            sink.send(StreamEvent::Text(word.to_owned())).await;
        }
        match reply {
            Reply::Turn(turn) => Ok(turn),
            Reply::Fail(_, error) => Err(error),
            Reply::Hang(_) => std::future::pending().await,
        }
    }

    fn context_length(&self) -> u64 {
        4_000
    }
}

pub struct Rig {
    pub context: AgentContext,
    model: Arc<Scripted>,
    events: Arc<Mutex<Vec<Event>>>,
    _folder: TempDir,
}

impl Rig {
    pub fn new(replies: impl IntoIterator<Item = Reply>) -> Self {
        let folder = TempDir::new().unwrap();
        let model =
            Arc::new(Scripted { replies: Mutex::new(replies.into_iter().collect()), prompts: Mutex::default() });
        let tool_context = ToolContext::new(folder.path()).unwrap().with_secrets(Secrets::new([KEY.to_owned()]));
        let context =
            AgentContext::new(Agent::new(Toolbox::linked().unwrap(), tool_context).with_model("test", model.clone()));
        Self { context, model, events: Arc::default(), _folder: folder }
    }

    pub async fn ask(&self) -> Result<String, Error> {
        self.ask_with([]).await
    }

    pub async fn ask_with(&self, extensions: impl IntoIterator<Item = Extension>) -> Result<String, Error> {
        let events = Arc::clone(&self.events);
        let listen = extension_fn!(end = Agent::log, move |event: &Event| events.lock().unwrap().push(event.clone()));
        let scope = extensions.into_iter().fold(Scope::builder().add(listen), ScopeBuilder::add);
        scope.build().unwrap().attach(self.context.communicate("go".into())).await
    }

    pub fn prompts(&self) -> Vec<Prompt> {
        self.model.prompts.lock().unwrap().clone()
    }

    pub async fn history(&self) -> Vec<Message> {
        self.context.agent().await.session().history().to_vec()
    }

    /// The events about items, which are all but those of usage.
    pub fn events(&self) -> Vec<Value> {
        self.events
            .lock()
            .unwrap()
            .iter()
            .filter(|event| !matches!(event, Event::Usage(_)))
            .map(|event| json!(event))
            .collect()
    }

    /// Each finished item as `kind: text`, with a warning's own kind for its text.
    pub fn items(&self) -> Vec<String> {
        let describe = |item: &Value| {
            format!(
                "{}: {}",
                item["kind"].as_str().unwrap(),
                item.get("warning").unwrap_or(&item["text"]).as_str().unwrap()
            )
        };
        self.events().iter().filter(|event| event["event"] == "item").map(describe).collect()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.items().iter().filter_map(|item| Some(item.strip_prefix("warning: ")?.to_owned())).collect()
    }
}
