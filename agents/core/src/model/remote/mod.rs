//! Models behind an HTTP API. This module handles the connection, and `wire` handles the formats.

mod failure;
mod reported;

use std::error::Error;
use std::pin::pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, mem};

use async_trait::async_trait;
use futures::StreamExt;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Response, Url};
use sse_stream::SseStream;

use super::context_lengths;
use super::families::binds_thinking;
use super::providers::{Key, Target, could_be_key};
use super::wire::{Body, Draft, Origin, Request, Resend, Seal, Transcript, Wire};
use crate::config::http::{client, proxy_note, root_cause};
use crate::config::{settings, variables};
use crate::model::{Model, ModelOptions, Prompt, StreamSink};
use crate::types::{ModelError, Turn};

const LARGEST_STREAM: usize = 256 << 20;

pub(super) struct RemoteModel {
    client: Client,
    wire: &'static dyn Wire,
    name: String,
    url: Url,
    origin: Origin,
    context_length: u64,
    max_output_tokens: Option<u64>,
    supported_settings: Option<Vec<String>>,
    timeout: Option<Duration>,
    key: Option<String>,
    /// Where the key is configured, for the message that tells the user to check it.
    key_source: &'static str,
    accept_missing_finish_reason: Option<bool>,
    memory: Mutex<Memory>,
}

/// State that carries over from one request to the next.
struct Memory {
    transcript: Transcript,
    resend: Resend,
    wants_summary: bool,
}

impl RemoteModel {
    pub fn new(target: Target) -> Result<Self, String> {
        let (key, key_source) = find_key(&target)?;
        let certificates = target.certificates()?;
        let provider = target.speaker();
        let Target { name, base_url, headers: extra_headers, context_length, .. } = target;
        let resend = if binds_thinking(&name) { Resend::Unchanged(0) } else { Resend::All };

        let mut url = base_url.unwrap_or_else(|| provider.base_url.parse().expect("the providers' URLs are valid"));
        url.path_segments_mut().expect("an HTTP URL has a path").pop_if_empty().extend(provider.wire.path(&name));
        url.set_query(
            match (url.query(), provider.wire.query()) {
                (Some(given), Some(ours)) => Some(format!("{given}&{ours}")),
                (given, ours) => given.or(ours).map(str::to_owned),
            }
            .as_deref(),
        );

        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(ACCEPT, HeaderValue::from_static("text/event-stream"));
        for (header, text) in provider.wire.headers(key.as_deref()) {
            let mut value = HeaderValue::try_from(text).expect("a key's characters were checked");
            value.set_sensitive(true);
            headers.insert(header, value);
        }
        headers.extend(extra_headers);

        let what = if certificates.is_some() { "use `custom_endpoint.ca_certs_path`" } else { "set up HTTP" };
        Ok(Self {
            client: client(&url, headers, certificates).map_err(|error| format!("cannot {what}: {error}"))?,
            wire: provider.wire,
            origin: Origin::new(provider.name, &name, url.host_str().unwrap_or_default()),
            context_length: context_lengths::of(provider.name, &name, context_length),
            accept_missing_finish_reason: target.accept_missing_finish_reason,
            memory: Mutex::new(Memory { transcript: Transcript::default(), resend, wants_summary: true }),
            max_output_tokens: target.max_output_tokens,
            supported_settings: target.supported_settings,
            timeout: target.timeout,
            name,
            url,
            key,
            key_source,
        })
    }

    fn options(&self, asked: &ModelOptions) -> ModelOptions {
        let mut options = self.supported_settings.as_ref().map_or_else(|| asked.clone(), |names| asked.only(names));
        let setting = settings().max_output_tokens.map(|limit| limit.get().into());
        options.max_output_tokens = asked.max_output_tokens.or(setting).or(self.max_output_tokens);
        options
    }

    fn patience(&self) -> Patience {
        let setting = Duration::from_secs(settings().stream_timeout_seconds.get());
        match self.timeout {
            Some(wait) => Patience { wait, source: "the alias's timeout" },
            None => Patience { wait: setting, source: "the setting is stream_timeout_seconds" },
        }
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn body(&self, prompt: &Prompt) -> Body {
        let (options, origin) = (&self.options(&prompt.options), &self.origin);
        let Memory { transcript, resend, wants_summary } = &mut *self.memory();
        let request =
            Request { model: &self.name, prompt, options, origin, resend: *resend, wants_summary: *wants_summary };
        transcript.body(self.wire, &request)
    }

    /// If `error` objects to an optional part of the request, leaves that part out of later requests. Returns whether
    /// the request is worth sending again.
    fn do_without(&self, error: &ModelError, had_opaque_fields: bool) -> bool {
        let mut memory = self.memory();
        if had_opaque_fields && reported::is_about_opaque_field(error) {
            memory.resend = memory.resend.stricter();
            return true;
        }
        reported::is_about_summary(error) && mem::take(&mut memory.wants_summary)
    }

    async fn exchange(&self, body: Vec<u8>, seal: &Seal<'_>, sink: &mut dyn StreamSink) -> Result<Turn, ModelError> {
        let patience = self.patience();
        let sent = within(patience, self.client.post(self.url.clone()).body(body).send()).await;
        let response = sent
            .map_err(|silence| ModelError::Dropped { reason: silence.to_string() + &proxy_note(&self.url) })?
            .map_err(|error| self.explain_send(&error))?;
        let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let is_document =
            content_type.is_some_and(|kind| kind.starts_with("application/json") || kind.contains("html"));
        if !response.status().is_success() || is_document {
            return Err(self.explain_response(response, patience).await);
        }
        let draft = self.read_stream(response, patience, sink).await?;
        draft.finish(seal, self.accept_missing_finish_reason.unwrap_or(settings().accept_missing_finish_reason))
    }

    async fn read_stream(
        &self,
        response: Response,
        patience: Patience,
        sink: &mut dyn StreamSink,
    ) -> Result<Draft, ModelError> {
        // The timeout applies to bytes rather than events, since SSE comments keep a stream alive too.
        let chunks = futures::stream::try_unfold((response, 0), |(mut response, size)| async move {
            let Some(chunk) = within(patience, response.chunk()).await?? else { return Ok(None) };
            let size = size + chunk.len();
            if size > LARGEST_STREAM {
                return Err(Box::<dyn Error + Send + Sync>::from("it is larger than 256 MiB"));
            }
            Ok(Some((chunk, (response, size))))
        });
        let chunks = chunks.map(|chunk| chunk.map_err(|error| io::Error::other(root_cause(&*error))));
        let mut events = pin!(SseStream::from_bytes_stream(chunks));

        let mut draft = Draft::default();
        while !draft.is_over() {
            let Some(event) = events.next().await else { break };
            let Some(data) = event.map_err(failure::of_stream)?.data else { continue };
            self.wire.read_data(&data, &mut draft).map_err(|error| self.explain_stream(error))?;
            for piece in draft.take_pieces() {
                sink.send(piece).await;
            }
        }
        draft.settle();
        for piece in draft.take_pieces() {
            sink.send(piece).await;
        }
        Ok(draft)
    }
}

#[async_trait]
impl Model for RemoteModel {
    async fn respond(&self, prompt: &Prompt, sink: &mut dyn StreamSink) -> Result<Turn, ModelError> {
        // The loop ends, since each retry has fewer optional parts left to drop.
        loop {
            let Body { bytes, digest, has_opaque_fields } = self.body(prompt);
            match self.exchange(bytes, &Seal { origin: &self.origin, prompt: digest }, sink).await {
                Err(error) if self.do_without(&error, has_opaque_fields) => {}
                outcome => return outcome,
            }
        }
    }

    fn context_length(&self) -> u64 {
        self.context_length
    }
}

fn find_key(target: &Target) -> Result<(Option<String>, &'static str), String> {
    let Target { provider, name, .. } = target;
    if let Key::OfAlias(key) = &target.key {
        return Ok((key.clone(), "the alias's api_key"));
    }
    let usual = provider.key_variables[0];
    match provider.key_variables.iter().find_map(|&variable| Some((variables::read(variable)?, variable))) {
        Some((key, variable)) if could_be_key(&key) => Ok((Some(key), variable)),
        Some((_, variable)) => Err(format!("{variable} holds characters that no API key has")),
        None if target.base_url.is_none() && provider.needs_key() => {
            Err(format!("`{}/{name}` needs an API key: set {usual}", provider.name))
        }
        None => Ok((None, usual)),
    }
}

/// How long the server may be silent, and which setting controls that, for error messages.
#[derive(Clone, Copy)]
struct Patience {
    wait: Duration,
    source: &'static str,
}

async fn within<T>(Patience { wait, source }: Patience, work: impl Future<Output = T>) -> io::Result<T> {
    let silence = |_| io::Error::other(format!("nothing came for {} s ({source})", wait.as_secs_f64()));
    tokio::time::timeout(wait, work).await.map_err(silence)
}
