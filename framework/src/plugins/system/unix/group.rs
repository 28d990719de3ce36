//! A process and all that it starts, as a process group.
//!
//! This does without `process-wrap`, which reaps by group and would take the watchdog's status from its owner.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStderr, ChildStdout, Command, ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

/// Only the host holds the other end of standard input, so `read` returns when the host is gone.
const WATCH: &str = "trap '' HUP INT TERM; read -r line";

/// The processes end when this is dropped, and when the host dies.
pub struct Group {
    leader: Child,
    /// `None` once the group has been killed, since the system may then give its id to another.
    id: Option<Pid>,
    /// A shell in the group, which kills it once the host is gone.
    watchdog: Option<Child>,
}

impl Group {
    /// `grace` is how long the processes may outlive a host that has died.
    pub fn spawn(command: &mut Command, grace: Duration) -> io::Result<Self> {
        let leader = command.process_group(0).spawn()?;
        // This fails if the program has ended already, or the system has no shell. Neither should fail the call.
        let watchdog = watchdog_over(&leader, grace).ok();
        Ok(Self { id: Some(Pid::from_child(&leader)), leader, watchdog })
    }

    pub fn take_pipes(&mut self) -> (Option<ChildStdout>, Option<ChildStderr>) {
        (self.leader.stdout.take(), self.leader.stderr.take())
    }

    /// The status of the first process, if it has ended. The others then end too.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        let status = self.leader.try_wait()?;
        if status.is_some() {
            self.kill();
        }
        Ok(status)
    }

    pub fn kill(&mut self) {
        if let Some(id) = self.id.take() {
            let _ = kill_process_group(id, Signal::KILL);
            let _ = self.leader.kill();
        }
    }
}

fn watchdog_over(leader: &Child, grace: Duration) -> io::Result<Child> {
    let pause = if grace.is_zero() { ":".to_owned() } else { format!("sleep {}", grace.as_secs_f32()) };
    let mut shell = Command::new("/bin/sh");
    shell.arg("-c").arg(format!("{WATCH}; {pause}; kill -s KILL 0"));
    shell.env_clear().process_group(leader.id().cast_signed());
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
        let _ = self.leader.wait();
        if let Some(watchdog) = &mut self.watchdog {
            let _ = watchdog.kill();
            let _ = watchdog.wait();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn a_group_ends_with_its_leader_and_its_id_is_forgotten() {
        let mut shell = Command::new("/bin/sh");
        let mut group =
            Group::spawn(shell.args(["-c", "sleep 9999 &"]).stdout(Stdio::piped()), Duration::ZERO).unwrap();
        let mut output = group.take_pipes().0.unwrap();
        while group.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        assert_eq!(group.id, None);
        // The pipe ends only once `sleep` has.
        assert_eq!(output.read(&mut [0]).unwrap(), 0);
    }
}
