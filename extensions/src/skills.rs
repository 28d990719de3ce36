//! `skills/*/SKILL.md`: instructions that the model loads when it needs them.

use std::path::{Path, PathBuf};

use hookpoint_agent::{Error, Tool, ToolContext, register_tool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::front_matter::Document;
use crate::user_files::{self, Found};

pub struct Skill {
    pub name: String,
    pub description: String,
    body: String,
    folder: PathBuf,
}

pub fn find(context: &ToolContext) -> Found<Skill> {
    Found::read(context, "skills", |folder| Some(read(context, folder, &user_files::find(folder, "SKILL")?)))
}

fn read(context: &ToolContext, folder: &Path, file: &Path) -> Result<(String, Skill), String> {
    let document = Document::read(context, file)?;
    if document.line("name").is_none() && document.body.starts_with("```") {
        return Err(format!("{}: a Markdown fence comes before its front matter; remove the fences", file.display()));
    }
    let required = |field| {
        document.line(field).ok_or_else(|| format!("{}: its front matter needs `{field}`, as text", file.display()))
    };
    let (name, description) = (required("name")?, required("description")?);
    Ok((name.clone(), Skill { name, description, body: document.body, folder: folder.to_owned() }))
}

/// Loads the instructions of one of the skills that the system prompt lists.
#[derive(Deserialize, JsonSchema)]
pub struct ActivateSkill {
    /// The skill's name.
    #[serde(alias = "name")]
    skill_name: String,
}

register_tool!(ActivateSkill);

impl Tool for ActivateSkill {
    const NAME: &str = "activate_skill";

    async fn run(self, context: &ToolContext) -> Result<String, Error> {
        let skills = find(context).by_name;
        let skill = skills.get(&self.skill_name.trim().to_lowercase()).ok_or_else(|| {
            let known = Vec::from_iter(skills.values().map(|skill| &*skill.name)).join(", ");
            Error::Tool(format!("there is no skill `{}`; the skills are: {known}", self.skill_name))
        })?;
        Ok(format!("{}\n\nThe files that this skill mentions are in {}.", skill.body, skill.folder.display()))
    }
}
