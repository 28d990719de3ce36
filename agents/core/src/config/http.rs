//! HTTP as both models and MCP servers need it.

use std::error::Error;
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Certificate, Client, Url, redirect};

use super::settings;

/// A client for `url`. With `certificates`, it trusts those in place of the system's.
pub(crate) fn client(url: &Url, headers: HeaderMap, certificates: Option<Vec<Certificate>>) -> Result<Client, String> {
    // This fails only if the program has chosen a provider already, which serves as well.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds quickly")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut client = Client::builder()
        .user_agent(concat!("hookpoint/", env!("CARGO_PKG_VERSION")))
        .default_headers(headers)
        // A redirect would carry a key in a header such as `x-api-key` to any other host.
        .redirect(redirect::Policy::none())
        .connect_timeout(Duration::from_secs(settings().connect_timeout_seconds.get()));
    if let Some(certificates) = certificates {
        client = client.tls_certs_only(certificates);
    } else if url.scheme() == "http" {
        // Loading the system's certificates is slow, and fails on a system that has none.
        client = client.tls_certs_only([]);
    }
    client.build().map_err(|error| root_cause(&error))
}

pub(crate) fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
