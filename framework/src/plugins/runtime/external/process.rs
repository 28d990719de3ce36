//! One of a plugin's processes, and what it prints.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use crate::plugins::host::Host;
use crate::plugins::runtime::log::{FLOODED, LONGEST_LINE, Printed};
use crate::plugins::runtime::wait::{Deadline, Failure, Wait};
use crate::plugins::system::Group;
use crate::plugins::{NoticeKind, lock};

/// How many bytes from the end of a process's output go into the error when it dies.
const LAST_WORDS: usize = 2000;

/// What a process has printed since its latest call began.
#[derive(Default)]
struct Log {
    printed: Printed,
    end: Vec<u8>,
}

impl Log {
    /// Returns what to tell the host, and whether the process has printed too much.
    fn add(&mut self, line: &[u8]) -> (Option<String>, bool) {
        self.end.extend(line);
        self.end.drain(..self.end.len().saturating_sub(LAST_WORDS));
        (self.printed.add(line), self.printed.is_flood())
    }

    /// The end of the output, on one line.
    fn last_words(&self) -> String {
        let text = String::from_utf8_lossy(&self.end);
        // Drop a word that was cut in two, since a host that masks secrets would not recognise half of a secret.
        let is_of_cut_word = |c: char| c.is_ascii_graphic() || c == char::REPLACEMENT_CHARACTER;
        let text = if self.printed.0 > LAST_WORDS {
            format!("…{}", text.trim_start_matches(is_of_cut_word))
        } else {
            text.into()
        };
        text.trim().replace("\r\n", " ").replace(char::is_control, " ")
    }
}

/// A plugin's child process. It and all processes that it started end when this is dropped, or the host dies.
pub struct Process {
    group: Arc<Mutex<Group>>,
    stdout: Option<ChildStdout>,
    log: Arc<Mutex<Log>>,
    log_ended: mpsc::Receiver<()>,
}

impl Process {
    /// Starts `command` in a group of its own, with its standard error going to the host.
    pub(super) fn spawn(command: &mut Command, grace: Duration, host: &Arc<Host>, plugin: &str) -> io::Result<Self> {
        let mut group = Group::spawn(command.stderr(Stdio::piped()), grace)?;
        let (stdout, stderr) = group.take_pipes();
        let mut stderr = BufReader::new(stderr.expect("it is piped"));
        let (done, log_ended) = mpsc::channel();
        let process = Self { group: Arc::new(Mutex::new(group)), stdout, log: Arc::default(), log_ended };

        let (host, plugin) = (Arc::clone(host), plugin.to_owned());
        let (group, log) = (Arc::downgrade(&process.group), Arc::clone(&process.log));
        thread::Builder::new().name("plugin log".into()).spawn(move || {
            let _done = done;
            let mut line = Vec::new();
            while let Ok(1..) = (&mut stderr).take(LONGEST_LINE as u64).read_until(b'\n', &mut line) {
                let (shown, is_flood) = lock(&log).add(&line);
                if is_flood {
                    if let Some(group) = group.upgrade() {
                        lock(&group).kill();
                    }
                    return;
                }
                if let Some(text) = shown {
                    host.notify(NoticeKind::Output, &plugin, &text);
                }
                line.clear();
            }
        })?;
        Ok(process)
    }

    /// Hands over standard output, which must have been piped.
    pub fn take_output(&mut self) -> ChildStdout {
        self.stdout.take().expect("it is piped")
    }

    pub fn begin_call(&self) {
        *lock(&self.log) = Log::default();
    }

    /// Waits for the process to exit, and fails unless its status is 0.
    pub fn succeed(&mut self, wait: &mut Wait, deadline: Deadline) -> Result<(), Failure> {
        loop {
            match self.wait_until(Instant::now() + wait.slice(deadline)?) {
                Some(status) if status.success() => return Ok(()),
                None => {}
                status => return Err(self.ending(status).into()),
            }
        }
    }

    pub fn wait_until(&mut self, deadline: Instant) -> Option<ExitStatus> {
        let mut pause = Duration::from_micros(50);
        loop {
            let status = lock(&self.group).try_wait();
            match status {
                Ok(None) if Instant::now() < deadline => thread::sleep(pause),
                other => return other.ok().flatten(),
            }
            pause = (pause * 2).min(Duration::from_millis(10));
        }
    }

    /// Kills the group, and returns a description of how the process ended.
    pub fn ending(&mut self, status: Option<ExitStatus>) -> String {
        self.kill();
        self.await_log(Duration::from_secs(1));
        let log = lock(&self.log);
        let ending = match status {
            // Windows has another word for it.
            Some(status) => format!("ended ({status})").replace("exit code", "exit status"),
            None => "closed its channel".to_owned(),
        };
        match log.last_words() {
            _ if log.printed.is_flood() => FLOODED.to_owned(),
            words if words.is_empty() => ending,
            words => format!("{ending} after printing \"{words}\""),
        }
    }

    pub fn kill(&mut self) {
        lock(&self.group).kill();
    }

    /// Waits for the end of the output. The wait is limited, since a process that left the group may never close the
    /// pipe.
    fn await_log(&self, limit: Duration) {
        let _ = self.log_ended.recv_timeout(limit);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        // The process's last output should appear before whatever the host prints next.
        self.await_log(Duration::from_millis(200));
    }
}
