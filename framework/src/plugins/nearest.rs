//! Suggestions for a misspelt name.

/// The end of a message that suggests the nearest candidate. It is empty unless one is close.
pub(super) fn nearest<'a>(given: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    // Keys share long prefixes, so the number of edits allowed depends only on the length of the last part.
    let most_edits = (last_part(given).chars().count() / 3).min(3);
    let edits_to = |candidate: &str| {
        // A key is often written without its first parts, or without the type in its middle.
        let tails = candidate.match_indices(['_', ':']).map(|(at, _)| &candidate[at + 1..]).chain([candidate]);
        let least = tails.filter_map(|tail| edits(tail, given, most_edits)).min();
        least.or((last_part(candidate) == last_part(given)).then_some(usize::MAX))
    };
    let close = candidates.into_iter().filter_map(|candidate| Some((edits_to(candidate)?, candidate)));
    close.min().map(|(_, nearest)| format!("; the nearest is `{nearest}`")).unwrap_or_default()
}

/// The edit distance between two texts, ignoring case, or `None` if it is more than `most`.
pub(super) fn edits(one: &str, other: &str, most: usize) -> Option<usize> {
    let is_in_reach = one.chars().count().abs_diff(other.chars().count()) <= most;
    is_in_reach.then(|| strsim::osa_distance(&one.to_lowercase(), &other.to_lowercase())).filter(|edits| *edits <= most)
}

fn last_part(key: &str) -> &str {
    key.rsplit(':').next().unwrap_or(key)
}
