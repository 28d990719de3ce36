//! Instructions that apply only to a part of the project. The model gets them when it first works there.
//!
//! They come as a note, because a change to the system prompt would void the provider's cache.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use hookpoint_agent::{Access, Agent, Error, Session, ToolContext};
use uuid::Uuid;

use super::Reader;
use crate::user_files;

/// The session state key for the files that the model has been given, each with a hash of its text.
const TOLD_KEY: &str = "hookpoint_extensions.nested_instructions";
/// How many words of a command line are tried as paths.
const MOST_WORDS: usize = 50;

type Told = BTreeMap<String, String>;

/// Adds a note with the instructions for the places of `accesses`, unless the model has them already.
pub fn tell(agent: &mut Agent, accesses: &[Access]) -> Result<(), Error> {
    let context = agent.tool_context();
    let touched = paths_of(context, accesses);
    let is_further_in = |folder: &&Path| {
        let inside = folder.strip_prefix(context.project_root());
        // A dependency's instructions are for those who work on it.
        let is_own = inside.is_ok_and(|inside| !inside.iter().any(|name| name == "node_modules"));
        let in_user_dir = context.user_dir().is_some_and(|user_dir| folder.starts_with(user_dir));
        is_own && !in_user_dir && !context.working_dir().starts_with(folder) && folder.is_dir()
    };
    let folders = BTreeSet::from_iter(touched.iter().flat_map(|path| path.ancestors()).filter(is_further_in));
    let mut nested = Vec::from_iter(folders.into_iter().flat_map(|folder| super::of_folder(context, folder)));
    nested.retain(|file| !user_files::is_hidden(context, &context.resolve(&file.path)));
    let general = if touched.is_empty() { Vec::new() } else { super::files(context) };
    if nested.is_empty() && general.iter().all(|file| file.rule_base.is_none()) {
        return Ok(());
    }

    let mut reader = Reader::new(context);
    for file in &general {
        reader.read(file, &[])?;
    }
    let in_system_prompt = reader.sections.len();
    for file in general.iter().filter(|file| file.rule_base.is_some()).chain(&nested) {
        if let Err(error) = reader.read(file, &touched) {
            agent.log_fault(error.to_string());
        }
    }
    for fault in &reader.faults {
        agent.log_fault(fault);
    }

    let mut told: Told = agent.session().state(TOLD_KEY)?.unwrap_or_default();
    let mut news = Vec::new();
    for section in &reader.sections[in_system_prompt..] {
        let hash = Uuid::new_v5(&Uuid::NAMESPACE_OID, section.text.as_bytes()).to_string();
        if told.insert(section.path.to_string_lossy().into_owned(), hash.clone()) != Some(hash) {
            news.push(section.render(agent)?);
        }
    }
    if news.is_empty() {
        return Ok(());
    }
    agent.link().add_note(news.join("\n\n"))?;
    agent.session_mut().set_state(TOLD_KEY, &told)
}

/// Has the instructions given again, since a summary has replaced the notes that held them.
pub fn forget(session: &mut Session) -> Result<(), Error> {
    match session.state::<Told>(TOLD_KEY)? {
        Some(told) if !told.is_empty() => session.set_state(TOLD_KEY, &Told::new()),
        _ => Ok(()),
    }
}

fn paths_of(context: &ToolContext, accesses: &[Access]) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for access in accesses {
        match access {
            Access::Read(path) | Access::Write(path) | Access::Delete(path) => paths.push(path.clone()),
            Access::Shell { command, cwd } => {
                let words = command.split(|c: char| c.is_whitespace() || ";&|()<>=\"'".contains(c));
                let named = words.filter(|word| !word.is_empty()).take(MOST_WORDS).map(|word| cwd.join(word));
                paths.extend(named.filter(|path| path.exists()).map(|path| context.resolve(path)));
                paths.push(cwd.clone());
            }
            _ => {}
        }
    }
    paths.retain(|path| path.starts_with(context.project_root()));
    paths
}
