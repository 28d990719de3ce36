//! Types that implement the traits of serde and schemars for only some lifetimes, or only some of those traits.

use std::borrow::Cow;

use hookpoint::{ExtensionError, extensible};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// It can be read only into an owned value.
#[derive(Clone)]
pub struct Name<'a>(pub Cow<'a, str>);

impl Serialize for Name<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Name<'static> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|name| Self(name.into()))
    }
}

impl JsonSchema for Name<'static> {
    fn schema_name() -> Cow<'static, str> {
        "Name".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

/// It can be read only by borrowing, and cannot be written.
pub struct Word<'a>(pub &'a str);

impl<'de> Deserialize<'de> for Word<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&str>::deserialize(deserializer).map(Self)
    }
}

/// It can be written only if it borrows nothing.
pub struct Label<'a>(pub &'a str);

impl Serialize for Label<'static> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

#[extensible]
pub fn relabel<'a>(label: Label<'a>, _others: &[Label<'_>]) -> Result<Label<'a>, String> {
    Ok(label)
}

/// It has no `Display`.
pub struct Refusal<'a>(pub Option<&'a str>);

impl From<ExtensionError> for Refusal<'_> {
    fn from(_: ExtensionError) -> Self {
        Self(None)
    }
}

#[extensible]
pub fn greet(name: Name<'_>, others: &mut Vec<Name<'_>>, all: &[Name<'_>]) -> usize {
    others.truncate(8);
    name.0.len() + others.len() + all.len()
}

#[extensible]
pub fn first_name(text: &str) -> Result<Name<'_>, Refusal<'_>> {
    text.split(' ').next().map(|name| Name(name.into())).ok_or(Refusal(Some(text)))
}

#[extensible]
pub async fn owned_name(name: Name<'static>) -> Name<'static> {
    name
}

#[extensible]
pub fn word<'a>(word: Word<'a>, last: &mut Option<Word<'a>>) -> Option<Word<'a>> {
    last.replace(word)
}
