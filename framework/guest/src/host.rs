//! What a plugin can ask of its host. In a native test, a [`FakeHost`](crate::testing::FakeHost) answers.

use std::fmt::Display;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::values::with_text;
use crate::{ExtensionError, abi, testing};

pub(crate) const SETTINGS: &str = "hookpoint.settings";
pub(crate) const HAS_POINT: &str = "hookpoint.has_point";
/// The index under which the host gives its reply.
const REPLY: i32 = -1;
const IS_MODULE: bool = cfg!(target_arch = "wasm32");

/// Calls one of the host's functions, sync or async, and waits for it. Pass `()` if it takes no argument.
///
/// Other calls of this module may run meanwhile, so hold no lock or `RefCell` of a static across this.
///
/// ```
/// # extern crate hookpoint_guest as hookpoint;
/// #[hookpoint::extension(start = shop::Cart::add, guard)]
/// fn in_stock(item: &str) -> Result<(), String> {
///     let left: u32 = hookpoint::host::call("stock", item)?;
///     if left == 0 { Err(format!("the {item} is sold out")) } else { Ok(()) }
/// }
/// ```
///
/// # Errors
///
/// Fails if the host has no such function, if the function fails, or if its result is not an `R`.
pub fn call<R: DeserializeOwned>(name: &str, argument: impl Serialize) -> Result<R, ExtensionError> {
    let argument = serde_json::to_vec(&argument)
        .map_err(|error| ExtensionError::new(format!("the argument of `{name}` has no JSON form: {error}")))?;
    let (has_succeeded, reply) = match IS_MODULE {
        true => (abi::call(name, &argument), with_text(REPLY, <[u8]>::to_vec).unwrap_or_default()),
        false => testing::reply_to(name, &argument),
    };
    if !has_succeeded {
        return Err(ExtensionError::new(String::from_utf8_lossy(&reply)));
    }
    serde_json::from_slice(&reply).map_err(|error| ExtensionError::new(format!("`{name}` gave another type: {error}")))
}

/// Reads the host's settings for this plugin, which are an empty object if there are none.
///
/// # Errors
///
/// Fails if they are not a `T`.
pub fn settings<T: DeserializeOwned>() -> Result<T, ExtensionError> {
    call(SETTINGS, ())
}

/// Whether this host lets plugins hook `point`, which is a key or a short name.
pub fn has_point(point: &str) -> bool {
    call(HAS_POINT, point) == Ok(true)
}

/// Writes a line to the host's log. `println!` prints nothing in a module.
pub fn log(line: impl Display) {
    if IS_MODULE { abi::log(&format!("{line}\n")) } else { println!("{line}") }
}
