//! A user's crate with a point and an extension of each kind. `lints.rs` builds it in every edition.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use hookpoint::{Call, End, Extension, Next, Scope, Start, extensible, extension, extension_fn};

hookpoint::extensions!("_functions");
hookpoint::reexport!(rates::shipping);

mod rates {
    /// In cents.
    #[hookpoint::extensible]
    #[must_use]
    pub fn shipping(grams: u32, _express: bool) -> u32 {
        300 + grams / 10
    }
}

/// On one line.
#[rustfmt::skip]
#[extensible]
#[must_use]
pub fn tax(cents: u32) -> u32 { cents / 5 }

/// A named event.
#[extensible]
pub fn opened() {}

/// An event whose arguments are there for extensions alone.
#[extensible]
pub async fn collect(_names: &mut Vec<String>, _reason: String) {}

#[extensible]
fn longer<'a, T: AsRef<str>>(first: &'a T, (second, _): (&'a T, u8)) -> &'a str {
    if first.as_ref().len() > second.as_ref().len() {
        return first.as_ref();
    }
    second.as_ref()
}

/// What a customer picked.
#[derive(Debug, Default)]
pub struct Cart {
    items: Vec<String>,
}

#[extensible]
impl Cart {
    /// Adds an item.
    ///
    /// # Errors
    ///
    /// If it has no name.
    #[extensible]
    pub async fn add(&mut self, mut item: String, note: &str) -> Result<usize, String> {
        std::future::ready(()).await;
        if item.is_empty() {
            return Err("no name".to_owned());
        }
        item.push_str(note);
        self.items.push(item);
        Ok(self.items.len())
    }

    /// Empties the cart.
    #[extensible]
    pub fn clear(&mut self) {
        drop(std::mem::take(self));
    }

    /// The items.
    #[extensible]
    pub fn into_items(self) -> impl Iterator<Item = String> {
        self.items.into_iter()
    }
}

#[extensible]
impl fmt::Display for Cart {
    #[extensible]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.items.first().map_or("", |first| longer(first, (first, 0))))
    }
}

#[extension(start = shipping, order = 10)]
fn letters(grams: u32) -> Start<u32> {
    if grams < 20 { Start::Return(0) } else { Start::Continue }
}

#[extension(start = Cart::add, optional)]
async fn annotate(note: &mut Cow<'_, str>, _call: &Call) {
    std::future::ready(()).await;
    note.to_mut().push('!');
}

#[extension(end = Cart::add)]
fn again(result: &Result<usize, String>, call: &Call) -> End {
    if result.is_err() && call.attempt() < 2 { End::Retry } else { End::Continue }
}

/// Where pages are kept.
#[extensible]
pub trait Storage {
    /// How long a page is.
    #[extensible]
    fn length(&self, path: &Path, extra: &[u8]) -> usize {
        path.as_os_str().len() + extra.len()
    }
}

#[extensible]
trait Unextended {
    #[extensible]
    fn zero(&self) -> usize {
        0
    }
}

impl Unextended for Scope {}

/// Serves pages.
#[derive(Debug)]
pub struct Site<S> {
    storage: S,
    hooks: Scope,
}

#[extensible(scope = self.hooks, view(zero: &usize = &self.hooks.zero()))]
impl<S: Storage + Sync> Site<S> {
    /// Reads a page.
    ///
    /// # Errors
    ///
    /// If it is empty.
    #[extensible(first, view(letters: &usize = &name.len()))]
    pub fn load<T: From<usize>>(&self, path: impl AsRef<Path>, name: &str, id: impl fmt::Debug) -> Result<T, String> {
        match self.storage.length(path.as_ref(), name.as_bytes()) {
            0 => Err(format!("{id:?}")),
            length => Ok(length.into()),
        }
    }

    /// Measures a page.
    #[extensible]
    pub async fn measure(&self, path: impl AsRef<Path> + Send) -> usize {
        std::future::ready(self.storage.length(path.as_ref(), &[])).await
    }
}

#[extension(around = Storage::length)]
fn doubled(next: Next<'_, usize>, extra: &[u8]) -> usize {
    next.run() * 2 + extra.len()
}

/// Refuses long names.
#[derive(Debug)]
pub struct Longest(pub usize);

#[extension]
impl Longest {
    #[extension(start = crate::Site::load, guard, after = "other")]
    fn check(&self, path: &Path, letters: usize) -> Result<(), String> {
        if letters > self.0 { Err(path.display().to_string()) } else { Ok(()) }
    }
}

/// Makes shipping cost `cents`.
pub fn flat_rate(cents: u32) -> Extension {
    extension_fn!(end = shipping, move |result: &mut u32| *result = cents)
}

#[test]
fn the_extensions_run() {
    assert_eq!(shipping(10, false), 0);
    let _handle = flat_rate(7).register();
    assert_eq!(shipping(100, false), 7);
}
