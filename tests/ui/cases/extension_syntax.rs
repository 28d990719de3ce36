use hookpoint::extension;

#[extension(start = shop::shipping, guard)]
fn guard_changes_an_argument(grams: &mut u32) {}

#[extension(start = shop::cart::Cart::add, guard)]
fn guard_changes_this(this: &mut shop::cart::Cart) {}

#[extension(end = shop::shipping, guard)]
fn guard_at_end() {}

#[extension(start = shop::shipping)]
fn changes_a_copy(mut grams: u32) {}

#[extension(start = shop::shipping)]
fn no_name(_: u32) {}

#[extension(start = shop::shipping)]
fn twice(grams: u32, _grams: &u32) {}

#[extension]
fn no_point() {}

#[extension(start = shop::shipping, priority = 1)]
fn unknown_option() {}

#[extension(start = shop::shipping, order = 1, order = 2)]
fn repeated_option() {}

fn untyped() -> hookpoint::Extension {
    hookpoint::extension_fn!(end = shop::shipping, |result| *result = 0)
}

fn main() {}
