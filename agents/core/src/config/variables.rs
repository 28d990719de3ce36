//! Environment variables, and `$NAME` in a user's text.

use std::env;

/// A variable's value without surrounding space. A blank one counts as unset.
pub(crate) fn read(name: &str) -> Option<String> {
    Some(env::var_os(name)?.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

/// Replaces `$NAME`, `${NAME}`, `${env:NAME}` and `${NAME:-default}` with what `value_of` gives, and `$$` with `$`.
pub(crate) fn expand(text: &str, mut value_of: impl FnMut(&str) -> Option<String>) -> Result<String, String> {
    expand_with(text, Unset::Fault, &mut value_of)
}

/// What to do with a `$NAME` without braces if the variable is not set.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unset {
    Fault,
    /// Leave it as it is. This is for text that a shell may read later.
    Stays,
}

pub(crate) fn expand_with(
    mut text: &str,
    unset: Unset,
    value_of: &mut dyn FnMut(&str) -> Option<String>,
) -> Result<String, String> {
    let mut expanded = String::new();
    while let Some((before, after)) = text.split_once('$') {
        expanded += before;
        let Some(Reference { name, default, rest }) = Reference::at_front_of(after) else {
            expanded.push('$');
            text = after.strip_prefix('$').unwrap_or(after);
            continue;
        };
        expanded += &match (value_of(name), default) {
            (value, Some(default)) if value.as_ref().is_none_or(String::is_empty) => {
                expand_with(default, unset, value_of)?
            }
            (Some(value), _) => value,
            (None, _) if unset == Unset::Stays && !after.starts_with('{') => format!("${name}"),
            (None, _) => return Err(format!("the variable {name} is not set")),
        };
        text = rest;
    }
    Ok(expanded + text)
}

struct Reference<'a> {
    name: &'a str,
    default: Option<&'a str>,
    rest: &'a str,
}

impl<'a> Reference<'a> {
    /// Parses the reference at the start of `text`, which is the text after a `$`.
    fn at_front_of(text: &'a str) -> Option<Self> {
        let in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        let (inner, rest) = match text.strip_prefix('{') {
            Some(braced) => closing_brace(braced).map(|end| (&braced[..end], &braced[end + 1..]))?,
            None => text.split_at(text.find(|letter| !in_name(letter)).unwrap_or(text.len())),
        };
        let (name, default) = inner.split_once(":-").map_or((inner, None), |(name, default)| (name, Some(default)));
        let name = name.strip_prefix("env:").unwrap_or(name);
        let is_name = name.starts_with(|letter: char| !letter.is_ascii_digit()) && name.chars().all(in_name);
        is_name.then_some(Self { name, default, rest })
    }
}

/// Finds the `}` that closes a `${`. A default may hold variables of its own, so braces can nest, up to four deep.
fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 1;
    let end = text.find(|letter| {
        depth += i8::from(letter == '{') - i8::from(letter == '}');
        depth == 0 || depth > 4
    });
    end.filter(|_| depth == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_are_replaced_and_only_once() {
        let value_of = |name: &str| (name == "A_1").then(|| "$B".to_owned()).or((name == "EMPTY").then(String::new));
        let expand = |text| expand(text, value_of);
        assert_eq!(expand("Bearer $A_1, ${A_1}x $$A_1 $5 ${é} $").unwrap(), "Bearer $B, $Bx $A_1 $5 ${é} $");
        assert_eq!(
            expand("${env:A_1} ${A_1:-x} ${B:-} ${EMPTY:-a:b} ${B:-${A_1}/{c}}.").unwrap(),
            "$B $B  a:b $B/{c}."
        );
        assert_eq!(expand("$B").unwrap_err(), "the variable B is not set");
        assert_eq!(expand_with("$B $A_1", Unset::Stays, &mut { value_of }).unwrap(), "$B $B");
    }
}
