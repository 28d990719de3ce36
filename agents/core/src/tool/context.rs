use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::{ApprovalRequest, Approver, Route};
use crate::config::{STORE_FILE_NAME, Secrets, expand_home, project_root};
use crate::types::{Error, TypeMap};

/// What a tool is given while it runs: its folders, the keys to mask, and the approver.
///
/// Clones share what the built-in tools keep between calls, such as the commands that run in the background.
#[derive(Clone)]
pub struct ToolContext {
    working_dir: PathBuf,
    project_root: PathBuf,
    user_dir: Option<PathBuf>,
    secrets: Secrets,
    approver: Option<Arc<dyn Approver>>,
    state: Arc<Mutex<TypeMap>>,
}

impl ToolContext {
    /// Creates a context for tools that work in the folder `working_dir`.
    pub fn new(working_dir: impl AsRef<Path>) -> Result<Self, Error> {
        let given = working_dir.as_ref();
        let reason = match expand_home(given).canonicalize() {
            Ok(working_dir) if working_dir.is_dir() => {
                return Ok(Self {
                    project_root: project_root(&working_dir, None),
                    working_dir,
                    user_dir: None,
                    secrets: Secrets::default(),
                    approver: None,
                    state: Arc::default(),
                });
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

    /// The project's root: the nearest folder, from the working directory up, that has `.hookpoint/` or `.git`. If
    /// there is none, it is the working directory.
    pub fn project_root(&self) -> &Path {
        &self.project_root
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
        Route::new(&self.working_dir, &expand_home(path))
    }

    /// Calls `work` with a mutable borrow of the state of type `T`, which all clones of the context share.
    pub(crate) fn with_state<T: Default + Send + Sync + 'static, R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        work(self.state.lock().unwrap_or_else(PoisonError::into_inner).get_mut())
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
