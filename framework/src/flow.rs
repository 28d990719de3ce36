//! What an extension returns to steer a call.

/// What a start extension wants done with the body.
///
/// ```
/// use hookpoint::{Start, extensible, extension};
///
/// #[extensible]
/// fn shipping(grams: u32) -> u32 {
///     300 + grams / 10
/// }
///
/// #[extension(start = shipping)]
/// fn letters_are_free(grams: u32) -> Start<u32> {
///     if grams < 20 { Start::Return(0) } else { Start::Continue }
/// }
///
/// assert_eq!((shipping(10), shipping(100)), (0, 310));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub enum Start<R> {
    /// Go on. An earlier extension's `Return` still stands.
    Continue,
    /// Skip the body and use this result.
    ///
    /// Later start extensions still run, so that a cache cannot bypass a guard, and a later
    /// `Return` wins. On a point marked `first`, only the guards do.
    Return(R),
}

/// What an end extension wants done next.
///
/// ```
/// use hookpoint::{Call, End, extensible, extension};
///
/// #[extensible]
/// fn roll(die: &mut u32) -> u32 {
///     *die += 1;
///     *die
/// }
///
/// #[extension(end = roll)]
/// fn until_six(result: u32, call: &Call) -> End {
///     if result < 6 && call.attempt() < 10 { End::Retry } else { End::Continue }
/// }
///
/// assert_eq!(roll(&mut 0), 6);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub enum End {
    /// Go on to the next extension.
    Continue,
    /// Run the body again now, then the end extensions from the first.
    ///
    /// Start extensions do not run again. Guards do, if an end extension has run that could change an
    /// argument. After a skipped body this means `Continue`. Nothing limits
    /// the number of attempts: check [`Call::attempt`](crate::Call::attempt).
    Retry,
}

/// How one run of an extension bore on the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Effect {
    /// The call went on.
    Continued,
    /// It gave a result in place of the body's.
    Returned,
    /// It made the result an error.
    Failed,
    /// It asked for the body to run again.
    Retried,
    /// It is optional and panicked, so the call went on.
    Panicked,
}
