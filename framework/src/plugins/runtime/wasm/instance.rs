//! A module that is ready to run, and its instance.
//!
//! A plugin has one instance, so that its statics mean what they would if it were linked. One call runs in it at a
//! time. While a call waits for a host function, its part of the stack in memory is set aside, and others may run.

use wasmi::{Config, CustomFuelCosts, Engine, Error, Global, Linker, Memory, Module, Store, TrapCode, TypedFunc, Val};

use super::FILE_NAME;
use super::binary::{Binary, STACK_POINTER};
use super::imports::{self, Exchange, State};
use super::limits::Limits;

const DEEPEST_CALLS: usize = 10_000;

pub struct Program {
    module: Module,
    linker: Linker<State>,
    /// The name of each extension's export.
    exports: Vec<String>,
}

pub struct Instance {
    pub store: Store<State>,
    pub functions: Vec<TypedFunc<(), ()>>,
    memory: Memory,
    /// The stack pointer, and its value while no call runs.
    stack: Option<(Global, u32)>,
    /// Counts the instances of this plugin, so that a call which has waited can tell whether its own is gone.
    pub generation: u64,
}

/// A waiting call's frames, which end where the stack begins.
pub struct Frames(Vec<u8>);

impl Program {
    /// Validates the module. Each function is translated when it is first called.
    pub fn new(binary: &Binary<'_>) -> Result<Self, String> {
        let mut config = Config::default();
        config.consume_fuel(true).ignore_custom_sections(true).wasm_multi_memory(false);
        config.fuel_cost(CustomFuelCosts {
            bytes_copied_per_fuel: 16,
            fuel_per_bytes_translated: 1,
            fuel_per_bytes_validated: 0,
        });
        // A start function could not be paused, and so would have no time limit.
        config.allow_start_fn(false).set_max_recursion_depth(DEEPEST_CALLS).set_max_stack_height(8 << 20);
        let engine = Engine::new(&config);
        let invalid = |error: Error| format!("{FILE_NAME}: it cannot be run: {:.500}", error.to_string());
        let module = Module::new(&engine, binary.with_stack_pointer()).map_err(invalid)?;

        let is_ours = |module, name| module == imports::MODULE && imports::NAMES.contains(&name);
        if let Some(import) = module.imports().find(|import| !is_ours(import.module(), import.name())) {
            let advice = if import.module().starts_with("wasi") { "; build it for wasm32-unknown-unknown" } else { "" };
            let (module, name) = (import.module(), import.name());
            return Err(format!("{FILE_NAME}: it imports `{module:.99}.{name:.99}`, which no plugin gets{advice}"));
        }
        let exports = binary.extensions.iter().map(|(export, _)| export.clone()).collect();
        Ok(Self { module, linker: imports::linker(&engine).map_err(invalid)?, exports })
    }

    /// Makes an instance. None of the module's code runs.
    pub fn instantiate(&self, generation: u64) -> Result<Instance, String> {
        let state = State { exchange: Exchange::default(), memory: None, limits: Limits };
        let mut store = Store::new(self.module.engine(), state);
        store.limiter(|state| &mut state.limits);
        let instance = self.linker.instantiate_and_start(&mut store, &self.module).map_err(|error| {
            format!("{FILE_NAME}: it cannot be started with our imports and 256 MiB: {:.500}", error.to_string())
        })?;
        let memory = instance.get_memory(&store, "memory").ok_or(format!("{FILE_NAME}: it exports no `memory`"))?;
        store.data_mut().memory = Some(memory);

        let function = |export: &String| {
            let missing = |_| format!("{FILE_NAME}: it exports no function `{export:.200}` of the type `() -> ()`");
            instance.get_typed_func(&store, export).map_err(missing)
        };
        let functions = self.exports.iter().map(function).collect::<Result<_, _>>()?;
        let pointer = instance.get_global(&store, STACK_POINTER);
        let stack = pointer.and_then(|pointer| Some((pointer, pointer.get(&store).i32()?.cast_unsigned())));
        Ok(Instance { store, functions, memory, stack, generation })
    }
}

impl Instance {
    /// Takes the running call's frames off the stack.
    pub fn set_aside(&mut self) -> Frames {
        let Some((pointer, base)) = self.stack else { return Frames(Vec::new()) };
        let top = pointer.get(&self.store).i32().map_or(base, i32::cast_unsigned);
        let frames = self.memory.data(&self.store).get(top as usize..base as usize).unwrap_or_default().to_vec();
        self.point_below_base(0);
        Frames(frames)
    }

    pub fn put_back(&mut self, Frames(frames): Frames) {
        let Some((_, base)) = self.stack.filter(|_| !frames.is_empty()) else { return };
        // They were read from there, and a memory never shrinks.
        self.memory.data_mut(&mut self.store)[base as usize - frames.len()..base as usize].copy_from_slice(&frames);
        self.point_below_base(frames.len() as u32);
    }

    fn point_below_base(&mut self, depth: u32) {
        if let Some((pointer, base)) = self.stack {
            // This fails only if the module has exported a constant under our name.
            let _ = pointer.set(&mut self.store, Val::I32((base - depth).cast_signed()));
        }
    }
}

/// Why a module has trapped, worded to follow the extension's name.
pub fn cause_of(trap: &Error) -> String {
    match trap.as_trap_code() {
        Some(TrapCode::GrowthOperationLimited) => "used more than 256 MiB of memory".to_owned(),
        Some(TrapCode::StackOverflow) => "had a stack overflow".to_owned(),
        Some(TrapCode::MemoryOutOfBounds) => "reached outside its memory, as after a stack overflow".to_owned(),
        _ => format!("trapped: {:.500}", trap.to_string()),
    }
}
