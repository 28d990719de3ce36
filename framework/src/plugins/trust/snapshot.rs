//! A snapshot of a plugin's files. They are read once, so the same bytes are hashed, shown to the user and run.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::digest;
use crate::plugins::base::Tier;
use crate::plugins::system;

pub const MOST_ENTRIES: usize = 10_000;
pub const MOST_BYTES: u64 = 256 << 20;
pub const TOO_LARGE: &str = "a plugin can have 10,000 files and 256 MiB at most";
pub const NO_LINKS: &str = "a plugin that needs trust cannot have symlinks";
const LARGEST_GATED_FILE: u64 = 1 << 20;

pub struct Snapshot {
    /// Sorted by path, except that a gated file comes before its companions.
    pub files: Vec<File>,
    pub digest: String,
    /// The files of a user's plugin that could not be read. The rest still loads, so that its guards stay on.
    pub unread: Vec<Unread>,
}

pub struct Unread {
    pub path: String,
    pub cause: String,
}

pub struct File {
    pub path: String,
    pub bytes: Vec<u8>,
    pub is_executable: bool,
}

impl Snapshot {
    /// Reads a plugin's folder. Symlinks are followed in the user's own plugins. A project's plugin may have none, and
    /// is read whole or not at all.
    pub fn take(folder: &Path, tier: Tier) -> Result<Self, String> {
        let is_users = tier == Tier::User;
        let fault = |path: &Path, cause: &dyn Display| format!("{}: {cause}", path.display());
        let mut unread = Vec::new();
        let mut skip = |place: &Path, cause: &dyn Display| match place.strip_prefix(folder) {
            Ok(path) if is_users && path != Path::new("") && unread.len() < MOST_ENTRIES => {
                unread.push(Unread { path: system::with_slashes(&path.to_string_lossy()), cause: cause.to_string() });
                Ok(())
            }
            _ => Err(fault(place, cause)),
        };
        let walk = WalkDir::new(folder).follow_links(is_users).follow_root_links(is_users).into_iter();

        // Add up the sizes first, so that a folder past the limits is refused before any of it is read.
        let (mut found, mut folders, mut total) = (Vec::new(), 0, 0);
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || is_hashed(entry.path())) {
            match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
                // The walk follows a link before it asks the filter about its name.
                Err(error) if error.depth() > 0 && error.path().is_some_and(|path| !is_hashed(path)) => {}
                Err(error) => skip(error.path().unwrap_or(folder), &cause_of(&error))?,
                Ok((metadata, place)) if !is_users && system::is_link(&metadata) => {
                    skip(&place, &NO_LINKS)?;
                }
                Ok((metadata, _)) if metadata.is_dir() => folders += 1,
                Ok((metadata, place)) if metadata.is_file() && place == folder => {
                    return Err(fault(
                        folder,
                        &"a plugin is a folder; move this into one, as `register_callbacks.py` or `.luau`",
                    ));
                }
                Ok((metadata, place)) if metadata.is_file() => {
                    total += metadata.len();
                    found.push(place);
                }
                Ok((_, place)) => skip(&place, &"a plugin cannot have special files")?,
            }
            if found.len().max(folders) > MOST_ENTRIES || total > MOST_BYTES {
                return Err(fault(folder, &TOO_LARGE));
            }
        }

        let (mut files, mut room) = (Vec::new(), MOST_BYTES);
        for place in found {
            let path = place.strip_prefix(folder).ok().and_then(Path::to_str).map(system::with_slashes);
            let path = path.ok_or_else(|| io::Error::other("the name is not UTF-8"));
            match path.and_then(|path| read(&place, &path, is_users, &mut room)) {
                Ok(file) => files.push(file),
                Err(error) => skip(&place, &error)?,
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        unread.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self { digest: digest(&files), files, unread })
    }

    /// Reads a project's gated file.
    pub fn of_file(path: &Path, name: &str) -> Result<Self, String> {
        let checked = path.symlink_metadata().and_then(|metadata| match metadata.file_type() {
            _ if system::is_link(&metadata) => Err(io::Error::other("a symlink cannot be trusted")),
            kind if !kind.is_file() => Err(io::Error::other("it is not a regular file")),
            _ if metadata.len() > LARGEST_GATED_FILE => Err(io::Error::other("it is larger than 1 MiB")),
            _ => read(path, name, false, &mut { LARGEST_GATED_FILE }),
        });
        let file = checked.map_err(|error| format!("{}: {error}", path.display()))?;
        Ok(Self { digest: digest_of_gated(&file, &[]), files: vec![file], unread: Vec::new() })
    }

    /// Adds to the snapshot of a gated file the other files that its trust covers.
    pub fn with_companions(mut self, companions: BTreeMap<String, PathBuf>) -> Result<Self, String> {
        let size = |place: &PathBuf| place.metadata().map_or(0, |metadata| metadata.len());
        if companions.len() > MOST_ENTRIES || companions.values().map(size).sum::<u64>() > MOST_BYTES {
            return Err(format!("{}: its trust can cover 10,000 files and 256 MiB at most", self.files[0].path));
        }
        let mut room = MOST_BYTES;
        for (path, place) in companions {
            let file = read(&place, &path, true, &mut room).map_err(|error| format!("{}: {error}", place.display()))?;
            self.files.push(file);
        }
        self.digest = digest_of_gated(&self.files[0], &self.files[1..]);
        Ok(self)
    }

    /// The companions of a gated file, if `trusted` is the digest of that file without them.
    pub fn companions_outside(&self, trusted: &str) -> Option<Vec<&str>> {
        let (file, companions) = self.files.split_first()?;
        (digest_of_gated(file, &[]) == trusted).then(|| companions.iter().map(|file| &*file.path).collect())
    }

    /// The file of this name at the top of the plugin, in any letter case.
    pub fn file(&self, name: &str) -> Option<&File> {
        self.files.iter().find(|file| file.path.eq_ignore_ascii_case(name))
    }

    /// Writes the files into `folder`. `create` gets each one's path, and whether it is executable.
    pub fn write_to(&self, folder: &Path, create: fn(&Path, bool) -> io::Result<fs::File>) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        self.files.iter().try_for_each(|file| {
            let path = system::place_in(folder, &file.path);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            create(&path, file.is_executable)?.write_all(&file.bytes)
        })
    }
}

fn digest_of_gated(file: &File, companions: &[File]) -> String {
    // No file of a plugin has an empty path, so no plugin has this digest.
    let nameless = File { path: String::new(), bytes: file.bytes.clone(), is_executable: false };
    digest([&nameless].into_iter().chain(companions))
}

pub fn is_hashed(path: &Path) -> bool {
    path.file_name().is_none_or(|name| !name.as_encoded_bytes().starts_with(b".") && name != "__pycache__")
}

fn cause_of(error: &walkdir::Error) -> String {
    match error.io_error() {
        Some(cause) if cause.kind() == io::ErrorKind::NotFound && error.path().is_some_and(Path::is_symlink) => {
            "it is a symlink that leads nowhere".to_owned()
        }
        Some(cause) => cause.to_string(),
        None => "it is a symlink to a folder that holds it".to_owned(),
    }
}

fn read(place: &Path, path: &str, follows: bool, room: &mut u64) -> io::Result<File> {
    // The file may have been swapped for a pipe or a link, or have grown, since the walk saw it.
    let file = system::open_to_read(place, follows)?;
    let (metadata, mut bytes) = (file.metadata()?, Vec::new());
    let changed = || io::Error::other("it changed while it was read");
    if !metadata.is_file() || (!follows && system::is_link(&metadata)) {
        return Err(changed());
    }
    *room = room.checked_sub(file.take(*room + 1).read_to_end(&mut bytes)? as u64).ok_or_else(changed)?;
    Ok(File { path: path.to_owned(), is_executable: system::has_execute_bit(&metadata, &bytes), bytes })
}
