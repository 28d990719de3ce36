//! The usual conventions for a program's options.

/// Whether any of the arguments gives one of the options. A long option may be abbreviated, and short ones combined.
pub fn has_any(arguments: &[&str], options: &[&str]) -> bool {
    arguments.iter().any(|argument| options.iter().any(|option| gives(argument, option)))
}

fn gives(argument: &str, option: &str) -> bool {
    match (argument.strip_prefix("--"), option.strip_prefix("--")) {
        (Some(given), Some(name)) => {
            let given = given.split_once('=').map_or(given, |(given, _)| given);
            !given.is_empty() && name.starts_with(given)
        }
        (None, None) if option.len() == 2 => argument.starts_with('-') && argument.contains(&option[1..]),
        _ => argument == option,
    }
}

/// The positions of the values of these options, whether a value has a word of its own or is joined to its option.
pub fn values_of(arguments: &[&str], options: &[&str]) -> Vec<usize> {
    let mut positions = Vec::new();
    let mut rest = arguments.iter().enumerate().take_while(|(_, argument)| **argument != "--");
    while let Some((position, argument)) = rest.next() {
        let is_joined = |option: &&str| {
            argument.strip_prefix(option).is_some_and(|value| option.len() == 2 || value.starts_with('='))
        };
        if options.contains(argument) {
            positions.extend(rest.next().map(|(position, _)| position));
        } else if options.iter().any(is_joined) {
            positions.push(position);
        }
    }
    positions
}

/// The letters of a word such as `-rf`.
pub fn letters(word: &str) -> Option<&str> {
    word.strip_prefix('-').filter(|rest| (1..=5).contains(&rest.len()) && rest.chars().all(|c| c.is_ascii_alphabetic()))
}

pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
