//! How a command talks to its user.

use std::io::{self, IsTerminal, Write};

/// The output and prompts of a [`Command`](super::Command), for a host that has its own user interface.
///
/// The text that is passed to a console has no control characters other than line ends and tabs.
pub trait Console {
    /// Shows the command's output, followed by a line end.
    ///
    /// # Errors
    ///
    /// An error from this method fails the command.
    fn print(&mut self, text: &str) -> io::Result<()>;

    /// Shows `question` and returns the line that the user types, or `None` if there is nobody to ask.
    ///
    /// # Errors
    ///
    /// An error from this method fails the command, and nothing is trusted.
    fn ask(&mut self, question: &str) -> io::Result<Option<String>>;
}

pub(super) struct Terminal;

impl Console for Terminal {
    fn print(&mut self, text: &str) -> io::Result<()> {
        match writeln!(io::stdout(), "{text}") {
            // A reader such as `head` has closed the pipe because it has read enough.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            other => other,
        }
    }

    fn ask(&mut self, question: &str) -> io::Result<Option<String>> {
        if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
            return Ok(None);
        }
        io::stderr().write_all(question.as_bytes())?;
        io::stdin().lines().next().unwrap_or(Ok(String::new())).map(Some)
    }
}
