//! What surrounds one run of an extension: its span, its trace if it is a wrapper, and catching its panic if it is
//! `optional`.

use std::sync::Arc;
use std::time::Duration;

use super::{Entry, Site, Step};
use crate::call::Call;
use crate::data::{Effect, InSpan, Span, Stopwatch};

/// Reports on each extension that runs.
pub(crate) trait Tracer: Send + Sync {
    /// Adds steps before and after those of one extension.
    fn surround(&self, site: &'static Site, entry: &Arc<Entry>, steps: Vec<Step>) -> Vec<Step>;

    fn of_wrapper(&self, call: &mut Call, entry: &Arc<Entry>) -> WrapperReport;
}

/// Takes how long a wrapper ran, and its effect.
pub(crate) type WrapperReport = Box<dyn FnOnce(Option<Duration>, Effect) + Send>;

/// The extensions that one hook runs. There are several if the hook is fused.
#[derive(Default)]
pub struct Monitor {
    pub(super) entries: Vec<Arc<Entry>>,
    /// Only a wrapper has any, since the trace of another extension is steps of its own.
    pub(super) tracers: Vec<Arc<dyn Tracer>>,
}

impl Monitor {
    pub(crate) fn of(entry: &Arc<Entry>) -> Self {
        Self { entries: vec![Arc::clone(entry)], tracers: Vec::new() }
    }

    #[inline(always)]
    pub fn is_fused(&self) -> bool {
        self.entries.len() > 1
    }

    /// Enters the span of the extension at `index`.
    #[inline(always)]
    pub fn enter(&self, index: usize, call: &Call) -> Option<InSpan> {
        if Span::is_wanted() { Some(Span::of(call.key(), &self.entries[index].info).enter()) } else { None }
    }

    /// Runs an extension, and lets the call go on if it is `optional` and panics.
    pub fn tolerate(&self, call: &mut Call, extension: &mut dyn FnMut(&mut Call)) {
        let entry = &self.entries[0];
        if !entry.survives(&mut || extension(call)) {
            call.cursor.presume(Effect::Panicked);
            entry.report(call.key(), &"it panicked");
        }
    }

    /// Prepares to observe a wrapper, unless nothing would take note.
    #[inline]
    pub(crate) fn observer(&self, call: &mut Call) -> Option<Box<Observer>> {
        (!self.tracers.is_empty() || Span::is_wanted()).then(|| Observer::new(self, call))
    }
}

/// The span and the trace of one run of a wrapper.
pub(crate) struct Observer {
    key: &'static str,
    entry: Arc<Entry>,
    reports: Vec<WrapperReport>,
    began: Option<Stopwatch>,
}

impl Observer {
    #[cold]
    fn new(monitor: &Monitor, call: &mut Call) -> Box<Self> {
        let entry = Arc::clone(&monitor.entries[0]);
        let reports = monitor.tracers.iter().map(|tracer| tracer.of_wrapper(call, &entry)).collect();
        Box::new(Self { key: call.key(), entry, reports, began: None })
    }

    pub(crate) fn begin(&mut self) -> Span {
        self.began = (!self.reports.is_empty()).then(Stopwatch::start);
        Span::of(self.key, &self.entry.info)
    }

    pub(crate) fn finish(self, has_used_next: bool) {
        let elapsed = self.began.and_then(Stopwatch::elapsed);
        for report in self.reports {
            report(elapsed, if has_used_next { Effect::Continued } else { Effect::Returned });
        }
    }
}
