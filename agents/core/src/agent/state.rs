use std::any::{Any, TypeId};
use std::collections::BTreeMap;

use crate::Agent;

#[derive(Default)]
pub(super) struct TypeMap(BTreeMap<TypeId, Box<dyn Any + Send + Sync>>);

impl TypeMap {
    fn get<T: Default + Send + Sync + 'static>(&mut self) -> &mut T {
        let value = self.0.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(T::default()));
        value.downcast_mut().expect("a value is stored under its own type")
    }
}

impl Agent {
    /// An extension's own state, which is reset as the body of each [`iterate`](Self::iterate) begins.
    pub fn turn_state<T: Default + Send + Sync + 'static>(&mut self) -> &mut T {
        self.turn_state.get()
    }

    /// An extension's own state, which is reset as the body of each [`monologue`](Self::monologue)
    /// begins. For state that is saved, see [`Session::set_state`](crate::Session::set_state).
    pub fn monologue_state<T: Default + Send + Sync + 'static>(&mut self) -> &mut T {
        self.monologue_state.get()
    }
}
