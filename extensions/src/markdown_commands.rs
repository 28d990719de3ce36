//! `commands/NAME.md`: a message that `/NAME` sends.

use std::path::Path;

use hookpoint_agent::{CommandInfo, ToolContext, commands};

use crate::front_matter::Document;
use crate::user_files::Found;

const PLACEHOLDER: &str = "$ARGUMENTS";

pub struct MarkdownCommand {
    pub info: CommandInfo,
    body: String,
}

impl MarkdownCommand {
    pub fn message(&self, arguments: &str) -> String {
        if self.body.contains(PLACEHOLDER) || arguments.is_empty() {
            self.body.replace(PLACEHOLDER, arguments)
        } else {
            format!("{}\n\n{arguments}", self.body)
        }
    }
}

pub fn find(context: &ToolContext) -> Found<MarkdownCommand> {
    Found::read(context, "commands", |path| path.extension()?.eq_ignore_ascii_case("md").then(|| read(context, path)))
}

fn read(context: &ToolContext, path: &Path) -> Result<(String, MarkdownCommand), String> {
    let (name, source) = (path.file_stem().unwrap_or_default().to_string_lossy(), path.display().to_string());
    if !name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
        return Err(format!("{source}: a command's name has only letters, digits, - and _"));
    }
    // A project must not be able to pass for /plugins or /exit.
    if commands().any(|linked| linked.name().eq_ignore_ascii_case(&name)) {
        return Err(format!("{source}: /{name} is built in; rename the file"));
    }
    let document = Document::read(context, path)?;
    let first_line = document.body.lines().next().ok_or_else(|| format!("{source}: it has no text to send"))?;
    let description = document.line("description").unwrap_or_else(|| first_line.trim_start_matches(['#', ' ']).into());
    let info = CommandInfo::new(&*name, format!("{description:.100}"), source);
    Ok((name.into_owned(), MarkdownCommand { info, body: document.body }))
}
