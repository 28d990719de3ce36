//! The providers, and where a model is to be found.

use std::path::PathBuf;
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Certificate, Url};

use super::families::needs_responses;
use super::wire::{Anthropic, Chat, Gemini, Responses, Wire};
use crate::config::read_text;

pub(super) struct Provider {
    pub name: &'static str,
    pub wire: &'static dyn Wire,
    pub base_url: &'static str,
    /// The environment variables that may hold the API key. The first one that is set is used.
    pub key_variables: &'static [&'static str],
}

pub(super) const PROVIDERS: &[Provider] = &[
    Provider {
        name: "openai",
        wire: &Chat::OpenAi,
        base_url: "https://api.openai.com/v1",
        key_variables: &["OPENAI_API_KEY"],
    },
    Provider {
        name: "openai-responses",
        wire: &Responses,
        base_url: "https://api.openai.com/v1",
        key_variables: &["OPENAI_API_KEY"],
    },
    Provider {
        name: "anthropic",
        wire: &Anthropic,
        base_url: "https://api.anthropic.com/v1",
        key_variables: &["ANTHROPIC_API_KEY"],
    },
    Provider {
        name: "gemini",
        wire: &Gemini,
        base_url: "https://generativelanguage.googleapis.com/v1beta",
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    },
    Provider {
        name: "mistral",
        wire: &Chat::Mistral,
        base_url: "https://api.mistral.ai/v1",
        key_variables: &["MISTRAL_API_KEY"],
    },
    Provider {
        name: "ollama",
        wire: &Chat::Ollama,
        base_url: "http://127.0.0.1:11434/v1",
        key_variables: &["OLLAMA_API_KEY"],
    },
    Provider {
        name: "openrouter",
        wire: &Chat::OpenRouter,
        base_url: "https://openrouter.ai/api/v1",
        key_variables: &["OPENROUTER_API_KEY"],
    },
    Provider {
        name: "cerebras",
        wire: &Chat::OpenAi,
        base_url: "https://api.cerebras.ai/v1",
        key_variables: &["CEREBRAS_API_KEY"],
    },
    Provider {
        name: "zai-api",
        wire: &Chat::Zai,
        base_url: "https://api.z.ai/api/paas/v4",
        key_variables: &["ZAI_API_KEY"],
    },
    Provider {
        name: "zai-coding",
        wire: &Chat::Zai,
        base_url: "https://api.z.ai/api/coding/paas/v4",
        key_variables: &["ZAI_API_KEY"],
    },
];

impl Provider {
    pub fn named(name: &str) -> Result<&'static Self, String> {
        PROVIDERS.iter().find(|known| known.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let known = Vec::from_iter(PROVIDERS.iter().map(|known| known.name)).join(", ");
            format!("unknown provider `{name}`; the providers are: {known}")
        })
    }

    pub fn responses() -> &'static Self {
        Self::named("openai-responses").expect("it is listed")
    }

    /// Finds a provider with its own dialect of Chat Completions. `is_meant` is tried on each one's vendor names and
    /// domains.
    pub fn with_dialect_of(is_meant: impl Fn(&str) -> bool) -> Option<&'static Self> {
        const DIALECTS: [(&str, &[&str]); 3] = [
            ("mistral", &["mistral", "mistral.ai"]),
            ("openrouter", &["openrouter", "openrouter.ai"]),
            ("zai-api", &["zai", "zhipuai", "z.ai", "bigmodel.cn"]),
        ];
        let (name, _) = DIALECTS.iter().find(|(_, marks)| marks.iter().any(|mark| is_meant(mark)))?;
        Self::named(name).ok()
    }

    /// Whether the provider's default server needs a key. A server on the user's machine does not.
    pub fn needs_key(&self) -> bool {
        self.base_url.starts_with("https:")
    }
}

/// A model as the user described it. A field that is `None` is left to the provider.
#[derive(Clone)]
pub(super) struct Target {
    pub provider: &'static Provider,
    /// The provider whose dialect of Chat Completions the server speaks, if an alias of the type `openai` names one.
    pub dialect: Option<&'static Provider>,
    pub name: String,
    pub base_url: Option<Url>,
    pub key: Key,
    pub headers: HeaderMap,
    pub context_length: Option<u64>,
    pub max_output_tokens: Option<u64>,
    /// If set, the model is sent only these options.
    pub supported_settings: Option<Vec<String>>,
    /// Overrides the setting `stream_timeout_seconds`.
    pub timeout: Option<Duration>,
    pub ca_certs_path: Option<PathBuf>,
    /// Overrides the setting of the same name.
    pub accept_missing_finish_reason: Option<bool>,
}

#[derive(Clone)]
pub(super) enum Key {
    /// The key in the provider's environment variable.
    Usual,
    /// The alias's own key. With `None`, the provider's variable is still not used.
    OfAlias(Option<String>),
}

impl Target {
    pub fn new(provider: &'static Provider, name: &str) -> Self {
        let (name, headers) = (name.to_owned(), HeaderMap::new());
        Self {
            provider,
            dialect: None,
            name,
            base_url: None,
            key: Key::Usual,
            headers,
            context_length: None,
            max_output_tokens: None,
            supported_settings: None,
            timeout: None,
            ca_certs_path: None,
            accept_missing_finish_reason: None,
        }
    }

    /// Returns the provider whose wire format to use. It can differ from `provider`, because `openai` also stands for
    /// the many servers that only resemble OpenAI's.
    pub fn speaker(&self) -> &'static Provider {
        let host = self.base_url.as_ref().map_or(Some("api.openai.com"), Url::host_str).unwrap_or_default();
        let is_under = |domain: &str| domain.contains('.') && format!(".{host}").ends_with(&format!(".{domain}"));
        match self.provider.name {
            "openai" if host == "api.openai.com" && needs_responses(&self.name) => Provider::responses(),
            "openai" => Provider::with_dialect_of(is_under).or(self.dialect).unwrap_or(self.provider),
            _ => self.provider,
        }
    }

    /// Reads the certificate authorities to trust in place of the system's, if the alias names any.
    pub fn certificates(&self) -> Result<Option<Vec<Certificate>>, String> {
        let Some(path) = &self.ca_certs_path else { return Ok(None) };
        let fault = |cause: &str| format!("`custom_endpoint.ca_certs_path`: {cause}");
        let text = read_text(path).map_err(|error| fault(&error.to_string()))?;
        let text = text.ok_or_else(|| fault(&format!("there is no file {}", path.display())))?;
        let certificates = Certificate::from_pem_bundle(text.as_bytes()).ok().filter(|list| !list.is_empty());
        certificates.map(Some).ok_or_else(|| fault(&format!("{} holds no certificate in PEM", path.display())))
    }

    /// Parses `PROVIDER/NAME`.
    pub fn parse(model: &str) -> Result<Self, String> {
        let parts = model.split_once('/').filter(|(_, name)| !name.trim().is_empty());
        let (provider, name) =
            parts.ok_or_else(|| format!("`{model}` names no model: write PROVIDER/NAME, as in openai/gpt-5"))?;
        Ok(Self::new(Provider::named(provider.trim())?, name.trim()))
    }
}

pub(super) fn parse_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

pub(super) fn could_be_key(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_graphic())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_format_follows_the_server_and_the_model() {
        for (model, host, speaker) in [
            ("gpt-5", None, "openai"),
            ("gpt-5-codex", None, "openai-responses"),
            ("o3-pro", None, "openai-responses"),
            ("gpt-daybreak-blue-latest", None, "openai-responses"),
            ("gpt-5.6-sol", Some("api.openai.com"), "openai-responses"),
            ("gpt-5.6-sol", Some("127.0.0.1"), "openai"),
            ("m", Some("codestral.mistral.ai"), "mistral"),
            ("m", Some("openrouter.ai"), "openrouter"),
            ("m", Some("api.z.ai"), "zai-api"),
            ("m", Some("xyz.ai"), "openai"),
        ] {
            let base_url = host.and_then(|host| parse_url(&format!("https://{host}/v1")));
            let target = Target { base_url, ..Target::parse(&format!("openai/{model}")).unwrap() };
            assert_eq!(target.speaker().name, speaker, "{model} at {host:?}");
        }
    }
}
