//! The top level of `mcp_servers.json`. The `entry` module reads each server's entry.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::entry::Entry;
use super::spellings::plain;
use crate::config::json::{self, Node};

const FORMAT_VERSION: u64 = 1;
const MOST_SERVERS: usize = 100;
/// The keys under which clients list their servers, in [`plain`] form.
const HOLDERS: &[&str] = &["mcpservers", "servers", "mcp", "contextservers"];

/// Returns the entries, keyed by name in lower case. Adds a message to `faults` for anything invalid or ignored.
pub(super) fn parse(path: &Path, text: &str, working_dir: &Path, faults: &mut Vec<String>) -> BTreeMap<String, Entry> {
    let (mut entries, mut warnings) = (BTreeMap::new(), Vec::new());
    let listed = servers(text, &mut warnings).unwrap_or_else(|fault| {
        warnings = vec![fault];
        Vec::new()
    });
    for (name, fields) in listed {
        let mut entry = Entry::read(name.trim(), fields, working_dir, &mut warnings);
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
            (name, Node::Object(fields)) if !HOLDERS.contains(&name) && is_entry(&fields) => {
                servers.push((key, Node::Object(fields)))
            }
            // VS Code's settings list the servers one level further down.
            ("mcp", Node::Object(inner)) if inner.iter().any(|(name, _)| name == "servers") => {
                for (_, listed) in inner.into_iter().filter(|(name, _)| name == "servers") {
                    let Node::Object(listed) = listed else { return Err(not_a_list("mcp.servers")) };
                    servers.extend(listed);
                }
            }
            (name, Node::Object(listed)) if HOLDERS.contains(&name) => servers.extend(listed),
            (name, Node::Other(Value::Null)) if HOLDERS.contains(&name) => {}
            (name, _) if HOLDERS.contains(&name) => return Err(not_a_list(&key)),
            // VS Code's `inputs` need no warning here, since an entry that uses one is reported itself.
            ("$schema" | "inputs", _) => {}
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

fn is_entry(fields: &[(String, Node)]) -> bool {
    fields.iter().any(|(field, _)| ["command", "url"].contains(&&*plain(field)))
}

fn not_a_list(key: &str) -> String {
    format!("`{key}` must be an object with an entry for each server")
}
