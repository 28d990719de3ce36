//! Splitting text that may be a script, in any language and under any layers of quotes.

use super::options::letters;
use super::spellings;

/// Each operator stands before those that it begins with.
const OPERATORS: &[&str] =
    &["&&", "||", "|&", "&>>", "&>", ">>", ">|", ">&", "<<<", "<<", "$(", "|", "&", ";", "<", ">", "(", ")", "`", "\n"];
const QUOTES: [char; 3] = ['\'', '"', '\\'];

pub fn is_of_operator(c: char) -> bool {
    ";&|<>()`".contains(c)
}

pub fn is_operator(token: &str) -> bool {
    OPERATORS.contains(&token)
}

/// Adds every word that `text` may hold, in order. Where it can be split in several ways, each way is added.
pub fn add_possible_words(text: &str, tokens: &mut Vec<String>) {
    // A script may be joined to its option, as in `env -S'a b'`.
    if text.starts_with("-S") || (text.starts_with('-') && !text.starts_with("--") && text.contains(' ')) {
        let first = text.split(' ').next().unwrap_or_default();
        tokens.extend((2..=4).filter_map(|start| first.get(start..)).map(str::to_owned));
    }
    let joined = if text.contains("\\\n") { without_continuations(text) } else { text.to_owned() };
    for chunk in joined.split(|c: char| c.is_whitespace() || is_of_operator(c)).filter(|chunk| !chunk.is_empty()) {
        let is_boundary = |c: char| QUOTES.contains(&c) || "$=,{}[]!@%".contains(c) || c.is_control();
        if !chunk.contains(is_boundary) && !chunk.contains("ext::") {
            add_word(chunk, tokens);
            continue;
        }
        let bare = without_quotes(chunk);
        add_word(&bare, tokens);
        let mut readings = vec![bare.clone(), chunk.to_owned(), without_escapes(chunk)];
        if chunk.contains("${") {
            readings.push(chunk.replace([':', '-', '+'], ","));
        }
        readings.dedup();
        for reading in readings {
            let pieces = reading.split(is_boundary).map(|piece| piece.trim_start_matches("ext::"));
            tokens.extend(pieces.filter(|piece| !piece.is_empty() && *piece != bare).map(str::to_owned));
        }
    }
}

/// Adds one word. After `-r`, the word `-f` also stands for `-rf`.
pub fn add_word(word: &str, tokens: &mut Vec<String>) {
    let earlier = tokens.last().and_then(|last| letters(last));
    let combined = earlier.zip(letters(word)).map(|(earlier, own)| format!("-{earlier}{own}"));
    tokens.push(word.to_owned());
    tokens.extend(combined.or_else(|| spellings::of_home(word)));
}

/// Splits text into words and operators, whatever its spacing and its quotes.
pub fn words_and_operators(text: &str) -> Vec<String> {
    let bare = without_quotes(&without_continuations(text));
    let mut rest = bare.as_str();
    let mut tokens: Vec<String> = Vec::new();
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
        if rest.is_empty() {
            return tokens;
        }
        let word_length = || rest.find(|c: char| c.is_whitespace() || is_of_operator(c)).unwrap_or(rest.len());
        let length =
            OPERATORS.iter().find(|operator| rest.starts_with(**operator)).map_or_else(word_length, |it| it.len());
        let (token, after) = rest.split_at(length);
        rest = after;
        match token {
            "\n" if tokens.last().is_none_or(|last| is_operator(last) && last != ")") => {}
            "\n" => tokens.push(";".to_owned()),
            "|&" => tokens.push("|".to_owned()),
            "&>" | ">|" => tokens.push(">".to_owned()),
            "&>>" => tokens.push(">>".to_owned()),
            _ => tokens.push(token.to_owned()),
        }
    }
}

/// Joins lines that end in backslashes. Each layer of quotes may have doubled those.
fn without_continuations(text: &str) -> String {
    let mut pieces = text.split("\\\n").peekable();
    let mut joined = String::new();
    while let Some(piece) = pieces.next() {
        joined.push_str(if pieces.peek().is_some() { piece.trim_end_matches('\\') } else { piece });
    }
    joined
}

fn without_quotes(text: &str) -> String {
    text.replace("$'", "").replace("$\"", "").replace(QUOTES, "")
}

/// Turns what `printf` would print as a blank into a boundary.
fn without_escapes(text: &str) -> String {
    ["\\n", "\\t", "\\r", "\\x20", "\\x0a", "\\040", "\\012", "\\0", "%s"]
        .iter()
        .fold(text.to_owned(), |text, escape| text.replace(escape, ","))
}
