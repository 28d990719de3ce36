//! What the host is told about plugins.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::Tier;

/// Plugins could not be found, trusted or changed. The message names the file and the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PluginError(String);

impl PluginError {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    pub(super) fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| Self(format!("{}: {error}", path.display()))
    }
}

impl fmt::Display for PluginError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for PluginError {}

/// Whether a plugin runs, and if not, why. Displays in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// It is attached.
    Loaded,
    /// It is the project's, and has not been trusted.
    Untrusted,
    /// It is the project's, and is not what was trusted.
    Changed,
    /// It is the user's, and the project's plugin of its name runs instead. Only its guards are attached.
    Shadowed,
    /// It was [disabled](super::Plugins::disable).
    Disabled,
    /// It has a load error. What did load is attached, and a file that did not fails its point's calls.
    Broken,
    /// It is the project's, and was trusted, but its folder is gone.
    Missing,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// One row of [`Plugins::list`](super::Plugins::list).
#[derive(Clone, Debug)]
pub struct PluginInfo {
    pub(super) name: String,
    pub(super) tier: Tier,
    pub(super) folder: PathBuf,
    pub(super) status: Status,
    pub(super) digest: Option<String>,
    pub(super) faults: Vec<String>,
    pub(super) warnings: Vec<String>,
}

impl PluginInfo {
    /// Its folder's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// [`Tier::User`] or [`Tier::Project`].
    pub fn tier(&self) -> Tier {
        self.tier
    }

    /// Where it is. For a [gated file](super::Builder::gated_file), the file itself.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether it runs.
    pub fn status(&self) -> Status {
        self.status
    }

    /// The SHA-256 of its files, in hex. `None` if they could not be read, or it is disabled.
    pub fn digest(&self) -> Option<&str> {
        self.digest.as_deref()
    }

    /// Its load errors, each naming the plugin, the file and, where there is one, the line.
    ///
    /// A trusted plugin that has [changed](Status::Changed) or is [missing](Status::Missing) has one that says so.
    pub fn faults(&self) -> &[String] {
        &self.faults
    }

    /// What its user should know: that it shadows a builtin, or why it cannot be trusted.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// News of a running plugin, for [`Builder::on_notice`](super::Builder::on_notice).
///
/// It displays as one line with no control characters.
#[derive(Clone, Copy, Debug)]
pub struct Notice<'a> {
    pub(super) kind: NoticeKind,
    pub(super) plugin: &'a str,
    pub(super) text: &'a str,
}

impl Notice<'_> {
    /// What sort of news it is.
    pub fn kind(&self) -> NoticeKind {
        self.kind
    }

    /// The plugin's name.
    pub fn plugin(&self) -> &str {
        self.plugin
    }

    /// The text as it came, control characters included.
    pub fn text(&self) -> &str {
        self.text
    }
}

/// What a [`Notice`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NoticeKind {
    /// A line that the plugin printed.
    Output,
    /// An extension broke and was skipped, a reload failed, or a watched plugin was removed.
    Fault,
    /// The plugin's files changed, and the new version runs.
    Reloaded,
}

impl fmt::Display for Notice<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("[{}] {}", self.plugin, self.text).replace(char::is_control, " "))
    }
}

/// Spells out control characters, and the marks that hide text or turn it round, in text that a user is to judge.
pub(super) fn unambiguous(line: &str) -> String {
    let hides = |c| matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}');
    let spelt =
        |c: char| if hides(c) || (c.is_control() && c != '\t') { c.escape_default().to_string() } else { c.into() };
    line.chars().map(spelt).collect()
}
