//! One server's entry in `mcp_servers.json`.

use std::collections::BTreeMap;
use std::time::Duration;

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use super::file::plain;
use crate::config::json::Node;
use crate::config::{expand_home, variables};
use crate::types::slip_for;

const FIELDS: &[&str] = &[
    "type",
    "command",
    "args",
    "env",
    "cwd",
    "url",
    "headers",
    "enabled",
    "disabled",
    "timeout",
    "read_timeout",
    "auth",
];
/// Fields that other programs write, and that change nothing.
const LABELS: &[&str] = &["id", "name", "description"];
const SECRET_WORDS: &[&str] = &["auth", "cookie", "credential", "key", "pass", "secret", "token"];
const LONGEST_TIMEOUT: f64 = 3600.0;
const LEGACY: &str = "the legacy SSE transport is not supported. Most servers offer streamable HTTP too, \
                      often at /mcp: give that `url`, with \"type\": \"http\"";

#[derive(Clone, PartialEq)]
pub(super) struct Entry {
    pub name: String,
    pub is_enabled: bool,
    /// A fault names the field.
    pub launch: Result<Launch, String>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Launch {
    pub transport: Transport,
    pub start_timeout: Option<Duration>,
    pub call_timeout: Option<Duration>,
    pub hidden: Hidden,
}

#[derive(Clone, PartialEq)]
pub(super) enum Transport {
    Stdio(Program),
    Http { url: Url, headers: HeaderMap },
    Browser,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Program {
    pub command: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub cwd: Option<String>,
}

/// What of an entry is masked.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Hidden {
    /// Whatever could be a secret.
    pub in_logs: Vec<String>,
    /// Only what is named like one, since a model needs to read paths and the like.
    pub in_output: Vec<String>,
}

impl Entry {
    pub fn read(name: &str, entry: Node, warnings: &mut Vec<String>) -> Self {
        let mut is_enabled = true;
        let given = entry.into_fields();
        let fields = match &given {
            _ if name.is_empty() || name.contains(char::is_control) => Err("it needs a name of one line".to_owned()),
            Some(fields) => Fields::new(fields),
            None => Err("it must be an object with a `command` or a `url`".to_owned()),
        };
        let launch = fields.and_then(|fields| {
            is_enabled = fields.flag("enabled")? != Some(false) && fields.flag("disabled")? != Some(true);
            if is_enabled && !fields.ignored.is_empty() {
                warnings.push(format!("server `{name}`: ignored `{}`", fields.ignored.join("`, `")));
            }
            fields.launch()
        });
        Self { name: name.to_owned(), is_enabled, launch }
    }
}

fn fault(field: &str, cause: &str) -> String {
    format!("`{field}`: {cause}")
}

/// No shell runs the program, so nothing else would expand a `~`. The rest stays as it is written.
fn with_home(text: &str) -> String {
    match text.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => format!("{}{rest}", expand_home("~").display()),
        _ => text.to_owned(),
    }
}

fn sounds_secret(name: &str) -> bool {
    SECRET_WORDS.iter().any(|word| name.to_lowercase().contains(word))
}

struct Fields<'a> {
    known: BTreeMap<&'static str, &'a Value>,
    ignored: Vec<&'a str>,
    hidden: Hidden,
}

impl<'a> Fields<'a> {
    /// Other programs' fields are ignored, but not one that looks like a slip for one of ours.
    fn new(fields: &'a [(String, Value)]) -> Result<Self, String> {
        let mut this = Self { known: BTreeMap::new(), ignored: Vec::new(), hidden: Hidden::default() };
        for (field, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
            let written = plain(field);
            let named = |name: &str| FIELDS.iter().copied().find(|known| plain(known) == name);
            if let Some(known) = named(&written) {
                if this.known.insert(known, value).is_some() {
                    return Err(fault(field, "it is set twice"));
                }
            } else if let Some(meant) =
                slip_for(&written, FIELDS.iter().map(|known| plain(known))).and_then(|it| named(&it))
            {
                return Err(fault(field, &format!("there is no such field; the nearest is `{meant}`")));
            } else if !LABELS.contains(&&*written) {
                this.ignored.push(field);
            }
        }
        Ok(this)
    }

    fn launch(mut self) -> Result<Launch, String> {
        if self.known.contains_key("auth") {
            return Err(fault("auth", "OAuth is not supported; put a token in `headers`"));
        }
        let kind = self.text("type")?;
        let transport = match (kind.as_deref().map(plain).as_deref(), self.text("command")?, self.text("url")?) {
            (Some("sse"), ..) => return Err(fault("type", LEGACY)),
            (None, None, Some(url)) if url.trim_end_matches('/').ends_with("/sse") => return Err(fault("url", LEGACY)),
            (Some("stdio"), Some(command), _) | (None, Some(command), None) => self.stdio(command)?,
            (Some("http" | "streamablehttp"), _, Some(url)) | (None, None, Some(url)) => self.http(&url)?,
            (Some("stdio"), None, _) => return Err(fault("command", "it is missing")),
            (Some("http" | "streamablehttp"), _, None) => return Err(fault("url", "it is missing")),
            (Some(_), ..) => return Err(fault("type", "it must be `stdio` or `http`")),
            (None, None, None) => return Err("it needs a `command` or a `url`".to_owned()),
            (None, Some(_), Some(_)) => return Err(fault("type", "it must choose between `command` and `url`")),
        };
        let (start_timeout, call_timeout) = (self.seconds("timeout")?, self.seconds("read_timeout")?);
        Ok(Launch { transport, start_timeout, call_timeout, hidden: self.hidden })
    }

    fn stdio(&mut self, command: String) -> Result<Transport, String> {
        let args = match self.known.get("args").copied() {
            None => Ok(Vec::new()),
            Some(Value::Array(args)) => args.iter().map(|arg| self.scalar("args", arg)).collect(),
            Some(Value::String(args)) if !args.contains(['"', '\'']) => {
                args.split_whitespace().map(|arg| self.expand("args", arg)).collect()
            }
            Some(_) => Err(fault("args", "it must be a list")),
        }?;
        let env = self.table("env")?;
        if let Some((name, _)) = env.iter().find(|(name, _)| name.is_empty() || name.contains(['=', '\0'])) {
            return Err(fault(&format!("env.{name}"), "no variable has such a name"));
        }
        let args = args.iter().map(|arg| match arg.split_once('=') {
            Some((option, value)) if option.starts_with('-') => format!("{option}={}", with_home(value)),
            _ => with_home(arg),
        });
        let env = env.into_iter().map(|(name, value)| (name, with_home(&value))).collect();
        let cwd = self.text("cwd")?;
        Ok(Transport::Stdio(Program { command: with_home(&command), args: args.collect(), env, cwd }))
    }

    fn http(&mut self, url: &str) -> Result<Transport, String> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| fault("url", "it is not an http:// or https:// address"))?;
        let in_query = url.query_pairs().map(|(_, value)| value.into_owned());
        self.hidden.in_logs.extend(in_query.chain(url.password().map(str::to_owned)));
        let header = |(name, text): (String, String)| {
            let field = format!("headers.{name}");
            let mut value =
                HeaderValue::try_from(text.trim()).map_err(|_| fault(&field, "no header can hold that text"))?;
            value.set_sensitive(true);
            Ok((HeaderName::try_from(name).map_err(|_| fault(&field, "no header has such a name"))?, value))
        };
        let headers = self.table("headers")?.into_iter().map(header).collect::<Result<_, String>>()?;
        Ok(Transport::Http { url, headers })
    }

    fn table(&mut self, field: &str) -> Result<Vec<(String, String)>, String> {
        let Some(table) = self.known.get(field).copied() else { return Ok(Vec::new()) };
        let table = table.as_object().ok_or_else(|| fault(field, "it must be an object"))?;
        let row = |(name, value): (&String, &Value)| {
            let text = self.scalar(&format!("{field}.{name}"), value)?;
            // By word, since a server may print a token without its `Bearer`, and a log has single lines.
            let words = || text.split_whitespace().map(str::to_owned);
            self.hidden.in_logs.extend(words());
            self.hidden.in_output.extend(words().filter(|_| sounds_secret(name)));
            Ok((name.trim().to_owned(), text))
        };
        table.iter().map(row).collect()
    }

    fn flag(&self, field: &str) -> Result<Option<bool>, String> {
        let read = |value: &Value| value.as_bool().or_else(|| plain(value.as_str()?).parse().ok());
        self.known
            .get(field)
            .map(|value| read(value).ok_or_else(|| fault(field, "it must be true or false")))
            .transpose()
    }

    fn seconds(&self, field: &str) -> Result<Option<Duration>, String> {
        let Some(value) = self.known.get(field) else { return Ok(None) };
        match value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()) {
            Some(seconds) if seconds > 0.0 && seconds <= LONGEST_TIMEOUT => Ok(Some(Duration::from_secs_f64(seconds))),
            _ => Err(fault(field, &format!("it must be a number of seconds, above 0 and at most {LONGEST_TIMEOUT}"))),
        }
    }

    /// Blank text counts as missing.
    fn text(&mut self, field: &str) -> Result<Option<String>, String> {
        let Some(value) = self.known.get(field).copied() else { return Ok(None) };
        let text = value.as_str().ok_or_else(|| fault(field, "it must be text"))?;
        Ok(Some(self.expand(field, text.trim())?).filter(|text| !text.is_empty()))
    }

    /// Text, or what is often left without quotes. A fraction is not, since `3.10` would become `3.1`.
    fn scalar(&mut self, field: &str, value: &Value) -> Result<String, String> {
        match value {
            Value::String(text) => self.expand(field, text),
            _ if value.is_boolean() || value.is_i64() => Ok(value.to_string()),
            _ => Err(fault(field, "it must be text, in quotes")),
        }
    }

    fn expand(&mut self, field: &str, text: &str) -> Result<String, String> {
        if text.contains('\0') {
            return Err(fault(field, "it holds a NUL character"));
        }
        let has_operator = |rest: &str| rest.split_once('}').is_some_and(|(inner, _)| inner.contains(':'));
        if text.replace("$$", "").split("${").skip(1).any(has_operator) {
            return Err(fault(field, "only a variable's name can stand in `${…}`; write `$$` for a plain `$`"));
        }
        let value_of = |name: &str| {
            let value = variables::read(name)?;
            if sounds_secret(name) {
                self.hidden.in_logs.push(value.clone());
                self.hidden.in_output.push(value.clone());
            }
            Some(value)
        };
        variables::expand(text, value_of).map_err(|cause| fault(field, &cause))
    }
}
