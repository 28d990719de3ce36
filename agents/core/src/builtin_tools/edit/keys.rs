//! Editing a file that holds API keys, where the model sees only `[masked]`.
//!
//! A mask is turned back into its key only on the line that held the key, in the same file. Any other edit of a key is
//! refused.

use std::collections::HashMap;
use std::ops::Range;

use memchr::memmem;

use crate::config::Secrets;

const MASK: &[u8] = Secrets::MASK.as_bytes();

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "would remove, change or copy an API key, which you see as `[masked]`. Repeat each line that has it exactly, or \
     use `replace_in_file` on the text before or after it, and leave `[masked]` out. If the key itself must change or \
     move, ask the user to do that"
)]
pub(super) struct TouchesKey;

/// A text as the model sees it.
pub(super) struct Masked {
    pub text: Vec<u8>,
    /// Where the keys are in the real text.
    keys: Vec<Range<usize>>,
}

impl Masked {
    pub fn new(real: &[u8], secrets: &Secrets) -> Self {
        let keys = secrets.find_in(real);
        let (mut text, mut done) = (Vec::with_capacity(real.len()), 0);
        for key in &keys {
            text.extend_from_slice(&real[done..key.start]);
            text.extend_from_slice(MASK);
            done = key.end;
        }
        text.extend_from_slice(&real[done..]);
        Self { text, keys }
    }

    /// Converts an offset in the masked text to one in the real text. Fails if the offset is inside a mask.
    pub fn real_offset(&self, mut offset: usize) -> Result<usize, TouchesKey> {
        for key in &self.keys {
            if offset <= key.start {
                break;
            }
            offset = key.end + offset.checked_sub(key.start + MASK.len()).ok_or(TouchesKey)?;
        }
        Ok(offset)
    }
}

/// Returns `new` with the real keys restored in the lines that it repeats from `old`.
///
/// Lines that look alike when masked but hold different keys stay masked, since they cannot be told apart.
pub(super) fn restore(old: &[u8], new: Vec<u8>, secrets: &Secrets) -> Vec<u8> {
    if secrets.find_in(old).is_empty() {
        return new;
    }
    let mut real_lines = HashMap::<_, Vec<&[u8]>>::new();
    for line in lines(old).map(|line| &line[without_margins(line)]) {
        let masked = Masked::new(line, secrets).text;
        if count_masks(&masked) > 0 {
            real_lines.entry(masked).or_default().push(line);
        }
    }
    real_lines.retain(|_, alike| alike.iter().all(|line| *line == alike[0]));

    let mut restored = Vec::with_capacity(new.len());
    for line in lines(&new) {
        let inner = without_margins(line);
        let real = real_lines.get_mut(&line[inner.clone()]).and_then(Vec::pop).unwrap_or(&line[inner.clone()]);
        restored.extend([&line[..inner.start], real, &line[inner.end..]].concat());
    }
    restored
}

/// Fails if the file `old` holds keys, and `new` lacks one of them or has more masks than `old`.
pub(super) fn check_kept(old: &[u8], new: &[u8], secrets: &Secrets) -> Result<(), TouchesKey> {
    let [mut old_keys, mut new_keys] = [old, new].map(|text| keys_in(text, secrets));
    old_keys.sort_unstable();
    new_keys.sort_unstable();
    let mut unmatched = new_keys.iter();
    let are_all_kept = old_keys.iter().all(|key| unmatched.any(|kept| kept == key));
    let gains_mask = !old_keys.is_empty() && count_masks(new) > count_masks(old);
    if are_all_kept && !gains_mask { Ok(()) } else { Err(TouchesKey) }
}

pub(super) fn keys_in<'a>(text: &'a [u8], secrets: &Secrets) -> Vec<&'a [u8]> {
    secrets.find_in(text).into_iter().map(|key| &text[key]).collect()
}

fn count_masks(text: &[u8]) -> usize {
    memmem::find_iter(text, MASK).count()
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

/// Returns the range of `line` without its BOM, indentation and line end.
fn without_margins(line: &[u8]) -> Range<usize> {
    let rest = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_start();
    let start = line.len() - rest.len();
    start..start + rest.trim_ascii_end().len()
}
