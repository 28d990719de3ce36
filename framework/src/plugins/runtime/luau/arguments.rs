//! Where a script's `args` come from.

use std::sync::Arc;

use serde_json::Value as Json;

use crate::dynamic::handler::Rejection;
use crate::dynamic::reader::Reader;
use crate::dynamic::values::Values;
use crate::plugins::runtime::Callee;
use crate::plugins::runtime::call_states::CallStates;

pub trait Arguments {
    fn callee(&self) -> &Callee;

    fn get(&mut self, name: &'static str) -> Result<Option<&Json>, Rejection>;

    /// Returns the value only if it has already been serialised.
    fn peek(&self, name: &str) -> Option<&Json>;

    /// The number under which the script's `call` is kept.
    fn call_number(&mut self) -> u64;
}

/// Reads from the point's frame on demand, so an argument that the script does not read costs nothing.
pub struct Live<'a, 'r> {
    pub callee: &'a Arc<Callee>,
    pub reader: &'a mut Reader<'r>,
    pub call_states: &'a CallStates,
}

/// A copy of the arguments, for a call that continues after the frame is gone.
pub struct Copied {
    callee: Arc<Callee>,
    values: Values,
    call_number: u64,
}

impl Live<'_, '_> {
    pub fn copy(&mut self) -> Result<Copied, Rejection> {
        self.reader.read_all()?;
        Ok(Copied {
            callee: Arc::clone(self.callee),
            values: self.reader.read.clone(),
            call_number: self.call_number(),
        })
    }
}

impl Arguments for Live<'_, '_> {
    fn callee(&self) -> &Callee {
        self.callee
    }

    fn get(&mut self, name: &'static str) -> Result<Option<&Json>, Rejection> {
        self.reader.get(name)
    }

    fn peek(&self, name: &str) -> Option<&Json> {
        self.reader.read.get(name)
    }

    fn call_number(&mut self) -> u64 {
        self.call_states.number_of(self.reader.call)
    }
}

impl Arguments for Copied {
    fn callee(&self) -> &Callee {
        &self.callee
    }

    fn get(&mut self, name: &'static str) -> Result<Option<&Json>, Rejection> {
        Ok(self.values.get(name))
    }

    fn peek(&self, name: &str) -> Option<&Json> {
        self.values.get(name)
    }

    fn call_number(&mut self) -> u64 {
        self.call_number
    }
}
