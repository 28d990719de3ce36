//! Making a Rust value from an extension's JSON, without losing what the extension left alone.
//!
//! JSON shows less than serde knows, and serde drops what it does not expect. So a write has these steps:
//!
//! 1. [`capture`] serialises the old value to a [`Tree`], which also holds what JSON shows as null.
//! 2. [`restore`] copies those parts into the new value, wherever the extension left the null in place.
//! 3. [`decode`] deserialises the outcome.
//! 4. The old value must survive the same trip unchanged, and [`ignored`] must find no field that the type passed over.
//!
//! A read captures a tree too, so that each type's `Serialize` is compiled for one serializer only.

mod bytes;
mod capture;
mod compare;
mod decode;
mod ignored;
mod json;
mod restore;
mod tree;

pub(super) use self::capture::capture;
pub(crate) use self::compare::is_same_json;
pub(super) use self::decode::decode;
pub(super) use self::tree::Tree;
use self::tree::{Data, Path};

pub type Decode<T> = fn(&Tree) -> serde_json::Result<Box<T>>;
pub type Capture<T> = fn(&T) -> serde_json::Result<Tree>;
pub type Equals<T> = fn(&T, &T) -> bool;

/// What can be done with a type. `Made` is the owned form of `Seen`, which is usually the same type.
pub(super) struct Codec<Seen: ?Sized, Made> {
    pub(super) decode: Decode<Made>,
    pub(super) borrow: fn(&Made) -> &Seen,
    pub(super) capture: Option<Capture<Seen>>,
    pub(super) equals: Option<Equals<Seen>>,
}

/// Why a value is not written.
pub(super) enum Refusal {
    WrongType(serde_json::Error, Path),
    UnknownField(Path),
    ReadOnlyField(Path),
    /// This part would not keep its value, although the extension did not touch it.
    Lost(Path),
    /// A part that serde does not show would not keep its value.
    HiddenPartLost,
    /// The extension moved nulls here that stand for different values.
    Unclear(Path),
    TooManyDoubts,
}

impl<Seen: ?Sized, Made> Codec<Seen, Made> {
    /// `old` is the value that `given` is a changed copy of. There is none if the extension did not read it.
    pub(super) fn write(&self, old: Option<&Seen>, mut given: Tree) -> Result<Box<Made>, Refusal> {
        if !matches!(given.data, Data::List(_) | Data::Bytes(_) | Data::Object(_)) {
            return (self.decode)(&given).map_err(|error| Refusal::WrongType(error, Path::default()));
        }
        let old = old.and_then(|old| Some((old, (self.capture?)(old).ok()?)));
        let old = old.filter(|(_, before)| given.may_keep_part_of(before));
        if let Some((_, before)) = &old {
            restore::restore(&mut given, before)?;
        }
        // This comes first so that its copies are gone before the new value is made, but a wrong type is the better error.
        let survival = old.map_or(Ok(false), |(old, before)| self.survives(old, &before));
        let made = (self.decode)(&given).map_err(|error| Refusal::WrongType(error, given.path_of_failure()))?;
        let is_rest_proven = survival?;
        let again = |tree: &Tree| self.show(&*(self.decode)(tree).ok()?);
        ignored::find(&mut given, self.show(&made).as_ref(), is_rest_proven, &again)?;
        Ok(made)
    }

    fn show(&self, made: &Made) -> Option<Tree> {
        (self.capture?)((self.borrow)(made)).ok()
    }

    /// Checks that deserialising `before` gives `old` again. Returns `false` if it gives an error, as when the
    /// extension is there to repair an invalid value.
    fn survives(&self, old: &Seen, before: &Tree) -> Result<bool, Refusal> {
        let Ok(copy) = (self.decode)(before) else { return Ok(false) };
        let Some(after) = self.show(&copy) else { return Ok(false) };
        if let Some(path) = compare::first_difference(before, &after) {
            return Err(Refusal::Lost(path));
        }
        // A value that holds NaN equals nothing, so its `PartialEq` cannot tell.
        match self.equals.is_some_and(|equals| !equals(old, (self.borrow)(&copy)) && equals(old, old)) {
            true => Err(Refusal::HiddenPartLost),
            false => Ok(true),
        }
    }
}

impl Refusal {
    /// The reason, worded to follow the extension's name. `name` is an argument or `result`.
    pub(super) fn explain(&self, name: &str) -> String {
        match self {
            Self::WrongType(error, _) if super::borrowing::is_cause_of(error) => {
                format!("set `{name}`, which cannot be written, as its type borrows its text from the caller")
            }
            Self::WrongType(error, path) => {
                let what = if name == "result" { "a result".to_owned() } else { format!("`{name}` to a value") };
                let place = if path.is_empty() { String::new() } else { format!(", at `{name}{path}`") };
                format!("set {what} of the wrong type: {error}{place}")
            }
            Self::UnknownField(path) => format!("set `{name}{path}`, but there is no such field"),
            Self::ReadOnlyField(path) => format!("set `{name}{path}`, but that field cannot be written"),
            Self::Lost(path) => {
                format!("changed `{name}`, but `{name}{path}` would not keep its value, as serde does not read it back")
            }
            Self::HiddenPartLost => format!(
                "changed `{name}`, but a part that serde skips or alters would not keep its value: \
                 `{name}` does not equal a copy of itself that serde has made"
            ),
            Self::Unclear(path) => format!(
                "rearranged `{name}{path}`, where null stands for a value that JSON lacks, such as infinity; \
                 which null stands for what cannot be told any more"
            ),
            Self::TooManyDoubts => format!("set too many fields of `{name}` that its type does not show again"),
        }
    }
}
