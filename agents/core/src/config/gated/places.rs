//! Where a project keeps Claude Code's settings.

use std::path::{Path, PathBuf};

use crate::config::{is_home, read_text};

const SHARED: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";

/// A place where Claude Code's settings for a project may be.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ClaudeSettings {
    /// The name under which the file is trusted.
    pub name: String,
    /// The file, which need not exist.
    pub path: PathBuf,
    /// The folder that holds the file's `.claude/`.
    pub folder: PathBuf,
    /// The root of the checkout that holds the file: the project's, or that of its main checkout.
    pub checkout: PathBuf,
}

pub(super) fn claude_settings_of(root: &Path, working_dir: &Path) -> Vec<ClaudeSettings> {
    let mut places = Vec::new();
    if let Some(main) = main_checkout(root).filter(|main| !is_home(main)) {
        // A worktree usually has its own branch's version of the shared file, whose hooks must not run twice.
        let is_needed = |name: &&str| *name == LOCAL || !root.join(SHARED).exists();
        places.extend([SHARED, LOCAL].into_iter().filter(is_needed).map(|name| ClaudeSettings {
            name: format!("main:{name}"),
            path: main.join(name),
            folder: main.clone(),
            checkout: main.clone(),
        }));
    }
    let folders = Vec::from_iter(working_dir.ancestors().take_while(|folder| folder.starts_with(root)));
    for folder in folders.into_iter().rev().filter(|folder| !is_home(folder)) {
        for path in [SHARED, LOCAL].map(|name| folder.join(name)) {
            let name = path.strip_prefix(root).unwrap_or(&path).to_string_lossy().into_owned();
            places.push(ClaudeSettings { name, path, folder: folder.to_owned(), checkout: root.to_owned() });
        }
    }
    places
}

/// The main checkout, if `root` is a linked worktree of git's.
fn main_checkout(root: &Path) -> Option<PathBuf> {
    let follow = |file: &Path, prefix: &str| {
        let text = read_text(file).ok()??;
        file.parent()?.join(text.strip_prefix(prefix)?.trim()).canonicalize().ok()
    };
    let mark = Some(root.join(".git")).filter(|mark| mark.is_file())?;
    let own = follow(&mark, "gitdir:")?;
    // A downloaded folder can name any repository, so the repository must name it in turn.
    if follow(&own.join("gitdir"), "")? != mark {
        return None;
    }
    let common = follow(&own.join("commondir"), "")?;
    (own.starts_with(&common) && common.ends_with(".git")).then(|| common.parent().map(Path::to_owned))?
}
