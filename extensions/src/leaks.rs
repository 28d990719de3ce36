//! Finding tool calls that a model wrote into its text.

use hookpoint_agent::Toolbox;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use serde::Deserialize;
use serde_json::{Map, Value};

/// The markup that chat templates put around a tool call.
const MARKUP: &[&str] = &["<tool_call", "</tool_call>", "[TOOL_CALLS]", "<function="];

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenCall {
    pub name: String,
    pub arguments: Map<String, Value>,
}

/// Parses `text` as exactly one tool call, with nothing before or after it.
pub fn whole_call(text: &str) -> Option<WrittenCall> {
    let text = text.trim();
    let json = text.strip_prefix("<tool_call>").and_then(|rest| rest.strip_suffix("</tool_call>")).unwrap_or(text);
    // The check for `{` is needed because serde also deserializes a struct from an array.
    serde_json::from_str(json).ok().filter(|_| json.trim_start().starts_with('{'))
}

/// Whether `text` has any part of a call outside its code spans and fences.
pub fn has_leak(text: &str, tools: &Toolbox) -> bool {
    let prose = without_code(text);
    let compact = prose.replace(char::is_whitespace, "");
    let names_a_tool =
        |key: &str| tools.specs().any(|tool| compact.contains(&format!(r#"{key}"name":"{}""#, tool.name)));
    let has_arguments = compact.contains(r#""arguments":"#);
    // Arguments may hold backticks, so the text of a call is not always Markdown.
    let is_unfinished = text.trim_start().starts_with('{') && serde_json::from_str::<Value>(text).is_err();

    MARKUP.iter().any(|markup| prose.contains(markup))
        || whole_call(text).is_some()
        || (has_arguments && names_a_tool(""))
        || (is_unfinished && names_a_tool("{"))
}

fn without_code(markdown: &str) -> String {
    let (mut prose, mut done) = (String::new(), 0);
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        if matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))))
            && range.start >= done
        {
            prose.push_str(&markdown[done..range.start]);
            // A placeholder keeps the text on both sides of the code from joining up.
            prose.push('`');
            done = range.end;
        }
    }
    prose + &markdown[done..]
}
