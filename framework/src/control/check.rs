//! Process-wide controls for the host: disabling an extension, and checking all points for mistakes.

use std::error::Error;
use std::fmt;

use super::{Extension, Handle};
use crate::chain::{Action, Entry, Site, conflicts, registry};
use crate::data::{AttachError, ExtensionInfo, Phase};

/// Turns off the extensions called `name` on the points that `pattern` names, until the handle is dropped.
///
/// `pattern` is a key, or a glob in which `*` stands for any text. The extensions are off on every thread and in every
/// scope, in all phases, and even if they are guards.
///
/// ```
/// #[hookpoint::extensible(module = "post")]
/// fn shipping(grams: u32) -> u32 {
///     300 + grams / 10
/// }
///
/// #[hookpoint::extension(end = shipping)]
/// fn free(result: &mut u32) {
///     *result = 0;
/// }
///
/// let off = hookpoint::disable("post::*", "free")?;
/// assert_eq!(shipping(100), 310);
/// drop(off);
/// assert_eq!(shipping(100), 0);
/// # Ok::<(), hookpoint::AttachError>(())
/// ```
///
/// # Errors
///
/// Fails if the pattern matches no point, if it is a key that several points share, or if none of the matching points
/// has an extension of that name, either linked or currently attached.
#[track_caller]
pub fn disable(pattern: impl Into<String>, name: impl Into<String>) -> Result<Handle, AttachError> {
    let (pattern, name) = (pattern.into(), name.into());
    let sites = points_with(&pattern, &name)?;
    let info = ExtensionInfo::at_caller(name.into(), Phase::Start);
    let entry = |site| (site, Entry { info: info.clone(), profile: None, action: Action::Disable });
    Ok(Extension { entries: sites.into_iter().map(entry).collect() }.register())
}

/// The points that match `pattern` and have an extension called `name`. It is an error if there are none.
pub(crate) fn points_with(pattern: &str, name: &str) -> Result<Vec<&'static Site>, AttachError> {
    let mut sites = registry::by_pattern(pattern)?;
    sites.retain(|site| site.knows(name));
    if sites.is_empty() {
        return Err(AttachError::UnknownExtension { key: pattern.to_owned(), name: name.to_owned() });
    }
    Ok(sites)
}

/// Checks all points for mistakes that span crates, and that the compiler therefore cannot see.
///
/// Call it in a test, or at start-up.
///
/// It finds points that share a key or a former key, and each `before` or `after` that cannot be followed because it
/// is part of a cycle or would move a guard. It checks the extensions that a call would run if it were made now, in the
/// current scope.
///
/// ```standalone_crate
/// hookpoint::check().unwrap();
/// ```
///
/// # Errors
///
/// Fails with a list of the problems, if there are any.
pub fn check() -> Result<(), CheckError> {
    let mut problems = Vec::new();
    for sharing in registry::keys().chunk_by(|(a, _), (b, _)| a == b) {
        let [(key, _), _, ..] = sharing else { continue };
        let place = |(_, site): &(&str, &'static Site)| {
            let former = if site.key() == *key { "" } else { " (in `was`)" };
            format!("{}:{}{former}", site.meta.file, site.meta.line)
        };
        let places = Vec::from_iter(sharing.iter().map(place));
        problems.push(format!("`{key}`: several points have this key: {}", places.join(", ")));
    }
    for site in registry::sites() {
        let key = site.key();
        problems.extend(conflicts(&site.plan().entries).into_iter().map(|conflict| format!("`{key}`: {conflict}")));
    }
    problems.sort_by(|a, b| a.split('`').nth(1).cmp(&b.split('`').nth(1)));
    if problems.is_empty() { Ok(()) } else { Err(CheckError { problems }) }
}

/// The problems that [`check`] found.
///
/// Both `Display` and `Debug` print one problem per line, so that the panic from `unwrap` is readable.
#[derive(Clone, PartialEq, Eq)]
pub struct CheckError {
    problems: Vec<String>,
}

impl CheckError {
    /// A description of each problem, which begins with its point's key.
    pub fn problems(&self) -> impl Iterator<Item = &str> {
        self.problems.iter().map(String::as_str)
    }
}

impl fmt::Display for CheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.problems.join("\n"))
    }
}

impl fmt::Debug for CheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error for CheckError {}
