//! Tasks and their runs. Every change to a task goes through [`checked_update`].

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Params};
use serde::de::DeserializeOwned;
use uuid::Uuid;

use super::Store;
use super::error::StoreError;
use super::lock::Lock;
use crate::types::{Error, RunOutcome, Task, TaskRun, TaskSpec, TaskState, Usage};

/// How many of a task's runs its history keeps.
const RUNS_KEPT: u32 = 1_000;

/// Identifies a process that runs tasks. The system frees its lock when the process dies, which is how other processes
/// know that its runs have died too.
#[derive(Debug)]
pub(crate) struct Owner {
    name: String,
    _lock: Lock,
}

impl Store {
    /// Stores a new task, whose first occurrence is the first after `now`.
    pub fn add_task(&self, mut spec: TaskSpec, now: Timestamp) -> Result<Task, Error> {
        spec.check()?;
        let (fresh_id, next_run, name) =
            (Uuid::new_v4().to_string(), spec.schedule.next_after(now)?, spec.name.clone());
        if spec.session.is_empty() {
            spec.session = format!("task-{name}-{}", &fresh_id[..8]);
        }
        super::journal::check_name(&spec.session)?;

        let added = self.write("add the task", |rows| {
            // The first task to be given an existing session takes that session's id, so that the session can find its
            // task.
            let unclaimed = "SELECT id FROM sessions WHERE name = ? AND id NOT IN (SELECT id FROM tasks)";
            let id = rows.query_row(unclaimed, [&spec.session], |row| row.get(0)).optional()?.unwrap_or(fresh_id);
            let task = Task { next_run, ..Task::new(id, spec) };
            let insert = "INSERT INTO tasks (id, name, revision, due_ms, task) VALUES (?, ?, 0, ?, ?) ON CONFLICT (name) DO NOTHING";
            let inserted = rows.prepare_cached(insert)?.execute((&task.id, &task.spec.name, due_ms(&task), serde_json::to_string(&task)?))?;
            Ok((inserted > 0).then_some(task))
        })?;
        added.ok_or_else(|| Error::Config(format!("there already is a task `{name}`")))
    }

    /// Every task, sorted by name.
    pub fn tasks(&self) -> Result<Vec<Task>, Error> {
        self.read("list the tasks", |rows| select(rows, "SELECT task FROM tasks ORDER BY name", []))
    }

    /// The task of this name.
    pub fn task_named(&self, name: &str) -> Result<Option<Task>, Error> {
        self.read("read the task", |rows| Ok(select(rows, "SELECT task FROM tasks WHERE name = ?", [name])?.pop()))
    }

    /// The task with this id.
    pub fn task(&self, id: &str) -> Result<Option<Task>, Error> {
        self.read("read the task", |rows| by_id(rows, id))
    }

    /// A task's last 1,000 runs, latest first.
    pub fn task_runs(&self, task: &Task) -> Result<Vec<TaskRun>, Error> {
        self.read("read the runs", |rows| {
            select(rows, "SELECT run FROM task_runs WHERE task_id = ? ORDER BY id DESC", [&task.id])
        })
    }

    /// Saves changes to a task, unless the stored task has been changed or removed since `task` was read.
    ///
    /// Returns whether the task was saved.
    pub fn update_task(&self, task: &Task) -> Result<bool, Error> {
        self.write("update the task", |rows| checked_update(rows, &mut task.clone()))
    }

    /// Removes a task and its history, and returns whether there was one. Its session stays.
    pub fn remove_task(&self, name: &str) -> Result<bool, Error> {
        self.write("remove the task", |rows| Ok(rows.execute("DELETE FROM tasks WHERE name = ?", [name])? > 0))
    }

    /// Up to `limit` tasks that could start and have an occurrence at or before `now`, longest overdue first.
    pub fn due_tasks(&self, now: Timestamp, limit: u32) -> Result<Vec<Task>, Error> {
        self.read("find the due tasks", |rows| {
            select(
                rows,
                "SELECT task FROM tasks WHERE due_ms <= ? ORDER BY due_ms LIMIT ?",
                (now.as_millisecond(), limit),
            )
        })
    }

    /// Records an error for each run whose process has died, and returns how many there were.
    pub fn fail_dead_runs(&self, now: Timestamp) -> Result<usize, Error> {
        let active: Vec<(i64, String, String)> = self.read("find the active runs", |rows| {
            let mut query = rows.prepare_cached("SELECT id, task_id, owner FROM task_runs WHERE owner IS NOT NULL")?;
            Ok(query.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?)
        })?;
        let (mut failed, died) = (0, RunOutcome::new(Err("its process died".to_owned()), Usage::default()));
        for (run, task_id, owner) in active {
            if self.try_lock("check on a run", &owner)?.is_some() {
                failed += usize::from(self.finish_run(&task_id, run, &died, now)?);
            }
        }
        Ok(failed)
    }

    /// How many tasks [`due_tasks`](Self::due_tasks) would give if it had no limit.
    pub(crate) fn count_due(&self, now: Timestamp) -> Result<u32, Error> {
        self.read("count the due tasks", |rows| {
            let mut query = rows.prepare_cached("SELECT count(*) FROM tasks WHERE due_ms <= ?")?;
            Ok(query.query_row([now.as_millisecond()], |row| row.get(0))?)
        })
    }

    /// The earliest time after `now` at which a task falls due.
    pub(crate) fn next_due(&self, now: Timestamp) -> Result<Option<Timestamp>, Error> {
        let earliest: Option<i64> = self.read("find the next task", |rows| {
            let mut query = rows.prepare_cached("SELECT min(due_ms) FROM tasks WHERE due_ms > ?")?;
            Ok(query.query_row([now.as_millisecond()], |row| row.get(0))?)
        })?;
        Ok(earliest.and_then(|earliest| Timestamp::from_millisecond(earliest).ok()))
    }

    pub(crate) fn new_owner(&self) -> Result<Owner, Error> {
        let name = format!("runner-{}", Uuid::new_v4().simple());
        let _lock = self
            .try_lock("begin to run tasks", &name)?
            .ok_or_else(|| Error::Store(format!("the lock {name} is taken")))?;
        Ok(Owner { name, _lock })
    }

    /// Begins a run and stores `task` as running, both or neither. Returns `None` if the task has changed since it was
    /// read.
    pub(crate) fn begin_run(
        &self,
        mut task: Task,
        due: Option<Timestamp>,
        owner: &Owner,
        now: Timestamp,
    ) -> Result<Option<Task>, Error> {
        self.write("claim the task", |rows| {
            if by_id(rows, &task.id)?.is_none_or(|stored| stored.revision != task.revision || !stored.can_start()) {
                return Ok(None);
            }
            let run = serde_json::to_string(&TaskRun::new(due, now))?;
            rows.execute("INSERT INTO task_runs (task_id, owner, run) VALUES (?, ?, ?)", (&task.id, &owner.name, run))?;
            (task.state, task.active_run) = (TaskState::Running, Some(rows.last_insert_rowid()));
            let prune = "DELETE FROM task_runs WHERE id IN (SELECT id FROM task_runs WHERE task_id = ? ORDER BY id DESC LIMIT -1 OFFSET ?)";
            rows.execute(prune, (&task.id, RUNS_KEPT))?;
            Ok(checked_update(rows, &mut task)?.then_some(task))
        })
    }

    /// Makes the occurrence of the run `run_id` due again. `before` is the task as it was before that run began.
    ///
    /// Unless `keep_run` is set, this also deletes the run, as if it had never begun.
    pub(crate) fn give_back(&self, before: &Task, run_id: i64, keep_run: bool) -> Result<(), Error> {
        self.write("leave the task due", |rows| {
            let Some(mut task) = by_id(rows, &before.id)?.filter(|task| task.active_run == Some(run_id)) else {
                return Ok(());
            };
            // A task that was disabled meanwhile stays disabled.
            if task.state == TaskState::Running {
                task.next_run = before.next_run;
                task.state = if keep_run { task.state } else { before.state };
            }
            if !keep_run {
                rows.execute("DELETE FROM task_runs WHERE id = ?", [run_id])?;
                task.active_run = None;
            }
            checked_update(rows, &mut task).map(drop)
        })
    }

    /// Returns false if the task is gone, or the run has an outcome already.
    pub(crate) fn finish_run(
        &self,
        task_id: &str,
        run_id: i64,
        outcome: &RunOutcome,
        now: Timestamp,
    ) -> Result<bool, Error> {
        self.write("record the run", |rows| {
            let Some(mut task) = by_id(rows, task_id)?.filter(|task| task.active_run == Some(run_id)) else {
                return Ok(false);
            };
            for run in select::<TaskRun>(rows, "SELECT run FROM task_runs WHERE id = ?", [run_id])? {
                let run =
                    serde_json::to_string(&TaskRun { finished: Some(now), outcome: Some(outcome.clone()), ..run })?;
                rows.execute("UPDATE task_runs SET owner = NULL, run = ? WHERE id = ?", (run, run_id))?;
            }
            if task.state == TaskState::Running {
                task.state = if outcome.succeeded { TaskState::Idle } else { TaskState::Error };
            }
            (task.active_run, task.last_run, task.last_result) = (None, Some(now), Some(outcome.text.clone()));
            checked_update(rows, &mut task)
        })
    }
}

/// Stores `task` only if the stored task still has the same revision.
fn checked_update(rows: &Connection, task: &mut Task) -> Result<bool, StoreError> {
    task.revision += 1;
    let update =
        "UPDATE tasks SET revision = ?1, name = ?2, due_ms = ?3, task = ?4 WHERE id = ?5 AND revision = ?1 - 1";
    Ok(rows.prepare_cached(update)?.execute((
        task.revision,
        &task.spec.name,
        due_ms(task),
        serde_json::to_string(task)?,
        &task.id,
    ))? > 0)
}

/// Only a task that could start is in the index of due times.
fn due_ms(task: &Task) -> Option<i64> {
    task.next_run.filter(|_| task.can_start()).map(Timestamp::as_millisecond)
}

fn by_id(rows: &Connection, id: &str) -> Result<Option<Task>, StoreError> {
    Ok(select(rows, "SELECT task FROM tasks WHERE id = ?", [id])?.pop())
}

fn select<T: DeserializeOwned>(rows: &Connection, query: &str, params: impl Params) -> Result<Vec<T>, StoreError> {
    rows.prepare_cached(query)?
        .query_and_then(params, |row| Ok(serde_json::from_str(&row.get::<_, String>(0)?)?))?
        .collect()
}
