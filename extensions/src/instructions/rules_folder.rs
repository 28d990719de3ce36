//! `.claude/rules/`, whose files may apply only to the paths that their front matter lists.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use hookpoint_agent::ToolContext;
use hookpoint_agent::files::Document;

use crate::folders;

/// Lists the Markdown files under `root`. A folder that cannot be searched is listed too, so that reading it says why.
pub fn list(context: &ToolContext, root: &Path, is_users: bool) -> Vec<PathBuf> {
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    let mut waiting = VecDeque::from_iter(root.is_dir().then(|| root.to_owned()));
    while let Some(folder) = waiting.pop_front() {
        let target = context.resolve(&folder);
        let may_enter = is_users || target.starts_with(context.project_root());
        if !seen.insert(target) {
            continue;
        }
        let Some(entries) = may_enter.then(|| context.list_config(&folder).ok()).flatten() else {
            files.push(folder);
            continue;
        };
        for path in entries {
            if path.is_dir() {
                waiting.push_back(path);
            } else if folders::is_markdown(&path) {
                files.push(path);
            }
        }
    }
    files
}

/// The patterns of a rule's `paths`. A rule without any applies everywhere.
pub struct Scope(Vec<GlobMatcher>);

impl Scope {
    /// Splits the text of the rule `file` into its scope and its instructions.
    pub fn split(file: &Path, text: String) -> Result<(Self, String), String> {
        let document = Document::parse(&text, file)?;
        let compile = |pattern: &str| {
            let glob = GlobBuilder::new(pattern).literal_separator(true).build();
            glob.map(|glob| glob.compile_matcher()).map_err(|error| format!("{}: `paths`: {error}", file.display()))
        };
        let paths = document.line("paths").unwrap_or_default();
        let matchers = patterns(&paths).map(compile).collect::<Result<_, _>>()?;
        Ok((Self(matchers), document.body))
    }

    pub fn applies(&self, base: &Path, touched: &[PathBuf]) -> bool {
        let mut paths = touched.iter().filter_map(|path| path.strip_prefix(base).ok()).flat_map(Path::ancestors);
        self.0.is_empty() || paths.any(|path| self.0.iter().any(|pattern| pattern.is_match(path)))
    }
}

/// Splits a YAML list, or patterns between commas. A comma in braces, as in `*.{ts,tsx}`, is part of its pattern.
fn patterns(list: &str) -> impl Iterator<Item = &str> {
    let list = list.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')).unwrap_or(list);
    let mut depth = 0_usize;
    let items = list.split(move |character| {
        match character {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && matches!(character, ',' | ' ')
    });
    let bare = items.map(|item| item.trim_matches(['"', '\'']).trim_start_matches("./").trim_matches('/'));
    bare.filter(|item| !matches!(*item, "" | "-"))
}
