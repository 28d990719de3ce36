//! Chains that are longer than the hooks that call one another.

use hookpoint::{Call, Extension, Start, extensible, extension_fn};

use crate::support::{finish, scope};

#[extensible]
fn count(from: u32) -> Result<u32, String> {
    Ok(from)
}

#[extensible]
async fn count_later(from: u32) -> u32 {
    from
}

fn adding(times: usize) -> impl Iterator<Item = Extension> {
    (0..times).map(|_| extension_fn!(start = count, |from: &mut u32| *from += 1))
}

#[test]
fn thousands_of_extensions_run_and_are_dropped_on_a_small_stack() {
    let call = || scope(adding(5_000)).run(|| count(0));
    let thread = std::thread::Builder::new().stack_size(128 * 1024).spawn(call).unwrap();
    assert_eq!(thread.join().unwrap(), Ok(5_000));
}

#[test]
fn a_verdict_counts_wherever_it_stands() {
    for before in [0, 1, 30, 31, 32, 33, 64, 100] {
        let fails = extension_fn!(start = count, order = 60, |from: u32| Err::<(), _>(from.to_string()));
        let never = extension_fn!(start = count, order = 70, || panic!("an earlier extension has failed the call"));
        assert_eq!(scope(adding(before).chain([fails, never])).run(|| count(0)), Err(before.to_string()));

        let returns = extension_fn!(start = count, order = 10, || Start::Return(Ok(0)));
        let guard = extension_fn!(start = count, guard, |from: u32, call: &Call| {
            Err::<(), _>(format!("{from} {}", call.skipped()))
        });
        assert_eq!(scope(adding(before).chain([returns, guard])).run(|| count(0)), Err(format!("{before} true")));
    }
}

#[test]
fn an_async_point_can_have_many_sync_and_async_extensions() {
    let pair = |_| {
        [
            extension_fn!(start = count_later, |from: &mut u32| *from += 1),
            extension_fn!(end = count_later, async |result: &mut u32| *result += 10),
        ]
    };
    assert_eq!(finish(scope((0..100).flat_map(pair)).attach(count_later(0))), 1_100);
}
