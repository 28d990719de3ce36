//! The constant that stands beside each extensible function, and attaching a hook through it.

use std::any::Any;

use super::Meta;
use crate::chain::{Action, Entry, Site};
use crate::dispatch::Dispatcher;
use crate::{Extension, ExtensionInfo, Phase, Tier};

pub struct PointRef<S: ?Sized + 'static, E: ?Sized + 'static> {
    pub dispatcher: &'static Dispatcher<S, E>,
    /// Also held here because a constant cannot read it out of the static.
    pub meta: Option<&'static Meta>,
}

/// What a path resolves to when it names no point, so that the error is ours to word.
pub struct Missing {
    pub meta: Option<&'static Meta>,
}

impl Missing {
    pub const POINT: Self = Self { meta: None };
}

pub trait Checked<const PASSED: bool> {
    type Point;
    fn point(self) -> Self::Point;
}

impl<P> Checked<true> for P {
    type Point = P;

    fn point(self) -> P {
        self
    }
}

/// `PASSED` is the constant that runs the checks. If it panics, the returned type is an error to
/// rustc, which then reports nothing further about the extension.
pub fn checked<const PASSED: bool, P: Checked<PASSED>>(point: P) -> P::Point {
    point.point()
}

/// What an extension's attribute and place say about it.
pub struct Declared {
    pub name: &'static str,
    pub order: u32,
    pub guard: bool,
    pub optional: bool,
    pub is_async: bool,
    pub writes: bool,
    pub profile: Option<&'static str>,
    pub module: &'static str,
    pub file: &'static str,
    pub line: u32,
}

impl<S: ?Sized + Send + Sync, E: ?Sized + Send + Sync> PointRef<S, E> {
    pub fn start(self, declared: Declared, hook: Box<S>) -> Extension {
        declared.attach(&self.dispatcher.site, Phase::Start, Box::new(hook), 0)
    }

    /// `keeps` is a closure so that rustc looks at it after `hook`, which decides its types.
    pub fn end(self, declared: Declared, hook: Box<E>, keeps: impl FnOnce() -> u64) -> Extension {
        declared.attach(&self.dispatcher.site, Phase::End, Box::new(hook), keeps())
    }
}

impl Declared {
    /// Not generic, so that it is compiled once and not for each point.
    fn attach(self, site: &'static Site, phase: Phase, hook: Box<dyn Any + Send + Sync>, keeps: u64) -> Extension {
        let Self { name, order, guard, optional, is_async, writes, profile, module, file, line } = self;
        let info = ExtensionInfo {
            name: name.into(),
            phase,
            order,
            tier: Tier::Linked,
            guard,
            optional,
            module,
            file: file.into(),
            line,
        };
        Extension {
            entries: vec![(site, Entry { info, profile, action: Action::Typed { hook, is_async, keeps, writes } })],
        }
    }
}
