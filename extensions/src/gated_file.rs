//! Reading a project's file behind the trust gate.

use std::path::PathBuf;

use hookpoint::Plugins;
use hookpoint::plugins::Status;
use hookpoint_agent::ToolContext;

/// A project's file that takes full effect only once the user trusts it.
pub struct GatedFile {
    pub path: PathBuf,
    pub text: Result<String, String>,
    pub is_trusted: bool,
    /// Whether the user trusted an earlier version of the file.
    pub has_changed: bool,
}

impl GatedFile {
    /// `None` if there is no such file.
    pub fn read(context: &ToolContext, plugins: Option<&Plugins>, name: &str, path: PathBuf) -> Option<Self> {
        let untrusted = context.read_config(&path).map_err(|error| error.to_string()).transpose()?;
        let trusted = plugins
            .and_then(|plugins| plugins.trusted_file(name))
            .map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned());
        let was_trusted = |plugins: &Plugins| {
            plugins.list().iter().any(|it| it.name() == name && matches!(it.status(), Status::Loaded | Status::Changed))
        };
        let (is_trusted, has_changed) = (trusted.is_some(), trusted.is_none() && plugins.is_some_and(was_trusted));
        Some(Self { path, text: trusted.map_or(untrusted, Ok), is_trusted, has_changed })
    }
}
