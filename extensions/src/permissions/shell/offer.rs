//! Choosing the rules to save when the user answers "always" for a shell command.

use super::allowance::{PlainCommand, Spelling};

const MOST_RULES: usize = 5;
/// Programs whose second word says what they do.
const WITH_SUBCOMMANDS: &[&str] = &[
    "bun",
    "cargo",
    "composer",
    "deno",
    "dotnet",
    "go",
    "gradle",
    "./gradlew",
    "just",
    "make",
    "mix",
    "mvn",
    "npm",
    "pnpm",
    "rake",
    "ruff",
    "swift",
    "yarn",
    "zig",
];
/// Programs that do much the same, whatever their arguments.
const WITH_ANY_ARGUMENTS: &[&str] = &[
    "ctest", "echo", "eslint", "jest", "ls", "mypy", "phpunit", "pwd", "pyright", "pytest", "rspec", "tox", "tsc",
    "vitest", "wc",
];
/// After one of these pairs, the next word names the script or module to run.
const RUNNERS: &[[&str; 2]] =
    &[["npm", "run"], ["pnpm", "run"], ["yarn", "run"], ["bun", "run"], ["python", "-m"], ["python3", "-m"]];
const OF_ENVIRONMENTS: &[[&str; 2]] = &[["uv", "run"], ["poetry", "run"], ["pipenv", "run"], ["bundle", "exec"]];
/// Subcommands that can run arbitrary code, so that a rule like `npm exec *` would allow too much.
const TOO_WIDE: &[&str] = &["add", "config", "dlx", "eval", "exec", "install", "i", "run", "x"];
/// The git subcommands that cannot discard work, whatever their arguments.
const OF_GIT: &[&str] = &["add", "blame", "commit", "diff", "fetch", "grep", "log", "ls-files", "show", "status"];

/// Returns a rule for each of the commands. The list is empty if rules cannot cover them all.
pub fn rules_for<'a>(commands: impl Iterator<Item = &'a PlainCommand<'a>>) -> Vec<String> {
    let patterns: Option<Vec<_>> = commands.map(pattern).collect();
    let mut rules = Vec::from_iter(patterns.into_iter().flatten().map(|pattern| format!("shell({pattern})")));
    rules.dedup();
    if rules.len() > MOST_RULES { Vec::new() } else { rules }
}

fn pattern(command: &PlainCommand<'_>) -> Option<String> {
    let (words, spelling) = command.untimed();
    let length = telling_words(words).filter(|length| matches!(spelling, Spelling::First(count) if count <= *length));
    let quoted = shlex::try_join(words[..length.unwrap_or(words.len())].iter().copied()).ok()?;
    (!quoted.contains(['*', '\n'])).then(|| if length.is_some() { quoted + " *" } else { quoted })
}

/// Returns how many leading words decide what a command does, so that a wildcard can stand for the rest.
/// `None` if every word matters.
fn telling_words(words: &[&str]) -> Option<usize> {
    let is_word = |word: &&&str| word.starts_with(|c: char| c.is_ascii_alphabetic());
    let begins_with = |pairs: &[[&str; 2]]| words.get(..2).is_some_and(|front| pairs.iter().any(|pair| pair == front));
    match *words.first()? {
        _ if begins_with(OF_ENVIRONMENTS) => telling_words(&words[2..]).map(|length| length + 2),
        _ if begins_with(RUNNERS) => words.get(2).filter(is_word).filter(|module| **module != "pip").map(|_| 3),
        "npx" => telling_words(&words[1..]).map(|length| length + 1),
        "git" => words.get(1).filter(|it| OF_GIT.contains(it)).map(|_| 2),
        program if WITH_SUBCOMMANDS.contains(&program) => {
            words.get(1).filter(is_word).filter(|it| !TOO_WIDE.contains(it)).map(|_| 2)
        }
        program => WITH_ANY_ARGUMENTS.contains(&program).then_some(1),
    }
}
