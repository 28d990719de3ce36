//! One session with a server, from the handshake to its end.

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientInitializeError, RunningService};
use rmcp::{Peer, RoleClient, ServiceExt};
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::entry::{Launch, Transport};
use super::log::Log;
use super::stdio::Process;
use super::{McpError, browser, http};
use crate::config::settings;
use crate::tool::ToolContext;

/// How long a server gets to hear that the session is over.
const FAREWELL: Duration = Duration::from_secs(1);

/// Dropping it ends the session and the process, in the background.
pub(super) struct Connection {
    pub peer: Peer<RoleClient>,
    /// Each tool call that is under way holds a clone.
    pub calls: Arc<()>,
    service: Mutex<RunningService<RoleClient, ClientConfig>>,
    process: Option<Process>,
}

impl Connection {
    /// An error has only the cause.
    pub async fn open(launch: &Launch, context: &ToolContext, log: &Log) -> Result<Self, McpError> {
        let us = Implementation::new("hookpoint", env!("CARGO_PKG_VERSION"));
        let client = ClientConfig::new(ClientCapabilities::default(), us)
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
        let usual = Duration::from_secs(settings().mcp_start_timeout_seconds.get().into());
        let deadline = launch.start_timeout.unwrap_or(usual);

        let (program, scratch) = match &launch.transport {
            Transport::Http { url, headers } => {
                let transport = http::transport(url, headers).map_err(McpError::Unavailable)?;
                return Self::finish(timeout(deadline, client.serve(transport)).await.ok(), deadline, None).await;
            }
            Transport::Stdio(program) => (program.clone(), None),
            Transport::Browser => {
                browser::program().map(|(program, folder)| (program, Some(folder))).map_err(McpError::Unavailable)?
            }
        };
        let (process, pipes) = Process::spawn(&program, scratch, context, log).map_err(McpError::Unavailable)?;
        Self::finish(timeout(deadline, client.serve(pipes)).await.ok(), deadline, Some(process)).await
    }

    async fn finish(
        handshake: Option<Result<RunningService<RoleClient, ClientConfig>, ClientInitializeError>>,
        deadline: Duration,
        process: Option<Process>,
    ) -> Result<Self, McpError> {
        let error = match handshake {
            Some(Ok(service)) => {
                let peer = service.peer().clone();
                return Ok(Self { peer, calls: Arc::default(), service: Mutex::new(service), process });
            }
            Some(Err(error)) => Some(error),
            None => None,
        };
        let ending = match process {
            Some(process) => Some(process.end().await),
            None => None,
        };
        use ClientInitializeError::{ConnectionClosed, TransportError};
        Err(match (error, ending) {
            (None, _) => McpError::TimedOut(format!(
                "no answer came in {} s (its entry's `timeout` can allow more)",
                deadline.as_secs_f64()
            )),
            (Some(ConnectionClosed(_) | TransportError { .. }), Some(ending)) => McpError::Unavailable(ending),
            (Some(TransportError { error, .. }), None) => McpError::Unavailable(http::describe(error)),
            (Some(error), _) => McpError::Unavailable(error.to_string()),
        })
    }

    pub fn is_busy(&self) -> bool {
        Arc::strong_count(&self.calls) > 1
    }

    /// How it ended, if it has.
    pub fn ending(&self) -> Option<String> {
        match &self.process {
            Some(process) => process.ending(),
            None => self.peer.is_transport_closed().then(|| "the connection closed".to_owned()),
        }
    }

    /// Says how the process ended, if there is one.
    pub async fn end(&self) -> Option<String> {
        let _ = timeout(FAREWELL, async { self.service.lock().await.close().await }).await;
        Some(self.process.as_ref()?.end().await)
    }
}
