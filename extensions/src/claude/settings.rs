//! Reading the supported parts of `.claude/settings.json` and `settings.local.json`.

use std::path::PathBuf;
use std::time::Duration;

use hookpoint::Plugins;
use hookpoint_agent::{Permissions, ToolContext, read_text};
use regex_lite::Regex;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::gated_file::GatedFile;
use crate::permissions::sources::list_named;

/// The events that Hookpoint has a point for, each with the default timeout of its hooks in seconds.
const EVENTS: &[(&str, f64)] = &[
    ("Notification", 600.0),
    ("PermissionRequest", 600.0),
    ("PostToolUse", 600.0),
    ("PostToolUseFailure", 600.0),
    ("PreCompact", 600.0),
    ("PreToolUse", 600.0),
    ("SessionEnd", 1.5),
    ("SessionStart", 600.0),
    ("Stop", 600.0),
    ("SubagentStart", 600.0),
    ("SubagentStop", 600.0),
    ("UserPromptSubmit", 30.0),
];

#[allow(dead_code)]
pub struct File {
    pub path: PathBuf,
    /// The folder that holds the file's `.claude/`. Its hooks run there, and its rules' `/x` starts there.
    pub folder: PathBuf,
    /// The project's files that its hooks name, resolved. Trust covers them, and no wildcard allows editing them.
    pub scripts: Vec<PathBuf>,
    /// The error message includes the file's path.
    pub content: Result<Content, String>,
    pub is_trusted: bool,
    /// Whether the file has changed since the user trusted it, so that hooks which may have refused calls no longer
    /// run.
    pub has_lost_guards: bool,
}

#[derive(Default)]
#[allow(dead_code)]
pub struct Content {
    /// `sandbox.enabled`
    pub wants_sandbox: bool,
    /// `permissions.disableBypassPermissionsMode`
    pub forbids_bypass: bool,
    pub permissions: Permissions,
    pub hooks: Vec<Hook>,
    /// The fields and events that have no effect here.
    pub unused: Vec<String>,
}

#[derive(Clone)]
pub struct Hook {
    pub event: &'static str,
    matcher: Option<Regex>,
    /// A permission rule. The hook runs only for calls that match the rule.
    pub condition: Option<String>,
    /// The program and its arguments.
    pub words: Vec<String>,
    pub timeout: Duration,
    pub is_async: bool,
}

#[derive(Deserialize)]
struct Group {
    matcher: Option<String>,
    hooks: Vec<Entry>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(rename = "type")]
    kind: String,
    command: Option<String>,
    args: Option<Vec<String>>,
    timeout: Option<f64>,
    #[serde(rename = "if")]
    condition: Option<String>,
    #[serde(default, rename = "async")]
    is_async: bool,
    #[serde(flatten)]
    others: Map<String, Value>,
}

/// Every path whose change can change what [`files`] returns, whether it exists or not, besides [`File::scripts`].
#[allow(dead_code)]
pub fn watched(context: &ToolContext) -> Vec<PathBuf> {
    let folders = context.claude_dirs().into_iter().flatten();
    folders.flat_map(|folder| ["settings.json", "settings.local.json"].map(|name| folder.join(name))).collect()
}

/// Reads the settings files that exist. The user's file comes first.
pub fn files(context: &ToolContext, plugins: Option<&Plugins>) -> Vec<File> {
    let [users, projects] = context.claude_dirs();
    let users = users.map(|folder| folder.join("settings.json")).and_then(|path| {
        let text = read_text(&path).map_err(|error| error.to_string()).transpose()?;
        Some(GatedFile { path, text, is_trusted: true, has_changed: false })
    });
    let projects = projects.iter().flat_map(|folder| {
        ["settings.json", "settings.local.json"]
            .map(|name| GatedFile::read(context, plugins, &format!(".claude/{name}"), folder.join(name)))
    });
    let parse = |GatedFile { path, text, is_trusted, has_changed }| {
        let content =
            text.and_then(|text| Content::parse(&text).map_err(|cause| format!("{}: {cause}", path.display())));
        // Claude Code rewrites `settings.local.json` whenever the user answers "always", and that file seldom has
        // hooks. So a change to it counts only if it has some.
        let may_guard =
            path.ends_with("settings.json") || content.as_ref().is_ok_and(|content| !content.hooks.is_empty());
        let folder = context.project_root().to_owned();
        File { has_lost_guards: has_changed && may_guard, folder, scripts: Vec::new(), path, content, is_trusted }
    };
    users.into_iter().chain(projects.flatten()).map(parse).collect()
}

impl Content {
    fn parse(text: &str) -> Result<Self, String> {
        let (mut content, mut is_disabled) = (Self::default(), false);
        for (field, value) in hookpoint_agent::__private::json5_fields(text)? {
            match (&*field.to_lowercase(), value) {
                ("$schema", _) | (_, Value::Null) => {}
                ("disableallhooks", value) => is_disabled = value == true,
                ("hooks", Value::Object(events)) => {
                    events.into_iter().try_for_each(|(event, groups)| content.add_event(&event, groups))?
                }
                ("permissions", Value::Object(lists)) => {
                    for (name, rules) in lists {
                        match list_named(&mut content.permissions, &name) {
                            Some(list) => list.extend(
                                Option::<Vec<String>>::deserialize(rules)
                                    .map_err(|_| format!("`permissions.{name}` must be a list of rules"))?
                                    .unwrap_or_default(),
                            ),
                            None => content.unused.push(format!("permissions.{name}")),
                        }
                    }
                }
                ("hooks" | "permissions", _) => return Err(format!("`{field}` must be an object")),
                _ => content.unused.push(field),
            }
        }
        content.hooks.retain(|_| !is_disabled);
        Ok(content)
    }

    fn add_event(&mut self, name: &str, groups: Value) -> Result<(), String> {
        let Some(&(event, usual_seconds)) = EVENTS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) else {
            self.unused.push(format!("hooks.{name}"));
            return Ok(());
        };
        let fault = |cause: &dyn std::fmt::Display| format!("`hooks.{name}`: {cause}");
        for Group { matcher, hooks, others } in Vec::deserialize(groups).map_err(|error| fault(&error))? {
            let matcher = matcher
                .as_deref()
                .map(str::trim)
                .filter(|it| !matches!(*it, "" | "*"))
                .map(pattern)
                .transpose()
                .map_err(|error| fault(&error))?;
            self.unused.extend(others.keys().map(|field| format!("hooks.{name}: {field}")));
            for Entry { kind, command, args, timeout, condition, is_async, others } in hooks {
                if kind != "command" {
                    self.unused.push(format!("hooks.{name}: type {kind}"));
                    continue;
                }
                self.unused.extend(others.keys().map(|field| format!("hooks.{name}: {field}")));
                let command = command.ok_or_else(|| fault(&"a hook has no `command`"))?;
                let words = args.map_or_else(
                    || vec!["bash".to_owned(), "-c".to_owned(), command.clone()],
                    |args| [vec![command.clone()], args].concat(),
                );
                let timeout = Duration::try_from_secs_f64(timeout.unwrap_or(usual_seconds))
                    .map_err(|_| fault(&"`timeout` must be a number of seconds"))?;
                self.hooks.push(Hook { event, matcher: matcher.clone(), condition, words, timeout, is_async });
            }
        }
        Ok(())
    }
}

/// Compiles a matcher. Plain names joined by `|` or `,` must match exactly.
/// Anything else is an unanchored regular expression.
fn pattern(matcher: &str) -> Result<Regex, regex_lite::Error> {
    let is_names = matcher.chars().all(|c| c.is_ascii_alphanumeric() || "_-|, ".contains(c));
    Regex::new(&if is_names {
        format!("^(?:{})$", matcher.replace(' ', "").replace(',', "|"))
    } else {
        matcher.to_owned()
    })
}

impl Hook {
    pub fn takes(&self, subject: &str) -> bool {
        // Claude Code has renamed its `Task` tool to `Agent`, and accepts either name.
        let names = [subject, if subject == "Task" { "Agent" } else { subject }];
        self.matcher.as_ref().is_none_or(|matcher| names.iter().any(|name| matcher.is_match(name)))
    }

    pub fn shown(&self) -> String {
        self.words.join(" ").trim_start_matches("bash -c ").to_owned()
    }
}
