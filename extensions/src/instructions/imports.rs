//! `@path` in a file of instructions, which brings in another file.

use std::ops::Range;
use std::path::Path;

use hookpoint_agent::files::{expand_home, read_text};
use pulldown_cmark::{Event, Parser, Tag};

use super::Reader;
use crate::mentions::syntax;
use crate::{folders, user_files};

/// As in Claude Code.
const MOST_HOPS: usize = 4;
const MOST_IMPORTED_BYTES: usize = 1 << 20;

impl Reader<'_> {
    /// Takes the files that `text` imports. `hops` counts the imports that led to `importer`.
    pub(super) fn follow_imports(&mut self, importer: &Path, text: &str, is_users: bool, hops: usize) {
        if !text.contains('@') {
            return;
        }
        let context = self.context;
        let folder = importer.parent().unwrap_or(importer);
        let resolve = |path: &str| context.resolve(folder.join(expand_home(path)));
        let code = code_in(text);
        for mention in syntax::find(text, |path| resolve(path).is_file()) {
            let target = resolve(&mention.path);
            // Prose also has the likes of `@alice` and `@types/node`.
            let is_meant = mention.exists || folders::is_markdown(&target);
            if !is_meant || self.seen.contains(&target) || code.iter().any(|range| range.contains(&mention.start)) {
                continue;
            }
            if let Err(cause) = self.import(&target, is_users, hops + 1) {
                self.faults.push(format!("{}: {} is left out: {cause}", importer.display(), mention.written));
            }
        }
    }

    fn import(&mut self, target: &Path, by_user: bool, hops: usize) -> Result<(), String> {
        let in_user_dir = self.context.user_dir().is_some_and(|folder| target.starts_with(folder));
        let is_projects = target.starts_with(self.context.project_root()) && !in_user_dir;
        if !by_user && !is_projects {
            return Err("it is outside the project".to_owned());
        } else if hops > MOST_HOPS {
            return Err(format!("imports are followed for {MOST_HOPS} hops"));
        } else if user_files::is_hidden(self.context, target) {
            return Err(user_files::HIDDEN.to_owned());
        } else if in_user_dir && target.to_string_lossy().contains("hookpoint.db") {
            // Closing the store's file would drop SQLite's locks on it.
            return Err("it is the agent's own store".to_owned());
        }
        let text = read_text(target).map_err(|error| error.to_string())?.ok_or("there is no such file")?;
        if self.imported_bytes + text.len() > MOST_IMPORTED_BYTES {
            return Err("the imports together may have 1 MiB".to_owned());
        }
        self.imported_bytes += text.len();
        self.take(target, text, !is_projects, hops);
        Ok(())
    }
}

/// The code spans, code blocks and comments of a Markdown text, in which an `@` imports nothing.
fn code_in(text: &str) -> Vec<Range<usize>> {
    let is_code = |(event, range): &(Event, Range<usize>)| match event {
        Event::Code(_) | Event::Start(Tag::CodeBlock(_)) => true,
        Event::InlineHtml(_) | Event::Start(Tag::HtmlBlock) => text[range.clone()].trim_start().starts_with("<!--"),
        _ => false,
    };
    Parser::new(text).into_offset_iter().filter(is_code).map(|(_, range)| range).collect()
}
