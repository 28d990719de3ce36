//! Judging a shell line by its text.
//!
//! The two sides err in opposite ways. An allow rule covers only what is plain ([`allowance`]). An ask or a deny rule
//! matches wherever its words stand ([`restriction`]), except in text that is known not to run ([`mentions`]).

mod allowance;
mod evidence;
mod folders;
mod git;
mod glob;
mod index;
mod limits;
mod mentions;
mod offer;
mod operands;
mod options;
mod paths;
mod pattern;
mod programs;
mod restriction;
mod spellings;
mod syntax;
#[cfg(test)]
mod tests;
mod tokens;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use self::allowance::PlainCommand;
use self::evidence::Evidence;
use self::index::Index;
pub use self::operands::Reach;
pub use self::paths::NamedPath;
use self::paths::Paths;
pub use self::pattern::Pattern;
use self::syntax::{Clarity, Script};

/// A shell line, and where it starts.
pub struct Line {
    text: String,
    cwd: PathBuf,
    script: Script,
    evidence: OnceLock<Evidence>,
    paths: OnceLock<Paths>,
}

impl Line {
    pub fn parse(text: &str, cwd: &Path) -> Self {
        let script = Script::parse(text);
        Self { text: text.to_owned(), cwd: cwd.to_owned(), script, evidence: OnceLock::new(), paths: OnceLock::new() }
    }

    pub fn paths(&self) -> Vec<NamedPath> {
        self.found_paths().named.iter().cloned().collect()
    }

    /// The paths that the line changes or copies with what is in them.
    pub fn trees(&self) -> impl Iterator<Item = &(NamedPath, Reach)> {
        self.found_paths().trees.iter()
    }

    /// Whether the line is too large for [`Self::paths`] to list them all. It may then name any path.
    pub fn has_unlisted_paths(&self) -> bool {
        !self.found_paths().is_complete
    }

    fn found_paths(&self) -> &Paths {
        self.paths.get_or_init(|| paths::find(&self.text, &self.script, &self.cwd))
    }
}

/// The patterns of one list of rules.
#[derive(Default)]
pub struct Patterns {
    patterns: Vec<Pattern>,
    index: Index,
}

impl FromIterator<Pattern> for Patterns {
    fn from_iter<I: IntoIterator<Item = Pattern>>(patterns: I) -> Self {
        let patterns = Vec::from_iter(patterns);
        Self { index: Index::new(&patterns), patterns }
    }
}

impl Patterns {
    /// For ask and deny rules: the position of a pattern whose command the line may run.
    pub fn found_in(&self, line: &Line) -> Option<usize> {
        if self.patterns.is_empty() {
            return None;
        }
        if line.script.clarity == Clarity::Unread {
            return Some(0);
        }
        let evidence = line.evidence.get_or_init(|| Evidence::gather(&line.text, &line.script));
        let mut candidates = self.index.candidates(evidence.texts()).into_iter();
        candidates.find(|position| restriction::is_found(&self.patterns[*position], evidence))
    }

    /// For allow rules: whether they cover all that the line runs, and it stays in the project at `root`.
    pub fn allow(&self, line: &Line, root: &Path) -> bool {
        let commands = allowance::plain_commands(&line.script, &line.cwd, root);
        commands.is_some_and(|all| all.iter().all(|command| self.allow_command(command)))
    }

    /// The rules that would allow the line, together with these.
    pub fn offer(&self, line: &Line, root: &Path) -> Vec<String> {
        let commands = allowance::plain_commands(&line.script, &line.cwd, root).unwrap_or_default();
        offer::rules_for(commands.iter().filter(|command| !self.allow_command(command)))
    }

    fn allow_command(&self, command: &PlainCommand<'_>) -> bool {
        let (untimed, its_spelling) = command.untimed();
        self.index.candidates(command.words.iter().copied()).into_iter().any(|position| {
            let pattern = &self.patterns[position];
            pattern.allows(&command.words, command.spelling) || pattern.allows(untimed, its_spelling)
        })
    }
}
