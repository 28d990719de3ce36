//! The interface through which a JSON extension reads and changes one call.

use super::Value;
use super::handler::Changes;
use super::values::Values;
use crate::call::Call;

/// The values that a [dynamic](super) extension [asked](super::Builder::asks) for, and the changes that it makes.
///
/// The changes apply together when the extension returns `Ok`.
///
/// # What a change keeps
///
/// If the extension has read a value, what it sets is taken as a changed copy. The parts that it left alone keep their
/// values, even those that JSON shows as null: infinities, NaN and `Some(None)`. To make such a field `None`, remove
/// it. The extension is broken, and the error names the part, if one would not survive being deserialised, or if the
/// extension sets a field that the type ignores. A value that the extension has not read is replaced whole.
///
/// # Fields that serde skips
///
/// Serde does not show a field that is marked `skip` or `skip_serializing`, so a change cannot keep it. If the type
/// implements `PartialEq`, a change that would make such a field differ is refused. Otherwise the field is reset. The
/// same goes for variants of an untagged enum that serialise alike.
#[derive(Debug)]
pub struct View<'a> {
    pub(super) call: &'a mut Call,
    pub(super) read: &'a Values,
    pub(super) changes: Changes,
}

impl View<'_> {
    /// Returns an argument or `this`, as it was when the extension began.
    ///
    /// Returns `None` if the value was not asked for, is hidden, or has no JSON form, like `u128::MAX`. NaN reads as
    /// null. If a guard asks by name for a value that cannot be read exactly, the call is refused before it runs.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.read.get(name)
    }

    /// Returns the result, at end. For a `Result` this is the `Ok` value, or `None` if there is an error.
    pub fn result(&self) -> Option<&Value> {
        self.get("result")
    }

    /// Returns the text of the `Err`, at end, if there is one and `error` or `result` was asked for.
    pub fn error(&self) -> Option<&str> {
        self.get("error")?.as_str()
    }

    /// Replaces an argument.
    ///
    /// `this` and shared references cannot be replaced, and neither can owned arguments at end, or a type that would
    /// borrow from the JSON, such as `Option<&str>`.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.changes.arguments.retain(|(earlier, _)| earlier != name);
        self.changes.arguments.push((name.to_owned().into(), value.into()));
    }

    /// At start, skips the body and gives this result. At end, replaces the result or the error.
    ///
    /// If the point returns a `Result`, `value` is the `Ok` value.
    pub fn set_result(&mut self, value: impl Into<Value>) {
        self.changes.result = Some(value.into());
    }

    /// Returns the call, which has the point's key and the state that extensions share.
    pub fn call(&mut self) -> &mut Call {
        self.call
    }
}
