//! Comparing two JSON forms by their structure, so that renaming a type breaks nothing.

use std::collections::{HashMap, HashSet};
use std::ptr;

use super::outline::{DEEPEST, Line};

pub(super) const ANYTHING: &str = "is anything";
pub(super) const ABSENT: &str = "may be absent";
/// One type can be reached along very many paths, so only this many changes are reported of one value.
const MOST_CHANGES: usize = 50;

/// A path into a value, and what has happened there.
type Change = (String, String);
type Types<'a> = HashMap<&'a str, &'a Line>;

pub(super) struct Comparison<'a> {
    old_types: Types<'a>,
    new_types: Types<'a>,
    /// The changes between each pair of lines. A pair that is still being compared has none, which ends a recursion.
    known: HashMap<[*const Line; 2], Vec<Change>>,
    depth: usize,
}

impl<'a> Comparison<'a> {
    pub fn new(old: &'a [Line], new: &'a [Line]) -> Self {
        let [old_types, new_types] = [old, new].map(|sections| Line::of_kind(sections, "type").collect());
        Self { old_types, new_types, known: HashMap::new(), depth: 0 }
    }

    pub fn of_value(&mut self, name: &str, old: &'a Line, new: &'a Line) -> Vec<String> {
        self.known.clear();
        self.of_place(old, new).into_iter().map(|(path, change)| format!("`{name}{path}` {change}")).collect()
    }

    /// Compares what a value, a field or an item can be.
    fn of_place(&mut self, old: &'a Line, new: &'a Line) -> Vec<Change> {
        let (olds, news) = (alternatives(old, &self.old_types), alternatives(new, &self.new_types));
        let has = |lines: &[&Line], text: &str| lines.iter().any(|line| line.text == text);
        let here = |change: String| vec![(String::new(), change)];
        if olds.is_empty() {
            return Vec::new();
        } else if news.is_empty() {
            return here("no longer has a schema".to_owned());
        }

        let mut changes = Vec::new();
        // An extension that reads the value does not expect either of these.
        for (text, change) in [("is null", "can now be null"), (ABSENT, "can now be absent")] {
            if has(&news, text) && !has(&olds, text) && !has(&olds, ANYTHING) {
                changes.extend(here(change.to_owned()));
            }
        }
        for old in olds.iter().filter(|old| old.text != ABSENT) {
            // The variants of an enum may all be objects. The one that differs least is taken for the same variant.
            let mut least = None::<Vec<Change>>;
            for new in news.iter().filter(|new| new.text == old.text) {
                let these = self.of_parts(old, new);
                if least.as_ref().is_none_or(|least| these.len() < least.len()) {
                    least = Some(these);
                }
            }
            changes.extend(least.unwrap_or_else(|| here(format!("can no longer be {}", old.split().1))));
        }
        changes
    }

    /// Compares the fields of two objects, or the items of two arrays.
    fn of_parts(&mut self, old: &'a Line, new: &'a Line) -> Vec<Change> {
        let pair = [ptr::from_ref(old), ptr::from_ref(new)];
        if let Some(changes) = self.known.get(&pair) {
            return changes.clone();
        } else if self.depth == DEEPEST {
            return vec![(String::new(), "is nested too deeply to compare".to_owned())];
        }
        self.known.insert(pair, Vec::new());
        self.depth += 1;
        let mut changes = Vec::new();
        for part in &old.children {
            let step = match part.split() {
                ("field", name) => format!(".{}", name.trim_matches('"')),
                (_, index) => format!("[{index}]"),
            };
            let within = match new.children.iter().find(|other| other.text == part.text) {
                Some(other) => self.of_place(part, other),
                None => vec![(String::new(), "is gone".to_owned())],
            };
            changes.extend(within.into_iter().map(|(path, change)| (format!("{step}{path}"), change)));
        }
        self.depth -= 1;
        changes.truncate(MOST_CHANGES);
        self.known.insert(pair, changes.clone());
        changes
    }
}

/// What `place` can be, with each `see` replaced by the lines of that type.
fn alternatives<'a>(place: &'a Line, types: &Types<'a>) -> Vec<&'a Line> {
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![place], HashSet::new());
    while let Some(place) = pending.pop() {
        for line in &place.children {
            match (line.split(), types.get(line.split().1)) {
                (("see", name), Some(named)) => pending.extend(seen.insert(name).then_some(*named)),
                (("is" | "may" | "see", _), _) => found.push(line),
                _ => {}
            }
        }
    }
    found
}
