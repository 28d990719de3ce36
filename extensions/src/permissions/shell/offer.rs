//! Choosing the rules to save when the user answers "always" for a shell command.

use super::syntax;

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

/// Returns a rule for each command in `line` that `is_allowed` does not accept.
/// The list is empty if rules cannot cover the whole line.
pub fn rules_for(line: &str, is_allowed: impl Fn(&[String]) -> bool) -> Vec<String> {
    let commands = syntax::plain_commands(line).unwrap_or_default();
    let rules = commands.iter().filter(|words| !is_allowed(words)).map(|words| pattern(syntax::unwrapped(words)));
    let mut rules = Vec::from_iter(
        rules.collect::<Option<Vec<_>>>().into_iter().flatten().map(|pattern| format!("shell({pattern})")),
    );
    rules.dedup();
    if rules.len() > MOST_RULES { Vec::new() } else { rules }
}

fn pattern(words: &[String]) -> Option<String> {
    let length = telling_words(words).filter(|_| !syntax::can_escape(words));
    let quoted = shlex::try_join(words[..length.unwrap_or(words.len())].iter().map(String::as_str)).ok()?;
    (!quoted.contains(['*', '\n'])).then(|| if length.is_some() { quoted + " *" } else { quoted })
}

/// Returns how many leading words decide what a command does, so that a wildcard can stand for the rest.
/// `None` if every word matters.
fn telling_words(words: &[String]) -> Option<usize> {
    let is_word = |word: &&String| word.starts_with(|c: char| c.is_ascii_alphabetic());
    let begins_with = |pairs: &[[&str; 2]]| words.get(..2).is_some_and(|front| pairs.iter().any(|pair| pair == front));
    match words.first()?.as_str() {
        _ if begins_with(OF_ENVIRONMENTS) => telling_words(&words[2..]).map(|length| length + 2),
        _ if begins_with(RUNNERS) => words.get(2).filter(is_word).filter(|module| *module != "pip").map(|_| 3),
        "npx" => telling_words(&words[1..]).map(|length| length + 1),
        "git" => words.get(1).filter(|it| OF_GIT.contains(&&***it)).map(|_| 2),
        program if WITH_SUBCOMMANDS.contains(&program) => {
            words.get(1).filter(is_word).filter(|it| !TOO_WIDE.contains(&&***it)).map(|_| 2)
        }
        program => WITH_ANY_ARGUMENTS.contains(&program).then_some(1),
    }
}
