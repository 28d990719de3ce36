//! Refuses to change the user folder, approved or not: its files decide what the agent may do.

use hookpoint_agent::{Access, Agent, Error};
use serde_json::Value;

use crate::permissions::user_links;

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
    let accesses = this.accesses(tool_name, tool_args)?;
    if accesses.iter().any(changes_it) {
        return Err(Error::Refused(format!("tools never change the user folder, {}", user_dir.display())));
    }
    for access in &accesses {
        let (Access::Write(path) | Access::Delete(path)) = access else { continue };
        // A link on the way to the target counts too, since another file could take its place.
        let passes = |link: &user_links::Link| path.is_symlink() && link.target.starts_with(context.resolve(path));
        if let Some(link) =
            user_links::find(context)?.iter().find(|link| path.starts_with(&link.target) || passes(link))
        {
            let link = link.path.display();
            return Err(Error::Refused(format!(
                "tools never change the user's own files, and {link} leads to this one"
            )));
        }
    }
    Ok(())
}
