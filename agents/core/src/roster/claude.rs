//! Claude Code's agent files: Markdown whose text is the system prompt.

use std::path::Path;

use serde_json::Value;

use super::AgentSpec;
use super::claude_tools::{Entry, Grant, entries};
use super::file::AgentFile;
use crate::config::front_matter::Document;

const RESTRICTING_FIELDS: [&str; 6] =
    ["tools", "allowedTools", "disallowedTools", "hooks", "permissionMode", "readonly"];
const OTHER_FIELDS: [&str; 4] = ["name", "description", "model", "color"];
/// Fields that limit an agent without covering any tool, and that have no counterpart here.
const UNENFORCED_FIELDS: [&str; 2] = ["isolation", "maxTurns"];

/// Parses an agent file. Returns `None` for a file with no front matter, such as a README.
pub(super) fn parse(text: &str, path: &Path) -> Option<AgentFile> {
    let document = match Document::parse(text, path) {
        Ok(document) => Some(document).filter(Document::has_fields)?,
        Err(fault) => return Some(AgentFile::unreadable(path, fault)),
    };
    let name = document.word("name").unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into());
    let spec = spec_of(&document, &name, path).map_err(|fault| format!("{}: {fault}", path.display()));
    Some(AgentFile { name, is_name_a_guess: false, spec })
}

fn spec_of(document: &Document, name: &str, path: &Path) -> Result<AgentSpec, String> {
    if let Some(field) = RESTRICTING_FIELDS.iter().find(|field| document.all_typed(field).count() > 1) {
        return Err(format!("`{field}` is given twice"));
    }
    let mut spec = AgentSpec {
        name: name.to_owned(),
        description: document.description().unwrap_or_default(),
        system_prompt: document.body.clone(),
        source: path.display().to_string(),
        unused: document.fields_besides(&[&RESTRICTING_FIELDS[..], &OTHER_FIELDS, &UNENFORCED_FIELDS].concat()),
        ..AgentSpec::default()
    };
    spec.unused.extend(document.word("model").filter(|model| model != "inherit").map(|it| format!("model: {it}")));
    for field in UNENFORCED_FIELDS.iter().filter(|field| document.line(field).is_some()) {
        spec.ignored.push(format!("`{field}` is not supported"));
    }
    match document.word("permissionMode") {
        Some(mode) if mode.eq_ignore_ascii_case("plan") => spec.profile = Some("read_only".to_owned()),
        Some(mode) if mode != "default" => spec.unused.push(format!("permissionMode: {mode}")),
        _ => {}
    }
    if document.word("readonly").is_some_and(|word| !word.eq_ignore_ascii_case("false")) {
        spec.profile = Some("read_only".to_owned());
    }

    let listed = |field| document.line(field).and(document.all_typed(field).next()).map(entries);
    // `allowed-tools` is a skill's field, but whoever writes it in an agent's file means `tools`.
    let given = listed("tools").or_else(|| listed("allowedTools"));
    let given = given.filter(|given| !given.iter().any(|entry| entry.name == "*"));
    let mut barred = listed("disallowedTools").unwrap_or_default();
    if let Some(unknown) = barred.iter().find(|entry| !entry.is_known()) {
        return Err(format!("`disallowedTools`: there is no tool `{}`", unknown.name));
    }
    if let Some(hooks) = document.line("hooks").and(document.all_typed("hooks").next()) {
        if hooks.contains("UserPromptSubmit") {
            return Err("an agent's own hook for messages cannot run. Move it to .claude/settings.json".to_owned());
        }
        let guarded = guarded_by(hooks);
        let names = Vec::from_iter(guarded.iter().map(|entry| &*entry.name)).join("`, `");
        let loss = if guarded.is_empty() { String::new() } else { format!(", so it does without `{names}`") };
        spec.ignored.push(format!("an agent's own `hooks` cannot run{loss}. Move them to .claude/settings.json"));
        barred.extend(guarded);
    }
    if given.is_some() || !barred.is_empty() {
        Grant { given, barred }.apply_to(&mut spec);
    }
    Ok(spec)
}

/// The tools whose calls the agent's own `hooks` might have refused. Where that is unclear, it is all of them.
fn guarded_by(hooks: &str) -> Vec<Entry> {
    let Ok(Value::Object(field)) = serde_norway::from_str(&format!("hooks: {hooks}")) else { return entries("*") };
    let Some(events) = field.get("hooks").and_then(Value::as_object) else { return entries("*") };
    let mut guarded = Vec::new();
    for (event, groups) in events {
        if !["PreToolUse", "PermissionRequest"].iter().any(|it| it.eq_ignore_ascii_case(event)) {
            continue;
        }
        let Some(groups) = groups.as_array() else { return entries("*") };
        for group in groups {
            let matcher = group["matcher"].as_str().unwrap_or_default().replace(".*", "*");
            let is_names = matcher.chars().all(|c| c.is_ascii_alphanumeric() || "_-|,* ".contains(c));
            if !is_names || matcher.trim().is_empty() {
                return entries("*");
            }
            guarded.extend(entries(&matcher.replace('|', ",")));
        }
    }
    guarded
}
