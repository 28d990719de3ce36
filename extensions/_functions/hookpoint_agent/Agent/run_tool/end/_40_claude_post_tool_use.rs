//! Runs Claude Code's PostToolUse and PostToolUseFailure hooks, and adds what they say to the result.

use hookpoint::Call;
use hookpoint_agent::{Agent, Error};
use serde_json::{Value, json};

use crate::claude::{Hooks, tools};

#[hookpoint::extension]
async fn claude_post_tool_use(
    this: &Agent,
    tool_name: &str,
    tool_args: &Value,
    result: &mut Result<String, Error>,
    call: &Call,
) -> Result<(), Error> {
    let (text, event) = match result {
        _ if call.skipped() => return Ok(()),
        // A formatting hook would not find the file, so none runs. Its text goes, since one might have redacted it.
        Ok(diff) if tool_name == "delete_file" => {
            if let Some(start) = diff.find("\n@@ ").filter(|_| Hooks::of("PostToolUse").is_some()) {
                diff.replace_range(start.., "\n[The old file is not shown.]\n");
            }
            return Ok(());
        }
        _ if tool_name == "delete_file" => return Ok(()),
        Ok(output) if tool_name == "shell" && failure_in(output).is_some() => (output, "PostToolUseFailure"),
        Ok(output) => (output, "PostToolUse"),
        Err(Error::Tool(error)) => (error, "PostToolUseFailure"),
        Err(_) => return Ok(()),
    };
    let Some(hooks) = Hooks::of(event) else { return Ok(()) };
    let file =
        tool_args["file_path"].as_str().map(|path| this.tool_context().resolve(path).to_string_lossy().into_owned());
    let fields = match (event, tool_name, file) {
        ("PostToolUseFailure", "shell", _) => json!({ "error": failure_in(text).unwrap_or_default() + text.as_str() }),
        ("PostToolUseFailure", ..) => json!({ "error": text }),
        (_, "shell", _) => json!({ "tool_response": { "stdout": text, "stderr": "", "interrupted": false } }),
        (.., Some(file)) => json!({ "tool_response": { "filePath": file, "success": true, "content": text } }),
        _ => json!({ "tool_response": text }),
    };
    let answer = tools::run(&hooks, this, tool_name, &mut tool_args.clone(), fields).await?;
    if let Some(updated) = &answer.updated_output {
        let given = [updated, &updated["stdout"], &updated["content"]].into_iter().find_map(Value::as_str);
        *text = given.map_or_else(|| updated.to_string(), str::to_owned);
    }
    answer.blocks.iter().chain(&answer.context).for_each(|said| *text += &format!("\n\n[A hook says:] {said}"));
    Ok(())
}

/// The line with which Claude Code begins a command's error, if the command whose result is `output` has failed.
fn failure_in(output: &str) -> Option<String> {
    let end = output.lines().rev().find(|line| line.starts_with("[Exit status ") || line.starts_with("[Ended by "))?;
    match end.strip_prefix("[Exit status ").and_then(|rest| rest.split('.').next()) {
        Some("0") => None,
        Some(code) => Some(format!("Exit code {code}\n")),
        None => Some(String::new()),
    }
}
