//! One call, as an extension that sees JSON has it.

use super::Value;
use super::handler::Changes;
use super::values::Values;
use crate::Call;

/// What a [dynamic](super) extension [asked](super::Builder::asks) for, and the changes it wants.
///
/// Changes apply together when it returns `Ok`. Each replaces a value whole, and one that equals
/// what was read is not written, so fields that serde skips survive unless the value changes.
#[derive(Debug)]
pub struct View<'a> {
    pub(super) call: &'a mut Call,
    pub(super) read: &'a Values,
    pub(super) changes: Changes,
}

impl View<'_> {
    /// An argument or `this`, as it was when the extension began.
    ///
    /// `None` if it was not asked for, is hidden, or has no JSON form, as `u128::MAX` has none. NaN
    /// reads as null. A guard never meets these cases: the call is refused before it runs.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.read.get(name)
    }

    /// At end, the result. For a `Result` it is the `Ok` value, and `None` if there is an error.
    pub fn result(&self) -> Option<&Value> {
        self.get("result")
    }

    /// At end, the text of the `Err`, if there is one and `error` or `result` was asked for.
    pub fn error(&self) -> Option<&str> {
        self.get("error")?.as_str()
    }

    /// Replaces an argument. `this` and shared references cannot be, nor owned arguments at end.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.changes.arguments.retain(|(earlier, _)| earlier != name);
        self.changes.arguments.push((name.to_owned().into(), value.into()));
    }

    /// At start, skips the body and gives this result. At end, replaces the result or the error.
    ///
    /// For a `Result` it is the `Ok` value.
    pub fn set_result(&mut self, value: impl Into<Value>) {
        self.changes.result = Some(value.into());
    }

    /// The call's key and state.
    pub fn call(&mut self) -> &mut Call {
        self.call
    }
}
