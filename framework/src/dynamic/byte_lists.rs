//! Keeping long lists of bytes out of JSON, where each byte would take the room of a whole [`Value`].
//!
//! Such a list leaves an empty list in its place, and travels beside the JSON with the route to that place.

use std::collections::HashMap;
use std::sync::Arc;

use super::Value;

/// A list of bytes that is longer than this is set aside. No set of bytes is, so the order of such a list counts.
pub(super) const LONGEST_IN_PLACE: usize = 256;

pub(crate) type Bytes = Arc<Vec<u8>>;

/// The lists of one value, by the address of the empty list that stands for each.
pub(crate) type Places = HashMap<*const Value, Bytes>;

/// One step from a list or an object to a part of it.
#[derive(Clone, Debug)]
pub(crate) enum Turn {
    Item(usize),
    Field(Arc<str>),
}

#[derive(Clone, Debug)]
struct ByteList {
    /// The innermost turn comes first. The last one is a field that has the name of the whole value.
    route: Vec<Turn>,
    bytes: Bytes,
}

/// The lists that were set aside from some named values.
#[derive(Clone, Debug, Default)]
pub(crate) struct ByteLists(Vec<ByteList>);

impl ByteList {
    /// The turns that lead to this list, outermost first, if it is within `name`.
    fn route_within(&self, name: &str) -> Option<impl Iterator<Item = &Turn>> {
        match self.route.split_last()? {
            (Turn::Field(outermost), rest) if **outermost == *name => Some(rest.iter().rev()),
            _ => None,
        }
    }
}

impl ByteLists {
    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// Returns the JSON that stands for `bytes`. Whatever holds that JSON must then [enclose](Self::enclose) the list.
    pub(crate) fn set_aside(&mut self, bytes: Bytes) -> Value {
        self.0.push(ByteList { route: Vec::new(), bytes });
        Value::Array(Vec::new())
    }

    /// Notes that all lists but the first `earlier` lie behind `turn`.
    pub(crate) fn enclose(&mut self, earlier: usize, turn: impl FnOnce() -> Turn) {
        if earlier < self.count() {
            let turn = turn();
            for list in &mut self.0[earlier..] {
                list.route.push(turn.clone());
            }
        }
    }

    /// Forgets the lists behind the field `key`, apart from the first `earlier`.
    pub(super) fn forget_field(&mut self, earlier: usize, key: &str) {
        let later = self.0.split_off(earlier);
        self.0.extend(later.into_iter().filter(|list| list.route_within(key).is_none()));
    }

    #[inline]
    pub(super) fn has_any_of(&self, name: &str) -> bool {
        self.0.iter().any(|list| list.route_within(name).is_some())
    }

    pub(super) fn copy_from(&mut self, other: &Self, name: &str) {
        self.0.extend(other.0.iter().filter(|list| list.route_within(name).is_some()).cloned());
    }

    /// Finds the places of the lists of `name` in `json`, which is that value.
    pub(crate) fn places(&self, name: &str, json: &Value) -> Places {
        let place_of = |list: &ByteList| {
            let place = list.route_within(name)?.fold(json, |json, turn| match turn {
                Turn::Item(index) => &json[*index],
                Turn::Field(key) => &json[&**key],
            });
            Some((std::ptr::from_ref(place), Arc::clone(&list.bytes)))
        };
        self.0.iter().filter_map(place_of).collect()
    }

    /// Writes the lists of `name` into `json`, which is that value, as lists of numbers.
    pub(super) fn put_back(&self, name: &str, json: &mut Value) {
        for list in &self.0 {
            let Some(route) = list.route_within(name) else { continue };
            let place = route.fold(&mut *json, |json, turn| match turn {
                Turn::Item(index) => &mut json[*index],
                Turn::Field(key) => &mut json[&**key],
            });
            *place = list.bytes.iter().copied().collect();
        }
    }
}
