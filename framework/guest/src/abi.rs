//! The module's imports and exports. This is the only file of the project that has `unsafe`.

#![allow(unsafe_code)]

/// Exports `$body` as `$name`, and adds `$declaration` to the module's section. Elsewhere it only checks the types.
#[doc(hidden)]
#[macro_export]
macro_rules! __export {
    ($name:literal, $declaration:literal, $body:block) => {
        const _: () = {
            #[cfg(target_arch = "wasm32")]
            #[unsafe(link_section = "hookpoint")]
            static __DECLARATION: [u8; $declaration.len()] = *$declaration;

            #[cfg_attr(target_arch = "wasm32", unsafe(export_name = $name))]
            extern "C" fn __export() {
                $crate::__private::report_panics();
                $body
            }
            // Without this use, the extension would count as dead code where it is not exported.
            let _ = __export;
        };
    };
}

macro_rules! imports {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        #[cfg(target_arch = "wasm32")]
        #[link(wasm_import_module = "hookpoint")]
        unsafe extern "C" {
            $(pub fn $name($($parameter: $type),*) $(-> $result)?;)*
        }
        $(
            #[cfg(not(target_arch = "wasm32"))]
            pub unsafe fn $name($(_: $type),*) $(-> $result)? {
                unreachable!("only a module has a host")
            }
        )*
    };
}

mod host {
    imports! {
        fn get(index: i32, buffer: *mut u8, capacity: usize) -> i32;
        fn set(index: i32, now: *const u8, length: usize, seen: *const u8, seen_length: usize);
        fn answer(text: *const u8, length: usize);
        fn fail(text: *const u8, length: usize);
        fn call(name: *const u8, name_length: usize, text: *const u8, length: usize) -> i32;
        fn log(text: *const u8, length: usize);
        fn abort(text: *const u8, length: usize);
    }
}

// SAFETY, for each call below: the host touches only the bytes that it is given, and only during the call.

/// Copies a text into `buffer` if it fits, and returns its length unless it is absent.
pub fn get(index: i32, buffer: &mut [u8]) -> Option<usize> {
    usize::try_from(unsafe { host::get(index, buffer.as_mut_ptr(), buffer.len()) }).ok()
}

pub fn set(index: i32, now: &[u8], seen: &[u8]) {
    unsafe { host::set(index, now.as_ptr(), now.len(), seen.as_ptr(), seen.len()) }
}

pub fn answer(text: &[u8]) {
    unsafe { host::answer(text.as_ptr(), text.len()) }
}

pub fn fail(message: &str) {
    unsafe { host::fail(message.as_ptr(), message.len()) }
}

/// Returns whether the function has succeeded.
pub fn call(name: &str, argument: &[u8]) -> bool {
    unsafe { host::call(name.as_ptr(), name.len(), argument.as_ptr(), argument.len()) == 0 }
}

pub fn log(text: &str) {
    unsafe { host::log(text.as_ptr(), text.len()) }
}

pub fn abort(message: &str) -> ! {
    unsafe { host::abort(message.as_ptr(), message.len()) };
    std::process::abort()
}
