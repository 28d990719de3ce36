use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::Run;

/// A home folder and a working directory that last for one test.
pub struct Sandbox {
    root: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self { root: TempDir::new().unwrap() };
        fs::create_dir(sandbox.home()).unwrap();
        fs::create_dir(sandbox.working_dir()).unwrap();
        sandbox
    }

    pub fn home(&self) -> PathBuf {
        self.root.path().canonicalize().unwrap().join("home")
    }

    pub fn working_dir(&self) -> PathBuf {
        self.home().with_file_name("project")
    }

    /// Writes a file, at a path that starts in the working directory.
    pub fn write(&self, path: &str, content: &str) {
        let path = self.working_dir().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// The text of a file, if there is one.
    pub fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.working_dir().join(path)).ok()
    }

    /// The binary, with none of the user's environment: no keys and no proxies.
    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hookpoint"));
        command.env_clear().env("HOME", self.home());
        command.env("HOOKPOINT_CLAUDE_MANAGED_DIR", self.home().with_file_name("managed"));
        command.current_dir(self.working_dir()).stdin(Stdio::null());
        command
    }

    /// The command that puts `prompt` to the server at `base_url`.
    pub fn asking(&self, base_url: &str, prompt: &str) -> Command {
        let mut command = self.command();
        command.args(["--model", "openai/local", "--base-url", base_url, "-p", prompt]);
        command
    }

    pub fn ask(&self, base_url: &str, prompt: &str) -> Run {
        Run::of(&mut self.asking(base_url, prompt))
    }
}

/// `command` in a pseudo-terminal.
pub fn at_a_terminal(command: &Command) -> Command {
    let words =
        [command.get_program()].into_iter().chain(command.get_args()).map(|word| format!("'{}'", word.display()));
    let mut script = Command::new("script");
    script
        .args(["-qec", &Vec::from_iter(words).join(" "), "/dev/null"])
        .current_dir(command.get_current_dir().unwrap());
    script.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    script
}
