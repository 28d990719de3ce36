#![deny(deprecated)]

use hookpoint::{extensible, extension, extension_fn};

hookpoint::extensions!("trees/deprecated");

#[extensible]
#[deprecated(note = "use `open`")]
pub fn begin() {}

pub struct Shelf<T>(pub T);

#[extensible]
impl<T> Shelf<T> {
    #[extensible]
    #[deprecated]
    pub fn count(&self) {}
}

#[extensible]
pub trait Storage {
    #[extensible]
    #[deprecated = "use `contains`"]
    fn exists(&self) {}
}

#[extension(start = begin)]
fn in_the_same_module() {}

#[extension(end = shop::put)]
fn in_another_crate() {}

#[extension(start = Shelf::count)]
fn on_a_generic_type() {}

#[extension(start = Storage::exists)]
fn on_a_trait() {}

#[extension(start = begin)]
#[allow(deprecated)]
fn knows() {}

fn main() {
    let _ = extension_fn!(start = begin, || ());
}
