//! `commands/NAME.md`: a message that `/NAME` sends.

use std::path::Path;

use hookpoint_agent::{CommandInfo, ToolContext, commands};

use crate::folders::{self, Found, Kind, Root};

pub struct MarkdownCommand {
    pub info: CommandInfo,
    body: String,
}

impl MarkdownCommand {
    /// The command's text, whose placeholders for arguments are not filled yet.
    pub fn text(&self, context: &ToolContext) -> String {
        with_project_dir(&self.body, context)
    }
}

pub fn with_project_dir(text: &str, context: &ToolContext) -> String {
    text.replace("${CLAUDE_PROJECT_DIR}", &context.project_root().to_string_lossy())
}

pub fn find(context: &ToolContext) -> Found<MarkdownCommand> {
    Found::in_roots(context, &Root::all(context, "commands"))
}

impl Found<MarkdownCommand> {
    /// Finds the command that `/name` means.
    /// A command in a subfolder also answers to its bare file name, if no other command has that name.
    pub fn named(&self, name: &str) -> Option<&MarkdownCommand> {
        let ending = format!(":{}", name.to_lowercase());
        let mut nested = self.by_name.iter().filter(|(whole, _)| whole.ends_with(&ending)).map(|(_, command)| command);
        self.by_name.get(&ending[1..]).or(nested.next().filter(|_| nested.next().is_none() && !is_built_in(name)))
    }
}

/// Whether a linked command has this name. A project's file must not be able to impersonate /plugins or /exit.
pub fn is_built_in(name: &str) -> bool {
    commands().any(|linked| linked.name().eq_ignore_ascii_case(name))
}

pub fn can_follow_a_slash(name: &str) -> bool {
    name.split([':', '.']).all(|word| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)))
}

/// Returns the text that the user typed after the command's name.
pub fn arguments(command: &str) -> &str {
    command.split_once(char::is_whitespace).map_or("", |(_, rest)| rest.trim())
}

impl Kind for MarkdownCommand {
    const SHAPE: &str = "a command is a file that ends in .md, and has a name that is not built in";

    fn read(context: &ToolContext, root: &Root, file: &Path) -> Result<Option<(String, Self)>, String> {
        if !folders::is_markdown(file) {
            return Ok(None);
        }
        let name = file.strip_prefix(&root.path).unwrap_or(file).with_extension("").to_string_lossy().replace('/', ":");
        let source = file.display().to_string();
        if !can_follow_a_slash(&name) {
            return Err(format!("{source}: a command's name has only letters, digits, - and _"));
        }
        if is_built_in(&name) {
            // The file was written for Claude Code, so the clash is not a fault. `check` reports the file as unused.
            if root.path.parent().is_some_and(|folder| folder.ends_with(".claude")) {
                return Ok(None);
            }
            return Err(format!("{source}: /{name} is built in; rename the file"));
        }
        let document = folders::read(context, file, root.is_users)?;
        let description = document.description().filter(|_| !document.body.is_empty());
        let description = description.ok_or_else(|| format!("{source}: it has no text to send"))?;
        let info = CommandInfo::new(&name, format!("{description:.100}"), source);
        Ok(Some((name, Self { info, body: document.body })))
    }
}
