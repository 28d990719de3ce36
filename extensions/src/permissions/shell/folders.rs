//! Following `cd` through a line. A `cd` may fail or be skipped, so a command can run in one of several folders.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use hookpoint_agent::files::expand_home;

use super::limits::MOST_FOLDERS;
use super::syntax::{Command, Joint, Output, assignment};

#[derive(Clone)]
pub struct Folders {
    /// Where the current command may run.
    here: BTreeSet<PathBuf>,
    /// Everywhere that the line may have been.
    visited: BTreeSet<PathBuf>,
    are_known: bool,
}

impl Folders {
    pub fn new(cwd: &Path) -> Self {
        let here = BTreeSet::from([cwd.to_owned()]);
        Self { visited: here.clone(), here, are_known: true }
    }

    /// The folders of a script that the current command runs.
    pub fn of_inner_script(&self) -> Self {
        Self { visited: self.here.clone(), ..self.clone() }
    }

    pub fn here(&self) -> &BTreeSet<PathBuf> {
        &self.here
    }

    pub fn are_known(&self) -> bool {
        self.are_known
    }

    /// Moves on to `command`. Only `&&` shows that the commands before it have worked.
    pub fn reach(&mut self, command: &Command) {
        if matches!(command.joint, Joint::None | Joint::Or) {
            self.here.clone_from(&self.visited);
        }
    }

    /// Applies `command`, if it changes the folder.
    pub fn follow(&mut self, command: &Command) {
        let Some(target) = change(&command.texts()) else { return };
        let Some(target) = target else { return self.here.clone_from(&self.visited) };
        let is_certain = command.output == Output::Shown
            && matches!(command.joint, Joint::None | Joint::And)
            && !command.words.iter().any(|word| word.is_computed);
        if is_certain {
            self.enter(target);
        } else {
            self.may_enter(target);
        }
    }

    pub fn may_enter(&mut self, target: &str) {
        let before = self.here.clone();
        self.enter(target);
        self.here.extend(before);
    }

    fn enter(&mut self, target: &str) {
        if self.here.len().max(self.visited.len()) > MOST_FOLDERS {
            self.are_known = false;
            return;
        }
        let target = with_home(target);
        let is_sole = self.here.len() == 1;
        // The line may make the folder first. Two such guesses in a row would double the set at each `cd`.
        let entered = |from: &PathBuf| {
            Some(without_dots(&from.join(&target))).filter(|to| is_sole || from.is_dir() || to.is_dir())
        };
        self.here = self.here.iter().filter_map(entered).collect();
        self.visited.extend(self.here.iter().cloned());
        if self.here.is_empty() {
            self.here.clone_from(&self.visited);
        }
    }
}

/// `None` if the command does not change the folder, and `Some(None)` if its text does not say to which.
pub fn change<'a>(words: &[&'a str]) -> Option<Option<&'a str>> {
    let is_prefix = |word: &&&str| ["builtin", "command", "time"].contains(word) || assignment(word).is_some();
    let (program, arguments) = words[words.iter().take_while(is_prefix).count()..].split_first()?;
    let options = arguments.iter().take_while(|word| ["-L", "-P", "-e", "--"].contains(word)).count();
    match (*program, &arguments[options..]) {
        ("cd", []) => Some(Some("~")),
        ("cd" | "pushd", [target]) if !target.starts_with(['-', '+']) => Some(Some(target)),
        ("cd" | "pushd" | "popd", _) => Some(None),
        _ => None,
    }
}

/// Expands `~`, `$HOME` and `$PWD` at the start of a path.
pub fn with_home(path: &str) -> PathBuf {
    let (first, rest) = path.split_once('/').unwrap_or((path, ""));
    let rest = rest.trim_start_matches('/');
    let home = || expand_home("~");
    match first {
        "~" | "$HOME" => home().join(rest),
        "~+" | "$PWD" => Path::new(".").join(rest),
        _ if first.strip_prefix('~').is_some_and(|user| home().ends_with(user)) => home().join(rest),
        _ => path.into(),
    }
}

/// Removes `.` and `..` by the text of the path alone.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}

/// Follows the links in as much of the path as exists.
pub fn resolved(path: &Path) -> PathBuf {
    let real = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    without_dots(&path.ancestors().find_map(real).unwrap_or_else(|| path.to_owned()))
}
