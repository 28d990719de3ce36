//! Rules that allow, ask about or deny calls.

mod policy;
mod rule;
pub mod saved;
#[allow(dead_code)]
pub mod shell;
pub mod sources;
#[cfg(test)]
mod tests;
mod wildcard;

use std::path::{Component, Path, PathBuf};

use hookpoint_agent::{Access, Agent, Error, ToolContext, expand_home};
use serde_json::Value;

pub use self::policy::Policy;
use self::rule::Rule;
use self::shell::{Line, Patterns};
use self::sources::{Source, Written};
use crate::mcp::Offered;
use crate::skills;

/// Changing a file under one of these names can make a program run, or change the agent's own configuration.
const GUARDED: [&str; 4] = [".git", ".hookpoint", ".claude", ".mcp.json"];

/// Whether a change to `path` needs its own approval, even when the project's other files may be changed.
pub fn is_guarded(path: &Path) -> bool {
    guarded_parts(path).next().is_some()
}

fn guarded_parts(path: &Path) -> impl Iterator<Item = &'static str> {
    GUARDED.into_iter().filter(|guarded| path.iter().any(|part| part.eq_ignore_ascii_case(guarded)))
}

/// Checks that `rule` is a valid rule. The error says what is wrong with it.
pub fn check_rule(rule: &str, context: &ToolContext) -> Result<(), Error> {
    Rule::parse(rule, context).map(drop).map_err(Error::Config)
}

/// The reason why an ask rule matched, stored in the `Call` of `approve`.
pub struct AskedByRule(pub String);

/// A tool call, in the form that rules are matched against.
pub struct Request<'a> {
    context: &'a ToolContext,
    tool: &'a str,
    /// For an MCP tool, its server and the server's own name for the tool.
    of_server: Option<&'a (String, String)>,
    pub accesses: Vec<Access>,
    /// The path as the model wrote it, with links not resolved.
    written_path: Option<PathBuf>,
}

impl<'a> Request<'a> {
    pub fn of(agent: &'a Agent, tool: &'a str, arguments: &Value) -> Result<Self, Error> {
        let context = agent.tool_context();
        let written_path = arguments["file_path"].as_str().map(|path| {
            context.working_dir().join(expand_home(path)).components().fold(PathBuf::new(), |mut path, part| {
                if part == Component::ParentDir {
                    path.pop();
                } else {
                    path.push(part);
                }
                path
            })
        });
        let of_server = agent.monologue_state::<Offered>().and_then(|offered| offered.origins.get(tool));
        Ok(Self { context, tool, of_server, accesses: agent.accesses(tool, arguments)?, written_path })
    }

    /// The reads that need approval: those outside the working directory, and those in the user folder wherever it is.
    /// Reading a skill's files needs no approval, since the skill's instructions send the model to them.
    pub fn private_reads(&self) -> Vec<Access> {
        let context = self.context;
        let in_user_dir = |path: &Path| context.user_dir().is_some_and(|folder| path.starts_with(folder));
        let mut reads = self.accesses.clone();
        reads.retain(
            |it| matches!(it, Access::Read(path) if !path.starts_with(context.working_dir()) || in_user_dir(path)),
        );
        if !reads.is_empty() {
            for skill in skills::find(context).by_name.values() {
                let folder = context.resolve(skill.folder());
                let is_its_own =
                    skill.is_users || (folder.starts_with(context.project_root()) && !in_user_dir(&folder));
                if is_its_own && context.user_dir().is_none_or(|user_dir| !user_dir.starts_with(&folder)) {
                    reads.retain(|read| !matches!(read, Access::Read(path) if path.starts_with(&folder)));
                }
            }
        }
        reads
    }

    /// Whether the call is one that `rule` would deny. The error says why `rule` is no rule.
    pub fn matches(&self, rule: &str) -> Result<bool, String> {
        Ok(Rule::parse(rule, self.context)?.is_some_and(|rule| self.meets(&rule)))
    }

    pub fn changes(&self) -> Vec<Access> {
        self.accesses.iter().filter(|access| !matches!(access, Access::Read(_))).cloned().collect()
    }

    /// Whether `rule` matches any part of the call.
    fn meets(&self, rule: &Rule) -> bool {
        let is_covered = |paths: &rule::Paths, path: &PathBuf| {
            [path].into_iter().chain(&self.written_path).any(|it| paths.cover(it, true))
        };
        rule.covers_tool(self.tool, self.of_server)
            || self.accesses.iter().any(|access| match (rule, access) {
                (Rule::Read(paths), Access::Read(path))
                | (Rule::Edit(paths), Access::Write(path) | Access::Delete(path)) => is_covered(paths, path),
                // A read rule applies too, since the diff of an overwrite or a deletion shows the file's content.
                (Rule::Read(paths), Access::Write(path) | Access::Delete(path)) => {
                    path.exists() && is_covered(paths, path)
                }
                (Rule::Shell(pattern), Access::Shell { command, cwd }) => {
                    Patterns::from_iter([pattern.clone()]).found_in(&Line::parse(command, cwd)).is_some()
                }
                _ => false,
            })
    }
}

/// All the rules that are in force, each with its source text.
#[derive(Default)]
pub struct Rules {
    allow: Vec<(String, Rule)>,
    ask: Vec<(String, Rule)>,
    deny: Vec<(String, Rule)>,
    /// Errors that may hide a deny or ask rule, such as an unreadable file. No tool runs while there are any.
    pub doubts: Vec<String>,
    /// Other errors in the rules, which do not stop tools from running.
    pub faults: Vec<String>,
    /// A message for each rule about a tool that only Claude Code has.
    pub unused: Vec<String>,
}

impl Rules {
    fn of(Written { by_source, doubts, faults }: Written, context: &ToolContext) -> Self {
        let mut rules = Self { doubts, faults, ..Self::default() };
        for (source, permissions) in by_source {
            let place = match source {
                Source::Settings => "`permissions`, --allow or --deny".to_owned(),
                Source::Saved => "permissions.json".to_owned(),
                Source::File(path) => path.display().to_string(),
            };
            let lists = [
                (permissions.allow, &mut rules.allow),
                (permissions.ask, &mut rules.ask),
                (permissions.deny, &mut rules.deny),
            ];
            for ((texts, parsed), holds_back) in lists.into_iter().zip([false, true, true]) {
                for text in texts {
                    match Rule::parse(&text, context) {
                        Ok(Some(rule)) => parsed.push((text, rule)),
                        Ok(None) => rules
                            .unused
                            .push(format!("{place}: the rule `{text}` is not used, as there is no such tool here")),
                        Err(fault) => if holds_back { &mut rules.doubts } else { &mut rules.faults }
                            .push(format!("{place}: {fault}")),
                    }
                }
            }
        }
        rules
    }

    /// The ask and deny rules that consist of a bare name which matches no tool.
    pub fn about_no_tool(&self, is_a_tool: impl Fn(&str) -> bool) -> impl Iterator<Item = &str> {
        let is_unknown = move |text: &str, rule: &Rule| {
            matches!(rule, Rule::Tools(names) if *names == [text.to_lowercase()])
                && !text.contains('*')
                && !is_a_tool(text)
                && !is_a_tool(&text.to_lowercase())
        };
        self.deny.iter().chain(&self.ask).filter(move |(text, rule)| is_unknown(text, rule)).map(|(text, _)| &**text)
    }

    /// The first deny rule that matches the call.
    pub fn denying(&self, request: &Request<'_>) -> Option<&str> {
        self.deny.iter().find(|(_, rule)| request.meets(rule)).map(|(text, _)| &**text)
    }

    /// The first ask rule that matches the call.
    pub fn asking(&self, request: &Request<'_>) -> Option<&str> {
        self.ask.iter().find(|(_, rule)| request.meets(rule)).map(|(text, _)| &**text)
    }

    /// Whether a search that began at `start` must leave out `file`.
    /// A rule that also covers `start` does not count, since the user has already approved the search.
    pub fn hide(&self, file: &Path, start: &Path) -> bool {
        let covers = |rule: &Rule, path| matches!(rule, Rule::Read(paths) if paths.cover(path, true));
        self.deny.iter().chain(&self.ask).any(|(_, rule)| covers(rule, file) && !covers(rule, start))
    }

    /// Whether allow rules cover everything that the call needs approval for.
    pub fn allow(&self, request: &Request<'_>) -> bool {
        let (context, rules) = (request.context, || self.allow.iter().map(|(_, rule)| rule));
        let is_allowed = |access: &Access| match access {
            Access::Read(path) => rules().any(|rule| match rule {
                Rule::Read(paths) => paths.cover(path, false),
                Rule::Edit(paths) => paths.cover(path, false) && !request.changes().is_empty(),
                _ => false,
            }),
            Access::Write(path) | Access::Delete(path) => rules().any(|rule| {
                let Rule::Edit(paths) = rule else { return false };
                let inside = path.strip_prefix(context.project_root());
                // A bare `edit` covers only the project. A guarded path must be named, not matched by a wildcard.
                (inside.is_ok() || paths.written != "//**")
                    && paths.cover(path, false)
                    && guarded_parts(inside.unwrap_or(path)).all(|part| paths.written.contains(part))
            }),
            Access::Shell { command, cwd } => {
                self.allowed_commands().allow(&Line::parse(command, cwd), context.project_root())
            }
            _ => false,
        };
        rules().any(|rule| rule.covers_tool(request.tool, request.of_server))
            || request.private_reads().iter().chain(&request.changes()).all(is_allowed)
    }

    fn allowed_commands(&self) -> Patterns {
        self.allow
            .iter()
            .filter_map(|(_, rule)| if let Rule::Shell(pattern) = rule { Some(pattern.clone()) } else { None })
            .collect()
    }

    /// The rules to save if the user answers "always" for this call.
    pub fn offer(&self, request: &Request<'_>) -> Vec<String> {
        match &request.accesses[..] {
            [Access::Shell { command, cwd }] => {
                self.allowed_commands().offer(&Line::parse(command, cwd), request.context.project_root())
            }
            _ => Vec::new(),
        }
    }
}
