//! The description of an extension.

use std::borrow::Cow;
use std::fmt;
use std::panic::Location;

use super::Role;

/// A description of one attached extension, from [`Point::extensions`](crate::Point::extensions).
#[derive(Clone, Debug)]
pub struct ExtensionInfo {
    pub(crate) name: Cow<'static, str>,
    pub(crate) phase: Phase,
    pub(crate) order: u32,
    pub(crate) tier: Tier,
    pub(crate) guard: bool,
    pub(crate) optional: bool,
    pub(crate) module: &'static str,
    pub(crate) file: Cow<'static, str>,
    pub(crate) line: u32,
    pub(crate) before: Vec<Cow<'static, str>>,
    pub(crate) after: Vec<Cow<'static, str>>,
}

impl ExtensionInfo {
    /// Describes a run-time extension with default options, located at the caller's file and line.
    #[track_caller]
    pub(crate) fn at_caller(name: Cow<'static, str>, phase: Phase) -> Self {
        let source = Location::caller();
        Self {
            name,
            phase,
            order: 50,
            tier: Tier::Host,
            guard: false,
            optional: false,
            module: "",
            file: source.file().into(),
            line: source.line(),
            before: Vec::new(),
            after: Vec::new(),
        }
    }

    pub(crate) fn role(&self) -> Role {
        match self.phase {
            Phase::Start if self.guard => Role::Guard,
            Phase::Start => Role::Start,
            Phase::Around | Phase::End => Role::End,
        }
    }

    /// The extension's name, as [`disable`](crate::ScopeBuilder::disable) takes it: `trim` for `_10_trim.rs`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the extension runs before, around or after the body.
    pub fn phase(&self) -> Phase {
        self.phase
    }

    /// The extension's order number. Lower numbers run first.
    pub fn order(&self) -> u32 {
        self.order
    }

    /// The names of the extensions that this one asks to run before.
    pub fn before(&self) -> impl Iterator<Item = &str> {
        self.before.iter().map(|name| &**name)
    }

    /// The names of the extensions that this one asks to run after.
    pub fn after(&self) -> impl Iterator<Item = &str> {
        self.after.iter().map(|name| &**name)
    }

    /// How the extension was attached.
    pub fn tier(&self) -> Tier {
        self.tier
    }

    /// Whether the extension is a guard, which runs after all other start extensions and can only read the arguments.
    pub fn is_guard(&self) -> bool {
        self.guard
    }

    /// Whether the extension is optional, so that the call continues if it panics or otherwise breaks.
    pub fn is_optional(&self) -> bool {
        self.optional
    }

    /// The file that defines the extension. For a file in a tree, the path is relative to its crate's root.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line that defines the extension.
    pub fn line(&self) -> u32 {
        self.line
    }
}

/// The part of a call in which an extension runs. It displays as the name of the phase's folder in a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Phase {
    /// Before the body.
    Start,
    /// After the body, on every return.
    End,
    /// Around the body, after the guards have allowed the call.
    Around,
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Start => "start",
            Self::End => "end",
            Self::Around => "around",
        })
    }
}

/// How an extension was attached. Among extensions with the same order number, the greater tier runs later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Tier {
    /// Linked into the binary by `#[extension]`.
    Linked = 10,
    /// [Registered](crate::Extension::register) at run time.
    Host = 20,
    /// A plugin in the user's folder.
    User = 30,
    /// A trusted plugin in the project's folder.
    Project = 40,
    /// [Added](crate::ScopeBuilder::add) to a scope.
    Scope = 50,
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Linked => "linked",
            Self::Host => "host",
            Self::User => "user",
            Self::Project => "project",
            Self::Scope => "scope",
        })
    }
}
