//! Making any text safe to show.

use std::sync::OnceLock;

use hookpoint_agent::Secrets;

static HIDDEN: OnceLock<Secrets> = OnceLock::new();

/// Keeps `secrets` out of everything that is written from now on.
pub fn hide(secrets: Secrets) {
    HIDDEN.get_or_init(|| secrets);
}

pub fn masked(mut text: String) -> String {
    HIDDEN.get().inspect(|secrets| secrets.mask(&mut text));
    text
}

/// Spells out control characters other than tabs: the escape character becomes `\u{1b}`.
pub fn inert(line: &str) -> String {
    spell_out(line, |_| false)
}

/// Like [`inert`], but also spells out invisible and bidirectional characters.
/// Use it for text that the user is to approve.
pub fn unambiguous(line: &str) -> String {
    spell_out(
        line,
        |c| matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}'),
    )
}

fn spell_out(line: &str, also: fn(char) -> bool) -> String {
    let mut shown = String::with_capacity(line.len());
    for character in line.chars() {
        if also(character) || (character.is_control() && character != '\t') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
