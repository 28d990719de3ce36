//! Scopes: changes to the extensions that apply only within one closure or one future.

use std::fmt;
use std::sync::Arc;

use super::check::points_with;
use super::{Extension, Install, scoped_future, stateful};
use crate::call::provided::{self, Value};
use crate::chain::{Layer, Stack, registry};
use crate::data::{AttachError, Tier};

/// A set of extensions that are added, disabled or switched on by profile, for one closure or one future.
///
/// Scopes nest. A scope applies only on the thread that runs it, so parallel tests can each mock the same function.
/// Cloning is cheap. A scope can also belong to one instance of a type, with [`#[extensible(scope = …)]`](crate::extensible).
/// The default scope is empty.
///
/// ```
/// use hookpoint::{Scope, extensible, extension_fn};
///
/// #[extensible]
/// fn shipping(grams: u32) -> u32 {
///     300 + grams / 10
/// }
///
/// let free = extension_fn!(end = shipping, |result: &mut u32| *result = 0);
/// let sale = Scope::builder().add(free).build()?;
///
/// assert_eq!(sale.run(|| shipping(100)), 0);
/// assert_eq!(shipping(100), 310);
/// # Ok::<(), hookpoint::AttachError>(())
/// ```
///
/// # Pools that steal work
///
/// A thread that waits inside a scope may run someone else's job meanwhile, as a worker of `rayon` does. That job is
/// then inside the scope too. Run each job in [`Scope::current()`](Self::current) or [`Scope::none()`](Self::none),
/// which replace whatever the thread is in.
///
/// ```
/// use hookpoint::Scope;
/// use rayon::prelude::*;
///
/// #[hookpoint::extensible]
/// fn shipping(grams: u32) -> u32 {
///     300 + grams / 10
/// }
///
/// let scope = Scope::current();
/// let total: u32 = [100, 200].par_iter().map(|&grams| scope.run(|| shipping(grams))).sum();
/// assert_eq!(total, 630);
/// ```
#[derive(Clone, Default)]
pub struct Scope {
    /// `None` if the scope changes nothing.
    pub(crate) contents: Option<Arc<Contents>>,
    /// Whether the scope takes the place of the thread's scopes and values, and does not nest inside them.
    replaces: bool,
}

pub(crate) struct Contents {
    pub(crate) stack: Option<Arc<Stack>>,
    pub(crate) provided: Vec<Value>,
}

impl Scope {
    fn of(stack: Option<Arc<Stack>>, provided: Vec<Value>) -> Self {
        let is_empty = stack.is_none() && provided.is_empty();
        Self { contents: (!is_empty).then(|| Arc::new(Contents { stack, provided })), replaces: false }
    }

    /// The scopes in effect inside this one, when it is entered from `outer`.
    pub(crate) fn stack_within(&self, outer: Option<Arc<Stack>>) -> Option<Arc<Stack>> {
        let own = self.contents.as_ref().and_then(|contents| contents.stack.clone());
        if self.replaces { own } else { Stack::nest(outer, own) }
    }

    /// Calls `f` with this scope's values, and with `stack` as the thread's scopes.
    pub(crate) fn run_on<R>(&self, stack: Option<Arc<Stack>>, f: impl FnOnce() -> R) -> R {
        let _entered = Stack::enter(stack);
        let values = self.contents.as_ref().map_or(&[][..], |contents| &contents.provided);
        if self.replaces { provided::showing_only(values, f) } else { provided::showing(values, f) }
    }

    /// Returns a builder for a scope, with no changes yet.
    pub fn builder() -> ScopeBuilder {
        ScopeBuilder { added: Vec::new(), disabled: Vec::new(), profiles: Vec::new(), provided: Vec::new() }
    }

    /// Combines all scopes that are currently in effect into one, including the values that they and the enclosing
    /// calls provide.
    ///
    /// Use it to carry them into a spawned task or thread. Unlike a scope that you build, this one does not nest. While
    /// it runs, it replaces the scopes and values of the thread, so the work sees exactly what this caller sees.
    pub fn current() -> Self {
        Self { replaces: true, ..Self::of(Stack::current(), provided::all_near()) }
    }

    /// Returns the scope in which no scope is in effect, and no scope or enclosing call provides a value.
    ///
    /// It is what [`current`](Self::current) returns on a new thread. The [default](Self::default) scope is empty too,
    /// but it nests, and so changes nothing.
    pub const fn none() -> Self {
        Self { contents: None, replaces: true }
    }

    /// Calls `f` inside this scope.
    ///
    /// A scope that you build nests inside any that are already in effect, and applies only once if it is entered twice.
    pub fn run<R>(&self, f: impl FnOnce() -> R) -> R {
        self.run_on(self.stack_within(Stack::current()), f)
    }

    /// Wraps `future` so that it is inside this scope whenever it is polled, and when it is dropped, on any runtime.
    ///
    /// Tasks that the future spawns are outside the scope. Use [`current`](Self::current) to carry it into them.
    pub fn attach<F: IntoFuture>(&self, future: F) -> impl Future<Output = F::Output> + use<F> {
        scoped_future::new(self.clone(), future)
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}

/// A builder that collects the changes that a [`Scope`] makes.
#[derive(Debug)]
#[must_use]
pub struct ScopeBuilder {
    added: Vec<Extension>,
    disabled: Vec<(String, String)>,
    profiles: Vec<String>,
    provided: Vec<Value>,
}

impl ScopeBuilder {
    /// Attaches `extension` inside the scope.
    #[expect(clippy::should_implement_trait, reason = "it adds to a set; `+` would not read as that")]
    pub fn add(mut self, extension: Extension) -> Self {
        self.added.push(extension);
        self
    }

    /// Attaches the methods of `value` inside the scope, as [`install`](crate::install) does for the whole process.
    pub fn install(self, value: impl Install) -> Self {
        self.add(stateful::as_extension(value))
    }

    /// Makes `value` available through [`provided`](crate::provided) inside the scope, where it shadows any outer value
    /// of the same type.
    pub fn provide<T: Send + Sync + 'static>(mut self, value: T) -> Self {
        self.provided.push(Arc::new(value));
        self
    }

    /// Turns off the extensions called `name` on the point `key`, in all phases, guards included.
    ///
    /// As for [`disable`](crate::disable), `key` can be a glob in which `*` stands for any text.
    ///
    /// An extension that this scope or an inner one adds stays on, so you can replace an extension with another of the
    /// same name.
    pub fn disable(mut self, key: impl Into<String>, name: impl Into<String>) -> Self {
        self.disabled.push((key.into(), name.into()));
        self
    }

    /// Turns on the trees linked with `extensions!("…", profile = name)`.
    ///
    /// Each file of those trees replaces the linked extension that has the same name and phase, unless that extension
    /// is a guard.
    pub fn profile(mut self, name: impl Into<String>) -> Self {
        self.profiles.push(name.into());
        self
    }

    /// Builds the scope.
    ///
    /// # Errors
    ///
    /// Fails if a key or glob matches no point, if several points have a key, if a disabled name belongs to no linked
    /// or currently attached extension, or if no linked extension has a requested profile.
    pub fn build(self) -> Result<Scope, AttachError> {
        let mut disabled = Vec::new();
        for (key, name) in self.disabled {
            disabled.extend(points_with(&key, &name)?.into_iter().map(|site| (site, name.clone())));
        }

        let mut profiled = Vec::new();
        for name in self.profiles {
            let entries = registry::profile(&name);
            if entries.is_empty() {
                return Err(AttachError::UnknownProfile { name });
            }
            profiled.extend(entries);
        }

        let added = self.added.into_iter().flat_map(|extension| extension.into_tier(Tier::Scope));
        let layer = Layer::new(profiled, disabled, added);
        Ok(Scope::of((!layer.is_empty()).then(|| Stack::of(vec![Arc::new(layer)])), self.provided))
    }
}
