use hookpoint::extension;

#[extension(start = shop::cart::Crat::add)]
fn misspelt() {}

#[extension(start = Unimported::add)]
fn unimported() {}

#[extension(start = shop::carts::Cart::add)]
fn in_no_module() {}

fn main() {}
