//! JSON5 as values, where the parser alone would turn `NaN` into null and nest without end.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Number, Value};

use crate::syntax;

const DEEPEST: u8 = 32;

/// An object's entries, repeated names included.
pub(crate) struct Entries(Vec<(String, Value)>);

impl Entries {
    pub(crate) fn parse(text: &str) -> Result<Vec<(String, Value)>, String> {
        json5::from_str(text).map(|Self(entries)| entries).map_err(|error| {
            // JSON5 allows every kind of space, so none of them is to blame.
            let text = &text.replace(|c: char| c.is_whitespace() && !c.is_ascii(), " ");
            let line = error.position().map(|position| position.line + 1);
            let explained = line.and_then(|line| Some(format!("line {line}: {}", syntax::explain(text, line)?)));
            explained.unwrap_or_else(|| error.to_string())
        })
    }
}

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self, A::Error> {
        AtDepth(0).entries(map).map(Self)
    }
}

#[derive(Clone, Copy)]
struct AtDepth(u8);

impl AtDepth {
    fn inside<E: Error>(self) -> Result<Self, E> {
        let fault = || E::custom(format!("it is nested more than {DEEPEST} deep"));
        (self.0 < DEEPEST).then(|| Self(self.0 + 1)).ok_or_else(fault)
    }

    fn entries<'de, A: MapAccess<'de>>(self, mut map: A) -> Result<Vec<(String, Value)>, A::Error> {
        let (inside, mut entries) = (self.inside()?, Vec::new());
        while let Some(name) = map.next_key()? {
            entries.push((name, map.next_value_seed(inside)?));
        }
        Ok(entries)
    }
}

impl<'de> DeserializeSeed<'de> for AtDepth {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for AtDepth {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u128<E: Error>(self, value: u128) -> Result<Value, E> {
        self.visit_f64(value as f64)
    }

    fn visit_i128<E: Error>(self, value: i128) -> Result<Value, E> {
        self.visit_f64(value as f64)
    }

    /// `NaN` and `Infinity` become the largest number, which no field takes.
    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(Number::from_f64(value).map_or(f64::MAX.into(), Value::Number))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let inside = self.inside()?;
        std::iter::from_fn(|| list.next_element_seed(inside).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Value, A::Error> {
        self.entries(map).map(Value::from_iter)
    }
}
