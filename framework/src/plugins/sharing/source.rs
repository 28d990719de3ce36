//! Where a plugin is to be fetched from, and making a copy of it.

use std::path::{Component, Path, PathBuf};
use std::{fmt, fs};

use super::git;
use super::record::{Origin, Recorded};
use crate::plugins::base::Tier;
use crate::plugins::host::Host;
use crate::plugins::runtime::MODULE;
use crate::plugins::system;
use crate::plugins::trust::{MOST_BYTES, Snapshot, TOO_LARGE};

/// What to [fetch](crate::Plugins::fetch): a folder, a `.wasm` file or a git repository.
///
/// ```no_run
/// use hookpoint::plugins::Source;
///
/// let plugins = hookpoint::Plugins::builder().user_dir("/home/me/.shop").load()?;
/// let fetched = plugins.fetch(&Source::new("https://example.com/shop-plugins.git").rev("v2").path("stock"))?;
/// println!("{fetched}");
/// # let the_user_agrees = true;
/// if the_user_agrees {
///     plugins.add(&fetched)?;
/// }
/// # Ok::<(), hookpoint::plugins::PluginError>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Source {
    location: String,
    rev: Option<String>,
    path: Option<String>,
    name: Option<String>,
    pub(super) tier: Tier,
    /// Whether it is known to be a repository, although it may be a folder too.
    is_git: bool,
}

pub(super) struct Copied {
    pub snapshot: Snapshot,
    pub origin: Origin,
}

impl Source {
    /// A path on this computer, or a URL that the user's `git` can clone.
    ///
    /// A folder is copied as it is now, unless it is a bare repository or a [revision](Self::rev) is given.
    pub fn new(location: impl Into<String>) -> Self {
        Self { location: location.into(), rev: None, path: None, name: None, tier: Tier::User, is_git: false }
    }

    /// Takes this branch, tag or commit, instead of the repository's default branch.
    pub fn rev(self, rev: impl Into<String>) -> Self {
        Self { rev: Some(rev.into()), is_git: true, ..self }
    }

    /// Takes this folder of the source, instead of all of it.
    pub fn path(self, folder: impl Into<String>) -> Self {
        Self { path: Some(folder.into()), ..self }
    }

    /// Sets the plugin's name. The default is the last part of the [path](Self::path) or else of the source, without
    /// `.git` or `.wasm`.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Makes it a plugin of the project, instead of the user.
    pub fn project(self) -> Self {
        Self { tier: Tier::Project, ..self }
    }

    pub(super) fn again(Origin(recorded): &Origin, tier: Tier, other_rev: Option<&str>) -> Self {
        let Recorded { source, rev, path, commit, .. } = recorded.clone();
        let rev = other_rev.map(str::to_owned).or(rev);
        Self { location: source, is_git: commit.is_some() || rev.is_some(), rev, path, name: None, tier }
    }

    pub(super) fn chosen_name(&self) -> Result<String, String> {
        let whole = self.inner_path()?.unwrap_or(self.located()?);
        let trimmed = whole.trim_end_matches(['/', '\\']);
        let stem = [".git", ".wasm"].iter().find_map(|ending| trimmed.strip_suffix(ending)).unwrap_or(trimmed);
        let last = stem.trim_end_matches(['/', '\\']).rsplit(['/', '\\', ':', '@']).next().unwrap_or_default();
        let name = self.name.as_deref().unwrap_or(last);
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        match is_plain && name.starts_with(char::is_alphanumeric) && !name.ends_with('.') && name.len() <= 200 {
            true => Ok(name.to_owned()),
            false => Err(format!(
                "`{}` will not do as a plugin's name; give one with letters, digits, - and _",
                name.escape_debug()
            )),
        }
    }

    /// Writes the plugin's files into `folder`, and reads them back. `scratch` is a folder for other files.
    pub(super) fn copy_to(&self, folder: &Path, scratch: &Path, host: &Host) -> Result<Copied, String> {
        let (source, path) = (self.located()?, self.inner_path()?);
        let place = system::place_in(Path::new(&source), path.as_deref().unwrap_or_default());
        let at_source = |cause: &dyn fmt::Display| format!("{source}: {cause}");
        let is_bare = |folder: &Path| folder.join("HEAD").is_file() && folder.join("objects").is_dir();
        let mut commit = None;
        if self.is_git || !Path::new(&source).exists() || is_bare(Path::new(&source)) {
            let wanted = git::Wanted { source: &source, rev: self.rev.as_deref(), path: path.as_deref() };
            commit = Some(git::copy(wanted, folder, scratch, host).map_err(|cause| at_source(&cause))?);
        } else if Path::new(&source).is_file() {
            copy_module(Path::new(&source), folder).map_err(|cause| at_source(&cause))?;
        } else {
            let snapshot = Snapshot::take(place.components().as_path(), Tier::Project)?;
            snapshot.write_to(folder, system::create_file).map_err(|error| at_source(&error))?;
        }
        let snapshot = Snapshot::take(folder, Tier::Project)?;
        let recorded = Recorded { source, rev: self.rev.clone(), path, commit, digest: snapshot.digest.clone() };
        Ok(Copied { snapshot, origin: Origin(recorded) })
    }

    /// The URL, or the absolute path.
    fn located(&self) -> Result<String, String> {
        // Git takes `host:path` for SSH if no slash comes before the colon. One letter is a drive of Windows.
        let is_url = self.location.split_once(':').is_some_and(|(front, _)| front.len() > 1 && !front.contains('/'));
        match system::canonicalize(&self.location).map(PathBuf::into_os_string) {
            Ok(path) => path.into_string().map_err(|path| format!("{}: the path is not UTF-8", path.display())),
            Err(_) if is_url => Ok(self.location.clone()),
            Err(error) => Err(format!("{}: {error}", self.location.escape_debug())),
        }
    }

    /// The folder within the source, with `/` between its parts.
    fn inner_path(&self) -> Result<Option<String>, String> {
        let written = self.path.as_deref().unwrap_or_default();
        let parts = Path::new(written).components().filter(|part| *part != Component::CurDir).map(|part| match part {
            Component::Normal(name) => Ok(name.to_string_lossy()),
            _ => Err(format!("`{}` is not a folder within the source", written.escape_debug())),
        });
        Ok(Some(parts.collect::<Result<Vec<_>, _>>()?.join("/")).filter(|path| !path.is_empty()))
    }

    /// `message` without the password or token that this source's URL may have.
    pub(super) fn without_secrets(&self, message: &str) -> String {
        credentials_in(&self.location).map_or_else(|| message.to_owned(), |secret| message.replace(secret, ""))
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { location, rev, path, name, tier, .. } = self;
        let mut fields = f.debug_struct("Source");
        fields.field("location", &without_credentials(location)).field("rev", rev).field("path", path);
        fields.field("name", name).field("tier", tier).finish()
    }
}

/// The part of a URL up to and with its `@`. A token may stand in the place of the user's name, except with SSH.
fn credentials_in(url: &str) -> Option<&str> {
    let (scheme, rest) = url.split_once("://")?;
    let credentials = &rest[..=rest.split('/').next()?.rfind('@')?];
    (!scheme.contains("ssh") || credentials.contains(':')).then_some(credentials)
}

pub(super) fn without_credentials(url: &str) -> String {
    credentials_in(url).map_or_else(|| url.to_owned(), |secret| url.replacen(secret, "", 1))
}

fn copy_module(module: &Path, folder: &Path) -> Result<(), String> {
    if !module.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("wasm")) {
        return Err("a plugin comes from a folder, a `.wasm` file or a git repository".to_owned());
    } else if module.metadata().is_ok_and(|metadata| metadata.len() > MOST_BYTES) {
        return Err(TOO_LARGE.to_owned());
    }
    // The bytes alone are copied, since a linker gives the file an execute bit that only Unix would hash.
    let copy = || fs::create_dir(folder).and_then(|()| fs::write(folder.join(MODULE), fs::read(module)?));
    copy().map_err(|error| error.to_string())
}
