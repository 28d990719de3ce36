//! The `tracing` span around one run of an extension. Without the feature `tracing` it does nothing.

use super::ExtensionInfo;

pub(crate) struct Span(#[cfg(feature = "tracing")] tracing::Span);

/// Leaves the span when it is dropped.
pub struct InSpan {
    #[cfg(feature = "tracing")]
    _entered: tracing::span::EnteredSpan,
}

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
    pub(crate) fn of(key: &str, info: &ExtensionInfo) -> Self {
        Self(
            #[cfg(feature = "tracing")]
            tracing::debug_span!(
                target: "hookpoint",
                "extension",
                point = key,
                phase = %info.phase,
                name = info.name(),
                order = info.order,
            ),
        )
    }

    pub(crate) fn enter(&self) -> InSpan {
        InSpan {
            #[cfg(feature = "tracing")]
            _entered: self.0.clone().entered(),
        }
    }
}
