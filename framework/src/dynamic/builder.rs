//! Attaching by key or glob.

use std::borrow::Cow;
use std::sync::Arc;

use super::View;
use super::handler::{Handler, Responder};
use super::values::Asked;
use crate::chain::{Action, Entry, Site, registry};
use crate::{AttachError, Extension, ExtensionError, ExtensionInfo, Phase};

/// Begins an extension that runs before the body of every point that `pattern` names.
///
/// `pattern` is a key, or a glob in which `*` stands for any text.
#[track_caller]
pub fn start(pattern: impl Into<String>) -> Builder {
    Builder::new(pattern.into(), Phase::Start)
}

/// Begins an extension that runs after the body of every point that `pattern` names.
///
/// `pattern` is a key, or a glob in which `*` stands for any text.
#[track_caller]
pub fn end(pattern: impl Into<String>) -> Builder {
    Builder::new(pattern.into(), Phase::End)
}

/// The options of an extension that sees JSON, from [`start`] or [`end`].
#[derive(Debug)]
#[must_use]
pub struct Builder {
    pattern: String,
    info: ExtensionInfo,
    /// `None` for everything.
    asks: Option<Vec<String>>,
}

impl Builder {
    #[track_caller]
    pub(super) fn new(pattern: String, phase: Phase) -> Self {
        Self { pattern, info: ExtensionInfo::at_caller("dynamic".into(), phase), asks: Some(Vec::new()) }
    }

    /// Its name in listings and for [`disable`](crate::ScopeBuilder::disable); `dynamic` unless given.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.info.name = Cow::Owned(name.into());
        self
    }

    /// Its place in the chain; 50 unless given.
    pub fn order(mut self, order: u32) -> Self {
        self.info.order = order;
        self
    }

    /// Moves it ahead of the extensions of its phase that are called `name`, if there are any.
    pub fn before(mut self, name: impl Into<String>) -> Self {
        self.info.before.push(Cow::Owned(name.into()));
        self
    }

    /// Moves it behind the extensions of its phase that are called `name`, if there are any.
    pub fn after(mut self, name: impl Into<String>) -> Self {
        self.info.after.push(Cow::Owned(name.into()));
        self
    }

    /// Makes a start extension run after all others, and only read.
    pub fn guard(mut self) -> Self {
        self.info.guard = true;
        self
    }

    /// Reports a panic or a value of the wrong type and goes on, where it would fail the call.
    pub fn optional(mut self) -> Self {
        self.info.optional = true;
        self
    }

    /// Names what to serialise for it: arguments, `this`, and at end `result` and `error`.
    pub fn asks(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        if let Some(asks) = &mut self.asks {
            asks.extend(names.into_iter().map(Into::into));
        }
        self
    }

    /// Serialises everything that can be.
    pub fn asks_all(mut self) -> Self {
        self.asks = None;
        self
    }

    /// Makes the extension, to [register](Extension::register) or add to a scope.
    ///
    /// An `Err` from `function` fails the call, and so does a change that does not fit its type.
    /// Either way none of its changes apply. Where the point [cannot fail](crate::Point::can_fail), it
    /// is reported on standard error and the call goes on.
    ///
    /// # Errors
    ///
    /// If the pattern names no point, if it is a key that several points have, if none of its
    /// points shows a name that was asked for, or if it is a guard at end or on a point that
    /// cannot fail.
    pub fn build(
        self,
        function: impl Fn(&mut View<'_>) -> Result<(), ExtensionError> + Send + Sync + 'static,
    ) -> Result<Extension, AttachError> {
        let function: Arc<dyn Responder> = Arc::new(function);
        self.attach(|site| {
            let asked = self.asks.as_ref().map_or(Asked::ALL, |names| Asked::of(site.meta, names));
            Action::Json(Handler { responder: Arc::clone(&function), asked, is_async: false, replaces_linked: false })
        })
    }

    pub(super) fn attach(&self, action: impl Fn(&Site) -> Action) -> Result<Extension, AttachError> {
        if self.info.guard && self.info.phase == Phase::End {
            return Err(AttachError::GuardAtEnd { key: self.pattern.clone() });
        }
        let sites = registry::by_pattern(&self.pattern)?;
        let shows = |name: &str| {
            (self.info.phase == Phase::End && matches!(name, "result" | "error"))
                || sites.iter().any(|&site| {
                    site.meta.params.iter().any(|param| param.name == name && param.is_shown_at(self.info.phase))
                })
        };
        if let Some(name) = self.asks.iter().flatten().find(|name| !shows(name)) {
            return Err(AttachError::UnknownArgument { key: self.pattern.clone(), name: name.clone() });
        }
        if let Some(site) = sites.iter().find(|site| self.info.guard && !site.meta.result.can_fail) {
            return Err(AttachError::CannotFail { key: site.key().to_owned() });
        }
        let entry = |site| (site, Entry { info: self.info.clone(), profile: None, action: action(site) });
        Ok(Extension { entries: sites.into_iter().map(entry).collect() })
    }
}
