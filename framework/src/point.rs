//! Listing the points of a binary and their extensions.

use std::borrow::Cow;
use std::fmt;
use std::panic::Location;

use crate::AttachError;
use crate::chain::{Site, registry};

/// Lists every point in this binary, sorted by key, whether or not it has been called.
///
/// ```
/// #[hookpoint::extensible(module = "shop")]
/// fn shipping(grams: u32) -> u32 {
///     300 + grams / 10
/// }
///
/// let point = hookpoint::points().find(|point| point.key() == "shop::shipping").unwrap();
/// assert_eq!(point.signature(), "fn shipping(grams: u32) -> u32");
/// assert_eq!(point.extensions().count(), 0);
/// ```
pub fn points() -> impl Iterator<Item = Point> {
    registry::sites().iter().map(|&site| Point(site))
}

/// Checks that a guard called `name` would run if the point `key` were called now, in the current scope.
///
/// A guard is silently absent if its crate is not linked, its handle was dropped, or a scope disables it. A host that
/// depends on a guard should call this at start-up, or in a test.
///
/// ```
/// #[hookpoint::extensible(module = "shop")]
/// fn refund(cents: u32) -> Result<(), String> {
///     Ok(())
/// }
///
/// #[hookpoint::extension(start = refund, guard)]
/// fn limit(cents: u32) -> Result<(), String> {
///     if cents > 10_000 { Err("too much".into()) } else { Ok(()) }
/// }
///
/// hookpoint::require_guard("shop::refund", "limit")?;
/// # Ok::<(), hookpoint::AttachError>(())
/// ```
///
/// # Errors
///
/// Fails if there is no such guard, or if the key matches no point or several.
pub fn require_guard(key: &str, name: &str) -> Result<(), AttachError> {
    let is_there = Point(registry::by_key(key)?).extensions().any(|info| info.guard && info.name == name);
    if is_there { Ok(()) } else { Err(AttachError::MissingGuard { key: key.to_owned(), name: name.to_owned() }) }
}

/// A description of one `#[extensible]` function, from [`points`].
#[derive(Clone, Copy)]
pub struct Point(pub(crate) &'static Site);

impl Point {
    /// The point's key: its module path and qualified name, such as `shop::cart::Cart::add`.
    pub fn key(&self) -> &'static str {
        self.0.key()
    }

    /// Whether the key matches `glob`, in which `*` stands for any text, `::` included.
    pub fn matches(&self, glob: &str) -> bool {
        registry::matches(glob, self.key())
    }

    /// The function's signature on one line, without its visibility.
    pub fn signature(&self) -> &'static str {
        self.0.meta.signature
    }

    /// The function's doc comment without its markers, or an empty string if there is none.
    pub fn doc(&self) -> String {
        let lines: Vec<_> = self.0.meta.doc.lines().map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
        lines.join("\n").trim().to_owned()
    }

    /// The note of the function's `#[deprecated]`, which may be empty, or `None` if the function is not deprecated.
    ///
    /// Callers are moving away from such a point, so its extensions see fewer and fewer calls.
    pub fn deprecated(&self) -> Option<&'static str> {
        self.0.meta.deprecated
    }

    /// The file that defines the function, as `file!()` gives it.
    pub fn file(&self) -> &'static str {
        self.0.meta.file
    }

    /// The line of the function's name.
    pub fn line(&self) -> u32 {
        self.0.meta.line
    }

    /// The names by which extensions can ask for arguments, `this` and views included.
    pub fn arguments(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.0.meta.params.iter().filter(|param| param.is_visible()).map(|param| param.name)
    }

    /// Whether the function is `async`.
    pub fn is_async(&self) -> bool {
        self.0.meta.is_async
    }

    /// Whether the function returns a `Result` whose error converts from [`ExtensionError`](crate::ExtensionError).
    pub fn can_fail(&self) -> bool {
        self.0.meta.result.can_fail
    }

    /// The extensions that a call would run if it were made now, in the current scope. They come in running order.
    pub fn extensions(&self) -> impl Iterator<Item = ExtensionInfo> + use<> {
        let plan = self.0.plan();
        let all: Vec<_> = plan.entries().map(|entry| entry.info.clone()).collect();
        all.into_iter()
    }
}

impl fmt::Debug for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Point").field(&self.key()).finish()
    }
}

/// A description of one attached extension, from [`Point::extensions`].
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
