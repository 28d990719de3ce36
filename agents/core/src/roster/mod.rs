//! The agents that a user can choose from: built-in ones, the user's and the project's.

mod claude;
mod claude_tools;
mod file;
mod limits;
mod of_session;
mod spec;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use file::{AgentFile, Origin};
use hookpoint::Plugins;
pub use limits::ToolLimits;
pub use spec::AgentSpec;

use crate::config::read_text;
use crate::tool::ToolContext;
use crate::tool::config_files::claude_dirs;
use crate::types::{Error, suggestion};

/// Adds a built-in agent, given as the text of an agent file, to any binary that names its crate.
///
/// ```
/// use hookpoint_agent::{Roster, ToolContext, register_agent};
///
/// register_agent!(r#"{ name: "poet", description: "Writes verse", system_prompt: "Rhyme.", tools: [] }"#);
///
/// assert_eq!(Roster::load(&ToolContext::new(".")?).get("poet")?.system_prompt, "Rhyme.");
/// # Ok::<(), hookpoint_agent::Error>(())
/// ```
#[macro_export]
macro_rules! register_agent {
    ($json:expr) => {
        const _: () = {
            #[$crate::__private::linkme::distributed_slice($crate::__private::LINKED_AGENTS)]
            #[linkme(crate = $crate::__private::linkme)]
            static __AGENT: (&str, &str) = (::core::file!(), $json);
        };
    };
}

/// The source file and the text of each agent that was given to `register_agent!`.
#[linkme::distributed_slice]
pub static LINKED_AGENTS: [(&str, &str)];

/// Every agent, by name. Where names clash, the project's agent overrides the user's, which overrides a built-in one.
/// A project's file needs the user's trust to override either.
#[derive(Debug, Clone)]
pub struct Roster {
    /// A faulty agent keeps its entry, so that a more permissive agent of the same name is never used in its place.
    agents: BTreeMap<String, Result<AgentSpec, String>>,
    faults: Vec<String>,
    /// The names of the built-in agents and the user's.
    reserved: BTreeSet<String>,
    /// The project's files that take a reserved name, by the name under which they are trusted.
    gated_files: BTreeMap<String, PathBuf>,
    /// The first fault that kept an agent's name from being read. That agent may be the one that is asked for.
    hiding_fault: Option<String>,
}

/// Given the name and the path of a file that needs trust, returns its text if it is trusted.
///
/// A file that has changed since it was trusted is an error, since the agent that it replaced may be allowed more.
type Gate<'a> = &'a dyn Fn(&str, &Path) -> Result<Option<String>, String>;

/// The agent is chosen before the plugins are loaded, so this asks the trust store by itself.
fn trusted_text(context: &ToolContext, name: &str, path: &Path) -> Result<Option<String>, String> {
    let Some(user_dir) = context.user_dir() else { return Ok(None) };
    let builder = Plugins::builder().user_dir(user_dir).project_dir(context.project_root().join(".hookpoint"));
    let plugins = builder.gated_file_at(name, path).dormant().load().map_err(|error| error.to_string())?;
    match plugins.trusted_file(name) {
        Some(bytes) => Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n"))),
        None if plugins.last_trusted_file(name).is_none() => Ok(None),
        None => Err(format!(
            "{}: it has changed since it was trusted. Run `hookpoint plugins trust {name}`, or revoke it",
            path.display()
        )),
    }
}

impl Roster {
    /// Reads `agents/*.json` in the user's folder and the project's, and Claude Code's `.claude/agents/`. A faulty file
    /// does not affect the others.
    pub fn load(context: &ToolContext) -> Self {
        Self::read(context, &|name, path| trusted_text(context, name, path))
    }

    /// The project's agent files that need trust, by the name under which they are trusted.
    pub(crate) fn gated_files(context: &ToolContext) -> BTreeMap<String, PathBuf> {
        Self::read(context, &|_, _| Ok(None)).gated_files
    }

    fn read(context: &ToolContext, gate: Gate<'_>) -> Self {
        let mut roster = Self {
            agents: BTreeMap::new(),
            faults: Vec::new(),
            reserved: BTreeSet::new(),
            gated_files: BTreeMap::new(),
            hiding_fault: None,
        };
        // Claude Code's agents are loaded first, so that any of ours with the same name overrides them.
        for (folder, origin) in claude_dirs(context).into_iter().zip([Origin::User, Origin::Project]) {
            let paths = folder.map(|folder| roster.markdown_files(context, &folder.join("agents"), 3));
            roster.add_files(context, gate, &paths.unwrap_or_default(), origin, claude::parse);
        }
        roster.agents.insert(AgentSpec::DEFAULT_NAME.to_owned(), Ok(AgentSpec::default()));
        roster.reserved.insert(AgentSpec::DEFAULT_NAME.to_owned());
        let linked = LINKED_AGENTS.iter().map(|(source, text)| file::parse(text, Path::new(source), Origin::Linked));
        roster.add_tier(linked.collect(), Origin::Linked);

        for folder in context.config_dirs() {
            let origin = if context.user_dir() == Some(&folder) { Origin::User } else { Origin::Project };
            let mut paths = roster.list(context, &folder.join("agents"));
            paths.retain(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json")));
            roster.add_files(context, gate, &paths, origin, |text, path| Some(file::parse(text, path, origin)));
        }
        roster
    }

    fn add_files(
        &mut self,
        context: &ToolContext,
        gate: Gate<'_>,
        paths: &[PathBuf],
        origin: Origin,
        parse: impl Fn(&str, &Path) -> Option<AgentFile>,
    ) {
        let mut files = Vec::new();
        for path in paths {
            let file = match if origin == Origin::User { read_text(path) } else { context.read_config(path) } {
                Ok(text) => text.and_then(|text| parse(&text, path)),
                Err(error) => Some(AgentFile::unreadable(path, error.to_string())),
            };
            let takes_a_name =
                |file: &AgentFile| file.spec.is_ok() && self.reserved.contains(&file.name.to_lowercase());
            if origin == Origin::Project && file.as_ref().is_some_and(takes_a_name) {
                let name = path.strip_prefix(context.project_root()).unwrap_or(path).to_string_lossy().into_owned();
                files.extend(match gate(&name, path) {
                    Ok(text) => text.and_then(|text| parse(&text, path)),
                    Err(fault) => file.map(|file| AgentFile { spec: Err(fault), ..file }),
                });
                self.gated_files.insert(name, path.clone());
            } else {
                files.extend(file);
            }
        }
        self.add_tier(files, origin);
    }

    fn list(&mut self, context: &ToolContext, folder: &Path) -> Vec<PathBuf> {
        context.list_config(folder).unwrap_or_else(|error| {
            self.faults.push(error.to_string());
            self.hiding_fault.get_or_insert(error.to_string());
            Vec::new()
        })
    }

    fn markdown_files(&mut self, context: &ToolContext, folder: &Path, levels: u8) -> Vec<PathBuf> {
        let files = self.list(context, folder).into_iter().flat_map(|path| {
            match levels > 1 && path.is_dir() && !path.is_symlink() {
                true => self.markdown_files(context, &path, levels - 1),
                false => Vec::from_iter(
                    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md")).then_some(path.clone()),
                ),
            }
        });
        files.collect()
    }

    fn add_tier(&mut self, files: Vec<AgentFile>, origin: Origin) {
        let mut tier = BTreeMap::<String, Result<AgentSpec, String>>::new();
        for AgentFile { name, is_name_a_guess, spec: mut agent } in files {
            if is_name_a_guess && let Err(fault) = &agent {
                self.hiding_fault.get_or_insert(fault.clone());
            }
            if let (Some(Ok(first)), Ok(second)) = (tier.get(&name.to_lowercase()), &agent) {
                agent = Err(format!("{}: `name`: {} is called `{name}` too", second.source, first.source));
            }
            self.faults.extend(agent.as_ref().err().cloned());
            let slot = tier.entry(name.to_lowercase()).or_insert_with(|| agent.clone());
            if agent.is_err() {
                *slot = agent;
            }
        }
        if origin != Origin::Project {
            self.reserved.extend(tier.keys().cloned());
        }
        self.agents.extend(tier);
    }

    /// The agent called `name`, in any letter case.
    pub fn get(&self, name: &str) -> Result<&AgentSpec, Error> {
        match self.agents.get(&name.trim().to_lowercase()) {
            Some(agent) => agent.as_ref().map_err(|fault| Error::Config(fault.clone())),
            None => {
                let hint = suggestion(name, self.agents().map(|agent| &agent.name));
                let cause = self.hiding_fault.as_ref().map(|fault| format!("{fault}. That may be why "));
                Err(Error::Config(format!("{}there is no agent `{name}`{hint}", cause.unwrap_or_default())))
            }
        }
    }

    /// The usable agents, sorted by name.
    pub fn agents(&self) -> impl Iterator<Item = &AgentSpec> {
        self.agents.values().flatten()
    }

    /// A message for each unusable file. Each message names the file and the field.
    pub fn faults(&self) -> &[String] {
        &self.faults
    }
}
