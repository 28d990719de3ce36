//! From what a server sends to what a model reads.

use rmcp::model::{CallToolResult, ContentBlock, ResourceContents, Tool};
use serde_json::{Value, json};

use crate::config::Secrets;
use crate::tool::cut::shorten;
use crate::types::ToolSpec;

const LONGEST_DESCRIPTION: usize = 8 << 10;

pub(super) fn spec(tool: Tool) -> ToolSpec {
    let mut schema = (*tool.input_schema).clone();
    // Not every provider accepts `$schema`, or an object without `properties`.
    schema.shift_remove("$schema");
    schema.entry("type").or_insert(json!("object"));
    schema.entry("properties").or_insert(json!({}));
    let description = tool.description.unwrap_or_default().into_owned();
    ToolSpec {
        name: tool.name.into_owned(),
        description: shorten(description, LONGEST_DESCRIPTION, "…", &Secrets::default()),
        parameters: Value::Object(schema),
    }
}

pub(super) fn text(result: CallToolResult) -> String {
    let has_text = result.content.iter().any(|block| matches!(block, ContentBlock::Text(_)));
    let mut parts = Vec::from_iter(result.content.into_iter().map(block));
    // Beside text, it is a second copy of that.
    parts.extend(result.structured_content.filter(|_| !has_text).map(|value| value.to_string()));
    if parts.is_empty() { "[No output.]".to_owned() } else { parts.join("\n") }
}

fn block(block: ContentBlock) -> String {
    match block {
        ContentBlock::Text(block) => block.text,
        ContentBlock::Image(image) => format!("[An image ({}), which cannot be shown.]", image.mime_type),
        ContentBlock::Audio(audio) => format!("[Audio ({}), which cannot be played.]", audio.mime_type),
        ContentBlock::ResourceLink(link) => format!("[A link to {}.]", link.uri),
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { uri, text, .. } => format!("[{uri}]\n{text}"),
            _ => "[A binary resource, which cannot be shown.]".to_owned(),
        },
        _ => "[Content of a kind that cannot be shown.]".to_owned(),
    }
}
