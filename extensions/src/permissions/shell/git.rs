//! Which uses of git are known to run no command and to write no configuration.

use super::options::has_any;

const READING: &[&str] = &[
    "add",
    "blame",
    "branch",
    "cat-file",
    "check-attr",
    "check-ignore",
    "cherry",
    "commit",
    "count-objects",
    "describe",
    "diff",
    "diff-files",
    "diff-index",
    "diff-tree",
    "fetch",
    "for-each-ref",
    "grep",
    "log",
    "ls-files",
    "ls-remote",
    "ls-tree",
    "merge-base",
    "name-rev",
    "notes",
    "push",
    "range-diff",
    "reflog",
    "rev-list",
    "rev-parse",
    "shortlog",
    "show",
    "show-branch",
    "show-ref",
    "status",
    "symbolic-ref",
    "tag",
    "version",
    "whatchanged",
];
/// These change files of the working tree.
const WRITING: &[&str] = &[
    "am",
    "apply",
    "archive",
    "checkout",
    "cherry-pick",
    "clean",
    "clone",
    "format-patch",
    "fsck",
    "gc",
    "init",
    "merge",
    "mv",
    "pull",
    "rebase",
    "reset",
    "restore",
    "revert",
    "rm",
    "stash",
    "switch",
    "worktree",
];
/// Subcommands of which only these actions are safe.
const PARTLY_SAFE: &[(&str, &[&str])] = &[
    ("bisect", &["bad", "good", "log", "new", "old", "reset", "skip", "start", "terms"]),
    ("remote", &["get-url", "prune", "show", "update"]),
    ("submodule", &["init", "status", "summary", "sync", "update"]),
];
/// Subcommands that exist to run a command, or that take one in too many ways to list.
const RUNNING: &[&str] = &[
    "bisect",
    "credential",
    "daemon",
    "difftool",
    "fetch-pack",
    "filter-branch",
    "filter-repo",
    "for-each-repo",
    "hook",
    "instaweb",
    "merge-index",
    "mergetool",
    "remote-ext",
    "send-email",
    "send-pack",
    "submodule",
    "submodule--helper",
    "web--browse",
];
const SAFE_BEFORE_SUBCOMMAND: &[&str] =
    &["--no-pager", "-P", "--no-optional-locks", "--literal-pathspecs", "--no-replace-objects", "--version"];
const NAMING_A_REPOSITORY: &[&str] = &["--git-dir", "--work-tree", "--namespace"];
/// Options of any subcommand that run a program or write a file.
const ESCAPES: &[&str] = &["--upload-pack", "--receive-pack", "--exec", "--output", "--ext-diff", "--unsafe-paths"];

pub struct Git<'a> {
    /// The position of the subcommand among the words, of which `git` is the first.
    pub position: usize,
    pub subcommand: &'a str,
    /// The values of `-C`.
    pub folders: Vec<&'a str>,
    pub safety: Safety,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Safety {
    Safe,
    /// So many leading words decide what it does, as with an alias or the key of a setting.
    DecidedBy(usize),
    RunsCommands,
}

impl<'a> Git<'a> {
    pub fn read(words: &[&'a str]) -> Self {
        let mut git = Self { position: 1, subcommand: "", folders: Vec::new(), safety: Safety::Safe };
        while let Some(&option) = words.get(git.position).filter(|word| word.starts_with('-')) {
            git.position += 1;
            if option == "-C" {
                git.folders.extend(words.get(git.position).copied());
                git.position += 1;
            } else if !SAFE_BEFORE_SUBCOMMAND.contains(&option) {
                // Another repository has a configuration of its own, which the model may have written.
                let has_value = NAMING_A_REPOSITORY.contains(&option) || ["-c", "--config-env"].contains(&option);
                git.position += usize::from(has_value);
                git.safety = Safety::DecidedBy(git.position);
            }
        }
        if let Some([subcommand, arguments @ ..]) = words.get(git.position..) {
            git.subcommand = subcommand;
            match safety_of(subcommand, arguments) {
                Safety::Safe => {}
                Safety::DecidedBy(count) => git.safety = Safety::DecidedBy(git.position + count),
                Safety::RunsCommands => git.safety = Safety::RunsCommands,
            }
        }
        git
    }

    pub fn only_reads(&self) -> bool {
        READING.contains(&self.subcommand)
    }
}

/// Words are counted from the subcommand.
fn safety_of(subcommand: &str, arguments: &[&str]) -> Safety {
    let own_escapes: &[&str] = match subcommand {
        "archive" | "format-patch" => &["-o", "--output-directory"],
        "cherry-pick" | "revert" => &["--strategy"],
        "clone" => &["-u", "-c", "--config", "--template", "--separate-git-dir"],
        "grep" => &["-O", "--open-files-in-pager"],
        "init" => &["--template", "--separate-git-dir"],
        "ls-remote" => &["-u"],
        "merge" | "pull" => &["-s", "--strategy"],
        "rebase" => &["-x", "-s", "--strategy"],
        _ => &[],
    };
    // An address such as `ext::COMMAND` names a program that carries the data.
    let takes_address =
        ["archive", "clone", "fetch", "ls-remote", "pull", "push", "remote", "submodule"].contains(&subcommand);
    let names_helper = takes_address && arguments.iter().any(|argument| argument.contains("::"));
    if names_helper || has_any(arguments, ESCAPES) || has_any(arguments, own_escapes) {
        return Safety::RunsCommands;
    }

    let action = arguments.iter().find(|argument| !argument.starts_with('-'));
    let is_safe_action =
        |(name, actions): &(&str, &[&str])| *name == subcommand && action.is_none_or(|it| actions.contains(it));
    if READING.contains(&subcommand) || WRITING.contains(&subcommand) || PARTLY_SAFE.iter().any(is_safe_action) {
        Safety::Safe
    } else if subcommand == "config" {
        safety_of_config(arguments)
    } else if RUNNING.contains(&subcommand) {
        Safety::RunsCommands
    } else {
        Safety::DecidedBy(1)
    }
}

fn safety_of_config(arguments: &[&str]) -> Safety {
    const NEUTRAL: &[&str] = &["--global", "--local", "--system", "--show-origin", "--show-scope"];
    let start = arguments.iter().take_while(|argument| NEUTRAL.contains(argument)).count();
    match arguments[start..] {
        ["--get" | "--get-all" | "--get-regexp" | "--list" | "-l" | "get" | "list", ..] => Safety::Safe,
        [key] if key.contains('.') && !key.starts_with('-') => Safety::Safe,
        [key, _] if key.contains('.') && !key.starts_with('-') => Safety::DecidedBy(start + 2),
        _ => Safety::RunsCommands,
    }
}
