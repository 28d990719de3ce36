//! Values that a call shows to everything beneath it.
//!
//! They stand on a thread-local stack while their call runs. An async call takes its own off
//! whenever it suspends, which is what hides them from other tasks and `join!` branches.

use std::any::Any;
use std::cell::RefCell;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

type Value = Arc<dyn Any + Send + Sync>;

thread_local! {
    static VISIBLE: RefCell<Vec<Value>> = const { RefCell::new(Vec::new()) };
}

/// A point may be called from a thread-local's destructor, when the stack is gone.
fn with_visible<T: Default>(f: impl FnOnce(&mut Vec<Value>) -> T) -> T {
    VISIBLE.try_with(|visible| f(&mut visible.borrow_mut())).unwrap_or_default()
}

/// The innermost `T` that an enclosing call [provides](crate::Call::provide).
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
    with_visible(|visible| visible.iter().rfind(|value| value.is::<T>()).cloned())?.downcast().ok()
}

/// The values of one call. Owning them means that none is dropped while the stack is borrowed.
#[derive(Default)]
pub(crate) struct Provided(Vec<Value>);

impl Provided {
    pub(crate) fn push(&mut self, value: Value) {
        with_visible(|visible| visible.push(Arc::clone(&value)));
        self.0.push(value);
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }
}

impl Drop for Provided {
    fn drop(&mut self) {
        // By identity, not by count: a call that is dropped while suspended has none on the stack.
        for own in self.0.iter().rev() {
            with_visible(|visible| {
                if let Some(at) = visible.iter().rposition(|value| Arc::ptr_eq(value, own)) {
                    visible.remove(at);
                }
            });
        }
    }
}

/// Awaits a future on behalf of a call, and holds that call's values while it is suspended.
pub struct Carry<F> {
    future: F,
    /// How many values on top of the stack are the call's. `None` if it has none and can gain none.
    showing: Option<usize>,
    suspended: Vec<Value>,
}

impl<F> Carry<F> {
    #[inline]
    pub(crate) fn body(provided: usize, future: F) -> Self {
        Self { future, showing: (provided > 0).then_some(provided), suspended: Vec::new() }
    }

    /// Unlike a body, an extension may provide more as it runs.
    pub(crate) fn extension(provided: usize, future: F) -> Self {
        Self { future, showing: Some(provided), suspended: Vec::new() }
    }
}

impl<F: Future + Unpin> Future for Carry<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.get_mut();
        let outer = this.showing.map(|showing| resume(showing, &mut this.suspended));
        let poll = Pin::new(&mut this.future).poll(cx);
        if let (Some(outer), Poll::Pending) = (outer, &poll) {
            this.suspended = suspend(outer);
            this.showing = Some(0);
        }
        poll
    }
}

/// Puts the values back, and returns how many on the stack belong to outer calls.
fn resume(showing: usize, suspended: &mut Vec<Value>) -> usize {
    with_visible(|visible| {
        let outer = visible.len().saturating_sub(showing);
        visible.append(suspended);
        outer
    })
}

fn suspend(outer: usize) -> Vec<Value> {
    with_visible(|visible| visible.drain(outer.min(visible.len())..).collect())
}
