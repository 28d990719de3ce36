//! Running one hook's command.

use std::env;
use std::io;
use std::process::Stdio;
use std::time::Duration;

use hookpoint_agent::ToolContext;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};

use super::settings::Hook;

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

/// Runs a hook and returns its output, or the reason why there is none.
/// An async hook is not waited for, so its output is empty.
pub async fn run(hook: &Hook, input: &str, context: &ToolContext) -> Result<Output, String> {
    let running = spawn(hook, context).map_err(|error| format!("it did not start: {error}"))?;
    let finished = timeout(hook.timeout, finish(running, input.to_owned()));
    if hook.is_async {
        tokio::spawn(finished);
        return Ok(Output { status: Some(0), ..Output::default() });
    }
    let mut output = finished
        .await
        .map_err(|_| format!("it took longer than {:?}", hook.timeout))?
        .map_err(|error| error.to_string())?;
    [&mut output.stdout, &mut output.stderr].into_iter().for_each(|text| context.secrets().mask(text));
    Ok(output)
}

fn spawn(hook: &Hook, context: &ToolContext) -> io::Result<Running> {
    // A hook with `args` runs without a shell, so we expand `${CLAUDE_PROJECT_DIR}` ourselves.
    let is_for_a_shell = hook.words.starts_with(&["bash".to_owned(), "-c".to_owned()]);
    let root = context.project_root().to_string_lossy();
    let mut words = hook
        .words
        .iter()
        .map(|word| if is_for_a_shell { word.clone() } else { word.replace("${CLAUDE_PROJECT_DIR}", &root) });
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words).current_dir(context.working_dir()).env("CLAUDE_PROJECT_DIR", context.project_root());
    for (name, _) in
        env::vars_os().filter(|(name, value)| name != "PATH" && context.secrets().appear_in(&value.to_string_lossy()))
    {
        command.env_remove(name);
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn().map(Running)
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
