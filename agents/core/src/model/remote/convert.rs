//! Our messages to genai's, and back.

use genai::chat::{self, ChatMessage, ChatRequest, ContentPart, MessageContent, StreamEnd};

use crate::{Message, ModelError, Prompt, StopReason, ToolSpec, Turn, Usage};

pub(super) fn request(prompt: &Prompt) -> ChatRequest {
    let mut request = ChatRequest::new(prompt.messages.iter().filter_map(message).collect());
    if !prompt.system.is_empty() {
        request = request.with_system(&prompt.system);
    }
    if !prompt.tools.is_empty() {
        request = request.with_tools(prompt.tools.iter().map(tool));
    }
    request
}

fn tool(spec: &ToolSpec) -> chat::Tool {
    chat::Tool::new(spec.name.clone()).with_description(&spec.description).with_schema(spec.parameters.clone())
}

fn message(message: &Message) -> Option<ChatMessage> {
    Some(match message {
        Message::Rejected(_) => return None,
        Message::User { text } | Message::Warning { text, .. } | Message::Note { text } => {
            ChatMessage::user(text.clone())
        }
        Message::Assistant(turn) => ChatMessage::assistant(assistant_content(turn)),
        Message::Tool(result) => {
            let prefix = if result.is_error { "Error: " } else { "" };
            let text = format!("{prefix}{}", result.text);
            chat::ToolResponse::new(&result.call_id, text).with_fn_name(&result.name).into()
        }
    })
}

fn assistant_content(turn: &Turn) -> MessageContent {
    // Fields that don't parse were left by another kind of model, and mean nothing to this one.
    let opaque = turn.opaque.iter().filter_map(|part| serde_json::from_value(part.clone()).ok());
    let mut content = MessageContent::from_parts(Vec::from_iter(opaque));
    // A reasoning model needs the thought behind a call in order to go on from its result.
    let needs_reasoning = !turn.calls.is_empty() && !turn.reasoning.is_empty();
    if needs_reasoning && !content.contains_reasoning_content() {
        content.push(ContentPart::ReasoningContent(turn.reasoning.clone()));
    }
    if !turn.text.is_empty() {
        content.push(turn.text.clone());
    }
    for call in &turn.calls {
        content.push(chat::ToolCall {
            call_id: call.id.clone(),
            fn_name: call.name.clone(),
            fn_arguments: call.arguments.clone(),
            thought_signatures: None,
        });
    }
    content
}

/// Everything of a turn but its calls.
pub(super) fn turn(end: StreamEnd) -> Result<Turn, ModelError> {
    let stop = end
        .captured_stop_reason
        .ok_or_else(|| ModelError::Dropped { reason: "the stream ended without a stop reason".to_owned() })?;
    let mut turn = Turn {
        reasoning: end.captured_reasoning_content.unwrap_or_default(),
        stop: stop_reason(stop)?,
        usage: end.captured_usage.map(usage),
        ..Turn::default()
    };
    for part in end.captured_content.into_iter().flatten() {
        match part {
            ContentPart::Text(text) => turn.text.push_str(&text),
            ContentPart::ToolCall(_) => {}
            other => turn.opaque.extend(serde_json::to_value(other).ok()),
        }
    }
    Ok(turn)
}

fn stop_reason(reason: chat::StopReason) -> Result<StopReason, ModelError> {
    use chat::StopReason::{Completed, ContentFilter, MaxTokens, Other, StopSequence, ToolCall};
    Ok(match reason {
        Completed(_) | StopSequence(_) | ToolCall(_) => StopReason::Finished,
        MaxTokens(_) => StopReason::TokenLimit,
        ContentFilter(_) => StopReason::Filtered,
        Other(word) if matches!(&*word, "error" | "abort") => {
            return Err(ModelError::Dropped { reason: format!("the stop reason is `{word}`") });
        }
        Other(word) => StopReason::Other(word),
    })
}

fn usage(usage: chat::Usage) -> Usage {
    let count = |tokens: Option<i32>| tokens.and_then(|n| n.try_into().ok()).unwrap_or(0);
    Usage {
        input_tokens: count(usage.prompt_tokens),
        cached_tokens: count(usage.prompt_tokens_details.and_then(|details| details.cached_tokens)),
        output_tokens: count(usage.completion_tokens),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signed_reasoning_goes_back_as_it_came_after_being_saved() {
        let parts = vec![
            ContentPart::ThoughtSignature("c2ln".into()),
            ContentPart::ReasoningContent("Hm.".into()),
            ContentPart::Text("Yes.".into()),
        ];
        let end = StreamEnd {
            captured_stop_reason: Some("end_turn".to_owned().into()),
            captured_content: Some(MessageContent::from_parts(parts.clone())),
            ..StreamEnd::default()
        };
        let saved = serde_json::to_string(&turn(end).unwrap()).unwrap();
        let sent = assistant_content(&serde_json::from_str(&saved).unwrap()).into_parts();
        assert_eq!(serde_json::json!(sent), serde_json::json!(parts));
    }
}
