//! A process and all that it starts, as a job object.

use std::process::{ChildStderr, ChildStdout, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use process_wrap::std::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};

/// The process gets a hidden console of its own, so no window flashes up, and the host's Ctrl-C does not reach it.
const CREATE_NO_WINDOW: u32 = 0x0800_0000;
const TIME_TO_END: Duration = Duration::from_secs(2);

/// The processes end when this is dropped, and when the host dies.
pub struct Group(Box<dyn ChildWrapper>);

impl Group {
    /// There is no grace here: the job ends at the moment that the host dies.
    pub fn spawn(command: &mut Command, _grace: Duration) -> io::Result<Self> {
        // Otherwise a bare command's name is first looked for in the working directory, among files that nobody trusted.
        command.env("NoDefaultCurrentDirectoryInExePath", "1");
        let mut wrapped = CommandWrap::from(mem::replace(command, Command::new("")));
        // Only with `KillOnDrop` does the job end when its last handle closes, as it does when the host is killed.
        let child = wrapped.wrap(CreationFlags(CREATE_NO_WINDOW)).wrap(KillOnDrop).wrap(JobObject).spawn();
        *command = wrapped.into_command();
        child.map(Self)
    }

    pub fn take_pipes(&mut self) -> (Option<ChildStdout>, Option<ChildStderr>) {
        (self.0.stdout().take(), self.0.stderr().take())
    }

    /// The status of the first process, if it has ended. The others then end too.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        // The job itself has no status until all of its processes have ended.
        let status = self.0.inner_mut().try_wait()?;
        if status.is_some() {
            self.kill();
        }
        Ok(status)
    }

    pub fn kill(&mut self) {
        let _ = self.0.start_kill();
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
        // Windows cannot remove a private copy while a process still has one of its files open.
        let deadline = Instant::now() + TIME_TO_END;
        while matches!(self.0.try_wait(), Ok(None)) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
    }
}
