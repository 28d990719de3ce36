//! Clears a task's error state once the user has continued the task's session and got an answer.

use hookpoint_agent::{Agent, Error, ItemKind, Session, Task, TaskState};
use jiff::Timestamp;

#[hookpoint::extension]
fn reconcile_task(this: &Agent, result: &Result<String, Error>) {
    // A failure to update the task must not discard the answer.
    if this.depth() == 0
        && let Ok(answer) = result
        && let Err(error) = reconcile(this.session(), answer)
    {
        this.log_item(ItemKind::Notice, error.to_string());
    }
}

fn reconcile(session: &Session, answer: &str) -> Result<(), Error> {
    let Some(store) = session.store() else { return Ok(()) };
    let id = session.state(Task::SESSION_KEY)?.unwrap_or_else(|| session.id().to_owned());
    let is_ours = |task: &Task| task.state == TaskState::Error && session.name() == Some(&task.spec.session);
    let Some(mut task) = store.task(&id)?.filter(is_ours) else { return Ok(()) };

    (task.state, task.last_run, task.last_result) = (TaskState::Idle, Some(Timestamp::now()), Some(answer.to_owned()));
    store.update_task(&task).map(drop)
}
