//! Reading the answers of Claude Code hooks from their exit statuses and JSON output.

use hookpoint_agent::Decision;
use serde_json::{Deserializer, Value};

use super::hook::{Action, Hook, OnFailure};
use super::process::Output;

const MOST_CHARACTERS: usize = 10_000;
/// How many JSON objects are looked for in output that is not JSON as a whole.
const MOST_OBJECTS: usize = 16;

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
    pub(super) fn add(&mut self, hook: &Hook, output: Result<Output, String>) -> Vec<String> {
        let Output { status, stdout, stderr } = match output {
            Ok(output) => output,
            Err(cause) => return self.add_failure(hook, &cause),
        };
        let parsed = (stdout.starts_with('{') && stdout.ends_with('}')).then(|| serde_json::from_str::<Value>(&stdout));
        let json = parsed.as_ref().and_then(|parsed| parsed.as_ref().ok());
        let mut notices = Vec::from_iter(json.and_then(|json| self.add_json(json)));
        if json.is_none() && matches!(hook.event, "PreToolUse" | "PermissionRequest") {
            self.add_objection_among_text(&stdout);
        }
        let is_strict = hook.on_failure == Some(OnFailure::Block);
        match (status, &parsed) {
            // At this event Claude Code takes only JSON for an answer, and otherwise asks the user.
            (Some(2), _) if hook.event == "PermissionRequest" => {}
            (Some(2), _) if hook.can_block() => {
                self.blocks.push(text(&stderr.into()).unwrap_or_else(|| format!("a {} hook blocked it", hook.event)))
            }
            (Some(0), Some(Err(error))) => {
                notices.extend(self.add_failure(hook, &format!("its JSON is invalid: {error}")))
            }
            (Some(0), None) if matches!(hook.event, "SessionStart" | "UserPromptSubmit") => {
                self.context.extend(text(&stdout.into()))
            }
            (Some(0), _) => {}
            (Some(_), Some(Ok(_))) if !is_strict => {}
            // This is how `grep -q … && exit 2` ends when it has no objection.
            (Some(1), None) if !is_strict && stderr.is_empty() && stdout.is_empty() => {}
            _ => {
                let end = status.map_or("a signal ended it".to_owned(), |code| format!("it failed with status {code}"));
                let said = if stderr.is_empty() { stdout } else { stderr };
                notices.extend(self.add_failure(hook, format!("{end}: {said:.300}").trim_end_matches([':', ' '])));
            }
        }
        notices
    }

    /// A guard's refusal holds even if a line of its log stands before or after it. Nothing else counts there.
    fn add_objection_among_text(&mut self, stdout: &str) {
        let starts = [0].into_iter().chain(stdout.rmatch_indices("\n{").map(|(start, _)| start)).take(MOST_OBJECTS);
        for json in
            starts.filter_map(|start| Deserializer::from_str(&stdout[start..]).into_iter::<Value>().next()?.ok())
        {
            let mut said = Self::default();
            said.add_json(&json);
            self.blocks.extend(said.blocks);
            self.ask = self.ask.take().or(said.ask);
            self.stop = self.stop.take().or(said.stop);
        }
    }

    fn add_failure(&mut self, hook: &Hook, cause: &str) -> Vec<String> {
        let notice = if hook.blocks_on_failure() {
            self.blocks.push(format!("the {} could not judge this: {cause}", hook.shown()));
            format!("{cause}. It refuses until it is mended, or has \"onFailure\": \"continue\"")
        } else {
            format!("{cause}, which blocks nothing")
        };
        // A hook that can never run has been reported once, as a fault.
        Vec::from_iter(matches!(hook.action, Action::Run(_)).then_some(notice))
    }

    /// Adds a hook's JSON output to the answer, and returns the hook's `systemMessage` for the user.
    fn add_json(&mut self, json: &Value) -> Option<String> {
        let specific = &json["hookSpecificOutput"];
        if json["continue"] == false {
            self.stop = Some(text(&json["stopReason"]).unwrap_or_else(|| "a hook said so".to_owned()));
        }
        // A decision outside `hookSpecificOutput` is a mistake, so it can only hold a call back.
        let misplaced = Some(&json["permissionDecision"]).filter(|it| **it == "deny" || **it == "ask");
        for (decision, reason) in [
            (misplaced.unwrap_or(&Value::Null), &json["permissionDecisionReason"]),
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

/// What an async hook has to tell the model, now that it has finished.
pub(super) fn late_context(output: &Output) -> Option<String> {
    if output.status == Some(2) {
        let said = text(&output.stderr.as_str().into()).or_else(|| text(&output.stdout.as_str().into()))?;
        return Some(format!("A hook that ran in the background says: {said}"));
    }
    text(&serde_json::from_str::<Value>(&output.stdout).ok()?["hookSpecificOutput"]["additionalContext"])
}

fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.trim().is_empty()).map(|text| format!("{text:.MOST_CHARACTERS$}"))
}
