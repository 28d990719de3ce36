//! The agents that a user can choose from: built-in ones, the user's and the project's.

mod claude;
mod file;
mod of_session;
mod spec;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use file::{AgentFile, Origin};
pub use spec::AgentSpec;

use crate::config::read_text;
use crate::tool::ToolContext;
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
#[doc(hidden)]
#[linkme::distributed_slice]
pub static LINKED_AGENTS: [(&str, &str)];

/// Every agent, by name. Where names clash, the project's agent overrides the user's, which overrides a built-in one.
#[derive(Debug, Clone)]
pub struct Roster {
    /// A faulty agent keeps its entry, so that a more permissive agent of the same name is never used in its place.
    agents: BTreeMap<String, Result<AgentSpec, String>>,
    faults: Vec<String>,
    /// The first fault that kept an agent's name from being read. That agent may be the one that is asked for.
    hiding_fault: Option<String>,
}

impl Roster {
    /// Reads `agents/*.json` in the user's folder and the project's, and Claude Code's `.claude/agents/`. A faulty file
    /// does not affect the others.
    pub fn load(context: &ToolContext) -> Self {
        let mut roster = Self { agents: BTreeMap::new(), faults: Vec::new(), hiding_fault: None };
        // Claude Code's agents are loaded first, so that any of ours with the same name overrides them.
        for (folder, is_users) in context.claude_dirs().into_iter().zip([true, false]) {
            let paths = folder
                .iter()
                .flat_map(|folder| roster.markdown_files(context, &folder.join("agents"), 3))
                .collect::<Vec<_>>();
            roster.add_tier(paths.iter().filter_map(|path| {
                match if is_users { read_text(path) } else { context.read_config(path) } {
                    Ok(text) => claude::parse(&text?, path),
                    Err(error) => Some(AgentFile::unreadable(path, error.to_string())),
                }
            }));
        }
        roster.agents.insert(AgentSpec::DEFAULT_NAME.to_owned(), Ok(AgentSpec::default()));
        roster
            .add_tier(LINKED_AGENTS.iter().map(|(source, text)| file::parse(text, Path::new(source), Origin::Linked)));

        for folder in context.config_dirs() {
            let origin = if context.user_dir() == Some(&folder) { Origin::User } else { Origin::Project };
            let mut paths = roster.list(context, &folder.join("agents"));
            paths.retain(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json")));
            roster.add_tier(paths.iter().filter_map(|path| match context.read_config(path) {
                Ok(text) => Some(file::parse(&text?, path, origin)),
                Err(error) => Some(AgentFile::unreadable(path, error.to_string())),
            }));
        }
        roster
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

    fn add_tier(&mut self, files: impl Iterator<Item = AgentFile>) {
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
