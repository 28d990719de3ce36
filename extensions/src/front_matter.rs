//! Markdown files that begin with YAML between two `---` lines.

use std::collections::BTreeMap;
use std::path::Path;

use hookpoint_agent::ToolContext;
use serde_norway::Value;

/// The cost of parsing YAML grows with the square of its nesting.
const LARGEST_FRONT: usize = 16 << 10;

pub struct Document {
    /// By their names in lower case.
    fields: BTreeMap<String, Value>,
    pub body: String,
}

impl Document {
    /// A fault names the file.
    pub fn read(context: &ToolContext, path: &Path) -> Result<Self, String> {
        let text = context.read_config(path).map_err(|error| error.to_string())?.unwrap_or_default();
        Self::parse(&text).map_err(|fault| format!("{}: its front matter: {fault}", path.display()))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let (mut fences, mut offset) = (Vec::new(), 0);
        for line in text.split_inclusive('\n') {
            match (line.trim_end(), fences.len()) {
                ("---", _) => fences.push(offset..offset + line.len()),
                ("", _) | (_, 1) => {}
                _ => break,
            }
            offset += line.len();
            if fences.len() == 2 {
                break;
            }
        }
        let (front, body) = match &fences[..] {
            [] => ("", text),
            // With all before it, so that the parser's line numbers are the file's.
            [_, closing] => (&text[..closing.start], &text[closing.end..]),
            _ => return Err("no `---` line closes it".to_owned()),
        };
        if front.len() > LARGEST_FRONT {
            return Err("it is larger than 16 KiB".to_owned());
        }
        let given: Option<serde_norway::Mapping> =
            serde_norway::from_str(front).map_err(|error| explain(front).unwrap_or_else(|| error.to_string()))?;
        let mut fields = BTreeMap::new();
        for (field, value) in given.into_iter().flatten() {
            let Some(field) = field.as_str() else { continue };
            if fields.insert(field.to_lowercase(), value).is_some() {
                return Err(format!("`{field}` is given twice"));
            }
        }
        Ok(Self { fields, body: body.trim().to_owned() })
    }

    /// A field as one line, if it is text and not blank.
    pub fn line(&self, field: &str) -> Option<String> {
        let words = Vec::from_iter(self.fields.get(field)?.as_str()?.split_whitespace());
        (!words.is_empty()).then(|| words.join(" "))
    }
}

/// Names a mistake that the eye does not see. The parser would blame a later line for it.
fn explain(front: &str) -> Option<String> {
    (1..).zip(front.lines()).find_map(|(number, line)| {
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let cause = if field.contains('\u{a0}') || value.starts_with('\u{a0}') {
            "it has a no-break space (U+00A0); type a plain space instead"
        } else if value.trim().starts_with(['"', '\'']) && value.trim().ends_with(['”', '’']) {
            "it ends in a curly quote; type a straight one instead"
        } else {
            return None;
        };
        Some(format!("line {number}: {cause}"))
    })
}
