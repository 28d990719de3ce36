//! The line editor, for a terminal that can say where its cursor is.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use hookpoint_agent::AgentContext;
use reedline::{
    Color, ColumnarMenu, EditCommand, Emacs, ExternalOutput, FileBackedHistory, Highlighter, KeyCode, KeyModifiers,
    MenuBuilder, Prompt, PromptEditMode, PromptHistorySearch, PromptHistorySearchStatus, Reedline, ReedlineEvent,
    ReedlineMenu, Signal, StyledText, ValidationResult, Validator, default_emacs_keybindings,
};
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::completion::Completion;
use super::{CONTINUED, Input, PROMPT};
use crate::terminal::has_colour;
use crate::terminal::keyboard;
use crate::terminal::line::{Line, accent, bold, dim, plain};
use crate::terminal::screen::{self, Hold};

const MENU: &str = "completions";
/// How long to wait for the editor to close. It may be blocked waiting for the rest of a paste.
const TIME_TO_CLOSE: Duration = Duration::from_secs(3);

pub struct Rich {
    /// Locked by the blocking thread that reads a line, so that the runtime keeps running meanwhile.
    editor: Arc<tokio::sync::Mutex<Reedline>>,
    is_closing: Arc<AtomicBool>,
    continued: Continued,
}

impl Rich {
    pub fn new(context: Weak<AgentContext>, history: FileBackedHistory) -> Self {
        let mut keys = default_emacs_keybindings();
        let complete = ReedlineEvent::UntilFound(vec![ReedlineEvent::Menu(MENU.to_owned()), ReedlineEvent::MenuNext]);
        keys.add_binding(KeyModifiers::NONE, KeyCode::Tab, complete);
        keys.add_binding(KeyModifiers::SHIFT, KeyCode::BackTab, ReedlineEvent::MenuPrevious);
        let menu = ColumnarMenu::default()
            .with_name(MENU)
            .with_marker(PROMPT)
            .with_text_style(plain())
            .with_match_text_style(bold())
            .with_description_text_style(dim())
            .with_selected_text_style(accent().reverse())
            .with_selected_match_text_style(accent().reverse().bold());

        let (is_closing, continued) = (Arc::<AtomicBool>::default(), Continued::default());
        let editor = Reedline::create()
            .with_edit_mode(Box::new(Emacs::new(keys)))
            .with_history(Box::new(history))
            .with_completer(Box::new(Completion { context, runtime: Handle::current() }))
            .with_menu(ReedlineMenu::EngineCompleter(Box::new(menu)))
            .with_quick_completions(true)
            .with_partial_completions(true)
            .with_validator(Box::new(continued.clone()))
            .with_highlighter(Box::new(Bold))
            .with_transient_prompt(Box::new(Heading(String::new())))
            .with_external_printer(Waiting)
            .with_break_signal(Arc::clone(&is_closing))
            .with_ansi_colors(has_colour())
            .use_bracketed_paste(true);
        Self { editor: Arc::new(editor.into()), is_closing, continued }
    }

    pub async fn insert(&self, text: String) {
        self.editor.lock().await.run_edit_commands(&[EditCommand::InsertString(text)]);
    }

    /// Lets the arrow keys find `text`. Call it only between reads.
    pub fn remember(&self, text: &str) {
        if let Ok(mut editor) = self.editor.try_lock() {
            // This history is in memory, so saving cannot fail.
            let _ = editor.history_mut().save(reedline::HistoryItem::from_command_line(text));
        }
    }

    pub async fn read(&self, heading: &Line) -> io::Result<Input> {
        let mut editor = Arc::clone(&self.editor).lock_owned().await;
        let (heading, mut hold) = (Heading(heading.painted() + "\n"), Hold::new());
        let signal = spawn_blocking(move || {
            let signal = editor.read_line(&heading);
            if let Ok(Signal::ExternalBreak(_)) = signal {
                hold.prompt(&Line::default());
            } else {
                hold.row_ended();
            }
            drop(hold);
            signal
        });
        Ok(match signal.await?? {
            Signal::Success(text) => Input::Text(self.continued.without_marks(&text)),
            Signal::CtrlC(text) => Input::Abandoned { was_empty: text.is_empty() },
            _ => Input::End,
        })
    }

    /// Interrupts an abandoned read, so that the editor restores the terminal's state.
    pub async fn close(&self) {
        self.is_closing.store(true, Ordering::Relaxed);
        tokio::select! {
            _ = timeout(TIME_TO_CLOSE, self.editor.lock()) => {}
            // On a terminal that is gone, the editor's read never returns.
            () = keyboard::closed() => {}
        }
    }
}

/// The lines that the user continued by pressing Enter after a backslash.
/// Only those backslashes are removed, so that backslashes in pasted code stay.
#[derive(Clone, Default)]
struct Continued(Arc<Mutex<HashSet<String>>>);

impl Continued {
    fn lines(&self) -> MutexGuard<'_, HashSet<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn without_marks(&self, text: &str) -> String {
        let continued = self.lines();
        let lines = text.split('\n').map(|line| if continued.contains(line) { &line[..line.len() - 1] } else { line });
        Vec::from_iter(lines).join("\n")
    }
}

impl Validator for Continued {
    fn validate(&self, text: &str) -> ValidationResult {
        match text.rsplit('\n').next() {
            Some(last) if last.ends_with('\\') => {
                self.lines().insert(last.to_owned());
                ValidationResult::Incomplete
            }
            _ => ValidationResult::Complete,
        }
    }
}

/// Shows the user's input in bold, to set it apart from the agent's output.
struct Bold;

impl Highlighter for Bold {
    fn highlight(&self, line: &str, _: usize) -> StyledText {
        let mut text = StyledText::new();
        text.push((bold(), line.to_owned()));
        text
    }
}

/// Lets the editor show, above its prompt, any output that is printed while the user types.
struct Waiting;

impl ExternalOutput for Waiting {
    fn drain(&mut self) -> io::Result<Vec<String>> {
        Ok(screen::take_waiting().iter().map(Line::painted).collect())
    }
}

/// A prompt with this text above it.
struct Heading(String);

impl Prompt for Heading {
    fn render_prompt_left(&self) -> Cow<'_, str> {
        Cow::Borrowed(&self.0)
    }

    fn render_prompt_right(&self) -> Cow<'_, str> {
        Cow::Borrowed("")
    }

    fn render_prompt_indicator(&self, _: PromptEditMode) -> Cow<'_, str> {
        Cow::Borrowed(PROMPT)
    }

    fn render_prompt_multiline_indicator(&self) -> Cow<'_, str> {
        Cow::Borrowed(CONTINUED)
    }

    fn render_prompt_history_search_indicator(&self, search: PromptHistorySearch) -> Cow<'_, str> {
        let label = if matches!(search.status, PromptHistorySearchStatus::Failing) { "not found" } else { "search" };
        Cow::Owned(format!("({label}: {}) ", search.term))
    }

    fn get_prompt_color(&self) -> Color {
        Color::Default
    }

    fn get_indicator_color(&self) -> Color {
        Color::Cyan
    }
}
