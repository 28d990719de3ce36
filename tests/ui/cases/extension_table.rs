use hookpoint::extension;
use shop::cart::Cart;

#[extension(start = shop::shipping)]
fn result_at_start(_result: &u32) {}

#[extension(end = Cart::add)]
fn changes_a_clone(_item: &mut String) {}

#[extension(end = Cart::file)]
fn not_clone(_receipt: &shop::cart::Receipt) {}

#[extension(start = Cart::file)]
fn changes_a_shared_reference(_this: &mut Cart) {}

#[extension(end = Cart::last)]
fn borrowed_by_the_result(_this: &Cart) {}

#[extension(start = Cart::fold)]
fn generic(_start: &u8) {}

#[extension(start = shop::cart::letters)]
fn replaces_borrowed_text(_text: &mut std::borrow::Cow<str>) {}

fn main() {}
