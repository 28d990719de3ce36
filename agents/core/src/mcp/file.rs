//! The format of `mcp_servers.json`, around its entries.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::entry::Entry;
use crate::config::json::{self, Node};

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
        let mut entry = Entry::read(name.trim(), fields, &mut warnings);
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

fn servers(text: &str, warnings: &mut Vec<String>) -> Result<Vec<(String, Node)>, String> {
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let mut servers = Vec::new();
    for (key, value) in json::parse_object(text)? {
        match (&*plain(&key), value) {
            ("mcpservers", Node::Object(listed)) => servers.extend(listed),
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
