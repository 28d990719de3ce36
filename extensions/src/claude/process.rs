//! Running one hook's command.

use std::env;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use hookpoint_agent::ToolContext;
use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::tempfile;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};

const LARGEST_OUTPUT: u64 = 16 << 20;
/// How long to keep reading after the hook exits. A process that the hook left running can keep its pipes open.
const DRAIN_TIME: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Output {
    /// `None` if a signal ended the process.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// A hook's process. Dropping this before the hook has exited kills its whole process group.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(group) = self.0.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

/// A hook's command, ready to start.
pub struct Job<'a> {
    pub words: &'a [String],
    pub folder: &'a Path,
    /// The value of `CLAUDE_PROJECT_DIR`.
    pub project_dir: &'a Path,
    pub input: &'a str,
    pub context: &'a ToolContext,
}

impl Job<'_> {
    /// Runs the command and returns its output, or the reason why there is none.
    pub async fn run(&self, limit: Duration) -> Result<Output, String> {
        let started = self.command().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let running = Running(started.map_err(|error| format!("it did not start: {error}"))?);
        let finished = timeout(limit, finish(running, self.input.to_owned())).await;
        let output =
            finished.map_err(|_| format!("it took longer than {limit:?}"))?.map_err(|error| error.to_string())?;
        Ok(output.masked(self.context))
    }

    /// Starts the command so that it can finish even if the agent exits first. That is why it gets files, not pipes.
    pub fn leave_running(&self) -> io::Result<impl Future<Output = io::Result<Output>> + use<>> {
        let mut input = tempfile()?;
        input.write_all(self.input.as_bytes())?;
        input.rewind()?;
        let (stdout, stderr) = (tempfile()?, tempfile()?);
        let mut child = self.command().stdin(input).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
        let context = self.context.clone();
        Ok(async move {
            let status = child.wait().await?.code();
            Ok(Output { status, stdout: text_in(stdout)?, stderr: text_in(stderr)? }.masked(&context))
        })
    }

    fn command(&self) -> Command {
        // A hook with `args` runs without a shell, so we expand `${CLAUDE_PROJECT_DIR}` ourselves.
        let is_for_a_shell = self.words.starts_with(&["bash".to_owned(), "-c".to_owned()]);
        let project_dir = self.project_dir.to_string_lossy();
        let expand = |word: &String| word.replace("${CLAUDE_PROJECT_DIR}", &project_dir);
        let mut words = self.words.iter().map(|word| if is_for_a_shell { word.clone() } else { expand(word) });
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).current_dir(self.folder).env("CLAUDE_PROJECT_DIR", self.project_dir).process_group(0);
        for (name, value) in env::vars_os() {
            if name != "PATH" && self.context.secrets().appear_in(&value.to_string_lossy()) {
                command.env_remove(name);
            }
        }
        command
    }
}

impl Output {
    fn masked(mut self, context: &ToolContext) -> Self {
        context.secrets().mask(&mut self.stdout);
        context.secrets().mask(&mut self.stderr);
        self
    }
}

fn text_in(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(LARGEST_OUTPUT).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).trim().to_owned())
}

async fn finish(mut running: Running, input: String) -> io::Result<Output> {
    let child = &mut running.0;
    let (stdin, stdout, stderr, mut out, mut err) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take(), Vec::new(), Vec::new());
    let write = async move {
        // A hook need not read its input.
        if let Some(mut stdin) = stdin {
            let _ = stdin.write_all(input.as_bytes()).await;
        }
    };
    let exit = async {
        let status = child.wait().await;
        sleep(DRAIN_TIME).await;
        status
    };
    tokio::select! {
        _ = async { tokio::join!(write, read(stdout, &mut out), read(stderr, &mut err)) } => {}
        _ = exit => {}
    }
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    Ok(Output { status: child.wait().await?.code(), stdout: text(&out), stderr: text(&err) })
}

async fn read(pipe: Option<impl AsyncRead + Unpin>, bytes: &mut Vec<u8>) {
    if let Some(pipe) = pipe {
        let _ = pipe.take(LARGEST_OUTPUT).read_to_end(bytes).await;
    }
}
