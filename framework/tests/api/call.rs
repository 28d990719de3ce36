//! `Call`: state, provided values, retry, and `optional`.

use std::panic::catch_unwind;

use hookpoint::{Call, End, Start, extensible, extension_fn, provided};

use crate::support::{abandon, finish, log, logged, pause, scope};

struct Dropped;

impl Drop for Dropped {
    fn drop(&mut self) {
        log("dropped");
    }
}

#[extensible]
fn work(fail: bool) -> Option<u8> {
    assert!(!fail);
    seen()
}

#[extensible]
async fn slow(id: u8) -> [Option<u8>; 2] {
    let before = seen();
    pause().await;
    assert_ne!(id, 13);
    [before, seen()]
}

fn seen() -> Option<u8> {
    provided::<u8>().as_deref().copied()
}

#[test]
fn state_goes_from_start_to_end_of_one_call() {
    let scope = scope([
        extension_fn!(start = work, |call: &mut Call| {
            assert_eq!((call.insert(1u8), call.insert(2u8)), (None, Some(1)));
            *call.get_mut::<u8>().unwrap() += 1;
        }),
        extension_fn!(end = work, |call: &Call, result: &mut Option<u8>| *result = call.get().copied()),
    ]);
    assert_eq!(scope.run(|| [work(false), work(false)]), [Some(3); 2]);
}

#[test]
fn state_and_provided_values_are_dropped_once_on_return_panic_and_cancellation() {
    fn hold(call: &mut Call) {
        call.insert(Dropped);
        call.provide(Dropped);
    }
    let scope = scope([
        extension_fn!(start = work, |call: &mut Call| hold(call)),
        extension_fn!(start = slow, |call: &mut Call| hold(call)),
        extension_fn!(start = slow, order = 60, async |id: u8| if id == 2 {
            pause().await
        }),
    ]);
    let exits: [fn(); 6] = [
        || assert_eq!(work(false), None),
        || assert!(catch_unwind(|| work(true)).is_err()),
        || assert_eq!(finish(slow(1)), [None; 2]),
        || assert!(catch_unwind(|| finish(slow(13))).is_err()),
        || abandon(slow(1)),
        || abandon(slow(2)),
    ];
    for exit in exits {
        scope.run(exit);
        assert_eq!(logged(), ["dropped"; 2]);
        assert!(provided::<Dropped>().is_none());
    }
}

#[test]
fn a_provided_value_is_seen_by_the_rest_of_the_call_and_nests() {
    #[extensible]
    fn outer() -> [Option<u8>; 3] {
        [seen(), work(false), seen()]
    }
    let scope = scope([
        extension_fn!(start = outer, |call: &mut Call| {
            call.provide(1u8);
            log(format!("{:?}", seen()));
        }),
        extension_fn!(start = work, |call: &mut Call| call.provide(2u8)),
        extension_fn!(end = outer, || log(format!("{:?}", seen()))),
    ]);
    assert_eq!(scope.run(outer), [Some(1), Some(2), Some(1)]);
    assert_eq!(logged(), ["Some(1)"; 2]);
    assert_eq!(seen(), None);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_provided_value_stays_in_its_own_task_and_join_branch() {
    let scope = scope([
        extension_fn!(start = slow, async |id: u8, call: &mut Call| {
            call.provide(id + 100);
            pause().await;
            assert_eq!(seen(), Some(id + 100));
            call.provide(id);
        }),
        extension_fn!(end = slow, async |id: u8| {
            pause().await;
            assert_eq!(seen(), Some(id));
        }),
    ]);
    let bystander = async || {
        for _ in 0..5 {
            assert_eq!(seen(), None);
            pause().await;
        }
    };
    let tasks: Vec<_> = (20..60)
        .map(|id| tokio::spawn(scope.attach(async move { (id, tokio::join!(slow(id), slow(id + 50), bystander())) })))
        .collect();
    for task in tasks {
        let (id, (first, second, ())) = task.await.unwrap();
        assert_eq!((first, second), ([Some(id); 2], [Some(id + 50); 2]));
    }
}

#[test]
fn a_retry_runs_the_body_again_with_the_arguments_that_start_left() {
    #[derive(Clone)]
    struct Sender(Vec<u8>);
    #[extensible]
    impl Sender {
        #[extensible]
        fn send(mut self, mut text: String, tries: &mut u8) -> Result<String, u8> {
            *tries += 1;
            self.0.push(0);
            text.push('!');
            if *tries < 3 { Err(*tries) } else { Ok(format!("{text} {}", self.0.len())) }
        }
    }
    let scope = scope([
        extension_fn!(start = Sender::send, |text: &mut String| text.push('?')),
        extension_fn!(end = Sender::send, order = 10, |call: &Call| log(format!("first {}", call.attempt()))),
        extension_fn!(end = Sender::send, order = 20, |result: &Result<String, u8>| {
            if result.is_err() { End::Retry } else { End::Continue }
        }),
        extension_fn!(end = Sender::send, order = 30, || log("last")),
    ]);
    assert_eq!(scope.run(|| Sender(vec![]).send("hi".into(), &mut 0)), Ok("hi?! 1".into()));
    assert_eq!(logged(), ["first 1", "first 2", "first 3", "last"]);
}

#[test]
fn a_point_with_a_hidden_result_can_be_retried() {
    #[extensible]
    async fn make<T>(factory: &impl Fn() -> T) -> T {
        factory()
    }
    let twice = extension_fn!(end = make, |call: &Call| if call.attempt() < 2 { End::Retry } else { End::Continue });
    finish(scope([twice]).attach(make(&|| Dropped)));
    assert_eq!(logged(), ["dropped"; 2]);
}

#[test]
fn after_a_skipped_body_retry_means_continue() {
    let scope = scope([
        extension_fn!(start = work, || Start::Return(Some(9))),
        extension_fn!(end = work, order = 10, || End::Retry),
        extension_fn!(end = work, order = 20, || log("last")),
    ]);
    assert_eq!(scope.run(|| work(true)), Some(9));
    assert_eq!(logged(), ["last"]);
}

#[test]
fn only_an_optional_extensions_panic_is_survived() {
    let optional = scope([
        extension_fn!(start = work, optional, || panic!("sync")),
        extension_fn!(end = work, optional, || panic!("sync")),
        extension_fn!(end = work, order = 60, || log("went on")),
        extension_fn!(start = slow, optional, async || panic!("async")),
        extension_fn!(end = slow, optional, async || {
            pause().await;
            panic!("async")
        }),
        extension_fn!(end = slow, order = 60, || log("went on")),
    ]);
    assert_eq!(optional.run(|| (work(false), finish(slow(1)))), (None, [None; 2]));
    assert_eq!(logged(), ["went on"; 2]);

    let required = scope([extension_fn!(start = work, || panic!("required"))]);
    assert!(catch_unwind(std::panic::AssertUnwindSafe(|| required.run(|| work(false)))).is_err());
    assert_eq!(work(false), None, "the scope ends with the panic");
}
