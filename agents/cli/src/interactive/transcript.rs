//! What the agents log, as rows on the screen.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hookpoint::{Extension, Handle, extension_fn};
use hookpoint_agent::{Agent, AgentContext, AgentLink, Error, Event, ItemId, ItemKind, McpManager, TaskHandle};

use super::calls;
use super::markdown::{self, Stream};
use super::status::Status;
use crate::terminal::line::{Break, Line, accent, bad, bold, dim, paragraphs, plain, wary};
use crate::terminal::masked;
use crate::terminal::{approval, diff, screen, typing};

/// Sub-agents that are deeper than this are indented no further.
const DEEPEST_INDENT: usize = 4;

#[derive(Clone, Default)]
pub struct Shared(Arc<Mutex<Transcript>>);

impl Shared {
    pub fn lock(&self) -> MutexGuard<'_, Transcript> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Shows the log for as long as the handles live.
    pub fn attach(&self) -> [Handle; 4] {
        let shared = self.clone();
        let show = extension_fn!(end = Agent::log, name = "show", order = 90, move |this: &Agent, event: &Event| {
            if this.depth() == 0 {
                approval::enter_session(this.session().id());
            }
            shared.lock().show(this, event);
        });
        // Clear the spinner first, since later callbacks, such as the completion notice, write straight to the
        // terminal.
        let make_way =
            extension_fn!(end = AgentContext::run_task, name = "clear_spinner", order = 0, |result: &TaskHandle| {
                result.on_finish(|_| screen::update(Vec::new(), Vec::new()));
            });
        let (first, second) = (self.clone(), self.clone());
        let wait = extension_fn!(start = McpManager::start, name = "spinner", move || {
            first.lock().status.iter_mut().for_each(|status| status.activity = "Starting MCP servers");
        });
        let go_on = extension_fn!(start = Agent::call_model, name = "spinner", move || {
            let mut transcript = second.lock();
            transcript.is_steerable = true;
            transcript.status.iter_mut().for_each(|status| status.activity = "Working");
        });
        [show, make_way, wait, go_on].map(Extension::register)
    }
}

#[derive(Default)]
pub struct Transcript {
    /// Set while an input is being worked on.
    status: Option<Status>,
    is_command: bool,
    /// Whether the model has been called for this input, so that typed lines can be sent to it.
    pub is_steerable: bool,
    /// The context in which a shell command may be running, for showing its live output.
    running: Option<AgentLink>,
    /// The depth of the agent that logged the latest event.
    depth: usize,
    streaming: Option<Streaming>,
    /// The tool of each call that is running.
    calls: HashMap<ItemId, String>,
    /// The main agent's answer, if the log has already shown it. `shown_error` is the same for an error.
    shown_answer: Option<String>,
    shown_error: Option<String>,
}

struct Streaming {
    id: ItemId,
    text: String,
    rows: Stream,
    has_finished_rows: bool,
}

impl Transcript {
    pub fn begin(&mut self, input: &str) {
        *self = Self { status: Some(Status::new()), is_command: input.starts_with(['/', '!']), ..Self::default() };
    }

    /// Shows what has streamed in, and turns the spinner.
    pub fn draw(&mut self) {
        let width = self.width();
        let (finished, live) = self.streaming.as_mut().map_or_else(Default::default, |streaming| {
            let finished = streaming.rows.advance(width);
            streaming.has_finished_rows |= !finished.is_empty();
            (finished, streaming.rows.live().to_vec())
        });
        let printed = self.running.as_ref().and_then(AgentLink::output_so_far).unwrap_or_default();
        let mut live = self.indented([live, calls::latest_output(&printed, width)].concat());
        live.extend(self.status.iter().flat_map(|status| [Line::default(), status.spinner(screen::width())]));
        let typed = typing::unfinished().replace('\n', " ");
        if !typed.is_empty() {
            live.extend(Line::new(bold(), &typed).wrapped(
                &Line::new(accent(), "> "),
                &Line::spaces(2),
                screen::width(),
                Break::Anywhere,
            ));
        }
        screen::update(self.indented(finished), live);
    }

    /// Shows the live output of the command that runs in `context`.
    pub fn follow(&mut self, link: &AgentLink) {
        self.running = Some(link.clone());
    }

    /// Shows a line that the user typed during the turn.
    pub fn typed(&self, line: &str) {
        screen::print(paragraphs(&Line::new(accent(), "> "), bold(), line, screen::width()));
    }

    pub fn refusal(&self, error: &Error) {
        self.remark("error: ", bad(), &format!("that was not sent: {error}"));
    }

    /// Takes the spinner away, and shows the rest of a turn that was cut short.
    pub fn end(&mut self) {
        self.finish_stream();
        self.depth = 0;
        screen::update(Vec::new(), Vec::new());
    }

    /// Shows whatever part of the run's answer the log has not already shown.
    pub fn answer(&mut self, answer: &str) {
        let answer = masked(answer.to_owned());
        match self.shown_answer.take() {
            None => self.markdown(&answer),
            Some(shown) => match answer.strip_prefix(shown.trim_end()) {
                Some(added) if added.is_empty() || added.starts_with('\n') || answer == shown => self.markdown(added),
                _ => {
                    self.remark("↳ ", wary(), "An extension changed the answer to:");
                    self.markdown(&answer);
                }
            },
        }
        if let Some(status) = self.status.take() {
            screen::print(vec![Line::new(dim(), &status.figures())]);
        }
    }

    pub fn reply(&self, text: &str) {
        let width = screen::width();
        let is_diff = diff::body(text).is_some();
        screen::print(if is_diff {
            diff::quoted(text, true, width)
        } else {
            paragraphs(&Line::default(), plain(), text, width)
        });
    }

    pub fn error(&mut self, error: &Error) {
        let text = masked(error.to_string());
        if *error == Error::Cancelled {
            self.remark(
                "■ ",
                wary(),
                if self.is_command { "Interrupted." } else { "Interrupted. Say what to do instead." },
            );
        } else if self.shown_error.take().as_ref() != Some(&text) {
            self.remark("error: ", bad(), &text);
        }
    }

    fn show(&mut self, agent: &Agent, event: &Event) {
        match (event, &mut self.status) {
            (Event::Usage(usage), Some(status)) => return status.count(*usage),
            (Event::Reasoning { delta, .. }, Some(status)) => return status.streamed("Thinking", delta),
            (Event::Text { delta, .. }, Some(status)) => status.streamed("Writing", delta),
            (Event::ToolCall { .. }, Some(status)) => status.activity = "Running",
            (Event::Item { .. }, Some(status)) => status.activity = "Working",
            (Event::Item { .. }, None) => {}
            _ => return,
        }
        self.turn_to(agent.depth() as usize, &agent.spec().name);
        match event {
            Event::Text { id, delta, .. } => self.stream(*id, delta),
            Event::ToolCall { id, name, arguments, .. } => {
                self.calls.insert(*id, name.clone());
                self.follow(agent.link());
                approval::take_has_shown_preview();
                self.gap();
                self.print(vec![calls::call(name, arguments, agent.working_dir(), self.width())]);
            }
            Event::Item { id, kind, text, .. } => self.item(*id, kind, text),
            _ => {}
        }
    }

    /// Switches to the agent at `depth`, and prints a sub-agent's name where its work begins.
    fn turn_to(&mut self, depth: usize, agent: &str) {
        if depth == self.depth {
            return;
        }
        self.finish_stream();
        if depth > self.depth {
            self.depth = depth - 1;
            self.print(vec![Line::new(dim(), "  ┌ ").and(accent().bold(), agent).clipped(self.width())]);
        }
        self.depth = depth;
    }

    fn stream(&mut self, id: ItemId, delta: &str) {
        if self.streaming.as_ref().is_none_or(|streaming| streaming.id != id) {
            self.finish_stream();
            self.gap();
        }
        let begin = || Streaming { id, text: String::new(), rows: Stream::default(), has_finished_rows: false };
        let streaming = self.streaming.get_or_insert_with(begin);
        streaming.text.push_str(delta);
        streaming.rows.push(delta);
    }

    fn finish_stream(&mut self) {
        if let Some(streaming) = self.streaming.take() {
            screen::update(self.indented(streaming.rows.finish(self.width())), Vec::new());
        }
    }

    fn item(&mut self, id: ItemId, kind: &ItemKind, text: &str) {
        match kind {
            ItemKind::Answer | ItemKind::Commentary => {
                self.finish_turn(id, text);
                if *kind == ItemKind::Answer && self.depth == 0 {
                    self.shown_answer = Some(masked(text.to_owned()));
                }
            }
            ItemKind::Rejected => {
                self.finish_turn(id, text);
                if !text.trim().is_empty() {
                    self.remark("✗ ", wary(), "That was not the answer.");
                }
            }
            ItemKind::ToolOutput => {
                let name = self.calls.remove(&id).unwrap_or_default();
                self.print(calls::output(&name, text, approval::take_has_shown_preview(), self.width()));
            }
            ItemKind::ToolError => {
                self.calls.remove(&id);
                self.print(calls::failure(text, self.width()));
            }
            ItemKind::Warning { .. } => self.remark("warning: ", wary(), text),
            // A sub-agent's error is shown as the result of the call that invoked the sub-agent.
            ItemKind::Error if self.depth > 0 => {}
            ItemKind::Error => {
                self.finish_stream();
                self.remark("error: ", bad(), text);
                self.shown_error = Some(masked(text.to_owned()));
            }
            _ => self.print(paragraphs(&Line::new(wary(), "! "), plain(), text, self.width())),
        }
    }

    /// Ends a streamed turn with its final `text`.
    /// Rows that are already finished can't be erased, so text that differs from the stream is printed again.
    fn finish_turn(&mut self, id: ItemId, text: &str) {
        let streamed = self.streaming.as_mut().filter(|streaming| streaming.id == id);
        if streamed.is_some_and(|streamed| masked(std::mem::take(&mut streamed.text)) == masked(text.to_owned())) {
            return self.finish_stream();
        }
        if let Some(streamed) = self.streaming.take_if(|streaming| streaming.id == id) {
            screen::update(Vec::new(), Vec::new());
            if streamed.has_finished_rows && !text.trim().is_empty() {
                self.remark("↳ ", wary(), "An extension changed that to:");
            }
        }
        self.markdown(text);
    }

    fn markdown(&self, text: &str) {
        if !text.trim().is_empty() {
            self.gap();
            self.print(markdown::rows(text, self.width()));
        }
    }

    fn remark(&self, mark: &str, style: nu_ansi_term::Style, text: &str) {
        self.print(paragraphs(&Line::new(style.bold(), mark), style, text, self.width()));
    }

    /// Prints an empty row, except in a sub-agent's output, which is kept compact.
    fn gap(&self) {
        if self.depth == 0 {
            screen::print(vec![Line::default()]);
        }
    }

    fn print(&self, rows: Vec<Line>) {
        screen::print(self.indented(rows));
    }

    fn margin(&self) -> Line {
        Line::new(dim(), &"  │ ".repeat(self.depth.min(DEEPEST_INDENT)))
    }

    fn indented(&self, rows: Vec<Line>) -> Vec<Line> {
        if self.depth == 0 { rows } else { rows.iter().map(|row| self.margin().then(row)).collect() }
    }

    fn width(&self) -> usize {
        screen::width().saturating_sub(self.margin().width()).max(1)
    }
}
