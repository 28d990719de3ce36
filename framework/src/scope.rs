//! Changes to the chains that hold for one closure or one future.

use std::fmt;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;

use crate::chain::{Layer, Stack, registry};
use crate::{AttachError, Extension, Tier};

/// Extensions added, disabled or switched on by profile, for one closure or one future.
///
/// Scopes nest, and code outside one never sees it, so parallel tests can each mock the same
/// function. Cloning is cheap.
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
pub struct Scope(Option<Arc<Stack>>);

impl Scope {
    /// Begins a scope that changes nothing yet.
    pub fn builder() -> ScopeBuilder {
        ScopeBuilder { added: Vec::new(), disabled: Vec::new(), profiles: Vec::new() }
    }

    /// Every scope in effect here, as one. Use it to carry them into a spawned task or thread.
    pub fn current() -> Self {
        Self(Stack::current())
    }

    /// Calls `f` inside this scope, itself inside any that are in effect. None applies twice.
    pub fn run<R>(&self, f: impl FnOnce() -> R) -> R {
        let _entered = Stack::enter(Stack::nest(Stack::current(), self.0.clone()));
        f()
    }

    /// Wraps `future` so that it is inside this scope whenever it is polled, on any runtime.
    ///
    /// Tasks that it spawns are outside; see [`current`](Self::current).
    pub fn attach<F: IntoFuture>(&self, future: F) -> impl Future<Output = F::Output> + use<F> {
        let own = self.0.clone();
        async move {
            let mut future = pin!(future.into_future());
            let (mut outer, mut nested) = (None, own.clone());
            poll_fn(|cx| {
                // A nested stack caches its plans, so keep it while the outer one stays the same.
                let current = Stack::current();
                if current.as_ref().map(Arc::as_ptr) != outer.as_ref().map(Arc::as_ptr) {
                    nested = Stack::nest(current.clone(), own.clone());
                    outer = current;
                }
                let _entered = Stack::enter(nested.clone());
                future.as_mut().poll(cx)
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

/// Collects the changes of a [`Scope`].
#[derive(Debug)]
#[must_use]
pub struct ScopeBuilder {
    added: Vec<Extension>,
    disabled: Vec<(String, String)>,
    profiles: Vec<String>,
}

impl ScopeBuilder {
    /// Attaches `extension` inside the scope.
    #[expect(clippy::should_implement_trait, reason = "it adds to a set; `+` would not read as that")]
    pub fn add(mut self, extension: Extension) -> Self {
        self.added.push(extension);
        self
    }

    /// Turns off the extensions called `name` on the point `key`, in both phases, guards included.
    ///
    /// One that this scope or an inner one adds stays on, so a name can be replaced.
    pub fn disable(mut self, key: impl Into<String>, name: impl Into<String>) -> Self {
        self.disabled.push((key.into(), name.into()));
        self
    }

    /// Turns on the trees linked with `extensions!("…", profile = name)`.
    ///
    /// Each of their files replaces the linked one of its name and phase, unless that is a guard.
    pub fn profile(mut self, name: impl Into<String>) -> Self {
        self.profiles.push(name.into());
        self
    }

    /// Makes the scope.
    ///
    /// # Errors
    ///
    /// If a key names no point or several, if a disabled name is neither linked nor attached here
    /// and now, or if no linked extension has a profile.
    pub fn build(self) -> Result<Scope, AttachError> {
        let mut disabled = Vec::new();
        for (key, name) in self.disabled {
            let site = registry::by_key(&key)?;
            let plan = site.plan();
            if !site.linked().iter().chain(plan.entries()).any(|entry| entry.info.name == name) {
                return Err(AttachError::UnknownExtension { key, name });
            }
            disabled.push((site, name));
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
        Ok(Scope(Some(Stack::of(vec![Arc::new(Layer::new(profiled, disabled, added))]))))
    }
}
