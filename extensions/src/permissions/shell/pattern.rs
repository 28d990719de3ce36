//! The text in the brackets of a rule such as `shell(cargo test *)`.

use super::allowance::{self, Spelling};
use super::glob::alternatives;
use super::options::letters;
use super::restriction::without_dot_and_slash;
use super::syntax::assignment;
use super::tokens::{is_of_operator, is_operator, words_and_operators};
use crate::permissions::wildcard::fits;

/// Joins a command's words for matching. A space would be ambiguous, since a quoted word can contain one.
const BETWEEN_WORDS: &str = "\0";

/// What stands in the brackets of a rule such as `shell(cargo test *)`.
#[derive(Clone)]
pub struct Pattern {
    /// There is at least one. If the pattern has an operator, that is a word too.
    pub(super) words: Vec<String>,
    pub(super) has_operator: bool,
    has_variable: bool,
}

impl Pattern {
    /// The error completes the sentence "the rule … ".
    pub fn parse(pattern: &str) -> Result<Self, String> {
        let pattern = match pattern.trim().strip_suffix(":*") {
            Some(front) if ends_inside_word(front) => format!("{front}*"),
            Some(front) => format!("{front} *"),
            None => pattern.to_owned(),
        };
        let has_operator = outside(&pattern, &['\'', '"']).contains(is_of_operator);
        let words = if has_operator {
            words_and_operators(&pattern)
        } else {
            // shlex would take the rest of the pattern for a comment.
            let split =
                if pattern.contains('#') && !pattern.contains(['\'', '"']) { None } else { shlex::split(&pattern) };
            split.unwrap_or_else(|| pattern.split_whitespace().map(str::to_owned).collect())
        };
        if words.is_empty() {
            return Err("names no command".to_owned());
        }
        Ok(Self { words, has_operator, has_variable: outside(&pattern, &['\'']).contains('$') })
    }

    /// What else the author of an ask or deny rule may have meant, by a misplaced colon, braces or a regular expression.
    pub fn other_readings(written: &str) -> Vec<Self> {
        let mended = without_colons(&without_regex(written)).replace("**", "*");
        let mut readings = alternatives(&mended).unwrap_or_default();
        readings.retain(|reading| reading != written);
        readings.iter().flat_map(|reading| Self::parse(reading)).collect()
    }

    /// Why the pattern can allow no line, if that is so.
    pub fn why_it_allows_nothing(&self) -> Option<&'static str> {
        if self.has_operator {
            let redirects = self.words.iter().any(|word| word.starts_with(['<', '>']));
            return Some(if redirects {
                "a rule allows a command, and not its redirections"
            } else {
                "each command of a line needs a rule of its own"
            });
        }
        if self.has_variable {
            return Some("a line with a variable always needs approval");
        }
        let words = Vec::from_iter(self.words.iter().map(String::as_str));
        if words.iter().any(|word| word.contains('*') && assignment(word).is_some()) && assignment(words[0]).is_some() {
            return Some("a wildcard never allows setting a variable");
        }
        let is_open = words.iter().any(|word| word.contains('*'));
        (is_open && allowance::never_takes_wildcard(&words))
            .then_some("a wildcard never allows a command that can run another")
    }

    /// Whether the pattern allows a command, of which it must spell so much without a wildcard.
    pub(super) fn allows(&self, words: &[&str], spelling: Spelling) -> bool {
        let literal_words = self.words.iter().take_while(|word| !word.contains('*')).count();
        let is_spelled = match spelling {
            Spelling::First(count) => literal_words >= count,
            Spelling::All => literal_words == self.words.len(),
        };
        !self.has_operator && is_spelled && self.covers(words)
    }

    /// Whether the pattern, taken literally, stands for the whole command.
    pub(super) fn covers(&self, words: &[&str]) -> bool {
        let pattern = self.words.join(BETWEEN_WORDS);
        let command = words.join(BETWEEN_WORDS);
        fits(&pattern, &command) || pattern.strip_suffix("\0*").is_some_and(|bare| fits(bare, &command))
    }

    /// Pieces of text, each of which is in some word of every line that the pattern matches.
    pub(super) fn fragments(&self) -> impl Iterator<Item = &str> {
        let words = self.words.iter().filter(|word| letters(word).is_none() && !is_operator(word));
        let pieces = words.flat_map(|word| without_dot_and_slash(word).trim_start_matches("./").split(['*', ' ']));
        pieces.filter(|piece| !piece.is_empty())
    }
}

/// Reads `^git push.*$` and `git.*push` as patterns. Elsewhere `.*` is an ordinary glob, as in `cat .env.*`.
fn without_regex(pattern: &str) -> String {
    if let Some(regex) = pattern.strip_prefix('^') {
        return regex.trim_end_matches('$').replace(".*", "*").replace("\\s+", " ");
    }
    match pattern.split_once(".*") {
        Some((program, _)) if !program.is_empty() && program.chars().all(char::is_alphanumeric) => {
            pattern.replace(".*", "*")
        }
        _ => pattern.to_owned(),
    }
}

/// Puts a space for a colon that parts a command from its arguments, as in `git:push*` and `git push:-f`.
fn without_colons(pattern: &str) -> String {
    let first_space = pattern.find(' ').unwrap_or(pattern.len());
    let parts_words = |position: usize| {
        let (before, after) = (&pattern[..position], &pattern[position + 1..]);
        before.ends_with(char::is_alphanumeric)
            && after != "*"
            && !after.starts_with("//")
            && (position < first_space || after.starts_with(['*', ' ', '-']))
    };
    pattern.char_indices().map(|(position, c)| if c == ':' && parts_words(position) { ' ' } else { c }).collect()
}

/// Whether the last word is plainly the start of a longer one, as in `dd if=` or `cat ~/.ssh/`.
fn ends_inside_word(front: &str) -> bool {
    let last = front.rsplit(' ').next().unwrap_or(front);
    last.ends_with(['=', '/', ':', '.', '-', '_', '@', '+', ',']) && last.contains(char::is_alphanumeric)
}

/// The characters that are neither escaped nor between these quotes.
fn outside(text: &str, quotes: &[char]) -> String {
    let mut open = None;
    let mut kept = String::new();
    let mut characters = text.chars();
    while let Some(next) = characters.next() {
        match open {
            Some(quote) if next == quote => open = None,
            Some(_) => {}
            None if next == '\\' => {
                characters.next();
            }
            None if quotes.contains(&next) => open = Some(next),
            None => kept.push(next),
        }
    }
    kept
}
