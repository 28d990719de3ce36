//! The span and the trace of one run of a wrapper.

use crate::Call;
use crate::chain::{Plan, Site};
use crate::span::Span;
#[cfg(feature = "dynamic")]
use crate::stopwatch::Stopwatch;

/// The data for the span and trace of a wrapper that has not started yet.
pub(super) struct Observer<'c> {
    site: &'static Site,
    plan: &'c Plan,
    index: usize,
    #[cfg(feature = "dynamic")]
    call_number: Option<u64>,
}

pub(super) struct Observed<'c> {
    #[cfg_attr(not(feature = "dynamic"), expect(dead_code))]
    observer: Observer<'c>,
    pub(super) span: Span,
    #[cfg(feature = "dynamic")]
    began: Option<Stopwatch>,
}

impl<'c> Observer<'c> {
    #[inline]
    pub(super) fn of(plan: &'c Plan, index: usize, call: &mut Call) -> Option<Self> {
        if !plan.is_traced() && !Span::is_wanted() {
            return None;
        }
        Some(Self {
            site: call.site,
            plan,
            index,
            #[cfg(feature = "dynamic")]
            call_number: plan.is_traced().then(|| crate::dynamic::call_number(call)),
        })
    }

    pub(super) fn begin(self) -> Observed<'c> {
        Observed {
            span: Span::of(self.site, &self.plan.wrappers[self.index]),
            #[cfg(feature = "dynamic")]
            began: self.call_number.map(|_| Stopwatch::start()),
            observer: self,
        }
    }
}

impl Observed<'_> {
    #[cfg_attr(not(feature = "dynamic"), expect(unused_variables))]
    pub(super) fn finish(self, has_used_next: bool) {
        #[cfg(feature = "dynamic")]
        if let (Observer { site, plan, index, call_number: Some(number) }, Some(began)) = (self.observer, self.began) {
            let step = crate::dynamic::Step::of_wrapper(number, site, &plan.wrappers[index], began, has_used_next);
            plan.tracers.iter().for_each(|report| report(&step));
        }
    }
}
