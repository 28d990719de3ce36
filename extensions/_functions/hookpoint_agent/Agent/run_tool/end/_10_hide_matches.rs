//! Removes from `grep` results the matches in files that a deny or ask rule protects from reading.

use hookpoint_agent::{Agent, Error};
use serde_json::Value;

use crate::permissions::Policy;

#[hookpoint::extension]
fn hide_matches(this: &Agent, tool_name: &str, tool_args: &Value, result: &mut Result<String, Error>) {
    let ("grep", Ok(found)) = (tool_name, result) else { return };
    let (context, policy) = (this.tool_context(), Policy::load(this.tool_context(), this.plugins()));
    let start = context.resolve(tool_args["directory"].as_str().unwrap_or("."));
    // A line is `file:number:text`, and a file's name may have a colon too.
    let is_hidden = |line: &&str| {
        let mut names =
            line.match_indices(':').filter(|(at, _)| line[at + 1..].starts_with(|c: char| c.is_ascii_digit()));
        names.any(|(at, _)| policy.rules.hide(&context.working_dir().join(line[..at].trim_start_matches("./")), &start))
    };
    if found.lines().any(|line| is_hidden(&line)) {
        let note = "[Matches in files that a permission rule covers are left out.]";
        *found = Vec::from_iter(found.lines().filter(|line| !is_hidden(line)).chain([note])).join("\n");
    }
}
