//! Every provider, against a server scripted from its documentation.

mod aliases;
mod code_puppy;
mod errors;
mod formats;
mod full_context;
mod long_session;
mod options;

use std::process::Command;

use serde_json::Value;

use self::formats::Script;
use crate::support::{Reply, Run, Sandbox, Server};

const PROVIDERS: [&str; 7] = ["openai", "openai-responses", "anthropic", "gemini", "mistral", "ollama", "openrouter"];
const READ_A: (&str, &str) = ("read_file", r#"{"file_path": "a.txt"}"#);
const READ_B: (&str, &str) = ("read_file", r#"{"file_path": "b.txt"}"#);
const READ_CUT: (&str, &str) = ("read_file", r#"{"file_path": "b.t"#);

pub fn asking(sandbox: &Sandbox, provider: &str, base_url: &str, prompt: &str) -> Command {
    let mut command = sandbox.command();
    command.args(["--model", &format!("{provider}/local"), "--base-url", base_url, "-p", prompt]);
    command.args(["--set", "max_model_retries=0"]);
    command
}

fn answer(provider: &str) -> Reply {
    Reply::events(Script { text: "Done.", ..Script::default() }.events(provider))
}

/// Plays `events` and then an answer, and returns the run and the last request's body.
fn play(provider: &str, events: &[Value]) -> (Run, String) {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([Reply::events(events), answer(provider)]));
    sandbox.write("a.txt", "Alpha");
    sandbox.write("b.txt", "Bravo");
    let run = Run::of(&mut asking(&sandbox, provider, &server.base_url(), "Hi"));
    (run, server.requests().pop().unwrap().body.to_string())
}

#[test]
fn each_gets_its_path_key_and_limit() {
    let (chat, bearer) = ("/v1/chat/completions", ("authorization", "Bearer k1"));
    let gemini = "/v1/models/local:streamGenerateContent?alt=sse";
    for (provider, variable, path, (header, value), limit) in [
        ("openai", "OPENAI_API_KEY", chat, bearer, "/max_completion_tokens"),
        ("openai-responses", "OPENAI_API_KEY", "/v1/responses", bearer, "/max_output_tokens"),
        ("anthropic", "ANTHROPIC_API_KEY", "/v1/messages", ("x-api-key", "k1"), "/max_tokens"),
        ("gemini", "GEMINI_API_KEY", gemini, ("x-goog-api-key", "k1"), "/generationConfig/maxOutputTokens"),
        ("mistral", "MISTRAL_API_KEY", chat, bearer, "/max_tokens"),
        ("ollama", "OLLAMA_API_KEY", chat, bearer, "/max_tokens"),
        ("openrouter", "OPENROUTER_API_KEY", chat, bearer, "/max_tokens"),
    ] {
        let (sandbox, server) = (Sandbox::new(), Server::scripted([answer(provider)]));
        let mut command = asking(&sandbox, provider, &server.base_url(), "Hi");
        assert_eq!(Run::of(command.args(["--set", "max_output_tokens=77"]).env(variable, "k1")).answer(), "Done.\n");
        let request = &server.requests()[0];
        assert_eq!((&*request.path, &*request.headers[header]), (path, value));
        assert_eq!(request.body.pointer(limit), Some(&77.into()), "{provider}");
    }
}

#[test]
fn text_reasoning_and_token_counts_are_streamed() {
    for provider in PROVIDERS {
        let (sandbox, server) = (Sandbox::new(), Server::scripted([answer(provider)]));
        let output = Run::of(asking(&sandbox, provider, &server.base_url(), "Hi").arg("--json")).answer();
        let events = Vec::from_iter(output.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
        let event = |kind| events.iter().find(|event| event["event"] == kind).unwrap();
        assert_eq!([&event("reasoning")["delta"], &event("text")["delta"]], ["Hm.", "Done."], "{provider}");
        let counts = ["input_tokens", "cached_tokens", "output_tokens"].map(|count| &event("usage")[count]);
        assert_eq!(counts, [10, 4, 7], "{provider}");
    }
}

#[test]
fn calls_with_a_missing_or_repeated_index_all_run_though_the_turn_ends_in_stop() {
    for provider in PROVIDERS {
        for index in [None, Some(0)] {
            let script = Script { calls: &[READ_A, READ_B], index, ..Script::default() };
            let (run, sent) = play(provider, &script.events(provider));
            assert_eq!(run.answer(), "Done.\n");
            assert!(sent.contains("Alpha") && sent.contains("Bravo"), "{provider}: {sent}");
        }
    }
}

#[test]
fn a_call_that_is_sent_twice_under_one_id_runs_once() {
    for provider in PROVIDERS {
        for indices in [[None, None], [Some(0), Some(0)], [Some(0), Some(1)]] {
            for (second, runs) in [(READ_A, [1, 0]), (READ_B, [1, 1])] {
                let events = |call, index| Script { calls: &[call], index, ..Script::default() }.events(provider);
                let mut both = events(READ_A, indices[0]);
                both.pop();
                both.extend(events(second, indices[1]));
                for event in &mut both {
                    if let Some(call) = event.pointer_mut("/candidates/0/content/parts/0/functionCall") {
                        call["id"] = "id0".into();
                    }
                }
                let (run, sent) = play(provider, &both);
                assert_eq!(run.answer(), "Done.\n", "{provider} {indices:?}");
                assert_eq!(["Alpha", "Bravo"].map(|text| sent.matches(text).count()), runs, "{provider}: {sent}");
            }
        }
    }
}

#[test]
fn empty_arguments_are_no_arguments() {
    for provider in PROVIDERS {
        let (run, sent) =
            play(provider, &Script { calls: &[("list_files", "")], ..Script::default() }.events(provider));
        assert_eq!(run.answer(), "Done.\n");
        assert!(sent.contains("b.txt"), "{provider}: {sent}");
    }
}

#[test]
fn a_stream_that_ends_at_any_earlier_event_is_an_error() {
    for provider in PROVIDERS {
        let events = Script { text: "Half", calls: &[READ_A, READ_CUT], ..Script::default() }.events(provider);
        for length in 0..events.len() {
            let (run, sent) = play(provider, &events[..length]);
            run.assert_failed(1, "closed before its end");
            assert!(!sent.contains("Alpha"), "{provider}: {sent}");
        }
    }
}

#[test]
fn nothing_of_a_cut_off_turn_runs_or_is_the_answer() {
    let half = Script { text: "Half", ..Script::default() };
    for provider in PROVIDERS {
        for script in [
            Script { hits_limit: true, ..half },
            Script { calls: &[READ_A], hits_limit: true, ..half },
            Script { calls: &[READ_A, READ_CUT], ..half },
        ] {
            let (run, sent) = play(provider, &script.events(provider));
            assert_eq!((run.status, &*run.stdout), (Some(0), "Done.\n"), "{provider}: {run:?}");
            assert!(!sent.contains("Alpha") && !sent.contains("Half"), "{provider}: {sent}");
        }
    }
}
