use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::{ApprovalRequest, Approver, Frontend};
use crate::config::{STORE_FILE_NAME, Secrets, expand_home, get_settings_for_prompt, is_home, project_root};
use crate::types::{Error, TypeMap};

/// The most symbolic links to follow in one path, as on Linux. The limit ends a cycle of links.
const MAX_LINKS: usize = 40;

/// The environment in which tools run: the working directory, the user folder, the keys to mask and the approver.
#[derive(Clone)]
pub struct ToolContext {
    working_dir: PathBuf,
    project_root: PathBuf,
    user_dir: Option<PathBuf>,
    secrets: Secrets,
    approver: Option<Arc<dyn Approver>>,
    frontend: Option<Arc<dyn Frontend>>,
    pub(super) state: Arc<Mutex<TypeMap>>,
}

impl ToolContext {
    /// Creates a context for tools that work in the folder `working_dir`.
    pub fn new(working_dir: impl AsRef<Path>) -> Result<Self, Error> {
        let given = working_dir.as_ref();
        let reason = match expand_home(given).canonicalize() {
            Ok(working_dir) if working_dir.is_dir() => {
                let (project_root, (user_dir, secrets, approver, frontend, state)) =
                    (project_root(&working_dir, None), Default::default());
                return Ok(Self { working_dir, project_root, user_dir, secrets, approver, frontend, state });
            }
            Ok(_) => "it is not a folder".to_owned(),
            Err(error) => error.to_string(),
        };
        Err(Error::Config(format!("cannot work in `{}`: {reason}", given.display())))
    }

    /// Sets the [user folder](crate::user_dir). If it is not set, none of its files is read.
    pub fn with_user_dir(mut self, user_dir: impl AsRef<Path>) -> Self {
        self.user_dir = Some(self.resolve(user_dir));
        self.project_root = project_root(&self.working_dir, self.user_dir());
        self
    }

    /// Sets the API keys to keep from the model and the log.
    pub fn with_secrets(mut self, secrets: Secrets) -> Self {
        self.secrets = secrets;
        self
    }

    /// Sets the approver, which decides on calls that need approval. Without an approver, those calls are refused.
    pub fn with_approver(mut self, approver: impl Approver + 'static) -> Self {
        self.approver = Some(Arc::new(approver));
        self
    }

    /// Sets the front end, which shows plugins' notices and asks their questions.
    #[doc(hidden)]
    pub fn with_frontend(mut self, frontend: impl Frontend + 'static) -> Self {
        self.frontend = Some(Arc::new(frontend));
        self
    }

    pub(crate) fn frontend(&self) -> Option<&dyn Frontend> {
        self.frontend.as_deref()
    }

    pub(crate) fn shared_frontend(&self) -> Option<Arc<dyn Frontend>> {
        self.frontend.clone()
    }

    /// The project's root: the nearest folder, from the working directory up, that has `.hookpoint/` or `.git`. If
    /// there is none, it is the working directory.
    pub fn project_root(&self) -> &Path {
        &self.project_root
    }

    /// The `.claude/` folders that are in use, the user's first. Neither need exist.
    #[doc(hidden)]
    pub fn claude_dirs(&self) -> [Option<PathBuf>; 2] {
        let reads_users = self.user_dir.is_some() && get_settings_for_prompt().read_claude_home;
        let users = reads_users.then(|| expand_home("~/.claude"));
        [users, (!is_home(&self.project_root)).then(|| self.project_root.join(".claude"))]
    }

    /// Asks the approver about `request`. Guards call this; tools only declare their accesses.
    pub async fn approve(&self, request: &ApprovalRequest) -> Result<(), Error> {
        match &self.approver {
            Some(approver) => approver.approve(request).await,
            None => Err(Error::Refused(format!("`{}` needs approval, and nobody can give it", request.tool_name))),
        }
    }

    /// Whether the [approver](Approver::approves_all) allows every call without asking.
    pub fn approves_all(&self) -> bool {
        self.approver.as_ref().is_some_and(|approver| approver.approves_all())
    }

    /// The user folder, [resolved](Self::resolve).
    pub fn user_dir(&self) -> Option<&Path> {
        self.user_dir.as_deref()
    }

    /// The keys to keep from the model and the log.
    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// Whether `path` is the store or one of its side files. Closing one of them anywhere in this
    /// process would drop SQLite's locks on it, so no tool may open one.
    pub(crate) fn is_store(&self, path: &Path) -> bool {
        let is_named_so =
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(STORE_FILE_NAME.as_bytes()));
        is_named_so && path.parent() == self.user_dir()
    }

    /// The folder in which relative paths start: absolute, and free of symbolic links.
    pub fn working_dir(&self) -> &Path {
        &self.working_dir
    }

    /// Returns where `path` really leads: absolute, without `..`, and with symbolic links followed.
    ///
    /// A leading `~` is the home folder. Neither the path nor the target of a link need exist.
    pub fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        self.route(path.as_ref()).end
    }

    pub(crate) fn route(&self, path: &Path) -> Route {
        let mut route = Route { end: self.working_dir.clone(), links: Vec::new() };
        route.follow(&expand_home(path));
        route
    }
}

impl fmt::Debug for ToolContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolContext")
            .field("working_dir", &self.working_dir)
            .field("user_dir", &self.user_dir)
            .finish_non_exhaustive()
    }
}

/// Where a path ends, and the symbolic links that it passes.
pub(crate) struct Route {
    pub end: PathBuf,
    pub links: Vec<PathBuf>,
}

impl Route {
    fn follow(&mut self, path: &Path) {
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => {
                    self.end.pop();
                }
                Component::Prefix(_) | Component::RootDir => self.end.push(component),
                Component::Normal(name) => {
                    let next = self.end.join(name);
                    match next.read_link() {
                        Ok(target) if self.links.len() < MAX_LINKS => {
                            self.links.push(next);
                            self.follow(&target);
                        }
                        // Canonicalising also normalises letter case, on a file system that ignores it.
                        _ => self.end = next.canonicalize().unwrap_or(next),
                    }
                }
            }
        }
    }
}
