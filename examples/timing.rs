//! Timing every point that matches a glob. It needs the `dynamic` feature.

use std::time::{Duration, Instant};

use hookpoint::{AttachError, Extension, dynamic, extensible};

#[extensible]
fn load(count: u64) -> Vec<u64> {
    (0..count).rev().collect()
}

#[extensible]
fn report(count: u64) -> u64 {
    load(count).iter().sum()
}

/// Reports when it is dropped, so a call that panics or is cancelled is timed too.
struct Stopwatch {
    key: &'static str,
    began: Instant,
    record: fn(&'static str, Duration),
}

impl Drop for Stopwatch {
    fn drop(&mut self) {
        (self.record)(self.key, self.began.elapsed());
    }
}

fn timer(glob: &str, record: fn(&'static str, Duration)) -> Result<Extension, AttachError> {
    dynamic::start(glob).name("timer").order(0).build(move |view| {
        let call = view.call();
        call.hold(Stopwatch { key: call.key(), began: Instant::now(), record });
        Ok(())
    })
}

fn main() -> Result<(), AttachError> {
    let _handle = timer("timing::*", |key, elapsed| println!("{key} took {elapsed:.1?}"))?.register();
    report(1_000_000);
    Ok(())
}

#[test]
fn each_call_is_reported_as_it_ends() {
    static KEYS: std::sync::Mutex<Vec<&str>> = std::sync::Mutex::new(Vec::new());
    let _handle = timer("timing::*", |key, _| KEYS.lock().unwrap().push(key)).unwrap().register();
    report(3);
    assert_eq!(*KEYS.lock().unwrap(), ["timing::load", "timing::report"]);
}
