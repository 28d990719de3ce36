//! What a Luau table forgets about its JSON: the order of its keys, and that a number such as 2.0 is a float.
//!
//! A table that has such quirks carries them as text in its metatable. So they follow it wherever a script moves it,
//! survive `table.clone`, and count towards the machine's memory.

use std::collections::HashMap;

use serde_json::{Map, Number, Value as Json};

use super::big_integer::EXACT;

/// Whether it is an object, its keys in order, its numbers by key or index, and its numbers by value.
type Written<Key, Place, Number> = (bool, Vec<Key>, Vec<(Place, Number)>, Vec<Number>);

pub struct Quirks {
    pub is_object: bool,
    /// The position of each key. It is empty if the keys were sorted.
    pub ranks: HashMap<String, usize>,
    by_place: HashMap<String, Json>,
    /// A list's numbers, by their bits as floats, so that they are found again when the items shift.
    by_value: HashMap<u64, Json>,
}

impl Quirks {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (is_object, keys, by_place, by_value): Written<String, String, Number> =
            serde_json::from_slice(text).ok()?;
        Some(Self {
            is_object,
            ranks: keys.into_iter().zip(0..).collect(),
            by_place: by_place.into_iter().map(|(place, number)| (place, number.into())).collect(),
            by_value: by_value.into_iter().map(|number| (in_luau(&number).to_bits(), number.into())).collect(),
        })
    }

    pub fn number_in_field(&self, key: &str) -> Option<&Json> {
        self.by_place.get(key)
    }

    pub fn number_in_item(&self, index: usize, float: f64) -> Option<&Json> {
        let by_place = || (!self.by_place.is_empty()).then(|| self.by_place.get(&index.to_string())).flatten();
        self.by_value.get(&float.to_bits()).or_else(by_place)
    }
}

/// Returns the text of an object's quirks, if it has any.
pub fn of_object(fields: &Map<String, Json>) -> Option<Vec<u8>> {
    let keys = if fields.keys().is_sorted() { Vec::new() } else { fields.keys().collect() };
    let numbers = Vec::from_iter(fields.iter().filter_map(|(key, value)| Some((key, irregular(value)?))));
    if keys.is_empty() && numbers.is_empty() {
        return None;
    }
    let written: Written<_, _, &Number> = (true, keys, numbers, Vec::new());
    serde_json::to_vec(&written).ok()
}

/// Returns the text of a list's quirks, if it has any.
pub fn of_list(items: &[Json]) -> Option<Vec<u8>> {
    // The one spelling of each irregular value, or `None` if the list has several, such as 2 and 2.0.
    let mut spellings = HashMap::<_, _>::from_iter(
        items.iter().filter_map(irregular).map(|number| (in_luau(number).to_bits(), Some(number))),
    );
    if spellings.is_empty() {
        return None;
    }
    let is_plain = |number: &&Number| number.as_i128().is_none_or(|integer| (-EXACT..=EXACT).contains(&integer));
    for number in items.iter().filter_map(Json::as_number).filter(is_plain) {
        if let Some(spelling) = spellings.get_mut(&in_luau(number).to_bits()) {
            spelling.take_if(|spelling| *spelling != number);
        }
    }
    let numbers = items.iter().enumerate().filter_map(|(index, item)| Some((index, irregular(item)?)));
    let ambiguous = numbers.filter(|(_, number)| spellings[&in_luau(number).to_bits()].is_none());
    let by_place = ambiguous.map(|(index, number)| (index.to_string(), number)).collect();
    let written: Written<&str, _, _> = (false, Vec::new(), by_place, spellings.values().flatten().copied().collect());
    serde_json::to_vec(&written).ok()
}

/// Returns a number that would not come back from Luau as it is.
fn irregular(value: &Json) -> Option<&Number> {
    value.as_number().filter(|number| number.as_i128().is_none() && in_json(in_luau(number)).as_ref() != Some(number))
}

/// The float that stands for a number. Only `arbitrary_precision` allows one that is too large for a float.
pub fn in_luau(number: &Number) -> f64 {
    number.as_f64().unwrap_or(f64::NAN)
}

/// The number that a float becomes if nothing is known of its past. A whole number is an integer.
pub fn in_json(float: f64) -> Option<Number> {
    let is_integer = float.fract() == 0.0 && float.abs() <= u64::MAX as f64;
    is_integer.then(|| Number::from_i128(float as i128)).flatten().or_else(|| Number::from_f64(float))
}
