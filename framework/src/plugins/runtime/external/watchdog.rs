//! Ending a plugin's program when the host dies without a chance to do so.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// Only the host holds the other end of standard input, so `read` returns when the host is gone.
const SCRIPT: &str = "trap '' HUP INT TERM; read -r line; kill -s KILL 0";

/// A shell in a program's process group, which kills that group once the host is gone.
pub struct Watchdog(Child);

impl Watchdog {
    pub fn over(leader: &Child) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT]).env_clear().process_group(leader.id().cast_signed());
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
