//! Testing a plugin natively, with no host.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::host::{HAS_POINT, SETTINGS};

type Function = Rc<dyn Fn(&[u8]) -> Result<Vec<u8>, String>>;

thread_local! {
    static CURRENT: RefCell<FakeHost> = RefCell::new(FakeHost::new());
}

/// Stands in for the host in a test. Values go through JSON, as they would to a real one.
///
/// ```
/// # extern crate hookpoint_guest as hookpoint;
/// use hookpoint::testing::FakeHost;
///
/// let host = FakeHost::new()
///     .settings(hookpoint::json!({ "keep_back": 1 }))
///     .points(["shop::refund"])
///     .function("stock", |item: String| if item == "tea" { Ok(40) } else { Err("never sold") });
/// host.run(|| {
///     assert_eq!(hookpoint::host::call("stock", "tea"), Ok(40));
///     assert_eq!(hookpoint::host::call::<u32>("stock", "pot").unwrap_err().to_string(), "never sold");
///     assert_eq!(hookpoint::settings::<hookpoint::Value>().unwrap()["keep_back"], 1);
///     assert!(hookpoint::has_point("shop::refund"));
/// });
/// assert!(!hookpoint::has_point("shop::refund"));
/// ```
#[derive(Clone)]
#[must_use]
pub struct FakeHost(BTreeMap<String, Function>);

impl FakeHost {
    /// A host with empty settings, and no points or functions. A test that runs in none has this one.
    pub fn new() -> Self {
        Self(BTreeMap::new()).settings(json!({})).points([""; 0])
    }

    /// Sets what [`settings`](crate::settings) reads.
    pub fn settings(self, settings: Value) -> Self {
        self.function(SETTINGS, move |()| Ok::<_, String>(settings.clone()))
    }

    /// Sets the names that [`has_point`](crate::has_point) finds.
    pub fn points(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let names = Vec::<String>::from_iter(names.into_iter().map(Into::into));
        self.function(HAS_POINT, move |name: String| Ok::<_, String>(names.contains(&name)))
    }

    /// Adds a function for [`host::call`](crate::host::call).
    pub fn function<A: DeserializeOwned, R: Serialize, E: Display>(
        mut self,
        name: impl Into<String>,
        function: impl Fn(A) -> Result<R, E> + 'static,
    ) -> Self {
        let through_json = move |argument: &[u8]| {
            let argument = serde_json::from_slice(argument).map_err(|error| format!("wrong argument: {error}"))?;
            serde_json::to_vec(&function(argument).map_err(|error| error.to_string())?)
                .map_err(|error| error.to_string())
        };
        self.0.insert(name.into(), Rc::new(through_json));
        self
    }

    /// Runs `test` on this thread, with this as its host.
    pub fn run<T>(&self, test: impl FnOnce() -> T) -> T {
        struct Restore(FakeHost);

        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0.clone());
            }
        }

        let _outer = Restore(CURRENT.replace(self.clone()));
        test()
    }
}

impl Default for FakeHost {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for FakeHost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FakeHost").finish_non_exhaustive()
    }
}

/// Whether the function has succeeded, and its result or its error.
pub(crate) fn reply_to(name: &str, argument: &[u8]) -> (bool, Vec<u8>) {
    let function = CURRENT.with_borrow(|host| host.0.get(name).cloned());
    match function.ok_or_else(|| format!("the host has no function `{name}`")).and_then(|it| it(argument)) {
        Ok(result) => (true, result),
        Err(error) => (false, error.into_bytes()),
    }
}
