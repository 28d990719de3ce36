//! Heartbeats. They tell the server that a run's worker is alive, and tell the worker whether the run is still wanted.

use std::time::Duration;

use hookpoint_agent::Error;
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::Request;
use temporalio_common::protos::temporal::api::workflowservice::v1::RecordActivityTaskHeartbeatRequest;
use temporalio_sdk::activities::ActivityContext;
use tokio::time::{Instant, sleep_until, timeout_at};

use crate::formats::{self, Start};
use crate::history::WORKER_LOST;
use crate::server::Server;

fn interval(timeout: Duration) -> Duration {
    timeout / 6
}

/// Sends heartbeats and confirms that they arrive, which the SDK's own heartbeat does not. A worker that is cut off can
/// thus end its run by the time the server gives the run up and starts the next one elsewhere.
pub struct Heartbeat<'a> {
    server: &'a Server,
    context: &'a ActivityContext,
    start: &'a Start,
    timeout: Duration,
    /// When the last confirmed heartbeat was sent.
    confirmed: Instant,
}

impl<'a> Heartbeat<'a> {
    pub fn new(server: &'a Server, context: &'a ActivityContext, start: &'a Start, timeout: Duration) -> Self {
        Self { server, context, start, timeout, confirmed: Instant::now() }
    }

    /// Retries until one heartbeat is confirmed. An error says why the run must stop.
    pub async fn beat(&mut self) -> Result<(), String> {
        let deadline = self.confirmed + self.timeout;
        while Instant::now() < deadline {
            let sent = Instant::now();
            let request = RecordActivityTaskHeartbeatRequest {
                namespace: self.server.namespace.clone(),
                task_token: self.context.info().task_token.clone(),
                details: Some(formats::to_payloads(self.start)),
                identity: self.server.identity(),
                ..Default::default()
            };
            let (mut service, next) = (self.server.service(), deadline.min(sent + interval(self.timeout)));
            let answer = timeout_at(deadline, service.record_activity_task_heartbeat(Request::new(request))).await;
            match answer.map(|answer| self.server.found(answer)) {
                Ok(Ok(Some(answer))) if answer.cancel_requested => return Err(Error::Cancelled.to_string()),
                Ok(Ok(Some(_))) => {
                    self.confirmed = sent;
                    return Ok(());
                }
                Ok(Ok(None)) => return Err("Temporal has ended its workflow".to_owned()),
                Ok(Err(_)) | Err(_) => sleep_until(next).await,
            }
        }
        Err(WORKER_LOST.to_owned())
    }

    /// Sends heartbeats until the run must end, and returns the reason.
    pub async fn keep_up(&mut self) -> String {
        loop {
            sleep_until(self.confirmed + interval(self.timeout)).await;
            // The SDK gives up on an activity that sends it no heartbeats.
            // It forwards only a few of them to the server.
            let _ = self.context.record_heartbeat(formats::to_json(self.start)).await;
            if let Err(reason) = self.beat().await {
                return reason;
            }
        }
    }
}
