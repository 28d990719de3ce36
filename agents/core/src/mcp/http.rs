//! A server that is reached over streamable HTTP.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Client, Url, redirect};
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};

use crate::settings;

pub(super) fn transport(url: &Url, headers: &HeaderMap) -> Result<StreamableHttpClientTransport<Client>, String> {
    // This fails only if the program has chosen a provider already, which serves as well.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds quickly")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut client = Client::builder()
        .user_agent(concat!("hookpoint/", env!("CARGO_PKG_VERSION")))
        .default_headers(headers.clone())
        // A redirect would carry the headers to any other host.
        .redirect(redirect::Policy::none())
        .connect_timeout(Duration::from_secs(settings().connect_timeout_seconds.get()));
    if url.scheme() == "http" {
        // Loading the system's certificates is slow, and fails on a system that has none.
        client = client.tls_certs_only([]);
    }
    let client = client.build().map_err(|error| format!("cannot set up HTTP: {}", root_cause(&error)))?;

    // In a new session rmcp would send the request again, which is for extensions to decide.
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str()).reinit_on_expired_session(false);
    // Resuming a broken stream repeats no request. With no limit, a dead server would pass for a slow one.
    let mut resumption = ExponentialBackoff::default();
    resumption.max_times = Some(2);
    config.retry_config = Arc::new(resumption);
    Ok(StreamableHttpClientTransport::with_client(client, config))
}

/// The cause alone. reqwest's own message has the address, which may hold a key.
pub(super) fn describe(error: DynamicTransportError) -> String {
    match error.error.downcast::<StreamableHttpError<reqwest::Error>>().map(|error| *error) {
        Ok(StreamableHttpError::Client(error)) => root_cause(&error.without_url()),
        Ok(StreamableHttpError::AuthRequired(_) | StreamableHttpError::InsufficientScope(_)) => {
            "it refused access; put a valid token in its `headers`".to_owned()
        }
        Ok(error) => error.to_string(),
        Err(error) => error.to_string(),
    }
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
