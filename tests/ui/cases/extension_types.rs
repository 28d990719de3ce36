use hookpoint::extension;
use shop::cart::Cart;

#[extension(start = shop::shipping)]
fn wrong_value(_grams: u64) {}

#[extension(end = shop::shipping)]
fn wrong_result(_result: &String) {}

#[extension(start = Cart::add)]
fn not_copy(_item: String) {}

#[extension(start = shop::shipping)]
fn returns_the_result() -> u32 {
    0
}

#[extension(end = Cart::add)]
fn wrong_error() -> Result<(), std::io::Error> {
    Ok(())
}

#[extension(start = Cart::add, guard)]
fn wrong_error_at_start() -> Result<(), &'static str> {
    Ok(())
}

#[extension(start = Cart::fold)]
fn hidden_result() -> hookpoint::Start<u8> {
    hookpoint::Start::Return(0)
}

#[extension(end = Cart::file)]
fn retries() -> hookpoint::End {
    hookpoint::End::Retry
}

fn main() {}
