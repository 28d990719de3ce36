//! A guard judges the final arguments, whatever other extensions did to them first.

use hookpoint::{extensible, extension};

#[extensible]
fn withdraw(cents: u32) -> Result<u32, String> {
    Ok(cents)
}

#[extension(start = withdraw, guard, order = 10)]
fn limit(cents: u32) -> Result<(), String> {
    if cents > 10_000 { Err(format!("{cents} is over the limit")) } else { Ok(()) }
}

// Its number is higher, and it still runs before the guard.
#[extension(start = withdraw, order = 90)]
fn fee(cents: &mut u32) {
    *cents = cents.saturating_add(50);
}

fn main() {
    for cents in [5_000, 10_000] {
        println!("withdraw({cents}) -> {:?}", withdraw(cents));
    }
}

#[test]
fn the_fee_counts_towards_the_limit() {
    assert_eq!([5_000, 10_000].map(withdraw), [Ok(5_050), Err("10050 is over the limit".into())]);
}
