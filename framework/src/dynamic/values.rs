//! The values of a call that an extension asks for, as JSON.

use super::Value;
use super::byte_lists::{ByteLists, Turn};
use super::lens::{Lens, RESULT, Request};
use super::write_back::Tree;
use crate::data::{Meta, Passing, Phase};

/// The set of values to serialise for an extension.
#[derive(Clone, Copy)]
pub(crate) struct Asked {
    /// One bit for each place in the frame.
    pub(crate) arguments: u64,
    /// One bit for each of [`Meta::names`], since an extension may know an argument by a former name.
    pub(super) names: u64,
    pub(super) result: bool,
    pub(super) error: bool,
}

impl Asked {
    pub(crate) const ALL: Self = Self { arguments: u64::MAX, names: u64::MAX, result: true, error: true };

    pub(crate) fn of(meta: &Meta, names: &[String]) -> Self {
        let has = |wanted: &str| names.iter().any(|name| name == wanted);
        let arguments = Self::ALL.only(meta, |_, name| has(name));
        Self { result: has("result"), error: has("result") || has("error"), ..arguments }
    }

    /// Those of the arguments whose index and name satisfy `is_wanted`.
    pub(super) fn only(self, meta: &Meta, is_wanted: impl Fn(usize, &str) -> bool) -> Self {
        let mut only = Self { arguments: 0, names: 0, result: false, error: false };
        for (bit, (index, name)) in meta.names().enumerate() {
            if self.names >> bit & 1 == 1 && is_wanted(index, name) {
                only.arguments |= 1 << index;
                only.names |= 1 << bit;
            }
        }
        only
    }

    /// The values that a trace reads. Views are left out: a view exists only for the extensions that ask for it, so it
    /// would seem to come and go.
    pub(super) fn all_but_views(meta: &Meta) -> Self {
        let arguments = meta.places(|passing| !matches!(passing, Passing::View { .. }));
        Self { arguments, names: arguments, ..Self::ALL }
    }

    pub(super) fn without_result(self) -> Self {
        Self { result: false, error: false, ..self }
    }

    /// Each name that is asked for, after its argument's index.
    #[inline]
    pub(super) fn places(self, meta: &'static Meta) -> impl Iterator<Item = (usize, &'static str)> {
        meta.names().enumerate().filter(move |(bit, _)| self.names >> bit & 1 == 1).map(|(_, place)| place)
    }
}

/// Arguments by name, then `result` or `error`; and the lists of bytes that are still set aside from them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Values(pub(crate) Vec<(&'static str, Value)>, ByteLists);

impl Values {
    #[inline]
    pub(crate) fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(other, _)| *other == name).map(|(_, value)| value)
    }

    pub(crate) fn byte_lists(&self) -> &ByteLists {
        &self.1
    }

    pub(super) fn add(&mut self, name: &'static str, tree: Tree) {
        let Self(values, byte_lists) = self;
        // An extension reads few values, and growing an empty vector is the slower way to make room for them.
        if values.capacity() == 0 {
            *values = Vec::with_capacity(2);
        }
        let earlier = byte_lists.count();
        values.push((name, tree.split(byte_lists)));
        byte_lists.enclose(earlier, || Turn::Field(name.into()));
    }

    pub(super) fn copy_from(&mut self, other: &Self, name: &'static str) {
        if let Some(value) = other.get(name) {
            self.0.push((name, value.clone()));
            self.1.copy_from(&other.1, name);
        }
    }

    /// Frees the values, which may be large, and leaves null under each name.
    pub(super) fn keep_only_names(&mut self) {
        self.1.clear();
        for (_, value) in &mut self.0 {
            *value = Value::Null;
        }
    }

    /// Makes each value whole JSON, in which a list of bytes is a list of numbers.
    pub(super) fn put_bytes_back(&mut self) {
        let byte_lists = std::mem::take(&mut self.1);
        for (name, value) in &mut self.0 {
            byte_lists.put_back(name, value);
        }
    }

    /// Serialises the values in `asked` as whole JSON.
    pub(super) fn read(asked: Asked, phase: Phase, meta: &'static Meta, lens: &mut Lens<'_>) -> Self {
        let mut values = Self::default();
        values.add_all(asked, phase, meta, lens);
        values.put_bytes_back();
        values
    }

    /// Adds the values in `asked`, except those with no JSON form and, at end, the arguments that the body has taken.
    pub(super) fn add_all(&mut self, asked: Asked, phase: Phase, meta: &'static Meta, lens: &mut Lens<'_>) {
        let mut add = |name, place, request: Request| {
            if let Some(Ok(tree)) = request.send(place, lens) {
                self.add(name, tree);
            }
        };
        for (index, name) in asked.places(meta) {
            if phase != Phase::End || !meta.params[index].passing.is_taken_by_body() {
                add(name, index, Request::Read);
            }
        }
        if asked.result {
            add("result", RESULT, Request::Read);
        }
        if asked.error {
            add("error", RESULT, Request::ReadError);
        }
    }
}

impl Passing {
    /// Whether an end extension no longer finds the argument in the frame.
    pub(super) fn is_taken_by_body(self) -> bool {
        matches!(self, Self::Owned { .. } | Self::Exclusive { at_end: false })
    }

    pub(crate) fn is_writable(self, phase: Phase) -> bool {
        match self {
            Self::Owned { .. } | Self::Text { replaceable: true } | Self::View { replaceable: true, .. } => {
                phase == Phase::Start
            }
            Self::Exclusive { at_end } => at_end || phase == Phase::Start,
            _ => false,
        }
    }
}
