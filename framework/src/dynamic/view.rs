//! The interface through which a JSON extension reads and changes one call.

use super::Value;
use super::handler::Changes;
use super::values::Values;
use crate::Call;

/// The values that a [dynamic](super) extension [asked](super::Builder::asks) for, and the changes that it makes.
///
/// The changes apply together when the extension returns `Ok`. Each change replaces a whole value. A new value that
/// equals the one that was read is not written, so fields that serde skips survive unless the value changes.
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
    /// `this` and shared references cannot be replaced, and neither can owned arguments at end.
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
