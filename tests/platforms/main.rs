//! Panics unless the extensions of another crate run. It needs no input, output or clock, so it runs on any target.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use hookpoint::{Scope, extension_fn};
use platform_guard as _;
use platform_host::{refund, shipping};

fn main() {
    assert_eq!((refund(100), refund(20_000)), (Ok(100), Err("too much".into())));
    assert_eq!(pin!(shipping(90_000)).poll(&mut Context::from_waker(Waker::noop())), Poll::Ready(1_500));

    hookpoint::require_guard("platform_host::refund", "limit").unwrap();
    hookpoint::check().unwrap();
    assert!(hookpoint::points().map(|point| point.key()).eq(["platform_host::refund", "platform_host::shipping"]));

    let double = extension_fn!(start = platform_host::refund, |cents: &mut u32| *cents *= 2);
    let scope = Scope::builder().add(double).build().unwrap();
    assert_eq!(scope.run(|| (refund(100), refund(6_000))), (Ok(200), Err("too much".into())));

    #[cfg(feature = "dynamic")]
    a_trace_reports_the_guard();
}

#[cfg(feature = "dynamic")]
fn a_trace_reports_the_guard() {
    let (sender, lines) = std::sync::mpsc::channel();
    let trace = hookpoint::dynamic::trace("*", move |step| sender.send(step.to_string()).unwrap()).unwrap();
    Scope::builder().add(trace).build().unwrap().run(|| refund(20_000)).unwrap_err();
    let line = lines.try_recv().unwrap();
    assert!(line.contains("platform_host::refund start 50 limit") && line.contains("failed the call"), "{line}");
}

#[test]
fn the_extensions_of_another_crate_run() {
    main();
}
