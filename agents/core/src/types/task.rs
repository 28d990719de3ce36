use std::fmt;
use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Error, Schedule, Usage};

/// What a task is to do, for [`Store::add_task`](crate::Store::add_task).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct TaskSpec {
    /// Up to 64 letters, digits, `-`, `_` and `.`.
    pub name: String,
    /// The message that each run begins with.
    pub prompt: String,
    /// When it runs.
    pub schedule: Schedule,
    /// Where it runs.
    pub working_dir: PathBuf,
    /// The name of its session. Left empty, the task gets one of its own.
    pub session: String,
    /// Unset, each run takes the model from the settings.
    pub model: Option<String>,
    /// Another server for the model.
    pub base_url: Option<String>,
    /// Unset, its runs are those of the agent that last worked in its session, or of the default one.
    pub agent: Option<String>,
    /// Whether its runs have every call approved.
    pub yes: bool,
    /// Rules for the calls that its runs make without approval.
    pub allow: Vec<String>,
    /// Rules for the calls that its runs never make.
    pub deny: Vec<String>,
    /// After how many seconds a run is ended.
    pub timeout_seconds: Option<u64>,
    /// Whether each run has a new session, whose name begins with `session`.
    pub fresh: bool,
}

impl TaskSpec {
    /// Refuses a name or a prompt that no task may have.
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Error> {
        let is_allowed = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        if !self.name.starts_with(char::is_alphanumeric)
            || self.name.chars().count() > 64
            || !self.name.chars().all(is_allowed)
        {
            return Err(Error::Config(
                "a task's name has up to 64 letters, digits, -, _ and ., and begins with a letter or digit".to_owned(),
            ));
        }
        if self.prompt.trim().is_empty() {
            return Err(Error::Config("the prompt is empty".to_owned()));
        }
        Ok(())
    }
}

/// A stored task, as it was when it was read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Task {
    /// What tells it from every other task, past ones included.
    pub id: String,
    /// What it does.
    #[serde(flatten)]
    pub spec: TaskSpec,
    /// Whether it is running, and how its last run went.
    pub state: TaskState,
    /// Its next occurrence. One in the past is due.
    #[schemars(with = "Option<String>")]
    pub next_run: Option<Timestamp>,
    /// When its last run ended.
    #[schemars(with = "Option<String>")]
    pub last_run: Option<Timestamp>,
    /// The text of that run's answer or error.
    pub last_result: Option<String>,
    /// The run that is going on, also if the task was disabled meanwhile.
    pub(crate) active_run: Option<i64>,
    /// Rises with each change.
    pub(crate) revision: i64,
}

impl Task {
    /// The key under which a session's [state](crate::Session::state) holds its task's id.
    #[doc(hidden)]
    pub const SESSION_KEY: &str = "hookpoint_agent.task_id";

    /// An idle task that has never run and has no next occurrence.
    #[doc(hidden)]
    pub fn new(id: String, spec: TaskSpec) -> Self {
        let state = TaskState::Idle;
        Self { id, spec, state, next_run: None, last_run: None, last_result: None, active_run: None, revision: 0 }
    }

    pub(crate) fn can_start(&self) -> bool {
        matches!(self.state, TaskState::Idle | TaskState::Error) && self.active_run.is_none()
    }

    /// Keeps it from starting. A run that is going on finishes, and leaves it disabled.
    pub fn disable(&mut self) {
        (self.state, self.next_run) = (TaskState::Disabled, None);
    }

    /// Undoes [`disable`](Self::disable). What fell due meanwhile does not run.
    pub fn enable(&mut self, now: Timestamp) -> Result<(), Error> {
        if self.state == TaskState::Disabled {
            self.next_run = self.spec.schedule.next_after(now)?;
            self.state = if self.active_run.is_some() { TaskState::Running } else { TaskState::Idle };
        }
        Ok(())
    }
}

/// Displays as it is stored, in lower case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TaskState {
    /// It waits for its next occurrence.
    Idle,
    /// A run has been claimed and has not ended.
    Running,
    /// It does not start.
    Disabled,
    /// Its last run failed. Its next occurrence still runs.
    Error,
}

impl fmt::Display for TaskState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// One entry of a task's history.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TaskRun {
    /// The occurrence that it is for; `None` if it was requested.
    #[schemars(with = "Option<String>")]
    pub due: Option<Timestamp>,
    /// When it was claimed.
    #[schemars(with = "String")]
    pub started: Timestamp,
    /// When its outcome was recorded.
    #[schemars(with = "Option<String>")]
    pub finished: Option<Timestamp>,
    /// `None` while it is going on.
    pub outcome: Option<RunOutcome>,
}

impl TaskRun {
    /// A run that is going on.
    #[doc(hidden)]
    pub fn new(due: Option<Timestamp>, started: Timestamp) -> Self {
        Self { due, started, finished: None, outcome: None }
    }
}

/// How a run ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RunOutcome {
    /// Whether the agent answered.
    pub succeeded: bool,
    /// The answer, or the error.
    pub text: String,
    /// The tokens that it took.
    pub usage: Usage,
    /// The calls that were refused, each as its tool and the reason.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refused: Vec<String>,
    /// The run's own session, if its task is [`fresh`](TaskSpec::fresh).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
}

impl RunOutcome {
    /// An answer or an error, and what it cost.
    pub fn new(result: Result<String, String>, usage: Usage) -> Self {
        Self {
            succeeded: result.is_ok(),
            text: result.unwrap_or_else(|error| error),
            usage,
            refused: Vec::new(),
            session: None,
        }
    }
}
