//! Converting Luau values to JSON. The conversion runs none of a script's code, and limits size and depth.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::rc::Rc;

use mlua::{Buffer, Table, Value};
use serde_json::{Map, Number, Value as Json};

use super::big_integer;
use super::quirks::{self, Quirks};
use super::to_luau::{DEEPEST, Kinds, MOST_REMEMBERED};
use crate::plugins::base::{ByteLists, Turn, Values};
use crate::plugins::runtime::LARGEST_ANSWER;

/// Converts the values of one answer. They share a size limit, since a small table can expand to a huge JSON tree.
pub struct Converter<'a> {
    kinds: &'a Kinds,
    room: usize,
    /// What the script has read. It may hand that back on top of the limit, so it is measured once `room` runs out.
    unmeasured: Option<&'a Values>,
    /// Where lazy lists are set aside. Without it, they become lists of numbers.
    byte_lists: Option<ByteLists>,
    /// The quirks parsed so far, by the address of their metatable.
    quirks: BTreeMap<*const c_void, Rc<Quirks>>,
    /// How many more bytes of quirks may be parsed. A script can put any text in a metatable.
    room_for_quirks: usize,
}

/// Where a table came from.
pub enum Origin {
    Script { is_object: Option<bool> },
    Host { is_object: bool, quirks: Option<Rc<Quirks>> },
    Lazy(Buffer),
}

/// Why a value has no JSON form, and the path to the offending part, innermost step first.
pub struct Refusal(String, Vec<String>);

impl<T: Into<String>> From<T> for Refusal {
    fn from(cause: T) -> Self {
        Self(cause.into(), Vec::new())
    }
}

impl Refusal {
    fn within(mut self, step: String) -> Self {
        self.1.push(step);
        self
    }
}

impl<'a> Converter<'a> {
    pub fn new(kinds: &'a Kinds) -> Self {
        Self {
            kinds,
            room: LARGEST_ANSWER,
            unmeasured: None,
            byte_lists: None,
            quirks: BTreeMap::new(),
            room_for_quirks: LARGEST_ANSWER,
        }
    }

    /// A converter for what a call hands back, after it has read `read`.
    pub fn for_changes(kinds: &'a Kinds, read: &'a Values) -> Self {
        Self { unmeasured: Some(read), byte_lists: Some(ByteLists::default()), ..Self::new(kinds) }
    }

    pub fn into_byte_lists(self) -> ByteLists {
        self.byte_lists.unwrap_or_default()
    }

    /// Like [`convert`](Self::convert), and files the value's byte lists under `owner`.
    pub fn convert_change(
        &mut self,
        owner: &str,
        name: &str,
        value: &Value,
        original: Option<&Json>,
    ) -> Result<Json, String> {
        self.behind(|| Turn::Field(owner.into()), |this| this.convert(name, value, original))
    }

    /// Converts a part that lies behind `turn`.
    fn behind<T>(&mut self, turn: impl FnOnce() -> Turn, convert: impl FnOnce(&mut Self) -> T) -> T {
        let earlier = self.byte_lists.as_ref().map_or(0, ByteLists::count);
        let converted = convert(self);
        if let Some(byte_lists) = &mut self.byte_lists {
            byte_lists.enclose(earlier, turn);
        }
        converted
    }

    /// `original` is the JSON that this value replaces. Where a script has made the value, that decides whether a
    /// number stays a float, and the order of an object's keys.
    pub fn convert(&mut self, name: &str, value: &Value, original: Option<&Json>) -> Result<Json, String> {
        self.value(value, original, 0).map_err(|Refusal(cause, steps)| {
            let way = String::from_iter(steps.iter().rev().take(8).flat_map(|step| step.chars().take(40)));
            format!("`{name}{way}` {cause}")
        })
    }

    fn take_room(&mut self, bytes: usize) -> Result<(), Refusal> {
        if let Some(read) = self.unmeasured.take_if(|_| bytes > self.room) {
            self.room += size_of_all(read);
        }
        self.room = self.room.checked_sub(bytes).ok_or(TOO_LARGE)?;
        Ok(())
    }

    fn value(&mut self, value: &Value, original: Option<&Json>, depth: usize) -> Result<Json, Refusal> {
        self.take_room(size_of::<Json>())?;
        match value {
            Value::String(_) => self.text(value).map(Json::String),
            Value::Table(_) if depth == DEEPEST => {
                Err(format!("holds itself, or nests more than {DEEPEST} deep").into())
            }
            Value::Table(table) => self.table(table, original, depth + 1),
            _ => Self::scalar(value, original),
        }
    }

    /// Converts a value that is no string or table.
    pub fn scalar(value: &Value, original: Option<&Json>) -> Result<Json, Refusal> {
        match value {
            Value::Boolean(boolean) => Ok(Json::Bool(*boolean)),
            Value::Integer(integer) if is_exact(*integer) && !original.is_some_and(Json::is_f64) => {
                Ok((*integer).into())
            }
            Value::Integer(integer) => number(*integer as f64, original),
            Value::Number(float) => number(*float, original),
            _ if value.is_nil() || value.is_null() => Ok(Json::Null),
            _ => match value.as_userdata().and_then(big_integer::of).and_then(Number::from_i128) {
                Some(integer) => Ok(Json::Number(integer)),
                None => Err(format!("is a {}, which has no JSON form", value.type_name()).into()),
            },
        }
    }

    fn text(&mut self, value: &Value) -> Result<String, Refusal> {
        let text = value.as_string().and_then(|text| text.to_str().ok()).ok_or("is a string that is not UTF-8")?;
        self.take_room(size_of_text(&text))?;
        Ok(text.to_owned())
    }

    fn bytes(&mut self, buffer: &Buffer) -> Result<Json, Refusal> {
        let size_of_each = if self.byte_lists.is_some() { 1 } else { size_of::<Json>() };
        self.take_room(buffer.len().saturating_mul(size_of_each))?;
        Ok(match &mut self.byte_lists {
            Some(byte_lists) => byte_lists.set_aside(buffer.to_vec().into()),
            None => buffer.to_vec().into(),
        })
    }

    fn table(&mut self, table: &Table, original: Option<&Json>, depth: usize) -> Result<Json, Refusal> {
        let origin = self.origin(table)?;
        if let Origin::Lazy(buffer) = &origin {
            return self.bytes(buffer);
        }
        let length = table.raw_len();
        let mut items = Vec::new();
        let mut fields = Vec::new();
        let mut add = |key: Value, value: Value| match key {
            Value::Integer(index) if usize::try_from(index).is_ok_and(|index| (1..=length).contains(&index)) => {
                let place = index as usize - 1;
                let past = origin.past_of_item(place, &value, original);
                let item = self.behind(|| Turn::Item(place), |this| this.value(&value, past, depth));
                let item = item.map_err(|refusal| refusal.within(format!("[{index}]")))?;
                items.push((index, item));
                Ok(())
            }
            Value::String(_) => {
                let key = self.text(&key)?;
                let past = origin.past_of_field(&key, &value, original);
                let field = self.behind(|| Turn::Field(key.as_str().into()), |this| this.value(&value, past, depth));
                let field = field.map_err(|refusal| refusal.within(format!(".{key:.40}")))?;
                fields.push((key, field));
                Ok(())
            }
            Value::Integer(_) => Err(GAP.into()),
            other => Err(Refusal::from(format!("has a {} as a key", other.type_name()))),
        };
        let mut refusal = None;
        let walked = table.for_each(|key, value| {
            refusal = add(key, value).err();
            if refusal.is_some() { Err(mlua::Error::StackError) } else { Ok(()) }
        });
        walked.map_err(|error| refusal.unwrap_or_else(|| format!("cannot be read: {error}").into()))?;

        match (items.len(), fields.len()) {
            (0, 0) if origin.is_object(original) => Ok(Json::Object(Map::new())),
            (count, 0) if count == length => {
                items.sort_unstable_by_key(|(index, _)| *index);
                Ok(items.into_iter().map(|(_, item)| item).collect())
            }
            (_, 0) => Err(GAP.into()),
            (0, _) => Ok(Json::Object(origin.in_order(fields, original))),
            _ => Err("has both numbers and strings as keys".into()),
        }
    }

    pub fn origin(&mut self, table: &Table) -> Result<Origin, Refusal> {
        let Some(metatable) = table.metatable() else { return Ok(Origin::Script { is_object: None }) };
        let Kinds { list, object, new_object, lazy_lists, .. } = self.kinds;
        if metatable == *list || metatable == *object {
            return Ok(Origin::Host { is_object: metatable == *object, quirks: None });
        }
        Ok(match self.quirks_in(&metatable)? {
            Some(quirks) => Origin::Host { is_object: quirks.is_object, quirks: Some(quirks) },
            None if metatable == *new_object => Origin::Script { is_object: Some(true) },
            None => lazy_lists.buffer_of(table).map_or(Origin::Script { is_object: None }, Origin::Lazy),
        })
    }

    fn quirks_in(&mut self, metatable: &Table) -> Result<Option<Rc<Quirks>>, Refusal> {
        if let Some(known) = self.quirks.get(&metatable.to_pointer()) {
            return Ok(Some(Rc::clone(known)));
        }
        let Ok(Value::String(text)) = metatable.raw_get(1) else { return Ok(None) };
        let text = text.as_bytes();
        self.room_for_quirks = self.room_for_quirks.checked_sub(text.len()).ok_or(TOO_LARGE)?;
        let Some(quirks) = Quirks::parse(&text).map(Rc::new) else { return Ok(None) };
        if self.quirks.len() < MOST_REMEMBERED {
            self.quirks.insert(metatable.to_pointer(), Rc::clone(&quirks));
        }
        Ok(Some(quirks))
    }
}

impl Origin {
    /// The JSON that an item is converted beside. `list` is the JSON that its table replaces.
    pub fn past_of_item<'a>(&'a self, place: usize, item: &Value, list: Option<&'a Json>) -> Option<&'a Json> {
        match (self, float_of(item)) {
            (Self::Host { quirks, .. }, Some(float)) => quirks.as_ref()?.number_in_item(place, float),
            _ => list?.get(place),
        }
    }

    /// The JSON that a field is converted beside. `object` is the JSON that its table replaces.
    pub fn past_of_field<'a>(&'a self, key: &str, field: &Value, object: Option<&'a Json>) -> Option<&'a Json> {
        match (self, float_of(field)) {
            (Self::Host { quirks, .. }, Some(_)) => quirks.as_ref()?.number_in_field(key),
            _ => object?.get(key),
        }
    }

    /// An empty table that a script has made is a list, unless it replaces an object.
    pub fn is_object(&self, original: Option<&Json>) -> bool {
        match self {
            Self::Host { is_object, .. } | Self::Script { is_object: Some(is_object) } => *is_object,
            Self::Script { is_object: None } => original.is_some_and(Json::is_object),
            Self::Lazy(_) => false,
        }
    }

    /// Builds an object whose keys are in the order that they had. New keys follow, sorted by name.
    fn in_order(&self, mut fields: Vec<(String, Json)>, original: Option<&Json>) -> Map<String, Json> {
        let mut original = original.and_then(Json::as_object);
        match self {
            Self::Host { quirks: Some(quirks), .. } if !quirks.ranks.is_empty() => {
                let rank = |key: &str| quirks.ranks.get(key).copied().unwrap_or(usize::MAX);
                fields.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
                fields.sort_by_cached_key(|(key, _)| rank(key));
                return Map::from_iter(fields);
            }
            // The table's keys were sorted. If it has moved, `original` is another object, whose order is not its own.
            Self::Host { .. } => original = original.filter(|original| original.keys().is_sorted()),
            Self::Script { .. } | Self::Lazy(_) => {}
        }
        let mut fields = BTreeMap::from_iter(fields);
        let keys = original.into_iter().flat_map(Map::keys);
        let mut object = Map::from_iter(keys.filter_map(|key| fields.remove_entry(key)));
        object.extend(fields);
        object
    }
}

const GAP: &str = "is a list with a gap; use `table.remove`, or `hookpoint.null`";
const TOO_LARGE: &str = "makes the answer larger than 64 MiB";

/// A control character takes up to six bytes once it is written out.
fn size_of_text(text: &str) -> usize {
    text.len() + 5 * text.bytes().filter(|byte| *byte < b' ' && !byte.is_ascii_whitespace()).count()
}

/// The room that converting `json` takes.
fn size_of_json(json: &Json) -> usize {
    let content = match json {
        Json::String(text) => size_of_text(text),
        Json::Array(items) => items.iter().map(size_of_json).sum(),
        Json::Object(fields) => fields.iter().map(|(key, value)| size_of_text(key) + size_of_json(value)).sum(),
        _ => 0,
    };
    size_of::<Json>() + content
}

fn size_of_all(values: &Values) -> usize {
    let size_of_one = |(name, json): &(&str, Json)| {
        size_of_json(json) + values.byte_lists().places(name, json).values().map(|bytes| bytes.len()).sum::<usize>()
    };
    values.0.iter().map(size_of_one).sum()
}

fn is_exact(integer: i64) -> bool {
    i128::from(integer).abs() <= big_integer::EXACT
}

pub fn float_of(value: &Value) -> Option<f64> {
    value.as_number().or_else(|| value.as_integer().map(|integer| integer as f64))
}

fn number(float: f64, original: Option<&Json>) -> Result<Json, Refusal> {
    let was_float = original.and_then(Json::as_number).filter(|number| number.as_i128().is_none());
    let same = was_float.filter(|number| quirks::in_luau(number).to_bits() == float.to_bits());
    let number = same.cloned().or_else(|| quirks::in_json(float));
    number.map(Json::Number).ok_or_else(|| format!("is {float}, which JSON cannot hold").into())
}
