//! Extensions registered for the whole process. Each test has a point of its own.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use hookpoint::{Extension, Handle, extensible, extension, extension_fn};

use crate::support::{finish, pause, scope};

#[test]
fn a_handle_detaches_and_frees_its_closure_unless_kept() {
    #[extensible]
    fn value() -> usize {
        0
    }
    let held = Arc::new(5);
    let captured = Arc::clone(&held);
    let handle = extension_fn!(end = value, move |result: &mut usize| *result += *captured).register();
    let scope = scope([extension_fn!(end = value, |result: &mut usize| *result += 10)]);
    assert_eq!((value(), scope.run(value)), (5, 15));

    drop(handle);
    assert_eq!((value(), scope.run(value), Arc::strong_count(&held)), (0, 10, 1));

    extension_fn!(end = value, |result: &mut usize| *result = 7).register().keep();
    assert_eq!(value(), 7);
}

#[test]
fn a_closure_is_freed_though_a_thread_that_called_it_sleeps() {
    #[extensible]
    fn value() -> usize {
        0
    }
    let held = Arc::new(5);
    let adding = || {
        let captured = Arc::clone(&held);
        extension_fn!(end = value, move |result: &mut usize| *result += *captured)
    };
    let (handle, scope, turn) = (adding().register(), scope([adding()]), std::sync::Barrier::new(2));
    let (left, seen) = thread::scope(|threads| {
        let caller = threads.spawn(|| {
            let before = (value(), scope.run(value));
            drop(scope);
            turn.wait();
            turn.wait();
            (before, value())
        });
        turn.wait();
        let with_handle = Arc::strong_count(&held);
        drop(handle);
        let left = (with_handle, Arc::strong_count(&held));
        turn.wait();
        (left, caller.join().unwrap())
    });
    assert_eq!((left, seen), ((2, 1), ((5, 10), 0)));
}

#[test]
fn only_a_call_that_is_under_way_keeps_a_detached_closure() {
    #[extensible]
    async fn value() -> usize {
        pause().await;
        0
    }
    let held = Arc::new(5);
    let captured = Arc::clone(&held);
    let handle = extension_fn!(end = value, move |result: &mut usize| *result += *captured).register();
    let _other = extension_fn!(end = value, |result: &mut usize| *result += 1).register();
    let mut under_way = Box::pin(value());
    crate::support::abandon(&mut under_way);

    drop(handle);
    assert_eq!((finish(value()), Arc::strong_count(&held)), (1, 2));
    assert_eq!((finish(under_way), Arc::strong_count(&held)), (6, 1));
}

#[test]
fn at_equal_numbers_the_higher_tier_has_the_last_word() {
    #[extensible]
    fn tiers(seen: String) -> String {
        seen
    }
    #[extension(start = tiers)]
    fn z(seen: &mut String) {
        seen.push_str("linked");
    }
    let scope = scope([extension_fn!(start = tiers, name = "a", |seen: &mut String| seen.push_str(" scope"))]);
    let _handle = extension_fn!(start = tiers, name = "m", |seen: &mut String| seen.push_str(" host")).register();
    assert_eq!(scope.run(|| tiers(String::new())), "linked host scope");
}

#[test]
fn an_extension_may_remove_itself_add_another_and_call_its_point() {
    #[extensible]
    fn count(seen: &mut Vec<&'static str>) {
        seen.push("body");
    }
    static OWN: Mutex<Option<Handle>> = Mutex::new(None);
    let once = extension_fn!(start = count, |seen: &mut Vec<&'static str>| {
        drop(OWN.lock().unwrap().take());
        extension_fn!(end = count, |seen: &mut Vec<&'static str>| seen.push("added")).register().keep();
        count(seen);
        seen.push("once");
    });
    *OWN.lock().unwrap() = Some(once.register());

    let mut seen = Vec::new();
    count(&mut seen);
    assert_eq!(seen, ["body", "added", "once", "body"], "the outer call keeps the chain it began with");
}

#[test]
fn a_closure_may_own_a_handle_to_its_own_point() {
    #[extensible]
    fn value() -> u8 {
        0
    }
    let inner = extension_fn!(end = value, |result: &mut u8| *result += 1).register();
    let outer = extension_fn!(end = value, move || assert!(format!("{inner:?}").contains("value"))).register();
    assert_eq!(value(), 1);
    drop(outer);
    assert_eq!(value(), 0);
}

#[test]
fn an_async_closure_may_borrow_its_captures_across_a_wait() {
    #[extensible]
    async fn greet(name: String) -> Result<String, String> {
        Ok(name)
    }
    let suffix = String::from("!");
    let _handle = extension_fn!(start = greet, async move |name: &mut String| -> Result<(), String> {
        pause().await;
        name.push_str(&suffix);
        Ok(())
    })
    .register();
    assert_eq!(finish(greet("hi".into())), Ok("hi!".into()));
}

/// Each writer attaches an end, then its start, and detaches them in the other order. So a whole
/// chain never has a start without its end, while one that mixed two moments could.
#[test]
fn callers_never_see_half_a_chain() {
    #[extensible]
    fn bracket(_open: &mut [bool; 2], _ran: &mut Vec<u32>) {
        thread::yield_now();
    }
    #[extension(start = bracket, order = 15)]
    fn linked(ran: &mut Vec<u32>) {
        ran.push(15);
    }
    fn pair(writer: usize) -> [Extension; 2] {
        let end = extension_fn!(end = bracket, move |open: &mut [bool; 2]| open[writer] = false);
        let start = match writer {
            0 => extension_fn!(start = bracket, order = 10, |open: &mut [bool; 2], ran: &mut Vec<u32>| {
                open[0] = true;
                ran.push(10);
            }),
            _ => extension_fn!(start = bracket, order = 20, |open: &mut [bool; 2], ran: &mut Vec<u32>| {
                open[1] = true;
                ran.push(20);
            }),
        };
        [end, start]
    }

    let (done, hooked) = (AtomicBool::new(false), AtomicUsize::new(0));
    let write = |writer| {
        while !done.load(SeqCst) {
            let [end, start] = pair(writer).map(Extension::register);
            thread::yield_now();
            drop((start, end));
        }
    };
    let call = |scoped: bool| {
        while hooked.load(SeqCst) < 2_000 {
            let (mut open, mut ran) = ([false; 2], Vec::new());
            scope(scoped.then(|| extension_fn!(end = bracket, || ()))).run(|| bracket(&mut open, &mut ran));
            assert_eq!(open, [false; 2]);
            assert!(ran.contains(&15) && ran.is_sorted_by(|a, b| a < b), "{ran:?}");
            hooked.fetch_add(usize::from(ran.len() > 1), SeqCst);
        }
    };
    thread::scope(|threads| {
        let _writers = [0, 1].map(|writer| threads.spawn(move || write(writer)));
        let outcomes = [false, true].map(|scoped| threads.spawn(move || call(scoped))).map(|caller| caller.join());
        done.store(true, SeqCst);
        assert!(outcomes.iter().all(Result::is_ok));
    });
}
