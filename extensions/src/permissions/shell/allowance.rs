//! What an allow rule can cover: plain commands that stay in the project, and only so much of each by a wildcard.

use std::path::{Path, PathBuf};

use super::folders::{self, Folders};
use super::git::{Git, Safety};
use super::options::{base_name, letters};
use super::programs::{self, SHELLS};
use super::syntax::{Clarity, Script, assignment};

/// Programs that exist to run their arguments.
const LAUNCHERS: &[&str] = &[
    "awk", "builtin", "busybox", "chroot", "chrt", "command", "coproc", "doas", "env", "eval", "exec", "flock", "gawk",
    "ionice", "ltrace", "mawk", "nice", "noglob", "nohup", "nsenter", "parallel", "runuser", "script", "setsid",
    "stdbuf", "strace", "su", "sudo", "taskset", "time", "timeout", "trap", "unshare", "watch", "xargs",
];
/// Builtins that can change what later commands mean, or that evaluate their arguments.
const DEFINING: &[&str] = &[
    "alias",
    "compgen",
    "declare",
    "enable",
    "export",
    "hash",
    "let",
    "local",
    "mapfile",
    "read",
    "readarray",
    "readonly",
    "typeset",
    "unset",
];

/// How much of a command a rule must spell without a wildcard.
#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    First(usize),
    All,
}

impl Spelling {
    /// The spelling of this command behind so many other words, which must be spelled too.
    fn behind(self, words: usize) -> Self {
        match self {
            Self::First(count) => Self::First(words + count.max(1)),
            Self::All => Self::All,
        }
    }
}

pub struct PlainCommand<'a> {
    pub words: Vec<&'a str>,
    pub spelling: Spelling,
}

impl PlainCommand<'_> {
    /// The words after `timeout 5` or the like, and their spelling. A rule for those allows the command too.
    pub fn untimed(&self) -> (&[&str], Spelling) {
        let count = programs::timing_words(&self.words);
        let spelling = match self.spelling {
            Spelling::First(spelled) => Spelling::First(spelled.saturating_sub(count)),
            Spelling::All => Spelling::All,
        };
        (&self.words[count..], spelling)
    }
}

/// Returns `None` if no rules can allow the line.
pub fn plain_commands<'a>(script: &'a Script, cwd: &Path, root: &Path) -> Option<Vec<PlainCommand<'a>>> {
    if script.clarity != Clarity::Plain || script.commands.is_empty() || !cwd.starts_with(root) {
        return None;
    }
    let mut folders = Folders::new(cwd);
    let mut commands = Vec::new();
    for command in &script.commands {
        let words = command.texts();
        folders.reach(command);
        let stays = |steps: &[&str]| folders.here().iter().all(|folder| leads_inside(folder, steps, root));
        if folders::change(&words).is_some_and(|target| !target.is_some_and(|target| stays(&[target]))) {
            return None;
        }
        let spelling = spelling(&words, &stays);
        folders.follow(command);
        commands.push(PlainCommand { words, spelling });
    }
    folders.are_known().then_some(commands)
}

/// Whether a pattern with these words needs its wildcard just where none may stand.
pub fn never_takes_wildcard(words: &[&str]) -> bool {
    /// What a wildcard may stand for that makes a command safe, as `-n 1p` does for sed.
    const COMPLETIONS: &[&[&str]] =
        &[&["status"], &[".", "status"], &["log"], &["--list"], &["-n", "1p"], &["1p"], &["-v"]];
    let literal = &words[..words.iter().take_while(|word| !word.contains('*')).count()];
    !COMPLETIONS.iter().any(|completion| {
        matches!(spelling(&[literal, completion].concat(), &|_| true), Spelling::First(count) if count <= literal.len())
    })
}

fn leads_inside(folder: &Path, steps: &[&str], root: &Path) -> bool {
    let target: PathBuf = steps.iter().fold(folder.to_owned(), |folder, step| folder.join(folders::with_home(step)));
    let root = folders::resolved(root);
    // bash removes `..` by its text, and other programs follow the links first.
    let is_inside = |path: &Path| folders::resolved(path).starts_with(&root);
    !steps.iter().any(|step| step.starts_with('~') && folders::with_home(step) == Path::new(step))
        && is_inside(&target)
        && is_inside(&folders::without_dots(&target))
}

/// `stays` tells whether a series of changes of folder ends in the project.
fn spelling(words: &[&str], stays: &dyn Fn(&[&str]) -> bool) -> Spelling {
    let mut start = 0;
    loop {
        let rest = &words[start..];
        start += match *rest {
            [] => return Spelling::All,
            [first, ..] if assignment(first).is_some() => 1,
            ["sudo" | "doas" | "env", next, ..] if !next.starts_with('-') => 1,
            _ => match programs::timing_words(rest) {
                0 if start == 0 => return spelling_of_program(rest, stays),
                0 => return spelling_of_program(rest, stays).behind(start),
                count => count,
            },
        };
    }
}

fn spelling_of_program(words: &[&str], stays: &dyn Fn(&[&str]) -> bool) -> Spelling {
    let arguments = &words[1..];
    match (base_name(words[0]), arguments) {
        ("git", _) => {
            let git = Git::read(words);
            let for_folders = if stays(&git.folders) { 0 } else { git.position };
            match git.safety {
                Safety::Safe => Spelling::First(for_folders),
                Safety::DecidedBy(count) => Spelling::First(count.max(for_folders)),
                Safety::RunsCommands => Spelling::All,
            }
        }
        ("sed", ["-n", script, files @ ..])
            if programs::only_prints_lines(script) && !files.iter().any(|file| file.starts_with('-')) =>
        {
            Spelling::First(0)
        }
        ("sed", _) => Spelling::All,
        ("command", ["-v" | "-V", ..]) => Spelling::First(0),
        (shell, _) if SHELLS.contains(&shell) => {
            // What follows the name of a script goes to that script.
            let is_harmless = |word: &&&str| letters(word).is_some_and(|all| all.chars().all(|c| "enuvx".contains(c)));
            let options = arguments.iter().take_while(is_harmless).count();
            match arguments.get(options) {
                Some(script) if !script.starts_with(['-', '+']) => Spelling::First(options + 2),
                _ => Spelling::All,
            }
        }
        (program, _) if LAUNCHERS.contains(&program) || DEFINING.contains(&program) => Spelling::All,
        (program, _) if programs::has_escape(program, arguments) => Spelling::All,
        _ => Spelling::First(0),
    }
}
