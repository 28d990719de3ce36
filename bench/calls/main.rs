//! `calls` prints each case's nanoseconds per call. `calls CASE COUNT` only makes the calls, for valgrind.
//! `calls sizes` prints the sizes of three futures.

mod sizes;
mod work;
mod wrapped;

use std::cell::RefCell;
use std::hint::black_box;
use std::pin::pin;
use std::sync::Barrier;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};
use std::{env, thread};

use hookpoint::{Extension, Scope, ScopeBuilder};
use work::*;
use wrapped::*;

const CALLS: u64 = 200_000;
const SAMPLES: usize = 200;

struct Case {
    name: &'static str,
    /// The result of a call with the argument 0.
    first: u64,
    /// Makes the given number of calls, and returns the sum of their results and the time they took.
    run: Box<dyn Fn(u64) -> (u64, Duration)>,
}

impl Case {
    /// A case with `hooks` hooks in each phase.
    fn new(name: &'static str, hooks: u64, run: impl Fn(u64) -> (u64, Duration) + 'static) -> Self {
        Self { name, first: work(hooks) + hooks, run: Box::new(run) }
    }

    fn wrapped(name: &'static str, run: impl Fn(u64) -> (u64, Duration) + 'static) -> Self {
        Self { name, first: work(0) + 1, run: Box::new(run) }
    }

    fn run_checked(&self, calls: u64) -> Duration {
        let (sum, elapsed) = (self.run)(calls);
        let expected = 3 * calls * (calls - 1) / 2 + calls * self.first;
        assert_eq!(sum, expected, "the hooks of {} did not all run", self.name);
        elapsed
    }
}

#[inline(never)]
fn repeat(calls: u64, call: impl Fn(u64) -> u64) -> (u64, Duration) {
    let began = Instant::now();
    ((0..calls).map(|x| call(black_box(x))).sum(), began.elapsed())
}

fn ready(future: impl Future<Output = u64>) -> u64 {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => unreachable!("no hook waits"),
    }
}

/// Makes the calls on two threads that start together, and returns the slower thread's result.
fn on_two_threads(calls: u64, call: impl Fn(u64) -> u64 + Sync) -> (u64, Duration) {
    let barrier = Barrier::new(2);
    let run = || {
        barrier.wait();
        repeat(calls, &call)
    };
    thread::scope(|threads| {
        let other = threads.spawn(run);
        run().max(other.join().unwrap())
    })
}

fn cases() -> Vec<Case> {
    let list = |name, count| {
        let hooks: Vec<Box<dyn Hook>> = (0..count).map(|_| Box::new(AddOne) as _).collect();
        Case::new(name, count, move |calls| repeat(calls, |x| listed(black_box(&hooks), x)))
    };
    let async_list = |name, count| {
        let hooks: Vec<Box<dyn AsyncHook>> = (0..count).map(|_| Box::new(AddOne) as _).collect();
        Case::new(name, count, move |calls| repeat(calls, |x| ready(async_listed(black_box(&hooks), x))))
    };
    let shared: [Box<dyn Hook>; 1] = [Box::new(AddOne)];
    let wrappers: [Box<dyn Wrapper>; 1] = [Box::new(AddOne)];
    let (service, instance) = (RefCell::new(layered()), Instance::default());
    let scope = for_scoped().into_iter().fold(Scope::builder(), ScopeBuilder::add).build().unwrap();
    for_registered().map(Extension::register).into_iter().for_each(hookpoint::Handle::keep);

    vec![
        Case::new("bare", 0, |calls| repeat(calls, bare)),
        Case::new("instrument", 0, |calls| repeat(calls, instrumented)),
        Case::new("idle", 0, |calls| repeat(calls, idle)),
        list("list-1", 1),
        Case::new("linked-1", 1, |calls| repeat(calls, linked_1)),
        list("list-5", 5),
        Case::new("linked-5", 5, |calls| repeat(calls, linked_5)),
        Case::new("tree-1", 1, |calls| repeat(calls, tree_1)),
        Case::new("tree-5", 5, |calls| repeat(calls, tree_5)),
        Case::new("async-bare", 0, |calls| repeat(calls, |x| ready(async_bare(x)))),
        Case::new("async-idle", 0, |calls| repeat(calls, |x| ready(async_idle(x)))),
        async_list("async-list-1", 1),
        Case::new("async-1", 1, |calls| repeat(calls, |x| ready(async_1(x)))),
        async_list("async-list-5", 5),
        Case::new("async-5", 5, |calls| repeat(calls, |x| ready(async_5(x)))),
        Case::wrapped("dyn-wrapper", move |calls| repeat(calls, |x| wrapped_by_hand(black_box(&wrappers), x))),
        Case::wrapped("wrapped", |calls| repeat(calls, wrapped)),
        Case::wrapped("tower", move |calls| repeat(calls, |x| ready(through_tower(&mut service.borrow_mut(), x)))),
        Case::wrapped("async-wrapped", |calls| repeat(calls, |x| ready(async_wrapped(x)))),
        Case::new("empty-instance", 0, move |calls| repeat(calls, |x| black_box(&instance).idle(x))),
        Case::new("scoped-1", 1, move |calls| scope.run(|| repeat(calls, scoped))),
        Case::new("registered-1", 1, |calls| repeat(calls, registered)),
        Case::new("list-1-two-threads", 1, move |calls| on_two_threads(calls, |x| listed(black_box(&shared), x))),
        Case::new("linked-1-two-threads", 1, |calls| on_two_threads(calls, linked_1)),
        Case::new("registered-1-two-threads", 1, |calls| on_two_threads(calls, registered)),
    ]
}

fn main() {
    if env::args().nth(1).is_some_and(|word| word == "sizes") {
        return sizes::print();
    }
    let cases = cases();
    if let [name, calls] = &env::args().skip(1).collect::<Vec<_>>()[..] {
        cases
            .iter()
            .find(|case| case.name == name)
            .expect("a case's name")
            .run_checked(calls.parse().expect("a count"));
        return;
    }

    // The cases take turns, so that a slow spell of the machine falls on all of them.
    let mut samples = vec![Vec::new(); cases.len()];
    for _ in 0..SAMPLES {
        for (case, samples) in cases.iter().zip(&mut samples) {
            samples.push(case.run_checked(CALLS));
        }
    }
    for (case, mut samples) in cases.iter().zip(samples) {
        samples.sort();
        // Two-thread cases use the median, since their fastest sample is one in which the threads did not overlap.
        let typical = samples[if case.name.ends_with("threads") { SAMPLES / 2 } else { 0 }];
        println!("{} {:.3}", case.name, typical.as_secs_f64() * 1e9 / CALLS as f64);
    }
}
