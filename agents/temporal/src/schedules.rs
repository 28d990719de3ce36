//! Tasks, as Temporal Schedules.

use std::time::Duration;

use hookpoint_agent::{Error, TaskSpec};
use jiff::Timestamp;
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::{Code, Request};
use temporalio_common::protos::temporal::api::common::v1::WorkflowType;
use temporalio_common::protos::temporal::api::enums::v1::ScheduleOverlapPolicy;
use temporalio_common::protos::temporal::api::schedule::v1::schedule_action::Action;
use temporalio_common::protos::temporal::api::schedule::v1::{
    Schedule, ScheduleAction, ScheduleInfo, SchedulePatch, SchedulePolicies, ScheduleState, TriggerImmediatelyRequest,
};
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflow::v1::NewWorkflowExecutionInfo;
use temporalio_common::protos::temporal::api::workflowservice::v1::{
    CreateScheduleRequest, DeleteScheduleRequest, DescribeScheduleRequest, ListSchedulesRequest, PatchScheduleRequest,
};
use tokio::time::{sleep, timeout};
use uuid::Uuid;

use crate::calendar;
use crate::formats::{self, StoredTask, WORKFLOW_TYPE};
use crate::server::Server;

const ID_PREFIX: &str = "hookpoint-";
/// The limit in bytes. Temporal refuses a payload of 2 MB, and a schedule holds its calendars as well as the task.
const LARGEST_TASK: usize = 1_000_000;
const LISTING_DELAY: Duration = Duration::from_secs(5);
const FIRST_LISTING_PAUSE: Duration = Duration::from_millis(300);
/// How often to look again for something that the server does in the background.
pub const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// A task's schedule, as it was when it was read.
pub struct Scheduled {
    pub task: StoredTask,
    pub queue: String,
    pub is_paused: bool,
    /// The prefix of this task's workflow ids. An earlier task of the same name had a different prefix.
    pub workflow_prefix: String,
    pub info: ScheduleInfo,
}

pub fn schedule_id(name: &str) -> String {
    format!("{ID_PREFIX}{name}")
}

impl Server {
    /// Stores a new task. Returns `None`, and changes nothing, if its name is taken.
    pub async fn add(&self, mut spec: TaskSpec, queue: &str, is_paused: bool) -> Result<Option<Scheduled>, Error> {
        let (id, now) = (Uuid::new_v4().to_string(), Timestamp::now());
        let workflow_prefix = format!("{}-{}", schedule_id(&spec.name), &id[..8]);
        if spec.session.is_empty() {
            spec.session = format!("task-{}-{}", spec.name, &id[..8]);
        }
        spec.fresh = true;
        calendar::round_up(&mut spec.schedule);
        let task = StoredTask { id, spec };
        let input = formats::to_payloads(&task);
        if input.payloads.iter().any(|payload| payload.data.len() > LARGEST_TASK) {
            return Err(Error::Config("a task may take up 1 MB in Temporal; shorten the prompt".to_owned()));
        }
        let workflow = NewWorkflowExecutionInfo {
            workflow_id: workflow_prefix,
            workflow_type: Some(WorkflowType { name: WORKFLOW_TYPE.to_owned() }),
            task_queue: Some(TaskQueue { name: queue.to_owned(), ..Default::default() }),
            input: Some(input),
            ..Default::default()
        };
        let schedule = Schedule {
            spec: Some(calendar::translate(&task.spec.schedule, now)?),
            action: Some(ScheduleAction { action: Some(Action::StartWorkflow(workflow)) }),
            // Run one workflow at a time, and afterwards one more for all occurrences that fell due meanwhile.
            policies: Some(SchedulePolicies {
                overlap_policy: ScheduleOverlapPolicy::BufferOne.into(),
                ..Default::default()
            }),
            state: Some(ScheduleState { paused: is_paused, ..Default::default() }),
        };
        let request = CreateScheduleRequest {
            namespace: self.namespace.clone(),
            schedule_id: schedule_id(&task.spec.name),
            schedule: Some(schedule),
            identity: self.identity(),
            request_id: task.id.clone(),
            ..Default::default()
        };
        match self.service().create_schedule(Request::new(request)).await {
            Err(status) if status.code() == Code::AlreadyExists => return Ok(None),
            answer => self.answered(answer)?,
        };
        // A schedule counts occurrences from its first step, not from its creation, and can be described only after
        // that step. If an occurrence fell in between, we trigger a run for it.
        let removed = || Error::Store(format!("the task `{}` was removed as it was added", task.spec.name));
        let scheduled = self.scheduled(&task.spec.name).await?.ok_or_else(removed)??;
        let first = task.spec.schedule.next_after(now)?.filter(|_| !is_paused);
        if first.is_some_and(|first| Some(first) <= formats::timestamp(scheduled.info.create_time)) {
            self.trigger(&task.spec.name).await?;
        }
        Ok(Some(scheduled))
    }

    /// Waits briefly for a new task to be listed, since Temporal lists a schedule a moment after storing it.
    pub async fn await_listing(&self, name: &str) {
        let listed = async {
            // A namespace may list only ten times a second, for all of its users together.
            let mut pause = FIRST_LISTING_PAUSE;
            while self.names().await.is_ok_and(|names| !names.iter().any(|listed| listed == name)) {
                sleep(pause).await;
                pause *= 2;
            }
        };
        let _ = timeout(LISTING_DELAY, listed).await;
    }

    /// The sorted names of all tasks. A task that has just been removed may still be among them.
    pub async fn names(&self) -> Result<Vec<String>, Error> {
        let (mut names, mut next_page_token) = (Vec::new(), Vec::new());
        loop {
            let request =
                ListSchedulesRequest { namespace: self.namespace.clone(), next_page_token, ..Default::default() };
            let page = self.answered(self.service().list_schedules(Request::new(request)).await)?;
            for entry in page.schedules {
                let workflow_type = entry.info.and_then(|info| info.workflow_type);
                let is_ours = workflow_type.is_some_and(|it| it.name == WORKFLOW_TYPE);
                names.extend(entry.schedule_id.strip_prefix(ID_PREFIX).filter(|_| is_ours).map(str::to_owned));
            }
            next_page_token = page.next_page_token;
            if next_page_token.is_empty() {
                names.sort();
                names.dedup();
                return Ok(names);
            }
        }
    }

    /// Finds the task called `name`. Another program's schedule gives `None`, whatever its id.
    /// The inner error means that the task exists but cannot be read.
    pub async fn scheduled(&self, name: &str) -> Result<Option<Result<Scheduled, Error>>, Error> {
        let request = DescribeScheduleRequest { namespace: self.namespace.clone(), schedule_id: schedule_id(name) };
        let Some(described) = self.found(self.service().describe_schedule(Request::new(request)).await)? else {
            return Ok(None);
        };
        let schedule = described.schedule.unwrap_or_default();
        let Some(Action::StartWorkflow(workflow)) = schedule.action.and_then(|it| it.action) else { return Ok(None) };
        if workflow.workflow_type.is_none_or(|it| it.name != WORKFLOW_TYPE) {
            return Ok(None);
        }
        let task = formats::from_payloads(workflow.input.as_ref());
        let task = task.map_err(|error| Error::Store(format!("cannot read the task `{name}`: {error}")));
        Ok(Some(task.map(|mut task: StoredTask| {
            // Requests find a task by name, so use the schedule's name. A schedule copied by hand stores another.
            task.spec.name = name.to_owned();
            Scheduled {
                task,
                queue: workflow.task_queue.unwrap_or_default().name,
                is_paused: schedule.state.unwrap_or_default().paused,
                workflow_prefix: workflow.workflow_id,
                info: described.info.unwrap_or_default(),
            }
        })))
    }

    /// Asks for a run now, unless one is going on.
    pub async fn trigger(&self, name: &str) -> Result<(), Error> {
        let now =
            TriggerImmediatelyRequest { overlap_policy: ScheduleOverlapPolicy::Skip.into(), ..Default::default() };
        self.patch(name, SchedulePatch { trigger_immediately: Some(now), ..Default::default() }).await
    }

    pub async fn patch(&self, name: &str, patch: SchedulePatch) -> Result<(), Error> {
        let request = PatchScheduleRequest {
            namespace: self.namespace.clone(),
            schedule_id: schedule_id(name),
            patch: Some(patch),
            identity: self.identity(),
            request_id: Uuid::new_v4().to_string(),
        };
        self.answered(self.service().patch_schedule(Request::new(request)).await).map(drop)
    }

    pub async fn remove(&self, name: &str) -> Result<(), Error> {
        let (namespace, schedule_id, identity) = (self.namespace.clone(), schedule_id(name), self.identity());
        let request = DeleteScheduleRequest { namespace, schedule_id, identity };
        self.found(self.service().delete_schedule(Request::new(request)).await).map(drop)
    }
}
