//! Estimating tokens from sizes in bytes, where no provider has counted them.

use serde_json::Value;

use super::{Image, Message, ToolSpec, Turn};

/// Low for prose and about right for code, so that an estimate errs towards reaching a limit early.
pub const BYTES_PER_TOKEN: usize = 3;
/// Some providers count about this much for an image of any size.
const FEWEST_TOKENS_PER_IMAGE: usize = 1_500;
/// Anthropic counts by area, and scales a larger image down to this.
const MOST_TOKENS_PER_IMAGE: usize = 4_784;
const PIXELS_PER_TOKEN: usize = 750;

/// The bytes that `message` takes up in a request. An image counts as text of as many tokens.
pub fn of_message(message: &Message) -> usize {
    message.images().iter().map(of_image).sum::<usize>() + of_text(message)
}

/// The bytes of `message` without its images.
pub fn of_text(message: &Message) -> usize {
    match message {
        Message::User { text, .. } | Message::Note { text, .. } | Message::Warning { text, .. } => text.len(),
        Message::Assistant(turn) => of_turn(turn),
        Message::Tool(result) => result.text.len(),
        Message::Rejected(_) => 0,
    }
}

/// The bytes of a tool's description.
pub fn of_tool(tool: &ToolSpec) -> usize {
    tool.name.len() + tool.description.len() + of_json(&tool.parameters)
}

pub(crate) fn of_turn(turn: &Turn) -> usize {
    let calls: usize = turn.calls.iter().map(|call| call.name.len() + of_json(&call.arguments)).sum();
    // Reasoning that is sent back to the provider is in the opaque fields, which may hold the only copy.
    turn.text.len() + calls + turn.reasoning.len().max(turn.opaque.iter().map(of_json).sum())
}

fn of_image(image: &Image) -> usize {
    let tokens = image.pixels().map_or(MOST_TOKENS_PER_IMAGE, |pixels| pixels / PIXELS_PER_TOKEN);
    tokens.clamp(FEWEST_TOKENS_PER_IMAGE, MOST_TOKENS_PER_IMAGE) * BYTES_PER_TOKEN
}

fn of_json(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(of_json).sum(),
        Value::Object(fields) => fields.iter().map(|(name, value)| name.len() + of_json(value)).sum(),
        _ => 4,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_counts_by_its_area_within_the_providers_bounds() {
        for (width, height, tokens) in [(10_u32, 10_u32, 1_500), (1_500, 1_000, 2_000), (2_880, 1_800, 4_784)] {
            let front = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
            let png = [&front[..], &width.to_be_bytes(), &height.to_be_bytes(), &[0; 2_000]].concat();
            assert_eq!(of_image(&Image::new(&png).unwrap()), tokens * BYTES_PER_TOKEN);
        }
    }
}
