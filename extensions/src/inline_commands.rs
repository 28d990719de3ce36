//! `` !`command` `` in the text of a command or a skill, which the command's output replaces.
//!
//! It runs as a call of the agent's `shell` tool, so every rule, guard and question applies.

use std::ops::Range;
use std::path::PathBuf;

use hookpoint_agent::OwnWords;
use hookpoint_agent::{Agent, CommandReply, Error, ItemKind};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use serde_json::json;

use crate::markdown_commands::arguments;
use crate::permissions::Policy;
use crate::placeholders::{self, Arguments};

/// Programs that take a word as the command to run.
const RUNNERS: &[&str] = &["bash", "command", "env", "eval", "exec", "sh", "source", "sudo", "xargs", "zsh"];

/// Turns `text` into the message that the line `/NAME …` sends.
pub async fn reply(agent: &mut Agent, text: &str, line: &str) -> Result<CommandReply, Error> {
    // Piped text follows the typed arguments in `line`. It is data, so it reaches no shell and attaches no file.
    let words = hookpoint::provided::<OwnWords>();
    let typed = arguments(words.as_ref().map_or(line, |words| words.typed()));
    if let Some(words) = &words {
        words.set_of_command(placeholders::fill(text, typed));
    }
    let profile = agent.spec().scope()?;
    profile.attach(expand(agent, text, Some((arguments(line), typed)))).await.map(CommandReply::Send)
}

/// Replaces the commands in a skill's text that the model has asked for, and that therefore has no arguments.
pub async fn run_all(agent: &mut Agent, text: &str) -> Result<String, Error> {
    expand(agent, text, None).await
}

/// `arguments` holds those for the prose, and those for the commands. Neither they nor an output are searched again.
async fn expand(agent: &mut Agent, text: &str, arguments: Option<(&str, &str)>) -> Result<String, Error> {
    let mut for_prose = arguments.map(|(all, _)| Arguments::new(text, all));
    let mut fill = |prose: &str| for_prose.as_mut().map_or_else(|| prose.to_owned(), |all| all.fill(prose));
    let (mut message, mut done) = (String::new(), 0);
    for (place, written) in find(text) {
        message += &fill(&text[done..place.start]);
        done = place.end;
        let command = match arguments {
            Some((_, typed)) => with_arguments(&written, Arguments::new(text, typed)),
            None => Ok(written.clone()),
        };
        match run(agent, command).await {
            Ok(output) => message += output.trim_end_matches("[Exit status 0.]").trim_end(),
            Err(error @ (Error::Stopped(_) | Error::Cancelled)) => return Err(error),
            Err(error) => {
                agent.log_item(ItemKind::Fault, format!("the output of `{written}` is left out: {error}"));
                message += &format!("[There is no output of `{written}`: {error}]");
            }
        }
    }
    message += &fill(&text[done..]);
    Ok(message + &for_prose.map(|all| all.leftovers()).unwrap_or_default())
}

async fn run(agent: &mut Agent, command: Result<String, Error>) -> Result<String, Error> {
    if let Some(file) = file_that_forbids(agent) {
        return Err(Error::Refused(format!("{} sets `disableSkillShellExecution`", file.display())));
    }
    agent.run_tool("shell", json!({ "command": command? })).await
}

/// Finds a Claude Code settings file that turns inline commands off. A restriction needs no trust.
fn file_that_forbids(agent: &Agent) -> Option<PathBuf> {
    let policy = Policy::load(agent.tool_context(), agent.plugins());
    let mut files = policy.claude_files.iter();
    let file = files.find(|file| file.content.as_ref().is_ok_and(|content| content.forbids_inline_commands));
    file.map(|file| file.path.clone())
}

/// Finds the commands in `text`: a code span after a `!` that begins a word, or a block fenced with `` ```! ``.
fn find(text: &str) -> Vec<(Range<usize>, String)> {
    let mut commands: Vec<(Range<usize>, String)> = Vec::new();
    let mut is_in_block = false;
    for (event, range) in Parser::new(text).into_offset_iter() {
        let mark = text[..range.start].strip_suffix('!');
        let is_marked = mark.is_some_and(|before| before.is_empty() || before.ends_with(char::is_whitespace));
        match event {
            Event::Code(command) if is_marked => commands.push((range.start - 1..range.end, command.into_string())),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) if info.trim() == "!" => {
                is_in_block = true;
                commands.push((range, String::new()));
            }
            Event::Text(lines) if is_in_block => {
                if let Some((_, command)) = commands.last_mut() {
                    command.push_str(&lines);
                }
            }
            // Authors put a command in an ordinary block, or between tags, to set its output apart.
            Event::Text(_) | Event::Html(_) => commands.extend(on_own_lines(text, range)),
            _ => is_in_block = false,
        }
    }
    commands
}

/// Finds the lines in `text[range]` that hold a command and nothing else.
fn on_own_lines(text: &str, range: Range<usize>) -> Vec<(Range<usize>, String)> {
    let (mut commands, mut start) = (Vec::new(), range.start);
    for line in text[range].split_inclusive('\n') {
        let command = line.trim().strip_prefix("!`").and_then(|rest| rest.strip_suffix('`'));
        if let Some(command) = command.filter(|command| !command.contains('`')) {
            commands.push((start..start + line.trim_end().len(), command.to_owned()));
        }
        start += line.len();
    }
    commands
}

/// Fills in the arguments, unless the shell could take any of them for code.
/// No quoting is right in every place where a placeholder may stand, so only plain words are let in.
fn with_arguments(written: &str, mut arguments: Arguments) -> Result<String, Error> {
    let (command, places) = arguments.fill_with_places(written);
    for place in places.into_iter().filter(|place| !place.is_empty()) {
        let is_plain = command[place.clone()].chars().all(|c| c.is_alphanumeric() || " _-./:@=+,~^".contains(c));
        let own_command = command[..place.start].rsplit([';', '&', '|', '(', '`', '\n']).next().unwrap_or_default();
        let mut earlier_words = own_command.split_whitespace().filter(|word| word.contains(char::is_alphanumeric));
        let names_program = earlier_words.clone().all(|word| word.contains('='));
        let is_run = earlier_words.next_back().is_some_and(|word| word == "-c" || RUNNERS.contains(&word));
        if !is_plain || names_program || is_run {
            return Err(Error::Refused(
                "an argument would be run as code; only plain words reach a command".to_owned(),
            ));
        }
    }
    Ok(command)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_found_wherever_authors_put_one_and_not_in_prose_or_code() {
        let text = "- A: !`a 1`\n\nWow!`no` and `!` or `x`\n\n```!\nb\nc\n```\n\n```diff\n!`d`\nif !`no`; then\n```\n\n<x>\n!`e`\n</x>";
        let found =
            Vec::from_iter(find(text).into_iter().map(|(place, command)| format!("{}={command}", &text[place])));
        assert_eq!(found, ["!`a 1`=a 1", "```!\nb\nc\n```=b\nc\n", "!`d`=d", "!`e`=e"]);
    }

    #[test]
    fn only_plain_words_reach_a_command_and_never_as_its_program() {
        let fill = |written: &str, typed: &str| with_arguments(written, Arguments::new(written, typed)).ok();
        assert_eq!(fill("git diff $ARGUMENTS", "HEAD~1 src/a.rs").as_deref(), Some("git diff HEAD~1 src/a.rs"));
        assert_eq!(fill("gh pr view \"$1\"", "12 it's urgent").as_deref(), Some("gh pr view \"12\""));
        for (written, typed) in [
            ("echo $ARGUMENTS", "a; touch x"),
            ("echo \"$1\"", "$(date)"),
            ("echo '$1'", "a'b"),
            ("$ARGUMENTS", "touch x"),
            ("ls && A=1 \"$1\"", "date"),
            ("sh -c '$ARGUMENTS'", "touch x"),
        ] {
            assert_eq!(fill(written, typed), None, "{written}");
        }
    }
}
