//! Entries: each is one extension, or one instruction such as "disable", attached to one point.

use std::fmt;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::{Declared, Made, Site, Step, Tracer, Wiring};
use crate::data::{ExtensionInfo, Tier};

pub(crate) type Attached = (&'static Site, Arc<Entry>);

pub(crate) struct Entry {
    pub(crate) info: ExtensionInfo,
    pub(crate) profile: Option<&'static str>,
    pub(crate) action: Action,
}

pub(crate) enum Action {
    Typed(Typed),
    Untyped(Arc<dyn Untyped>),
    /// Removes the extensions that have this entry's name. It is not itself an extension.
    Disable,
    /// Receives a report on each extension that runs. It is not itself an extension.
    Trace(Arc<dyn Tracer>),
}

/// An extension that was compiled against its point.
pub(crate) struct Typed {
    pub(super) declared: &'static Declared,
    pub(super) make: Arc<dyn Fn(Wiring) -> Made + Send + Sync>,
    /// One bit for each argument that the extension asks for.
    pub(super) asks: u64,
    pub(super) may_retry: bool,
}

/// An extension that knows nothing of its point's types, and so brings steps of its own.
pub(crate) trait Untyped: Send + Sync {
    /// One bit for each argument that the extension asks for.
    fn asks(&self) -> u64;

    /// Whether the extension takes the place of a linked one that has its name.
    fn replaces_linked(&self) -> bool;

    /// `views` has one bit for each view that the extension asks for.
    fn steps(self: Arc<Self>, site: &'static Site, entry: &Arc<Entry>, views: u32) -> Vec<Step>;

    /// A step that an end extension needs just before the body, while the arguments are still there.
    fn step_before_body(&self, site: &'static Site) -> Option<Step>;
}

impl Entry {
    pub(super) fn typed(&self) -> Option<&Typed> {
        match &self.action {
            Action::Typed(typed) => Some(typed),
            _ => None,
        }
    }

    pub(super) fn is_extension(&self) -> bool {
        matches!(self.action, Action::Typed(_) | Action::Untyped(_))
    }

    /// One bit for each argument that the extension asks for.
    pub(super) fn asks(&self) -> u64 {
        match &self.action {
            Action::Typed(typed) => typed.asks,
            Action::Untyped(untyped) => untyped.asks(),
            Action::Disable | Action::Trace(_) => 0,
        }
    }

    /// Returns `false` if this extension is `optional` and `run` panics.
    pub(crate) fn survives(&self, run: &mut dyn FnMut()) -> bool {
        if self.info.optional {
            // By marking an extension optional, its author asserts that it is harmless to stop it half way.
            return catch_unwind(AssertUnwindSafe(run)).is_ok();
        }
        run();
        true
    }

    /// Reports on standard error that this extension was skipped, for when the call cannot return that as an error.
    pub(crate) fn report(&self, key: &str, cause: &dyn fmt::Display) {
        let info = &self.info;
        let cause = cause.to_string().replace(char::is_control, " ");
        // Unlike `eprintln!`, this does not panic when standard error is closed.
        let _ = writeln!(
            std::io::stderr(),
            "hookpoint: skipped `{}` ({}:{}) at the {} of `{key}`: {cause}",
            info.name,
            info.file,
            info.line,
            info.phase,
        );
    }

    /// Whether `file` replaces this entry: the entry is linked, is not a guard, and has the same name and phase.
    pub(crate) fn is_replaced_by(&self, file: &ExtensionInfo) -> bool {
        let own = &self.info;
        own.tier == Tier::Linked && !own.guard && (own.phase, &own.name) == (file.phase, &file.name)
    }
}
