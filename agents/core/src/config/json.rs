//! Parses the JSON5 of users' files. The `json5` parser alone would drop a repeated name, turn `NaN` into null and
//! allow unlimited nesting.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Number, Value};

use super::{escapes, syntax};

const DEEPEST: u8 = 32;

/// A JSON value in which an object keeps its repeated names.
pub(crate) enum Node {
    Object(Vec<(String, Node)>),
    Other(Value),
}

impl Node {
    /// An object's fields, repeated names included.
    pub fn into_fields(self) -> Option<Vec<(String, Value)>> {
        let Self::Object(fields) = self else { return None };
        Some(fields.into_iter().map(|(name, node)| (name, node.into())).collect())
    }
}

impl From<Node> for Value {
    fn from(node: Node) -> Self {
        match node {
            Node::Other(value) => value,
            object => object.into_fields().into_iter().flatten().collect(),
        }
    }
}

/// Parses `text`, which must be an object, and returns its fields.
pub(crate) fn parse_object(text: &str) -> Result<Vec<(String, Node)>, String> {
    match json5::from_str(&escapes::keep_as_typed(text)) {
        Ok(Node::Object(fields)) => Ok(fields),
        Ok(Node::Other(_)) => Err("it must be an object, between { and }".to_owned()),
        Err(error) => {
            // JSON5 allows every kind of space, so keep `explain` from blaming one.
            let text = &text.replace(|c: char| c.is_whitespace() && !c.is_ascii(), " ");
            let line = error.position().map(|position| position.line + 1);
            let explained = line.and_then(|line| Some(format!("line {line}: {}", syntax::explain(text, line)?)));
            Err(explained.unwrap_or_else(|| error.to_string()))
        }
    }
}

/// Parses a JSON object as people write it, with comments and trailing commas. Blank text has no fields.
///
/// Lists and objects under a repeated name are joined, so that a second `deny` does not hide the first.
pub fn merged_fields(text: &str) -> Result<Map<String, Value>, String> {
    Ok(merged(if text.trim().is_empty() { Vec::new() } else { parse_object(text)? }))
}

fn merged(fields: Vec<(String, Node)>) -> Map<String, Value> {
    let mut object = Map::new();
    for (name, node) in fields {
        let value = match node {
            Node::Object(fields) => Value::Object(merged(fields)),
            Node::Other(value) => value,
        };
        join(object.entry(name).or_insert(Value::Null), value);
    }
    object
}

fn join(earlier: &mut Value, later: Value) {
    match (earlier, later) {
        (_, Value::Null) => {}
        (Value::Array(earlier), Value::Array(later)) => earlier.extend(later),
        (Value::Object(earlier), Value::Object(later)) => {
            for (name, value) in later {
                join(earlier.entry(name).or_insert(Value::Null), value);
            }
        }
        (earlier, later) => *earlier = later,
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        AtDepth(0).deserialize(deserializer)
    }
}

#[derive(Clone, Copy)]
struct AtDepth(u8);

impl AtDepth {
    fn inside<E: Error>(self) -> Result<Self, E> {
        let fault = || E::custom(format!("it is nested more than {DEEPEST} deep"));
        (self.0 < DEEPEST).then(|| Self(self.0 + 1)).ok_or_else(fault)
    }
}

impl<'de> DeserializeSeed<'de> for AtDepth {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for AtDepth {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Other(Value::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Node, E> {
        Ok(Node::Other(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Node, E> {
        Ok(Node::Other(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Node, E> {
        Ok(Node::Other(value.into()))
    }

    fn visit_u128<E: Error>(self, value: u128) -> Result<Node, E> {
        self.visit_f64(value as f64)
    }

    fn visit_i128<E: Error>(self, value: i128) -> Result<Node, E> {
        self.visit_f64(value as f64)
    }

    /// `NaN` and `Infinity` become `f64::MAX`, which is out of range for every field.
    fn visit_f64<E>(self, value: f64) -> Result<Node, E> {
        Ok(Node::Other(Number::from_f64(value).map_or(f64::MAX.into(), Value::Number)))
    }

    fn visit_str<E>(self, value: &str) -> Result<Node, E> {
        Ok(Node::Other(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node, A::Error> {
        let inside = self.inside()?;
        std::iter::from_fn(|| list.next_element_seed(inside).transpose()).collect::<Result<_, _>>().map(Node::Other)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let (inside, mut fields) = (self.inside()?, Vec::new());
        while let Some(name) = map.next_key()? {
            fields.push((name, map.next_value_seed(inside)?));
        }
        Ok(Node::Object(fields))
    }
}
