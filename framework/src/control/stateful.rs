//! Values whose methods are extensions.

use std::sync::Arc;

use super::{Extension, Handle};

/// A value whose methods are extensions, or an `Arc` of one.
///
/// [`#[extension]`](crate::extension) on an `impl` block implements this trait. Do not implement it by hand.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no extensions to install",
    label = "put `#[extension]` on an `impl` block of this type, and on its methods",
    note = "for what `extension_fn!` gives, call `register` or `add`"
)]
pub trait Install: Sized + Send + Sync + 'static {
    #[doc(hidden)]
    fn __extensions(this: Arc<Self>) -> Vec<Extension>;
}

#[diagnostic::do_not_recommend]
impl<T: Install> Install for Arc<T> {
    fn __extensions(this: Arc<Self>) -> Vec<Extension> {
        T::__extensions(Arc::unwrap_or_clone(this))
    }
}

/// Attaches the methods of `value` on every thread, until the handle is dropped.
///
/// The methods are attached and detached together, so a call never runs only some of the methods on its point. Pass an
/// `Arc` to keep access to the value. To attach them in one scope only, use
/// [`ScopeBuilder::install`](crate::ScopeBuilder::install).
///
/// ```
/// use hookpoint::{extensible, extension};
///
/// #[extensible]
/// fn shipping(grams: u32) -> u32 {
///     300 + grams / 10
/// }
///
/// struct Cap(u32);
///
/// #[extension]
/// impl Cap {
///     #[extension(end = shipping)]
///     fn cap(&self, result: &mut u32) {
///         *result = self.0.min(*result);
///     }
/// }
///
/// let handle = hookpoint::install(Cap(250));
/// assert_eq!(shipping(100), 250);
/// drop(handle);
/// assert_eq!(shipping(100), 310);
/// ```
pub fn install(value: impl Install) -> Handle {
    as_extension(value).register()
}

pub(crate) fn as_extension(value: impl Install) -> Extension {
    let methods = Install::__extensions(Arc::new(value));
    Extension { entries: methods.into_iter().flat_map(|method| method.entries).collect() }
}
