//! One of a plugin's processes, and what it prints.

use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use super::watchdog::Watchdog;
use crate::plugins::host::Host;
use crate::plugins::runtime::log::{FLOODED, LONGEST_LINE, Printed};
use crate::plugins::runtime::wait::{Deadline, Failure, Wait};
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
        text.trim().replace(char::is_control, " ")
    }
}

/// A plugin's child process. Dropping it ends the process and all processes that it started.
pub struct Process {
    pub child: Child,
    log: Arc<Mutex<Log>>,
    log_ended: mpsc::Receiver<()>,
    _watchdog: Option<Watchdog>,
}

impl Process {
    /// Starts `command` in a process group of its own, with its standard error going to the host.
    pub(super) fn spawn(command: &mut Command, host: &Arc<Host>, plugin: &str) -> io::Result<Self> {
        let mut child = command.stderr(Stdio::piped()).process_group(0).spawn()?;
        let (stderr, group) = (child.stderr.take().expect("it is piped"), Pid::from_child(&child));
        let (log, (done, log_ended)) = (Arc::<Mutex<Log>>::default(), mpsc::channel());

        let (host, plugin) = (Arc::clone(host), plugin.to_owned());
        let process = Self { child, log: Arc::clone(&log), log_ended, _watchdog: None };
        thread::Builder::new().name("plugin log".into()).spawn(move || {
            let _done = done;
            let (mut stderr, mut line) = (BufReader::new(stderr), Vec::new());
            while let Ok(1..) = (&mut stderr).take(LONGEST_LINE as u64).read_until(b'\n', &mut line) {
                let (shown, is_flood) = lock(&log).add(&line);
                if is_flood {
                    return kill_process_group(group, Signal::KILL).unwrap_or_default();
                }
                shown.inspect(|text| host.notify(NoticeKind::Output, &plugin, text));
                line.clear();
            }
        })?;
        Ok(process)
    }

    /// Makes sure that a program which does not watch the host ends even if the host is killed.
    pub fn ending_with_host(mut self) -> Self {
        // This fails if the program has ended already, or the system has no shell. Neither should fail the call.
        self._watchdog = Watchdog::over(&self.child).ok();
        self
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
            match self.child.try_wait() {
                Ok(None) if Instant::now() < deadline => thread::sleep(pause),
                other => return other.ok().flatten(),
            }
            pause = (pause * 2).min(Duration::from_millis(10));
        }
    }

    /// Kills the process group, and returns a description of how the process ended.
    pub fn ending(&mut self, status: Option<ExitStatus>) -> String {
        self.kill();
        self.await_log(Duration::from_secs(1));
        let log = lock(&self.log);
        let ending = status.map_or_else(|| "closed its channel".to_owned(), |status| format!("ended ({status})"));
        match log.last_words() {
            _ if log.printed.is_flood() => FLOODED.to_owned(),
            words if words.is_empty() => ending,
            words => format!("{ending} after printing \"{words}\""),
        }
    }

    pub fn kill(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.kill();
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
        let _ = self.child.wait();
        // The process's last output should appear before whatever the host prints next.
        self.await_log(Duration::from_millis(200));
    }
}
