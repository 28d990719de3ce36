//! Where an async point keeps its result while it waits.
//!
//! A point's future must stay `Send` even if its result is not, so no value of type `R` may be in scope at an `.await`.
//! During the wait the current result is *parked*: whatever part of it is `Send` is moved into a `Park`.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::Mutex;

/// The latest result, on its way to the extensions. It has no destructor, so rustc can tell that it is not held across
/// an `.await`.
pub struct Newest<R>(pub(super) ManuallyDrop<Option<R>>);

impl<R> Newest<R> {
    pub const NONE: Self = Self(ManuallyDrop::new(None));

    #[inline(always)]
    pub fn of(result: R) -> Self {
        Self(ManuallyDrop::new(Some(result)))
    }

    pub fn so_far(result: Option<R>) -> Self {
        Self(ManuallyDrop::new(result))
    }
}

/// Storage for the current result while an async extension is awaited.
pub trait Park<R> {
    /// Whether every result can be stored.
    const PARKS_ALL: bool = false;

    fn can_park(result: &Option<R>) -> bool {
        result.is_none()
    }

    /// Moves the result into storage, or drops it if it cannot be stored.
    fn park(&mut self, _: Option<R>) {}

    /// Takes the stored result back.
    fn unpark(&mut self) -> Option<R> {
        None
    }

    /// The result after a wait: the extension's, if it gave one, and otherwise the stored one.
    #[inline(never)]
    fn resume(&mut self, given: Newest<R>) -> Newest<R> {
        Newest::so_far(ManuallyDrop::into_inner(given.0).or(self.unpark()))
    }

    fn result_mut(&mut self) -> Option<&mut R> {
        None
    }

    /// Where the body can leave its result for a wrapper.
    fn handoff(&self) -> Option<&Mutex<Option<R>>> {
        None
    }
}

pub struct ParksAll<R>(pub(crate) Storage<R>);
pub struct ParksSuccess<T, E>(pub(crate) Storage<T>, pub(crate) PhantomData<fn() -> E>);
pub struct ParksNothing;

/// The mutex makes the storage `Sync`. It is locked only to hand the body's result to a wrapper.
#[cfg(feature = "async-around")]
type Storage<T> = Mutex<Option<T>>;
#[cfg(not(feature = "async-around"))]
type Storage<T> = Option<T>;

#[inline]
fn stored<T>(parked: &mut Storage<T>) -> &mut Option<T> {
    #[cfg(feature = "async-around")]
    let parked = parked.get_mut().unwrap_or_else(std::sync::PoisonError::into_inner);
    parked
}

impl<R> Park<R> for ParksAll<R> {
    const PARKS_ALL: bool = true;

    fn can_park(_: &Option<R>) -> bool {
        true
    }

    fn park(&mut self, result: Option<R>) {
        *stored(&mut self.0) = result;
    }

    fn unpark(&mut self) -> Option<R> {
        stored(&mut self.0).take()
    }

    #[inline]
    fn result_mut(&mut self) -> Option<&mut R> {
        stored(&mut self.0).as_mut()
    }

    #[cfg(feature = "async-around")]
    fn handoff(&self) -> Option<&Mutex<Option<R>>> {
        Some(&self.0)
    }
}

impl<T, E> Park<Result<T, E>> for ParksSuccess<T, E> {
    fn can_park(result: &Option<Result<T, E>>) -> bool {
        !matches!(result, Some(Err(_)))
    }

    fn park(&mut self, result: Option<Result<T, E>>) {
        *stored(&mut self.0) = result.and_then(Result::ok);
    }

    fn unpark(&mut self) -> Option<Result<T, E>> {
        stored(&mut self.0).take().map(Ok)
    }
}

impl<R> Park<R> for ParksNothing {}
