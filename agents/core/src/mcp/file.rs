//! The format of `mcp_servers.json`, around its entries.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::entry::Entry;
use crate::json::Entries;

const FORMAT_VERSION: u64 = 1;
const MOST_SERVERS: usize = 100;

/// The entries by their names in lower case. What is wrong, or ignored, is added to `faults`.
pub(super) fn parse(path: &Path, text: &str, faults: &mut Vec<String>) -> BTreeMap<String, Entry> {
    let (mut entries, mut warnings) = (BTreeMap::new(), Vec::new());
    let listed = servers(text, &mut warnings).unwrap_or_else(|fault| {
        warnings = vec![fault];
        Vec::new()
    });
    for (name, fields) in listed {
        let mut entry = Entry::read(name.trim(), &fields, &mut warnings);
        let key = entry.name.to_lowercase();
        if entries.contains_key(&key) {
            entry.launch = Err("it is defined twice".to_owned());
        }
        entry.launch = entry.launch.map_err(|fault| format!("{}: server `{}`: {fault}", path.display(), entry.name));
        entries.insert(key, entry);
    }
    faults.extend(entries.values().filter(|entry| entry.is_enabled).filter_map(|entry| entry.launch.clone().err()));
    faults.extend(warnings.iter().map(|warning| format!("{}: {warning}", path.display())));
    entries
}

fn servers(text: &str, warnings: &mut Vec<String>) -> Result<Vec<(String, Node<Value>)>, String> {
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    // This reading limits the nesting. The next keeps servers and fields that are named twice.
    Entries::parse(text)?;
    let Pairs::<Node<Node<Value>>>(top) = json5::from_str(text).map_err(|error| error.to_string())?;
    let mut servers = Vec::new();
    for (key, value) in top {
        match (&*plain(&key), value) {
            ("mcpservers", Node::Object(Pairs(listed))) => servers.extend(listed),
            ("mcpservers", Node::Other(Value::Null)) | ("$schema", _) => {}
            ("mcpservers", _) => return Err(format!("`{key}` must be an object with an entry for each server")),
            ("version", Node::Other(version)) if version == FORMAT_VERSION => {}
            ("version", _) => return Err(format!("this release reads only `version: {FORMAT_VERSION}`")),
            _ => warnings.push(format!("`{key}` is ignored; servers belong under `mcpServers`")),
        }
    }
    if servers.len() > MOST_SERVERS {
        return Err(format!("it has more than {MOST_SERVERS} servers"));
    }
    Ok(servers)
}

/// A key or keyword, without what `readTimeout` and `read_timeout` differ in.
pub(super) fn plain(word: &str) -> String {
    word.trim().to_lowercase().replace(['_', '-'], "")
}

/// Any value, of which an object keeps its repeated keys.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Node<T> {
    Object(Pairs<T>),
    Other(Value),
}

pub(super) struct Pairs<T>(pub Vec<(String, T)>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Pairs<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Pairs<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(pair) = map.next_entry()? {
            self.0.push(pair);
        }
        Ok(self)
    }
}
