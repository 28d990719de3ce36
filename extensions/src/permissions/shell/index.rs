//! Finding the few patterns that are worth comparing with a line, among any number.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use aho_corasick::AhoCorasick;

use super::pattern::Pattern;

/// Files each pattern under its rarest fragment, and searches a line for all of those at once.
#[derive(Default)]
pub struct Index {
    searcher: Option<AhoCorasick>,
    /// The positions of the patterns, for each fragment of the searcher.
    filed: Vec<Vec<usize>>,
    /// The positions of the patterns that any line may match.
    unfiled: Vec<usize>,
}

impl Index {
    pub fn new(patterns: &[Pattern]) -> Self {
        let mut uses: HashMap<&str, usize> = HashMap::new();
        for fragment in patterns.iter().flat_map(Pattern::fragments) {
            *uses.entry(fragment).or_default() += 1;
        }
        let mut filed: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        let mut unfiled = Vec::new();
        for (position, pattern) in patterns.iter().enumerate() {
            match pattern.fragments().min_by_key(|fragment| (uses[fragment], usize::MAX - fragment.len())) {
                Some(rarest) => filed.entry(rarest).or_default().push(position),
                None => unfiled.push(position),
            }
        }
        match AhoCorasick::new(filed.keys()) {
            Ok(searcher) => Self { searcher: Some(searcher), filed: filed.into_values().collect(), unfiled },
            Err(_) => Self { searcher: None, filed: Vec::new(), unfiled: (0..patterns.len()).collect() },
        }
    }

    /// The positions of the patterns that may match these words, in order.
    pub fn candidates<'a>(&self, words: impl Iterator<Item = &'a str>) -> BTreeSet<usize> {
        let mut fragments = BTreeSet::new();
        if let Some(searcher) = &self.searcher {
            for word in words {
                fragments.extend(searcher.find_overlapping_iter(word).map(|found| found.pattern().as_usize()));
            }
        }
        fragments.into_iter().flat_map(|fragment| &self.filed[fragment]).chain(&self.unfiled).copied().collect()
    }
}
