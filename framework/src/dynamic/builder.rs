//! Attaching by key or glob.

use std::borrow::Cow;
use std::sync::Arc;

use super::View;
use super::handler::{Handler, Responder};
use super::values::Asked;
use crate::chain::{Action, Entry, Site, registry};
use crate::control::Extension;
use crate::data::{AttachError, ExtensionError, ExtensionInfo, Phase};

/// Returns a builder for an extension that runs before the body of every point that matches `pattern`.
///
/// `pattern` is a key, or a glob in which `*` stands for any text.
#[track_caller]
pub fn start(pattern: impl Into<String>) -> Builder {
    Builder::new(pattern.into(), Phase::Start)
}

/// Returns a builder for an extension that runs after the body of every point that matches `pattern`.
///
/// `pattern` is a key, or a glob in which `*` stands for any text.
#[track_caller]
pub fn end(pattern: impl Into<String>) -> Builder {
    Builder::new(pattern.into(), Phase::End)
}

/// A builder for an extension that sees arguments and results as JSON. [`start`] and [`end`] create one.
#[derive(Debug)]
#[must_use]
pub struct Builder {
    pattern: String,
    info: ExtensionInfo,
    /// The names of the values to serialise. `None` stands for all of them.
    asks: Option<Vec<String>>,
}

impl Builder {
    #[track_caller]
    pub(super) fn new(pattern: String, phase: Phase) -> Self {
        Self { pattern, info: ExtensionInfo::at_caller("dynamic".into(), phase), asks: Some(Vec::new()) }
    }

    /// Sets the extension's name, for listings and [`disable`](crate::ScopeBuilder::disable). The default is `dynamic`.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.info.name = Cow::Owned(name.into());
        self
    }

    /// Sets the extension's order number. Lower numbers run first, and the default is 50.
    pub fn order(mut self, order: u32) -> Self {
        self.info.order = order;
        self
    }

    /// Runs the extension before any extensions of the same phase that are called `name`.
    pub fn before(mut self, name: impl Into<String>) -> Self {
        self.info.before.push(Cow::Owned(name.into()));
        self
    }

    /// Runs the extension after any extensions of the same phase that are called `name`.
    pub fn after(mut self, name: impl Into<String>) -> Self {
        self.info.after.push(Cow::Owned(name.into()));
        self
    }

    /// Makes a start extension a guard, which runs after all other start extensions and can only read the arguments.
    pub fn guard(mut self) -> Self {
        self.info.guard = true;
        self
    }

    /// Makes the extension optional: if it panics or sets a value that cannot be written, that is reported and the call
    /// continues.
    pub fn optional(mut self) -> Self {
        self.info.optional = true;
        self
    }

    /// Names the values to serialise for the extension: arguments, `this`, and at end `result` and `error`.
    pub fn asks(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        if let Some(asks) = &mut self.asks {
            asks.extend(names.into_iter().map(Into::into));
        }
        self
    }

    /// Asks for every value that can be serialised.
    pub fn asks_all(mut self) -> Self {
        self.asks = None;
        self
    }

    /// Builds the extension, which you can then [register](Extension::register) or add to a scope.
    ///
    /// An `Err` from `function` fails the call, and so does setting a value that [cannot be written](View). Either way,
    /// none of the function's changes apply. If the point [cannot fail](crate::Point::can_fail), the error is reported
    /// on standard error and the call continues.
    ///
    /// # Errors
    ///
    /// Fails if the pattern matches no point or is a key that several points share, or if none of the matching points
    /// has a value that was asked for. Also fails for a guard at end, or on a point that cannot fail.
    pub fn build(
        self,
        function: impl Fn(&mut View<'_>) -> Result<(), ExtensionError> + Send + Sync + 'static,
    ) -> Result<Extension, AttachError> {
        let function: Arc<dyn Responder> = Arc::new(function);
        self.attach(|site| {
            let asked = self.asks.as_ref().map_or(Asked::ALL, |names| Asked::of(site.meta, names));
            let responder = Arc::clone(&function);
            Action::Untyped(Arc::new(Handler { responder, asked, is_async: false, replaces_linked: false }))
        })
    }

    pub(super) fn attach(&self, action: impl Fn(&Site) -> Action) -> Result<Extension, AttachError> {
        if self.info.guard && self.info.phase == Phase::End {
            return Err(AttachError::GuardAtEnd { key: self.pattern.clone() });
        }
        let sites = registry::by_pattern(&self.pattern)?;
        let shows = |name: &str| {
            (self.info.phase == Phase::End && matches!(name, "result" | "error"))
                || sites.iter().filter_map(|site| site.meta.param(name)).any(|param| param.is_shown_at(self.info.phase))
        };
        if let Some(name) = self.asks.iter().flatten().find(|name| !shows(name)) {
            return Err(AttachError::UnknownArgument { key: self.pattern.clone(), name: name.clone() });
        }
        if let Some(site) = sites.iter().find(|site| self.info.guard && !site.meta.result.can_fail) {
            return Err(AttachError::CannotFail { key: site.key().to_owned() });
        }
        for (site, former) in sites.iter().flat_map(|site| self.asks.iter().flatten().map(move |name| (site, name))) {
            if let Some(name) = site.meta.successor_of(former) {
                registry::tell_once(format!("the argument `{former}` of `{}` is now `{name}`", site.key()));
            }
        }
        let entry = |site| (site, Entry { info: self.info.clone(), profile: None, action: action(site) });
        Ok(Extension { entries: sites.into_iter().map(entry).collect() })
    }
}
