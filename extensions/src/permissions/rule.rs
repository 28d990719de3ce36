//! One rule, such as `shell(cargo test *)`, and what it covers.

use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use hookpoint_agent::{ToolContext, expand_home};

use super::shell::Pattern;
use super::wildcard::fits;
use crate::claude;

const LONGEST: usize = 10_000;

pub enum Rule {
    /// Covers every call of the named tools.
    Tools(Vec<String>),
    Shell(Pattern),
    Read(Paths),
    Edit(Paths),
    Mcp {
        server: String,
        tool: String,
    },
}

pub struct Paths {
    /// Globs for the path and everything below it. The first set is case-sensitive, and the second is not.
    globs: [Vec<GlobMatcher>; 2],
    pub written: String,
}

impl Rule {
    /// Parses a rule, in our syntax or Claude Code's. Returns `None` for a rule about a tool that only Claude Code has.
    pub fn parse(text: &str, context: &ToolContext) -> Result<Option<Self>, String> {
        let fault = |cause: &str| format!("the rule `{text:.200}` {cause}");
        // Text copied from a web page can have no-break spaces, which would keep a deny rule from ever matching.
        let text = &text.replace(|c: char| c.is_whitespace() && !c.is_ascii(), " ");
        let (name, inner) = match text.trim().split_once('(') {
            Some((name, rest)) => {
                (name.trim(), Some(rest.strip_suffix(')').ok_or_else(|| fault("lacks its `)`"))?.trim()))
            }
            None => (text.trim(), None),
        };
        if name.is_empty() || name.contains(char::is_whitespace) || inner == Some("") || text.len() > LONGEST {
            return Err(fault(
                "is not like shell(cargo test *), edit(src/**), read(.env), mcp(SERVER) or a tool's name",
            ));
        }
        let paths = || {
            Paths::new(inner.unwrap_or("//**"), name.starts_with(char::is_uppercase), context)
                .map_err(|cause| fault(&cause))
        };
        let mcp = |names: &str, joiner| {
            let (server, tool) = names.split_once(joiner).unwrap_or((names, "*"));
            Self::Mcp { server: server.trim().to_lowercase(), tool: tool.trim().to_lowercase() }
        };
        Ok(Some(match (&*name.to_lowercase(), inner) {
            ("shell" | "bash", None) => Self::Tools(vec!["shell".to_owned()]),
            ("shell" | "bash", Some(pattern)) => Self::Shell(Pattern::parse(pattern).map_err(|cause| fault(&cause))?),
            ("read", _) => Self::Read(paths()?),
            ("edit" | "write" | "multiedit", _) => Self::Edit(paths()?),
            ("mcp", names) => mcp(names.unwrap_or("*"), "/"),
            (lower, None) if lower.starts_with("mcp__") => mcp(&lower["mcp__".len()..], "__"),
            (_, None) if !claude::tools::is_only_claudes(name) => Self::Tools(
                claude::tools::ours(name).map_or_else(|| vec![name.to_lowercase()], |ours| vec![ours.to_owned()]),
            ),
            _ if claude::tools::is_only_claudes(name) || (claude::tools::ours(name).is_some()) => return Ok(None),
            _ => return Err(fault("is of no known kind; those with brackets are shell, edit, read and mcp")),
        }))
    }

    pub fn covers_tool(&self, name: &str, of_server: Option<&(String, String)>) -> bool {
        match (self, of_server) {
            (Self::Tools(patterns), _) => patterns.iter().any(|pattern| fits(pattern, &name.to_lowercase())),
            (Self::Mcp { server, tool }, Some((its_server, its_name))) => {
                fits(server, &its_server.to_lowercase()) && fits(tool, &its_name.to_lowercase())
            }
            _ => false,
        }
    }
}

impl Paths {
    /// As in `.gitignore`, a pattern with no slash matches at any depth.
    fn new(written: &str, is_claudes: bool, context: &ToolContext) -> Result<Self, String> {
        let (base, pattern) = match written {
            _ if written.starts_with("//") => (PathBuf::from("/"), written.to_owned()),
            _ if written.starts_with('/') && !is_claudes => (PathBuf::from("/"), written.to_owned()),
            _ if written == "~" || written.starts_with("~/") => (expand_home("~"), written[1..].to_owned()),
            _ if written.trim_end_matches('/').contains('/') || written == "." => {
                (context.project_root().to_owned(), written.to_owned())
            }
            _ => (context.project_root().to_owned(), format!("**/{written}")),
        };
        // A call's paths are matched after links are resolved, so the rule's fixed prefix is resolved too.
        let parts = Vec::from_iter(
            Path::new(&pattern).components().filter(|part| !matches!(part, Component::RootDir | Component::CurDir)),
        );
        let (fixed, wild) = parts.split_at(
            parts.iter().take_while(|part| !part.as_os_str().to_string_lossy().contains(['*', '?', '[', '{'])).count(),
        );
        let fixed = globset::escape(&context.resolve(base.join(PathBuf::from_iter(fixed))).to_string_lossy());
        let whole = Path::new(&fixed).join(PathBuf::from_iter(wild)).to_string_lossy().trim_end_matches('/').to_owned();
        let globs = |any_case| {
            let glob = |text: &str| GlobBuilder::new(text).literal_separator(true).case_insensitive(any_case).build();
            [whole.clone(), format!("{whole}/**")]
                .iter()
                .map(|text| {
                    Ok(glob(text).map_err(|error| format!("has a wrong pattern: {}", error.kind()))?.compile_matcher())
                })
                .collect::<Result<_, String>>()
        };
        Ok(Self { globs: [globs(false)?, globs(true)?], written: written.to_owned() })
    }

    /// Whether the pattern matches `path`. Deny and ask rules pass `any_case`, since the file system may ignore case.
    pub fn cover(&self, path: &Path, any_case: bool) -> bool {
        self.globs[usize::from(any_case)].iter().any(|glob| glob.is_match(path))
    }
}
