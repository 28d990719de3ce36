//! The ways in which two values can be the same.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Number, Value};

use super::tree::{Data, Lookup, Path, Tree};
use crate::dynamic::byte_lists::LONGEST_IN_PLACE;

/// What identifies a number. Unlike `Number`'s own equality, it tells -0.0 from 0.0, and it does not tell `1e3` from
/// `1000.0` under `arbitrary_precision`.
#[derive(PartialEq, Hash)]
enum Identity<'a> {
    Integer(i128),
    Float(u64),
    TooLarge(&'a Number),
}

fn identity(number: &Number) -> Identity<'_> {
    match (number.as_i128(), number.as_f64()) {
        (Some(integer), _) => Identity::Integer(integer),
        (_, Some(float)) if number.is_f64() => Identity::Float(float.to_bits()),
        _ => Identity::TooLarge(number),
    }
}

pub fn is_same_json(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => identity(left) == identity(right),
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| is_same_json(left, right))
        }
        (Value::Object(left), Value::Object(right)) => {
            left.len() == right.len()
                && left.iter().all(|(key, left)| right.get(key).is_some_and(|right| is_same_json(left, right)))
        }
        _ => left == right,
    }
}

/// Whether both are the same null, boolean, number, text or long list of bytes in JSON.
pub(super) fn is_same_leaf(left: &Tree, right: &Tree) -> bool {
    match (&left.data, &right.data) {
        (Data::Bool(left), Data::Bool(right)) => left == right,
        (Data::Number(left), Data::Number(right)) => identity(left) == identity(right),
        (Data::Text(left), Data::Text(right)) => left == right,
        (Data::Bytes(left), Data::Bytes(right)) => left == right,
        (Data::Bytes(_), _) | (_, Data::Bytes(_)) => count_changes(left, right) == 0,
        _ => left.is_null_in_json() && right.is_null_in_json(),
    }
}

/// How many parts of the two values' JSON differ.
pub(super) fn count_changes(left: &Tree, right: &Tree) -> usize {
    match (&left.data, &right.data) {
        (Data::List(left), Data::List(right)) => {
            let changes: usize = left.iter().zip(right).map(|(left, right)| count_changes(left, right)).sum();
            changes + left.len().abs_diff(right.len())
        }
        (Data::Object(left), Data::Object(right)) => {
            let others = Lookup::new(right);
            let pairs = Vec::from_iter(left.iter().filter_map(|(key, value)| Some((value, others.get(key)?))));
            let changes: usize = pairs.iter().map(|(left, right)| count_changes(left, right)).sum();
            changes + (left.len() - pairs.len()) + right.len().saturating_sub(pairs.len())
        }
        (Data::Bytes(left), Data::Bytes(right)) => {
            let changes = left.iter().zip(right.iter()).filter(|(left, right)| left != right).count();
            changes + left.len().abs_diff(right.len())
        }
        (Data::Bytes(bytes), Data::List(items)) | (Data::List(items), Data::Bytes(bytes)) => {
            let changes = bytes.iter().zip(items).filter(|(byte, item)| item.as_byte() != Some(**byte)).count();
            changes + bytes.len().abs_diff(items.len())
        }
        (Data::Bytes(_), _) | (_, Data::Bytes(_)) => 1,
        _ => usize::from(!is_same_leaf(left, right)),
    }
}

/// Finds a part in which two captured values differ. A list's order does not count, since it may be that of a set.
pub(super) fn first_difference(left: &Tree, right: &Tree) -> Option<Path> {
    let is_same = match (&left.data, &right.data) {
        _ if left.kind != right.kind => false,
        (Data::List(items), Data::List(others)) if items.len() == others.len() => {
            let mut pairs = items.iter().zip(others).enumerate();
            let path = pairs.find_map(|(index, (item, other))| Some(first_difference(item, other)?.in_item(index)))?;
            return (fingerprint(left, Sight::Unordered) != fingerprint(right, Sight::Unordered)).then_some(path);
        }
        (Data::Object(fields), Data::Object(others)) => {
            let (ours, theirs) = (Lookup::new(fields), Lookup::new(others));
            let changed = fields.iter().find_map(|(key, value)| match theirs.get(key) {
                Some(other) => Some(first_difference(value, other)?.in_field(key)),
                None => Some(Path::default().in_field(key)),
            });
            let added = || others.iter().find(|(key, _)| ours.get(key).is_none());
            return changed.or_else(|| Some(Path::default().in_field(&added()?.0)));
        }
        (Data::Some(inner), Data::Some(other)) => return first_difference(inner, other),
        (Data::NonFinite(number), Data::NonFinite(other)) => number == other || number.is_nan() && other.is_nan(),
        (Data::Null, Data::Null) => true,
        // Their items are of different types.
        (Data::Bytes(_), Data::List(_)) | (Data::List(_), Data::Bytes(_)) => false,
        _ => !left.is_null_in_json() && is_same_leaf(left, right),
    };
    (!is_same).then(Path::default)
}

/// What a fingerprint takes into account. The order of an object's fields never counts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sight {
    Json,
    Everything,
    /// Everything but the order of lists.
    Unordered,
}

pub(super) fn fingerprint(tree: &Tree, sight: Sight) -> u64 {
    // JSON does not tell the two forms of a list of bytes apart.
    if let (Data::List(items), Sight::Json) = (&tree.data, sight)
        && items.len() > LONGEST_IN_PLACE
        && let Some(bytes) = items.iter().map(Tree::as_byte).collect::<Option<Vec<u8>>>()
    {
        return hash(("bytes", bytes));
    }
    let own = match &tree.data {
        _ if sight == Sight::Json && tree.is_null_in_json() => hash("null"),
        Data::Null => hash("null"),
        Data::Bool(boolean) => hash(("bool", boolean)),
        Data::Number(number) => hash(("number", identity(number))),
        Data::Text(text) => hash(("text", text)),
        Data::Bytes(bytes) => hash(("bytes", bytes)),
        Data::NonFinite(number) => hash(("float", number.to_string())),
        Data::Some(inner) => hash(("some", fingerprint(inner, sight))),
        Data::List(items) => {
            let place = |index: usize| if sight == Sight::Unordered { 0 } else { index };
            let items = items.iter().enumerate().map(|(index, item)| hash((place(index), fingerprint(item, sight))));
            items.fold(hash("list"), u64::wrapping_add)
        }
        Data::Object(fields) => {
            let fields = fields.iter().map(|(key, value)| hash((key, fingerprint(value, sight))));
            fields.fold(hash("object"), u64::wrapping_add)
        }
    };
    if sight == Sight::Json { own } else { hash((tree.kind, own)) }
}

pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
