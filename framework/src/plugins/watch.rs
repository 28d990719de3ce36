//! Reloading the user's plugins when their files change.

use std::path::Path;
use std::sync::{Arc, Mutex, Weak, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::catalogue::{Catalogue, Recheck};
use super::host::Host;
use super::{NoticeKind, PluginError, lock, system};

/// An editor saves in several steps, so a reload waits for this much quiet.
const QUIET: Duration = Duration::from_millis(100);

enum Signal {
    Changed,
    Stop,
}

pub(super) struct Watcher {
    signals: mpsc::Sender<Signal>,
    thread: Option<JoinHandle<()>>,
}

pub(super) fn start(host: &Arc<Host>, catalogue: Weak<Mutex<Catalogue>>) -> Result<Watcher, PluginError> {
    let folder = host.user_dir.join("plugins");
    let (signals, received) = mpsc::channel();
    let changes = signals.clone();
    let mut watcher = watch(&folder, changes.clone())
        .map_err(|error| PluginError::new(format!("cannot watch {}: {error}", folder.display())))?;

    let host = Arc::clone(host);
    let thread = thread::spawn(move || {
        while let Ok(Signal::Changed) = received.recv() {
            while let Ok(signal) = received.recv_timeout(QUIET) {
                let Signal::Changed = signal else { return };
            }
            // A new watcher finds the targets of any links that were added, and a folder that has come or gone.
            watcher = watch(&folder, changes.clone()).unwrap_or(watcher);
            if let Some(Err(error)) = catalogue.upgrade().map(|catalogue| lock(&catalogue).refresh(Recheck::User)) {
                host.notify(NoticeKind::Fault, "plugins", &error.to_string());
            }
        }
    });
    Ok(Watcher { signals, thread: Some(thread) })
}

/// Watches all that is in `folder` or, while it does not exist, the place where the next part of its path will appear.
fn watch(folder: &Path, changes: mpsc::Sender<Signal>) -> notify::Result<RecommendedWatcher> {
    let awaited = folder.ancestors().take_while(|path| !path.is_dir()).last();
    let awaited_name = awaited.and_then(Path::file_name).map(ToOwned::to_owned);
    let is_relevant = move |event: Event| {
        let is_awaited = |name| event.paths.iter().any(|path| path.file_name() == Some(name));
        // Our own reading of the files causes access events.
        !event.kind.is_access() && awaited_name.as_deref().is_none_or(is_awaited)
    };
    let sender = changes.clone();
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
        if event.ok().is_none_or(&is_relevant) {
            let _ = sender.send(Signal::Changed);
        }
    })?;
    match awaited.and_then(Path::parent) {
        Some(parent) => watcher.watch(parent, RecursiveMode::NonRecursive)?,
        None => {
            watcher.watch(folder, RecursiveMode::Recursive)?;
            for target in system::unwatched_targets(folder) {
                watcher.watch(&target, RecursiveMode::Recursive)?;
            }
        }
    }
    // The folder may have appeared before the watch began.
    if awaited.is_some_and(Path::is_dir) { watch(folder, changes) } else { Ok(watcher) }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.signals.send(Signal::Stop);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
