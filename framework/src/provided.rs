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
pub(crate) struct Provided {
    values: Vec<Value>,
    shown: Shown,
}

impl Provided {
    pub(crate) fn push(&mut self, value: Value) {
        with_visible(|visible| visible.push(Arc::clone(&value)));
        self.values.push(value);
    }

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
        // By identity, not by count: a call that is dropped while suspended has none on the stack.
        for own in self.values.iter().rev() {
            with_visible(|visible| {
                if let Some(at) = visible.iter().rposition(|value| Arc::ptr_eq(value, own)) {
                    visible.remove(at);
                }
            });
        }
    }
}

/// Takes a call's values off the stack while a future that it awaits is suspended.
#[derive(Default)]
pub(crate) struct Shown {
    /// How many values on top of the stack are the call's.
    showing: usize,
    suspended: Vec<Value>,
}

impl Shown {
    pub(crate) fn new(showing: usize) -> Self {
        Self { showing, suspended: Vec::new() }
    }

    /// Puts the values back before a poll, and returns how many on the stack belong to outer calls.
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
}

/// A point's body, which sees the values of its call whenever it is polled.
pub struct Carry<'a, F> {
    pub(crate) body: Pin<&'a mut F>,
    pub(crate) shown: Option<&'a mut Shown>,
}

impl<F: Future> Future for Carry<'_, F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let Self { body, shown } = self.get_mut();
        let outer = if let Some(shown) = shown { shown.resume() } else { 0 };
        let poll = body.as_mut().poll(cx);
        if let (Some(shown), Poll::Pending) = (shown, &poll) {
            shown.suspend(outer);
        }
        poll
    }
}
