use std::io;
use std::path::Path;

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::sinks::Lossy;
use grep_searcher::{BinaryDetection, SearcherBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

use super::unblock;
use super::walk::{name_from, walk};
use crate::tool::{Access, Tool, ToolContext, cut};
use crate::types::Error;

const MAX_LINES: usize = 200;
const MAX_SHOWN_BYTES: usize = 300;
const MAX_LINE_BYTES: usize = 8 << 20;
const MAX_PATTERN_BYTES: usize = 10 << 20;

/// Finds the lines that match in text files, except files that git ignores.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Grep {
    /// A regular expression, as in ripgrep. Begin it with (?i) to ignore letter case.
    search_string: String,
    /// The folder or file to search. By default, the working directory.
    directory: Option<String>,
}

impl Grep {
    fn directory(&self) -> &str {
        self.directory.as_deref().unwrap_or(".")
    }
}

impl Tool for Grep {
    const NAME: &str = "grep";

    fn accesses(&self, context: &ToolContext) -> Vec<Access> {
        vec![Access::Read(context.resolve(self.directory()))]
    }

    async fn run(self, context: &ToolContext) -> Result<String, Error> {
        let matcher = RegexMatcherBuilder::new()
            .multi_line(true)
            .crlf(true)
            .line_terminator(Some(b'\n'))
            .size_limit(MAX_PATTERN_BYTES)
            .build(&self.search_string)
            .map_err(|error| Error::Tool(format!("`search_string` is not a usable regular expression: {error}")))?;
        let (root, context) = (context.resolve(self.directory()), context.clone());
        unblock(move || search(&matcher, &root, &context))
            .await?
            .map_err(|error| Error::Tool(format!("cannot search `{}`: {error}", self.directory())))
    }
}

fn search(matcher: &RegexMatcher, root: &Path, context: &ToolContext) -> io::Result<String> {
    root.metadata()?;
    let mut searcher =
        SearcherBuilder::new().binary_detection(BinaryDetection::quit(0)).heap_limit(Some(MAX_LINE_BYTES)).build();
    let mut lines = Vec::new();
    for entry in walk(root, context.user_dir()).build() {
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) && !context.is_store(entry.path()) => {
                let name = name_from(context.working_dir(), entry.path());
                let found = Lossy(|number, line| {
                    let line = line.trim_end_matches(['\r', '\n']).to_owned();
                    let line = cut::shorten(line, MAX_SHOWN_BYTES, " [Line cut.]", context.secrets());
                    lines.push(format!("{name}:{number}:{line}"));
                    Ok(lines.len() <= MAX_LINES)
                });
                match searcher.search_path(matcher, entry.path(), found) {
                    Ok(()) => {}
                    // The searcher's error for its heap limit has no `ErrorKind` of its own, so match on the message.
                    Err(error) if error.to_string().contains("allocation limit") => {
                        lines.push(format!("[Skipped the rest of {name}: it has a line longer than 8 MiB.]"));
                    }
                    Err(error) => lines.push(format!("[Skipped: {name}: {error}]")),
                }
            }
            Ok(_) => {}
            Err(error) => lines.push(format!("[Skipped: {error}]")),
        }
        if lines.len() > MAX_LINES {
            lines.truncate(MAX_LINES);
            lines.push(format!("[Cut at {MAX_LINES} lines. Narrow the search.]"));
            break;
        }
    }
    Ok(if lines.is_empty() { "[No matches.]".to_owned() } else { lines.join("\n") })
}
