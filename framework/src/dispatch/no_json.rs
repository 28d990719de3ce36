//! The JSON view without the `dynamic` feature: nothing, at no cost.

use std::marker::PhantomData;

use super::Verdict;
use super::observe::{Effect, Observation};
use crate::Call;
use crate::chain::{Entry, Plan};

pub struct Lens<A, R>(PhantomData<fn(&mut A, R)>);

impl<A, R> Clone for Lens<A, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, R> Copy for Lens<A, R> {}

impl<A, R> Lens<A, R> {
    #[inline(always)]
    pub fn new(_: &A, _: crate::expansion::Probe<R>) -> Self {
        Self(PhantomData)
    }

    pub(super) fn observe<'a>(
        self,
        _: &'a Plan,
        entry: &'a Entry,
        call: &mut Call,
        _: &mut A,
        _: Option<&R>,
    ) -> Observation<'a> {
        Observation::new(call.site, entry)
    }

    pub(super) fn finish(self, _: Observation<'_>, _: Effect, _: &mut Call, _: &mut A, _: Option<&R>) {}

    pub(super) fn keep_for_end(self, _: &Plan, _: &mut A, _: &mut Call) {}

    pub(super) fn ask(self, _: &Entry, _: &mut A, _: &mut Call, _: Option<&R>) -> Option<std::future::Ready<()>> {
        None
    }

    pub(super) fn conclude_start(self, entry: &Entry, (): (), args: &mut A, call: &mut Call) -> Verdict<R> {
        self.run_start(entry, args, call)
    }

    pub(super) fn conclude_end(self, entry: &Entry, (): (), args: &mut A, call: &mut Call, result: &mut R) {
        self.run_end(entry, args, call, result);
    }

    pub(super) fn run_start(self, _: &Entry, _: &mut A, _: &mut Call) -> Verdict<R> {
        unreachable!("every extension is typed")
    }

    pub(super) fn run_end(self, _: &Entry, _: &mut A, _: &mut Call, _: &mut R) {
        unreachable!("every extension is typed")
    }
}

#[doc(hidden)]
#[macro_export]
macro_rules! __lens {
    ($frame:ident, $result:expr, $($arguments:tt)*) => {
        $crate::__private::Lens::new(&$frame, $result)
    };
}
