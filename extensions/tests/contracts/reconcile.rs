use hookpoint_agent::{ModelError, Schedule, Store, Task, TaskSpec, TaskState};
use jiff::Timestamp;
use tempfile::TempDir;

use crate::support::{Reply, Rig, says};

/// A planned task in error, and an agent in the session `s` that it was given.
struct Case {
    rig: Rig,
    store: Store,
    _folder: TempDir,
}

impl Case {
    async fn new(stores_id: bool, replies: impl IntoIterator<Item = Reply>) -> Self {
        let (rig, folder) = (Rig::new(replies), TempDir::new().unwrap());
        let store = Store::open(folder.path()).unwrap();
        let mut session = store.session("s", folder.path()).unwrap();
        if !stores_id {
            // Saves the session, so that the task takes its id.
            session.set_state("other", &0).unwrap();
        }
        let mut spec = TaskSpec::default();
        (spec.name, spec.prompt, spec.session) = ("t".into(), "go".into(), "s".into());
        spec.schedule = Schedule::parse(
            None,
            &["2001-01-01T00:00Z".into(), "2999-01-01T00:00Z".into()],
            None,
            Timestamp::UNIX_EPOCH,
        )
        .unwrap();
        let task = store.add_task(spec, Timestamp::UNIX_EPOCH).unwrap();
        assert_eq!(task.id != session.id(), stores_id);
        if stores_id {
            session.set_state(Task::SESSION_KEY, &task.id).unwrap();
        }
        *rig.context.agent().await.session_mut() = session;

        let case = Self { rig, store, _folder: folder };
        case.change(|task| task.state = TaskState::Error);
        case
    }

    fn task(&self) -> Task {
        self.store.task_named("t").unwrap().unwrap()
    }

    fn change(&self, change: fn(&mut Task)) {
        let mut task = self.task();
        change(&mut task);
        assert!(self.store.update_task(&task).unwrap());
    }
}

#[tokio::test]
async fn a_success_clears_the_error_once_by_stored_or_by_equal_id_and_leaves_the_planned_times() {
    for stores_id in [true, false] {
        let case = Case::new(stores_id, [says("fixed"), says("again")]).await;
        let before = case.task();
        case.rig.ask().await.unwrap();

        let after = case.task();
        assert_eq!(
            (after.state, after.last_result.as_deref(), after.last_run.is_some()),
            (TaskState::Idle, Some("fixed"), true)
        );
        assert_eq!((&after.spec, after.next_run), (&before.spec, before.next_run));

        case.rig.ask().await.unwrap();
        assert_eq!(case.task(), after, "a second success changes nothing");
    }
}

#[tokio::test]
async fn disabled_reassigned_and_running_tasks_stay_as_they_are() {
    let changes: [fn(&mut Task); 3] =
        [Task::disable, |task| task.spec.session = "another".into(), |task| task.state = TaskState::Running];
    for change in changes {
        let case = Case::new(true, [says("fixed")]).await;
        case.change(change);
        let before = case.task();
        case.rig.ask().await.unwrap();
        assert_eq!(case.task(), before);
    }
}

#[tokio::test]
async fn a_removed_task_stays_removed() {
    let case = Case::new(true, [says("fixed")]).await;
    case.store.remove_task("t").unwrap();
    assert_eq!((case.rig.ask().await.unwrap(), case.store.tasks().unwrap()), ("fixed".into(), vec![]));
}

#[tokio::test]
async fn a_failed_continuation_changes_nothing() {
    let case = Case::new(true, [Reply::Fail("", ModelError::Protocol { reason: "no".into() })]).await;
    let before = case.task();
    case.rig.ask().await.unwrap_err();
    assert_eq!(case.task(), before);
}
