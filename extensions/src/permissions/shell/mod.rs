//! Judging a shell line by its text.

mod offer;
mod syntax;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use hookpoint_agent::expand_home;

use super::wildcard::fits;

/// Joins a command's words for matching. A space would be ambiguous, since a quoted word can contain one.
const BETWEEN_WORDS: &str = "\0";

/// A shell line, and where it starts.
pub struct Line {
    text: String,
    cwd: PathBuf,
}

/// A path that a word or a redirection of a line may name.
pub struct NamedPath {
    /// It is absolute, but its links and `..` are not resolved.
    pub path: PathBuf,
    /// Whether the line may change what is there. It may always read it.
    pub may_write: bool,
    /// Whether the shell itself opens the path.
    pub is_redirection: bool,
}

impl Line {
    pub fn parse(text: &str, cwd: &Path) -> Self {
        Self { text: text.to_owned(), cwd: cwd.to_owned() }
    }

    pub fn paths(&self) -> Vec<NamedPath> {
        let named =
            |word: String| NamedPath { path: self.cwd.join(expand_home(word)), may_write: true, is_redirection: false };
        shlex::split(&self.text).unwrap_or_default().into_iter().map(named).collect()
    }
}

/// What stands in the brackets of a rule such as `shell(cargo test *)`.
#[derive(Clone)]
pub struct Pattern(String);

impl Pattern {
    /// The error completes the sentence "the rule … ".
    pub fn parse(pattern: &str) -> Result<Self, String> {
        let pattern = pattern.strip_suffix(":*").map_or(pattern.to_owned(), |front| format!("{front} *"));
        let words = shlex::split(&pattern).unwrap_or_else(|| pattern.split_whitespace().map(str::to_owned).collect());
        Ok(Self(words.join(BETWEEN_WORDS)))
    }

    /// Why the pattern can allow no line, if that is so.
    pub fn why_it_allows_nothing(&self) -> Option<&'static str> {
        let is_operator = |word: &str| ["|", "&&", "||", ";", ">", ">>", "<"].contains(&word);
        self.0.split(BETWEEN_WORDS).any(is_operator).then_some("each command of a line needs a rule of its own")
    }

    /// Whether the pattern names exactly this command. With `wildcards`, a match through `*` counts too.
    fn covers(&self, words: &[String], wildcards: bool) -> bool {
        let (pattern, command) = (&self.0, words.join(BETWEEN_WORDS));
        let bare = pattern.strip_suffix("\0*");
        (*pattern == command && !pattern.contains('*'))
            || (wildcards && (fits(pattern, &command) || bare.is_some_and(|bare| fits(bare, &command))))
    }
}

/// The patterns of one list of rules.
#[derive(Default)]
pub struct Patterns(Vec<Pattern>);

impl FromIterator<Pattern> for Patterns {
    fn from_iter<I: IntoIterator<Item = Pattern>>(patterns: I) -> Self {
        Self(Vec::from_iter(patterns))
    }
}

impl Patterns {
    /// For ask and deny rules: the position of a pattern whose command the line may run.
    pub fn found_in(&self, line: &Line) -> Option<usize> {
        self.0.iter().position(|pattern| syntax::runs_any(&line.text, &|words| pattern.covers(words, true)))
    }

    /// For allow rules: whether they cover all that the line runs, and it stays in the project at `root`.
    pub fn allow(&self, line: &Line, root: &Path) -> bool {
        line.cwd.starts_with(root)
            && syntax::plain_commands(&line.text).is_some_and(|all| all.iter().all(|words| self.allow_command(words)))
    }

    /// The rules that would allow the line, together with these.
    pub fn offer(&self, line: &Line, root: &Path) -> Vec<String> {
        if !line.cwd.starts_with(root) {
            return Vec::new();
        }
        offer::rules_for(&line.text, |words| self.allow_command(words))
    }

    fn allow_command(&self, words: &[String]) -> bool {
        [words, syntax::unwrapped(words)]
            .iter()
            .any(|words| self.0.iter().any(|pattern| pattern.covers(words, !syntax::can_escape(words))))
    }
}
