//! Reaching the Temporal server, and saying in one line why that failed.

use std::iter::successors;
use std::time::Duration;

use hookpoint_agent::Error;
use hookpoint_agent::Proxy;
use temporalio_client::envconfig::{ClientConfigProfile, LoadClientConfigProfileOptions};
use temporalio_client::errors::ClientConnectError;
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::{Code, Request, Response, Status};
use temporalio_client::{Client, ClientOptions, Connection, ConnectionOptions, HttpConnectProxyOptions};
use temporalio_common::envconfig::load_client_config_profile;
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeNamespaceRequest;
use tokio::time::timeout;

use crate::args::CommonArgs;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const NO_CODEC: &str = "a codec is set, and tasks would be stored without it; to accept that, unset \
    TEMPORAL_CODEC_ENDPOINT, or choose a profile that has no codec with TEMPORAL_PROFILE";
const HOST_IS_VERIFIED: &str =
    " (the host is verified although that is turned off; TEMPORAL_TLS_SERVER_NAME sets the name to expect)";

/// Where the server is and how to sign in, from the flags and from Temporal's variables and file.
pub struct Profile(ClientConfigProfile);

impl Profile {
    pub fn load(args: &CommonArgs) -> Result<Self, Error> {
        let mut profile =
            load_client_config_profile(LoadClientConfigProfileOptions::default(), None).map_err(bad_settings)?;
        profile.address = args.address.clone().or(profile.address);
        profile.namespace = args.namespace.clone().or(profile.namespace);
        Ok(Self(profile))
    }

    /// The API key, and the `authorization` header that some proxies take instead.
    pub fn credentials(&self) -> impl Iterator<Item = String> {
        let header = self.0.grpc_meta.get("authorization").and_then(|value| value.split_whitespace().last());
        self.0.api_key.as_deref().into_iter().chain(header).map(str::to_owned)
    }

    pub async fn connect(&self) -> Result<Server, Error> {
        // The SDK would ignore the codec, and store in the clear what the user expects to be encrypted.
        if self.0.codec.as_ref().is_some_and(|codec| codec.endpoint.as_ref().is_some_and(|it| !it.is_empty())) {
            return Err(bad_settings(NO_CODEC));
        }
        let mut options = ConnectionOptions::try_from(self.0.clone()).map_err(bad_settings)?;
        let (host, port) = (options.target.host_str(), options.target.port_or_known_default());
        let address = format!("{}:{}", host.unwrap_or_default(), port.unwrap_or_default());
        let mut hints = String::new();
        if let Some(tunnel) = Proxy::for_address(&address).map_err(bad_settings)? {
            hints += &format!(" (through the proxy {}; NO_PROXY can exempt a host)", tunnel.address);
            let mut proxy = HttpConnectProxyOptions::new(tunnel.address).build();
            proxy.basic_auth = tunnel.credentials;
            options.http_connect_proxy = Some(proxy);
            // The proxy looks the host up, and the SDK refuses to do that as well.
            options.dns_load_balancing = None;
        }
        if self.0.tls.as_ref().is_some_and(|tls| tls.disable_host_verification) {
            hints += HOST_IS_VERIFIED;
        }
        let connection = match timeout(CONNECT_TIMEOUT, Connection::connect(options)).await {
            Ok(Ok(connection)) => connection,
            Ok(Err(ClientConnectError::SystemInfoCallError(status))) => return Err(failure(&address, &status)),
            Ok(Err(error)) => return Err(unreachable(&address, &format!("{}{hints}", root_cause(&error)))),
            Err(_) => return Err(unreachable(&address, &format!("it does not answer{hints}"))),
        };
        let namespace = self.0.namespace.clone().unwrap_or_else(|| "default".to_owned());
        let client = Client::new(connection, ClientOptions::new(namespace.clone()).build()).map_err(bad_settings)?;
        let server = Server { client, address, namespace };
        server.check().await?;
        Ok(server)
    }
}

#[derive(Clone)]
pub struct Server {
    pub client: Client,
    pub address: String,
    pub namespace: String,
}

impl Server {
    pub fn service(&self) -> impl WorkflowService + use<> {
        self.client.clone()
    }

    /// This process, as `PID@HOST`.
    pub fn identity(&self) -> String {
        format!("{}@{}", std::process::id(), gethostname::gethostname().display())
    }

    /// Checks that the server answers and has the namespace.
    /// After this check, "not found" can only mean a task or a run.
    pub async fn check(&self) -> Result<(), Error> {
        let request = DescribeNamespaceRequest { namespace: self.namespace.clone(), ..Default::default() };
        let answer = timeout(CONNECT_TIMEOUT, self.service().describe_namespace(Request::new(request))).await;
        let answer = answer.map_err(|_| unreachable(&self.address, "it does not answer"))?;
        let missing = || Error::Config(format!("Temporal at {} has no namespace `{}`", self.address, self.namespace));
        self.found(answer)?.map(drop).ok_or_else(missing)
    }

    /// Returns the body of a response, or converts its error status.
    pub fn answered<T>(&self, answer: Result<Response<T>, Status>) -> Result<T, Error> {
        answer.map(Response::into_inner).map_err(|status| failure(&self.address, &status))
    }

    /// Returns the body of a response, or `None` if the requested item does not exist.
    pub fn found<T>(&self, answer: Result<Response<T>, Status>) -> Result<Option<T>, Error> {
        match answer {
            Err(status) if status.code() == Code::NotFound => Ok(None),
            answer => self.answered(answer).map(Some),
        }
    }
}

fn failure(address: &str, status: &Status) -> Error {
    let cause = std::error::Error::source(status).map_or_else(|| status.message().to_owned(), root_cause);
    match status.code() {
        Code::Unavailable | Code::DeadlineExceeded | Code::Cancelled | Code::Unknown => unreachable(address, &cause),
        Code::Unauthenticated | Code::PermissionDenied => Error::Store(format!(
            "Temporal at {address} denies access: {cause}; check TEMPORAL_API_KEY and the namespace"
        )),
        _ => Error::Store(format!("Temporal at {address} refused the request: {cause}")),
    }
}

fn unreachable(address: &str, cause: &str) -> Error {
    Error::Store(format!("cannot reach Temporal at {address}: {cause}"))
}

fn bad_settings(error: impl std::fmt::Display) -> Error {
    Error::Config(format!("Temporal's connection settings: {error}"))
}

/// The innermost error's message, which says what happened. The SDK's own messages list every layer of the transport.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
