//! From `PROVIDER/NAME` to a model.

use std::env::{self, VarError};
use std::sync::Arc;

use genai::adapter::AdapterKind;
use reqwest::Url;

use super::remote::RemoteModel;
use crate::{Error, Model};

pub(super) struct Provider {
    pub name: &'static str,
    pub adapter: AdapterKind,
    pub base_url: &'static str,
    pub key_variable: &'static str,
}

pub(super) const PROVIDERS: &[Provider] = &[Provider {
    name: "openai",
    adapter: AdapterKind::OpenAI,
    base_url: "https://api.openai.com/v1",
    key_variable: "OPENAI_API_KEY",
}];

/// Returns the model called `PROVIDER/NAME`. Nothing is sent until it is asked to respond.
///
/// `base_url` replaces the provider's own address, and ends in the API's version (`…/v1`). The
/// key comes from the provider's usual environment variable, and is optional with a `base_url`.
pub fn connect(model: &str, base_url: Option<&str>) -> Result<Arc<dyn Model>, Error> {
    let (provider, name) = parse_model(model)?;
    let url = parse_base_url(base_url.unwrap_or(provider.base_url))?;
    let key = read_key(provider.key_variable)?;
    if key.is_none() && base_url.is_none() {
        let variable = provider.key_variable;
        return Err(Error::Config(format!("`{model}` needs an API key: set {variable}")));
    }
    Ok(Arc::new(RemoteModel::new(provider, name, url, key)?))
}

fn parse_model(model: &str) -> Result<(&'static Provider, &str), Error> {
    let parts = model.split_once('/').filter(|(_, name)| !name.is_empty());
    let (provider, name) = parts
        .ok_or_else(|| Error::Config(format!("`{model}` names no model: write PROVIDER/NAME, as in openai/gpt-5")))?;
    let provider = PROVIDERS.iter().find(|known| known.name == provider).ok_or_else(|| {
        let known = Vec::from_iter(PROVIDERS.iter().map(|known| known.name)).join(", ");
        Error::Config(format!("unknown provider `{provider}`; the providers are: {known}"))
    })?;
    Ok((provider, name))
}

fn parse_base_url(text: &str) -> Result<Url, Error> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url =
        url.ok_or_else(|| Error::Config(format!("the base URL `{text}` is not an http:// or https:// address")))?;
    // Without a final slash, joining a path onto it would replace the version.
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    Ok(url)
}

fn read_key(variable: &str) -> Result<Option<String>, Error> {
    match env::var(variable).as_deref().map(str::trim) {
        Err(VarError::NotPresent) | Ok("") => Ok(None),
        Ok(key) if key.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(Some(key.to_owned())),
        _ => Err(Error::Config(format!("{variable} holds characters that no API key has"))),
    }
}
