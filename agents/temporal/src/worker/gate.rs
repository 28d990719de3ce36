//! Deciding which tasks may run on this worker. Anyone who can write to the namespace can send the worker any task.

use std::path::{Path, PathBuf};

use hookpoint_agent::command_name;
use hookpoint_agent::{Error, ModelCatalog, Settings, TaskSpec, ToolContext};
use hookpoint_cli::task::load_settings;

use crate::args::Permits;

pub struct Gate {
    /// The `--folder` paths as given. Links are resolved at each run, since a deployment may repoint one.
    folders: Vec<PathBuf>,
    permits: Permits,
    pub user_dir: PathBuf,
    /// The values of `--set`.
    pub assignments: Vec<String>,
}

impl Gate {
    pub fn new(
        folders: &[PathBuf],
        permits: Permits,
        user_dir: &Path,
        assignments: Vec<String>,
    ) -> Result<Self, Error> {
        folders.iter().try_for_each(|folder| real_path(folder).map(drop))?;
        let gate = Self { folders: folders.to_vec(), permits, user_dir: user_dir.to_owned(), assignments };
        gate.settings().map(|_| gate)
    }

    /// The settings that a run would find now.
    pub fn settings(&self) -> Result<Settings, Error> {
        let (settings, faults) = load_settings(&self.user_dir, &self.assignments);
        faults.into_iter().next().map_or(Ok(settings), |fault| Err(Error::Config(fault)))
    }

    /// Returns the task as adjusted to run on this worker, or an error that says why it may not run.
    pub fn admit(&self, mut spec: TaskSpec) -> Result<TaskSpec, Error> {
        spec.check()?;
        spec.working_dir = self.folder(&spec.working_dir)?;
        let permits = &self.permits;
        if spec.yes && !permits.approve_all {
            return Err(unpermitted("has --yes", "--permit-yes"));
        }
        if let Some(rule) = spec.allow.iter().find(|rule| !permits.approve_all && !permits.allow_rules.contains(rule)) {
            return Err(unpermitted(&format!("has --allow '{rule}'"), "--permit-allow with that rule"));
        }
        // Commands such as /set and /permissions would change this machine's own files.
        let is_permitted =
            |name: &str| permits.commands.iter().any(|it| it.trim_start_matches('/').eq_ignore_ascii_case(name));
        if let Some(name) = command_name(&spec.prompt).filter(|name| !is_permitted(name)) {
            return Err(unpermitted(&format!("is the command /{name}"), &format!("--permit-command {name}")));
        }
        spec.base_url = self.endpoint(spec.model.as_deref(), spec.base_url.as_deref())?;
        Ok(spec)
    }

    fn folder(&self, wanted: &Path) -> Result<PathBuf, Error> {
        let is_given = |path: &PathBuf| self.folders.iter().flat_map(|it| real_path(it)).any(|it| path.starts_with(it));
        // A missing folder and a forbidden one get the same message, so that a task cannot probe which folders exist.
        real_path(wanted).ok().filter(|path| wanted.is_absolute() && is_given(path)).ok_or_else(|| {
            Error::Refused(format!(
                "the task's folder {} is missing here, or in no --folder of this worker",
                wanted.display()
            ))
        })
    }

    /// The `--base-url` for a run whose task names `model` and `base_url`.
    fn endpoint(&self, model: Option<&str>, base_url: Option<&str>) -> Result<Option<String>, Error> {
        let own = self.settings()?;
        let is_own_model = model.is_none() || model == own.model.as_deref();
        if !is_own_model && model.is_some_and(|model| model.starts_with("replay/")) {
            return Err(Error::Refused(
                "the task's model is a recording, and a worker plays back only its own".to_owned(),
            ));
        }
        match (model, base_url) {
            (_, Some(url)) => {
                let mut known = self.permits.base_urls.iter().chain(own.base_url.iter().filter(|_| is_own_model));
                let is_known = known.any(|known| known.trim_end_matches('/') == url.trim_end_matches('/'));
                let refusal = || unpermitted(&format!("has --base-url {url}"), "--permit-base-url with that address");
                is_known.then(|| Some(url.to_owned())).ok_or_else(refusal)
            }
            (None, None) => Ok(None),
            // `--model` alone would bypass the settings' `base_url`, and go to the provider's own server.
            (Some(_), None) if is_own_model => Ok(own.base_url),
            (Some(model), None) if own.base_url.is_some() && !self.has_alias(model) => Err(Error::Refused(format!(
                "the task's model `{model}` would not use the `base_url` of this worker's settings; give the worker an alias for it"
            ))),
            (Some(_), None) => Ok(None),
        }
    }

    fn has_alias(&self, model: &str) -> bool {
        ModelCatalog::load(&self.user_dir).aliases().any(|alias| alias == model)
    }
}

fn real_path(folder: &Path) -> Result<PathBuf, Error> {
    ToolContext::new(folder).map(|context| context.working_dir().to_owned())
}

fn unpermitted(what: &str, flag: &str) -> Error {
    Error::Refused(format!("the task {what}, and this worker was started without {flag}"))
}
