use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::{env, io};

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::process::Pid;
use tokio::net::unix::pipe::Receiver;
use tokio::process::Command;

use super::session::{self, Watchdog};
use crate::config::Secrets;

/// A shell and everything that it starts. Dropping this kills them all.
pub(super) struct Group {
    shell: Box<dyn ChildWrapper>,
    /// The shell's process id, which is also that of its session.
    leader: Pid,
    watchdog: Watchdog,
}

impl Group {
    /// Starts `script`. Standard output and standard error share the returned pipe, so that they stay in order.
    pub fn spawn(script: &str, cwd: &Path, secrets: &Secrets) -> io::Result<(Self, Receiver)> {
        let (reader, writer) = io::pipe()?;
        let reader = Receiver::from_owned_fd(reader.into())?;
        let mut command = Command::new(shell());
        // bash would first run the file that `BASH_ENV` names, which whoever approved the command has not seen.
        command.env_remove("BASH_ENV");
        // `CDPATH` would send `cd` to another folder than the one that the permission rules judged.
        command.env_remove("CDPATH");
        command.args(["-c", "--", script]).current_dir(cwd);
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        for (name, value) in env::vars_os() {
            // `PATH` always stays, since a key that is a plain word could also be part of a folder's name.
            if name != "PATH" && secrets.appear_in(&value.to_string_lossy()) {
                command.env_remove(name);
            }
        }
        let watchdog = Watchdog::spawn()?;
        // A new process session has no terminal, so a password prompt fails at once instead of hanging.
        let shell = CommandWrap::from(command).wrap(ProcessSession).spawn()?;
        let leader = shell.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        let leader = leader.ok_or_else(|| io::Error::other("the shell has no process id"))?;
        let mut group = Self { shell, leader, watchdog };
        group.watchdog.watch(leader)?;
        Ok((group, reader))
    }

    pub async fn wait_for_shell(&mut self) -> io::Result<ExitStatus> {
        // The wrapper's own `wait` may wait for the rest of the group too.
        self.shell.inner_mut().wait().await
    }
}

/// Finds bash, or else `/bin/sh`. Models write for bash, and other shells read `{a,b}` or `[[` differently.
fn shell() -> PathBuf {
    // Skip relative folders on the `PATH`, through which the project could supply its own `bash`.
    let on_path = env::var_os("PATH").into_iter().flat_map(|path| Vec::from_iter(env::split_paths(&path)));
    let mut folders = on_path.filter(|folder| folder.is_absolute()).chain(["/bin".into(), "/usr/bin".into()]);
    folders.find_map(|folder| Some(folder.join("bash")).filter(|bash| bash.is_file())).unwrap_or("/bin/sh".into())
}

impl Drop for Group {
    fn drop(&mut self) {
        session::kill(self.leader);
    }
}
