//! The procedural macros, documented here so that their examples can use this crate.

/// Makes a function a point, which extensions can attach to at its `start`, `around` it and at its `end`.
///
/// On a method it goes in two places: on the `impl` block or trait, above any other macro, and on the
/// method. A trait's default method fires for every type that does not override it.
///
/// ```
/// use hookpoint::extensible;
///
/// #[extensible]
/// pub fn shipping(grams: u32) -> u32 {
///     300 + grams / 10
/// }
///
/// pub struct Cart(Vec<String>);
///
/// #[extensible]
/// impl Cart {
///     #[extensible]
///     pub async fn add(&mut self, item: String) {
///         self.0.push(item);
///     }
/// }
/// ```
///
/// The point's *key* is its module path and qualified name, such as `shop::cart::Cart::add`. Keys
/// and argument names become part of your API. The function keeps its signature, its results, its
/// drop order and its `Send`-ness.
///
/// | Option | On | Meaning |
/// |---|---|---|
/// | `module = "shop"` | any | pins the key's module part to where the item is [re-exported](reexport) |
/// | `name = "rate"` | function | replaces the key's last part; separates two trait methods of one name |
/// | `hide(a, b)` | function | hides arguments, `this` or `result` from extensions |
/// | `view(name: &Type = expression)` | any | shows start extensions a read-only `name`, worked out only when one asks |
/// | `scope = self.hooks` | any | adds that [`Scope`](crate::Scope)'s extensions to calls on this instance |
/// | `shape(at = String)` | function | with the feature `schemas`, gives the argument `at` the JSON Schema of another type, for a foreign type that has none |
/// | `first` | function | the first `Return` skips the other start extensions, but no guard |
/// | `anchor = Slab<u8>` | `impl` | the instantiation through which a tree reaches a re-exported generic type |
/// | `crate = path` | any | the path to `hookpoint`, if it is renamed or re-exported |
///
/// ```
/// use hookpoint::{Scope, extensible, extension_fn};
/// use std::{path::Path, str::FromStr};
///
/// pub struct Site {
///     root: String,
///     hooks: Scope,
/// }
///
/// #[extensible(scope = self.hooks, view(root: &str = &self.root))]
/// impl Site {
///     #[extensible]
///     pub fn load<T: FromStr>(&self, path: impl AsRef<Path>) -> Result<T, String> {
///         "7".parse().map_err(|_| format!("{} is malformed", path.as_ref().display()))
///     }
/// }
///
/// let inside = extension_fn!(start = Site::load, guard, |path: &Path, root: &str| {
///     if path.starts_with(root) { Ok(()) } else { Err("outside".to_owned()) }
/// });
/// let site = Site { root: "www".into(), hooks: Scope::builder().add(inside).build()? };
/// assert_eq!(site.load("www/port"), Ok(7));
/// assert_eq!(site.load::<u8>("etc/port"), Err("outside".into()));
/// # Ok::<(), hookpoint::AttachError>(())
/// ```
///
/// A generic argument is shown at start through a bound of `AsRef`, `Borrow`, `Debug` or `Display`, and
/// is otherwise hidden. A generic result is hidden, but for the concrete error of a `Result`. A
/// `const fn`, `-> !`, `#[track_caller]` and an `impl` on a foreign type are refused.
pub use extensible_macros::extensible;

/// Attaches a function to a point at link time, or makes a type's methods extensions to [`install`](crate::install).
///
/// ```
/// use hookpoint::{extensible, extension};
///
/// #[extensible]
/// fn rename(name: String) -> Result<String, String> {
///     Ok(name)
/// }
///
/// #[extension(start = rename, order = 10)]
/// fn trim(name: &mut String) {
///     *name = name.trim().to_owned();
/// }
///
/// #[extension(start = rename, guard)]
/// fn not_blank(name: &str) -> Result<(), String> {
///     if name.is_empty() { Err("blank".into()) } else { Ok(()) }
/// }
///
/// assert_eq!(rename(" Tea ".into()), Ok("Tea".into()));
/// assert_eq!(rename("   ".into()), Err("blank".into()));
/// ```
///
/// A crate of extensions is linked only if the binary names it: `use my_extensions as _;`.
///
/// | Option | Meaning |
/// |---|---|
/// | `start = path`, `around = path`, `end = path` | the point and the phase. In a [tree](extensions) the folders give them. |
/// | `order = 10` | lower runs first; 50 unless given. In a tree the file's name gives it. |
/// | `before = "name"`, `after = "name"` | moves it within its phase, only as far as needed; repeatable |
/// | `guard` | runs after all other start extensions, and only reads |
/// | `optional` | if it panics, that is reported on standard error and the call goes on |
/// | `crate = path` | the path to `hookpoint`, if it is renamed or re-exported |
///
/// # Parameters
///
/// They are picked by name, any subset in any order. Besides the host's arguments there are `this`,
/// [`call`](crate::Call) and, at end, `result` and `error: Option<&E>`. Leading underscores do not count.
///
/// A wrapper, which is an extension with `around`, takes a [`Next`](crate::Next) or an
/// [`AsyncNext`](crate::AsyncNext) and returns the result. It reads what an end extension can, but for `&mut` arguments.
///
/// | The host has | At start | At end |
/// |---|---|---|
/// | `T` | `&T`, `&mut T`; `T` if `Copy` | `&T` if `Clone`, `T` if `Copy` |
/// | `&mut T` | `&T`, `&mut T` | the same, unless the result borrows from it |
/// | `&T` | `&T` | `&T` |
/// | `&str`, `&[T]` or `&Path` that the result does not borrow | the same, or `&mut Cow<_>` | the same |
/// | a view | `&T` | |
///
/// Asking for an owned argument at end clones it before the body runs, which keeps an `Arc` or a
/// `Sender` alive until the call ends.
///
/// # Return types
///
/// `()`, [`Start<R>`](crate::Start) at start, or [`End`](crate::End) at end. If the point returns
/// `Result<T, E>`, also `Result<(), E>`, `Result<Start<T>, E>` or `Result<End, E>`, whose `Err`
/// becomes the call's result.
pub use extensible_macros::extension;

/// Makes an [`Extension`](crate::Extension) from a closure, to attach at run time.
///
/// It takes the options of [`#[extension]`](extension), and `name = "…"`, which is `closure` unless
/// given. The closure is `Fn + Send + Sync + 'static`, may be `async`, and states its parameters' types.
/// One that only fails also states its return type, as `-> Result<(), Error>`.
///
/// ```
/// use hookpoint::{extensible, extension_fn};
///
/// #[extensible]
/// fn shipping(grams: u32) -> u32 {
///     300 + grams / 10
/// }
///
/// let cap = 250;
/// let handle = extension_fn!(end = shipping, move |result: &mut u32| *result = cap.min(*result)).register();
/// assert_eq!(shipping(100), 250);
///
/// drop(handle);
/// assert_eq!(shipping(100), 310);
/// ```
pub use extensible_macros::extension_fn;

/// Links a tree of extension files, whose folders spell each one's key and phase.
///
/// ```text
/// _functions/shop/cart/Cart/add/start/_10_trim.rs     order 10, name `trim`
/// _functions/shop/cart/Cart/add/around/_20_deadline.rs
/// _functions/shop/cart/Cart/add/end/_50_audit.rs
///
/// src/lib.rs    hookpoint::extensions!("_functions");
/// build.rs      fn main() { println!("cargo::rerun-if-changed=_functions"); }
/// ```
///
/// The path counts from `Cargo.toml`. The build script is what makes cargo notice new and deleted
/// files. Each file is a module with one [`#[extension]`](extension) in it; dot files and files
/// that are not `.rs` are ignored. A crate of extensions is linked only if the binary names it:
/// `use my_extensions as _;`.
///
/// With `profile = "name"`, the tree is active only in scopes with that
/// [profile](crate::ScopeBuilder::profile). `crate = path` gives the path to `hookpoint`.
pub use extensible_macros::extensions;

/// A `pub use` of an extensible free function that brings its point along.
///
/// A plain `use` imports only the function. Methods need nothing, as their points travel with the type.
///
/// ```
/// mod rates {
///     #[hookpoint::extensible]
///     pub fn shipping(grams: u32) -> u32 {
///         300 + grams / 10
///     }
/// }
///
/// hookpoint::reexport!(rates::shipping);
///
/// #[hookpoint::extension(end = shipping)]
/// fn free(result: &mut u32) {
///     *result = 0;
/// }
///
/// fn main() {
///     assert_eq!(shipping(100), 0);
/// }
/// ```
///
/// It takes a list, and each path may have attributes, a visibility and `as name`.
pub use extensible_macros::reexport;
