//! Reading lists, groups, redirections and heredocs.

use std::mem;

use super::{Clarity, Command, Joint, Opening, Output, Parser, Redirection, Word, assignment, ends_word};
use crate::permissions::shell::limits::{DEEPEST, LONGEST_VALUE};

/// Each operator stands before those that it begins with.
const REDIRECTIONS: &[&str] = &["<<<", "<<-", "<<", "<>", "<&", "<", "&>>", "&>", ">>", ">|", ">&", ">"];

pub struct Heredoc {
    command: usize,
    delimiter: String,
    is_quoted: bool,
    strips_tabs: bool,
}

struct Group {
    first_command: usize,
    is_subshell: bool,
}

impl<'a> Parser<'a> {
    /// Reads commands to the end of the text, or through the `)` of a substitution.
    pub(super) fn list(&mut self, awaits_bracket: bool) {
        let mut groups: Vec<Group> = Vec::new();
        let mut joint = Joint::None;
        let mut piping: Option<usize> = None;
        while self.script.clarity != Clarity::Unread {
            self.skip_blanks();
            if self.eat("\n") {
                self.read_heredocs();
                continue;
            }
            if self.peek().is_none() {
                if awaits_bracket || !groups.is_empty() || joint != Joint::None {
                    self.lower(Clarity::Doubtful);
                }
                return;
            }
            if awaits_bracket && groups.is_empty() && self.eat(")") {
                return;
            }

            let next = self.script.commands.len();
            let keyword = self.keyword();
            match keyword {
                "!" | "then" | "else" | "elif" | "do" => {
                    self.lower(Clarity::Understood);
                    self.at += keyword.len();
                    // After `!`, as after `||`, the list goes on although a command has not worked.
                    if keyword == "!" && joint != Joint::Pipe {
                        joint = Joint::Or;
                    }
                    continue;
                }
                "(" | "{" | "if" | "while" | "until" | "for" | "select" | "case" => {
                    self.open_group(&mut groups, keyword);
                    if let Some(writer) = piping.take() {
                        self.script.commands[writer].output = Output::Unknown;
                    }
                    // The head of a loop or a `case` is read as a command, so that its words are kept.
                    if !matches!(keyword, "for" | "select" | "case") {
                        self.at += keyword.len();
                        continue;
                    }
                }
                ")" | "}" | "fi" | "done" | "esac" => {
                    self.at += keyword.len();
                    match groups.pop() {
                        Some(group) if group.is_subshell == (keyword == ")") => {
                            self.send_output(group.first_command, Output::Passed(next));
                        }
                        _ => self.lower(Clarity::Doubtful),
                    }
                }
                _ => {}
            }

            if let Some(writer) = piping.take() {
                self.script.commands[writer].output = Output::Passed(next);
            }
            self.command(joint);
            joint = self.separator();
            piping = (joint == Joint::Pipe).then_some(next);
        }
    }

    /// Reads the commands of a substitution, whose output goes into a word of the command at `owner`.
    pub(super) fn substitution(&mut self, owner: usize, awaits_bracket: bool) {
        if self.depth == DEEPEST {
            return self.lower(Clarity::Unread);
        }
        let first_command = self.script.commands.len();
        let outer_heredocs = mem::take(&mut self.heredocs);
        self.depth += 1;
        self.list(awaits_bracket);
        self.depth -= 1;
        if !mem::replace(&mut self.heredocs, outer_heredocs).is_empty() {
            self.lower(Clarity::Doubtful);
        }
        self.send_output(first_command, Output::Substituted(owner));
    }

    /// The bracket or the unquoted word that comes next.
    fn keyword(&self) -> &'a str {
        let rest = self.rest();
        let length = if rest.starts_with(['(', ')']) { 1 } else { rest.find(ends_word).unwrap_or(rest.len()) };
        &rest[..length]
    }

    fn open_group(&mut self, groups: &mut Vec<Group>, keyword: &str) {
        self.lower(if groups.len() == DEEPEST {
            Clarity::Unread
        } else if keyword == "case" || self.rest().starts_with("((") {
            Clarity::Doubtful
        } else {
            Clarity::Understood
        });
        groups.push(Group { first_command: self.script.commands.len(), is_subshell: keyword == "(" });
    }

    fn send_output(&mut self, first_command: usize, output: Output) {
        for command in &mut self.script.commands[first_command..] {
            if command.output == Output::Shown {
                command.output = output;
            }
        }
    }

    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.peek() == Some('#') {
            self.lower(Clarity::Understood);
            self.take_until(|c| c == '\n');
        }
    }

    fn separator(&mut self) -> Joint {
        if self.eat("&&") {
            return Joint::And;
        }
        if self.eat("||") {
            return Joint::Or;
        }
        if self.eat("|&") || self.eat("|") {
            return Joint::Pipe;
        }
        // A bracket after a word defines a function or an array.
        if !self.eat(";") && !self.eat("&") && self.peek() == Some('(') {
            self.lower(Clarity::Doubtful);
        }
        Joint::None
    }

    fn command(&mut self, joint: Joint) {
        let position = self.script.commands.len();
        self.script.commands.push(Command { joint, ..Command::default() });
        loop {
            self.skip_blanks();
            if self.redirection(position) {
                continue;
            }
            let Some(word) = self.word(position) else { break };
            self.script.commands[position].words.push(word);
        }
        if self.script.commands[position].words.is_empty() {
            self.lower(Clarity::Understood);
        }
        self.remember_variables(position);
    }

    fn remember_variables(&mut self, position: usize) {
        let words = self.script.commands[position].texts();
        let words = words.strip_prefix(&["export"]).unwrap_or(&words);
        let assignments: Option<Vec<_>> = words.iter().map(|word| assignment(word)).collect();
        for (name, value) in assignments.unwrap_or_default() {
            // The assignment may never run, so it must not hide where `$HOME` leads.
            if value.len() <= LONGEST_VALUE && !["HOME", "PWD", "IFS"].contains(&name) {
                self.variables.insert(name.to_owned(), value.to_owned());
            }
        }
    }

    /// Reads a redirection of that command, if one comes next.
    fn redirection(&mut self, command: usize) -> bool {
        let rest = self.rest();
        let after_number = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = &rest[..rest.len() - after_number.len()];
        let Some(&operator) = REDIRECTIONS.iter().find(|operator| after_number.starts_with(**operator)) else {
            return false;
        };
        let is_substitution = after_number.starts_with("<(") || after_number.starts_with(">(");
        if is_substitution || (operator.starts_with('&') && !number.is_empty()) {
            return false;
        }
        self.at += number.len() + operator.len();
        self.skip_blanks();
        let Some(word) = self.word(command) else {
            self.lower(Clarity::Doubtful);
            return true;
        };

        let kind = match operator {
            "<<" | "<<-" => {
                self.lower(if word.is_computed { Clarity::Doubtful } else { Clarity::Understood });
                let is_quoted = self.text[word.span].replace("\\\n", "").contains(['\'', '"', '\\']);
                self.heredocs.push(Heredoc {
                    command,
                    delimiter: word.text,
                    is_quoted,
                    strips_tabs: operator == "<<-",
                });
                return true;
            }
            "<<<" => Opening::Text,
            "<&" | ">&" if word.text.chars().all(|c| c.is_ascii_digit() || c == '-') => Opening::Descriptor,
            "<" | "<&" => Opening::Read,
            _ => Opening::Write,
        };
        let opens_no_file = match kind {
            Opening::Descriptor => ["1", "2"].contains(&word.text.as_str()),
            Opening::Read | Opening::Write => word.text == "/dev/null",
            Opening::Text => false,
        };
        if !opens_no_file {
            self.lower(Clarity::Understood);
        }
        self.script.commands[command].redirections.push(Redirection { kind, word });
        true
    }

    fn read_heredocs(&mut self) {
        for heredoc in mem::take(&mut self.heredocs) {
            let start = self.at;
            let span = start..self.skip_heredoc(&heredoc);
            let written = &self.text[span.clone()];
            let mut word = Word { span: span.clone(), ..Word::default() };
            if heredoc.is_quoted {
                word.text = written.to_owned();
            } else {
                // bash joins such lines before it looks for the delimiter.
                if written.contains("\\\n") {
                    self.lower(Clarity::Doubtful);
                }
                self.within(span, |parser| parser.expanded_text(&mut word, heredoc.command, None));
            }
            self.script.commands[heredoc.command].redirections.push(Redirection { kind: Opening::Text, word });
        }
    }

    /// Moves past the line of the delimiter, and returns where that line begins.
    fn skip_heredoc(&mut self, heredoc: &Heredoc) -> usize {
        while self.peek().is_some() {
            let start = self.at;
            let line = self.take_until(|c| c == '\n');
            let line = if heredoc.strips_tabs { line.trim_start_matches('\t') } else { line };
            self.eat("\n");
            match line.strip_prefix(&heredoc.delimiter) {
                Some("") => return start,
                // Inside a substitution, bash lets `EOF)` end a heredoc too.
                Some(after) if self.depth > 0 && after.contains(')') => self.lower(Clarity::Doubtful),
                _ => {}
            }
        }
        self.lower(Clarity::Doubtful);
        self.at
    }
}
