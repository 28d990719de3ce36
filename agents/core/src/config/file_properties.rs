//! What a file has besides its content, and must keep when a new file takes its place.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::io::Errno;
use serde::{Deserialize, Serialize};
use xattr::FileExt;

/// Linux keeps a file's ACL in this extended attribute.
const ACL: &str = "system.posix_acl_access";
/// These vouch for the old content, so Linux itself drops or renews them when a file is written.
const TIED_TO_CONTENT: [&str; 3] = ["security.capability", "security.evm", "security.ima"];

/// A file's mode, owner, ACL and extended attributes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FileProperties {
    mode: u32,
    /// The ids of the user and the group.
    owner: Option<(u32, u32)>,
    /// Names and values, neither of which need be text.
    attributes: Vec<(Vec<u8>, Vec<u8>)>,
}

impl FileProperties {
    /// Reads the properties of the regular file at `path`.
    pub fn of(path: &Path, metadata: &Metadata) -> io::Result<Self> {
        let attributes = attributes_of(path)
            .map_err(|error| io::Error::other(format!("its extended attributes cannot be read: {error}")))?;
        Ok(Self {
            mode: metadata.mode(),
            owner: Some((metadata.uid(), metadata.gid())),
            attributes: Vec::from_iter(attributes),
        })
    }

    /// The properties of a file of which only the mode is known.
    pub fn from_mode(mode: u32) -> Self {
        Self { mode, owner: None, attributes: Vec::new() }
    }

    /// The same properties, with another mode.
    pub fn with_mode(self, mode: u32) -> Self {
        Self { mode, ..self }
    }

    pub(super) fn apply_to(&self, file: &File) -> io::Result<()> {
        // A change of owner clears the set-id bits, so the mode comes last.
        self.apply_owner(file).map_err(|error| cannot_keep("its owner and group", &error))?;
        // A new file inherits its folder's default ACL, which the old file may not have had.
        if let Ok(Some(_)) = file.get_xattr(ACL) {
            file.remove_xattr(ACL).map_err(|error| cannot_keep("its ACL", &error))?;
        }
        for (name, value) in &self.attributes {
            let name = OsStr::from_bytes(name);
            // The system may have given the file a label that we have no right to set.
            if file.get_xattr(name).ok().flatten().as_ref() != Some(value) {
                file.set_xattr(name, value)
                    .map_err(|error| cannot_keep(&format!("its extended attribute {}", name.display()), &error))?;
            }
        }
        file.set_permissions(Permissions::from_mode(self.mode))
    }

    fn apply_owner(&self, file: &File) -> io::Result<()> {
        let new = file.metadata()?;
        match self.owner {
            Some((user, group)) if (user, group) != (new.uid(), new.gid()) => fchown(file, Some(user), Some(group)),
            _ => Ok(()),
        }
    }
}

fn attributes_of(path: &Path) -> io::Result<BTreeMap<Vec<u8>, Vec<u8>>> {
    let mut attributes = BTreeMap::new();
    let names = match xattr::list(path) {
        Err(error) if is_unsupported(&error) => return Ok(attributes),
        names => names?,
    };
    for name in names.filter(|name| !TIED_TO_CONTENT.iter().any(|tied| name == tied)) {
        if let Some(value) = xattr::get(path, &name)? {
            attributes.insert(name.into_vec(), value);
        }
    }
    Ok(attributes)
}

fn is_unsupported(error: &io::Error) -> bool {
    error.kind() == ErrorKind::Unsupported || Errno::from_io_error(error) == Some(Errno::NOTSUP)
}

fn cannot_keep(what: &str, error: &io::Error) -> io::Error {
    io::Error::other(format!("{what} cannot be kept: {error}"))
}
