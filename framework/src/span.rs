//! The `tracing` span around one run of an extension. Without the feature `tracing` it does nothing.

use crate::chain::{Entry, Site};

pub(crate) struct Span(#[cfg(feature = "tracing")] tracing::Span);

impl Span {
    /// Whether any subscriber may be interested in `DEBUG` spans.
    #[inline(always)]
    pub(crate) fn is_wanted() -> bool {
        #[cfg(feature = "tracing")]
        {
            use tracing::level_filters::{LevelFilter, STATIC_MAX_LEVEL};
            tracing::Level::DEBUG <= STATIC_MAX_LEVEL && tracing::Level::DEBUG <= LevelFilter::current()
        }
        #[cfg(not(feature = "tracing"))]
        false
    }

    #[cfg_attr(not(feature = "tracing"), expect(unused_variables))]
    pub(crate) fn of(site: &Site, entry: &Entry) -> Self {
        Self(
            #[cfg(feature = "tracing")]
            tracing::debug_span!(
                target: "hookpoint",
                "extension",
                point = site.key(),
                phase = %entry.info.phase,
                name = entry.info.name(),
                order = entry.info.order,
            ),
        )
    }

    pub(crate) fn in_scope<R>(&self, f: impl FnOnce() -> R) -> R {
        #[cfg(feature = "tracing")]
        let _entered = self.0.enter();
        f()
    }
}
