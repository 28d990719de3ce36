//! A shell line as plain data: its commands, their words, and where their output goes.
//!
//! This reads the common part of bash's grammar exactly, and says when a line goes beyond it. A grammar made for editors
//! does not serve here: it ends words, comments and heredocs in other places than bash does, and reports no error.

mod commands;
mod words;

use std::collections::HashMap;
use std::ops::Range;

use super::limits::{LONGEST_LINE, LONGEST_PLAIN};

#[derive(Default)]
pub struct Script {
    /// Every simple command, those in groups and substitutions included.
    pub commands: Vec<Command>,
    pub clarity: Clarity,
}

/// How well [`Script::commands`] tells what a line does, from best to worst.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clarity {
    /// There are only literal words, separators, and redirections that open no file.
    #[default]
    Plain,
    Understood,
    /// bash may read the line in another way.
    Doubtful,
    /// The line is too long or too deep, and was not read to its end.
    Unread,
}

/// A simple command. The end of a group is a command with no words, which has the group's redirections.
#[derive(Default)]
pub struct Command {
    pub words: Vec<Word>,
    pub redirections: Vec<Redirection>,
    pub joint: Joint,
    pub output: Output,
}

/// What joins a command to the one before it.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Joint {
    #[default]
    None,
    And,
    Or,
    Pipe,
}

/// Where a command prints, redirections aside. A number is a position in [`Script::commands`].
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Output {
    #[default]
    Shown,
    /// To the next command of a pipeline, or to the end of its group.
    Passed(usize),
    /// Into a word of that command.
    Substituted(usize),
    Unknown,
}

pub struct Redirection {
    pub kind: Opening,
    pub word: Word,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Opening {
    Read,
    Write,
    /// A copy of a descriptor, as in `2>&1`.
    Descriptor,
    /// A heredoc or a here-string, whose word is the text.
    Text,
}

#[derive(Default)]
pub struct Word {
    /// The word without its quotes. A variable of unknown value stands as written, and a substitution as `$`.
    pub text: String,
    /// Where it is written in the line.
    pub span: Range<usize>,
    /// Whether it has a variable or a substitution.
    pub is_computed: bool,
    pub has_substitution: bool,
    /// Whether it has a glob or braces outside quotes.
    pub has_wildcard: bool,
}

impl Script {
    pub fn parse(text: &str) -> Self {
        if text.len() > LONGEST_LINE {
            return Self { commands: Vec::new(), clarity: Clarity::Unread };
        }
        let mut parser = Parser { text, end: text.len(), ..Parser::default() };
        // Whoever reads the line may take these for blanks, but bash does not.
        let is_misleading = |c: char| (c.is_control() || c.is_whitespace()) && !matches!(c, ' ' | '\t' | '\n');
        if text.len() > LONGEST_PLAIN || text.contains(is_misleading) || text.contains("\\\n") {
            parser.lower(Clarity::Understood);
        }
        parser.list(false);
        parser.script
    }
}

impl Command {
    pub fn texts(&self) -> Vec<&str> {
        self.words.iter().map(|word| word.text.as_str()).collect()
    }

    /// Its heredocs and here-strings.
    pub fn inputs(&self) -> impl Iterator<Item = &Word> {
        self.redirections.iter().filter(|it| it.kind == Opening::Text).map(|it| &it.word)
    }
}

/// Splits `NAME=value` into its name and its value.
pub fn assignment(word: &str) -> Option<(&str, &str)> {
    let (name, value) = word.split_once('=')?;
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit()) && name.trim_end_matches('+').chars().all(is_of_name);
    is_name.then_some((name, value))
}

fn is_of_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn ends_word(c: char) -> bool {
    " \t\n;&|()<>".contains(c)
}

#[derive(Default)]
struct Parser<'a> {
    text: &'a str,
    at: usize,
    /// Where the text that is being read ends: the line, a heredoc, or what backticks enclose.
    end: usize,
    depth: usize,
    script: Script,
    /// The heredocs whose text begins after the next line end.
    heredocs: Vec<commands::Heredoc>,
    /// The variables that the line has set so far.
    variables: HashMap<String, String>,
    expanded_bytes: usize,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..self.end]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn take(&mut self) -> Option<char> {
        let next = self.peek()?;
        self.at += next.len_utf8();
        Some(next)
    }

    fn eat(&mut self, expected: &str) -> bool {
        let is_next = self.rest().starts_with(expected);
        if is_next {
            self.at += expected.len();
        }
        is_next
    }

    /// Takes the text up to the first character that `stops`, or else all of it.
    fn take_until(&mut self, stops: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(stops).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    /// Takes the text up to `closer`, and `closer` too.
    fn take_through(&mut self, closer: char) -> &'a str {
        let taken = self.take_until(|c| c == closer);
        if self.take().is_none() {
            self.lower(Clarity::Doubtful);
        }
        taken
    }

    /// Lets `read` see only that part of the line.
    fn within(&mut self, span: Range<usize>, read: impl FnOnce(&mut Self)) {
        let outer = self.at..self.end;
        self.at = span.start;
        self.end = span.end;
        read(self);
        self.at = outer.start;
        self.end = outer.end;
    }

    fn lower(&mut self, clarity: Clarity) {
        self.script.clarity = self.script.clarity.max(clarity);
    }
}
