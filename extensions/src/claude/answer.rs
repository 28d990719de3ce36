//! Reading the answers of Claude Code hooks from their exit statuses and JSON output.

use hookpoint_agent::Decision;
use serde_json::Value;

use super::process::Output;

const MOST_CHARACTERS: usize = 10_000;

#[derive(Default)]
pub struct Answer {
    /// The reason of each hook that blocked, or denied a call.
    pub blocks: Vec<String>,
    /// The reason of a hook that wants the user asked.
    pub ask: Option<String>,
    pub allows: bool,
    /// Text for the model.
    pub context: Vec<String>,
    pub updated_input: Option<Value>,
    pub updated_output: Option<Value>,
    pub(super) stop: Option<String>,
}

impl Answer {
    /// Adds one hook's output to the answer, and returns the notices to show to the user.
    pub(super) fn add(&mut self, event: &str, output: Result<Output, String>) -> Vec<String> {
        let Output { status, stdout, stderr } = match output {
            Ok(output) => output,
            Err(cause) => return vec![format!("{cause}, which blocks nothing")],
        };
        let json = stdout.starts_with('{').then(|| serde_json::from_str::<Value>(&stdout).ok()).flatten();
        let mut notices = Vec::from_iter(json.as_ref().and_then(|json| self.add_json(json)));
        let can_block = !matches!(event, "SessionStart" | "SessionEnd" | "SubagentStart" | "Notification");
        match status {
            Some(0) if json.is_none() && matches!(event, "SessionStart" | "UserPromptSubmit") => {
                self.context.extend(text(&stdout.into()))
            }
            Some(0) => {}
            Some(2) if can_block => {
                self.blocks.push(text(&stderr.into()).unwrap_or_else(|| format!("a {event} hook blocked it")))
            }
            _ if json.is_some() => {}
            _ => notices.push(format!("it failed, which blocks nothing: {stderr:.300}")),
        }
        notices
    }

    /// Adds a hook's JSON output to the answer, and returns the hook's `systemMessage` for the user.
    fn add_json(&mut self, json: &Value) -> Option<String> {
        let specific = &json["hookSpecificOutput"];
        if json["continue"] == false {
            self.stop = Some(text(&json["stopReason"]).unwrap_or_else(|| "a hook said so".to_owned()));
        }
        for (decision, reason) in [
            (&json["decision"], &json["reason"]),
            (&specific["permissionDecision"], &specific["permissionDecisionReason"]),
            (&specific["decision"]["behavior"], &specific["decision"]["message"]),
        ] {
            match decision.as_str() {
                Some("block" | "deny") => {
                    self.blocks.push(text(reason).unwrap_or_else(|| "a hook blocked it".to_owned()))
                }
                // `defer` is treated as `ask`, because there is no later run to defer the call to.
                Some("ask" | "defer") => {
                    self.ask = Some(text(reason).unwrap_or_else(|| "a hook asks for approval".to_owned()))
                }
                Some("allow" | "approve") => self.allows = true,
                _ => {}
            }
        }
        // The hook allowed the call with different arguments, which says nothing about the actual ones.
        if specific["decision"]["updatedInput"].is_object() {
            self.ask = Some("a hook allows this call only with other arguments".to_owned());
        }
        self.context.extend(text(&specific["additionalContext"]));
        let given = |value: &Value| Some(value.clone()).filter(|value| !value.is_null());
        self.updated_input = given(&specific["updatedInput"]).or(self.updated_input.take());
        self.updated_output = given(&specific["updatedToolOutput"])
            .or(given(&specific["updatedMCPToolOutput"]))
            .or(self.updated_output.take());
        text(&json["systemMessage"])
    }

    /// Merges the answers about a call's parts into one answer. The call is allowed only if every part is.
    pub fn of_all(parts: Vec<Self>) -> Self {
        let mut all = Self { allows: !parts.is_empty() && parts.iter().all(|part| part.allows), ..Self::default() };
        for part in parts {
            all.blocks.extend(part.blocks);
            all.context.extend(part.context);
            (all.ask, all.updated_output) = (all.ask.or(part.ask), part.updated_output.or(all.updated_output));
        }
        all.blocks.dedup();
        all.context.dedup();
        all
    }

    pub fn blocked(&self) -> Option<String> {
        (!self.blocks.is_empty()).then(|| self.blocks.join("\n"))
    }

    pub fn apply_to(&self, decision: &mut Decision) {
        match (self.blocked(), &self.ask) {
            (Some(reason), _) => decision.deny(reason),
            (None, Some(reason)) => decision.ask(reason),
            (None, None) if self.allows && decision.reason().is_empty() => decision.allow(),
            (None, None) => {}
        }
    }
}

fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.trim().is_empty()).map(|text| format!("{text:.MOST_CHARACTERS$}"))
}
