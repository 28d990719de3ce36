//! The values of a call that an extension asks for, as JSON.

use super::Value;
use super::lens::{RESULT, Request};
use crate::dispatch::Frame;
use crate::expansion::{Meta, Passing};
use crate::{Call, Phase};

/// The set of values to serialise for an extension.
#[derive(Clone, Copy)]
pub(crate) struct Asked {
    /// One bit for each place in the frame.
    pub(crate) arguments: u64,
    pub(super) result: bool,
    pub(super) error: bool,
}

impl Asked {
    pub(crate) const ALL: Self = Self { arguments: u64::MAX, result: true, error: true };

    pub(crate) fn of(meta: &Meta, names: &[String]) -> Self {
        let has = |wanted: &str| names.iter().any(|name| name == wanted);
        let arguments = meta.places_of(&has);
        Self { arguments, result: has("result"), error: has("result") || has("error") }
    }

    pub(super) fn arguments(arguments: u64) -> Self {
        Self { arguments, result: false, error: false }
    }

    /// The values that a trace reads. Views are left out: a view exists only for the extensions that ask for it, so it
    /// would seem to come and go.
    pub(super) fn all_but_views(meta: &Meta) -> Self {
        Self { arguments: meta.places(|passing| !matches!(passing, Passing::View)), ..Self::ALL }
    }

    pub(super) fn without_result(self) -> Self {
        Self::arguments(self.arguments)
    }

    /// The index and name of each argument that is asked for.
    pub(super) fn places(self, meta: &'static Meta) -> impl Iterator<Item = (usize, &'static str)> {
        meta.params
            .iter()
            .map(|param| param.name)
            .enumerate()
            .filter(move |(index, _)| self.arguments >> index & 1 == 1)
    }
}

/// Arguments by name, then `result` or `error`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Values(pub(crate) Vec<(&'static str, Value)>);

impl Values {
    pub(crate) fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(other, _)| *other == name).map(|(_, value)| value)
    }

    /// Serialises the values in `asked`, except those with no JSON form and, at end, the arguments that the body has
    /// taken.
    pub(super) fn read(asked: Asked, phase: Phase, call: &mut Call, frame: &mut dyn Frame) -> Self {
        let meta = call.site.meta;
        let is_taken = |index: usize| phase == Phase::End && meta.params[index].passing.is_taken_by_body();
        let read = || Request::Read { is_exact: false };
        let arguments =
            asked.places(meta).filter(|(index, _)| !is_taken(*index)).map(|(index, name)| (name, index, read()));
        let result = asked.result.then(|| ("result", RESULT, read()));
        let error = asked.error.then_some(("error", RESULT, Request::ReadError));
        let requests = arguments.chain(result).chain(error);
        Self(
            requests
                .filter_map(|(name, place, request)| Some((name, request.send(place, call, frame)?.ok()?)))
                .collect(),
        )
    }
}

impl Passing {
    /// Whether an end extension no longer finds the argument in the frame.
    pub(super) fn is_taken_by_body(self) -> bool {
        matches!(self, Self::Owned { .. } | Self::Exclusive { at_end: false })
    }

    pub(crate) fn is_writable(self, phase: Phase) -> bool {
        match self {
            Self::Owned { .. } | Self::Text { replaceable: true } => phase == Phase::Start,
            Self::Exclusive { at_end } => at_end || phase == Phase::Start,
            _ => false,
        }
    }
}
