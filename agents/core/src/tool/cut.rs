//! Cutting text without leaving half a key, which nothing could recognise afterwards.
//!
//! Text is masked before it is cut. For a stream, a margin beyond the cut is kept until the masking is done.

use std::ops::Range;

use crate::config::Secrets;

/// The longest key that a cut in a stream cannot split.
pub(crate) const MARGIN: usize = 4096;

/// Cuts `text` to at most `limit` bytes, and appends `note` if anything was cut. `text` must not have been cut before.
pub(crate) fn shorten(mut text: String, limit: usize, note: &str, secrets: &Secrets) -> String {
    if text.len() > limit {
        secrets.mask(&mut text);
    }
    if text.len() > limit {
        text.truncate(boundary_before(&text, limit));
        text += note;
    }
    text
}

/// Masks `bytes`, and drops the last [`MARGIN`] bytes, since they may end inside a key.
pub(crate) fn without_end_margin(bytes: &[u8], secrets: &Secrets) -> String {
    let mut text = masked(bytes, secrets);
    text.truncate(boundary_before(&text, text.len().saturating_sub(MARGIN)));
    text
}

/// Masks `bytes`, and drops the first [`MARGIN`] bytes, since they may begin inside a key.
#[cfg(unix)]
pub(crate) fn without_start_margin(bytes: &[u8], secrets: &Secrets) -> String {
    let mut text = masked(bytes, secrets);
    text.split_off(mask_around(&text, MARGIN).map_or(text.ceil_char_boundary(MARGIN), |mask| mask.end))
}

fn boundary_before(text: &str, at: usize) -> usize {
    mask_around(text, at).map_or(text.floor_char_boundary(at), |mask| mask.start)
}

/// Finds the mask that a cut at `at` would split. Half of a mask would not be recognised if the model sent it back.
fn mask_around(text: &str, at: usize) -> Option<Range<usize>> {
    let starts = at.saturating_sub(Secrets::MASK.len() - 1)..at;
    starts.map(|start| start..start + Secrets::MASK.len()).find(|range| text.get(range.clone()) == Some(Secrets::MASK))
}

fn masked(bytes: &[u8], secrets: &Secrets) -> String {
    let mut text = String::from_utf8_lossy(bytes).into_owned();
    secrets.mask(&mut text);
    text
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn no_cut_leaves_part_of_a_key() {
        let key = "KEY0123456789ABCDEF";
        let secrets = Secrets::new([key.to_owned()]);
        let text = format!("{key} é ").repeat(1000);
        for at in 10_000..10_030 {
            let (front, back) = text.as_bytes().split_at(at);
            let short = shorten(text.clone(), at, "…", &secrets);
            for kept in [without_end_margin(front, &secrets), without_start_margin(back, &secrets), short] {
                assert!(kept.contains("[masked]") && !kept.contains(|c| key.contains(c)), "at {at}: {kept}");
                assert!(!kept.replace("[masked]", "").contains(['[', ']']), "at {at}: {kept}");
            }
        }
    }
}
