/// No name is longer, and the cost of a comparison grows with the product of the lengths.
const COMPARED: usize = 128;

/// The candidate that someone who wrote `given` most likely meant.
pub(crate) fn nearest<T: AsRef<str>>(given: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    let front = |text: &str| format!("{text:.COMPARED$}").to_lowercase();
    let given = front(given);
    candidates.into_iter().min_by_key(|candidate| strsim::damerau_levenshtein(&front(candidate.as_ref()), &given))
}
