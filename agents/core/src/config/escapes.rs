//! Backslashes in JSON5 text. The format drops one that begins no escape, so `\d+\.py` would become `d+.py`.

use std::iter::Peekable;
use std::str::Chars;

/// Doubles each backslash in `text` that its author cannot have meant as an escape.
///
/// That includes `\b` and `\f`, since no file of ours has a use for a backspace or a form feed.
pub(super) fn keep_as_typed(text: &str) -> String {
    let (mut kept, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find(['"', '\'', '/']) {
        let (before, from) = rest.split_at(start);
        let length = match from.as_bytes() {
            [b'/', b'/', ..] => from.find(['\n', '\r']).unwrap_or(from.len()),
            [b'/', b'*', ..] => from[2..].find("*/").map_or(from.len(), |end| end + 4),
            [b'/', ..] => 1,
            _ => string_length(from),
        };
        let piece = &from[..length];
        kept += before;
        if piece.starts_with('/') {
            kept += piece
        } else {
            push_string(piece, &mut kept)
        }
        rest = &from[length..];
    }
    kept + rest
}

fn string_length(from: &str) -> usize {
    let mut is_escaped = false;
    let closing = from.bytes().skip(1).position(|byte| {
        let closes = !is_escaped && byte == from.as_bytes()[0];
        is_escaped = !is_escaped && byte == b'\\';
        closes
    });
    closing.map_or(from.len(), |at| at + 2)
}

fn push_string(string: &str, kept: &mut String) {
    // In a Windows path, `\n` is not a newline. In other text it is, even if the text also has a stray `\d`.
    let is_path =
        string.get(2..4) == Some(":\\") && string.get(4..5) != Some("\\") && string.as_bytes()[1].is_ascii_alphabetic();
    let mut characters = string.chars().peekable();
    while let Some(character) = characters.next() {
        kept.push(character);
        if character == '\\' {
            if !begins_escape(&characters) || (is_path && characters.peek().is_some_and(char::is_ascii_alphanumeric)) {
                kept.push('\\');
            }
            kept.extend(characters.next());
        }
    }
}

fn begins_escape(after: &Peekable<Chars<'_>>) -> bool {
    let mut after = after.clone();
    let digits = match after.next() {
        Some('u') => 4,
        Some('x') => 2,
        next => return next.is_none_or(|next| "\"'\\/nrt\n\r\u{2028}\u{2029}".contains(next)),
    };
    after.take(digits).filter(char::is_ascii_hexdigit).count() == digits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backslash_stays_unless_it_begins_an_escape_that_text_has_a_use_for() {
        for (written, read) in [
            (r#""Match \d+\.py\n\bword\b \1 \0""#, "Match \\d+\\.py\n\\bword\\b \\1 \\0"),
            (r#"/* it's */ "C:\Users\new\x""#, r"C:\Users\new\x"),
            (r#""C:\\new\n""#, "C:\\new\n"),
            ("// don't\n'\\frac \\u00e9 \\x41 \\under \\' \\\\d // \\/'", r"\frac é A \under ' \d // /"),
        ] {
            assert_eq!(json5::from_str::<String>(&keep_as_typed(written)).unwrap(), read);
        }
    }
}
