//! The hash of a plugin's files, which is what a user trusts.

use sha2::{Digest, Sha256};

use super::File;

/// Hashes `files`. Trust stores hold these digests, so the way that the input is encoded must never change.
pub fn digest<'a>(files: impl IntoIterator<Item = &'a File>) -> String {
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
