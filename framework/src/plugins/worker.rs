//! A plugin's `python3` process. Each request and each answer is one line of JSON on a socket.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;

use super::load::TIME_LIMIT;
use super::process::{Installed, LARGEST_ANSWER, Process};
use super::wait::{Deadline, Failure, Wait};

/// How long a worker has to exit by itself, running its `atexit` functions.
const GRACE: Duration = Duration::from_millis(500);

/// What a plugin's Python files declared.
#[derive(Default, Clone, PartialEq, Deserialize)]
pub(super) struct Manifest {
    /// A request names one by its index.
    pub extensions: Vec<Declared>,
    /// By the file that failed to load.
    pub errors: BTreeMap<String, String>,
}

#[derive(Clone, PartialEq, Deserialize)]
pub(super) struct Declared {
    /// `None` for `@extension`, whose folder says.
    pub target: Option<String>,
    /// The file that was being loaded, and the one that has the function.
    pub loading: String,
    pub file: String,
    pub line: u32,
    pub name: String,
    pub parameters: Vec<String>,
    /// Those without a default.
    pub required: Vec<String>,
    pub takes_all: bool,
    pub order: u32,
    pub before: Vec<String>,
    pub after: Vec<String>,
    pub guard: bool,
    pub optional: bool,
    pub timeout: Option<f64>,
}

impl Declared {
    pub fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}

pub(super) struct Worker {
    channel: BufReader<UnixStream>,
    process: Process,
}

impl Worker {
    pub fn start(installed: &Installed, wait: &mut Wait) -> Result<(Self, Manifest), Failure> {
        let mut worker = Self::spawn(installed).map_err(|error| match error.kind() {
            ErrorKind::NotFound => "it needs Python 3.9 or later, and there is no `python3` on the PATH".to_owned(),
            _ => format!("cannot start `python3`: {error}"),
        })?;
        let modules = Vec::from_iter(installed.host.modules.iter().map(|(name, _)| name));
        let request = json!({ "files": installed.python, "host_modules": modules }).to_string() + "\n";
        let answer = worker
            .exchange(&request, TIME_LIMIT, wait)
            .map_err(|failure| failure.reworded(|cause| format!("`python3` {cause} while it loaded the plugin")))?;
        Ok((
            worker,
            serde_json::from_slice(&answer).map_err(|error| format!("its extensions are declared wrongly: {error}"))?,
        ))
    }

    fn spawn(installed: &Installed) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let mut python = Command::new("python3");
        // Isolated, so that neither the working directory nor PYTHON… variables add to the import path.
        python
            .args(["-I", "-B", "-u", "-X", "utf8", "-X", "faulthandler"])
            .arg(installed.runtime().join("hookpoint/_worker.py"));
        // It moves to our directory only once it runs, since `python3` may be a shim that obeys a project's files.
        python.arg(installed.files()).arg(std::env::current_dir()?).current_dir(installed.runtime());
        let process = installed.spawn(python.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()))?;
        Ok(Self { channel: BufReader::new(ours), process })
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.process.child.try_wait(), Ok(None))
    }

    /// After an error the worker is of no more use.
    pub fn exchange(&mut self, request: &str, limit: Duration, wait: &mut Wait) -> Result<Vec<u8>, Failure> {
        self.process.begin_call();
        let (deadline, mut unsent, mut answer) = (Deadline::after(limit), request.as_bytes(), Vec::new());
        let failure = loop {
            let slice = match wait.slice(deadline) {
                Ok(slice) => slice,
                Err(failure) => break failure,
            };
            let moved =
                if unsent.is_empty() { self.receive(&mut answer, slice) } else { self.send(&mut unsent, slice) };
            match moved.map_err(|error| error.kind()) {
                _ if answer.len() as u64 >= LARGEST_ANSWER => break "answered with more than 64 MiB".to_owned().into(),
                _ if answer.ends_with(b"\n") => return Ok(answer),
                Ok(1..) | Err(ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted) => {}
                _ => {
                    let status = self.process.wait_until(Instant::now() + GRACE);
                    break self.process.ending(status).into();
                }
            }
        };
        self.process.kill();
        Err(failure)
    }

    /// Writes once, and takes what was written off `unsent`.
    fn send(&mut self, unsent: &mut &[u8], timeout: Duration) -> io::Result<usize> {
        self.channel.get_ref().set_write_timeout(Some(timeout))?;
        self.channel.get_mut().write(unsent).inspect(|&length| *unsent = &unsent[length..])
    }

    /// Reads once, so that a trickle of bytes cannot extend the timeout, and stops at a line's end.
    fn receive(&mut self, answer: &mut Vec<u8>, timeout: Duration) -> io::Result<usize> {
        self.channel.get_ref().set_read_timeout(Some(timeout))?;
        let length = self.channel.fill_buf()?.read_until(b'\n', answer)?;
        self.channel.consume(length);
        Ok(length)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.channel.get_ref().shutdown(Shutdown::Both);
        self.process.wait_until(Instant::now() + GRACE);
    }
}
