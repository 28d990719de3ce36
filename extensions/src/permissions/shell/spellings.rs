//! The other ways to spell what a command was given, so that a rule against one of them stops all.

use super::options::{base_name, letters};

/// A program or a subcommand of git, and the spellings of one of its options.
const SAME_OPTIONS: &[(&str, &[&str])] = &[
    ("chmod", &["-R", "--recursive"]),
    ("chown", &["-R", "--recursive"]),
    ("clean", &["-f", "--force"]),
    ("commit", &["-n", "--no-verify"]),
    ("push", &["-f", "--force"]),
    ("push", &["-d", "--delete"]),
    ("rm", &["-r", "-R", "--recursive"]),
    ("rm", &["-f", "--force"]),
];

/// Every spelling of the known options among the `arguments` of `name`, and then all their letters as one word.
pub fn of_options(name: &str, arguments: &[String]) -> Vec<String> {
    let is_given = |spelling: &&str| {
        let mut options = arguments.iter().take_while(|argument| *argument != "--");
        options.any(|option| option == spelling || letters(option).is_some_and(|all| all.contains(&spelling[1..])))
    };
    let given = SAME_OPTIONS.iter().filter(|(its, all)| *its == base_name(name) && all.iter().any(is_given));
    let mut spellings = Vec::from_iter(given.flat_map(|(_, all)| all.iter().map(|it| (*it).to_owned())));
    if !spellings.is_empty() {
        spellings.push(format!("-{}", String::from_iter(spellings.iter().filter_map(|it| letters(it)))));
    }
    spellings
}

/// Adds those spellings to text in which a command may begin at any word. Only adjacent options are surely its own.
pub fn with_options(tokens: &[String]) -> Vec<String> {
    let mut all = Vec::new();
    for (position, token) in tokens.iter().enumerate() {
        all.push(token.clone());
        if !token.starts_with('-') {
            let rest = &tokens[position + 1..];
            all.extend(of_options(token, &rest[..rest.iter().take_while(|it| it.starts_with('-')).count()]));
        }
    }
    all
}

/// `~/a` for `$HOME/a`, and the reverse.
pub fn of_home(word: &str) -> Option<String> {
    let (first, rest) = word.split_at(word.find('/').unwrap_or(word.len()));
    match first {
        "~" => Some(format!("$HOME{rest}")),
        "$HOME" | "${HOME}" => Some(format!("~{rest}")),
        _ => None,
    }
}

/// The branch that `git push` changes for a word such as `HEAD:main` or `+main`.
pub fn pushed_branch(word: &str) -> Option<&str> {
    let branch = word.rsplit(':').next()?.trim_start_matches('+').trim_start_matches("refs/heads/");
    Some(branch).filter(|branch| *branch != word && !branch.is_empty())
}
