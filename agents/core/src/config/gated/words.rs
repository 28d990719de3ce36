//! Splitting a shell line into commands and words, well enough to see which files it names. No line is an error.

use std::mem;

#[derive(Default)]
struct Splitter {
    commands: Vec<Vec<String>>,
    words: Vec<String>,
    word: String,
    /// Whether the next word follows a `>`, and so is only written to.
    is_output: bool,
}

/// Returns the words of each command in `line`, without their quotes, and without the files that receive output.
pub(super) fn commands(line: &str) -> Vec<Vec<String>> {
    let mut splitter = Splitter::default();
    let mut quote = None;
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (None | Some('"'), '\\') => splitter.word.extend(characters.next().filter(|&next| next != '\n')),
            (None, '"' | '\'') => quote = Some(character),
            (None, ';' | '&' | '|' | '\n' | '(' | ')' | '`') => splitter.end_command(),
            (None, ' ' | '\t' | '<') => splitter.end_word(),
            (None, '>') => {
                splitter.end_word();
                splitter.is_output = true;
            }
            _ => splitter.word.push(character),
        }
    }
    splitter.end_command();
    splitter.commands
}

impl Splitter {
    fn end_word(&mut self) {
        let word = mem::take(&mut self.word);
        if !word.is_empty() && !mem::take(&mut self.is_output) {
            self.words.push(word);
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        self.is_output = false;
        if !self.words.is_empty() {
            self.commands.push(mem::take(&mut self.words));
        }
    }
}
