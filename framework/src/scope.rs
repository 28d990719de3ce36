//! Scopes: changes to the extensions that apply only within one closure or one future.

use std::fmt;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;

use crate::chain::{Layer, Stack, registry};
use crate::control::points_with;
use crate::provided::{self, Value};
use crate::{AttachError, Extension, Install, Tier};

/// A set of extensions that are added, disabled or switched on by profile, for one closure or one future.
///
/// Scopes nest. Code outside a scope is not affected by it, so parallel tests can each mock the same function. Cloning
/// is cheap. A scope can also belong to one instance of a type, with [`#[extensible(scope = …)]`](crate::extensible).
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
#[derive(Clone, Default)]
pub struct Scope(pub(crate) Option<Arc<Contents>>);

pub(crate) struct Contents {
    pub(crate) stack: Option<Arc<Stack>>,
    pub(crate) provided: Vec<Value>,
}

impl Scope {
    fn of(stack: Option<Arc<Stack>>, provided: Vec<Value>) -> Self {
        Self((stack.is_some() || !provided.is_empty()).then(|| Arc::new(Contents { stack, provided })))
    }

    fn stack(&self) -> Option<Arc<Stack>> {
        self.0.as_ref()?.stack.clone()
    }

    fn provided(&self) -> &[Value] {
        self.0.as_ref().map_or(&[], |contents| &contents.provided)
    }

    /// Returns a builder for a scope, with no changes yet.
    pub fn builder() -> ScopeBuilder {
        ScopeBuilder { added: Vec::new(), disabled: Vec::new(), profiles: Vec::new(), provided: Vec::new() }
    }

    /// Combines all scopes that are currently in effect into one, including the values that they and the enclosing
    /// calls provide.
    ///
    /// Use it to carry them into a spawned task or thread.
    pub fn current() -> Self {
        Self::of(Stack::current(), provided::all_near())
    }

    /// Calls `f` inside this scope.
    ///
    /// The scope nests inside any that are already in effect. A scope that is entered twice applies only once.
    pub fn run<R>(&self, f: impl FnOnce() -> R) -> R {
        let _entered = Stack::enter(Stack::nest(Stack::current(), self.stack()));
        provided::showing(self.provided(), f)
    }

    /// Wraps `future` so that it is inside this scope whenever it is polled, on any runtime.
    ///
    /// Tasks that the future spawns are outside the scope. Use [`current`](Self::current) to carry it into them.
    pub fn attach<F: IntoFuture>(&self, future: F) -> impl Future<Output = F::Output> + use<F> {
        let own = self.clone();
        async move {
            let mut future = pin!(future.into_future());
            let (mut outer, mut nested) = (None, own.stack());
            poll_fn(|cx| {
                // Plans are cached per stack, so reuse the nested stack for as long as the outer one stays the same.
                let current = Stack::current();
                if current.as_ref().map(Arc::as_ptr) != outer.as_ref().map(Arc::as_ptr) {
                    nested = Stack::nest(current.clone(), own.stack());
                    outer = current;
                }
                let _entered = Stack::enter(nested.clone());
                provided::showing(own.provided(), || future.as_mut().poll(cx))
            })
            .await
        }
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
        self.add(crate::stateful::as_extension(value))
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
