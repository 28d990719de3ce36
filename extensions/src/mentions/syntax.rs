//! Finding `@path`, `@"two words"`, `@two\ words` and `@path:15-25` in prose.

/// Each `@` costs a few look-ups in the file system, so only this many are tried in one text.
pub const MOST_TRIED: usize = 1_000;
const LONGEST_PATH: usize = 4_096;
const OPENERS: &[char] = &['(', '[', '{', '"', '\'', '“', '‘', '*', ',', '（', '，', '、', '：'];
const CLOSERS: &[char] = &['.', ',', ';', ':', '!', '?', ')', ']', '}', '"', '\'', '”', '’', '*'];
/// Punctuation that no space follows in the scripts that use it.
const FULL_WIDTH: &[char] = &['，', '。', '、', '；', '：', '！', '？', '）'];
const MOST_CLOSERS: usize = 4;

#[derive(Debug, PartialEq)]
pub struct Mention<'a> {
    /// The mention as it stands in the text, with its `@`.
    pub written: &'a str,
    /// The byte offset of the `@`.
    pub start: usize,
    pub path: String,
    /// The first and the last line, counting from 1.
    pub lines: Option<(usize, usize)>,
    pub exists: bool,
}

impl Mention<'_> {
    /// Whether a file was probably meant, and not a person such as `@alice`.
    pub fn looks_like_a_path(&self) -> bool {
        self.path.contains(['.', '/', ' ']) || self.lines.is_some()
    }
}

/// Finds the mentions in `text`. Where one can be read in several ways, the longest path that `exists` is taken.
pub fn find(text: &str, exists: impl Fn(&str) -> bool) -> Vec<Mention<'_>> {
    let begins_a_word =
        |at: &usize| text[..*at].chars().next_back().is_none_or(|it| it.is_whitespace() || OPENERS.contains(&it));
    let starts = text.match_indices('@').map(|(at, _)| at).filter(begins_a_word);
    starts.filter_map(|start| read(text, start, &exists)).take(MOST_TRIED).collect()
}

fn read<'a>(text: &'a str, start: usize, exists: &impl Fn(&str) -> bool) -> Option<Mention<'a>> {
    let rest = &text[start + 1..];
    let mut shortest = None;
    for word in spellings(&rest[..rest.floor_char_boundary(LONGEST_PATH)]) {
        for (path, lines) in meanings(word).into_iter().filter(|(path, _)| path.contains(char::is_alphanumeric)) {
            let written = &text[start..start + 1 + word.len()];
            let mention = Mention { written, start, exists: exists(&path), path, lines };
            if mention.exists {
                return Some(mention);
            }
            shortest = Some(mention);
        }
    }
    shortest
}

/// The word at the front of `text`, and then that word with less and less of the sentence's punctuation.
fn spellings(text: &str) -> Vec<&str> {
    let quoted = text.strip_prefix('"').and_then(|inner| inner.find('"')).map_or(0, |length| length + 2);
    let is_end = |&(at, character): &(usize, char)| {
        let is_escaped = character == ' ' && text[..at].ends_with('\\');
        at >= quoted && character.is_whitespace() && !is_escaped
    };
    let mut word = &text[..text.char_indices().find(is_end).map_or(text.len(), |(at, _)| at)];
    let mut spellings = vec![word];
    let next_mention = word[quoted..].find(",@");
    if let Some(at) = next_mention.or_else(|| word[quoted..].find(FULL_WIDTH)) {
        word = &word[..quoted + at];
        spellings.push(word);
    }
    for _ in 0..MOST_CLOSERS {
        let shorter = word.strip_suffix(CLOSERS).or(word.strip_suffix("'s")).or(word.strip_suffix("’s"));
        let Some(shorter) = shorter.filter(|shorter| shorter.len() >= quoted) else { break };
        word = shorter;
        spellings.push(word);
    }
    spellings
}

/// What `word` may name: a file called so, or a part of a file.
fn meanings(word: &str) -> Vec<(String, Option<(usize, usize)>)> {
    let path = |written: &str| match written.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')) {
        Some(quoted) => quoted.to_owned(),
        None => unescaped(written),
    };
    let mut meanings = vec![(path(word), None)];
    // Compilers write `file:line:column`, and editors write `file#L15-25`.
    if let Some((file, part)) = word.split_once(':')
        && let Some(lines) = lines(part.split(':').next().unwrap_or(part))
    {
        meanings.push((path(file), Some(lines)));
    } else if let Some((file, part)) = word.rsplit_once('#') {
        meanings.push((path(file), lines(part)));
    }
    meanings
}

/// Removes the backslashes that a terminal puts into the path of a file that is dropped on it.
fn unescaped(written: &str) -> String {
    let (mut path, mut characters) = (String::new(), written.chars());
    while let Some(character) = characters.next() {
        path.push(if character == '\\' { characters.next().unwrap_or(character) } else { character });
    }
    path
}

fn lines(range: &str) -> Option<(usize, usize)> {
    let number = |text: &str| text.trim_start_matches('L').parse::<usize>().ok().filter(|&line| line > 0);
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let (first, last) = (number(first)?, number(last)?);
    Some((first.min(last), first.max(last)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_write_a_mention_names_its_file_and_lines() {
        let exists = |path: &str| ["a.py", "a b (1).md", "odd:1", "ends."].contains(&path);
        for (text, path, lines) in [
            ("(see @a.py).", "a.py", None),
            ("'@a.py' and me@a.py", "a.py", None),
            ("@a.py's end", "a.py", None),
            ("看 @a.py，好", "a.py", None),
            ("@a.py:15-25,", "a.py", Some((15, 25))),
            ("@a.py#L15-L25", "a.py", Some((15, 25))),
            ("@a.py:7:3: error", "a.py", Some((7, 7))),
            ("@a.py#usage", "a.py", None),
            (r"@a\ b\ \(1\).md!", "a b (1).md", None),
            (r#"@"a b (1).md":2-3."#, "a b (1).md", Some((2, 3))),
            ("@odd:1", "odd:1", None),
            ("@ends.", "ends.", None),
        ] {
            let found = Vec::from_iter(find(text, exists).into_iter().map(|it| (it.path, it.lines, it.exists)));
            assert_eq!(found, [(path.to_owned(), lines, true)], "{text}");
        }
    }

    #[test]
    fn a_missing_file_is_told_from_a_person_and_from_a_diffs_marks() {
        let found = find("@@ -1 +1 @@ @alice. Fix @gone.py:3,@\"no such\".", |_| false);
        let found = Vec::from_iter(found.iter().map(|it| (it.written, it.looks_like_a_path())));
        assert_eq!(found, [("@alice", false), ("@gone.py:3", true), ("@\"no such\"", true)]);
    }
}
