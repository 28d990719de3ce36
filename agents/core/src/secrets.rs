use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;

/// Shorter values are stand-ins such as `none` or `ollama`, and hiding them would garble text.
const SHORTEST: usize = 8;

/// The API keys that this process knows, so that extensions can keep them out of text.
#[derive(Clone, Default)]
pub struct Secrets(Arc<[String]>);

impl Secrets {
    /// Leaves out values of fewer than 8 bytes.
    pub fn new(values: impl IntoIterator<Item = String>) -> Self {
        let mut values = Vec::from_iter(values.into_iter().filter(|value| value.len() >= SHORTEST));
        // Longest first, in case one holds another.
        values.sort_by_key(|value| Reverse(value.len()));
        Self(values.into())
    }

    /// Whether `text` holds any of them.
    pub fn appear_in(&self, text: &str) -> bool {
        self.0.iter().any(|secret| text.contains(secret))
    }

    /// Replaces each of them in `text` with `[masked]`.
    pub fn mask(&self, text: &mut String) {
        for secret in self.0.iter() {
            if text.contains(secret) {
                *text = text.replace(secret, "[masked]");
            }
        }
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Secrets({})", self.0.len())
    }
}
