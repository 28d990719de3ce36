//! Finding a task's runs among Temporal's workflows, and ending them.

use futures::{StreamExt, TryStreamExt, future, stream};
use hookpoint_agent::{Error, TaskRun};
use hookpoint_cli::task::ShownRun;
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::Request;
use temporalio_common::protos::temporal::api::common::v1::WorkflowExecution;
use temporalio_common::protos::temporal::api::enums::v1::PendingActivityState;
use temporalio_common::protos::temporal::api::history::v1::HistoryEvent;
use temporalio_common::protos::temporal::api::workflowservice::v1::{
    DescribeWorkflowExecutionRequest, GetWorkflowExecutionHistoryRequest, ListWorkflowExecutionsRequest,
    RequestCancelWorkflowExecutionRequest, TerminateWorkflowExecutionRequest,
};
use uuid::Uuid;

use crate::formats;
use crate::history::{self, Progress, WITHDRAWN};
use crate::schedules::{Scheduled, schedule_id};
use crate::server::Server;

/// The most runs to list, which is as many as the embedded scheduler keeps.
pub const MOST_RUNS: usize = 1_000;
/// How many requests one command may have in flight.
pub const CONCURRENT_REQUESTS: usize = 8;

impl Server {
    /// The task's runs, latest first, up to and including the latest one that has ended.
    pub async fn latest_runs(&self, scheduled: &Scheduled) -> Result<Vec<TaskRun>, Error> {
        let mut runs = Vec::<TaskRun>::new();
        for workflow in recent_workflows(scheduled) {
            runs.extend(self.run_of(&workflow).await?.map(|shown| shown.run));
            if runs.last().is_some_and(|run| run.outcome.is_some()) {
                break;
            }
        }
        Ok(runs)
    }

    /// Up to `limit` of the task's runs, latest first.
    pub async fn runs(&self, scheduled: &Scheduled, limit: usize) -> Result<Vec<ShownRun>, Error> {
        // The schedule's record of its last ten workflows is up to date.
        // Older ones come from the list of workflows, which lags a little.
        let recent = Vec::from_iter(recent_workflows(scheduled));
        let mut runs = self.runs_of(&recent, limit).await?;
        let mut has_more = usize::try_from(scheduled.info.action_count).is_ok_and(|count| count > recent.len());
        let mut page_token = Vec::new();
        // A skipped workflow is no run, so one page may not be enough.
        while has_more && runs.len() < limit {
            let (mut listed, next_page_token) = self.listed_workflows(scheduled, page_token).await?;
            listed.retain(|workflow| !recent.contains(workflow));
            let older = self.runs_of(&listed, limit - runs.len()).await?;
            runs.extend(older);
            has_more = !next_page_token.is_empty();
            page_token = next_page_token;
        }
        runs.sort_by_key(|shown| std::cmp::Reverse(shown.run.started));
        Ok(runs)
    }

    /// The first `limit` runs among `workflows`.
    async fn runs_of(&self, workflows: &[WorkflowExecution], limit: usize) -> Result<Vec<ShownRun>, Error> {
        let runs = stream::iter(workflows).map(|workflow| self.run_of(workflow)).buffered(CONCURRENT_REQUESTS);
        runs.try_filter_map(future::ok).take(limit).try_collect().await
    }

    /// One page of the task's workflows, and the token of the next page, which is empty after the last.
    async fn listed_workflows(
        &self,
        scheduled: &Scheduled,
        next_page_token: Vec<u8>,
    ) -> Result<(Vec<WorkflowExecution>, Vec<u8>), Error> {
        // The name goes into a query. Checking it ensures that it has no quote or backslash.
        scheduled.task.spec.check()?;
        let request = ListWorkflowExecutionsRequest {
            namespace: self.namespace.clone(),
            page_size: MOST_RUNS as i32,
            next_page_token,
            query: format!("TemporalScheduledById = '{}'", schedule_id(&scheduled.task.spec.name)),
        };
        let page = self.answered(self.service().list_workflow_executions(Request::new(request)).await)?;
        let workflows = page.executions.into_iter().filter_map(|listed| listed.execution);
        let ours = workflows.filter(|workflow| workflow.workflow_id.starts_with(&scheduled.workflow_prefix));
        Ok((ours.collect(), page.next_page_token))
    }

    /// The run that a workflow stands for. `None` if it ran nothing, or Temporal no longer keeps it.
    pub async fn run_of(&self, workflow: &WorkflowExecution) -> Result<Option<ShownRun>, Error> {
        // Fetch the progress first, so that an activity which ends between the two requests is found in the history.
        let progress = self.progress(workflow).await?;
        Ok(history::run_in(self.history(workflow).await?, progress))
    }

    /// The worker that has the workflow's activity now, with what its heartbeat says.
    async fn progress(&self, workflow: &WorkflowExecution) -> Result<Option<Progress>, Error> {
        let (namespace, execution) = (self.namespace.clone(), Some(workflow.clone()));
        let request = DescribeWorkflowExecutionRequest { namespace, execution };
        let described = self.found(self.service().describe_workflow_execution(Request::new(request)).await)?;
        let mut activities = described.unwrap_or_default().pending_activities.into_iter();
        let taken = activities.find(|activity| activity.state() != PendingActivityState::Scheduled);
        Ok(taken.map(|activity| Progress {
            start: formats::from_payloads(activity.heartbeat_details.as_ref()).ok(),
            worker: activity.last_worker_identity,
        }))
    }

    async fn history(&self, workflow: &WorkflowExecution) -> Result<Vec<HistoryEvent>, Error> {
        let (mut events, mut next_page_token) = (Vec::new(), Vec::new());
        loop {
            let request = GetWorkflowExecutionHistoryRequest {
                namespace: self.namespace.clone(),
                execution: Some(workflow.clone()),
                next_page_token,
                skip_archival: true,
                ..Default::default()
            };
            let page = self.found(self.service().get_workflow_execution_history(Request::new(request)).await)?;
            let page = page.unwrap_or_default();
            events.extend(page.history.unwrap_or_default().events);
            next_page_token = page.next_page_token;
            if next_page_token.is_empty() {
                return Ok(events);
            }
        }
    }

    /// Ends a workflow if no worker has taken it yet, and returns whether it did.
    pub async fn withdraw(&self, workflow: &WorkflowExecution) -> Result<bool, Error> {
        let shown = self.run_of(workflow).await?;
        if shown.is_none_or(|shown| shown.worker.is_some() || shown.run.outcome.is_some()) {
            return Ok(false);
        }
        let request = TerminateWorkflowExecutionRequest {
            namespace: self.namespace.clone(),
            workflow_execution: Some(workflow.clone()),
            reason: WITHDRAWN.to_owned(),
            identity: self.identity(),
            ..Default::default()
        };
        self.found(self.service().terminate_workflow_execution(Request::new(request)).await).map(|it| it.is_some())
    }

    pub async fn cancel(&self, workflow: &WorkflowExecution) -> Result<(), Error> {
        let request = RequestCancelWorkflowExecutionRequest {
            namespace: self.namespace.clone(),
            workflow_execution: Some(workflow.clone()),
            identity: self.identity(),
            request_id: Uuid::new_v4().to_string(),
            ..Default::default()
        };
        self.found(self.service().request_cancel_workflow_execution(Request::new(request)).await).map(drop)
    }
}

fn recent_workflows(scheduled: &Scheduled) -> impl Iterator<Item = WorkflowExecution> {
    scheduled.info.recent_actions.iter().rev().filter_map(|action| action.start_workflow_result.clone())
}
