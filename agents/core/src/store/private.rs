//! Files that only their owner can read. Windows leaves that to the profile folder's access list.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

pub fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(path)
}

pub fn file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    options.mode(0o600);
    options.write(true);
    options
}

/// Removes other users' access to the file, which a copy or a restored backup may have granted.
#[cfg(unix)]
pub fn restrict(path: &Path) -> io::Result<()> {
    let restricted = std::fs::metadata(path).and_then(|metadata| match metadata.permissions().mode() {
        mode if mode & 0o077 == 0 => Ok(()),
        mode => std::fs::set_permissions(path, PermissionsExt::from_mode(mode & 0o700)),
    });
    restricted.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

#[cfg(not(unix))]
pub fn restrict(_: &Path) -> io::Result<()> {
    Ok(())
}
