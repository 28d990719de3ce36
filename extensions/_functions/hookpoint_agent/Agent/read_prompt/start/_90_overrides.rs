//! Replaces a template with the project's or the user's file of the same name in `prompts/`.
//! This runs last, so that the user has the last word and other extensions see the plain file name.

use std::borrow::Cow;

use hookpoint_agent::{Agent, Error};

use crate::user_files;

#[hookpoint::extension]
fn overrides(this: &Agent, file_name: &mut Cow<'_, str>, template: &mut Cow<'_, str>) -> Result<(), Error> {
    let Some(stem) = file_name.strip_suffix(".md") else { return Ok(()) };
    let found = this
        .tool_context()
        .config_dirs()
        .iter()
        .rev()
        .find_map(|folder| user_files::find(&folder.join("prompts"), stem));
    if let Some(path) = found
        && let Some(text) = user_files::read(this.tool_context(), &path)?
    {
        // Template errors cite the file name, so it becomes the override's path.
        (*file_name, *template) = (path.display().to_string().into(), text.into());
    }
    Ok(())
}
