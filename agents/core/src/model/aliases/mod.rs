//! The format of `models.json`, which also accepts Code Puppy's entries.

mod entry;
mod fields;

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

pub(super) use self::entry::Entry;
use crate::config::{json, variables};

const FORMAT_VERSION: u32 = 1;
const SECRET_WORDS: &[&str] = &["auth", "cookie", "credential", "key", "password", "secret", "token"];

pub(super) struct Alias {
    pub name: String,
    /// The entry, or else a message that names the invalid field.
    pub entry: Result<Entry, String>,
    /// The secrets in the entry. They are collected even if the entry is invalid.
    pub secrets: Vec<String>,
}

/// The aliases in the file's order. Lookup by name ignores letter case.
#[derive(Default)]
pub(super) struct Aliases {
    list: Vec<Alias>,
    positions: HashMap<String, usize>,
}

impl Aliases {
    /// Fails only if the file as a whole is unreadable. A relative path in it starts in `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self, String> {
        let mut aliases = Self::default();
        if text.trim().is_empty() {
            return Ok(aliases);
        }
        for (name, entry) in json::parse_object(text)? {
            let (name, entry) = (name.trim(), &Value::from(entry));
            let is_model = entry.is_object() || entry.as_str().is_some_and(|model| model.contains('/'));
            if name.eq_ignore_ascii_case("version") && !is_model {
                if entry.as_f64().or_else(|| entry.as_str()?.trim().parse().ok()) != Some(FORMAT_VERSION.into()) {
                    return Err(format!("this release reads only `version: {FORMAT_VERSION}`"));
                }
            } else if name != "$schema" {
                aliases.add(name, entry, folder);
            }
        }
        Ok(aliases)
    }

    fn add(&mut self, name: &str, entry: &Value, folder: &Path) {
        let position = *self.positions.entry(name.to_lowercase()).or_insert(self.list.len());
        match self.list.get_mut(position) {
            Some(first) => first.entry = Err("it is defined twice".to_owned()),
            None => {
                self.list.push(Alias { name: name.to_owned(), entry: Entry::read(entry, folder), secrets: Vec::new() })
            }
        }
        collect_secrets("", entry, &mut self.list[position].secrets);
    }

    pub fn get(&self, name: &str) -> Option<&Alias> {
        self.positions.get(&name.trim().to_lowercase()).map(|&position| &self.list[position])
    }

    pub fn iter(&self) -> impl Iterator<Item = &Alias> {
        self.list.iter()
    }
}

/// Finds secrets by the names of fields and variables, at any depth, so that a misplaced key is found too.
fn collect_secrets(field: &str, value: &Value, secrets: &mut Vec<String>) {
    let sounds_secret = |name: &str| SECRET_WORDS.iter().any(|word| name.to_lowercase().contains(word));
    match value {
        Value::Object(fields) => fields.iter().for_each(|(field, value)| collect_secrets(field, value, secrets)),
        Value::String(text) => {
            let expanded = variables::expand(text, |name| {
                let value = variables::read(name).unwrap_or_default();
                secrets.extend((sounds_secret(field) || sounds_secret(name)).then(|| value.clone()));
                Some(value)
            });
            if sounds_secret(field) {
                // Take only the last word, to leave out a scheme such as `Bearer`.
                secrets.extend(expanded.unwrap_or_default().split_whitespace().last().map(str::to_owned));
            }
        }
        _ => {}
    }
}
