//! `AGENTS.md`, `CLAUDE.md` and `.claude/rules/`: finding them, and reading them with the files that they import.

mod imports;
pub mod nested;
mod rules_folder;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use hookpoint_agent::files::{claude_dirs, is_home, read_text};
use hookpoint_agent::{Agent, Error, ToolContext};
use serde_json::json;

use self::rules_folder::Scope;
use crate::{prompts, user_files};

/// A file of instructions that exists.
#[derive(Clone)]
pub struct File {
    pub path: PathBuf,
    /// Whether the file is the user's own, and so may link to and import files anywhere.
    is_users: bool,
    /// For a file in `.claude/rules/`, the folder in which the patterns of its `paths` start.
    rule_base: Option<PathBuf>,
}

/// The files that apply wherever the model works, from the most general to the most specific.
pub fn files(context: &ToolContext) -> Vec<File> {
    let mut files = Vec::new();
    if let Some(folder) = &claude_dirs(context)[0] {
        files.extend(in_claude_dir(context, folder, context.project_root(), true));
    }
    for folder in context.config_dirs() {
        files.extend(named_in(&folder, context.user_dir() == Some(&folder)));
    }
    let in_project = context.working_dir().ancestors().take_while(|folder| folder.starts_with(context.project_root()));
    for folder in Vec::from_iter(in_project).into_iter().rev() {
        files.extend(of_folder(context, folder));
    }
    files
}

/// The files of one of the project's folders.
fn of_folder(context: &ToolContext, folder: &Path) -> Vec<File> {
    if context.user_dir() == Some(folder) {
        return Vec::new();
    }
    let mut files = named_in(folder, false);
    if !is_home(folder) {
        files.extend(in_claude_dir(context, &folder.join(".claude"), folder, false));
    }
    let local = Some(folder.join("CLAUDE.local.md")).filter(|path| path.exists());
    files.extend(local.map(|path| File { path, is_users: false, rule_base: None }));
    files
}

fn named_in(folder: &Path, is_users: bool) -> Vec<File> {
    let agents = user_files::find(folder, "AGENTS").or_else(|| user_files::find(folder, "AGENT"));
    let paths = agents.into_iter().chain(user_files::find(folder, "CLAUDE"));
    paths.map(|path| File { path, is_users, rule_base: None }).collect()
}

fn in_claude_dir(context: &ToolContext, folder: &Path, base: &Path, is_users: bool) -> Vec<File> {
    let mut files =
        Vec::from_iter(user_files::find(folder, "CLAUDE").map(|path| File { path, is_users, rule_base: None }));
    let rules = rules_folder::list(context, &folder.join("rules"), is_users);
    files.extend(rules.into_iter().map(|path| File { path, is_users, rule_base: Some(base.to_owned()) }));
    files
}

/// The text of one file, for the model.
pub struct Section {
    pub path: PathBuf,
    pub text: String,
}

impl Section {
    pub fn render(&self, agent: &Agent) -> Result<String, Error> {
        let mut rules = self.text.clone();
        agent.tool_context().secrets().mask(&mut rules);
        prompts::RULES.render(agent, &json!({ "path": self.path.to_string_lossy(), "rules": rules }))
    }
}

/// Reads files and their imports, each at most once.
pub struct Reader<'a> {
    context: &'a ToolContext,
    /// The resolved paths of the files that have been taken.
    seen: HashSet<PathBuf>,
    imported_bytes: usize,
    pub sections: Vec<Section>,
    /// Why a rule or an import is left out.
    pub faults: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn new(context: &'a ToolContext) -> Self {
        Self { context, seen: HashSet::new(), imported_bytes: 0, sections: Vec::new(), faults: Vec::new() }
    }

    /// Takes `file`, unless it is a rule for certain paths and none of those is in `touched`.
    pub fn read(&mut self, file: &File, touched: &[PathBuf]) -> Result<(), Error> {
        let text = if file.is_users { read_text(&file.path) } else { user_files::read(self.context, &file.path) };
        let Some(base) = &file.rule_base else {
            self.take(&file.path, text?.unwrap_or_default(), file.is_users, 0);
            return Ok(());
        };
        // Rules are often links to a shared folder. One that is refused must not keep the agent from starting.
        match text
            .map_err(|error| error.to_string())
            .and_then(|text| Scope::split(&file.path, text.unwrap_or_default()))
        {
            Ok((scope, text)) if scope.applies(base, touched) => self.take(&file.path, text, file.is_users, 0),
            Ok(_) => {}
            Err(fault) => self.faults.push(fault),
        }
        Ok(())
    }

    fn take(&mut self, path: &Path, text: String, is_users: bool, hops: usize) {
        let text = text.trim();
        if !self.seen.insert(self.context.resolve(path)) || text.is_empty() {
            return;
        }
        // `CLAUDE.md` is often a copy of `AGENTS.md`.
        if !self.sections.iter().any(|section| section.text == text) {
            self.sections.push(Section { path: path.to_owned(), text: text.to_owned() });
        }
        self.follow_imports(path, text, is_users, hops);
    }
}
