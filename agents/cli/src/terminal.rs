//! All output. Text from a model or a server is shown, and never drives the terminal.

use std::io::{self, Write};

/// Writes the answer to standard output, with a final line end.
pub fn print_answer(answer: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    let written = answer.lines().try_for_each(|line| writeln!(stdout, "{}", inert(line)));
    match written {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

/// Writes one line to standard error, however many `message` has.
pub fn print_error(message: &str) {
    let line = Vec::from_iter(message.split_whitespace()).join(" ");
    // If this fails there is nowhere left to say so.
    let _ = writeln!(io::stderr(), "error: {}", inert(&line));
}

/// Spells out control characters other than tabs: the escape character becomes `\u{1b}`.
fn inert(line: &str) -> String {
    let mut shown = String::with_capacity(line.len());
    for character in line.chars() {
        if character.is_control() && character != '\t' {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
