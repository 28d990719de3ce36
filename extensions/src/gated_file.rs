//! Reading a project's file behind the trust gate.

use std::path::PathBuf;

use hookpoint::Plugins;
use hookpoint::plugins::Status;
use hookpoint_agent::{Error, ToolContext};

/// A project's file that takes full effect only once the user trusts it.
pub struct GatedFile {
    pub path: PathBuf,
    /// A trusted file that is gone is an error, since its restrictions are gone with it.
    pub text: Result<String, String>,
    pub is_trusted: bool,
    /// What is known of the version that the user trusted, if the file or one of its scripts has changed since.
    pub change: Option<Change>,
}

pub struct Change {
    pub trusted_text: Option<String>,
    /// Why the file needs trust again, as a clause.
    pub cause: String,
}

impl GatedFile {
    /// `None` if there is no such file, and none is trusted.
    pub fn read(context: &ToolContext, plugins: Option<&Plugins>, name: &str, path: PathBuf) -> Option<Self> {
        Self::with_text(context.read_config(&path), plugins, name, path)
    }

    /// Like [`read`](Self::read), for a file that the caller has already tried to read.
    pub fn with_text(
        untrusted: Result<Option<String>, Error>,
        plugins: Option<&Plugins>,
        name: &str,
        path: PathBuf,
    ) -> Option<Self> {
        if let Some(bytes) = plugins.and_then(|plugins| plugins.trusted_file(name)) {
            return Some(Self { path, text: Ok(decode(&bytes)), is_trusted: true, change: None });
        }
        let change = plugins.and_then(|plugins| Change::of(plugins, name));
        let text = match untrusted {
            Ok(Some(text)) => Ok(text),
            Ok(None) if change.is_none() => return None,
            Ok(None) => Err(format!(
                "{}: it is trusted, but it is gone. Restore it, or run `hookpoint plugins revoke {name}`",
                path.display()
            )),
            Err(error) => Err(error.to_string()),
        };
        Some(Self { path, text, is_trusted: false, change })
    }
}

impl Change {
    /// The change to a file that is not trusted as it is now, if it ever was.
    fn of(plugins: &Plugins, name: &str) -> Option<Self> {
        let trusted_text = plugins.last_trusted_file(name).map(|bytes| decode(&bytes));
        let listed = plugins.list().into_iter().find(|listed| {
            listed.name() == name && matches!(listed.status(), Status::Loaded | Status::Changed | Status::Missing)
        });
        let cause = listed.as_ref().and_then(|listed| listed.cause_of_change());
        let cause = cause.unwrap_or("it, or a script of its hooks, has changed since it was trusted").to_owned();
        (trusted_text.is_some() || listed.is_some()).then_some(Self { trusted_text, cause })
    }
}

fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}
