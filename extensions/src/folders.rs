//! Searching the user's and the project's folders for skills or commands.

use std::collections::{BTreeMap, HashSet};
use std::env;
use std::path::{Path, PathBuf};

use hookpoint_agent::ToolContext;
use hookpoint_agent::files::{Document, claude_dirs, is_home, read_text};

use crate::claude;

const DEEPEST: usize = 6;
const MOST_FOLDERS: usize = 20_000;
/// Lower-case name prefixes of entries that often lie beside skills and commands. They are not reported as strays.
const BYSTANDERS: &[&str] =
    &["_", "readme", "licen", "changelog", "contributing", "notice", "agents.md", "claude.md", "node_modules"];

/// A folder that is searched.
pub struct Root {
    pub path: PathBuf,
    /// Whether the folder belongs to the user, and so may hold links to anywhere.
    pub is_users: bool,
}

impl Root {
    /// Lists the folders called `name` to search. If two items have the same name, the one in the later folder wins.
    pub fn all(context: &ToolContext, name: &str) -> Vec<Self> {
        let mut folders = Vec::from_iter(claude_dirs(context).into_iter().zip([true, false]));
        if name == "skills" {
            // A user who moves the user folder wants a separate agent, so `~/.agents` is then left out.
            let is_usual = |home: &PathBuf| context.user_dir() == Some(&context.resolve(home.join(".hookpoint")));
            folders.push((env::home_dir().filter(is_usual).map(|home| home.join(".agents")), true));
            folders.push((
                Some(context.project_root()).filter(|root| !is_home(root)).map(|root| root.join(".agents")),
                false,
            ));
        }
        folders.extend(
            context.config_dirs().into_iter().map(|folder| (Some(folder.clone()), context.user_dir() == Some(&folder))),
        );
        let mut roots = Vec::from_iter(
            folders.into_iter().filter_map(|(folder, is_users)| Some(Self { path: folder?.join(name), is_users })),
        );
        // Our own folders take precedence over other agents' folders, and the project's over the user's.
        let ours = roots.len() - context.config_dirs().len();
        roots[..ours].sort_by_key(|root| !root.is_users);
        roots
    }
}

/// Reads a Markdown file. The error message includes the file's path.
pub fn read(context: &ToolContext, path: &Path, is_users: bool) -> Result<Document, String> {
    let text = if is_users { read_text(path) } else { crate::user_files::read(context, path) };
    let text = text.map_err(|error| error.to_string())?;
    let text = text.ok_or_else(|| format!("{}: it is a link that leads nowhere", path.display()))?;
    let document = Document::parse(&text, path)?;
    match claude::unenforceable_field(&document) {
        Some(field) => Err(format!("{}: its `{field}` cannot be enforced here, so it is not used", path.display())),
        None => Ok(document),
    }
}

pub fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md"))
}

/// A kind of item that folders hold.
pub trait Kind: Sized {
    /// Describes a valid item, for a user whose file or folder is not one.
    const SHAPE: &str;

    /// Finds the file among a folder's `entries` that makes the whole folder one item, such as `SKILL.md`.
    fn main_file(_entries: &[PathBuf]) -> Option<&PathBuf> {
        None
    }

    /// Reads `file` as an item, and returns the item with its name. `None` if the file is not an item.
    fn read(context: &ToolContext, root: &Root, file: &Path) -> Result<Option<(String, Self)>, String>;
}

pub struct Found<T> {
    /// The items, keyed by lower-case name.
    pub by_name: BTreeMap<String, T>,
    pub faults: Vec<String>,
    /// A message for each file or folder that is not an item. It may have been meant as one, so `check` reports it.
    pub strays: Vec<String>,
}

impl<T: Kind> Found<T> {
    pub fn in_roots(context: &ToolContext, roots: &[Root]) -> Self {
        let mut found = Self { by_name: BTreeMap::new(), faults: Vec::new(), strays: Vec::new() };
        for root in roots {
            let (names, links, folders) = Default::default();
            Search { context, root, found: &mut found, names, links, folders }.folder(&root.path, 0);
        }
        found
    }
}

struct Search<'a, T> {
    context: &'a ToolContext,
    root: &'a Root,
    found: &'a mut Found<T>,
    /// The file of each item found under this root, keyed by lower-case name.
    names: BTreeMap<String, PathBuf>,
    /// The targets of the links followed so far, so that the search does not loop.
    links: HashSet<PathBuf>,
    folders: usize,
}

impl<T: Kind> Search<'_, T> {
    fn folder(&mut self, folder: &Path, depth: usize) {
        self.folders += 1;
        if depth > DEEPEST || self.folders == MOST_FOLDERS {
            let limits = format!("the search stops {DEEPEST} folders down, and after {MOST_FOLDERS} folders");
            return self.found.faults.push(format!("{}: {limits}", folder.display()));
        }
        let entries = match self.context.list_config(folder) {
            Ok(entries) => entries,
            Err(error) => return self.found.faults.push(error.to_string()),
        };
        let main_file = T::main_file(&entries);
        if let Some(file) = main_file {
            self.file(file);
            // A main file directly in the root must not hide the folders beside it.
            if depth > 0 {
                return;
            }
        }
        for path in entries.iter().filter(|path| main_file != Some(path)) {
            let before = (self.names.len() + self.found.faults.len(), self.found.strays.len());
            if self.folders >= MOST_FOLDERS {
                return;
            } else if !path.is_dir() {
                self.file(path);
            } else if path.ends_with("node_modules") || (path.is_symlink() && !self.is_new_link(path)) {
                continue;
            } else {
                self.folder(path, depth + 1);
            }
            if self.names.len() + self.found.faults.len() == before.0 {
                self.found.strays.truncate(before.1);
                let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
                if !BYSTANDERS.iter().any(|front| name.starts_with(front)) && !name.ends_with('~') {
                    self.found.strays.push(format!("{}: it is not used; {}", path.display(), T::SHAPE));
                }
            }
        }
    }

    fn is_new_link(&mut self, link: &Path) -> bool {
        let target = self.context.resolve(link);
        let is_above = link.parent().is_some_and(|folder| self.context.resolve(folder).starts_with(&target));
        !is_above && self.links.insert(target)
    }

    fn file(&mut self, file: &Path) {
        match T::read(self.context, self.root, file) {
            Ok(Some((name, item))) => match self.names.get(&name.to_lowercase()) {
                Some(first) => {
                    self.found.faults.push(format!("{}: {} is called `{name}` too", file.display(), first.display()))
                }
                None => {
                    self.names.insert(name.to_lowercase(), file.to_owned());
                    self.found.by_name.insert(name.to_lowercase(), item);
                }
            },
            Ok(None) => {}
            Err(fault) => self.found.faults.push(fault),
        }
    }
}
