//! Gathering items with constructors that run before `main`, through `inventory`.

use super::Item;

pub(crate) const WHY_ABSENT: &str = "the constructor that registers it had not run when the first point was called. \
    Call no point before `main`, and on WebAssembly call `__wasm_call_ctors` first";

inventory::collect!(Item);

pub(crate) fn items() -> impl Iterator<Item = &'static Item> {
    inventory::iter::<Item>()
}

#[doc(hidden)]
#[macro_export]
macro_rules! __link {
    ($item:expr) => {
        $crate::__private::inventory::submit! { $item }
    };
}

pub mod exports {
    pub use inventory;
}
