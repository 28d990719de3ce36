//! Where a script's `args` come from.

use std::sync::Arc;

use serde_json::Value as Json;

use super::habits::Habits;
use crate::plugins::base::{Reader, Rejection, Values};
use crate::plugins::runtime::Callee;
use crate::plugins::runtime::call_states::CallStates;

pub trait Arguments {
    fn callee(&self) -> &Callee;

    /// Adds `name` to [`values`](Self::values), if this call has such a value.
    fn read(&mut self, name: &'static str) -> Result<(), Rejection>;

    /// Reads the parameter that the script is expected to read first, if that is trivial, and returns it with its index.
    /// Handing it over with the call is several times cheaper than letting the script ask for it.
    fn read_ahead(&mut self) -> Option<(usize, &Json)> {
        None
    }

    /// Takes note that the parameter at `index` is the first that this call was given.
    fn note_first_read(&self, _index: usize) {}

    /// What has been read so far.
    fn values(&self) -> &Values;

    /// The number under which the script's `call` is kept.
    fn call_number(&mut self) -> u64;
}

/// Reads from the point's frame on demand, so an argument that the script does not read costs nothing.
pub struct Live<'a, 'r> {
    pub callee: &'a Arc<Callee>,
    pub reader: &'a mut Reader<'r>,
    pub call_states: &'a CallStates,
    pub habits: &'a Habits,
}

/// A copy of the arguments, for a call that continues after the frame is gone.
pub struct Copied {
    callee: Arc<Callee>,
    values: Values,
    call_number: u64,
}

impl Live<'_, '_> {
    pub fn copy(&mut self) -> Result<Copied, Rejection> {
        self.reader.read_rest()?;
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

    fn read(&mut self, name: &'static str) -> Result<(), Rejection> {
        self.reader.read_one(name)
    }

    fn read_ahead(&mut self) -> Option<(usize, &Json)> {
        let index = self.habits.first_read(self.callee.id)?;
        let name = self.callee.parameters[index];
        self.reader.read_if_trivial(name);
        Some((index, self.reader.read.get(name)?))
    }

    fn note_first_read(&self, index: usize) {
        self.habits.note_first_read(self.callee.id, index);
    }

    fn values(&self) -> &Values {
        &self.reader.read
    }

    fn call_number(&mut self) -> u64 {
        self.habits.note_use_of_call();
        self.call_states.number_of(self.reader.call)
    }
}

impl Arguments for Copied {
    fn callee(&self) -> &Callee {
        &self.callee
    }

    fn read(&mut self, _: &'static str) -> Result<(), Rejection> {
        Ok(())
    }

    fn values(&self) -> &Values {
        &self.values
    }

    fn call_number(&mut self) -> u64 {
        self.call_number
    }
}
