//! A plugin's executables run one at a time.

use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::thread::{self, JoinHandle};

use futures_channel::oneshot;

use crate::plugins::host::Host;
use crate::plugins::lock;
use crate::plugins::runtime::wait::Wait;
use crate::plugins::runtime::{LaterReply, Reply};

type Job = Box<dyn FnOnce() + Send>;

/// Dropping this waits until no call is under way.
pub struct Turns {
    host: Arc<Host>,
    turn: Arc<Mutex<()>>,
    /// The calls of async points, and the thread that runs them in order.
    queue: OnceLock<(mpsc::Sender<Job>, Option<JoinHandle<()>>)>,
}

pub struct Turn<'a> {
    pub wait: &'a mut Wait,
}

impl Turns {
    pub fn new(host: &Arc<Host>) -> Self {
        Self { host: Arc::clone(host), turn: Arc::default(), queue: OnceLock::new() }
    }

    /// Waits for the turn, and does `work` on this thread.
    pub fn now(&self, work: impl FnOnce(&mut Turn<'_>) -> Reply) -> Reply {
        let wait = &mut Wait::new(&self.host);
        let _turn = lock(&self.turn);
        work(&mut Turn { wait })
    }

    /// Does `work` on another thread.
    pub fn later(&self, work: impl FnOnce(&mut Turn<'_>) -> Reply + Send + 'static) -> LaterReply {
        let is_wanted = Arc::new(());
        let mut wait = Wait::new(&self.host).while_alive(&is_wanted);
        let turn = Arc::clone(&self.turn);
        let (sender, reply) = oneshot::channel();
        let (queue, _) = self.queue.get_or_init(|| {
            let (queue, jobs) = mpsc::channel::<Job>();
            (
                queue,
                thread::Builder::new().name("plugin call".into()).spawn(|| jobs.into_iter().for_each(|job| job())).ok(),
            )
        });
        let _ = queue.send(Box::new(move || {
            let turn = lock(&turn);
            let reply = work(&mut Turn { wait: &mut wait });
            drop(turn);
            let _ = sender.send(reply);
        }));
        Box::pin(async move {
            let _is_wanted = is_wanted;
            reply.await.unwrap_or_else(|_| Err("was never called".to_owned().into()))
        })
    }
}

impl Drop for Turns {
    fn drop(&mut self) {
        // Only abandoned calls are left, so this wait is brief. Without it the host could exit while one still runs.
        let Some((queue, Some(thread))) = self.queue.take() else { return };
        drop(queue);
        // An executor may run the caller on the thread that woke it, and a thread cannot wait for itself.
        if thread.thread().id() != thread::current().id() {
            let _ = thread.join();
        }
    }
}
