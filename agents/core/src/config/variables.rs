//! Environment variables, and `$NAME` in a user's text.

use std::env;

/// A variable's value without surrounding space. A blank one counts as unset.
pub(crate) fn read(name: &str) -> Option<String> {
    Some(env::var_os(name)?.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

/// Replaces `$NAME` and `${NAME}` with what `value_of` gives, and `$$` with `$`.
pub(crate) fn expand(mut text: &str, mut value_of: impl FnMut(&str) -> Option<String>) -> Result<String, String> {
    let mut expanded = String::new();
    while let Some((before, after)) = text.split_once('$') {
        expanded += before;
        text = match leading_name(after) {
            Some((name, rest)) => {
                expanded += &value_of(name).ok_or_else(|| format!("the variable {name} is not set"))?;
                rest
            }
            None => {
                expanded.push('$');
                after.strip_prefix('$').unwrap_or(after)
            }
        };
    }
    Ok(expanded + text)
}

fn leading_name(text: &str) -> Option<(&str, &str)> {
    let in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let (name, rest) = match text.strip_prefix('{') {
        Some(braced) => braced.split_once('}')?,
        None => text.split_at(text.find(|letter| !in_name(letter)).unwrap_or(text.len())),
    };
    let is_name = name.starts_with(|letter: char| !letter.is_ascii_digit()) && name.chars().all(in_name);
    is_name.then_some((name, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_are_replaced_and_only_once() {
        let expand = |text| expand(text, |name| (name == "A_1").then(|| "$B".to_owned()));
        assert_eq!(expand("Bearer $A_1, ${A_1}x $$A_1 $5 ${é} $").unwrap(), "Bearer $B, $Bx $A_1 $5 ${é} $");
        assert_eq!(expand("$B").unwrap_err(), "the variable B is not set");
    }
}
