//! State that lasts for one call of a point.

use std::any::Any;
use std::fmt;
use std::mem::{self, ManuallyDrop};
use std::sync::{Arc, Mutex};

use super::cursor::Cursor;
use super::provided::{Provided, Shown, Value};
use crate::data::{Description, Effect, Meta, Role};

/// The state of one call of a point. An extension gets it by naming a parameter `call`.
///
/// Whatever is stored here is dropped on every exit: a return, a panic or a dropped future. End
/// extensions run only on a return, so clean-up belongs in the `Drop` of a value that the call
/// [holds](Self::hold).
///
/// ```
/// use hookpoint::{Call, extensible, extension};
/// use std::time::Instant;
///
/// #[extensible]
/// fn render(page: &str) {}
///
/// struct Began(Instant);
///
/// #[extension(start = render)]
/// fn start_clock(call: &mut Call) {
///     call.insert(Began(Instant::now()));
/// }
///
/// #[extension(end = render)]
/// fn report(call: &Call) {
///     let Began(began) = call.get().unwrap();
///     println!("{} took {:?}", call.key(), began.elapsed());
/// }
///
/// render("home");
/// ```
pub struct Call {
    point: &'static Description,
    pub(crate) cursor: Cursor,
    /// Boxed on first use, so that a call without state allocates nothing. Dropped by hand, so that
    /// the check for `None` is inlined.
    store: ManuallyDrop<Option<Box<Store>>>,
}

#[derive(Default)]
struct Store {
    // First, so that provided values are withdrawn even if a destructor in `state` panics.
    provided: Provided,
    held: Held,
    /// The values given to `insert`. They are shared only with the copies of the call that wrappers read, and those
    /// copies are dropped before any extension can write again.
    state: Vec<Arc<dyn Any + Send + Sync>>,
}

/// The values given to `hold`. The mutexes are never locked: they only make `Call` `Sync` whatever it holds.
#[derive(Default)]
struct Held(Vec<Mutex<Box<dyn Send>>>);

impl Drop for Held {
    fn drop(&mut self) {
        // The vector then drops the values in reverse order of holding, and continues if one of them panics.
        self.0.reverse();
    }
}

impl Call {
    #[inline]
    pub(crate) fn new(point: &'static Description) -> Self {
        Self { point, cursor: Cursor::NEW, store: ManuallyDrop::new(None) }
    }

    /// The key of the point being called.
    pub fn key(&self) -> &'static str {
        &self.point.key
    }

    #[inline]
    pub(crate) fn meta(&self) -> &'static Meta {
        self.point.meta
    }

    /// Follows the verdict of an extension.
    #[inline(always)]
    pub(crate) fn note(&mut self, role: Role, effect: Effect) {
        self.cursor.note(role, effect, self.point.meta);
    }

    /// The number of the current attempt to run the body.
    ///
    /// It is 0 in start extensions, 1 in wrappers and end extensions on the first attempt, and 2 after one retry. It
    /// stays 0 if the body is skipped on the first attempt.
    #[inline]
    pub fn attempt(&self) -> u32 {
        self.cursor.attempt
    }

    /// Whether a start extension has returned a result or an error in place of the body's.
    #[inline]
    pub fn skipped(&self) -> bool {
        self.cursor.skipped
    }

    /// Stores a value until the call ends, and returns the previous value of the same type, if there was one.
    ///
    /// All extensions of the call share the store, so use a type of your own. For a permit or a
    /// lock guard, there is [`hold`](Self::hold).
    pub fn insert<T: Send + Sync + 'static>(&mut self, value: T) -> Option<T> {
        if let Some(stored) = self.get_mut() {
            return Some(mem::replace(stored, value));
        }
        self.store.get_or_insert_default().state.push(Arc::new(value));
        None
    }

    /// Returns the value of type `T` that was [inserted](Self::insert), if there is one.
    pub fn get<T: 'static>(&self) -> Option<&T> {
        self.store.as_ref()?.state.iter().find_map(|value| value.downcast_ref())
    }

    /// Returns a mutable reference to the value of type `T` that was [inserted](Self::insert), if there is one.
    pub fn get_mut<T: 'static>(&mut self) -> Option<&mut T> {
        self.store.as_mut()?.state.iter_mut().find(|value| value.is::<T>()).and_then(Arc::get_mut)?.downcast_mut()
    }

    /// Keeps a value, such as a permit or a lock guard, until the call ends in any way.
    ///
    /// Unlike [`insert`](Self::insert), this replaces nothing, so any number of extensions can hold values of the same
    /// type. Values are dropped in reverse order: the last to be held goes first.
    pub fn hold(&mut self, value: impl Send + 'static) {
        self.store.get_or_insert_default().held.0.push(Mutex::new(Box::new(value)));
    }

    /// Makes a value available through [`provided`](crate::provided) to the rest of this call, and to whatever it calls
    /// or awaits.
    ///
    /// No other task or `join!` branch sees the value. It shadows any outer value of the same type until this call
    /// ends.
    pub fn provide<T: Send + Sync + 'static>(&mut self, value: T) {
        self.provide_shared(Arc::new(value));
    }

    pub(crate) fn provide_shared(&mut self, value: Value) {
        self.store.get_or_insert_default().provided.push(value);
    }

    /// Makes the copy that a wrapper reads, because the original is passed on to the inner wrappers.
    pub(crate) fn copy(&self) -> Self {
        let store = self.store.as_ref().map(|store| Box::new(Store { state: store.state.clone(), ..Store::default() }));
        Self { point: self.point, cursor: self.cursor.clone(), store: ManuallyDrop::new(store) }
    }

    #[inline]
    pub(crate) fn has_store(&self) -> bool {
        self.store.is_some()
    }

    /// The call's provided values, which must be taken off the thread's stack whenever the body suspends.
    #[inline]
    pub(crate) fn shown(&mut self) -> Option<&mut Shown> {
        self.store.as_mut()?.provided.shown()
    }

    #[inline]
    pub(crate) fn provided_count(&self) -> usize {
        self.store.as_ref().map_or(0, |store| store.provided.len())
    }
}

impl Drop for Call {
    #[inline]
    fn drop(&mut self) {
        #[inline(never)]
        fn clear(store: &mut Option<Box<Store>>) {
            *store = None;
        }

        if self.has_store() {
            clear(&mut self.store);
        }
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("key", &self.key())
            .field("attempt", &self.cursor.attempt)
            .field("skipped", &self.cursor.skipped)
            .finish_non_exhaustive()
    }
}
