//! Reloading the user's plugins when their files change.

use std::sync::{Arc, Mutex, Weak, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::catalogue::{Catalogue, Recheck};
use super::host::Host;
use super::{NoticeKind, PluginError, lock};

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

pub(super) fn start(host: &Arc<Host>, catalogue: Weak<Mutex<Catalogue>>) -> Result<Option<Watcher>, PluginError> {
    let folder = host.user_dir.join("plugins");
    if !folder.is_dir() {
        return Ok(None);
    }
    let (signals, received) = mpsc::channel();
    let changes = signals.clone();
    let watch = move || -> notify::Result<RecommendedWatcher> {
        let changes = changes.clone();
        // Ignore access events, since our own reading of the files causes them.
        let on_event = move |event: notify::Result<Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                let _ = changes.send(Signal::Changed);
            }
        };
        let mut watcher = notify::recommended_watcher(on_event)?;
        watcher.watch(&folder, RecursiveMode::Recursive).map(|()| watcher)
    };
    let mut watcher = watch()
        .map_err(|error| PluginError::new(format!("cannot watch {}/plugins: {error}", host.user_dir.display())))?;

    let host = Arc::clone(host);
    let thread = thread::spawn(move || {
        while let Ok(Signal::Changed) = received.recv() {
            while let Ok(signal) = received.recv_timeout(QUIET) {
                let Signal::Changed = signal else { return };
            }
            // A new watcher finds the targets of any links that were added.
            watcher = watch().unwrap_or(watcher);
            if let Some(Err(error)) = catalogue.upgrade().map(|catalogue| lock(&catalogue).refresh(Recheck::User)) {
                host.notify(NoticeKind::Fault, "plugins", &error.to_string());
            }
        }
    });
    Ok(Some(Watcher { signals, thread: Some(thread) }))
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.signals.send(Signal::Stop);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
