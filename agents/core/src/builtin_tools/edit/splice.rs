//! Replacing text in a file's bytes, whatever its line ends and encoding.

use memchr::{memchr, memmem, memrchr};

use super::keys::{self, Masked, TouchesKey};
use crate::config::Secrets;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum SpliceError {
    #[error("is empty")]
    Empty,
    #[error("is not in the file; read it again and copy the text exactly")]
    Missing,
    #[error("matches more than once, first at lines {0} and {1}; include more of the text around it")]
    Ambiguous(usize, usize),
    #[error(transparent)]
    Key(#[from] TouchesKey),
}

/// Replaces the one occurrence of `old`. LF and CRLF match each other, and `new` gets the file's line ends.
///
/// `old` is looked for in the text that the model sees, in which `secrets` are masked.
pub(super) fn replace(content: &mut Vec<u8>, old: &str, new: &str, secrets: &Secrets) -> Result<(), SpliceError> {
    // If `old` holds a real key, the model got it from the user and knows what it replaces, so nothing is masked.
    let secrets = if secrets.appear_in(old) { &Secrets::default() } else { secrets };
    let (old, new) = match old.strip_prefix('\u{feff}') {
        Some(old) if content.starts_with("\u{feff}".as_bytes()) => (old, new.trim_start_matches('\u{feff}')),
        _ => (old, new),
    };
    let new_has_crlf = new.contains("\r\n");
    let (text, old, new) = (with_lf(content), with_lf(old.as_bytes()), with_lf(new.as_bytes()));
    let masked = Masked::new(&text, secrets);
    let seen_at = find_once(&masked.text, &old)?;
    let found = masked.real_offset(seen_at)?;
    let old = &text[found..masked.real_offset(seen_at + old.len())?];
    let new = keys::restore(old, new, secrets);

    // Leave the common prefix and suffix of `old` and `new` alone, so that they keep their line ends in a file that
    // mixes LF and CRLF.
    let front = shared(old.iter(), new.iter());
    let back = shared(old[front..].iter().rev(), new[front..].iter().rev());
    let (start, end) = (offset_in(content, found + front), offset_in(content, found + old.len() - back));

    let nearest_line_end = memchr(b'\n', &content[start..]).map(|at| start + at).or_else(|| memrchr(b'\n', content));
    let crlf = nearest_line_end.map_or(new_has_crlf, |at| content[..at].ends_with(b"\r"));
    let lines = Vec::from_iter(new[front..new.len() - back].split(|&byte| byte == b'\n'));
    content.splice(start..end, lines.join(if crlf { "\r\n" } else { "\n" }.as_bytes()));
    Ok(keys::check_kept(&text, content, secrets)?)
}

fn find_once(text: &[u8], wanted: &[u8]) -> Result<usize, SpliceError> {
    if wanted.is_empty() {
        return Err(SpliceError::Empty);
    }
    let first = memmem::find(text, wanted).ok_or(SpliceError::Missing)?;
    let line = |at: usize| 1 + memchr::memchr_iter(b'\n', &text[..at]).count();
    // Search again from the next byte, since two matches may overlap.
    match memmem::find(&text[first + 1..], wanted) {
        Some(gap) => Err(SpliceError::Ambiguous(line(first), line(first + 1 + gap))),
        None => Ok(first),
    }
}

fn with_lf(bytes: &[u8]) -> Vec<u8> {
    let (mut text, mut from) = (Vec::with_capacity(bytes.len()), 0);
    for at in memmem::find_iter(bytes, b"\r\n") {
        text.extend_from_slice(&bytes[from..at]);
        from = at + 1;
    }
    text.extend_from_slice(&bytes[from..]);
    text
}

/// Turns an offset in `with_lf(content)` into one in `content`, never between a CR and its LF.
fn offset_in(content: &[u8], offset: usize) -> usize {
    let line_ends = memmem::find_iter(content, b"\r\n").enumerate();
    offset + line_ends.take_while(|(earlier, at)| at - earlier < offset).count()
}

fn shared<'a>(left: impl Iterator<Item = &'a u8>, right: impl Iterator<Item = &'a u8>) -> usize {
    left.zip(right).take_while(|(left, right)| left == right).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replaced(content: &str, old: &str, new: &str) -> Result<String, SpliceError> {
        let mut content = content.as_bytes().to_vec();
        replace(&mut content, old, new, &Secrets::default()).map(|()| String::from_utf8(content).unwrap())
    }

    #[test]
    fn new_text_takes_the_line_ends_around_it() {
        for (content, old, new, expected) in [
            ("a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"),
            ("a\r\nb", "b", "b\nc", "a\r\nb\r\nc"),
            ("a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nx\ny\nc\nd", "a\r\nx\ny\nc\r\nd\n"),
            ("a", "a", "a\r\nb", "a\r\nb"),
            ("a\rb\r\n", "b", "é\nè", "a\ré\r\nè\r\n"),
            ("\u{feff}é\r\n", "\u{feff}é", "è", "\u{feff}è\r\n"),
        ] {
            assert_eq!(replaced(content, old, new).unwrap(), expected, "{content:?}");
        }
    }

    #[test]
    fn two_matches_are_refused_even_if_they_overlap_or_differ_in_line_ends() {
        assert_eq!(replaced("aaa", "aa", "b"), Err(SpliceError::Ambiguous(1, 1)));
        assert_eq!(replaced("a\r\nb\na\nb", "a\nb", "c"), Err(SpliceError::Ambiguous(1, 3)));
        assert_eq!(replaced("a", "", "b"), Err(SpliceError::Empty));
    }

    #[test]
    fn every_short_edit_of_a_crlf_file_is_that_of_its_lf_twin() {
        let mut texts = vec![String::new()];
        for index in 0..40 {
            texts.extend(['a', 'b', '\n'].map(|letter| format!("{}{letter}", texts[index])));
        }
        for text in texts.iter().filter(|text| text.contains('\n')) {
            for (old, new) in texts[1..40].iter().flat_map(|old| texts[..13].iter().map(move |new| (old, new))) {
                let matches = (0..text.len()).filter(|&at| text[at..].starts_with(old)).count();
                let expected = (matches == 1).then(|| text.replace(old, new).replace('\n', "\r\n"));
                assert_eq!(replaced(&text.replace('\n', "\r\n"), old, new).ok(), expected, "{text:?} {old:?} {new:?}");
            }
        }
    }
}
