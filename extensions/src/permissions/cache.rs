//! Keeping the policy until one of its files changes.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use hookpoint::Plugins;
use hookpoint_agent::{Settings, ToolContext, get_settings_for_prompt};

use super::Policy;
use crate::claude;

/// The files in the user folder that hold rules, or decide which of the project's files count.
const USERS_FILES: [&str; 3] = ["permissions.json", "trusted_plugins.json", "disabled_plugins.json"];

/// A process usually works in one project, so only the latest policy is kept.
static LATEST: Mutex<Option<Kept>> = Mutex::new(None);

struct Kept {
    policy: Arc<Policy>,
    place: Place,
    settings: Arc<Settings>,
    stamps: Vec<(PathBuf, Option<Stamp>)>,
}

#[derive(PartialEq)]
struct Place {
    working_dir: PathBuf,
    user_dir: Option<PathBuf>,
    has_plugins: bool,
}

#[derive(PartialEq)]
struct Stamp {
    inode: u64,
    length: u64,
    /// Unlike the time of modification, no program can set this back.
    changed: SystemTime,
    /// Two changes that are closer together than this may get the same time.
    resolution: Duration,
}

impl Policy {
    /// The policy as its files are now. While a prompt is built, it has the rules of that prompt's settings.
    pub fn load(context: &ToolContext, plugins: Option<&Plugins>) -> Arc<Self> {
        let (working_dir, user_dir) = (context.working_dir().to_owned(), context.user_dir().map(Path::to_owned));
        let (place, settings) =
            (Place { working_dir, user_dir, has_plugins: plugins.is_some() }, get_settings_for_prompt());
        let latest = || LATEST.lock().unwrap_or_else(PoisonError::into_inner);
        let is_current = |kept: &&Kept| {
            kept.place == place
                && (Arc::ptr_eq(&kept.settings, &settings) || kept.settings == settings)
                && kept.stamps.iter().all(|(path, stamp)| Stamp::of(path) == *stamp)
        };
        if let Some(kept) = latest().as_ref().filter(is_current) {
            return Arc::clone(&kept.policy);
        }

        let (began, stamped) = (SystemTime::now(), |path: PathBuf| (path.clone(), Stamp::of(&path)));
        let users = context.user_dir().into_iter().flat_map(|folder| USERS_FILES.map(|name| folder.join(name)));
        let ours = context.project_root().join(".hookpoint/settings.toml");
        let mut stamps = Vec::from_iter(users.chain([ours]).chain(claude::settings::watched(context)).map(stamped));
        let policy = Arc::new(Self::read(context, plugins));
        stamps.extend(policy.allowed.scripts.iter().cloned().map(stamped));
        // A file that has only just changed could change again and keep its stamp.
        let is_settled =
            stamps.iter().flat_map(|(_, stamp)| stamp).all(|stamp| stamp.changed + stamp.resolution < began);
        *latest() = is_settled.then(|| Kept { policy: Arc::clone(&policy), place, settings, stamps });
        policy
    }
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let file = path.metadata().or_else(|_| path.symlink_metadata()).ok()?;
        let (seconds, nanoseconds) = (file.ctime().unsigned_abs(), u32::try_from(file.ctime_nsec()).unwrap_or(0));
        Some(Self {
            inode: file.ino(),
            length: file.len(),
            changed: SystemTime::UNIX_EPOCH + Duration::new(seconds, nanoseconds),
            resolution: if nanoseconds == 0 { Duration::from_secs(2) } else { Duration::from_millis(20) },
        })
    }
}
