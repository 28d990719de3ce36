//! JSON as users write it.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;

/// The fields of an object in order, with those that repeat, of which a map would keep only one.
pub(crate) struct Entries(Vec<(String, Value)>);

impl Entries {
    /// Takes comments and trailing commas.
    pub(crate) fn parse(text: &str) -> Result<Vec<(String, Value)>, String> {
        json5::from_str(text).map(|Self(entries)| entries).map_err(|error| error.to_string())
    }
}

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
