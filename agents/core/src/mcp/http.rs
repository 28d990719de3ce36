//! A server that is reached over streamable HTTP.

use std::sync::Arc;

use reqwest::header::HeaderMap;
use reqwest::{Client, Url};
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};

use crate::config::http::{client, root_cause};

pub(super) fn transport(url: &Url, headers: &HeaderMap) -> Result<StreamableHttpClientTransport<Client>, String> {
    let client = client(url, headers.clone(), None).map_err(|cause| format!("cannot set up HTTP: {cause}"))?;

    // When a session expires, rmcp would start a new one and resend the request. Retrying is for extensions to decide.
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str()).reinit_on_expired_session(false);
    // Resuming a broken stream repeats no request. With no limit, a dead server would pass for a slow one.
    let mut resumption = ExponentialBackoff::default();
    resumption.max_times = Some(2);
    config.retry_config = Arc::new(resumption);
    Ok(StreamableHttpClientTransport::with_client(client, config))
}

/// Describes only the cause of `error`. reqwest's own message includes the address, which may hold a key.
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

/// Whether the server answered with a refusal that is not about authentication or authorisation.
pub(super) fn is_refusal(error: &DynamicTransportError) -> bool {
    match error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::Client(error)) => error.is_status(),
        Some(StreamableHttpError::AuthRequired(_) | StreamableHttpError::InsufficientScope(_)) | None => false,
        Some(_) => true,
    }
}
