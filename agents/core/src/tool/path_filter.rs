//! Which files a tool that walks a folder may show.

use std::fmt;
use std::path::Path;

/// How much of a file or folder the model may see.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Visibility {
    /// Its name and its content.
    Readable,
    /// Its name, but not its content.
    NameOnly,
    /// Nothing. The result is as if it did not exist.
    Hidden,
}

/// Tells a tool which of the files below an approved folder it may show.
///
/// A guard of [`run_tool`](crate::Agent::run_tool) [provides](hookpoint::Call::provide) it. A tool that walks a folder
/// takes it from [`hookpoint::provided`], and asks it before it opens each path.
pub struct PathFilter(Box<dyn Fn(&Path) -> Visibility + Send + Sync>);

impl PathFilter {
    /// Creates a filter from a function of a [resolved](crate::ToolContext::resolve) path.
    pub fn new(visibility: impl Fn(&Path) -> Visibility + Send + Sync + 'static) -> Self {
        Self(Box::new(visibility))
    }

    /// How much of `path` the model may see.
    pub fn visibility(&self, path: &Path) -> Visibility {
        (self.0)(path)
    }
}

impl fmt::Debug for PathFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PathFilter").finish_non_exhaustive()
    }
}
