//! A plugin's virtual machine: what is in it, its limits, and who may enter it.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, OnceLock};
use std::task::{Wake, Waker};

use mlua::chunk::ChunkMode;
use mlua::{Error, Function, InterruptHandle, Lua, LuaOptions, Result, StdLib, Table, Thread, VmState};
use parking_lot::{ReentrantMutex, ReentrantMutexGuard};

use super::program::{Program, compile};
use super::run::Watch;
use super::to_luau::Kinds;
use super::{clock, natives};
use crate::plugins::runtime::Failure;
use crate::plugins::runtime::wait::SLICE;

const MOST_MEMORY: usize = 128 << 20;
pub const OUT_OF_MEMORY: &str = "used more than 128 MiB of memory";

static LIBRARY: LazyLock<Vec<u8>> = LazyLock::new(|| compiled(include_str!("library.luau")));
static PRELUDE: LazyLock<Vec<u8>> = LazyLock::new(|| compiled(include_str!("prelude.luau")));

fn compiled(source: &str) -> Vec<u8> {
    compile("hookpoint", source.as_bytes()).expect("our own Luau compiles")
}

pub struct Machine {
    /// The idle coroutines, which wait for a call. Only the thread that holds this lock may run Luau.
    idle: ReentrantMutex<RefCell<Vec<Thread>>>,
    serve: Function,
    pub shared: Arc<Shared>,
    is_spoilt: AtomicBool,
    pub lua: Lua,
}

/// The state that the native functions share with their machine.
pub struct Shared {
    pub program: Arc<Program>,
    pub kinds: Kinds,
    pub alarm: Waker,
    /// How many host functions are running with the machine locked, because they were called where Luau cannot yield.
    pub held_by_host: AtomicUsize,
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
        lua.set_memory_limit(MOST_MEMORY)?;
        lua.globals().set_safeenv(true);

        let (kinds, alarm) = (Kinds::new(&lua)?, Self::set_alarm(&lua));
        let shared = Arc::new(Shared { program: Arc::clone(program), kinds, alarm, held_by_host: AtomicUsize::new(0) });
        let ours = |bytecode: &'static [u8]| lua.load(bytecode).set_name("=hookpoint").set_mode(ChunkMode::Binary);
        let library: Table = ours(&LIBRARY).call(())?;
        let serve = ours(&PRELUDE).call((natives::table(&lua, &shared)?, library))?;
        // While Luau loads a module, it resolves globals in the machine's table and not yet in the module's own. So
        // from here on the machine's table is empty. The prelude keeps the table that it began with.
        lua.set_globals(lua.create_table()?)?;
        Ok(Self { idle: ReentrantMutex::default(), serve, shared, is_spoilt: AtomicBool::new(false), lua })
    }

    /// Installs the alarm. It is always either armed or due within 20 ms, so a call need not start a timer.
    fn set_alarm(lua: &Lua) -> Waker {
        let alarm = Arc::<Alarm>::default();
        let (waker, again) = (Waker::from(Arc::clone(&alarm)), Waker::from(Arc::clone(&alarm)));
        let handle = lua.set_interrupt_oneshot(move |_| {
            if natives::with_watch(Watch::must_stop) == Some(true) {
                // Arm it again at once, so that a script that catches the error gets it again.
                again.wake_by_ref();
                return Err(Error::runtime("the host has stopped this call"));
            }
            clock::wake_soon(again.clone());
            Ok(VmState::Continue)
        });
        alarm.0.get_or_init(|| handle).arm();
        waker
    }

    /// Waits until no other thread runs Luau in this machine. The wait does not count against the call's time limit,
    /// unless the other thread is in a host function, which might be waiting for this very call.
    pub fn enter(&self, watch: &mut Watch) -> std::result::Result<Entered<'_>, Failure> {
        let mut idle = self.idle.try_lock();
        loop {
            if let Some(idle) = idle {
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
