//! Converts a server's tool descriptions and results into the form that a model reads.

use rmcp::model::{CallToolResult, ContentBlock, ResourceContents, Tool};
use serde_json::Value;

use super::schema;
use crate::config::Secrets;
use crate::tool::cut::shorten;
use crate::types::{Image, ToolSpec};

const LONGEST_DESCRIPTION: usize = 8 << 10;
const MOST_IMAGES: usize = 8;

pub(super) fn spec(tool: Tool) -> ToolSpec {
    let (parameters, choice) = schema::portable((*tool.input_schema).clone());
    let description =
        shorten(tool.description.unwrap_or_default().into_owned(), LONGEST_DESCRIPTION, "…", &Secrets::default());
    let description =
        choice.map_or(description.clone(), |choice| format!("{description}\n\n{choice}").trim().to_owned());
    ToolSpec { name: tool.name.into_owned(), description, parameters }
}

/// Returns a result as text, and adds the images that a model can accept to `images`.
pub(super) fn text(result: CallToolResult, images: &mut Vec<Image>) -> String {
    let mut parts =
        Vec::from_iter(result.content.into_iter().map(|part| block(part, images)).filter(|part| !part.is_empty()));
    let structured = result.structured_content.filter(|value| !is_told_by(value, &parts));
    parts.extend(structured.map(|value| value.to_string()));
    if parts.is_empty() { "[No output.]".to_owned() } else { parts.join("\n") }
}

/// Whether the text is a copy of the structured content, and not a summary of it.
fn is_told_by(value: &Value, parts: &[String]) -> bool {
    let tells = |value: &Value, part: &String| {
        value == part || serde_json::from_str::<Value>(part).is_ok_and(|it| it == *value)
    };
    let is_copied = |value: &Value| match value {
        _ if parts.iter().any(|part| tells(value, part)) => true,
        Value::Array(items) => {
            !items.is_empty()
                && items.len() == parts.len()
                && items.iter().zip(parts).all(|(item, part)| tells(item, part))
        }
        _ => false,
    };
    // MCP SDKs wrap a value that is not an object in an object with a single key.
    is_copied(value) || value.as_object().is_some_and(|fields| fields.len() == 1 && fields.values().all(is_copied))
}

fn block(block: ContentBlock, images: &mut Vec<Image>) -> String {
    match block {
        ContentBlock::Text(block) => block.text,
        ContentBlock::Image(image) => match Image::from_base64(&image.data) {
            Ok(image) if images.len() < MOST_IMAGES => format!("[An image ({}).]", images.push_mut(image).media_type),
            Ok(_) => format!("[An image, which is left out, as there are over {MOST_IMAGES}.]"),
            Err(cause) => format!("[An image ({}), which cannot be shown: {cause}.]", image.mime_type),
        },
        ContentBlock::Audio(audio) => format!("[Audio ({}), which cannot be played.]", audio.mime_type),
        ContentBlock::ResourceLink(link) => {
            let about = link.description.map(|description| format!(": {description}")).unwrap_or_default();
            format!("[A link to {} ({}{about}).]", link.uri, link.name)
        }
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { uri, text, .. } => format!("[{uri}]\n{text}"),
            _ => "[A binary resource, which cannot be shown.]".to_owned(),
        },
        _ => "[Content of a kind that cannot be shown.]".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn structured_content_is_added_unless_the_text_is_a_copy_of_it() {
        for (texts, structured, read) in [
            (vec!["2 items"], json!({ "items": [1, 2] }), "2 items\n{\"items\":[1,2]}"),
            (vec![""], json!({ "n": 1 }), "{\"n\":1}"),
            (vec!["{ \"b\": 2, \"a\": 1 }"], json!({ "a": 1, "b": 2 }), "{ \"b\": 2, \"a\": 1 }"),
            (vec!["hello"], json!({ "result": "hello" }), "hello"),
            (vec!["1", "a"], json!({ "result": [1, "a"] }), "1\na"),
        ] {
            let content = Vec::from_iter(texts.iter().map(|text| json!({ "type": "text", "text": text })));
            let result = json!({ "content": content, "structuredContent": structured });
            assert_eq!(text(serde_json::from_value(result).unwrap(), &mut Vec::new()), read);
        }
    }
}
