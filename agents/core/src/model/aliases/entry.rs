//! One entry of `models.json`.

use std::path::Path;

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Map, Value};

use super::fields::Fields;
use crate::config::expand_home;
use crate::model::families::{is_openai_reasoner, needs_responses};
use crate::model::providers::{Key, PROVIDERS, Provider, Target, could_be_key, parse_url};

const FIELDS: &[&str] = &[
    "accept_missing_finish_reason",
    "api_key",
    "api_version",
    "azure_endpoint",
    "context_length",
    "custom_endpoint",
    "max_output_tokens",
    "name",
    "rotate_every",
    "supported_settings",
    "timeout",
    "type",
];
const ENDPOINT_FIELDS: &[&str] = &["api_key", "ca_certs_path", "headers", "timeout", "url"];
const LONGEST_ROUND: usize = 100;

pub(in crate::model) enum Entry {
    Model(Box<Target>),
    RoundRobin { aliases: Vec<String>, rotate_every: u64 },
}

impl Entry {
    /// A relative path in the entry starts in `folder`.
    pub(super) fn read(entry: &Value, folder: &Path) -> Result<Self, String> {
        let entry = match entry {
            Value::String(model) => return Ok(Self::Model(Target::parse(model)?.into())),
            Value::Object(fields) => Fields::new(fields, "", FIELDS)?,
            _ => return Err("it must be an object or \"PROVIDER/NAME\"".to_owned()),
        };
        match &*entry.required("type")?.to_lowercase().replace('-', "_") {
            "round_robin" => {
                let aliases = entry.names("models")?.filter(|aliases| (1..=LONGEST_ROUND).contains(&aliases.len()));
                let fault = || entry.fault("models", &format!("it must list from 1 to {LONGEST_ROUND} aliases"));
                let (aliases, rotate_every) = (aliases.ok_or_else(fault)?, entry.count("rotate_every")?.unwrap_or(1));
                Ok(Self::RoundRobin { aliases, rotate_every })
            }
            kind => Ok(Self::Model(target(&entry, kind, folder)?.into())),
        }
    }
}

fn target(entry: &Fields<'_>, kind: &str, folder: &Path) -> Result<Target, String> {
    let is_azure = kind == "azure_openai";
    let provider = if is_azure { "openai".to_owned() } else { kind.trim_start_matches("custom_").replace('_', "-") };
    let provider = Provider::named(&provider).map_err(|_| {
        let known = Vec::from_iter(PROVIDERS.iter().map(|known| known.name.replace('-', "_"))).join(", ");
        let others = "any of them after custom_, azure_openai and round_robin";
        entry.fault("type", &format!("`{kind}` is not supported; the types are {known}, {others}"))
    })?;
    let mut target = Target::new(provider, &entry.required("name")?);
    target.context_length = entry.count("context_length")?;
    target.max_output_tokens = entry.count("max_output_tokens")?;
    target.accept_missing_finish_reason = entry.flag("accept_missing_finish_reason")?;
    // Code Puppy gives most vendors the type `custom_openai`, and names the vendor in `provider`, as in
    // `zai-coding-plan`.
    let maker = entry.get("provider").and_then(Value::as_str).unwrap_or_default().trim().to_lowercase();
    target.dialect = Provider::with_dialect_of(|name| maker.split(['-', '_']).next() == Some(name));
    target.supported_settings = entry.names("supported_settings")?;
    // Code Puppy sends `reasoning_effort` to OpenAI's reasoning models whether or not it is listed.
    if let Some(supported) = target.supported_settings.as_mut().filter(|_| is_openai_reasoner(&target.name)) {
        supported.push("reasoning_effort".to_owned());
    }

    let none = Map::new();
    let endpoint = Fields::new(entry.object("custom_endpoint")?.unwrap_or(&none), "custom_endpoint.", ENDPOINT_FIELDS)?;
    target.timeout = entry.seconds("timeout")?.or(endpoint.seconds("timeout")?);
    target.headers = headers(endpoint.object("headers")?.unwrap_or(&none))?;
    target.ca_certs_path = match endpoint.get("ca_certs_path") {
        Some(Value::Bool(false)) => {
            return Err(endpoint.fault("ca_certs_path", "certificates are always checked: name a PEM file"));
        }
        Some(Value::Bool(true)) => None,
        _ => endpoint.text("ca_certs_path")?.map(|path| folder.join(expand_home(path))),
    };
    // Code Puppy asks for Claude's long context in this way.
    if provider.name == "anthropic" && target.context_length >= Some(1_000_000) {
        target.headers.entry("anthropic-beta").or_insert(HeaderValue::from_static("context-1m-2025-08-07"));
    }
    if is_azure {
        return on_azure(target, entry);
    }

    if kind.starts_with("custom_") || endpoint.text("url")?.is_some() {
        let url = url(&endpoint, "url")?;
        target.base_url = Some(if kind == "custom_anthropic" { with_version(url) } else { url });
    }
    let key = key(if endpoint.text("api_key")?.is_some() { &endpoint } else { entry })?;
    // Never send the provider's usual key to a custom server.
    if key.is_some() || target.base_url.is_some() {
        target.key = Key::OfAlias(key);
    }
    Ok(target)
}

/// Azure has an address for each deployment, and its own header for the key.
fn on_azure(mut target: Target, entry: &Fields<'_>) -> Result<Target, String> {
    let mut url = url(entry, "azure_endpoint")?;
    // The Responses API has one address for all deployments, and takes no `api-version`.
    let path: &[&str] = if needs_responses(&target.name) {
        target.provider = Provider::responses();
        &["openai", "v1"]
    } else {
        url.query_pairs_mut().append_pair("api-version", &entry.required("api_version")?);
        &["openai", "deployments", &target.name]
    };
    url.path_segments_mut().expect("an HTTP URL has a path").pop_if_empty().extend(path);
    let key = key(entry)?.ok_or_else(|| entry.fault("api_key", "it is missing"))?;
    let mut key = HeaderValue::try_from(key).expect("a key's characters were checked");
    key.set_sensitive(true);
    target.headers.insert("api-key", key);
    Ok(Target { base_url: Some(url), key: Key::OfAlias(None), ..target })
}

fn url(fields: &Fields<'_>, field: &str) -> Result<Url, String> {
    parse_url(&fields.required(field)?).ok_or_else(|| fields.fault(field, "it is not an http:// or https:// address"))
}

fn key(fields: &Fields<'_>) -> Result<Option<String>, String> {
    match fields.text("api_key")? {
        Some(key) if !could_be_key(&key) => Err(fields.fault("api_key", "it holds characters that no API key has")),
        key => Ok(key),
    }
}

/// Makes the path end in `/v1`. Code Puppy leaves that to Anthropic's SDK, so its entries lack it.
fn with_version(mut url: Url) -> Url {
    url.set_path(&format!("{}/v1", url.path().trim_end_matches('/').trim_end_matches("/v1")));
    url
}

fn headers(fields: &Map<String, Value>) -> Result<HeaderMap, String> {
    let headers = Fields::new(fields, "custom_endpoint.headers.", &[])?;
    let header = |name: &String| {
        let text = headers.text(name)?.unwrap_or_default();
        let mut value =
            HeaderValue::try_from(text).map_err(|_| headers.fault(name, "it may hold only printable ASCII"))?;
        value.set_sensitive(true);
        Ok((HeaderName::try_from(name.trim()).map_err(|_| headers.fault(name, "no header has such a name"))?, value))
    };
    fields.keys().map(header).collect()
}
