//! Finding that a script has left a value as it was, so that the value need not be converted back.

use mlua::{Table, Value};
use serde_json::Value as Json;

use super::from_luau::{Converter, Origin, float_of};
use super::lazy_lists;
use super::to_luau::DEEPEST;
use crate::plugins::base::{Places, is_same_json};

/// Whether `value` would convert to `original`, whose byte lists are at `places`. It stops at the first difference.
pub fn is_unchanged(converter: &mut Converter<'_>, value: &Value, original: &Json, places: &Places) -> bool {
    Comparison { converter, places }.value(value, original, 0)
}

struct Comparison<'a, 'c> {
    converter: &'a mut Converter<'c>,
    places: &'a Places,
}

impl Comparison<'_, '_> {
    fn value(&mut self, value: &Value, original: &Json, depth: usize) -> bool {
        match (value, original) {
            (Value::String(text), Json::String(original)) => *text.as_bytes() == *original.as_bytes(),
            (Value::Table(table), _) => depth < DEEPEST && self.table(table, original, depth + 1),
            _ => is_same_scalar(value, Some(original), original),
        }
    }

    fn table(&mut self, table: &Table, original: &Json, depth: usize) -> bool {
        let Ok(origin) = self.converter.origin(table) else { return false };
        match (origin, original, self.places.get(&std::ptr::from_ref(original))) {
            (Origin::Lazy(buffer), _, bytes) => bytes.is_some_and(|bytes| lazy_lists::holds(buffer, bytes)),
            (_, _, Some(bytes)) => has_only(table, bytes.len(), |key, item| {
                let byte = place_of(key).and_then(|place| bytes.get(place));
                byte.is_some_and(|byte| float_of(item) == Some(f64::from(*byte)))
            }),
            (origin, Json::Array(items), None) => {
                let is_list = !items.is_empty() || !origin.is_object(Some(original));
                is_list
                    && has_only(table, items.len(), |key, item| {
                        let Some(place) = place_of(key).filter(|place| *place < items.len()) else { return false };
                        self.part(item, origin.past_of_item(place, item, Some(original)), &items[place], depth)
                    })
            }
            (origin, Json::Object(fields), None) => {
                let is_object = !fields.is_empty() || origin.is_object(Some(original));
                is_object
                    && has_only(table, fields.len(), |key, field| {
                        let key = key.as_string().and_then(|key| key.to_str().ok());
                        let Some((key, was)) = key.and_then(|key| fields.get_key_value(&*key)) else { return false };
                        self.part(field, origin.past_of_field(key, field, Some(original)), was, depth)
                    })
            }
            _ => false,
        }
    }

    /// A number's `past` decides whether it is a float. It is not `original` if the number's table has moved.
    fn part(&mut self, value: &Value, past: Option<&Json>, original: &Json, depth: usize) -> bool {
        if original.is_number() { is_same_scalar(value, past, original) } else { self.value(value, original, depth) }
    }
}

fn is_same_scalar(value: &Value, past: Option<&Json>, original: &Json) -> bool {
    Converter::scalar(value, past).is_ok_and(|json| is_same_json(&json, original))
}

/// The index from 0 that `key` stands for.
fn place_of(key: &Value) -> Option<usize> {
    usize::try_from(key.as_integer()?).ok()?.checked_sub(1)
}

/// Whether `table` has `count` entries, all of which are right.
fn has_only(table: &Table, count: usize, mut is_right: impl FnMut(&Value, &Value) -> bool) -> bool {
    let mut found = 0;
    let walked = table.for_each(|key: Value, value: Value| {
        found += 1;
        if is_right(&key, &value) { Ok(()) } else { Err(mlua::Error::StackError) }
    });
    walked.is_ok() && found == count
}
