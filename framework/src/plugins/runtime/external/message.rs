//! The line of JSON that a process gets for a call, and the one that it answers with.

use serde::ser::{Serialize, Serializer};
use serde_json::Value;

use super::respelt;
use crate::plugins::base::{Answer, Changes, ExtensionError, Rejection, Values};
use crate::plugins::target::Target;

#[derive(serde::Serialize)]
pub struct Request<'a, Extra> {
    point: &'a str,
    phase: String,
    args: Arguments<'a>,
    result: Option<&'a Value>,
    error: Option<&'a Value>,
    #[serde(flatten)]
    extra: Extra,
}

struct Arguments<'a>(&'a Values);

impl Serialize for Arguments<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let arguments = self.0.0.iter().filter(|(name, _)| !matches!(*name, "result" | "error"));
        serializer.collect_map(arguments.map(|(name, value)| (name, value)))
    }
}

impl<'a, Extra: Serialize> Request<'a, Extra> {
    /// `extra` has the fields that only one runtime sends.
    pub fn line(target: Target, read: &'a Values, extra: Extra) -> String {
        let (point, phase) = (target.site.key(), target.phase.to_string());
        let request =
            Self { point, phase, args: Arguments(read), result: read.get("result"), error: read.get("error"), extra };
        serde_json::to_string(&request).expect("JSON values serialise") + "\n"
    }
}

/// Parses a process's answer. Only a Python worker may answer that its extension is broken.
pub fn parse_answer(answer: &[u8], is_worker: bool) -> Answer {
    let mut changes = Changes::default();
    if answer.trim_ascii().is_empty() {
        return Ok(changes);
    }
    let nonsense = || {
        let start = String::from_utf8_lossy(&answer[..answer.len().min(80)]);
        Rejection::Broken(format!(
            r#"printed {:?}, which is none of {{"set": {{…}}}}, {{"return": …}} and {{"fail": "…"}}"#,
            start.trim()
        ))
    };
    let Ok(Value::Object(fields)) = serde_json::from_slice(answer).map(respelt) else { return Err(nonsense()) };
    for field in fields {
        match (field.0.as_str(), field.1) {
            ("set", Value::Object(arguments)) => {
                changes.arguments = arguments.into_iter().map(|(name, value)| (name.into(), value)).collect();
            }
            ("return", result) => changes.result = Some(result),
            ("fail", Value::String(message)) => return Err(Rejection::Refused(ExtensionError::new(message))),
            ("broken", Value::String(cause)) if is_worker => return Err(Rejection::Broken(cause)),
            _ => return Err(nonsense()),
        }
    }
    Ok(changes)
}
