//! What surrounds one run of an extension: its span, its trace, and the net under `optional`.

use std::fmt;
use std::future::poll_fn;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::Poll;

use super::hook::BoxFuture;
use crate::chain::{Entry, Site};
use crate::provided::Carry;

/// How one run of an extension bore on the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Effect {
    /// The call went on.
    Continued,
    /// It gave a result in place of the body's.
    Returned,
    /// It made the result an error.
    Failed,
    /// It asked for the body to run again.
    Retried,
    /// It is optional and panicked, so the call went on.
    Panicked,
}

pub(crate) struct Observation<'a> {
    site: &'static Site,
    pub(crate) entry: &'a Entry,
    /// Atomic only so that an async extension's future can borrow this and stay `Send`.
    pub(crate) panicked: AtomicBool,
    #[cfg(feature = "tracing")]
    span: tracing::Span,
    #[cfg(feature = "dynamic")]
    pub(crate) trace: Option<Box<crate::dynamic::Before<'a>>>,
}

impl<'a> Observation<'a> {
    pub(crate) fn new(site: &'static Site, entry: &'a Entry) -> Self {
        Self {
            site,
            entry,
            panicked: AtomicBool::new(false),
            #[cfg(feature = "tracing")]
            span: tracing::debug_span!(
                target: "hookpoint",
                "extension",
                point = site.key(),
                phase = %entry.info.phase,
                name = entry.info.name(),
                order = entry.info.order,
            ),
            #[cfg(feature = "dynamic")]
            trace: None,
        }
    }

    /// Returns `None` if an optional extension panicked.
    pub(super) fn run<T>(&self, extension: impl FnOnce() -> T) -> Option<T> {
        let (mut extension, mut outcome) = (Some(extension), None);
        self.run_erased(&mut || {
            if let Some(extension) = extension.take() {
                outcome = Some(extension());
            }
        });
        outcome
    }

    fn run_erased(&self, extension: &mut dyn FnMut()) {
        #[cfg(feature = "tracing")]
        let _entered = self.span.enter();
        if !self.entry.info.optional {
            return extension();
        }
        // Marking an extension optional is its author's word that half of its work does no harm.
        if catch_unwind(AssertUnwindSafe(extension)).is_err() {
            self.panicked.store(true, Relaxed);
            report(self.site, self.entry, &"it panicked");
        }
    }

    /// [`run`](Self::run) for each poll of an async extension.
    pub(super) fn await_rest<T>(&self, provided: usize, mut rest: BoxFuture<'_, T>) -> impl Future<Output = Option<T>> {
        let polled = poll_fn(move |cx| match self.run(|| rest.as_mut().poll(cx)) {
            Some(poll) => poll.map(Some),
            None => Poll::Ready(None),
        });
        Carry::extension(provided, polled)
    }
}

/// Whether a subscriber may want our spans. Without one, a linked chain skips all of this file.
#[inline(always)]
pub(super) fn spans_enabled() -> bool {
    #[cfg(feature = "tracing")]
    {
        use tracing::level_filters::{LevelFilter, STATIC_MAX_LEVEL};
        tracing::Level::DEBUG <= STATIC_MAX_LEVEL && tracing::Level::DEBUG <= LevelFilter::current()
    }
    #[cfg(not(feature = "tracing"))]
    false
}

/// Tells of an extension that was skipped, where the call has no error to carry the news.
pub(crate) fn report(site: &'static Site, entry: &Entry, cause: &dyn fmt::Display) {
    let info = &entry.info;
    let cause = cause.to_string().replace(char::is_control, " ");
    // Unlike `eprintln!`, this does not panic when standard error is closed.
    let _ = writeln!(
        std::io::stderr(),
        "hookpoint: skipped `{}` ({}:{}) at the {} of `{}`: {cause}",
        info.name,
        info.file,
        info.line,
        info.phase,
        site.key(),
    );
}
