//! Reading the values of a call for one extension, each when it is first needed.

use super::Value;
use super::handler::{Handler, Rejection};
use super::lens::{RESULT, Request};
use super::values::{Asked, Values};
use crate::chain::{Entry, Plan};
use crate::dispatch::Frame;
use crate::expansion::Passing;
use crate::{Call, ExtensionError, Phase};

/// Owned arguments, serialised before the body took them.
struct Kept(Values);

/// Serialises the owned arguments that end extensions ask for, so they need not be `Clone`.
pub(crate) fn keep_for_end(plan: &Plan, call: &mut Call, frame: &mut dyn Frame) {
    let owned = call.site.meta.places(|passing| matches!(passing, Passing::Owned { .. }));
    if call.attempt() == 0 && plan.json_asks_at_end & owned != 0 {
        let kept = Values::read(Asked::arguments(plan.json_asks_at_end & owned), Phase::Start, call, frame);
        call.insert(Kept(kept));
    }
}

pub(crate) struct Reader<'a> {
    pub(super) entry: &'a Entry,
    pub(super) frame: &'a mut dyn Frame,
    pub(crate) call: &'a mut Call,
    /// What has been read so far.
    pub(crate) read: Values,
}

impl Reader<'_> {
    /// Reads whatever the extension asks for and has not read yet.
    pub(crate) fn read_all(&mut self) -> Result<(), Rejection> {
        let arguments = Handler::of(self.entry).asked.places(self.call.site.meta).map(|(_, name)| name);
        arguments.chain(["result", "error"]).try_for_each(|name| self.get(name).map(drop))
    }

    /// Reads an argument, `result` or `error`. The value is `None` if it is absent, has no JSON form, or was not asked
    /// for.
    pub(crate) fn get(&mut self, name: &'static str) -> Result<Option<&Value>, Rejection> {
        if self.read.get(name).is_none() {
            let value = self.serialise(name)?;
            self.read.0.extend(value.map(|value| (name, value)));
        }
        Ok(self.read.get(name))
    }

    fn serialise(&mut self, name: &str) -> Result<Option<Value>, Rejection> {
        let (meta, asked) = (self.call.site.meta, Handler::of(self.entry).asked);
        let is_at_end = self.entry.info.phase != Phase::Start;
        let (request, place) = match asked.places(meta).find(|(_, other)| *other == name) {
            Some((index, _)) if self.entry.info.guard => return self.serialise_for_guard(index, name),
            Some((index, _)) if is_at_end && meta.params[index].passing.is_taken_by_body() => {
                return Ok(self.call.get().and_then(|Kept(kept)| kept.get(name)).cloned());
            }
            Some((index, _)) => (Request::Read { is_exact: false }, index),
            None if is_at_end && name == "result" && asked.result => (Request::Read { is_exact: false }, RESULT),
            None if is_at_end && name == "error" && asked.error => (Request::ReadError, RESULT),
            None => return Ok(None),
        };
        Ok(request.send(place, self.call, self.frame).and_then(Result::ok))
    }

    /// If a guard's argument cannot be read, the call is refused. The guard would otherwise approve a value that it has
    /// not seen.
    fn serialise_for_guard(&mut self, index: usize, name: &str) -> Result<Option<Value>, Rejection> {
        let Handler { asked, responder, .. } = Handler::of(self.entry);
        let cause = match (Request::Read { is_exact: true }).send(index, self.call, self.frame) {
            Some(Ok(value)) => return Ok(Some(value)),
            None if asked.arguments == Asked::ALL.arguments => return Ok(None),
            None => "it is hidden, or its type has no JSON form".to_owned(),
            Some(Err(cause)) => cause,
        };
        let message = format!("{} cannot judge `{name}`: {cause}", responder.describe(self.entry));
        Err(Rejection::Refused(ExtensionError::new(message)))
    }
}
