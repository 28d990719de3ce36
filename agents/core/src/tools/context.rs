use std::path::{Component, Path, PathBuf};

use crate::{Error, Secrets};

/// Where a tool runs.
#[derive(Debug, Clone)]
pub struct ToolContext {
    working_dir: PathBuf,
    user_dir: Option<PathBuf>,
    secrets: Secrets,
}

impl ToolContext {
    /// Creates a context for tools that work in the folder `working_dir`.
    pub fn new(working_dir: impl AsRef<Path>) -> Result<Self, Error> {
        let given = working_dir.as_ref();
        let reason = match given.canonicalize() {
            Ok(working_dir) if working_dir.is_dir() => {
                return Ok(Self { working_dir, user_dir: None, secrets: Secrets::default() });
            }
            Ok(_) => "it is not a folder".to_owned(),
            Err(error) => error.to_string(),
        };
        Err(Error::Config(format!("cannot work in `{}`: {reason}", given.display())))
    }

    /// Names the [user folder](crate::user_dir). Without one, none of its files is read.
    pub fn with_user_dir(mut self, user_dir: impl AsRef<Path>) -> Self {
        self.user_dir = Some(self.resolve(user_dir));
        self
    }

    /// Names the keys to keep from the model and the log.
    pub fn with_secrets(mut self, secrets: Secrets) -> Self {
        self.secrets = secrets;
        self
    }

    /// The user folder, [resolved](Self::resolve).
    pub fn user_dir(&self) -> Option<&Path> {
        self.user_dir.as_deref()
    }

    /// The keys to keep from the model and the log.
    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// The folder in which relative paths start: absolute, and free of symbolic links.
    pub fn working_dir(&self) -> &Path {
        &self.working_dir
    }

    /// Where `path` really leads: absolute, without `..`, and with symbolic links followed.
    ///
    /// The path need not exist. A link to something that doesn't exist is left as it is.
    pub fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        let mut resolved = self.working_dir.clone();
        for component in path.as_ref().components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => {
                    resolved.pop();
                }
                Component::Prefix(_) | Component::RootDir => resolved.push(component),
                Component::Normal(name) => {
                    resolved.push(name);
                    resolved = resolved.canonicalize().unwrap_or(resolved);
                }
            }
        }
        resolved
    }
}
