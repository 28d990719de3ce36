//! A plugin's virtual machine: what is in it, its limits, and who may enter it.

use std::cell::RefCell;
use std::mem;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::task::{Wake, Waker};

use mlua::chunk::{ChunkMode, Compiler};
use mlua::{
    Error, Function, InterruptHandle, IntoLuaMulti, Lua, LuaOptions, Result, StdLib, Table, Thread, Value, VmState,
};
use parking_lot::{ReentrantMutex, ReentrantMutexGuard};

use super::memory::{self, Ceiling, Memory};
use super::natives::Natives;
use super::program::Program;
use super::run::Watch;
use super::to_luau::Kinds;
use super::{big_integer, clock, natives, side_stack};
use crate::plugins::lock;
use crate::plugins::runtime::Failure;
use crate::plugins::runtime::wait::SLICE;

/// What an abandoned script's stack is counted as.
const LOST_WITH_A_STACK: usize = 1 << 20;

/// What a coroutine yields: one of the prelude's codes, and two values.
pub type Yielded = (u8, Value, Value);

static LAZY_LISTS: LazyLock<Vec<u8>> = LazyLock::new(|| compiled(include_str!("lazy_lists.luau")));
static LIBRARY: LazyLock<Vec<u8>> = LazyLock::new(|| compiled(include_str!("library.luau")));
static PRELUDE: LazyLock<Vec<u8>> = LazyLock::new(|| compiled(include_str!("prelude.luau")));
static RAISING: LazyLock<Vec<u8>> = LazyLock::new(|| compiled(include_str!("raising.luau")));

fn compiled(source: &str) -> Vec<u8> {
    Compiler::new().compile(source).expect("our own Luau compiles")
}

pub struct Machine {
    /// The idle coroutines, which wait for a call. Only the thread that holds this lock may run Luau.
    idle: ReentrantMutex<RefCell<Vec<Thread>>>,
    /// The coroutines of calls that were given up. Dropping one needs the machine, so the next call does it.
    discarded: Mutex<Vec<Thread>>,
    has_discarded: AtomicBool,
    serve: Function,
    pub shared: Arc<Shared>,
    is_spoilt: AtomicBool,
    pub lua: Lua,
}

/// The state that the native functions share with their machine.
pub struct Shared {
    pub program: Arc<Program>,
    pub kinds: Kinds,
    pub memory: Arc<Memory>,
    pub alarm: Waker,
    /// How many host functions are running with the machine locked, because they were called where Luau cannot yield.
    pub held_by_host: AtomicUsize,
    /// Whether a script was left on its [side stack](side_stack). It holds `mlua`'s lock for good, so no other thread
    /// may touch the machine, even to drop it.
    is_abandoned: AtomicBool,
}

impl Shared {
    /// Call this after running the host's code for a script. That code may have called the plugin again, and if that
    /// call was abandoned then this one cannot go on either.
    pub fn leave_if_abandoned(&self) {
        if self.is_abandoned.load(Relaxed) {
            side_stack::leave();
        }
    }
}

/// Makes the running script, or the next one, check its limits at its next call or loop iteration.
#[derive(Default)]
struct Alarm(OnceLock<InterruptHandle>);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.0.get().map(InterruptHandle::arm);
    }
}

impl Machine {
    pub fn new(program: &Arc<Program>) -> Result<Self> {
        // `library.luau` decides which of these a script gets.
        let libraries = [StdLib::STRING, StdLib::TABLE, StdLib::MATH, StdLib::UTF8, StdLib::BIT, StdLib::BUFFER];
        let libraries =
            libraries.into_iter().fold(StdLib::OS | StdLib::COROUTINE | StdLib::DEBUG, |all, one| all | one);
        let lua = Lua::new_with(libraries, LuaOptions::new())?;
        lua.globals().set_safeenv(true);

        let memory = Arc::new(Memory::new(&lua));
        let shared = Arc::new(Shared {
            program: Arc::clone(program),
            kinds: Kinds::new(&lua)?,
            alarm: Self::set_alarm(&lua, Arc::clone(&memory)),
            memory,
            held_by_host: AtomicUsize::new(0),
            is_abandoned: AtomicBool::new(false),
        });
        let ours = |bytecode: &'static [u8]| lua.load(bytecode).set_name("=hookpoint").set_mode(ChunkMode::Binary);
        let natives = Natives { lua: &lua, shared: &shared };
        big_integer::register(&lua, &natives, &ours(&RAISING).into_function()?)?;
        let native = natives.table()?;
        let library: Table = ours(&LIBRARY).call((&native, ours(&LAZY_LISTS).into_function()?))?;
        let serve = ours(&PRELUDE).call((native, library))?;
        // While Luau loads a module, it resolves globals in the machine's table and not yet in the module's own. So
        // from here on the machine's table is empty. The prelude keeps the table that it began with.
        lua.set_globals(lua.create_table()?)?;
        let is_spoilt = AtomicBool::new(false);
        Ok(Self {
            idle: ReentrantMutex::default(),
            discarded: Mutex::default(),
            has_discarded: AtomicBool::new(false),
            serve,
            shared,
            is_spoilt,
            lua,
        })
    }

    /// Installs the alarm. It is always either armed or due within 20 ms, so a call need not start a timer.
    fn set_alarm(lua: &Lua, memory: Arc<Memory>) -> Waker {
        let alarm = Arc::<Alarm>::default();
        let (waker, again) = (Waker::from(Arc::clone(&alarm)), Waker::from(Arc::clone(&alarm)));
        let handle = lua.set_interrupt_oneshot(move |lua| {
            let must_stop = |watch: &mut Watch| {
                watch.check_memory(lua, &memory);
                watch.must_stop()
            };
            if natives::with_watch(must_stop) != Some(true) {
                clock::wake_soon(again.clone());
                return Ok(VmState::Continue);
            }
            // Arm it again at once, for a script that catches the error, or is where it cannot yield.
            again.wake_by_ref();
            if !side_stack::IS_NEEDED {
                return Err(Error::runtime(natives::STOPPED));
            }
            if natives::with_watch(Watch::is_stuck) == Some(true) {
                // The machine will never be freed, but its garbage can be.
                memory::live(lua);
                side_stack::leave();
            }
            Ok(VmState::Yield)
        });
        alarm.0.get_or_init(|| handle).arm();
        waker
    }

    /// Runs a script until it yields. The caller must have [entered](Self::enter).
    pub fn resume(self: &Arc<Self>, coroutine: &Thread, arguments: impl IntoLuaMulti + 'static) -> Result<Yielded> {
        let _ceiling = Ceiling::impose(&self.lua);
        if !side_stack::IS_NEEDED {
            return coroutine.resume(arguments);
        }
        let coroutine = coroutine.clone();
        side_stack::run(move || coroutine.resume(arguments))?.unwrap_or_else(|| {
            if !self.shared.is_abandoned.swap(true, Relaxed) {
                self.shared.program.lost_memory.fetch_add(self.lua.used_memory() + LOST_WITH_A_STACK, Relaxed);
                mem::forget(Arc::clone(self));
            }
            Err(Error::runtime(natives::STOPPED))
        })
    }

    /// What becomes of the other calls, if a script was abandoned in this machine.
    pub fn abandonment(&self) -> Option<Failure> {
        let cause = "was stopped, as another of the plugin's calls was stuck";
        self.shared.is_abandoned.load(Relaxed).then(|| cause.to_owned().into())
    }

    pub fn discard(&self, coroutine: Thread) {
        lock(&self.discarded).push(coroutine);
        self.has_discarded.store(true, Relaxed);
    }

    /// Waits until no other thread runs Luau in this machine. The wait does not count against the call's time limit,
    /// unless the other thread is in a host function, which might be waiting for this very call.
    pub fn enter(&self, watch: &mut Watch) -> std::result::Result<Entered<'_>, Failure> {
        let mut idle = self.idle.try_lock();
        loop {
            if let Some(failure) = self.abandonment() {
                return Err(failure);
            }
            if let Some(idle) = idle {
                if self.has_discarded.load(Relaxed) {
                    self.has_discarded.store(false, Relaxed);
                    let discarded = mem::take(&mut *lock(&self.discarded));
                    drop(discarded);
                }
                return Ok(Entered { machine: self, idle });
            }
            idle = match self.shared.held_by_host.load(Relaxed) {
                0 => watch.deadline.pause_for(|| self.idle.try_lock_for(SLICE)),
                _ => self.idle.try_lock_for(watch.wait.slice(watch.deadline)?),
            };
        }
    }

    /// Makes later calls use a new machine, after a script was stopped half way or ran out of memory.
    pub fn spoil(&self) {
        self.is_spoilt.store(true, Relaxed);
    }

    pub fn is_spoilt(&self) -> bool {
        self.is_spoilt.load(Relaxed)
    }
}

pub struct Entered<'a> {
    machine: &'a Machine,
    idle: ReentrantMutexGuard<'a, RefCell<Vec<Thread>>>,
}

impl Entered<'_> {
    pub fn coroutine(&self) -> Result<Thread> {
        let idle = self.idle.borrow_mut().pop();
        idle.map_or_else(|| self.machine.lua.create_thread(self.machine.serve.clone()), Ok)
    }

    pub fn put_back(&self, coroutine: Thread) {
        const MOST_IDLE: usize = 16;
        let mut idle = self.idle.borrow_mut();
        idle.push(coroutine);
        idle.truncate(MOST_IDLE);
    }
}
