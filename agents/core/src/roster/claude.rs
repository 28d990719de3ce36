//! Claude Code's agent files: Markdown whose text is the system prompt.

use std::path::Path;

use super::AgentSpec;
use super::file::AgentFile;
use crate::config::front_matter::Document;
use crate::types::Selection;

/// Each of Claude Code's tools, and our tools that do the same work.
const TOOLS: &[(&str, &[&str])] = &[
    ("Agent", &["invoke_agent", "list_agents"]),
    ("Bash", &["shell"]),
    ("Edit", &["replace_in_file", "delete_snippet"]),
    ("Glob", &["list_files"]),
    ("Grep", &["grep"]),
    ("LS", &["list_files"]),
    ("MultiEdit", &["replace_in_file"]),
    ("Read", &["read_file"]),
    ("Skill", &["activate_skill"]),
    ("Task", &["invoke_agent", "list_agents"]),
    ("Write", &["create_file"]),
];

/// Parses an agent file. Returns `None` for a file with no front matter, such as a README.
pub(super) fn parse(text: &str, path: &Path) -> Option<AgentFile> {
    let document = match Document::parse(text, path) {
        Ok(document) => Some(document).filter(Document::has_fields)?,
        Err(fault) => return Some(AgentFile::unreadable(path, fault)),
    };
    let name = document.word("name").unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into());
    let mut unused = document.fields_besides(&["name", "description", "tools", "disallowedTools", "model", "color"]);
    unused.extend(document.word("model").filter(|model| model != "inherit").map(|model| format!("model: {model}")));

    let (mut tools, mut mcp_servers) = (Selection::All, Selection::All);
    let (given, barred) = (document.list("tools").filter(|names| *names != ["*"]), document.list("disallowedTools"));
    if given.is_some() || barred.is_some() {
        let given = given.unwrap_or_else(|| TOOLS.iter().map(|(name, _)| (*name).to_owned()).collect());
        let barred = Vec::from_iter(barred.iter().flatten().flat_map(|name| ours(name)));
        let names = given.iter().flat_map(|name| ours(name)).filter(|name| !barred.contains(name));
        tools = Selection::Only(names.map(|name| (*name).to_owned()).collect());
        mcp_servers = Selection::Only(given.iter().filter_map(|name| whole_server(name)).map(str::to_owned).collect());
        let unknown = given.iter().filter(|name| ours(name).is_empty() && whole_server(name).is_none());
        unused.extend(unknown.map(|name| format!("tools: {name}")));
    }
    let spec = AgentSpec {
        name: name.clone(),
        description: document.description().unwrap_or_default(),
        system_prompt: document.body,
        tools,
        mcp_servers,
        source: path.display().to_string(),
        ignored: Vec::from_iter((!unused.is_empty()).then(|| format!("not used: `{}`", unused.join("`, `")))),
        ..AgentSpec::default()
    };
    Some(AgentFile { name, is_name_a_guess: false, spec: Ok(spec) })
}

fn ours(tool: &str) -> &'static [&'static str] {
    TOOLS.iter().find(|(name, _)| name.eq_ignore_ascii_case(tool)).map_or(&[], |(_, ours)| ours)
}

/// Returns the MCP server's name if `tool` stands for a whole server. An agent gets all of a server's tools or none, so
/// naming a single tool gives it nothing.
fn whole_server(tool: &str) -> Option<&str> {
    tool.strip_prefix("mcp__").map(|server| server.trim_end_matches("__*")).filter(|server| !server.contains("__"))
}
