//! A plugin's Python process. `_worker.py` describes what the two sides say to each other.

use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Launch;
use super::channel::{Channel, Stop};
use crate::plugins::lock;
use crate::plugins::runtime::external::{Process, Turn, respelt};
use crate::plugins::runtime::wait::{Deadline, TIME_TO_FINISH};
use crate::plugins::runtime::{Failure, Manifest, TIME_LIMIT};

/// How long a worker has to exit by itself, running its `atexit` functions.
const GRACE: Duration = Duration::from_millis(500);
const MOST_IDLE_CHANNELS: usize = 16;

pub struct Worker {
    /// The socket for opening channels and cancelling calls. The worker ends when this socket is closed.
    control: UnixStream,
    idle: Mutex<Vec<Channel>>,
    channels_opened: AtomicU64,
    was_killed: AtomicBool,
    process: Mutex<Process>,
}

/// Not an untagged enum, which could not read a fraction once some crate turns on serde_json's `arbitrary_precision`.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Loaded {
    /// Holds a requirement that is not installed.
    Missing(String),
    Manifest(Manifest),
}

#[derive(Deserialize)]
struct FunctionCall {
    function: String,
    argument: Value,
}

impl Worker {
    pub fn start(launch: &Launch, turn: &mut Turn<'_>) -> Result<(Self, Manifest), Failure> {
        let Launch { installed, interpreter, files } = launch;
        let worker = Self::spawn(launch).map_err(|error| interpreter.cannot_start(&error))?;
        let options = &installed.host.options;
        let request = json!({
            "files": files,
            "host_modules": Vec::from_iter(options.python_modules.iter().map(|(name, _)| name)),
            "functions": Vec::from_iter(options.functions.0.keys()),
            "settings": installed.settings().unwrap_or(&json!({})),
            "requirements": interpreter.unchecked_requirements,
        });
        let answer = worker.exchange(&format!("{request}\n"), TIME_LIMIT, turn).map_err(|failure| {
            failure.reworded(|cause| format!("`{}` {cause} while it loaded the plugin", interpreter.path.display()))
        })?;
        match serde_json::from_slice(&answer)
            .map_err(|error| format!("its extensions are declared wrongly: {error}"))?
        {
            Loaded::Missing(missing) => Err(interpreter.lacks(&missing).into()),
            Loaded::Manifest(manifest) => Ok((worker, manifest)),
        }
    }

    fn spawn(Launch { installed, interpreter, .. }: &Launch) -> io::Result<Self> {
        let (control, theirs) = UnixStream::pair()?;
        control.set_write_timeout(Some(GRACE))?;
        let mut python = Command::new(&interpreter.path);
        // Isolated, so that neither the working directory nor PYTHON… variables add to the import path.
        python
            .args(["-I", "-B", "-u", "-X", "utf8", "-X", "faulthandler"])
            .arg(installed.runtime().join("hookpoint/_worker.py"));
        // The worker changes to our directory only once it runs, since `python3` may be a shim that obeys a project's
        // files.
        python.arg(installed.files()).arg(std::env::current_dir()?).current_dir(installed.runtime());
        let process = installed.spawn(python.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()))?;
        let (idle, channels_opened, was_killed) = Default::default();
        Ok(Self { control, idle, channels_opened, was_killed, process: Mutex::new(process) })
    }

    pub fn is_alive(&self) -> bool {
        !self.was_killed.load(Relaxed) && matches!(lock(&self.process).child.try_wait(), Ok(None))
    }

    /// Sends a request, serves the host functions that the plugin calls, and returns its answer.
    pub fn exchange(&self, request: &str, limit: Duration, turn: &mut Turn<'_>) -> Result<Vec<u8>, Failure> {
        lock(&self.process).begin_call();
        let mut channel = self.channel()?;
        let mut is_suspended = false;
        let failure = match converse(&mut channel, request, Deadline::after(limit), turn, &mut is_suspended) {
            Ok(answer) => {
                let mut idle = lock(&self.idle);
                idle.push(channel);
                idle.truncate(MOST_IDLE_CHANNELS);
                return Ok(answer);
            }
            Err(Stop::GaveUp(failure)) if is_suspended && self.cancel(channel, turn) => return Err(failure),
            Err(Stop::GaveUp(failure)) => failure,
            Err(Stop::Closed) => self.ending(),
        };
        self.was_killed.store(true, Relaxed);
        lock(&self.process).kill();
        Err(failure)
    }

    fn ending(&self) -> Failure {
        if self.was_killed.load(Relaxed) {
            return "lost its process, which another call had broken".to_owned().into();
        }
        let mut process = lock(&self.process);
        let status = process.wait_until(Instant::now() + GRACE);
        process.ending(status).into()
    }

    fn channel(&self) -> Result<Channel, Failure> {
        if let Some(channel) = lock(&self.idle).pop() {
            return Ok(channel);
        }
        let opened = Channel::new(self.channels_opened.fetch_add(1, Relaxed));
        let (channel, theirs) = opened.map_err(|error| format!("cannot be called: {error}"))?;
        self.tell(channel.number, Some(&theirs)).map_err(|_| self.ending())?;
        Ok(channel)
    }

    /// Sends a control message. With a socket it opens the channel `number`, and without one it cancels that channel's
    /// call.
    fn tell(&self, number: u64, socket: Option<&UnixStream>) -> io::Result<()> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let (mut ancillary, sockets) = (SendAncillaryBuffer::new(&mut space), socket.map(AsFd::as_fd));
        if sockets.is_some() {
            ancillary.push(SendAncillaryMessage::ScmRights(sockets.as_slice()));
        }
        let number = number.to_be_bytes();
        rustix::io::retry_on_intr(|| {
            sendmsg(&self.control, &[IoSlice::new(&number)], &mut ancillary, SendFlags::empty())
        })?;
        Ok(())
    }

    /// Cancels an `async def`, and tells whether the worker has shown that it still responds.
    fn cancel(&self, mut channel: Channel, turn: &mut Turn<'_>) -> bool {
        if self.tell(channel.number, None).is_err() {
            return false;
        }
        let mut is_closed_soon = || {
            let end = Instant::now() + TIME_TO_FINISH;
            loop {
                if let Err(stop) =
                    channel.receive(|| (Instant::now() < end).then_some(()).ok_or_else(Failure::interrupted))
                {
                    return matches!(stop, Stop::Closed);
                }
            }
        };
        // A worker that does not respond may only be busy with the call that has the turn, so wait for that call and
        // try again.
        is_closed_soon() || {
            turn.take_back();
            is_closed_soon()
        }
    }
}

fn converse(
    channel: &mut Channel,
    request: &str,
    mut deadline: Deadline,
    turn: &mut Turn<'_>,
    is_suspended: &mut bool,
) -> Result<Vec<u8>, Stop> {
    if turn.is_urgent {
        channel.send(b"!", &mut turn.wait, deadline)?;
    }
    channel.send(request.as_bytes(), &mut turn.wait, deadline)?;
    loop {
        // An abandoned `async def` is cancelled at once. A plain `def` gets a moment to finish, since only ending its
        // process would stop it.
        let line = channel.receive(|| match *is_suspended && turn.wait.is_abandoned() {
            true => Err(Failure::interrupted()),
            false => turn.wait.slice(deadline).map(drop),
        })?;
        if line == b"\"suspended\"\n" {
            *is_suspended = true;
            turn.overlap();
        } else if line.starts_with(br#"{"function":"#) {
            let outcome = match serde_json::from_slice(&line) {
                Ok(FunctionCall { function, argument }) => {
                    turn.run_function(function, respelt(argument), &mut deadline)
                }
                Err(error) => Err(format!("the host cannot read the argument: {error}")),
            };
            let reply = outcome.map_or_else(|error| json!({ "error": error }), |value| json!({ "value": value }));
            channel.send(format!("{reply}\n").as_bytes(), &mut turn.wait, deadline)?;
        } else {
            return Ok(line);
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.control.shutdown(Shutdown::Both);
        lock(&self.process).wait_until(Instant::now() + GRACE);
    }
}
