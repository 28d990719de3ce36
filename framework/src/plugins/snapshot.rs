//! A plugin's files, read once. What is hashed, shown and run is all this one reading.

use std::fs::{self, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use rustix::fs::OFlags;
use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

use crate::Tier;

const MOST_ENTRIES: usize = 10_000;
const MOST_BYTES: u64 = 256 << 20;
const LARGEST_GATED_FILE: u64 = 1 << 20;

pub(super) struct Snapshot {
    /// Sorted by path.
    pub files: Vec<File>,
    pub digest: String,
}

pub(super) struct File {
    pub path: String,
    pub bytes: Vec<u8>,
    pub is_executable: bool,
}

impl Snapshot {
    /// Follows symlinks for the user's own plugins, and refuses them in a project's.
    pub fn take(folder: &Path, tier: Tier) -> Result<Self, String> {
        let follows = tier == Tier::User;
        let fault = |path: &Path, cause: &dyn std::fmt::Display| format!("{}: {cause}", path.display());
        let walk = WalkDir::new(folder).follow_links(follows).follow_root_links(follows).into_iter();

        // Sizes first, so that a folder past the limits is refused before any of it is read.
        let (mut found, mut folders, mut total) = (Vec::new(), 0, 0);
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || is_hashed(entry)) {
            let entry = entry.map_err(|error| error.to_string())?;
            match entry.file_type() {
                kind if kind.is_dir() => folders += 1,
                kind if kind.is_file() && entry.depth() == 0 => {
                    return Err(fault(folder, &"a plugin is a folder; move this into one, as `register_callbacks.py`"));
                }
                kind if kind.is_file() => {
                    total += entry.metadata().map_err(|error| error.to_string())?.len();
                    found.push(entry);
                }
                kind if kind.is_symlink() => {
                    return Err(fault(entry.path(), &"a project's plugin cannot have symlinks"));
                }
                _ => return Err(fault(entry.path(), &"a plugin cannot have special files")),
            }
            if found.len().max(folders) > MOST_ENTRIES || total > MOST_BYTES {
                return Err(fault(folder, &"a plugin can have 10,000 files and 256 MiB at most"));
            }
        }

        let (mut files, mut room) = (Vec::new(), MOST_BYTES);
        for entry in found {
            let path = entry
                .path()
                .strip_prefix(folder)
                .ok()
                .and_then(Path::to_str)
                .ok_or_else(|| fault(entry.path(), &"the name is not UTF-8"))?;
            files.push(read(entry.path(), path, follows, &mut room).map_err(|error| fault(entry.path(), &error))?);
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self { digest: digest(&files), files })
    }

    /// Reads a project's gated file.
    pub fn of_file(path: &Path, name: &str) -> Result<Self, String> {
        let checked = path.symlink_metadata().and_then(|metadata| match metadata.file_type() {
            kind if kind.is_symlink() => Err(io::Error::other("a symlink cannot be trusted")),
            kind if !kind.is_file() => Err(io::Error::other("it is not a regular file")),
            _ if metadata.len() > LARGEST_GATED_FILE => Err(io::Error::other("it is larger than 1 MiB")),
            _ => read(path, name, false, &mut { LARGEST_GATED_FILE }),
        });
        let file = checked.map_err(|error| format!("{}: {error}", path.display()))?;
        // No file of a plugin has an empty path, so no plugin has this digest.
        let digest = digest(&[File { path: String::new(), bytes: file.bytes.clone(), is_executable: false }]);
        Ok(Self { files: vec![file], digest })
    }

    pub fn write_to(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        self.files.iter().try_for_each(|file| {
            let path = folder.join(&file.path);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            let mode = if file.is_executable { 0o500 } else { 0o400 };
            OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?.write_all(&file.bytes)
        })
    }
}

fn is_hashed(entry: &DirEntry) -> bool {
    !entry.file_name().as_encoded_bytes().starts_with(b".") && entry.file_name() != "__pycache__"
}

fn read(place: &Path, path: &str, follows: bool, room: &mut u64) -> io::Result<File> {
    // The file may have been swapped for a pipe or a link, or have grown, since the walk saw it.
    let flags = if follows { OFlags::NONBLOCK } else { OFlags::NONBLOCK | OFlags::NOFOLLOW };
    let file = OpenOptions::new().read(true).custom_flags(flags.bits().cast_signed()).open(place)?;
    let (metadata, mut bytes) = (file.metadata()?, Vec::new());
    let changed = || io::Error::other("it changed while it was read");
    if !metadata.is_file() {
        return Err(changed());
    }
    *room = room.checked_sub(file.take(*room + 1).read_to_end(&mut bytes)? as u64).ok_or_else(changed)?;
    Ok(File { path: path.to_owned(), bytes, is_executable: metadata.permissions().mode() & 0o111 != 0 })
}

/// Trust stores hold these, so the bytes that go in can never change.
fn digest(files: &[File]) -> String {
    let mut hash = Sha256::new();
    for file in files {
        for part in [file.path.as_bytes(), &file.bytes] {
            hash.update((part.len() as u64).to_be_bytes());
            hash.update(part);
        }
        hash.update([u8::from(file.is_executable)]);
    }
    format!("{:x}", hash.finalize())
}
