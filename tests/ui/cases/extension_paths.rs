use hookpoint::extension;
use shop::shipping;

#[extension(start = shop::shiping)]
fn misspelt(_grams: u32) {}

#[extension(start = String::len)]
fn not_extensible() {}

#[hookpoint::extensible]
fn local() {
    shipping(1);
}

#[extension(start = shipping)]
fn imported_without_its_point() {}

fn main() {}
