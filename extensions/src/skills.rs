//! `skills/*/SKILL.md`: instructions that the model loads when it needs them, or the user with `/NAME`.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use hookpoint_agent::{Agent, Error, Message, Tool, ToolContext, register_tool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::folders::{self, Found, Kind, Root};
use crate::markdown_commands::{can_follow_a_slash, is_built_in, with_project_dir};

/// The session state key for the names of activated skills whose instructions a summary has replaced.
const ACTIVE_KEY: &str = "hookpoint_extensions.active_skills";

pub struct Skill {
    pub name: String,
    pub description: String,
    pub file: PathBuf,
    pub is_users: bool,
    pub is_for_the_model: bool,
    pub is_a_command: bool,
}

/// The skills that this monologue's model may activate, and the section of its prompt that lists them.
#[derive(Default)]
pub struct Listed {
    pub skills: Vec<Arc<Skill>>,
    pub section: OnceLock<String>,
}

pub fn find(context: &ToolContext) -> Found<Arc<Skill>> {
    Found::in_roots(context, &Root::all(context, "skills"))
}

impl Found<Arc<Skill>> {
    pub fn for_the_model(self) -> Vec<Arc<Skill>> {
        self.by_name.into_values().filter(|skill| skill.is_for_the_model).collect()
    }
}

/// File metadata that changes whenever the file does.
#[derive(PartialEq)]
struct Stamp([i64; 6]);

impl From<Metadata> for Stamp {
    fn from(file: Metadata) -> Self {
        Self([
            file.ino().cast_signed(),
            file.size().cast_signed(),
            file.mtime(),
            file.mtime_nsec(),
            file.ctime(),
            file.ctime_nsec(),
        ])
    }
}

impl Kind for Arc<Skill> {
    const SHAPE: &str =
        "a skill is a folder with a SKILL.md, or a Markdown file whose front matter has a `description`";

    fn main_file(entries: &[PathBuf]) -> Option<&PathBuf> {
        entries.iter().find(|path| is_main_file(path))
    }

    fn read(context: &ToolContext, root: &Root, file: &Path) -> Result<Option<(String, Self)>, String> {
        static READ_BEFORE: Mutex<BTreeMap<PathBuf, (Stamp, Arc<Skill>)>> = Mutex::new(BTreeMap::new());
        if !folders::is_markdown(file) {
            return Ok(None);
        }
        let stamp = file.metadata().ok().map(Stamp::from);
        let mut read_before = READ_BEFORE.lock().unwrap_or_else(PoisonError::into_inner);
        let skill = match read_before.get(file) {
            Some((old, skill)) if Some(old) == stamp.as_ref() => Arc::clone(skill),
            _ => {
                let Some(skill) = Skill::read(context, file, root.is_users)?.map(Arc::new) else { return Ok(None) };
                read_before.extend(stamp.map(|stamp| (file.to_owned(), (stamp, Arc::clone(&skill)))));
                skill
            }
        };
        Ok(Some((skill.name.clone(), skill)))
    }
}

fn is_main_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"))
}

impl Skill {
    fn read(context: &ToolContext, file: &Path, is_users: bool) -> Result<Option<Self>, String> {
        let document = folders::read(context, file, is_users)?;
        let fault = |cause| format!("{}: {cause}", file.display());
        if !is_main_file(file) && document.line("description").is_none() {
            return Ok(None);
        }
        if !document.has_fields() && document.body.starts_with("```") {
            return Err(fault("a Markdown fence comes before its front matter; remove the fences"));
        }
        let usual_name = if is_main_file(file) { file.parent().and_then(Path::file_name) } else { file.file_stem() };
        let name = document.word("name").unwrap_or_else(|| usual_name.unwrap_or_default().to_string_lossy().into());
        let description =
            document.description().ok_or_else(|| fault("it needs `description` in its front matter, or some text"))?;
        let is_for_the_model = document.flag("disable-model-invocation", file)? != Some(true);
        let is_a_command =
            document.flag("user-invocable", file)? != Some(false) && can_follow_a_slash(&name) && !is_built_in(&name);
        if !is_for_the_model && !is_a_command {
            return Err(fault(
                "only the user may start it, but it is no command: it needs a name that can follow a slash and is not built in",
            ));
        }
        Ok(Some(Self { name, description, file: file.to_owned(), is_users, is_for_the_model, is_a_command }))
    }

    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }

    /// Returns the skill's text, followed by a sentence that says where its files are.
    pub fn instructions(&self, context: &ToolContext) -> Result<String, Error> {
        let (document, folder) = (folders::read(context, &self.file, self.is_users), self.folder().to_string_lossy());
        let text =
            with_project_dir(&document.map_err(Error::Config)?.body, context).replace("${CLAUDE_SKILL_DIR}", &folder);
        Ok(format!("{text}\n\nThe files that this skill mentions are in {folder}."))
    }
}

/// Returns text to append to a summary of the first `count` messages, so that skills activated in them stay in effect.
///
/// The most recent skills are included in full, up to `room` bytes. The model is told to activate the others again.
pub fn carry_over(agent: &mut Agent, count: usize, mut room: usize) -> Result<String, Error> {
    let mut names: Vec<String> = agent.session().state(ACTIVE_KEY)?.unwrap_or_default();
    for message in &agent.session().history()[..count] {
        let Message::Assistant(turn) = message else { continue };
        for call in turn.calls.iter().filter(|call| call.name == ActivateSkill::NAME) {
            let Ok(ActivateSkill { skill_name }) = Deserialize::deserialize(&call.arguments) else { continue };
            let name = skill_name.trim().to_lowercase();
            names.retain(|earlier| *earlier != name);
            names.push(name);
        }
    }
    if names.is_empty() {
        return Ok(String::new());
    }
    agent.session_mut().set_state(ACTIVE_KEY, &names)?;
    let (context, mut text) = (agent.tool_context(), String::new());
    let skills = find(context).by_name;
    for skill in names.iter().rev().filter_map(|name| skills.get(name)).filter(|skill| skill.is_for_the_model) {
        text += &format!("\n\nThe skill `{}` was activated", skill.name);
        match skill.instructions(context).ok().filter(|whole| whole.len() <= room) {
            Some(mut whole) => {
                room -= whole.len();
                context.secrets().mask(&mut whole);
                text += &format!(":\n\n{whole}");
            }
            None => text += ". If you still need it, activate it again.",
        }
    }
    Ok(text)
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
        let (skills, wanted) = (find(context).for_the_model(), self.skill_name.trim().to_lowercase());
        let skill = skills.iter().find(|skill| skill.name.to_lowercase() == wanted).ok_or_else(|| {
            let known = Vec::from_iter(skills.iter().map(|skill| &*skill.name)).join(", ");
            Error::Tool(format!("there is no skill `{}`; the skills are: {known}", self.skill_name))
        })?;
        skill.instructions(context)
    }
}
