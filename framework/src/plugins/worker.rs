//! A plugin's `python3` process. Each request and each answer is one line of JSON on a socket.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;

use super::load::TIME_LIMIT;
use super::process::{Installed, LARGEST_ANSWER, Process, too_slow};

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
    channel: BufReader<Timed>,
    process: Process,
}

impl Worker {
    pub fn start(installed: &Installed) -> Result<(Self, Manifest), String> {
        let mut worker = Self::spawn(installed).map_err(|error| match error.kind() {
            ErrorKind::NotFound => "it needs Python 3.9 or later, and there is no `python3` on the PATH".to_owned(),
            _ => format!("cannot start `python3`: {error}"),
        })?;
        let modules = Vec::from_iter(installed.host.modules.iter().map(|(name, _)| name));
        let request = json!({ "files": installed.python, "host_modules": modules }).to_string() + "\n";
        let answer = worker
            .exchange(&request, TIME_LIMIT)
            .map_err(|cause| format!("`python3` {cause} while it loaded the plugin"))?;
        Ok((
            worker,
            serde_json::from_slice(&answer).map_err(|error| format!("its extensions are declared wrongly: {error}"))?,
        ))
    }

    fn spawn(installed: &Installed) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let mut python = Command::new("python3");
        // Isolated, so that neither the working directory nor PYTHON… variables add to the import path.
        python.args(["-I", "-B", "-u", "-X", "utf8"]).arg(installed.runtime().join("hookpoint/_worker.py"));
        // It moves to our directory only once it runs, since `python3` may be a shim that obeys a project's files.
        python.arg(installed.files()).arg(std::env::current_dir()?).current_dir(installed.runtime());
        let process = installed.spawn(python.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()))?;
        Ok(Self { channel: BufReader::new(Timed { socket: ours, deadline: Instant::now() }), process })
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.process.child.try_wait(), Ok(None))
    }

    /// After an error the worker is of no more use.
    pub fn exchange(&mut self, request: &str, limit: Duration) -> Result<Vec<u8>, String> {
        self.process.begin_call();
        self.channel.get_mut().deadline = Instant::now() + limit.min(Duration::from_secs(u32::MAX.into()));
        let mut answer = Vec::new();
        let sent = self.channel.get_mut().write_all(request.as_bytes());
        let cause = match sent.and_then(|()| (&mut self.channel).take(LARGEST_ANSWER).read_until(b'\n', &mut answer)) {
            Ok(_) if answer.ends_with(b"\n") => return Ok(answer),
            Ok(length) if length as u64 == LARGEST_ANSWER => "answered with more than 64 MiB".to_owned(),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => too_slow(limit),
            _ => {
                let status = self.process.wait_until(Instant::now() + GRACE);
                self.process.ending(status)
            }
        };
        let _ = self.process.child.kill();
        Err(cause)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.channel.get_ref().socket.shutdown(Shutdown::Both);
        self.process.wait_until(Instant::now() + GRACE);
    }
}

/// A socket with one deadline for a whole exchange, so that a trickle of bytes cannot extend it.
struct Timed {
    socket: UnixStream,
    deadline: Instant,
}

impl Timed {
    fn left(&self) -> io::Result<Option<Duration>> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if left.is_zero() { Err(ErrorKind::TimedOut.into()) } else { Ok(Some(left)) }
    }
}

impl Read for Timed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.socket.set_read_timeout(self.left()?)?;
        self.socket.read(buffer)
    }
}

impl Write for Timed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.socket.set_write_timeout(self.left()?)?;
        self.socket.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
