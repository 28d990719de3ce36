use std::pin::Pin;

use hookpoint::{extensible, extension};

#[extensible(view(length = text.len()))]
fn no_type(_text: String) {}

#[extensible(view(length: usize = text.len()))]
fn not_a_reference(_text: String) {}

#[extensible(view(text: &str = text.trim()))]
fn name_of_a_visible_argument(_text: String) {}

#[extensible(view(call: &u8 = &1))]
fn reserved_name() {}

#[extensible(view(first: &T = &items[0]))]
fn generic_view<T>(_items: Vec<T>) {}

#[extensible(view(length: &usize = &pinned.len()))]
fn view_of_a_pin(pinned: Pin<&mut String>) {
    let _ = pinned;
}

#[extensible(view(length: &u8 = &text.len()))]
fn view_of_another_type(text: String) {
    drop(text);
}

struct Site {
    hooks: Vec<u8>,
}

#[extensible(scope = self.hooks)]
impl Site {
    #[extensible]
    fn not_a_scope(&self) {}
}

#[extensible(first)]
impl Site {
    #[extensible]
    fn first_on_a_block(&self) {}
}

#[extensible]
trait Storage {
    #[extensible]
    fn no_body(&self);

    #[extensible]
    fn exists(&self) {}
}

#[extension(start = Storage::exits)]
fn misspelt() {}

#[extensible]
trait Unmarked {
    fn exists(&self) {}
}

#[extensible(shape(txet = String))]
fn shape_of_no_argument(_text: String) {}

fn main() {}
