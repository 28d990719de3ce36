//! Listing the points of a binary and their extensions.

use std::fmt;

use crate::chain::{Site, registry};
use crate::data::{AttachError, ExtensionInfo};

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
    let site = registry::by_key(key)?;
    registry::tell_if_renamed(key, site);
    let is_there = Point(site).extensions().any(|info| info.guard && info.name == name);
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

    /// The keys that the point used to have, from the option [`was`](crate::extensible#was-and-arg).
    pub fn former_keys(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.0.meta.history.keys.iter().copied()
    }

    /// Whether the key, or a former one, matches `glob`, in which `*` stands for any text, `::` included.
    pub fn matches(&self, glob: &str) -> bool {
        self.0.keys().any(|key| registry::matches(glob, key))
    }

    /// The function's signature on one line, without its visibility.
    pub fn signature(&self) -> &'static str {
        self.0.meta.signature()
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
        self.0.meta.history.deprecated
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

    /// Whether the function returns a `Result` whose error converts from [`ExtensionError`](crate::ExtensionError),
    /// or is made by the option [`fail`](crate::extensible#fail).
    pub fn can_fail(&self) -> bool {
        self.0.meta.result.can_fail
    }

    /// The extensions that a call would run if it were made now, in the current scope. They come in running order.
    pub fn extensions(&self) -> impl Iterator<Item = ExtensionInfo> + use<> {
        let plan = self.0.plan();
        let all: Vec<_> = plan.entries.iter().map(|entry| entry.info.clone()).collect();
        all.into_iter()
    }
}

impl fmt::Debug for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Point").field(&self.key()).finish()
    }
}
