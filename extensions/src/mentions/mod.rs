//! `@path` in a message. The files are read with the agent's own tools, so every rule and guard applies.

pub mod syntax;

use hookpoint_agent::OwnWords;
use hookpoint_agent::{Agent, Error, ItemKind};
use serde_json::json;

use self::syntax::{MOST_TRIED, Mention};

const MOST_ATTACHED: usize = 20;

/// Adds a note with each file that the user's own words name. The user is told of each one that is left out.
pub async fn attach(agent: &mut Agent, message: &str) -> Result<(), Error> {
    let words = OwnWords::current();
    let of_command = words.of_command();
    let exists = |path: &str| agent.tool_context().resolve(path).exists();
    let mut mentions = syntax::find(words.typed(), exists);
    if mentions.len() == MOST_TRIED {
        warn(agent, format!("only the first {MOST_TRIED} words that begin with @ are tried as files"));
    }
    // A command's text may hold code, with decorators and package names that are not meant as files.
    mentions.extend(syntax::find(&of_command, exists).into_iter().filter(|mention| mention.exists));

    let (mut found, mut missing) = (Vec::<Mention>::new(), Vec::new());
    // An extension may have taken a mention out of the message, to keep that file from the model.
    for mention in mentions.into_iter().filter(|mention| message.contains(mention.written)) {
        let list = if mention.exists { &mut found } else { &mut missing };
        if !list.iter().any(|known| known.path == mention.path && known.lines == mention.lines) {
            list.push(mention);
        }
    }
    missing.retain(Mention::looks_like_a_path);
    leave_out(agent, &missing, "there is no such file or folder");
    let surplus = found.split_off(found.len().min(MOST_ATTACHED));
    leave_out(agent, &surplus, &format!("a message attaches at most {MOST_ATTACHED} files"));

    for mention in &found {
        match read(agent, mention).await {
            Ok(note) => agent.link().add_note(note)?,
            Err(error @ (Error::Stopped(_) | Error::Cancelled)) => return Err(error),
            Err(error) => leave_out(agent, std::slice::from_ref(mention), &error.to_string()),
        }
    }
    Ok(())
}

async fn read(agent: &mut Agent, mention: &Mention<'_>) -> Result<String, Error> {
    let path = &mention.path;
    let (tool, arguments, part) = match mention.lines {
        _ if agent.tool_context().resolve(path).is_dir() => {
            ("list_files", json!({ "directory": path, "recursive": false }), String::new())
        }
        Some((first, last)) => {
            let arguments = json!({ "file_path": path, "start_line": first, "num_lines": last - first + 1 });
            ("read_file", arguments, format!(" in lines {first} to {last}"))
        }
        None => ("read_file", json!({ "file_path": path }), String::new()),
    };
    let text = agent.run_tool(tool, arguments).await?;
    Ok(format!("The user's next message names {path}, which holds{part}:\n\n{text}"))
}

fn leave_out(agent: &Agent, mentions: &[Mention], cause: &str) {
    if !mentions.is_empty() {
        let names = Vec::from_iter(mentions.iter().map(|mention| mention.written)).join(", ");
        warn(agent, format!("{names} {} left out: {cause}", if mentions.len() == 1 { "is" } else { "are" }));
    }
}

/// Unlike `log_fault`, this repeats itself, since the user expects the file each time.
fn warn(agent: &Agent, text: String) {
    agent.log_item(ItemKind::Fault, text);
}
