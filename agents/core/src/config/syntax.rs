//! Explains why a line of JSON or TOML does not parse although it looks right, as with curly quotes or invisible
//! characters.
//!
//! Word processors, web pages and chats put such characters into text that is copied from them.

const CURLY_QUOTES: [char; 6] = ['“', '”', '„', '‘', '’', '‚'];
const USE_STRAIGHT_QUOTES: &str = "it has curly quotes; type straight ones (\") instead";

/// Explains what is wrong with line `number` of `text`, counting from 1, if the line has one of the known mistakes.
pub(crate) fn explain(text: &str, number: usize) -> Option<String> {
    let line = text.lines().nth(number.checked_sub(1)?)?;
    if ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence)) {
        return Some("it is a Markdown fence; remove the fences, and keep what is between them".to_owned());
    }
    // Skip strings and comments. Any character is allowed there, so none of them can be the cause.
    let (mut open_quote, mut characters) = (None, line.chars());
    while let Some(character) = characters.next() {
        match (open_quote, character) {
            (Some('"'), '\\') => _ = characters.next(),
            (Some(quote), _) => open_quote = open_quote.filter(|_| character != quote),
            (None, '"' | '\'') => open_quote = Some(character),
            (None, '#' | '/') => break,
            (None, _) => {
                if let Some(explanation) = explain_character(character) {
                    return Some(explanation);
                }
            }
        }
    }
    (open_quote.is_some() && line.contains(CURLY_QUOTES)).then(|| USE_STRAIGHT_QUOTES.to_owned())
}

fn explain_character(character: char) -> Option<String> {
    let code = format!("U+{:04X}", u32::from(character));
    Some(match character {
        _ if character.is_ascii() => return None,
        _ if CURLY_QUOTES.contains(&character) => USE_STRAIGHT_QUOTES.to_owned(),
        '\u{a0}' | '\u{202f}' => format!("it has a no-break space ({code}); type a plain space instead"),
        _ if character.is_whitespace() => format!("it has an unusual space ({code}); type a plain space instead"),
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => {
            format!("it has an invisible character ({code}); remove it")
        }
        '！'..='～' => format!("it has a full-width `{character}`; type the plain one instead"),
        '–' | '—' | '−' => format!("it has the dash `{character}`; type a plain `-` instead"),
        _ => return None,
    })
}
