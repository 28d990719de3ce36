//! A machine's memory limit, which counts what a script keeps and not its garbage.
//!
//! Luau's allocator cannot collect garbage before it refuses. So it has only a ceiling, far above the limit, and the
//! limit is checked at each alarm, after each native function and whenever a script pauses or ends.
//!
//! The ceiling holds only while a script runs. An allocation that failed under Rust code would unwind through that
//! code, which aborts a host that is built with `panic = "abort"`.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mlua::Lua;
use mlua::state::{GcIncParams, GcMode};

pub const MOST_MEMORY: usize = 128 << 20;
pub const OUT_OF_MEMORY: &str = "used more than 128 MiB of memory";
/// The collector's target for the whole heap, as a percentage of what is live.
const GOAL: i32 = 150;
/// The collector's pace, as a percentage of the pace of allocation. Luau's `lua.h` recommends this one for that goal.
const PACE: i32 = 300;
/// Room for the goal, and for what a script allocates while a collection is under way.
const CEILING: usize = 288 << 20;
/// How much must be allocated between two full collections, so that a plugin near its limit still gets work done.
const BETWEEN_COLLECTIONS: usize = 32 << 20;
/// Less garbage than this is left to the collector's own pace.
const WORTH_COLLECTING: usize = 1 << 20;

pub struct Memory {
    /// The size of the heap above which to find out how much of it is live.
    next_check: AtomicUsize,
    /// The size of the large arguments that calls have read since they were last collected.
    released: AtomicUsize,
}

impl Memory {
    pub fn new(lua: &Lua) -> Self {
        lua.gc_set_mode(GcMode::Incremental(GcIncParams::default().goal(GOAL).step_multiplier(PACE)));
        Self { next_check: AtomicUsize::new(MOST_MEMORY), released: AtomicUsize::new(0) }
    }

    /// Notes that a call has ended which read `size` bytes of arguments, and frees them if they are large.
    ///
    /// The collector takes one small step for each allocation, whatever its size, so such arguments would pile up.
    /// Waiting until they are a quarter of the heap keeps the work in proportion to them.
    pub fn release(&self, lua: &Lua, size: usize) {
        if size >= WORTH_COLLECTING && self.released.fetch_add(size, Relaxed) + size >= lua.used_memory() / 4 {
            self.released.store(0, Relaxed);
            live(lua);
        }
    }

    pub fn is_exceeded(&self, lua: &Lua) -> bool {
        if lua.used_memory() <= self.next_check.load(Relaxed) {
            return false;
        }
        let live = live(lua);
        self.next_check.store(MOST_MEMORY.max(live + BETWEEN_COLLECTIONS), Relaxed);
        live > MOST_MEMORY
    }
}

/// Collects all garbage, and returns the size of what is left.
pub fn live(lua: &Lua) -> usize {
    let _ceiling = Ceiling::lift(lua);
    // If the collection fails, the garbage counts.
    let _ = lua.gc_collect();
    lua.used_memory()
}

/// Puts the earlier ceiling back when it is dropped.
pub struct Ceiling<'a> {
    lua: &'a Lua,
    earlier: usize,
}

impl<'a> Ceiling<'a> {
    pub fn impose(lua: &'a Lua) -> Self {
        Self::set(lua, CEILING)
    }

    pub fn lift(lua: &'a Lua) -> Self {
        Self::set(lua, 0)
    }

    fn set(lua: &'a Lua, bytes: usize) -> Self {
        Self { lua, earlier: lua.set_memory_limit(bytes).expect("mlua made this machine, with its own allocator") }
    }
}

impl Drop for Ceiling<'_> {
    fn drop(&mut self) {
        let _ = self.lua.set_memory_limit(self.earlier);
    }
}
