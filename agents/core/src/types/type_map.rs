use std::any::{Any, TypeId};
use std::collections::BTreeMap;

/// At most one value of each type. It is how extensions keep state without knowing of each other.
#[derive(Default)]
pub(crate) struct TypeMap(BTreeMap<TypeId, Box<dyn Any + Send + Sync>>);

impl TypeMap {
    pub fn get<T: 'static>(&self) -> Option<&T> {
        self.0.get(&TypeId::of::<T>())?.downcast_ref()
    }

    pub fn get_mut<T: Default + Send + Sync + 'static>(&mut self) -> &mut T {
        let value = self.0.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(T::default()));
        value.downcast_mut().expect("a value is stored under its own type")
    }
}
