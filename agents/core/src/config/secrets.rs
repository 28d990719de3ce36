use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use memchr::memmem;
use serde_json::Value;

use super::stand_in_keys::is_stand_in;

/// The API keys that this process knows, so that extensions can keep them out of text.
#[derive(Clone, Default)]
pub struct Secrets(Known);

#[derive(Clone, Default)]
struct Known {
    values: Arc<[String]>,
    /// Shared by all clones.
    has_masked: Arc<AtomicBool>,
}

impl Secrets {
    /// The text that replaces a key.
    #[doc(hidden)]
    pub const MASK: &str = "[masked]";

    /// Creates a set of keys. It leaves out values of fewer than 8 bytes, and well-known placeholders such as
    /// `lm-studio`.
    pub fn new(values: impl IntoIterator<Item = String>) -> Self {
        Self::default().with_only(values)
    }

    /// Returns a set that has these keys and `more`.
    #[doc(hidden)]
    pub fn and(&self, more: impl IntoIterator<Item = String>) -> Self {
        self.with_only(self.0.values.iter().cloned().chain(more))
    }

    /// Returns a set that has only `values`. Masking with it also sets this set's [`has_masked`](Self::has_masked).
    pub(crate) fn with_only(&self, values: impl IntoIterator<Item = String>) -> Self {
        let mut values = Vec::from_iter(values.into_iter().filter(|value| !is_stand_in(value)));
        // Longest first, in case one key contains another.
        values.sort_by_key(|value| Reverse(value.len()));
        Self(Known { values: values.into(), has_masked: Arc::clone(&self.0.has_masked) })
    }

    /// Whether `text` contains any of the keys.
    pub fn appear_in(&self, text: &str) -> bool {
        self.0.values.iter().any(|secret| text.contains(secret))
    }

    /// Replaces each key in `text` with `[masked]`.
    pub fn mask(&self, text: &mut String) {
        for secret in self.0.values.iter() {
            if text.contains(secret) {
                *text = text.replace(secret, Self::MASK);
                self.0.has_masked.store(true, Ordering::Relaxed);
            }
        }
    }

    /// Masks every string in `value`, the names of its fields included.
    #[doc(hidden)]
    pub fn mask_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.mask(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_json(item)),
            Value::Object(fields) => {
                for (mut name, mut field) in std::mem::take(fields) {
                    self.mask(&mut name);
                    self.mask_json(&mut field);
                    fields.insert(name, field);
                }
            }
            _ => {}
        }
    }

    /// Whether [`mask`](Self::mask) has replaced anything yet, in this set or a clone of it.
    #[doc(hidden)]
    pub fn has_masked(&self) -> bool {
        self.0.has_masked.load(Ordering::Relaxed)
    }

    /// The parts of `bytes` that [`mask`](Self::mask) would replace, in order.
    pub(crate) fn find_in(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        let mut ends_by_start = BTreeMap::new();
        for secret in self.0.values.iter() {
            for start in memmem::find_iter(bytes, secret) {
                let end = start + secret.len();
                if ends_by_start.range(..end).next_back().is_none_or(|(_, &taken_to)| taken_to <= start) {
                    ends_by_start.insert(start, end);
                }
            }
        }
        ends_by_start.into_iter().map(|(start, end)| start..end).collect()
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Secrets({})", self.0.values.len())
    }
}
