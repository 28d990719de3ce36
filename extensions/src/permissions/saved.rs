//! `permissions.json` in the user folder: the allow rules that "always" has saved, by project.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;

use hookpoint_agent::files::{read_text, replace_file};
use hookpoint_agent::{Error, ToolContext};
use serde::{Deserialize, Serialize};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved {
    version: u32,
    /// The rules of each project, keyed by the project's root.
    projects: BTreeMap<PathBuf, Vec<String>>,
}

fn path(context: &ToolContext) -> Option<PathBuf> {
    Some(context.user_dir()?.join("permissions.json"))
}

fn read(context: &ToolContext) -> Result<Saved, Error> {
    let path = path(context).unwrap_or_default();
    let fault = |cause: String| Error::Config(format!("{}: {cause}", path.display()));
    let Some(text) = read_text(&path)?.filter(|text| !text.trim().is_empty()) else {
        return Ok(Saved { version: FORMAT_VERSION, projects: BTreeMap::new() });
    };
    let saved: Saved = serde_json::from_str(&text).map_err(|error| fault(error.to_string()))?;
    if saved.version == FORMAT_VERSION {
        Ok(saved)
    } else {
        Err(fault(format!("this release reads only version {FORMAT_VERSION}")))
    }
}

pub fn of_project(context: &ToolContext) -> Result<Vec<String>, Error> {
    Ok(read(context)?.projects.remove(context.project_root()).unwrap_or_default())
}

/// Saves allow rules for the project. A file that cannot be read is left as it is.
pub fn add(context: &ToolContext, new: &[String]) -> Result<(), Error> {
    change(context, |rules| {
        rules.retain(|rule| !new.contains(rule));
        rules.extend_from_slice(new);
    })
}

pub fn change(context: &ToolContext, change: impl FnOnce(&mut Vec<String>)) -> Result<(), Error> {
    let path = path(context).ok_or_else(|| Error::Config("there is no user folder to save rules in".to_owned()))?;
    let cannot = |cause: &dyn std::fmt::Display| Error::Config(format!("cannot change {}: {cause}", path.display()));
    // Lock the folder, since another process may be saving a rule too.
    let folder = path.parent().unwrap_or(&path);
    let _turn = fs::create_dir_all(folder)
        .and_then(|()| File::open(folder))
        .and_then(|folder| folder.lock().map(|()| folder))
        .map_err(|error| cannot(&error))?;

    let mut saved = read(context)?;
    change(saved.projects.entry(context.project_root().to_owned()).or_default());
    saved.projects.retain(|_, rules| !rules.is_empty());
    let text = serde_json::to_string_pretty(&saved).map_err(|error| cannot(&error))?;
    replace_file(&path, text + "\n").map_err(|error| cannot(&error))
}
