use std::io;
use std::path::Path;
use std::sync::Arc;

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkMatch};
use schemars::JsonSchema;
use serde::Deserialize;

use super::unblock;
use super::walk::{filter, name_from, walk};
use crate::tool::{Access, PathFilter, Tool, ToolContext, Visibility, cut};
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
        let (root, context, filter) = (context.resolve(self.directory()), context.clone(), filter());
        unblock(move || search(&matcher, &root, &context, &filter))
            .await?
            .map_err(|error| Error::Tool(format!("cannot search `{}`: {error}", self.directory())))
    }
}

fn search(matcher: &RegexMatcher, root: &Path, context: &ToolContext, filter: &Arc<PathFilter>) -> io::Result<String> {
    root.metadata()?;
    let mut searcher =
        SearcherBuilder::new().binary_detection(BinaryDetection::convert(0)).heap_limit(Some(MAX_LINE_BYTES)).build();
    let (mut lines, mut unsearched) = (Vec::new(), Vec::new());
    for entry in walk(root, context.user_dir(), Arc::clone(filter)).build() {
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) && !context.is_store(entry.path()) => {
                let name = name_from(context.working_dir(), entry.path());
                if filter.visibility(entry.path()) != Visibility::Readable {
                    unsearched.push(name);
                    continue;
                }
                let found = Found { name: &name, context, lines: &mut lines, first_nul: u64::MAX };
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
    lines.extend(lines.is_empty().then(|| "[No matches.]".to_owned()));
    if let [first, others @ ..] = &unsearched[..] {
        let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        lines.push(format!("[Not searched without approval: {first}{more}. To ask, give one as `directory`.]"));
    }
    Ok(lines.join("\n"))
}

/// Collects the matches in one file.
struct Found<'a> {
    name: &'a str,
    context: &'a ToolContext,
    lines: &'a mut Vec<String>,
    first_nul: u64,
}

impl Sink for Found<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        let name = self.name;
        if found.absolute_byte_offset() > self.first_nul {
            self.lines
                .push(format!("[Stopped at a NUL byte in {name}, which may be binary. It has a match after that.]"));
            return Ok(false);
        }
        let line = String::from_utf8_lossy(found.bytes()).trim_end_matches(['\r', '\n']).to_owned();
        let line = cut::shorten(line, MAX_SHOWN_BYTES, " [Line cut.]", self.context.secrets());
        self.lines.push(format!("{name}:{}:{line}", found.line_number().unwrap_or_default()));
        Ok(self.lines.len() <= MAX_LINES)
    }

    fn binary_data(&mut self, _: &Searcher, offset: u64) -> io::Result<bool> {
        self.first_nul = self.first_nul.min(offset);
        Ok(true)
    }
}
