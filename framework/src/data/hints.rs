//! Telling the compiler that a branch is rare or impossible, at little cost to build.

/// Unwraps a value that the compile-time checks guarantee.
#[inline(always)]
pub fn take<T>(value: Option<T>) -> T {
    if let Some(value) = value { value } else { ruled_out() }
}

/// Tells the optimiser that this branch is rare. `std::hint::cold_path` is newer than our oldest supported Rust.
#[cold]
#[inline(always)]
pub fn cold_path() {}

#[cold]
pub fn ruled_out() -> ! {
    unreachable!("an extension compiles only if its point has what it asks for")
}
