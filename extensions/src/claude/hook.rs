//! One of Claude Code's hooks: when it runs, and what its failure means.

use std::time::Duration;

use regress::Regex;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::content::Content;
use super::misspelt;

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
/// Events that can block a command or a turn in Claude Code, and that Hookpoint lacks.
const MISSING_BLOCKERS: [&str; 2] = ["PostToolBatch", "UserPromptExpansion"];
/// Fields that change nothing that Hookpoint does or shows.
const IDLE_FIELDS: [&str; 3] = ["description", "once", "statusMessage"];
const LONGEST_MATCHER: usize = 1_000;

pub struct Hook {
    pub event: &'static str,
    matcher: Matcher,
    /// A permission rule. The hook runs only for calls that match the rule.
    pub condition: Option<String>,
    pub action: Action,
    pub timeout: Duration,
    pub is_async: bool,
    pub on_failure: Option<OnFailure>,
}

#[derive(PartialEq)]
pub enum Action {
    /// The program and its arguments.
    Run(Vec<String>),
    /// Why the hook cannot run here.
    Unable(String),
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    Block,
    Continue,
}

#[derive(Clone)]
enum Matcher {
    All,
    Names(Vec<String>),
    /// An unanchored regular expression in JavaScript's syntax, and whether it says what must not match.
    Pattern {
        regex: Regex,
        excludes: bool,
    },
}

#[derive(Deserialize)]
struct Group {
    matcher: Option<String>,
    hooks: Vec<Entry>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    #[serde(rename = "type")]
    kind: String,
    command: Option<String>,
    args: Option<Vec<String>>,
    shell: Option<String>,
    timeout: Option<f64>,
    #[serde(rename = "if")]
    condition: Option<String>,
    #[serde(default, rename = "async")]
    is_async: bool,
    #[serde(default)]
    async_rewake: bool,
    on_failure: Option<OnFailure>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

/// The event that `name` means, with its default timeout. A guard's event may be slightly misspelt.
fn event_named(name: &str) -> Option<(&'static str, f64)> {
    let given = name.replace(['_', '-'], "").to_lowercase();
    let is_meant = |known: &str| {
        let most_slips = if is_of_guards(known) { 2 } else { 0 };
        let known = known.to_lowercase();
        given.len().abs_diff(known.len()) <= most_slips && strsim::damerau_levenshtein(&given, &known) <= most_slips
    };
    EVENTS.iter().copied().find(|(known, _)| is_meant(known))
}

pub(super) fn is_of_guards(event: &str) -> bool {
    matches!(event, "PreToolUse" | "PermissionRequest" | "UserPromptSubmit")
}

/// Adds the hooks of the event `name` to `content`.
pub(super) fn read_event(name: &str, groups: Value, content: &mut Content) -> Result<(), String> {
    let known = event_named(name);
    let Some((event, usual_seconds)) = known.or_else(|| event_named(misspelt::event(name)?)) else {
        match MISSING_BLOCKERS.contains(&name) && groups != Value::Array(Vec::new()) {
            true => content.faults.push(format!("`hooks.{name}`: there is no such event here, so they do not run")),
            false => content.unused.push(format!("hooks.{name}")),
        }
        return Ok(());
    };
    let fault = |cause: &dyn std::fmt::Display| format!("`hooks.{name}`: {cause}");
    let unused = |fields: &Map<String, Value>| {
        let fields = fields.keys().filter(|field| !IDLE_FIELDS.contains(&field.as_str()));
        Vec::from_iter(fields.map(|field| format!("hooks.{name}: {field}")))
    };
    for group in Vec::<Group>::deserialize(groups).map_err(|error| fault(&error))? {
        content.unused.extend(unused(&group.others));
        let written = group.matcher.as_deref().unwrap_or_default().trim();
        // People write a rule as a matcher. As a regular expression it would match no tool, and so guard nothing.
        let rule = Some(written).filter(|it| it.starts_with("Bash(") && !it.contains('|') && *it != "Bash(.*)");
        let matcher = Matcher::parse(rule.map_or(written, |_| "Bash"));
        // Each matcher comes with the reason why its hooks cannot run, if there is one.
        let mut matchers = Vec::new();
        match matcher {
            Err(cause) => matchers.push((Matcher::All, Some(cause))),
            Ok(matcher) => {
                let meant = misspelt::tools(written, |names| matcher.takes(names));
                let cause = known.is_none().then(|| format!("there is no event `{name}`; it may mean `{event}`"));
                matchers.push((matcher, cause));
                if matches!(event, "PreToolUse" | "PermissionRequest") && !meant.is_empty() {
                    let cause =
                        format!("the matcher `{written}` misses `{}`, which it may mean", meant.join("` and `"));
                    matchers.push((Matcher::Names(meant), Some(cause)));
                }
            }
        }
        for (entry, (matcher, cause)) in group.hooks.iter().flat_map(|it| std::iter::repeat(it).zip(&matchers)) {
            let timeout = Duration::try_from_secs_f64(entry.timeout.unwrap_or(usual_seconds));
            let hook = Hook {
                event,
                matcher: matcher.clone(),
                condition: entry.condition.clone().or(rule.map(str::to_owned)),
                action: cause.clone().map_or_else(|| entry.action(), Action::Unable),
                timeout: timeout.map_err(|_| fault(&"`timeout` must be a number of seconds"))?,
                is_async: entry.is_async || entry.async_rewake,
                on_failure: entry.on_failure,
            };
            match &hook.action {
                Action::Unable(cause) if !hook.can_block() || hook.on_failure == Some(OnFailure::Continue) => {
                    content.unused.push(format!("hooks.{name}: {cause}"));
                }
                Action::Unable(_) => content.hooks.push(hook),
                Action::Run(_) => {
                    content.unused.extend(unused(&entry.others));
                    content.hooks.push(hook);
                }
            }
        }
    }
    Ok(())
}

impl Entry {
    fn action(&self) -> Action {
        match (&self.command, &self.args, self.shell.as_deref()) {
            _ if self.kind != "command" => Action::Unable(format!("a hook of the type {} cannot run here", self.kind)),
            (None, ..) => Action::Unable("a hook has no `command`".to_owned()),
            (Some(program), Some(args), _) => Action::Run([std::slice::from_ref(program), args].concat()),
            (Some(line), None, None | Some("bash")) => Action::Run(["bash", "-c", line].map(str::to_owned).into()),
            (_, None, Some(shell)) => Action::Unable(format!("a hook for the shell {shell} cannot run here")),
        }
    }
}

impl Matcher {
    /// Plain names joined by `|` or `,` must match exactly. Anything else is a regular expression.
    fn parse(written: &str) -> Result<Self, String> {
        if matches!(written, "" | "*") {
            return Ok(Self::All);
        }
        if written.chars().all(|c| c.is_ascii_alphanumeric() || "_-|, ".contains(c)) {
            return Ok(Self::Names(written.split(['|', ',']).map(|name| name.trim().to_owned()).collect()));
        }
        if written.len() > LONGEST_MATCHER {
            return Err(format!("a matcher is longer than {LONGEST_MATCHER} bytes"));
        }
        let regex = Regex::new(written).map_err(|error| format!("the matcher `{written}` is invalid ({error})"))?;
        Ok(Self::Pattern { regex, excludes: written.contains("?!") || written.contains("?<!") })
    }

    fn takes(&self, names: &[&str]) -> bool {
        match self {
            _ if names.is_empty() => true,
            Self::All => true,
            Self::Names(listed) => listed.iter().any(|it| names.iter().any(|name| name.eq_ignore_ascii_case(it))),
            // Under another name, a tool would get past a pattern that leaves it out.
            Self::Pattern { regex, excludes: true } => regex.find(names[0]).is_some(),
            Self::Pattern { regex, excludes: false } => names.iter().any(|name| regex.find(name).is_some()),
        }
    }
}

impl Hook {
    /// Whether the matcher accepts a subject. `names` has Claude Code's name for it, and then any others.
    pub fn takes(&self, names: &[&str]) -> bool {
        self.matcher.takes(names)
    }

    /// Whether the hook's answer can hold anything back.
    pub fn can_block(&self) -> bool {
        !self.is_async && !matches!(self.event, "SessionStart" | "SessionEnd" | "SubagentStart" | "Notification")
    }

    /// A guard that cannot judge refuses, unless its author has said otherwise.
    pub fn blocks_on_failure(&self) -> bool {
        let is_guard = is_of_guards(self.event);
        // To block at these events is to go on working, which would not mend the hook.
        let can_refuse = self.can_block() && !matches!(self.event, "Stop" | "SubagentStop");
        can_refuse && self.on_failure.map_or(is_guard, |choice| choice == OnFailure::Block)
    }

    pub fn shown(&self) -> String {
        match &self.action {
            Action::Run(words) => {
                format!("{} hook `{:.60}`", self.event, words.join(" ").trim_start_matches("bash -c "))
            }
            Action::Unable(_) => format!("{} hook", self.event),
        }
    }
}
