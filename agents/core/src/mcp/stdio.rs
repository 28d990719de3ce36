//! A server that is a child process, and speaks in lines on its standard input and output.

use std::collections::VecDeque;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;
use std::{env, io};

use futures::future::maybe_done;
use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rustix::process::Signal;
use tempfile::TempDir;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};

use super::entry::Program;
use super::log::Log;
use crate::tool::ToolContext;

const LARGEST_MESSAGE: usize = 16 << 20;
const LONGEST_STDERR_LINE: usize = 64 << 10;
const QUEUED_MESSAGES: usize = 16;
/// How many of the last lines of standard error are quoted to explain why a server ended.
const LAST_WORDS: usize = 3;
/// How long a server gets to end once its input is closed, and again after SIGTERM.
const GRACE: Duration = Duration::from_secs(1);
/// How long to wait for a pipe, which a process that left the group can hold open.
const DRAIN_TIME: Duration = Duration::from_millis(250);

/// A handle on a server's process group. Dropping it ends the group.
pub(super) struct Process {
    stop: watch::Sender<bool>,
    ending: watch::Receiver<Option<String>>,
}

impl Process {
    /// Starts the server. The folder `scratch` is removed once the process group has ended.
    pub fn spawn(
        program: &Program,
        scratch: Option<TempDir>,
        context: &ToolContext,
        log: &Log,
    ) -> Result<(Self, Pipes), String> {
        let cwd = context.resolve(program.cwd.as_deref().unwrap_or("."));
        if !cwd.is_dir() {
            return Err(format!("its `cwd`, {}, is not a folder", cwd.display()));
        }
        let mut command = Command::new(&program.command);
        command.args(&program.args).current_dir(cwd);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        for (name, value) in env::vars_os() {
            // `PATH` always stays, since a key that is a plain word could also be part of a folder's name.
            if name != "PATH" && context.secrets().appear_in(&value.to_string_lossy()) {
                command.env_remove(name);
            }
        }
        command.envs(program.env.iter().cloned());
        // In its own process session, the server does not get a Ctrl-C that was meant to stop one turn.
        let child = CommandWrap::from(command).wrap(ProcessSession).spawn();
        let child = child.map_err(|error| format!("cannot run `{}`: {error}", program.command))?;

        let ((outgoing, unsent), (received, incoming)) =
            (mpsc::channel(QUEUED_MESSAGES), mpsc::channel(QUEUED_MESSAGES));
        let ((stop, stopped), (ended, ending)) = (watch::channel(false), watch::channel(None));
        let (group, log) = (Group { child, _scratch: scratch }, log.clone());
        tokio::spawn(async move {
            let ending = group.supervise(unsent, &received, stopped, &log).await;
            ended.send_replace(Some(ending));
        });
        Ok((Self { stop, ending }, Pipes { outgoing: Some(outgoing), incoming }))
    }

    /// Describes how the process ended, or returns `None` while it runs.
    pub fn ending(&self) -> Option<String> {
        self.ending.borrow().clone()
    }

    /// Ends the group, gently at first, and says how it ended.
    pub async fn end(&self) -> String {
        self.stop.send_replace(true);
        let _ = self.ending.clone().wait_for(Option::is_some).await;
        self.ending().unwrap_or_default()
    }
}

/// The process group of a server and everything that it starts. Dropping this kills the group, which also happens when
/// the runtime shuts down.
struct Group {
    child: Box<dyn ChildWrapper>,
    _scratch: Option<TempDir>,
}

impl Group {
    async fn supervise(
        mut self,
        unsent: mpsc::Receiver<Vec<u8>>,
        received: &mpsc::Sender<ServerJsonRpcMessage>,
        mut stopped: watch::Receiver<bool>,
        log: &Log,
    ) -> String {
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (self.child.stdin().take(), self.child.stdout().take(), self.child.stderr().take())
        else {
            unreachable!("all three are piped")
        };
        let mut last_words = VecDeque::new();
        let mut messages = std::pin::pin!(maybe_done(read_messages(stdout, received, log)));
        let life = async {
            tokio::select! {
                _ = self.exit() => {}
                () = &mut messages => {}
                _ = write_messages(stdin, unsent) => {}
                () = async { drop(stopped.changed().await); sleep(DRAIN_TIME).await } => {}
            }
            let status = self.end().await;
            let _ = timeout(DRAIN_TIME, &mut messages).await;
            status
        };
        let status = {
            let mut errors = std::pin::pin!(maybe_done(read_errors(stderr, log, &mut last_words)));
            let status = tokio::select! {
                status = life => status,
                never = async { (&mut errors).await; std::future::pending().await } => never,
            };
            let _ = timeout(DRAIN_TIME, errors).await;
            status
        };

        let ending = match (messages.take_output(), status) {
            (Some(Err(error)), _) => error.to_string(),
            (_, Some(status)) => format!("it ended with {status}"),
            (_, None) => "it was killed".to_owned(),
        };
        log.add(format!("[{ending}]"));
        if last_words.is_empty() { ending } else { format!("{ending}, after: {}", Vec::from(last_words).join(" | ")) }
    }

    async fn exit(&mut self) -> Option<ExitStatus> {
        // The wrapper's own `wait` may wait for the rest of the group too.
        self.child.inner_mut().wait().await.ok()
    }

    /// Takes `self`, so that the drop kills any process that the server leaves behind.
    async fn end(mut self) -> Option<ExitStatus> {
        for signal in [Signal::TERM, Signal::KILL] {
            match timeout(GRACE, self.exit()).await {
                Ok(status) => return status,
                Err(_) => drop(self.child.signal(signal.as_raw())),
            }
        }
        timeout(GRACE, self.exit()).await.ok().flatten()
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // This fails if no process is left to kill, which is harmless.
        let _ = self.child.start_kill();
    }
}

async fn write_messages(mut stdin: ChildStdin, mut unsent: mpsc::Receiver<Vec<u8>>) -> io::Result<()> {
    while let Some(line) = unsent.recv().await {
        stdin.write_all(&line).await?;
    }
    Ok(())
}

async fn read_messages(
    stdout: ChildStdout,
    received: &mpsc::Sender<ServerJsonRpcMessage>,
    log: &Log,
) -> io::Result<()> {
    let mut stdout = BufReader::new(stdout);
    while let Some(line) = read_line(&mut stdout, LARGEST_MESSAGE).await? {
        if line.len() > LARGEST_MESSAGE {
            return Err(io::Error::other("it sent a message of more than 16 MiB"));
        }
        // Stray output may lack a newline, and so share a line with the message that follows it.
        let (front, rest) = line.split_at(memchr::memchr(b'{', &line).unwrap_or(0));
        let stray = match serde_json::from_slice(rest) {
            Ok(message) => {
                let _ = received.send(message).await;
                front
            }
            Err(_) => &line,
        };
        if !stray.trim_ascii().is_empty() {
            log.add(format!("[stdout] {}", String::from_utf8_lossy(stray)));
        }
    }
    Ok(())
}

async fn read_errors(stderr: ChildStderr, log: &Log, last_words: &mut VecDeque<String>) {
    let (mut stderr, mut is_in_long_line) = (BufReader::new(stderr), false);
    while let Ok(Some(line)) = read_line(&mut stderr, LONGEST_STDERR_LINE).await {
        // A long line arrives in pieces. None is kept, since a secret that straddles two pieces would not be masked.
        match (std::mem::replace(&mut is_in_long_line, line.len() > LONGEST_STDERR_LINE), is_in_long_line) {
            (false, true) => drop(log.add("[a line of more than 64 KiB]".to_owned())),
            (false, false) if !line.trim_ascii().is_empty() => {
                last_words.push_back(log.add(String::from_utf8_lossy(&line).into_owned()));
                last_words.drain(..last_words.len().saturating_sub(LAST_WORDS));
            }
            _ => {}
        }
    }
}

/// Reads a line without its newline, or the first `limit + 1` bytes of a longer one.
async fn read_line(reader: &mut (impl AsyncBufRead + Unpin), limit: usize) -> io::Result<Option<Vec<u8>>> {
    // Reading lines that are already buffered would otherwise never yield to other tasks.
    tokio::task::coop::consume_budget().await;
    let mut line = Vec::new();
    let count = reader.take(limit as u64 + 1).read_until(b'\n', &mut line).await?;
    line.pop_if(|last| *last == b'\n');
    Ok((count > 0).then_some(line))
}

/// rmcp's end of the pipes.
pub(super) struct Pipes {
    outgoing: Option<mpsc::Sender<Vec<u8>>>,
    incoming: mpsc::Receiver<ServerJsonRpcMessage>,
}

impl rmcp::transport::Transport<RoleClient> for Pipes {
    type Error = io::Error;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let outgoing = self.outgoing.clone();
        async move {
            let mut line = serde_json::to_vec(&message)?;
            line.push(b'\n');
            outgoing.ok_or(io::ErrorKind::BrokenPipe)?.send(line).await.map_err(|_| io::ErrorKind::BrokenPipe.into())
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        self.outgoing = None;
        Ok(())
    }
}
