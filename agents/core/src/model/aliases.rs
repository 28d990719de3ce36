//! The format of `models.json`, which takes Code Puppy's entries.

use std::fmt;

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::{Map, Value};

use super::providers::{Key, Provider, Target, could_be_key, parse_url};
use super::variables;

const FORMAT_VERSION: u64 = 1;
const SECRET_WORDS: &[&str] = &["auth", "cookie", "credential", "key", "password", "secret", "token"];

pub(super) struct Alias {
    pub name: String,
    /// A fault names the field.
    pub target: Result<Target, String>,
    /// Those of a faulty entry too.
    pub secrets: Vec<String>,
}

/// Fails only if the file as a whole is unreadable.
pub(super) fn parse(text: &str) -> Result<Vec<Alias>, String> {
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let Entries(entries) = json5::from_str(text).map_err(|error| error.to_string())?;
    let mut aliases: Vec<Alias> = Vec::new();
    for (name, entry) in &entries {
        let name = name.trim();
        if name == "version" && entry.is_number() {
            if entry.as_u64() != Some(FORMAT_VERSION) {
                return Err(format!("this release reads only `version: {FORMAT_VERSION}`"));
            }
        } else if name != "$schema" {
            let mut secrets = Vec::new();
            collect_secrets("", entry, &mut secrets);
            match aliases.iter_mut().find(|alias| alias.name.eq_ignore_ascii_case(name)) {
                Some(first) => {
                    first.target = Err("it is defined twice".to_owned());
                    first.secrets.extend(secrets);
                }
                None => aliases.push(Alias { name: name.to_owned(), target: target(entry), secrets }),
            }
        }
    }
    Ok(aliases)
}

fn target(entry: &Value) -> Result<Target, String> {
    let entry = match entry {
        Value::String(model) => return Target::parse(model),
        Value::Object(fields) => Fields::new(fields, "", &["type", "name", "context_length", "custom_endpoint"])?,
        _ => return Err("it must be an object or \"PROVIDER/NAME\"".to_owned()),
    };
    let kind = entry.required("type")?.to_lowercase();
    let provider = Provider::named(&kind.trim_start_matches("custom_").replace('_', "-"));
    let mut target = Target::new(provider.map_err(|fault| entry.fault("type", &fault))?, &entry.required("name")?);
    if let Some(length) = entry.get("context_length") {
        let length = length.as_u64().or_else(|| length.as_str()?.trim().parse().ok()).filter(|&length| length > 0);
        let fault = || entry.fault("context_length", "it must be a whole number above 0");
        target.context_length = Some(length.ok_or_else(fault)?);
    }

    let none = Map::new();
    let endpoint = entry.object("custom_endpoint")?.unwrap_or(&none);
    let endpoint = Fields::new(endpoint, "custom_endpoint.", &["url", "api_key", "headers"])?;
    let url = if kind.starts_with("custom_") { Some(endpoint.required("url")?) } else { endpoint.text("url")? };
    if let Some(url) = url {
        let url = parse_url(&url).ok_or_else(|| endpoint.fault("url", "it is not an http:// or https:// address"))?;
        target.base_url = Some(if kind == "custom_anthropic" { with_version(url) } else { url });
    }
    let (key_holder, key) = match endpoint.text("api_key")? {
        Some(key) => (&endpoint, Some(key)),
        None => (&entry, entry.text("api_key")?),
    };
    if key.as_deref().is_some_and(|key| !could_be_key(key)) {
        return Err(key_holder.fault("api_key", "it holds characters that no API key has"));
    }
    // The provider's own key is not for somebody else's server.
    if key.is_some() || target.base_url.is_some() {
        target.key = Key::OfAlias(key);
    }
    target.headers = headers(endpoint.object("headers")?.unwrap_or(&none))?;
    Ok(target)
}

/// Code Puppy leaves the version to Anthropic's SDK, so its entries lack it.
fn with_version(mut url: Url) -> Url {
    url.set_path(&format!("{}/v1", url.path().trim_end_matches('/').trim_end_matches("/v1")));
    url
}

fn headers(fields: &Map<String, Value>) -> Result<HeaderMap, String> {
    let headers = Fields::new(fields, "custom_endpoint.headers.", &[])?;
    let header = |name: &String| {
        let text = headers.text(name)?.unwrap_or_default();
        let mut value = HeaderValue::try_from(text).map_err(|_| headers.fault(name, "no header can hold that text"))?;
        value.set_sensitive(true);
        Ok((HeaderName::try_from(name.trim()).map_err(|_| headers.fault(name, "no header has such a name"))?, value))
    };
    fields.keys().map(header).collect()
}

/// Goes by the names of fields and variables at any depth, so that a misplaced key is found too.
fn collect_secrets(field: &str, value: &Value, secrets: &mut Vec<String>) {
    let sounds_secret = |name: &str| SECRET_WORDS.iter().any(|word| name.to_lowercase().contains(word));
    match value {
        Value::Object(fields) => fields.iter().for_each(|(field, value)| collect_secrets(field, value, secrets)),
        Value::String(text) => {
            let expanded = variables::expand(text, |name| {
                let value = variables::read(name).unwrap_or_default();
                secrets.extend((sounds_secret(field) || sounds_secret(name)).then(|| value.clone()));
                Some(value)
            });
            if sounds_secret(field) {
                // The last word leaves out a scheme such as `Bearer`.
                secrets.extend(expanded.unwrap_or_default().split_whitespace().last().map(str::to_owned));
            }
        }
        _ => {}
    }
}

/// An object whose field names may be in any letter case.
struct Fields<'a> {
    fields: &'a Map<String, Value>,
    path: &'static str,
}

impl<'a> Fields<'a> {
    /// Other programs' fields are ignored, but not one that looks like a slip for one of `known`.
    fn new(fields: &'a Map<String, Value>, path: &'static str, known: &[&str]) -> Result<Self, String> {
        let this = Self { fields, path };
        for field in fields.keys() {
            let distance = |known: &str| strsim::osa_distance(known, &field.trim().to_lowercase());
            if let Some(meant) = known.iter().find(|known| (1..=known.len().div_ceil(6)).contains(&distance(known))) {
                return Err(this.fault(field, &format!("there is no such field; the nearest is `{meant}`")));
            }
        }
        Ok(this)
    }

    fn fault(&self, field: &str, cause: &str) -> String {
        format!("`{}{field}`: {cause}", self.path)
    }

    fn get(&self, field: &str) -> Option<&'a Value> {
        let found = self.fields.iter().find(|(name, _)| name.trim().eq_ignore_ascii_case(field.trim()));
        found.map(|(_, value)| value).filter(|value| !value.is_null())
    }

    fn object(&self, field: &str) -> Result<Option<&'a Map<String, Value>>, String> {
        self.get(field)
            .map(|value| value.as_object().ok_or_else(|| self.fault(field, "it must be an object")))
            .transpose()
    }

    /// With its variables replaced. Blank text counts as missing.
    fn text(&self, field: &str) -> Result<Option<String>, String> {
        let Some(value) = self.get(field) else { return Ok(None) };
        let text = value.as_str().ok_or_else(|| self.fault(field, "it must be text"))?;
        let text = variables::expand(text.trim(), variables::read).map_err(|cause| self.fault(field, &cause))?;
        Ok(Some(text).filter(|text| !text.is_empty()))
    }

    fn required(&self, field: &str) -> Result<String, String> {
        self.text(field)?.ok_or_else(|| self.fault(field, "it is missing"))
    }
}

/// An object's entries, repeated names included.
struct Entries(Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object with an entry for each alias")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
