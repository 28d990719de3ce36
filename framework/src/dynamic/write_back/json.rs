//! Converting between a [`Tree`] and JSON whose [byte lists](ByteLists) are set aside.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::tree::{Data, Tree};
use crate::dynamic::byte_lists::{ByteLists, Places, Turn};

impl Tree {
    /// Makes the tree of the value `name`, with its byte lists in their places.
    pub(in crate::dynamic) fn join(name: &str, mut json: Value, lists: &ByteLists) -> Self {
        if !lists.has_any_of(name) {
            return json.into();
        }
        let places = lists.places(name, &json);
        Self::take(&mut json, &places)
    }

    /// Leaves the lists and objects of `json` where they are, since `places` has their addresses.
    fn take(json: &mut Value, places: &Places) -> Self {
        if let Some(bytes) = places.get(&std::ptr::from_ref(json)) {
            return Self::new("", Data::Bytes(Arc::clone(bytes)));
        }
        let data = match json {
            Value::Array(items) => Data::List(items.iter_mut().map(|item| Self::take(item, places)).collect()),
            Value::Object(fields) => Data::Object(
                fields.iter_mut().map(|(key, value)| (key.clone().into(), Self::take(value, places))).collect(),
            ),
            leaf => return leaf.take().into(),
        };
        Self::new("", data)
    }

    /// Makes the JSON that `serde_json` would, except that it sets byte lists aside.
    pub(in crate::dynamic) fn split(self, lists: &mut ByteLists) -> Value {
        match self.data {
            Data::Null | Data::NonFinite(_) | Data::Some(_) => Value::Null,
            Data::Bool(boolean) => Value::Bool(boolean),
            Data::Number(number) => Value::Number(number),
            Data::Text(text) => Value::String(text),
            Data::Bytes(bytes) => lists.set_aside(bytes),
            Data::List(items) => {
                let split = |(index, item): (usize, Self)| {
                    let earlier = lists.count();
                    let json = item.split(lists);
                    lists.enclose(earlier, || Turn::Item(index));
                    json
                };
                items.into_iter().enumerate().map(split).collect()
            }
            Data::Object(fields) => {
                let before_object = lists.count();
                let mut object = Map::with_capacity(fields.len());
                for (key, value) in fields {
                    // With `flatten`, a key can come twice. The last one counts.
                    if lists.count() > before_object && object.contains_key(&*key) {
                        lists.forget_field(before_object, &key);
                    }
                    let earlier = lists.count();
                    let json = value.split(lists);
                    lists.enclose(earlier, || Turn::Field(Arc::from(&*key)));
                    object.insert(key.into_owned(), json);
                }
                Value::Object(object)
            }
        }
    }

    /// Finds a NaN or an infinity, which JSON shows as null.
    pub(in crate::dynamic) fn non_finite(&self) -> Option<f64> {
        match &self.data {
            Data::NonFinite(number) => Some(*number),
            Data::List(items) => items.iter().find_map(Self::non_finite),
            Data::Object(fields) => fields.iter().find_map(|(_, value)| value.non_finite()),
            _ => None,
        }
    }
}

impl From<Value> for Tree {
    fn from(json: Value) -> Self {
        let data = match json {
            Value::Null => Data::Null,
            Value::Bool(boolean) => Data::Bool(boolean),
            Value::Number(number) => Data::Number(number),
            Value::String(text) => Data::Text(text),
            Value::Array(items) => Data::List(items.into_iter().map(Self::from).collect()),
            Value::Object(fields) => {
                Data::Object(fields.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
            }
        };
        Self::new("", data)
    }
}
