//! Expanding braces and globs as bash would.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::limits::{MOST_ALTERNATIVES, MOST_NAMES};

/// Expands `a{b,c}` to `ab` and `ac`. Returns `None` if that gives too many words.
pub fn alternatives(word: &str) -> Option<Vec<String>> {
    let mut finished = Vec::new();
    let mut waiting = vec![word.to_owned()];
    while let Some(word) = waiting.pop() {
        match innermost_list(&word) {
            Some((front, list, back)) => {
                let items = list.split(',').take(MOST_ALTERNATIVES + 1);
                waiting.extend(items.map(|item| format!("{front}{item}{back}")));
            }
            None => finished.push(word),
        }
        if finished.len() + waiting.len() > MOST_ALTERNATIVES {
            return None;
        }
    }
    Some(finished)
}

fn innermost_list(word: &str) -> Option<(&str, &str, &str)> {
    let mut open = None;
    for (position, next) in word.char_indices() {
        if next == '{' {
            open = Some(position);
        } else if next == '}'
            && let Some(start) = open.take()
            && word[start..position].contains(',')
        {
            return Some((&word[..start], &word[start + 1..position], &word[position + 1..]));
        }
    }
    None
}

/// Expands the globs of one line, and lists each folder once.
pub struct Globber {
    listings: HashMap<PathBuf, Vec<OsString>>,
    names_compared: usize,
    matches_hidden_files: bool,
}

impl Globber {
    pub fn for_line(line: &str) -> Self {
        let matches_hidden_files = line.contains("dotglob") || line.contains("GLOBIGNORE");
        Self { listings: HashMap::new(), names_compared: 0, matches_hidden_files }
    }

    /// The paths that `glob` stands for in `folder`, or `None` if there are too many names to look at.
    pub fn expand(&mut self, folder: &Path, glob: &Path) -> Option<Vec<PathBuf>> {
        let mut paths = vec![folder.to_owned()];
        for part in glob {
            let Some(pattern) = part.to_str().filter(|part| part.contains(['*', '?', '['])) else {
                paths = paths.iter().map(|path| path.join(part)).collect();
                continue;
            };
            let sees_hidden = self.matches_hidden_files || pattern.starts_with('.');
            let pattern = Vec::from_iter(pattern.chars());
            let mut matched = Vec::new();
            for path in &paths {
                let names = self.listings.entry(path.clone()).or_insert_with(|| list(path));
                self.names_compared += names.len() + 1;
                if self.names_compared > MOST_NAMES {
                    return None;
                }
                let is_match = |name: &&OsString| {
                    let name = Vec::from_iter(name.to_string_lossy().chars());
                    (sees_hidden || name.first() != Some(&'.')) && matches(&pattern, &name)
                };
                matched.extend(names.iter().filter(is_match).map(|name| path.join(name)));
            }
            paths = matched;
        }
        Some(paths)
    }
}

fn list(folder: &Path) -> Vec<OsString> {
    fs::read_dir(folder).into_iter().flatten().flatten().take(MOST_NAMES).map(|entry| entry.file_name()).collect()
}

fn matches(mut pattern: &[char], mut name: &[char]) -> bool {
    // On a mismatch, the latest star takes one more character.
    let mut after_star: Option<(&[char], &[char])> = None;
    loop {
        if let ['*', rest @ ..] = pattern {
            pattern = rest;
            after_star = Some((pattern, name));
            continue;
        }
        let Some(next) = name.first() else { return pattern.is_empty() };
        if let Some(rest) = after_one(pattern, *next) {
            pattern = rest;
            name = &name[1..];
        } else if let Some((rest, [_, later @ ..])) = after_star {
            pattern = rest;
            name = later;
            after_star = Some((rest, later));
        } else {
            return false;
        }
    }
}

/// The rest of the pattern, if its first element matches `next`.
fn after_one(pattern: &[char], next: char) -> Option<&[char]> {
    let (first, rest) = pattern.split_first()?;
    let is_negated = matches!(rest, ['!' | '^', ..]);
    let set = &rest[usize::from(is_negated)..];
    let Some(length) = (*first == '[').then(|| length_of_set(set)).flatten() else {
        return (*first == '?' || *first == next).then_some(rest);
    };
    let members = &set[..length];
    // A class such as `[:alpha:]` is taken to match anything.
    let has_class = members.windows(2).any(|pair| pair == ['[', ':']);
    let is_member =
        members.contains(&next) || members.windows(3).any(|it| it[1] == '-' && (it[0]..=it[2]).contains(&next));
    (has_class || is_member != is_negated).then(|| &set[length + 1..])
}

fn length_of_set(set: &[char]) -> Option<usize> {
    let has_class = set.windows(2).any(|pair| pair == ['[', ':']);
    (1..set.len()).find(|position| set[*position] == ']' && !(has_class && set[position - 1] == ':'))
}
