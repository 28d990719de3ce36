//! Taking back one change.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use hookpoint_agent::files::{FileProperties, restore_file};

use super::{Change, Journal, State, look_at, properties_of, state_of};

/// The outcome of an attempt to revert a change.
pub enum Reverted {
    /// The file is as it was before. If that replaced content which may not be the agent's, `copy` has that content.
    Yes { copy: Option<PathBuf> },
    /// The file was left, because something else has changed it since. Force would restore it.
    ChangedSince,
}

impl Change {
    /// Whether the process was killed after it had recorded this change, but before it made it.
    pub fn was_never_made(&self) -> bool {
        self.after.is_none() && state_of(&self.path).is_ok_and(|now| now == self.before)
    }
}

impl Journal {
    /// Restores the file. Without `force`, that is only done if the file has not changed since the edit.
    pub fn revert(&self, change: &Change, force: bool) -> io::Result<Reverted> {
        let Change { path, before, after, .. } = change;
        if *before == State::Other {
            return Err(io::Error::other("no copy was kept, since it was too large or could not be read"));
        }
        let (now, bytes) = look_at(path)?;
        let mut copy = None;
        if now != *before {
            if now == State::Other {
                return Err(io::Error::other("it is now too large, or not a file"));
            } else if leads_through_a_link(path) {
                return Err(io::Error::other("its folder is now a link"));
            }
            match after {
                Some(after) if now == *after => {}
                Some(_) if !force => return Ok(Reverted::ChangedSince),
                // After a kill nobody knows what the hooks went on to write, or whether the user has written since.
                _ => copy = self.keep(&now, &bytes)?,
            }
            self.put_back(change, &now)?;
        }
        for folder in path.ancestors().skip(1).take(change.new_folders) {
            // This fails, as it should, if the folder holds something else by now.
            let _ = fs::remove_dir(folder);
        }
        Ok(Reverted::Yes { copy })
    }

    fn put_back(&self, Change { path, before, properties, .. }: &Change, now: &State) -> io::Result<()> {
        if let State::File { mode, .. } = before {
            let known = properties_of(path)?.or_else(|| properties.clone());
            let properties = known.map_or_else(|| FileProperties::from_mode(*mode), |known| known.with_mode(*mode));
            return restore_file(&self.user_dir, path, &self.content(before)?, &properties);
        }
        if *now != State::Absent {
            fs::remove_file(path)?;
        }
        if let State::Link(target) = before { symlink(target, path) } else { Ok(()) }
    }
}

/// A recorded path had no link in it, so one that has would now lead somewhere else.
fn leads_through_a_link(path: &Path) -> bool {
    path.ancestors().skip(1).any(Path::is_symlink)
}
