//! Reading one word: its quotes, variables and substitutions.

use super::{Clarity, Parser, Word, ends_word, is_of_name};
use crate::permissions::shell::limits::MOST_EXPANDED_BYTES;

/// Variables that hold the text of other commands.
const OF_OTHER_COMMANDS: &[&str] = &["_", "BASH_COMMAND", "BASH_EXECUTION_STRING"];

impl Parser<'_> {
    /// Reads a word of the command at `owner`, if one comes next.
    pub(super) fn word(&mut self, owner: usize) -> Option<Word> {
        let start = self.at;
        let mut word = Word::default();
        loop {
            if self.rest().starts_with(">(") {
                self.lower(Clarity::Doubtful);
            }
            if self.eat("<(") || self.eat(">(") {
                self.substitute(&mut word, owner, true);
                continue;
            }
            let Some(next) = self.peek().filter(|next| !ends_word(*next)) else { break };
            self.take();
            if "\\*?[{}!".contains(next) {
                self.lower(Clarity::Understood);
            }
            match next {
                '\\' => word.text.extend(self.take().filter(|escaped| *escaped != '\n')),
                '\'' => word.text.push_str(self.take_through('\'')),
                '"' => self.expanded_text(&mut word, owner, Some('"')),
                '`' => self.backticks(&mut word, owner),
                '$' if self.eat("'") => self.escaped_text(&mut word),
                '$' if self.peek() == Some('"') => self.lower(Clarity::Understood),
                '$' => self.dollar(&mut word, owner),
                _ => {
                    word.has_wildcard |= "*?[{".contains(next);
                    word.text.push(next);
                }
            }
        }
        word.span = start..self.at;
        (self.at > start).then_some(word)
    }

    /// Reads what stands in double quotes, or with no `closer`, the text of a heredoc.
    pub(super) fn expanded_text(&mut self, word: &mut Word, owner: usize, closer: Option<char>) {
        while let Some(next) = self.take() {
            match next {
                _ if Some(next) == closer => return,
                '\\' if self.eat("\n") => {}
                '\\' if self.peek().is_some_and(|c| "$`\\".contains(c) || Some(c) == closer) => {
                    word.text.extend(self.take());
                }
                '`' => self.backticks(word, owner),
                '$' => self.dollar(word, owner),
                _ => word.text.push(next),
            }
        }
        if closer.is_some() {
            self.lower(Clarity::Doubtful);
        }
    }

    /// Reads the rest of `$'…'`.
    fn escaped_text(&mut self, word: &mut Word) {
        self.lower(Clarity::Understood);
        while let Some(next) = self.take() {
            match next {
                '\'' => return,
                '\\' => word.text.extend(self.escape()),
                _ => word.text.push(next),
            }
        }
        self.lower(Clarity::Doubtful);
    }

    fn escape(&mut self) -> Option<char> {
        if self.peek()?.is_digit(8) {
            return self.character_code(8, 3);
        }
        match self.take()? {
            'x' => self.character_code(16, 2),
            'u' => self.character_code(16, 4),
            'U' => self.character_code(16, 8),
            'n' => Some('\n'),
            't' | 'r' | 'a' | 'b' | 'e' | 'f' | 'v' => Some('\t'),
            other => Some(other),
        }
    }

    fn character_code(&mut self, radix: u32, most_digits: usize) -> Option<char> {
        let rest = self.rest();
        let digits = rest.chars().take(most_digits).take_while(|c| c.is_digit(radix)).count();
        self.at += digits;
        char::from_u32(u32::from_str_radix(&rest[..digits], radix).ok()?)
    }

    /// Reads what follows a `$`.
    fn dollar(&mut self, word: &mut Word, owner: usize) {
        self.lower(Clarity::Understood);
        // Arithmetic has a grammar of its own, and can run what a variable holds.
        if ["((", "[", "\\\n"].iter().any(|start| self.rest().starts_with(start)) {
            self.lower(Clarity::Doubtful);
        }
        if self.eat("(") {
            return self.substitute(word, owner, true);
        }
        let has_braces = self.eat("{");
        let name = if has_braces {
            self.take_through('}')
        } else if self.eat("$") {
            "$"
        } else {
            self.take_until(|c| !is_of_name(c))
        };
        let bare_name = name.split(|c| !is_of_name(c)).next().unwrap_or_default();
        let may_nest = has_braces && name.contains(|c: char| "'\"`\\$({=!".contains(c) || c.is_whitespace());
        if may_nest || OF_OTHER_COMMANDS.contains(&bare_name) {
            self.lower(Clarity::Doubtful);
        }

        word.is_computed |= !name.is_empty() || self.rest().starts_with(['@', '*']);
        match self.variables.get(name) {
            Some(_) if self.expanded_bytes > MOST_EXPANDED_BYTES => self.lower(Clarity::Unread),
            Some(value) => {
                self.expanded_bytes += value.len();
                word.has_wildcard |= value.contains(['*', '?', '[']);
                word.text.push_str(value);
            }
            None if has_braces && (name != bare_name || self.peek().is_some_and(is_of_name)) => {
                word.text.extend(["${", name, "}"]);
            }
            None => word.text.extend(["$", name]),
        }
    }

    fn backticks(&mut self, word: &mut Word, owner: usize) {
        let start = self.at;
        let inner = self.take_through('`');
        // bash removes a layer of backslashes before it reads the commands.
        if inner.contains('\\') {
            self.lower(Clarity::Doubtful);
        }
        self.within(start..start + inner.len(), |parser| parser.substitute(word, owner, false));
    }

    fn substitute(&mut self, word: &mut Word, owner: usize, awaits_bracket: bool) {
        self.lower(Clarity::Understood);
        word.is_computed = true;
        word.has_substitution = true;
        word.text.push('$');
        self.substitution(owner, awaits_bracket);
    }
}
