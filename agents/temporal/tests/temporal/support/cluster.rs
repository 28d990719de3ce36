use std::fs::{self, File};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::server::{Request, Server};
use super::{Reply, Run, eventually, free_address, repository};

const BINARY: &str = env!("CARGO_BIN_EXE_hookpoint-temporal");

static TEMPORAL: LazyLock<PathBuf> = LazyLock::new(|| {
    let found = Run::of(&mut Command::new(repository().join("scripts/temporal.sh")));
    assert_eq!(found.status, Some(0), "{found:?}");
    found.stdout.trim().into()
});

/// A process that is killed when this is dropped.
pub struct Process {
    pub child: Child,
    log: PathBuf,
}

impl Process {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
        if std::thread::panicking() {
            eprintln!("{}:\n{:.3000}", self.log.display(), self.log());
        }
    }
}

pub struct Cluster {
    pub server: Option<Process>,
    pub address: SocketAddr,
    pub model: Server,
    root: TempDir,
}

impl Cluster {
    pub fn start() -> Self {
        let mut cluster = Self::without_server();
        cluster.start_server();
        // A new server takes seconds over its first schedule.
        cluster.add("first", "x", &[]);
        cluster.run(&["task", "remove", "first"]).answer();
        cluster
    }

    pub fn without_server() -> Self {
        let cluster =
            Self { server: None, address: free_address(), model: Server::new(respond), root: TempDir::new().unwrap() };
        fs::create_dir_all(cluster.path("home/.hookpoint")).unwrap();
        fs::create_dir(cluster.path("project")).unwrap();
        let settings = format!("model = 'openai/local'\nbase_url = '{}'\n", cluster.model.base_url());
        fs::write(cluster.path("home/.hookpoint/settings.toml"), settings).unwrap();
        cluster
    }

    /// Starts the server on its database file.
    pub fn start_server(&mut self) {
        let mut command = self.command_of(&TEMPORAL);
        command.args(["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--log-level", "error"]);
        command.arg(format!("--port={}", self.address.port())).arg("--db-filename").arg(self.path("temporal.db"));
        self.server = Some(self.spawn(&mut command));
        eventually(|| self.run(&["task", "show", "absent"]).stderr.contains("there is no task"));
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.path().canonicalize().unwrap().join(relative)
    }

    /// A program with none of the user's environment. `hookpoint` is on its `PATH`.
    pub fn command_of(&self, program: &Path) -> Command {
        let examples = Path::new(BINARY).with_file_name("examples");
        assert!(examples.join("hookpoint").exists(), "run all the tests once, which builds the example");
        let mut command = Command::new(program);
        command.env_clear().env("HOME", self.path("home")).env("HOOKPOINT_HOME", self.path("home/.hookpoint"));
        command.env("HOOKPOINT_CLAUDE_MANAGED_DIR", self.path("managed"));
        command.env("PATH", format!("{}:/usr/bin:/bin", examples.display()));
        command.env("TEMPORAL_ADDRESS", self.address.to_string());
        command.current_dir(self.path("project")).stdin(Stdio::null());
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.command_of(BINARY.as_ref());
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&Run::of(self.command(args).arg("--json")).answer()).unwrap()
    }

    #[track_caller]
    pub fn add(&self, name: &str, prompt: &str, options: &[&str]) -> Value {
        self.json(&[&["task", "add", name, "--prompt", prompt], options].concat())[0].take()
    }

    #[track_caller]
    pub fn show(&self, name: &str) -> Value {
        self.json(&["task", "show", name])
    }

    /// The runs of a task that have ended, latest first.
    #[track_caller]
    pub fn ended_runs(&self, name: &str) -> Vec<Value> {
        self.show(name)["runs"].as_array().unwrap().iter().filter(|run| !run["outcome"].is_null()).cloned().collect()
    }

    /// Runs Temporal's own command, and returns what it prints.
    #[track_caller]
    pub fn temporal(&self, args: &[&str]) -> String {
        let run = Run::of(self.command_of(&TEMPORAL).args(args));
        assert_eq!(run.status, Some(0), "{run:?}");
        run.stdout
    }

    pub fn worker(&self, options: &[&str]) -> Process {
        self.worker_of(&mut self.command(options))
    }

    /// Starts `command`, which has only options so far, as a worker for the project's folder.
    pub fn worker_of(&self, command: &mut Command) -> Process {
        let mut whole = self.command(&["worker", "--folder", "."]);
        whole.args(command.get_args()).envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let worker = self.spawn(&mut whole);
        eventually(|| !worker.log().is_empty());
        assert!(worker.log().contains("serves the queue"));
        worker
    }

    pub fn spawn(&self, command: &mut Command) -> Process {
        let log = self.path(&format!("{}.log", fastrand::u64(..)));
        let file = File::create(&log).unwrap();
        Process { child: command.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap(), log }
    }

    /// How many runs have put `prompt` to the model.
    pub fn times_asked(&self, prompt: &str) -> usize {
        let is_first = |request: &&Request| request.said_by("tool").is_empty() && prompt_of(request) == prompt;
        self.model.requests().iter().filter(is_first).count()
    }
}

fn prompt_of(request: &Request) -> &str {
    request.said_by("user")[0]
}

/// A model that does as its prompt says: `shell COMMAND`, `repeat COUNT TEXT` or `fail`. Anything else it echoes.
fn respond(request: Request) -> Reply {
    let prompt = prompt_of(&request);
    match (request.said_by("tool").last(), prompt.split_once(' ').unwrap_or((prompt, ""))) {
        (Some(result), _) => Reply::answer(result),
        (None, ("shell", command)) => Reply::tool_call("shell", json!({ "command": command })),
        (None, ("repeat", what)) => {
            let (count, text) = what.split_once(' ').unwrap();
            Reply::answer(&text.repeat(count.parse().unwrap()))
        }
        (None, ("fail", _)) => Reply::error(400, "scripted failure"),
        (None, _) => {
            let usage = json!({ "choices": [], "usage": { "prompt_tokens": 11, "completion_tokens": 7 } });
            Reply::stream([super::reply::text(&format!("heard: {prompt}")), super::reply::finish("stop"), usage])
        }
    }
}
