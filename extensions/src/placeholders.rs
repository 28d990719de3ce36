//! Substituting a command's arguments into its text.

use std::ops::Range;

/// Replaces the placeholders in `text`. Arguments that would otherwise be lost are appended.
pub fn fill(text: &str, arguments: &str) -> String {
    let mut arguments = Arguments::new(text, arguments);
    arguments.fill(text) + &arguments.leftovers()
}

/// The arguments of one use of a command, and which of them its text has used so far.
pub struct Arguments<'a> {
    whole: &'a str,
    words: Vec<String>,
    unused: Vec<bool>,
    counts_from_zero: bool,
}

impl<'a> Arguments<'a> {
    /// `text` is the command's whole text.
    pub fn new(text: &str, whole: &'a str) -> Self {
        let words = words(whole);
        // Claude Code counts from 0, but its early versions counted from 1, as Codex and opencode do.
        let counts_from_zero = text.split('$').skip(1).any(|rest| digit(rest) == Some(0) || index(rest).is_some());
        Self { whole, unused: vec![true; words.len()], words, counts_from_zero }
    }

    /// Replaces `$ARGUMENTS`, `$ARGUMENTS[N]` and `$N` in `part`.
    /// A placeholder that has no argument is left as it is, since it may be a shell variable.
    pub fn fill(&mut self, part: &str) -> String {
        self.fill_with_places(part).0
    }

    /// Like [`fill`](Self::fill), and also returns where the arguments stand in the result.
    pub fn fill_with_places(&mut self, part: &str) -> (String, Vec<Range<usize>>) {
        let mut pieces = part.split('$');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        let mut places = Vec::new();
        for piece in pieces {
            let by_digit = || Some((digit(piece)?.checked_sub(usize::from(!self.counts_from_zero))?, &piece[1..]));
            let (value, rest) = match (index(piece).or_else(by_digit), piece.strip_prefix("ARGUMENTS")) {
                (Some((number, rest)), _) if number < self.words.len() => {
                    self.unused[number] = false;
                    (&*self.words[number], rest)
                }
                (None, Some(rest)) => {
                    self.unused.fill(false);
                    (self.whole, rest)
                }
                _ => {
                    filled.extend(["$", piece]);
                    continue;
                }
            };
            places.push(filled.len()..filled.len() + value.len());
            filled.extend([value, rest]);
        }
        (filled, places)
    }

    /// The text to append to the message, which is empty if every argument has been used.
    pub fn leftovers(&self) -> String {
        if self.unused.contains(&true) { format!("\n\n{}", self.whole) } else { String::new() }
    }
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
