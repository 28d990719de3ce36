use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::{env, io};

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use tokio::net::unix::pipe::Receiver;
use tokio::process::Command;

use crate::config::Secrets;

/// A shell and all that it starts. Dropping it kills them.
pub(super) struct Group(Box<dyn ChildWrapper>);

impl Group {
    /// Standard output and standard error share the pipe, so that they stay in order.
    pub fn spawn(script: &str, cwd: &Path, secrets: &Secrets) -> io::Result<(Self, Receiver)> {
        let (reader, writer) = io::pipe()?;
        let reader = Receiver::from_owned_fd(reader.into())?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "--", script]).current_dir(cwd);
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        for (name, value) in env::vars_os() {
            // A key that is a plain word can be part of a folder's name.
            if name != "PATH" && secrets.appear_in(&value.to_string_lossy()) {
                command.env_remove(name);
            }
        }
        // A session has no terminal, so a prompt for a password fails at once and does not hang.
        let child = CommandWrap::from(command).wrap(ProcessSession).spawn()?;
        Ok((Self(child), reader))
    }

    pub async fn wait_for_shell(&mut self) -> io::Result<ExitStatus> {
        // The wrapper's own `wait` may wait for the rest of the group too.
        self.0.inner_mut().wait().await
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // It fails if nothing is left to kill.
        let _ = self.0.start_kill();
    }
}
