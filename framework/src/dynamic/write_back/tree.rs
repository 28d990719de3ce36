//! A value as serde sees it: JSON, and what JSON would show as null.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashMap;
use std::fmt;

use serde_json::Number;

use crate::dynamic::byte_lists::Bytes;

#[derive(Clone)]
pub struct Tree {
    pub(super) data: Data,
    /// The name of the Rust type, which tells the variants of an untagged enum apart. JSON has none.
    pub(super) kind: &'static str,
    /// Whether the extension made or changed this part.
    pub(super) is_touched: bool,
    pub(super) taken: Cell<Taken>,
}

pub(super) type Field = (Cow<'static, str>, Tree);

#[derive(Clone)]
pub(super) enum Data {
    Null,
    Bool(bool),
    Number(Number),
    Text(String),
    List(Vec<Tree>),
    /// A long list of bytes. An extension may hand the same bytes back as a `List`.
    Bytes(Bytes),
    Object(Vec<Field>),
    NonFinite(f64),
    /// A `Some` around a null or another of these. Any other `Some` is left out, as in JSON.
    Some(Box<Tree>),
}

/// How the type took a part when it was last deserialised.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Taken {
    Ignored,
    /// As whatever it is. The type may have kept it, or only have buffered it, as `flatten` and tagged enums do.
    AsAny,
    AsStruct,
    AsOtherType,
    Failed,
}

impl Tree {
    #[inline]
    pub(super) fn new(kind: &'static str, data: Data) -> Self {
        Self { data, kind, is_touched: true, taken: Cell::new(Taken::Ignored) }
    }

    #[inline]
    pub(in crate::dynamic) fn null() -> Self {
        Self::new("", Data::Null)
    }

    pub(super) fn is_null_in_json(&self) -> bool {
        matches!(self.data, Data::Null | Data::NonFinite(_) | Data::Some(_))
    }

    pub(super) fn as_byte(&self) -> Option<u8> {
        let Data::Number(number) = &self.data else { return None };
        number.as_u64()?.try_into().ok()
    }

    /// The number of items, if this is a list of either form.
    fn length(&self) -> Option<usize> {
        match &self.data {
            Data::List(items) => Some(items.len()),
            Data::Bytes(bytes) => Some(bytes.len()),
            _ => None,
        }
    }

    pub(super) fn has_null(&self) -> bool {
        self.has_leaf(Self::is_null_in_json)
    }

    /// Whether some null in this value's JSON stands for something else.
    pub(super) fn hides_something(&self) -> bool {
        self.has_leaf(|leaf| matches!(leaf.data, Data::NonFinite(_) | Data::Some(_)))
    }

    fn has_leaf(&self, is_wanted: fn(&Self) -> bool) -> bool {
        match &self.data {
            Data::List(items) => items.iter().any(|item| item.has_leaf(is_wanted)),
            Data::Object(fields) => fields.iter().any(|(_, value)| value.has_leaf(is_wanted)),
            _ => is_wanted(self),
        }
    }

    /// Returns `false` if this plainly replaces all of `old`.
    pub(super) fn may_keep_part_of(&self, old: &Self) -> bool {
        match (&self.data, &old.data) {
            (Data::Object(new), Data::Object(old)) => match (&new[..], &old[..]) {
                // This is how one variant of an enum replaces another.
                ([(new, _)], [(old, content)]) => new == old || content.hides_something(),
                _ => !new.is_empty(),
            },
            _ => self.length().zip(old.length()).is_some_and(|(new, old)| new > 0 && old > 0),
        }
    }

    /// The innermost part on which deserialising failed.
    pub(super) fn path_of_failure(&self) -> Path {
        let has_failed = |part: &Self| part.taken.get() == Taken::Failed;
        let path = match &self.data {
            Data::List(items) => items.iter().position(has_failed).map(|at| items[at].path_of_failure().in_item(at)),
            Data::Object(fields) => {
                let failed = fields.iter().find(|(_, value)| has_failed(value));
                failed.map(|(key, value)| value.path_of_failure().in_field(key))
            }
            _ => None,
        };
        path.unwrap_or_default()
    }
}

/// Finds an object's fields by name, in constant time.
pub(super) enum Lookup<'a> {
    Few(&'a [Field]),
    Many(HashMap<&'a str, &'a Tree>),
}

impl<'a> Lookup<'a> {
    pub(super) fn new(fields: &'a [Field]) -> Self {
        match fields.len() {
            ..=16 => Self::Few(fields),
            _ => Self::Many(fields.iter().map(|(key, value)| (key.as_ref(), value)).collect()),
        }
    }

    pub(super) fn get(&self, wanted: &str) -> Option<&'a Tree> {
        match self {
            Self::Few(fields) => fields.iter().rfind(|(key, _)| key == wanted).map(|(_, value)| value),
            Self::Many(fields) => fields.get(wanted).copied(),
        }
    }
}

/// The way from a value to one of its parts, such as `.rows[0].id`. It is built from the inside out.
#[derive(Default)]
pub(in crate::dynamic) struct Path(String);

impl Path {
    pub(super) fn in_item(self, index: usize) -> Self {
        Self(format!("[{index}]{self}"))
    }

    pub(super) fn in_field(self, key: &str) -> Self {
        Self(format!(".{key:.80}{self}"))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
