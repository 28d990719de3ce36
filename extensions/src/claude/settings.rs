//! Finding Claude Code's settings files, and combining them.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use hookpoint::Plugins;
use hookpoint_agent::files::{ClaudeSettings, claude_dirs, read_text};
use hookpoint_agent::{ToolContext, get_settings_for_prompt};

pub use super::content::Content;
use super::hook::Action;
use crate::gated_file::{Change, GatedFile};

const MANAGED_DIR: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };
const MANAGED_DIR_VARIABLE: &str = "HOOKPOINT_CLAUDE_MANAGED_DIR";
const MANAGED_SERVERS: &str = "managed-mcp.json";
const MANAGED_DROP_INS: &str = "managed-settings.d";

pub struct File {
    pub path: PathBuf,
    /// The folder of this checkout in which its rules' `/x` starts. For a project's own file, it holds the `.claude/`.
    pub folder: PathBuf,
    /// The project's files that its hooks name, resolved. Trust covers them, and no wildcard allows editing them.
    pub scripts: Vec<PathBuf>,
    /// The error message includes the file's path.
    pub content: Result<Content, String>,
    pub is_trusted: bool,
    /// The fault, if the file has changed since the user trusted it, so that something which refused calls may be gone.
    pub lost_guards: Option<String>,
    /// Whether one of the lost guards is a hook for the user's messages.
    pub has_lost_message_guard: bool,
    pub origin: Origin,
}

pub enum Origin {
    User,
    Project(ClaudeSettings),
    /// An administrator's.
    Managed,
}

/// Every path whose change can change what [`files`] returns, whether it exists or not, besides [`File::scripts`].
pub fn watched(context: &ToolContext) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(users_file(context));
    for place in ClaudeSettings::places(context.project_root(), context.working_dir()) {
        paths.extend([place.path, place.folder.join(".claude/hooks")]);
    }
    paths.extend(managed_files(context));
    paths.dedup();
    paths
}

/// Reads the settings files that exist or are trusted. A later file takes precedence, and the user's comes first.
pub fn files(context: &ToolContext, plugins: Option<&Plugins>) -> Vec<File> {
    let mut files = Vec::from_iter(users_file(context).and_then(|path| File::ungated(context, path, Origin::User)));
    let places = ClaudeSettings::places(context.project_root(), context.working_dir());
    files.extend(places.into_iter().filter_map(|place| File::of_project(context, plugins, place)));
    files.extend(managed_files(context).into_iter().filter_map(|path| File::ungated(context, path, Origin::Managed)));
    apply_switches(&mut files);
    files
}

/// The file that sets `defaultMode` to `plan`, unless a later one that is trusted sets another mode.
pub fn file_wanting_plans(files: &[File]) -> Option<&File> {
    let modes = files.iter().rev().filter_map(|file| Some((file, file.content.as_ref().ok()?.wants_plans?)));
    let mut in_force = modes.take_while(|(file, wants_plans)| *wants_plans || !file.is_trusted);
    in_force.find(|(_, wants_plans)| *wants_plans).map(|(file, _)| file)
}

fn users_file(context: &ToolContext) -> Option<PathBuf> {
    let [users, _] = claude_dirs(context);
    users.map(|folder| folder.join("settings.json"))
}

fn managed_files(context: &ToolContext) -> Vec<PathBuf> {
    // An agent with no user folder reads nothing but its project, and neither does a test.
    if context.user_dir().is_none() || cfg!(test) {
        return Vec::new();
    }
    let folder = env::var_os(MANAGED_DIR_VARIABLE).filter(|folder| !folder.is_empty());
    let folder = folder.map_or_else(|| PathBuf::from(MANAGED_DIR), PathBuf::from);
    let drop_ins = folder.join(MANAGED_DROP_INS);
    let mut paths = vec![folder.join("managed-settings.json")];
    match context.list_config(&drop_ins) {
        Ok(listed) => paths.extend(listed.into_iter().filter(|path| path.extension().is_some_and(|it| it == "json"))),
        // Reading the folder as a file fails too, which makes it a fault.
        Err(_) => paths.push(drop_ins),
    }
    paths.extend(Some(folder.join(MANAGED_SERVERS)).filter(|path| fs::symlink_metadata(path).is_ok()));
    paths
}

/// Applies the fields by which one file turns off the hooks or the allow rules of others.
fn apply_switches(files: &mut [File]) {
    let in_force = |only_managed: bool| {
        let files = files.iter().filter(move |file| file.is_trusted && (file.is_managed() || !only_managed));
        files.flat_map(|file| &file.content)
    };
    let disables_hooks =
        |only_managed| in_force(only_managed).filter_map(|it| it.disables_hooks).next_back() == Some(true);
    let drops_managed_hooks = disables_hooks(true);
    let drops_other_hooks = disables_hooks(false) || in_force(true).any(|content| content.allows_only_managed_hooks);
    let drops_other_allows = in_force(true).any(|content| content.allows_only_managed_rules);

    for file in files {
        let is_managed = file.is_managed();
        let Ok(content) = &mut file.content else { continue };
        // What an administrator allows to Claude Code counts only for a user who wants Claude Code's settings here.
        let drops_allows = if is_managed { !get_settings_for_prompt().read_claude_home } else { drops_other_allows };
        if drops_allows {
            content.permissions.allow.clear();
        }
        let drops_hooks = if is_managed { drops_managed_hooks } else { drops_other_hooks };
        if drops_hooks {
            content.hooks.clear();
        }
    }
}

impl File {
    fn ungated(context: &ToolContext, path: PathBuf, origin: Origin) -> Option<Self> {
        let text = read_text(&path).map_err(|error| error.to_string()).transpose()?;
        let content = match path.ends_with(MANAGED_SERVERS) {
            true => Ok(Content::of_managed_servers()),
            false => parse(&path, &text),
        };
        Some(Self {
            path,
            folder: context.project_root().to_owned(),
            scripts: Vec::new(),
            content,
            is_trusted: true,
            lost_guards: None,
            has_lost_message_guard: false,
            origin,
        })
    }

    fn of_project(context: &ToolContext, plugins: Option<&Plugins>, place: ClaudeSettings) -> Option<Self> {
        let is_in_this_checkout = place.checkout == context.project_root();
        let untrusted = if is_in_this_checkout { context.read_config(&place.path) } else { read_text(&place.path) };
        let GatedFile { path, text, is_trusted, change } =
            GatedFile::with_text(untrusted, plugins, &place.name, place.path.clone())?;
        let content = parse(&path, &text);
        let scripts = text.map(|text| place.scripts(&text)).unwrap_or_default();

        let (mut lost_guards, mut has_lost_message_guard) = (None, false);
        if let Some(Change { trusted_text, cause }) = change {
            let before = trusted_text.and_then(|text| Content::parse(&text).ok());
            let name = &place.name;
            lost_guards = match &content {
                Err(fault) => Some(fault.clone()),
                Ok(now) => may_have_lost_guards(&path, before.as_ref(), now).then(|| {
                    format!(
                        "{}: {cause}, so its hooks do not run. Run `hookpoint plugins trust {name}`, or revoke or disable it",
                        path.display()
                    )
                }),
            };
            let mut hooks = before.iter().chain(&content).flat_map(|content| &content.hooks);
            has_lost_message_guard = hooks.any(|hook| hook.event == "UserPromptSubmit" && !hook.is_async);
        }
        // The rules of the main checkout are meant for the same files in this one.
        let folder = if is_in_this_checkout { place.folder.clone() } else { context.project_root().to_owned() };
        let origin = Origin::Project(place);
        Some(Self { path, folder, scripts, content, is_trusted, lost_guards, has_lost_message_guard, origin })
    }

    fn is_managed(&self) -> bool {
        matches!(self.origin, Origin::Managed)
    }

    /// A message for each restriction in the file that cannot be honoured.
    pub fn faults(&self) -> Vec<String> {
        let Ok(content) = &self.content else { return Vec::new() };
        let of_hooks = content.hooks.iter().filter(|_| self.is_trusted).filter_map(|hook| match &hook.action {
            Action::Unable(cause) if hook.blocks_on_failure() => {
                Some(format!("`hooks.{}`: {cause}, so all that it matches is refused", hook.event))
            }
            Action::Unable(cause) => Some(format!("`hooks.{}`: {cause}", hook.event)),
            Action::Run(_) => None,
        });
        let faults = content.faults.iter().cloned().chain(of_hooks);
        faults.map(|fault| format!("{}: {fault}", self.path.display())).collect()
    }
}

fn parse(path: &Path, text: &Result<String, String>) -> Result<Content, String> {
    Content::parse(text.as_ref()?).map_err(|cause| format!("{}: {cause}", path.display()))
}

/// Claude Code rewrites `settings.local.json` whenever the user answers "always", which loses nothing.
fn may_have_lost_guards(path: &Path, before: Option<&Content>, now: &Content) -> bool {
    let is_harmless = |before: &Content| before.hooks.is_empty() && now.hooks.is_empty() && now.restricts_as(before);
    path.ends_with("settings.json") || !before.is_some_and(is_harmless)
}
