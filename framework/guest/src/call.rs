//! The state of one call of a point, which the module keeps from start to end.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

use crate::values::read;

type Values = BTreeMap<TypeId, Box<dyn Any + Send + Sync>>;

thread_local! {
    /// The values of each call that is under way, by the number that the host gives it.
    static KEPT: RefCell<BTreeMap<u64, Values>> = const { RefCell::new(BTreeMap::new()) };
}

/// The state of one call of a point. An extension gets it by naming a parameter `call`.
///
/// Only the extensions of this module share what is stored here. It is dropped some time after the call has ended.
/// `Call::default()` makes one for a test.
#[derive(Default)]
pub struct Call {
    number: u64,
    key: String,
    attempt: u32,
    skipped: bool,
    values: Values,
}

impl Call {
    /// The key of the point that is being called.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// How often the body has been retried, counting from 0.
    pub fn attempt(&self) -> u32 {
        self.attempt
    }

    /// Whether an extension has answered or failed the call in place of the body.
    pub fn skipped(&self) -> bool {
        self.skipped
    }

    /// Stores a value under its type, and returns the one that it replaces.
    pub fn insert<T: Send + Sync + 'static>(&mut self, value: T) -> Option<T> {
        self.values.insert(TypeId::of::<T>(), Box::new(value))?.downcast().ok().map(|old| *old)
    }

    /// The stored value of this type.
    pub fn get<T: 'static>(&self) -> Option<&T> {
        self.values.get(&TypeId::of::<T>())?.downcast_ref()
    }

    /// The stored value of this type, to change.
    pub fn get_mut<T: 'static>(&mut self) -> Option<&mut T> {
        self.values.get_mut(&TypeId::of::<T>())?.downcast_mut()
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { key, attempt, skipped, .. } = self;
        f.debug_struct("Call")
            .field("key", key)
            .field("attempt", attempt)
            .field("skipped", skipped)
            .finish_non_exhaustive()
    }
}

/// Reads the parameter `call`, and drops the values of the calls that have ended.
pub fn resume_call(index: i32) -> Call {
    let given: Value = read(index, "call");
    let take = |number| KEPT.with_borrow_mut(|kept| kept.remove(&number));
    given["ended"].as_array().into_iter().flatten().filter_map(Value::as_u64).for_each(|ended| drop(take(ended)));
    let number = given["number"].as_u64().unwrap_or_default();
    Call {
        number,
        key: given["key"].as_str().unwrap_or_default().to_owned(),
        attempt: given["attempt"].as_u64().unwrap_or_default() as u32,
        skipped: given["skipped"] == true,
        values: take(number).unwrap_or_default(),
    }
}

/// Keeps the call's values for its next extension.
pub fn keep_call(call: Call) {
    if !call.values.is_empty() {
        KEPT.with_borrow_mut(|kept| kept.insert(call.number, call.values));
    }
}
