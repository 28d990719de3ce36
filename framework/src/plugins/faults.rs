//! The faults of a host's plugins. They are kept apart from the catalogue, which is locked while it reloads.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use super::lock;

#[derive(Default)]
pub(super) struct Faults {
    of_loading: Mutex<Vec<String>>,
    /// By the name that messages give the extension.
    of_calls: Mutex<BTreeMap<String, BrokenCalls>>,
    told: Mutex<BTreeSet<String>>,
}

/// The calls that one extension did not answer.
struct BrokenCalls {
    count: u64,
    first_cause: String,
    /// How many more calls went without the extension, because it was resting.
    left_out: u64,
}

impl Faults {
    pub fn of_loading(&self) -> Vec<String> {
        lock(&self.of_loading).clone()
    }

    pub fn set_of_loading(&self, faults: Vec<String>) {
        *lock(&self.of_loading) = faults;
    }

    /// One line for each extension that has broken.
    pub fn of_calls(&self) -> Vec<String> {
        lock(&self.of_calls).iter().map(|(extension, calls)| calls.describe(extension)).collect()
    }

    /// Counts a call on which `extension` broke. `cause` is worded to follow its name.
    pub fn count_broken(&self, extension: &str, cause: &str) {
        self.update(extension, cause, |calls| calls.count += 1);
    }

    pub fn count_left_out(&self, extension: &str) {
        self.update(extension, "kept failing", |calls| calls.left_out += 1);
    }

    /// Returns true only the first time that it gets `notice`.
    pub fn is_news(&self, notice: &str) -> bool {
        lock(&self.told).insert(notice.to_owned())
    }

    pub fn forget_calls(&self) {
        lock(&self.of_calls).clear();
    }

    fn update(&self, extension: &str, cause: &str, change: impl FnOnce(&mut BrokenCalls)) {
        let first = || BrokenCalls { count: 0, first_cause: cause.to_owned(), left_out: 0 };
        change(lock(&self.of_calls).entry(extension.to_owned()).or_insert_with(first));
    }
}

impl BrokenCalls {
    fn describe(&self, extension: &str) -> String {
        let Self { count, first_cause, left_out } = self;
        let calls = if *count == 1 { "call" } else { "calls" };
        let rested = if *left_out == 0 { String::new() } else { format!(", and was left out of {left_out}") };
        format!("{extension} broke on {count} {calls}{rested}; at first it {first_cause}")
    }
}
