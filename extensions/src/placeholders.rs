//! Substituting a command's arguments into its text.

/// Replaces `$ARGUMENTS`, `$ARGUMENTS[N]` and `$N` in `text`. Arguments that would otherwise be lost are appended.
///
/// A placeholder that has no argument is left as it is, since it may be a shell variable.
pub fn fill(text: &str, arguments: &str) -> String {
    let words = words(arguments);
    // Claude Code counts from 0, but its early versions counted from 1, as Codex and opencode do.
    let counts_from_zero = text.split('$').skip(1).any(|rest| digit(rest) == Some(0) || index(rest).is_some());
    let (mut pieces, mut unused) = (text.split('$'), vec![true; words.len()]);
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let by_digit = || Some((digit(piece)?.checked_sub(usize::from(!counts_from_zero))?, &piece[1..]));
        match (index(piece).or_else(by_digit), piece.strip_prefix("ARGUMENTS")) {
            (Some((number, rest)), _) if number < words.len() => {
                unused[number] = false;
                filled.extend([&words[number], rest]);
            }
            (None, Some(rest)) => {
                unused.fill(false);
                filled.extend([arguments, rest]);
            }
            _ => filled.extend(["$", piece]),
        }
    }
    if unused.contains(&true) { format!("{filled}\n\n{arguments}") } else { filled }
}

/// Splits `arguments` into words.
/// Quotes group words as in a shell, but `#` and backslashes are ordinary characters, since the text is prose.
fn words(arguments: &str) -> Vec<String> {
    let (mut words, mut rest) = (Vec::new(), arguments.trim_start());
    while let Some(first) = rest.chars().next() {
        let quoted = rest.strip_prefix(['"', '\'']).and_then(|inner| inner.split_once(first));
        let (word, after) = quoted.or_else(|| rest.split_once(char::is_whitespace)).unwrap_or((rest, ""));
        words.push(word.to_owned());
        rest = after.trim_start();
    }
    words
}

/// Parses the `N` of `$ARGUMENTS[N]`, and returns it with the text that follows.
fn index(after_dollar: &str) -> Option<(usize, &str)> {
    let (number, rest) = after_dollar.strip_prefix("ARGUMENTS[")?.split_once(']')?;
    Some((number.parse().ok()?, rest))
}

/// Parses the `N` of `$N`, unless the text is a price such as `$15` or `$1.50`.
fn digit(after_dollar: &str) -> Option<usize> {
    match after_dollar.as_bytes() {
        [_, b'0'..=b'9', ..] | [_, b'.' | b',', b'0'..=b'9', ..] => None,
        [digit @ b'0'..=b'9', ..] => Some(usize::from(digit - b'0')),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_argument_reaches_the_text_and_is_not_read_again() {
        for (text, arguments, filled) in [
            ("Fix $ARGUMENTS.", "#12 $1", "Fix #12 $1."),
            ("Fix it.", "a b", "Fix it.\n\na b"),
            ("Fix it: $ARGUMENTS", "", "Fix it: "),
            ("From $0 to $1", "'a b' #2", "From a b to #2"),
            ("From $ARGUMENTS[0] to $1, not $ARGUMENTS[2]", "a \"b c\"", "From a to b c, not $ARGUMENTS[2]"),
            ("From $1 to $2", "it's $2", "From it's to $2"),
            ("Only $1 for $15 or $0.50", "a b", "Only a for $15 or $0.50\n\na b"),
            ("awk '{print $1}' $HOME", "", "awk '{print $1}' $HOME"),
        ] {
            assert_eq!(fill(text, arguments), filled);
        }
    }
}
