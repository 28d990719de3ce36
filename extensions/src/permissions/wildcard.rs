//! Matching text against a pattern with `*`.

/// Whether `text` matches `pattern`, in which `*` stands for any text.
pub fn fits(pattern: &str, text: &str) -> bool {
    let Some((front, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, back) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(front).and_then(|text| text.strip_suffix(back));
    between.and_then(|text| middle.split('*').try_fold(text, |text, piece| Some(text.split_once(piece)?.1))).is_some()
}
