//! Loading plugins, and `hookpoint plugins`.

use std::path::Path;

use hookpoint::Plugins;
use hookpoint::plugins::{Builder, PluginError, PluginInfo, Review, ReviewedFile, Status};
use hookpoint_agent::{Error, plugin_builder};
use serde_json::json;

use crate::terminal::{self, unambiguous};

pub const TRUST_PROMPT: &str = "Type trust to let these bytes run: ";
const MCP_FILE: &str = "mcp_servers.json";

#[derive(Debug, clap::Subcommand)]
pub enum PluginCommand {
    /// List the user's and this project's plugins
    List,
    /// Look at a project's plugin, and let exactly those files run
    Trust {
        /// The plugin's name
        name: String,
        /// Trust it without asking, if it has this digest
        #[arg(long, value_name = "SHA256")]
        digest: Option<String>,
    },
    /// Take trust in a project's plugin back
    Revoke {
        /// The plugin's name
        name: String,
    },
    /// Undo disable
    Enable {
        /// The plugin's name
        name: String,
    },
    /// Keep a plugin from loading
    Disable {
        /// The plugin's name
        name: String,
    },
    /// Write a first extension into a plugin of the user's
    New {
        /// The plugin's name
        name: String,
        /// A short name such as pre_tool_call, or a key such as Agent::run_tool, with /start or /end
        point: String,
    },
}

/// What to do about a plugin that is broken, or no longer what was trusted. It may have held a guard.
///
/// A run that goes on is still refused its tools, by the built-in guard `intact_plugins`.
#[derive(Clone, Copy, PartialEq)]
pub enum Broken {
    /// For a run that approves without asking, or that nobody watches.
    AlwaysRefuse,
    /// Refuses a load error, unless there is a user to see the warning.
    Refuse,
    Warn,
    /// The command reports it itself.
    Ignore,
}

fn builder(user_dir: &Path) -> Builder {
    plugin_builder(user_dir, Path::new(".")).on_notice(|notice| terminal::print_aside(&notice.to_string()))
}

pub fn config(error: PluginError) -> Error {
    Error::Config(error.to_string())
}

/// Also says on standard error what was skipped or shadows a builtin.
pub fn load(user_dir: &Path, broken: Broken) -> Result<Plugins, Error> {
    load_from(builder(user_dir), broken)
}

/// For a scheduler, whose tasks belong to many projects.
pub fn load_users_only(user_dir: &Path) -> Result<Plugins, Error> {
    load_from(builder(user_dir).project_dir(user_dir), Broken::AlwaysRefuse)
}

fn load_from(builder: Builder, broken: Broken) -> Result<Plugins, Error> {
    let plugins = builder.load().map_err(config)?;
    let listed = plugins.list();
    if broken != Broken::Ignore {
        let mut warnings = Vec::new();
        for fault in plugins.faults() {
            let plugin = listed.iter().find(|plugin| plugin.faults().contains(&fault));
            let is_load_error = plugin.is_some_and(|it| matches!(it.status(), Status::Broken | Status::Shadowed));
            let message = format!("{fault}. {}", plugin.map_or("Fix that file, or delete it".to_owned(), way_out));
            match broken {
                Broken::AlwaysRefuse => return Err(Error::Config(message)),
                Broken::Refuse if is_load_error && !terminal::is_attended() => return Err(Error::Config(message)),
                _ => warnings.push(format!("warning: {message}. Until then, no tool runs")),
            }
        }
        warnings.iter().for_each(|warning| terminal::print_aside(warning));
    }
    listed.iter().flat_map(remarks).for_each(|remark| terminal::print_aside(&remark));
    Ok(plugins)
}

/// Whether the user could trust it now, and it does not run until they do.
pub fn awaits_trust(plugin: &PluginInfo) -> bool {
    is_skipped(plugin) && plugin.digest().is_some() && plugin.warnings().is_empty()
}

fn is_skipped(plugin: &PluginInfo) -> bool {
    matches!(plugin.status(), Status::Untrusted | Status::Changed)
}

/// What the user can do about a plugin's fault.
fn way_out(plugin: &PluginInfo) -> String {
    let command = |action| format!("`hookpoint plugins {action} {}`", plugin.name());
    let (trust, revoke, disable) = (command("trust"), command("revoke"), command("disable"));
    match plugin.status() {
        Status::Changed if awaits_trust(plugin) => format!("Run {trust}, {revoke} or {disable}"),
        Status::Changed | Status::Missing => format!("Restore it, or run {revoke} or {disable}"),
        // `disable` would take the project's plugin of this name.
        Status::Shadowed => format!("Fix it in {}, or remove it", plugin.folder().display()),
        _ => format!("Fix it, or run {disable}"),
    }
}

/// What a user should know of a plugin, its faults aside.
fn remarks(plugin: &PluginInfo) -> Vec<String> {
    if !is_skipped(plugin) || !plugin.faults().is_empty() {
        return plugin.warnings().iter().map(|warning| format!("warning: {warning}")).collect();
    }
    let name = plugin.name();
    let reason = match awaits_trust(plugin) {
        true => format!("is {}; see `hookpoint plugins trust {name}`", plugin.status()),
        false => format!("cannot be trusted: {}", plugin.warnings().join("; ")),
    };
    vec![format!("skipped the project's plugin `{name}`, which {reason}")]
}

pub fn run(command: &PluginCommand, user_dir: &Path, json: bool) -> Result<(), Error> {
    let dormant = || builder(user_dir).dormant().load().map_err(config);
    let done = match command {
        PluginCommand::List => return list(&builder(user_dir).load().map_err(config)?.list(), json),
        PluginCommand::Trust { name, digest } => {
            trust(&dormant()?, name, digest.as_deref()).map(|()| format!("Trusted `{name}`."))?
        }
        PluginCommand::Revoke { name } => {
            dormant()?.revoke(name).map(|()| format!("Revoked `{name}`.")).map_err(config)?
        }
        PluginCommand::Enable { name } => {
            dormant()?.enable(name).map(|()| format!("Enabled `{name}`.")).map_err(config)?
        }
        PluginCommand::Disable { name } => {
            dormant()?.disable(name).map(|()| format!("Disabled `{name}`.")).map_err(config)?
        }
        PluginCommand::New { name, point } => {
            dormant()?.scaffold(name, &qualified(point)).map_err(config)?.display().to_string()
        }
    };
    terminal::print(&done)
}

/// `point` with the agent's crate in front, if it is a key without one.
fn qualified(point: &str) -> String {
    let (key, phase) = point.split_at(point.find('/').unwrap_or(point.len()));
    // `startup` is both, and alone means the short name.
    if point == "startup" { point.to_owned() } else { crate::points::qualified(key) + phase }
}

fn list(plugins: &[PluginInfo], json: bool) -> Result<(), Error> {
    if json {
        let row = |plugin: &PluginInfo| {
            json!({
                "name": plugin.name(),
                "tier": plugin.tier().to_string(),
                "status": plugin.status().to_string(),
                "digest": plugin.digest(),
                "faults": plugin.faults(),
                "warnings": plugin.warnings(),
            })
        };
        return terminal::print_json(&Vec::from_iter(plugins.iter().map(row)));
    }
    if plugins.is_empty() {
        return terminal::print("No plugins. Begin one with `hookpoint plugins new NAME POINT`.");
    }
    let cells = |plugin: &PluginInfo| {
        [
            unambiguous(plugin.name()),
            plugin.tier().to_string(),
            plugin.status().to_string(),
            plugin.digest().unwrap_or("-").to_owned(),
        ]
    };
    terminal::print(
        &(terminal::table(["NAME", "TIER", "STATUS", "DIGEST"], plugins.iter().map(cells)) + &notes(plugins)),
    )
}

/// Their faults and warnings, each after a line end.
pub fn notes(plugins: &[PluginInfo]) -> String {
    let notes = plugins.iter().flat_map(|plugin| plugin.faults().iter().chain(plugin.warnings()));
    notes.map(|note| format!("\n{}", unambiguous(note))).collect()
}

fn trust(plugins: &Plugins, name: &str, digest: Option<&str>) -> Result<(), Error> {
    let review = plugins.review(name).map_err(config)?;
    let refusal = match digest {
        Some(digest) if digest.trim().eq_ignore_ascii_case(review.digest()) => None,
        Some(_) => Some("its files do not have that digest".to_owned()),
        None if !terminal::is_attended() => Some(
            "there is no terminal to ask at. Read its files, then pass the `--digest` from `hookpoint plugins list`"
                .to_owned(),
        ),
        None => match terminal::ask(&terminal::masked(format!("{}\n{TRUST_PROMPT}", describe(&review)))) {
            Ok(answer) => (answer != "trust").then(|| "you did not type `trust`".to_owned()),
            Err(error) => Some(error.to_string()),
        },
    };
    match refusal {
        Some(reason) => Err(Error::Config(format!("`{name}` was not trusted: {reason}"))),
        None => plugins.trust(&review).map_err(config),
    }
}

/// What a user is to know before trusting.
pub fn describe(review: &Review) -> String {
    let section = |title: &str, lines: &[String]| match lines {
        [] => String::new(),
        _ => format!("\n{title}\n{}", String::from_iter(lines.iter().map(|line| format!("  {}\n", unambiguous(line))))),
    };
    let listed = |file: ReviewedFile<'_>| {
        format!(
            "{} ({} bytes{})",
            file.path(),
            file.bytes().len(),
            if file.is_executable() { ", executable" } else { "" }
        )
    };
    let mut hooks = review.hooks().to_vec();
    if review.files().any(|file| file.path().eq_ignore_ascii_case("register_callbacks.py")) {
        hooks.push("whatever register_callbacks.py registers when it runs".to_owned());
    }
    // This one file is all that there is to read, and it names the programs that would run.
    let servers = review.files().filter(|file| file.path() == MCP_FILE && review.name() == MCP_FILE);
    let servers = String::from_iter(servers.map(|file| encoding_rs::UTF_8.decode(file.bytes()).0));
    format!(
        "{}\nSHA-256 {}\n{}{}{}{}\nThis is no sandbox. Once trusted, it can do all that you can, and read your API keys.\n\
         Read its files first.",
        unambiguous(&review.folder().display().to_string()),
        review.digest(),
        section("Files", &Vec::from_iter(review.files().map(listed))),
        section("Text", &Vec::from_iter(servers.lines().map(str::to_owned))),
        section("Hooks", &hooks),
        section("Replaces", review.replaces()),
    )
}
