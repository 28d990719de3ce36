use hookpoint_guest::{End, Start, extension};

#[extension(around = shop::pay, crate = hookpoint_guest)]
fn wraps(next: hookpoint_guest::Next<'_, u32>) -> u32 {
    next.run()
}

#[extension(end = shop::pay, crate = hookpoint_guest)]
fn retries() -> End {
    End::Retry
}

#[extension(start = shop::pay, crate = hookpoint_guest)]
async fn waits() {}

#[extension(start = shop::Cart::add, crate = hookpoint_guest)]
fn changes_the_receiver(_this: &mut u8) {}

#[extension(start = pay, crate = hookpoint_guest)]
fn no_key() {}

#[extension(start = shop::pay, crate = hookpoint_guest)]
fn too_early(_result: &u32) {}

#[extension(start = shop::pay, guard, crate = hookpoint_guest)]
fn guard_that_writes(_cents: &mut u32) {}

#[extension(end = shop::pay, crate = hookpoint_guest)]
fn wrong_phase() -> Start<u32> {
    Start::Continue
}

#[extension(end = shop::pay, crate = hookpoint_guest)]
fn own_error(_result: &Result<u32, std::fmt::Error>) -> End {
    End::Continue
}

hookpoint_guest::extensions!("trees/guest", crate = hookpoint_guest);

fn main() {}
