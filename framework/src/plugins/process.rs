//! A plugin that is ready to run, and what all its processes have in common.

use std::fs;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use sha2::{Digest, Sha256};

use super::builder::Host;
use super::private_copy::PrivateCopy;
use super::snapshot::Snapshot;
use super::{NoticeKind, lock};
use crate::Tier;

/// The most that one answer may hold.
pub(super) const LARGEST_ANSWER: u64 = 64 << 20;
/// How much of what a plugin prints in one call is passed on, and how much makes it broken.
const LOG_SHOWN: usize = 64 << 10;
const LOG_FLOOD: usize = 16 << 20;
/// How much of the end of what it printed goes into the error, when a process dies.
const LAST_WORDS: usize = 2000;

const RUNTIME: [(&str, &str); 2] = [
    ("hookpoint/__init__.py", include_str!("../../python/hookpoint/__init__.py")),
    ("hookpoint/_worker.py", include_str!("../../python/hookpoint/_worker.py")),
];

pub(super) struct Installed {
    pub host: Arc<Host>,
    pub name: String,
    /// The Python files to load, in order.
    pub python: Vec<String>,
    copy: PrivateCopy,
    data_dir: PathBuf,
}

impl Installed {
    pub fn new(host: &Arc<Host>, tier: Tier, name: &str, snapshot: &Snapshot, python: Vec<String>) -> io::Result<Self> {
        let copy = PrivateCopy::new()?;
        let owner = match host.project_dir.as_ref().filter(|_| tier == Tier::Project) {
            Some(project) => format!("project-{:.16x}", Sha256::digest(project.as_os_str().as_encoded_bytes())),
            None => "user".to_owned(),
        };
        let data_dir = host.user_dir.join("plugin_data").join(owner).join(name);
        let installed = Self { host: Arc::clone(host), name: name.to_owned(), python, copy, data_dir };

        snapshot.write_to(&installed.files())?;
        fs::create_dir_all(installed.runtime().join("hookpoint"))?;
        RUNTIME.iter().try_for_each(|(path, source)| fs::write(installed.runtime().join(path), source))?;
        host.modules
            .iter()
            .try_for_each(|(name, source)| fs::write(installed.runtime().join(format!("{name}.py")), source))?;
        Ok(installed)
    }

    pub fn files(&self) -> PathBuf {
        self.copy.path().join("plugin")
    }

    pub fn runtime(&self) -> PathBuf {
        self.copy.path().join("runtime")
    }

    pub fn create_data_dir(&self) -> io::Result<()> {
        fs::create_dir_all(&self.data_dir)
    }

    /// Starts `command` in a process group of its own, with its standard error going to the host.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Process> {
        command.env("HOOKPOINT_DATA_DIR", &self.data_dir).stderr(Stdio::piped()).process_group(0);
        let mut child = command.spawn()?;
        let (stderr, group) = (child.stderr.take().expect("it is piped"), Pid::from_child(&child));
        let (printed, (done, log_ended)) = (Arc::<Mutex<Printed>>::default(), mpsc::channel());

        let (host, name, record) = (Arc::clone(&self.host), self.name.clone(), Arc::clone(&printed));
        let process = Process { child, printed, log_ended };
        thread::Builder::new().name("plugin log".into()).spawn(move || {
            let _done = done;
            let (mut stderr, mut line) = (BufReader::new(stderr), Vec::new());
            while let Ok(length @ 1..) = (&mut stderr).take(4096).read_until(b'\n', &mut line) {
                let before = lock(&record).add(&line);
                match before {
                    _ if before + length <= LOG_SHOWN => {
                        host.notify(NoticeKind::Output, &name, String::from_utf8_lossy(&line).trim_end())
                    }
                    ..=LOG_SHOWN => {
                        host.notify(NoticeKind::Output, &name, "(the rest of this call's output is left out)")
                    }
                    LOG_FLOOD.. => return kill_process_group(group, Signal::KILL).unwrap_or_default(),
                    _ => {}
                }
                line.clear();
            }
        })?;
        Ok(process)
    }
}

/// What a process has printed in its current call.
#[derive(Default)]
struct Printed {
    length: usize,
    end: Vec<u8>,
}

impl Printed {
    /// Returns the length so far, without `bytes`.
    fn add(&mut self, bytes: &[u8]) -> usize {
        self.end.extend(bytes);
        self.end.drain(..self.end.len().saturating_sub(LAST_WORDS));
        self.length += bytes.len();
        self.length - bytes.len()
    }

    /// The end, on one line.
    fn last_words(&self) -> String {
        let text = String::from_utf8_lossy(&self.end);
        // A host that masks secrets would not recognise the second half of one.
        let is_of_cut_word = |c: char| c.is_ascii_graphic() || c == char::REPLACEMENT_CHARACTER;
        let text = if self.length > LAST_WORDS {
            format!("…{}", text.trim_start_matches(is_of_cut_word))
        } else {
            text.into()
        };
        text.trim().replace(char::is_control, " ")
    }
}

/// Dropping it ends the process and all that it started.
pub(super) struct Process {
    pub child: Child,
    printed: Arc<Mutex<Printed>>,
    log_ended: mpsc::Receiver<()>,
}

impl Process {
    pub fn begin_call(&self) {
        *lock(&self.printed) = Printed::default();
    }

    pub fn wait_until(&mut self, deadline: Instant) -> Option<ExitStatus> {
        let mut pause = Duration::from_micros(50);
        loop {
            match self.child.try_wait() {
                Ok(None) if Instant::now() < deadline => thread::sleep(pause),
                other => return other.ok().flatten(),
            }
            pause = (pause * 2).min(Duration::from_millis(10));
        }
    }

    /// Says why it is gone. Whatever it started is ended too.
    pub fn ending(&mut self, status: Option<ExitStatus>) -> String {
        self.kill();
        self.await_log(Duration::from_secs(1));
        let printed = lock(&self.printed);
        let ending = status.map_or_else(|| "closed its channel".to_owned(), |status| format!("ended ({status})"));
        match printed.last_words() {
            _ if printed.length >= LOG_FLOOD => "printed more than 16 MiB in one call".to_owned(),
            words if words.is_empty() => ending,
            words => format!("{ending} after printing \"{words}\""),
        }
    }

    pub fn kill(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.kill();
    }

    /// The wait has a limit, since a process that left the group may never let go of the pipe.
    fn await_log(&self, limit: Duration) {
        let _ = self.log_ended.recv_timeout(limit);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        let _ = self.child.wait();
        // Its last words should come before the host's.
        self.await_log(Duration::from_millis(200));
    }
}
