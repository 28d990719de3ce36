//! The text around the conversation: the greeting, the heading above the prompt, and the closing hint.

use hookpoint::Plugins;
use hookpoint_agent::{Agent, Message, Session};

use super::plugins::awaits_trust;
use super::{calls, markdown};
use crate::args::program_name;
use crate::terminal::line::{Line, accent, bold, counted, dim, paragraphs, plain, wary};
use crate::terminal::screen;

const MOST_RECAP_ROWS: usize = 8;

const NO_MODEL: &str = "\
1.  Set your provider's key before you start hookpoint:
    export OPENAI_API_KEY=…
    Or ANTHROPIC_API_KEY, GEMINI_API_KEY, MISTRAL_API_KEY or OPENROUTER_API_KEY. Ollama needs no key.
2.  Type /model PROVIDER/NAME here, which saves the choice:
    /model openai/gpt-5
    /model ollama/qwen3";

fn say(style: nu_ansi_term::Style, text: &str) {
    screen::print(paragraphs(&Line::default(), style, text, screen::width()));
}

pub fn greet(agent: &Agent) {
    screen::print(vec![Line::new(accent().bold(), "Hookpoint ").and(dim(), env!("CARGO_PKG_VERSION"))]);
    say(dim(), "/help lists the commands. Alt-Enter adds a line. Ctrl-D quits.");
    if agent.plugins().map(Plugins::list).unwrap_or_default().iter().any(awaits_trust) {
        say(wary(), "/plugins lets you review and trust what was skipped.");
    }
    if agent.model_name().is_none() {
        screen::print(vec![Line::default()]);
        say(wary().bold(), "No model is configured yet.");
        say(plain(), NO_MODEL);
    }
}

/// Shows the `user_prompt` of the agent's file, if there is one.
pub fn introduce(agent: &Agent) {
    if let Some(invitation) = &agent.spec().user_prompt {
        say(plain().italic(), invitation);
    }
}

/// Shows where a resumed session left off.
pub fn recap(session: &Session) {
    let (history, width) = (session.history(), screen::width());
    let asked = history.iter().rev().find_map(|message| match message {
        Message::User { text, .. } => Some(text.trim().lines().next().unwrap_or_default()),
        _ => None,
    });
    let Some(asked) = asked else { return };
    screen::print(vec![Line::default()]);
    say(dim(), &format!("Session {} has {}, and left off at:", name(session), counted(history.len(), "message")));
    let mut rows = vec![Line::new(bold(), &format!("> {asked}")).clipped(width.saturating_sub(2))];
    if let Some(Message::Assistant(turn)) = history.iter().rfind(|message| !matches!(message, Message::Note { .. })) {
        rows.extend(calls::at_most(MOST_RECAP_ROWS, markdown::rows(&turn.text, width.saturating_sub(2))));
    }
    screen::print(rows.iter().map(|row| Line::new(dim(), "│ ").then(row)).collect());
}

pub fn heading(agent: &Agent) -> Line {
    let heading = Line::new(accent(), &agent.spec().name).and(dim(), " · ");
    let heading =
        agent.model_name().map_or(heading.clone().and(wary(), "no model"), |model| heading.and(dim(), &model));
    heading.and(dim(), &crate::frontend::status()).clipped(screen::width().saturating_sub(1))
}

pub fn hint_at_quitting() {
    say(dim(), "Ctrl-D or /exit quits.");
}

pub fn take_leave(session: &Session) {
    if session.name().is_some() && !session.history().is_empty() {
        // Not wrapped, so that it can be copied.
        let command =
            Line::new(dim(), "To resume: ").and(plain(), &format!("{} --session {}", program_name(), name(session)));
        screen::print(vec![command]);
    }
}

/// The session's name, quoted for a shell if needed.
fn name(session: &Session) -> String {
    let name = session.name().unwrap_or_default();
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    if is_plain { name.to_owned() } else { format!("'{}'", name.replace('\'', r"'\''")) }
}
