//! What is known about the words of a command, even if it may run anything.

use super::git::Git;
use super::options::{base_name, has_any, values_of};
use super::programs::{Role, SHELLS, task_words, timing_words};
use super::syntax::{Command, assignment};

/// Programs that test, check or show the files that they are given.
const CHECKERS: &str =
    "bat eslint flake8 jest less mocha mypy phpunit pylint pyright pytest rspec shellcheck tree unittest vitest";
const CHECKING_TASKS: &[[&str; 2]] =
    &[["go", "test"], ["go", "vet"], ["npm", "test"], ["pnpm", "test"], ["ruff", "check"], ["yarn", "test"]];
/// The beginnings of the options that make a checker write to a file that it is given.
const WRITING_OPTIONS: &str = "-o -u --add-noqa --basetemp --fix --junit --log-file --out --update --write";
/// Programs whose first operand is a script.
const INTERPRETERS: &str = "bash node python python3 ruby sh zsh";
/// Programs whose scripts are in another language than the shell's, and the endings of such scripts.
const OF_OTHER_LANGUAGES: &str = "awk bun deno mysql node perl php psql python python3 ruby sqlite3 tsx yq";
const CODE_ENDINGS: &str = "c cjs cpp go java js jsx kt lua mjs php py rb rs sql swift ts tsx";

fn is_among(names: &str, word: &str) -> bool {
    names.split_whitespace().any(|name| name == word)
}

/// The role of each word of a command that is not known to leave its arguments unrun. It includes the program.
///
/// In a quoted text, what looks like a program may be the argument of a function.
pub fn roles(words: &[&str], is_quoted: bool) -> Vec<Role> {
    let mut roles = vec![Role::Written; words.len()];
    let assignments = words.iter().take_while(|word| assignment(word).is_some()).count();
    let first = assignments + timing_words(&words[assignments..]);
    let start = first + launching_words(&words[first..]);
    match words[start..] {
        [program, script, ..] if is_among(INTERPRETERS, base_name(program)) && !script.starts_with('-') => {
            roles[start + 1] = Role::Read;
        }
        _ if only_checks(&words[start..]) => roles[start + 1..].fill(Role::Read),
        _ => {}
    }
    for position in (first..words.len()).take(start - first + 1).filter(|_| !is_quoted) {
        // To run an installed program, such as `node_modules/.bin/tsc`, shows nothing of its folder.
        let is_installed = words[position].rsplit('/').nth(1).is_none_or(|folder| ["bin", ".bin"].contains(&folder));
        roles[position] = if is_installed { Role::Prose } else { Role::Read };
    }
    roles[..task_words(words)].fill(Role::Prose);
    for position in left_out(words) {
        roles[position] = Role::Prose;
    }
    roles
}

/// How many leading words only start the program, as `uv run python -m` does.
fn launching_words(words: &[&str]) -> usize {
    let count = match words {
        ["npx", ..] => 1,
        ["poetry" | "uv", "run", ..] | ["bundle" | "pnpm", "exec", ..] => 2,
        _ => 0,
    };
    let count = match words[count..] {
        [python, "-m", ..] if base_name(python).starts_with("python") => count + 2,
        _ => count,
    };
    if words.get(count).is_some_and(|program| !program.starts_with('-')) { count } else { 0 }
}

fn only_checks(words: &[&str]) -> bool {
    let Some((program, arguments)) = words.split_first() else { return false };
    let is_task = |task: &&str| CHECKING_TASKS.contains(&[base_name(program), *task]);
    let writes = |argument: &&str| WRITING_OPTIONS.split(' ').any(|option| argument.starts_with(option));
    (is_among(CHECKERS, base_name(program)) || arguments.first().is_some_and(is_task)) && !arguments.iter().any(writes)
}

/// The positions of the words that say which files a command is to leave out.
pub fn left_out(words: &[&str]) -> Vec<usize> {
    const EXCLUDING: &str = "--exclude --exclude-dir --ignore-glob --ignore-pattern";
    let is_test = |word: &str| words[0] == "find" && is_among("-iname -ipath -name -path -wholename", word);
    let is_left_out = |position: &usize| match (&words[..*position], words[*position], &words[position + 1..]) {
        ([.., "!" | "-not", test], _, _) | ([.., test], _, ["-prune", "-o", ..]) if is_test(test) => true,
        ([.., option], _, _) if is_among(EXCLUDING, option) => true,
        (["tree", .., "-I"], _, _) => true,
        (_, word, _) => word.split_once('=').is_some_and(|(name, _)| name == "--ignore" || is_among(EXCLUDING, name)),
    };
    (1..words.len()).filter(is_left_out).collect()
}

/// Which of a folder's files a command may touch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    All,
    /// Those that git tracks, or would track.
    Unignored,
    Untracked,
    UntrackedOrIgnored,
}

/// The words that a command changes or copies with what is in them.
pub struct Trees {
    pub positions: Vec<usize>,
    pub only_copies: bool,
    pub reach: Reach,
}

pub fn trees(words: &[&str], known_program: Option<usize>) -> Option<Trees> {
    trees_of_git(words, known_program).or_else(|| trees_of_mover(words, known_program))
}

fn trees_of_git(words: &[&str], known_program: Option<usize>) -> Option<Trees> {
    let is_git = |position: &usize| base_name(words[*position]) == "git";
    let program = known_program.or_else(|| (0..words.len()).find(is_git)).filter(is_git)?;
    let git = Git::read(&words[program..]);
    let first = program + git.position + 1;
    let arguments = words.get(first..)?;
    let values = values_of(arguments, &["-e", "--exclude", "-s", "--source"]);
    let end = arguments.iter().position(|word| *word == "--").unwrap_or(arguments.len());
    let options = Vec::from_iter((0..end).filter(|it| !values.contains(it)).map(|it| arguments[it]));
    let has = |wanted: &[&str]| has_any(&options, wanted);
    let reach = match git.subcommand {
        "checkout" if !has(&["-b", "-B", "--orphan"]) => Reach::Unignored,
        "restore" if !has(&["-S", "--staged"]) || has(&["-W", "--worktree"]) => Reach::Unignored,
        "rm" if !has(&["--cached"]) => Reach::Unignored,
        "clean" if has(&["-n", "--dry-run"]) => return None,
        "clean" if has(&["-x", "-X"]) => Reach::UntrackedOrIgnored,
        "clean" => Reach::Untracked,
        _ => return None,
    };
    let is_operand = |it: &usize| *it > end || (!arguments[*it].starts_with('-') && !values.contains(it));
    let positions = (0..arguments.len()).filter(is_operand).map(|it| first + it).collect();
    Some(Trees { positions, only_copies: false, reach })
}

fn trees_of_mover(words: &[&str], known_program: Option<usize>) -> Option<Trees> {
    let is_mover = |word: &&str| ["cp", "mv", "rm"].contains(&base_name(word));
    let position = match known_program {
        Some(program) if base_name(words[program]) != "git" => Some(program).filter(|it| is_mover(&words[*it])),
        _ => words.iter().position(is_mover),
    };
    let position = position.filter(|_| !words.contains(&"--cached"))?;
    let program = base_name(words[position]);
    let mut operands = Vec::from_iter((position + 1..words.len()).filter(|it| !words[*it].starts_with('-')));
    if program != "rm" && !has_any(&words[position + 1..], &["-t", "--target-directory"]) {
        operands.pop();
    }
    Some(Trees { positions: operands, only_copies: program == "cp", reach: Reach::All })
}

/// Whether the scripts that the command is given are in another language than the shell's.
pub fn takes_other_language(command: &Command) -> bool {
    let is_code_file = |path: &str| path.rsplit_once('.').is_some_and(|(_, ending)| is_among(CODE_ENDINGS, ending));
    let names = || command.words.iter().map(|word| base_name(&word.text));
    let is_code = names().any(|name| is_among(OF_OTHER_LANGUAGES, name))
        || command.redirections.iter().any(|redirection| is_code_file(&redirection.word.text));
    is_code && !names().any(|name| SHELLS.contains(&name))
}
