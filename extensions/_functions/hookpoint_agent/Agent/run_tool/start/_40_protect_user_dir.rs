//! Refuses to change the user folder, approved or not: its files decide what the agent may do.

use hookpoint_agent::{Access, Agent, Error};
use serde_json::Value;

#[hookpoint::extension(guard)]
fn protect_user_dir(this: &Agent, tool_name: &str, tool_args: &Value) -> Result<(), Error> {
    let context = this.tool_context();
    let Some(user_dir) = context.user_dir() else { return Ok(()) };
    let changes_it = |access: &Access| match access {
        Access::Write(path) => path.starts_with(user_dir),
        // Deleting a link that leads to the user folder would let another folder take its place.
        Access::Delete(path) => {
            path.starts_with(user_dir) || path.is_symlink() && user_dir.starts_with(context.resolve(path))
        }
        _ => false,
    };
    if this.accesses(tool_name, tool_args)?.iter().any(changes_it) {
        return Err(Error::Refused(format!("tools never change the user folder, {}", user_dir.display())));
    }
    Ok(())
}
