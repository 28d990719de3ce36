/// How many characters are compared. No real name is longer, and the cost grows with the product of the two lengths.
const COMPARED: usize = 128;
const MOST_SLIPS: usize = 3;

/// The candidate that someone who wrote `given` most likely meant, if any is close.
///
/// A candidate is close if at most a third of its letters differ, and no more than three. It is also close if it starts
/// with `given`, and `given` has at least three letters.
pub(crate) fn nearest<T: AsRef<str>>(given: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    closest(given, candidates, |given, name, slips| {
        (given.chars().count() >= 3 && name.starts_with(given)) || slips <= MOST_SLIPS.min(name.chars().count() / 3)
    })
}

/// Returns the `known` field of which `given` is surely a typo. Such a name cannot be another program's field.
pub(crate) fn slip_for<T: AsRef<str>>(given: &str, known: impl IntoIterator<Item = T>) -> Option<T> {
    let found = closest(given, known, |_, name, slips| slips <= name.len().div_ceil(6).min(2));
    found.filter(|name| !name.as_ref().eq_ignore_ascii_case(given.trim()))
}

fn closest<T: AsRef<str>>(
    given: &str,
    candidates: impl IntoIterator<Item = T>,
    is_close: impl Fn(&str, &str, usize) -> bool,
) -> Option<T> {
    let front = |text: &str| format!("{:.COMPARED$}", text.trim()).to_lowercase();
    let given = front(given);
    let close = candidates.into_iter().filter_map(|candidate| {
        let name = front(candidate.as_ref());
        let slips = strsim::damerau_levenshtein(&name, &given);
        is_close(&given, &name, slips).then_some((slips, candidate))
    });
    close.min_by_key(|(slips, _)| *slips).map(|(_, candidate)| candidate)
}

/// Returns a suffix for "there is no …" that names the [`nearest`] candidate. It is empty if none is close.
pub(crate) fn suggestion<T: AsRef<str>>(given: &str, candidates: impl IntoIterator<Item = T>) -> String {
    nearest(given, candidates).map(|name| format!("; the nearest is `{}`", name.as_ref())).unwrap_or_default()
}
