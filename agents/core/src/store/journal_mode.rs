//! Choosing a journal that is safe on the store's file system.
//!
//! WAL is the fastest, but its index is shared memory, so processes on two hosts can corrupt the store.

use std::path::Path;

use rusqlite::Connection;

use super::error::StoreError;

/// Uses WAL only on a local file system, and otherwise a rollback journal.
pub fn choose(connection: &Connection, is_local: bool) -> Result<(), StoreError> {
    let mode: String = connection.query_row("PRAGMA journal_mode", [], |row| row.get(0))?;
    let version: i32 = connection.query_row("PRAGMA user_version", [], |row| row.get(0))?;
    // A store that has left WAL never returns to it, since to the host that exports a folder, that folder is local.
    let uses_wal = is_local && (mode == "wal" || version == 0);
    // A rollback journal needs the fuller syncing to outlast a power cut.
    let (wanted, syncing) = if uses_wal { ("wal", "NORMAL") } else { ("delete", "FULL") };

    let mut granted = String::new();
    // `pragma` steps the statement to its end, which is when the switch is committed and a full disk is reported.
    connection.pragma(None, "journal_mode", wanted, |row| {
        granted = row.get(0)?;
        Ok(())
    })?;
    if granted == "wal" && !uses_wal {
        return Err(StoreError::Unusable("it cannot leave WAL, which is unsafe on its file system".to_owned()));
    }
    Ok(connection.pragma_update(None, "synchronous", syncing)?)
}

/// Whether `folder` is known to be on this machine. FUSE may be anywhere, so it does not count.
#[cfg(target_os = "linux")]
pub fn is_local(folder: &Path) -> bool {
    const EXT: u32 = 0xef53;
    const XFS: u32 = 0x5846_5342;
    const BTRFS: u32 = 0x9123_683e;
    const F2FS: u32 = 0xf2f5_2010;
    const BCACHEFS: u32 = 0xca45_1a4e;
    const ZFS: u32 = 0x2fc1_2fc1;
    const TMPFS: u32 = 0x0102_1994;
    const OVERLAY: u32 = 0x794c_7630;
    rustix::fs::statfs(folder)
        .is_ok_and(|it| matches!(it.f_type as u32, EXT | XFS | BTRFS | F2FS | BCACHEFS | ZFS | TMPFS | OVERLAY))
}

#[cfg(target_os = "macos")]
pub fn is_local(folder: &Path) -> bool {
    const MNT_LOCAL: u32 = 0x1000;
    rustix::fs::statfs(folder).is_ok_and(|it| it.f_flags & MNT_LOCAL != 0)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn is_local(_: &Path) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Store;
    use crate::types::Message;

    fn mode_after(folder: &Path, is_local: bool) -> String {
        let connection = Connection::open(folder.join("hookpoint.db")).unwrap();
        choose(&connection, is_local).unwrap();
        connection.query_row("PRAGMA journal_mode", [], |row| row.get(0)).unwrap()
    }

    #[test]
    fn a_store_that_is_reached_over_a_network_leaves_wal_for_good_and_keeps_its_rows() {
        let folder = tempfile::tempdir().unwrap();
        let session = || Store::open(folder.path()).unwrap().session("s", folder.path()).unwrap();
        assert_eq!(mode_after(folder.path(), true), "wal");
        session().append(Message::user("One")).unwrap();

        assert_eq!(mode_after(folder.path(), false), "delete");
        session().append(Message::user("Two")).unwrap();
        assert_eq!(mode_after(folder.path(), true), "delete");
        assert_eq!(session().history().len(), 2);
    }

    #[test]
    fn a_file_system_that_is_not_known_to_be_local_counts_as_shared() {
        assert!(!is_local(Path::new("/proc")));
    }
}
