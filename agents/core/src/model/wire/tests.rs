//! What goes back to a provider, from a history that has been saved and read again.

use serde_json::json;

use super::*;
use crate::model::providers::{PROVIDERS, Provider};
use crate::types::{Message, ToolCall, ToolResult, Turn, WarningKind};

fn receive(provider: &str, events: Value) -> Turn {
    let mut draft = Draft::default();
    for event in list(&events) {
        assert!(Provider::named(provider).unwrap().wire.read(event, &mut draft).is_ok());
    }
    draft.finish(&Seal { origin: &Origin::new(provider, "m", "host"), prompt: String::new() }, false).unwrap()
}

fn body(transcript: &mut Transcript, provider: &str, host: &str, history: &[Message]) -> Body {
    let messages = serde_json::from_str(&serde_json::to_string(history).unwrap()).unwrap();
    let prompt = &Prompt { system: "Be brief.".into(), messages, ..Prompt::default() };
    let (origin, resend) = (&Origin::new(provider, "m", host), Resend::All);
    let request = Request { model: "m", prompt, options: &prompt.options, origin, resend, wants_summary: true };
    transcript.body(Provider::named(provider).unwrap().wire, &request)
}

fn send_to(provider: &str, host: &str, history: &[Message]) -> Value {
    serde_json::from_slice(&body(&mut Transcript::default(), provider, host, history).bytes).unwrap()
}

fn send(provider: &str, history: &[Message]) -> Value {
    send_to(provider, "host", history)
}

fn exchange(turn: Turn) -> Vec<Message> {
    let results = Vec::from_iter(turn.calls.iter().map(|call| Message::Tool(ToolResult::new(call, Ok("ok".into())))));
    [vec![Message::user("Hi"), Message::Assistant(turn)], results].concat()
}

/// Returns the request that `provider` gets next, after checking that no other provider or host gets anything `SIGNED`.
fn round_trip(provider: &str, events: Value) -> Value {
    let history = exchange(receive(provider, events));
    for other in PROVIDERS.iter().filter(|other| other.name != provider) {
        assert!(!send(other.name, &history).to_string().contains("SIGNED"), "{}", other.name);
    }
    assert!(!send_to(provider, "elsewhere", &history).to_string().contains("SIGNED"));
    send(provider, &history)
}

#[test]
fn anthropic_gets_its_signed_thinking_back() {
    let start = |block| json!({ "type": "content_block_start", "content_block": block });
    let delta = |delta| json!({ "type": "content_block_delta", "delta": delta });
    let redacted = json!({ "type": "redacted_thinking", "data": "SIGNED2" });
    let call = json!({ "type": "tool_use", "id": "a", "name": "f", "input": {} });
    let events = json!([
        start(json!({ "type": "thinking", "thinking": "" })),
        delta(json!({ "type": "thinking_delta", "thinking": "H" })),
        delta(json!({ "type": "thinking_delta", "thinking": "m." })),
        delta(json!({ "type": "signature_delta", "signature": "SIGNED" })),
        start(redacted.clone()),
        start(json!({ "type": "thinking", "thinking": "Unsigned." })),
        start(call.clone()),
        { "type": "message_delta", "delta": { "stop_reason": "tool_use" } },
    ]);
    let thinking = json!({ "type": "thinking", "thinking": "Hm.", "signature": "SIGNED" });
    assert_eq!(round_trip("anthropic", events)["messages"][1]["content"], json!([thinking, redacted, call]));
}

#[test]
fn gemini_gets_each_signature_back_on_its_part() {
    let parts = json!([
        { "text": "Looking.", "thoughtSignature": "SIGNED1" },
        { "functionCall": { "id": "a", "name": "f", "args": {} }, "thoughtSignature": "SIGNED2" },
        { "functionCall": { "id": "b", "name": "f", "args": {} } },
    ]);
    let body =
        round_trip("gemini", json!([{ "candidates": [{ "content": { "parts": parts }, "finishReason": "STOP" }] }]));
    assert_eq!(body["contents"][1]["parts"], parts);
    assert_eq!(list(&body["contents"][2]["parts"]).len(), 2);
}

#[test]
fn responses_gets_its_encrypted_reasoning_back() {
    let reasoning = json!({ "type": "reasoning", "summary": [], "encrypted_content": "SIGNED" });
    let call = json!({ "type": "function_call", "call_id": "a", "name": "f", "arguments": "{}" });
    let done = |item| json!({ "type": "response.output_item.done", "item": item });
    let body = round_trip("openai-responses", json!([done(&reasoning), done(&call), { "type": "response.completed" }]));
    assert_eq!(list(&body["input"])[1..3], [reasoning, call]);
}

#[test]
fn chat_providers_get_their_reasoning_back() {
    let delta = |delta| json!({ "choices": [{ "delta": delta }] });
    let detail =
        |text, signature| json!({ "type": "reasoning.text", "index": 0, "text": text, "signature": signature });
    let call = json!({ "id": "a", "function": { "name": "f" }, "extra_content": { "google": "SIGNED" } });
    let end = json!({ "choices": [{ "delta": { "tool_calls": [call] }, "finish_reason": "stop" }] });

    let pieces = [detail("H", None), detail("m.", None), detail("", Some("SIGNED"))];
    let body = round_trip("openrouter", json!([delta(json!({ "reasoning_details": pieces })), end]));
    assert_eq!(body["messages"][2]["reasoning_details"], json!([detail("Hm.", Some("SIGNED"))]));

    let body = round_trip("openai", json!([delta(json!({ "reasoning_content": "SIGNED" })), end]));
    assert_eq!(body["messages"][2]["reasoning_content"], "SIGNED");
    assert_eq!(body["messages"][2]["tool_calls"][0]["extra_content"], call["extra_content"]);
}

/// A history with other providers' call ids, repeated ids, and messages in the user's role straight after results.
fn mixed_history() -> Vec<Message> {
    let turn = |ids: &[&str]| {
        let calls = ids.iter().map(|&id| ToolCall { id: id.into(), name: "f".into(), arguments: json!({}) });
        Turn { calls: calls.collect(), ..Turn::default() }
    };
    let asides = vec![
        Message::Rejected(turn(&["rejected"])),
        Message::Warning { kind: WarningKind::Empty, text: "Again.".into() },
        Message::Note { text: "Note.".into() },
    ];
    [exchange(turn(&["functions.f:0", "c00000001", "D681PevKs"])), asides, exchange(turn(&["D681PevKs"]))].concat()
}

#[test]
fn mistral_gets_ids_of_nine_and_its_order_of_roles() {
    let body = send("mistral", &mixed_history());
    let messages = list(&body["messages"]);
    let roles = Vec::from_iter(messages.iter().map(|message| text(&message["role"]))).join(" ");
    assert_eq!(roles, "system user assistant tool tool tool assistant user assistant tool");
    assert_eq!(messages[7]["content"], "Again.\n\nNote.\n\nHi");

    let calls = messages.iter().flat_map(|message| list(&message["tool_calls"])).map(|call| text(&call["id"]));
    let results = messages.iter().filter_map(|message| message["tool_call_id"].as_str());
    assert_eq!(Vec::from_iter(calls.clone()), ["c00000001", "c00000002", "D681PevKs", "c00000003"]);
    assert!(calls.eq(results));
    assert_eq!(body.get("stream_options"), None);
}

#[test]
fn anthropic_gets_alternating_roles_and_three_breakpoints() {
    let body = send("anthropic", &mixed_history());
    let shape = list(&body["messages"]).iter().map(|message| {
        let blocks = list(&message["content"]).iter().map(|block| {
            let name = ["id", "tool_use_id", "text"].map(|field| text(&block[field])).concat();
            if block["cache_control"].is_object() { name + "*" } else { name }
        });
        format!("{}: {}", text(&message["role"]), Vec::from_iter(blocks).join(" "))
    });
    let expected = [
        "user: Hi",
        "assistant: c00000001 c00000002 D681PevKs",
        "user: c00000001 c00000002 D681PevKs Again. Note. Hi*",
        "assistant: c00000003",
        "user: c00000003*",
    ];
    assert_eq!(Vec::from_iter(shape), expected);
    assert_eq!(body["system"][0]["cache_control"]["type"], "ephemeral");
}

#[test]
fn gemini_gets_a_stand_in_for_a_foreign_call_and_results_on_their_own() {
    let contents = &send("gemini", &mixed_history())["contents"];
    assert_eq!(Vec::from_iter(list(contents).iter().map(|content| list(&content["parts"]).len())), [1, 3, 3, 3, 1, 1]);
    assert_eq!(contents[1]["parts"][0]["thoughtSignature"], "skip_thought_signature_validator");
}

#[test]
fn a_request_is_the_same_whatever_was_sent_before_it() {
    let whole = mixed_history();
    let mut edited = whole.clone();
    edited[0] = Message::user("\"Hi\"\n");
    let histories =
        (0..=whole.len()).map(|length| &whole[..length]).chain([&edited[..], &whole[..], &whole[..3], &whole[5..]]);
    for provider in PROVIDERS {
        let mut kept = Transcript::default();
        for history in histories.clone() {
            let [later, first] =
                [&mut kept, &mut Transcript::default()].map(|it| body(it, provider.name, "host", history));
            assert!(serde_json::from_slice::<Value>(&later.bytes).is_ok());
            assert_eq!((later.bytes, later.digest), (first.bytes, first.digest), "{}", provider.name);
        }
    }
}

#[test]
fn anthropic_gets_thinking_back_in_its_place() {
    let thinking = |signature| json!({ "type": "thinking", "thinking": "Hm.", "signature": signature });
    let call = |id| json!({ "type": "tool_use", "id": id, "name": "f", "input": {} });
    let blocks = [
        thinking("SIGNED1"),
        json!({ "type": "text", "text": "So é." }),
        thinking("SIGNED2"),
        call("a"),
        thinking("SIGNED3"),
        call("b"),
    ];
    let starts = blocks.iter().map(|block| json!({ "type": "content_block_start", "content_block": block }));
    let events = starts.chain([json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" } })]).collect();
    assert_eq!(round_trip("anthropic", events)["messages"][1]["content"], json!(blocks));
}

#[test]
fn responses_gets_each_message_back_in_its_place_with_its_phase() {
    let reasoning = |id| json!({ "type": "reasoning", "id": id, "summary": [], "encrypted_content": "SIGNED" });
    let event = |kind, item| json!({ "type": format!("response.output_item.{kind}"), "item": item });
    let delta = |text| json!({ "type": "response.output_text.delta", "delta": text });
    let message = |phase: Option<&str>| json!({ "type": "message", "phase": phase });
    let events = json!([
        event("done", reasoning("rs_1")), event("added", message(Some("commentary"))), delta("Looking."),
        event("done", reasoning("rs_2")), event("added", message(None)), delta("Found."), event("done", message(Some("final_answer"))),
        event("done", reasoning("rs_3")), { "type": "response.completed" },
    ]);
    assert_eq!(receive("openai-responses", events.clone()).text, "Looking.\n\nFound.");
    let said = |id, text, phase| {
        let content = json!([{ "type": "output_text", "text": text, "annotations": [] }]);
        json!({ "type": "message", "id": id, "role": "assistant", "status": "completed", "content": content, "phase": phase })
    };
    let expected = [
        reasoning("rs_1"),
        said("msg_2", "Looking.", "commentary"),
        reasoning("rs_2"),
        said("msg_4", "Found.", "final_answer"),
    ];
    assert_eq!(list(&round_trip("openai-responses", events)["input"])[1..], expected);
}
