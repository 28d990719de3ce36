//! Reading the user's input at the prompt.

mod completion;
mod history;
mod rich;

use std::collections::VecDeque;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::Weak;
use std::time::Duration;

use crossterm::event::{self, Event, KeyCode, KeyModifiers};
use crossterm::terminal::{disable_raw_mode, enable_raw_mode};
use hookpoint_agent::AgentContext;

use self::history::HistoryFile;
use self::rich::Rich;
use super::signals::Signals;
use crate::terminal::is_dumb;
use crate::terminal::keyboard::{self, CTRL_D, Mode};
use crate::terminal::line::{Line, accent, plain};
use crate::terminal::screen::Hold;

const PROMPT: &str = "> ";
const CONTINUED: &str = "  ";

pub enum Input {
    Text(String),
    /// The user pressed Ctrl-C.
    Abandoned {
        was_empty: bool,
    },
    End,
}

pub struct Editor {
    kind: Kind,
    history: HistoryFile,
}

enum Kind {
    Rich(Rich),
    /// The terminal's own line editing. `early` holds what the user typed while we waited for the cursor position.
    Plain {
        early: VecDeque<String>,
    },
}

impl Editor {
    pub async fn new(context: Weak<AgentContext>, user_dir: &Path) -> io::Result<Self> {
        let mut history = HistoryFile::new(user_dir);
        let kind = if is_dumb() || !io::stdout().is_terminal() {
            Kind::Plain { early: VecDeque::new() }
        } else {
            match tokio::task::spawn_blocking(ask_for_cursor).await?? {
                Ok(()) => Kind::Rich(Rich::new(context, history.load())),
                Err(typed) => Kind::Plain { early: typed.split_inclusive('\n').map(str::to_owned).collect() },
            }
        };
        Ok(Self { kind, history })
    }

    /// Puts `text` at the next prompt, as if the user had typed it.
    pub async fn prefill(&mut self, text: String) {
        match &mut self.kind {
            _ if text.is_empty() => {}
            Kind::Rich(rich) => rich.insert(text).await,
            Kind::Plain { early } => early.push_back(text.replace('\n', " ")),
        }
    }

    /// Adds text that was typed away from the prompt to the history.
    pub fn remember(&mut self, text: &str) {
        if text.trim().is_empty() {
            return;
        }
        self.history.add(text);
        if let Kind::Rich(rich) = &self.kind {
            rich.remember(text);
        }
    }

    /// Reads one input. Returns [`Input::End`] if the process is told to quit.
    pub async fn read(&mut self, heading: &Line, signals: &mut Signals) -> io::Result<Input> {
        let input = match &mut self.kind {
            Kind::Rich(rich) => {
                let mut reading = std::pin::pin!(rich.read(heading));
                loop {
                    tokio::select! {
                        biased;
                        () = signals.next() => if signals.must_quit() {
                            rich.close().await;
                            break Input::End;
                        },
                        input = &mut reading => break input?,
                    }
                }
            }
            Kind::Plain { early } => tokio::select! {
                biased;
                () = signals.next() => if signals.must_quit() { Input::End } else { Input::Abandoned { was_empty: true } },
                input = read_plainly(heading, early) => input?,
            },
        };
        if let Input::Text(text) = &input
            && !text.trim().is_empty()
        {
            self.history.add(text);
        }
        Ok(input)
    }
}

/// Checks once that the terminal reports its cursor position.
/// The rich editor asks for it at every prompt, and would wait each time on a terminal that never answers.
///
/// If there is no answer, the inner error holds what the user typed meanwhile.
fn ask_for_cursor() -> io::Result<Result<(), String>> {
    enable_raw_mode()?;
    let outcome = crossterm::cursor::position().map(drop).map_err(|_| {
        let mut typed = String::new();
        while let Ok(true) = event::poll(Duration::ZERO) {
            let Ok(Event::Key(key)) = event::read() else { continue };
            match (key.code, key.modifiers == KeyModifiers::CONTROL) {
                (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => typed.push('\n'),
                (KeyCode::Char('d'), true) => typed.push(CTRL_D.into()),
                (KeyCode::Char(character), false) => typed.push(character),
                (KeyCode::Backspace, _) => drop(typed.pop()),
                _ => {}
            }
        }
        typed
    });
    disable_raw_mode()?;
    Ok(outcome)
}

async fn read_plainly(heading: &Line, early: &mut VecDeque<String>) -> io::Result<Input> {
    let (mut hold, _mode) = (Hold::new(), Mode::lines()?);
    hold.update(vec![heading.clone()], Vec::new());
    let mut text = String::new();
    loop {
        let mut line = early.pop_front().unwrap_or_default();
        if line.starts_with(char::from(CTRL_D)) {
            return Ok(Input::End);
        }
        let is_whole = line.ends_with('\n');
        line.retain(|character| !character.is_control());
        let prompt = Line::new(accent(), if text.is_empty() { PROMPT } else { CONTINUED }).and(plain(), &line);
        if is_whole {
            hold.update(vec![prompt], Vec::new());
        } else {
            hold.prompt(&prompt);
            let Some(rest) = keyboard::line().await else { return Ok(Input::End) };
            hold.row_ended();
            line += &rest;
        }
        match line.strip_suffix('\\') {
            Some(start) => text.extend([start, "\n"]),
            None => return Ok(Input::Text(text + &line)),
        }
    }
}
