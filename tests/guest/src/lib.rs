//! Extensions of the points in `framework/tests/plugins/support.rs`.

use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use hookpoint::{ExtensionError, Start, Value, host};

static CALLS: AtomicU32 = AtomicU32::new(0);

#[hookpoint::extension(start = shop::order, guard)]
fn misbehave(from: &str) -> Result<(), std::io::Error> {
    match from {
        "panic" => panic!("on purpose"),
        "loop" => while black_box(true) {},
        "recurse" => _ = recurse(0),
        "hoard" => (0..99).for_each(|_| std::mem::forget(black_box(Vec::<u8>::with_capacity(16 << 20)))),
        "refuse" => return Err(std::io::Error::other("refused")),
        _ => {}
    }
    Ok(())
}

fn recurse(depth: u64) -> u64 {
    let frame = black_box([depth; 64]);
    if black_box(true) { recurse(depth + 1) + frame[7] } else { 0 }
}

#[hookpoint::extension(start = shop::order, order = 60, optional)]
fn count(items: &mut Vec<String>) {
    items.push((CALLS.fetch_add(1, Relaxed) + 1).to_string());
}

#[hookpoint::extension(end = shop::order)]
fn report(error: Option<&ExtensionError>) {
    if let Some(error) = error {
        hookpoint::log(format_args!("failed: {error}"));
    }
}

#[hookpoint::extension(start = shop::shipping)]
fn wrong_type(_grams: bool) {}

#[hookpoint::extension(start = shop::echo)]
fn describe(value: Option<&str>) -> Result<Start<Value>, ExtensionError> {
    let (settings, has_point) = (hookpoint::settings::<Value>()?, hookpoint::has_point(value.unwrap_or_default()));
    Ok(Start::Return(hookpoint::json!([settings, has_point, host::call::<u8>("absent", ()).is_err()])))
}

/// Has values on its stack while it waits, which another call would overwrite if they were not set aside.
#[hookpoint::extension(start = shop::later)]
fn wait(value: u8) -> Start<Result<u8, ExtensionError>> {
    let mut own = [value; 200];
    black_box(&mut own);
    let waited = host::call::<()>("wait", value);
    black_box(&mut [0_u8; 500]);
    Start::Return(waited.map(|()| black_box(&own).iter().fold(value, |all, one| all & one)))
}
