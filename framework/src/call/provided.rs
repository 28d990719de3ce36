//! Values that a call, a scope or the host makes available to all code that runs inside it.
//!
//! A call's values are kept on a thread-local stack while the call runs. An async call takes its values off the stack
//! whenever it suspends, which hides them from other tasks and `join!` branches.

use std::any::Any;
use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::pin::Pin;
use std::sync::{Arc, PoisonError, RwLock};
use std::task::{Context, Poll};

pub(crate) type Value = Arc<dyn Any + Send + Sync>;

/// A value on the stack, and the address of the [`Provided`] that put it there, or 0 for a scope.
type Showing = (Value, usize);

/// The values that the host provides to the whole process, oldest first.
static FOR_ALL: RwLock<Vec<Value>> = RwLock::new(Vec::new());

thread_local! {
    /// It has no destructor, so that values can be provided in those of other thread-locals.
    static VISIBLE: ManuallyDrop<RefCell<Vec<Showing>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

/// Calls `f` with this thread's stack. An empty stack gives up its memory, since nothing else would free it.
fn with_visible<T>(f: impl FnOnce(&mut Vec<Showing>) -> T) -> T {
    VISIBLE.with(|visible| {
        let mut visible = visible.borrow_mut();
        let output = f(&mut visible);
        if visible.is_empty() {
            *visible = Vec::new();
        }
        output
    })
}

/// Returns the provided value of type `T`, if there is one.
///
/// The innermost value from an enclosing [call](crate::Call::provide) or [scope](crate::ScopeBuilder::provide) wins. If
/// there is none, the result is the latest value that [the host](crate::provide) has provided.
///
/// ```
/// use hookpoint::{Call, extensible, extension, provided};
///
/// struct Locale(&'static str);
///
/// #[extensible]
/// fn greet() -> &'static str {
///     match provided::<Locale>().as_deref() {
///         Some(Locale("fr")) => "bonjour",
///         _ => "hello",
///     }
/// }
///
/// #[extension(start = greet)]
/// fn in_french(call: &mut Call) {
///     call.provide(Locale("fr"));
/// }
///
/// assert_eq!(greet(), "bonjour");
/// assert!(provided::<Locale>().is_none());
/// ```
pub fn provided<T: Send + Sync + 'static>() -> Option<Arc<T>> {
    let near = with_visible(|visible| visible.iter().map(|(value, _)| value).rfind(|value| value.is::<T>()).cloned());
    let for_all =
        || FOR_ALL.read().unwrap_or_else(PoisonError::into_inner).iter().rfind(|value| value.is::<T>()).cloned();
    near.or_else(for_all)?.downcast().ok()
}

/// Adds a process-wide value.
pub(crate) fn offer(value: Value) {
    FOR_ALL.write().unwrap_or_else(PoisonError::into_inner).push(value);
}

/// Removes a process-wide value. The caller's reference keeps the value from being dropped under the lock.
pub(crate) fn withdraw(value: &Value) {
    FOR_ALL.write().unwrap_or_else(PoisonError::into_inner).retain(|other| !Arc::ptr_eq(value, other));
}

/// The values that the enclosing calls and scopes provide, outermost first.
pub(crate) fn all_near() -> Vec<Value> {
    with_visible(|visible| visible.iter().map(|(value, _)| Arc::clone(value)).collect())
}

/// Calls `f` with a scope's values on the stack.
pub(crate) fn showing<R>(values: &[Value], f: impl FnOnce() -> R) -> R {
    struct Restore(usize);

    impl Drop for Restore {
        fn drop(&mut self) {
            with_visible(|visible| visible.truncate(self.0));
        }
    }

    let _restore = (!values.is_empty()).then(|| {
        Restore(with_visible(|visible| {
            visible.extend(values.iter().map(|value| (Arc::clone(value), 0)));
            visible.len() - values.len()
        }))
    });
    f()
}

/// Calls `f` with only these values on the stack.
pub(crate) fn showing_only<R>(values: &[Value], f: impl FnOnce() -> R) -> R {
    struct Restore(Vec<Showing>);

    impl Drop for Restore {
        fn drop(&mut self) {
            with_visible(|visible| std::mem::swap(visible, &mut self.0));
        }
    }

    let _restore = Restore(with_visible(std::mem::take));
    showing(values, f)
}

/// The values that one call provides. This owns them, so that none is dropped while the stack is borrowed. Its address
/// identifies its entries on the stack, and is stable because it lives in the call's boxed store.
#[derive(Default)]
pub(crate) struct Provided {
    values: Vec<Value>,
    shown: Shown,
}

impl Provided {
    pub(crate) fn push(&mut self, value: Value) {
        with_visible(|visible| visible.push((Arc::clone(&value), std::ptr::from_ref(self).addr())));
        self.values.push(value);
    }

    #[inline(never)]
    pub(crate) fn shown(&mut self) -> Option<&mut Shown> {
        self.shown = Shown::new(self.values.len());
        (!self.values.is_empty()).then_some(&mut self.shown)
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }
}

impl Drop for Provided {
    fn drop(&mut self) {
        // Remove by owner and not by count, since a call that is dropped while suspended has no values on the stack.
        let own = std::ptr::from_ref(self).addr();
        if !self.values.is_empty() {
            with_visible(|visible| visible.retain(|(_, owner)| *owner != own));
        }
    }
}

/// Takes a call's values off the stack while a future that it awaits is suspended.
#[derive(Default)]
pub(crate) struct Shown {
    /// How many values on top of the stack are the call's.
    showing: usize,
    suspended: Vec<Showing>,
}

impl Shown {
    pub(crate) fn new(showing: usize) -> Self {
        Self { showing, suspended: Vec::new() }
    }

    /// Puts the call's values back before a poll, and returns how many values on the stack belong to outer calls.
    pub(crate) fn resume(&mut self) -> usize {
        with_visible(|visible| {
            let outer = visible.len().saturating_sub(self.showing);
            visible.append(&mut self.suspended);
            outer
        })
    }

    pub(crate) fn suspend(&mut self, outer: usize) {
        self.showing = 0;
        with_visible(|visible| self.suspended.extend(visible.drain(outer.min(visible.len())..)));
    }

    /// Puts the values of a suspended call back for the destructors that run as it is cancelled. The call's
    /// [`Provided`] is dropped after those, and takes the values off for good.
    #[inline(never)]
    pub(crate) fn cancel(&mut self) {
        if !self.suspended.is_empty() {
            self.resume();
        }
    }
}

/// A call's [`Shown`], if it provides any value, for as long as the call awaits its body.
pub(crate) struct Awaiting<'a>(pub(crate) Option<&'a mut Shown>);

impl Awaiting<'_> {
    #[inline(always)]
    pub(crate) fn poll<F: Future>(&mut self, body: Pin<&mut F>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let outer = if let Some(shown) = &mut self.0 { shown.resume() } else { 0 };
        let poll = body.poll(cx);
        if let (Some(shown), Poll::Pending) = (&mut self.0, &poll) {
            shown.suspend(outer);
        }
        poll
    }

    #[inline]
    pub(crate) fn cancel(&mut self) {
        if let Some(shown) = &mut self.0 {
            shown.cancel();
        }
    }
}

impl Drop for Awaiting<'_> {
    #[inline]
    fn drop(&mut self) {
        self.cancel();
    }
}

/// A future that polls a point's body with the call's provided values on the stack.
pub struct Carry<'a, F> {
    pub(crate) body: Pin<&'a mut F>,
    pub(crate) shown: Awaiting<'a>,
}

impl<F: Future> Future for Carry<'_, F> {
    type Output = F::Output;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let Self { body, shown } = self.get_mut();
        shown.poll(body.as_mut(), cx)
    }
}
