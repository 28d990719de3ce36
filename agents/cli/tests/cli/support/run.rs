use std::process::{Command, Output};

/// What a finished process left behind.
#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    /// The lines of standard error, except those that list refused calls.
    pub fn complaints(&self) -> Vec<&str> {
        self.stderr.lines().filter(|line| !line.starts_with("refused: ")).collect()
    }

    /// Checks that the run succeeded without complaint, and returns its standard output.
    #[track_caller]
    pub fn answer(self) -> String {
        assert_eq!((self.status, self.complaints().len()), (Some(0), 0), "{self:?}");
        self.stdout
    }

    /// Checks that the run ended with `status` and one line on standard error that holds `cause`.
    #[track_caller]
    pub fn assert_failed(&self, status: i32, cause: &str) {
        assert_eq!((self.status, &*self.stdout), (Some(status), ""), "{self:?}");
        assert_eq!(self.complaints().len(), 1, "{self:?}");
        assert!(self.stderr.contains(cause), "no `{cause}` in {self:?}");
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}
