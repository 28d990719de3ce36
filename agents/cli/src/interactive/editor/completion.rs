//! What Tab offers: commands, their first argument, and paths.

use std::fs;
use std::path::Path;
use std::sync::Weak;
use std::time::Duration;

use hookpoint_agent::files::expand_home;
use hookpoint_agent::{AgentContext, commands, list_commands};
use reedline::{Completer, CompletionResult, Span, Suggestion};
use tokio::runtime::Handle;
use tokio::time::timeout;

use crate::terminal::line::{Line, plain};

const MOST_SUGGESTIONS: usize = 500;
/// How long to wait for completions, since a plugin may be slow to list its commands.
const PATIENCE: Duration = Duration::from_secs(2);

/// The Tab completer. It runs on the editor's thread, and blocks on the async runtime to find suggestions.
pub struct Completion {
    /// Weak, because the editor's thread outlives a closed terminal and must not keep the plugins from being cleaned
    /// up.
    pub context: Weak<AgentContext>,
    pub runtime: Handle,
}

impl Completer for Completion {
    fn complete(&mut self, line: &str, position: usize) -> CompletionResult {
        let typed = line.get(..position).unwrap_or(line);
        let before = typed.trim_end_matches(|c: char| !c.is_whitespace());
        let word = &typed[before.len()..];

        let known = self.runtime.block_on(async { timeout(PATIENCE, self.known_words(before, word)).await });
        let mut found = known.unwrap_or_default();
        found.retain(|known| known.value.to_lowercase().starts_with(&word.to_lowercase()));
        if found.is_empty() {
            found = paths(word);
        }
        // Drop suggestions that would be escaped or masked on screen, since they could not be typed either.
        found.retain(|suggestion| shown(&suggestion.value) == suggestion.value);
        found.truncate(MOST_SUGGESTIONS);
        found.iter_mut().for_each(|suggestion| suggestion.span = Span::new(before.len(), typed.len()));
        CompletionResult::fresh(found)
    }
}

impl Completion {
    async fn known_words(&self, before: &str, word: &str) -> Vec<Suggestion> {
        let Some(context) = self.context.upgrade() else { return Vec::new() };
        if before.is_empty() && word.starts_with('/') {
            let listed = list_commands(&context, Vec::new()).await.unwrap_or_default();
            return Vec::from_iter(listed.iter().map(|command| Suggestion {
                description: Some(shown(&command.description)),
                ..suggestion(format!("/{}", command.name))
            }));
        }
        let name = before.trim_end().strip_prefix('/').unwrap_or_default();
        match commands().find(|command| command.name().eq_ignore_ascii_case(name)) {
            Some(command) => command.choices(&context).await.into_iter().map(suggestion).collect(),
            None => Vec::new(),
        }
    }
}

fn paths(word: &str) -> Vec<Suggestion> {
    let path = word.trim_start_matches(['@', '`', '"', '\'', '(']);
    let (folder, start) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let kept = &word[..word.len() - start.len()];
    let entries = fs::read_dir(Path::new(".").join(expand_home(folder))).into_iter().flatten().flatten();
    let mut found = Vec::from_iter(entries.filter_map(|entry| {
        let name = entry.file_name().into_string().ok().filter(|name| name.starts_with(start))?;
        let is_hidden = name.starts_with('.') && start.is_empty();
        let name = if entry.path().is_dir() { name + "/" } else { name };
        (!is_hidden).then(|| Suggestion { display_override: Some(shown(&name)), ..suggestion(format!("{kept}{name}")) })
    }));
    found.sort_by(|one, other| one.value.cmp(&other.value));
    found
}

fn suggestion(value: String) -> Suggestion {
    Suggestion { append_whitespace: !value.ends_with(['/', '=']), value, ..Suggestion::default() }
}

fn shown(text: &str) -> String {
    Line::new(plain(), text).text()
}
