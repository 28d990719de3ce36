//! Leaving a script behind, in a host that cannot unwind.
//!
//! Luau raises an error as a C++ exception, and with `panic = "abort"` the process aborts if one passes through Rust
//! code. So such a host stops a script by making it yield. That is impossible inside a metamethod, a pattern match or a
//! callback of `table.sort`. The script therefore runs on a stack of its own, which the host can leave for good.

use std::cell::RefCell;
use std::{io, mem};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

pub const IS_NEEDED: bool = cfg!(panic = "abort");
/// As much as a main thread usually has, since host functions may run on it. Only the pages in use take memory.
const SIZE: usize = 8 << 20;

thread_local!(static SPARE: RefCell<Option<DefaultStack>> = const { RefCell::new(None) });
scoped_tls_hkt::scoped_thread_local!(static WAY_OUT: for<'a> Option<&'a Yielder<(), ()>>);

/// Runs `work` on this thread and another stack. Returns `None` if it called [`leave`].
pub fn run<T: 'static>(work: impl FnOnce() -> T + 'static) -> io::Result<Option<T>> {
    let stack = SPARE.try_with(RefCell::take).ok().flatten().map_or_else(|| DefaultStack::new(SIZE), Ok)?;
    let mut coroutine = Coroutine::with_stack(stack, |way_out, ()| WAY_OUT.set(Some(way_out), work));
    // The inner `set` never ends if the stack is left, so this one puts the earlier value back.
    match WAY_OUT.set(None, || coroutine.resume(())) {
        CoroutineResult::Return(output) => {
            let _ = SPARE.try_with(|spare| spare.replace(Some(coroutine.into_stack())));
            Ok(Some(output))
        }
        CoroutineResult::Yield(()) => {
            // Dropping it would unwind its frames.
            mem::forget(coroutine);
            Ok(None)
        }
    }
}

/// Returns from the innermost [`run`]. Nothing on this stack is dropped, and no lock that it holds is released.
pub fn leave() -> ! {
    WAY_OUT.with(|way_out| way_out.expect("a script is running on a side stack").suspend(()));
    unreachable!("a stack that was left is never resumed")
}
