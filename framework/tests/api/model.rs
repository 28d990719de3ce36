//! Dispatch against a plain model of the rules, on random chains.

use std::cell::{Cell, RefCell};

use hookpoint::{Call, End, Extension, Start, Tier, extensible, extension, extension_fn};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{finish, log, logged, pause, scope};

type Outcome = Result<u64, u64>;

/// An extension's signature, which is all that dispatch knows of it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Start,
    Guard,
    /// An end extension that reads the arguments.
    End,
    /// An end extension that may change one.
    Rewrite,
}

/// What an extension does when it runs.
#[derive(Clone, Copy, Debug)]
enum Act {
    Change,
    /// At start it returns early. At end it retries while there have been fewer attempts than this.
    Steer(u32),
    Fail,
}

#[derive(Clone, Copy, Debug)]
struct Spec {
    id: u64,
    kind: Kind,
    act: Act,
    /// Which of [`ORDERS`] it has.
    slot: usize,
    tier: Tier,
    is_async: bool,
    may_retry: bool,
}

/// Numbers and names, in an order that differs from the one they run in.
const ORDERS: [(u32, &str); 4] = [(100, "a"), (10, "b"), (9, "c"), (10, "a")];

thread_local! {
    /// What each guard last passed.
    static PASSED: RefCell<Vec<(u64, (u64, u64))>> = const { RefCell::new(Vec::new()) };
    static GUARDS: Cell<usize> = const { Cell::new(0) };
    /// A linked extension cannot capture its spec, so it finds it here.
    static LINKED: RefCell<Vec<Spec>> = const { RefCell::new(Vec::new()) };
}

fn body(owned: u64, borrowed: u64) -> Outcome {
    let passed = PASSED.with_borrow(|passed| passed.iter().filter(|(_, seen)| *seen == (owned, borrowed)).count());
    assert_eq!(passed, GUARDS.get(), "the body runs on arguments that a guard did not pass");
    log(format!("body {owned} {borrowed}"));
    if owned.is_multiple_of(5) { Err(owned) } else { Ok(owned + borrowed) }
}

impl Spec {
    fn at_start(self, owned: &mut u64, borrowed: &mut u64, skipped: bool) -> Result<Start<u64>, u64> {
        log(format!("{} sees {owned} {borrowed} {skipped}", self.id));
        match (self.kind, self.act) {
            (_, Act::Steer(_)) => return Ok(Start::Return(self.id)),
            (Kind::Guard, _) if (*owned + *borrowed + self.id).is_multiple_of(5) => return Err(self.id),
            (Kind::Guard, _) => PASSED.with_borrow_mut(|passed| {
                passed.retain(|(id, _)| *id != self.id);
                passed.push((self.id, (*owned, *borrowed)));
            }),
            (_, Act::Change) => (*owned, *borrowed) = (*owned * 3 + self.id, *borrowed + 1),
            (_, Act::Fail) => return Err(self.id),
        }
        Ok(Start::Continue)
    }

    fn at_end(self, owned: u64, borrowed: &mut u64, result: &mut Outcome, attempt: u32) -> Result<End, u64> {
        log(format!("{} sees {owned} {borrowed} {result:?} {attempt}", self.id));
        *borrowed += self.id;
        match self.act {
            Act::Change => *result = Ok(result.unwrap_or(1) * 3 + self.id),
            Act::Steer(attempts) if attempt < attempts && self.may_retry => return Ok(End::Retry),
            Act::Steer(_) => {}
            Act::Fail => return Err(self.id),
        }
        Ok(End::Continue)
    }
}

/// The rules as the manual states them.
fn model(specs: &[Spec], mut owned: u64, borrowed: &mut u64) -> Outcome {
    let mut chain = specs.to_vec();
    chain.sort_by_key(|spec| (spec.kind == Kind::Guard, ORDERS[spec.slot].0, spec.tier, ORDERS[spec.slot].1));
    let of = |kinds: &'static [Kind]| chain.iter().filter(move |spec| kinds.contains(&spec.kind));

    let (mut attempt, mut starting): (_, &[_]) = (0, &[Kind::Start, Kind::Guard]);
    'attempts: loop {
        let mut early = None;
        for spec in of(std::mem::take(&mut starting)) {
            match spec.at_start(&mut owned, borrowed, early.is_some()) {
                Ok(Start::Return(given)) => early = Some(Ok(given)),
                Ok(_) => {}
                Err(error) => {
                    early = Some(Err(error));
                    break;
                }
            }
        }
        attempt += u32::from(early.is_none());
        let mut result = early.unwrap_or_else(|| body(owned, *borrowed));
        for spec in of(&[Kind::End, Kind::Rewrite]) {
            let mut copy = *borrowed;
            let end = spec.at_end(owned, &mut copy, &mut result, attempt);
            if spec.kind == Kind::Rewrite {
                (*borrowed, starting) = (copy, &[Kind::Guard]);
            }
            match end {
                Ok(End::Retry) if early.is_none() => continue 'attempts,
                Ok(_) => {}
                Err(error) => result = Err(error),
            }
        }
        return result;
    }
}

/// Every closure is on the line of this macro's call, so equals run in the order they are attached.
macro_rules! closure_for {
    ($spec:ident, $point:ident $(, $async:ident $wait:block)?) => {
        match $spec.slot {
            0 => closure_for!(@ 100 "a" $spec $point $($async $wait)?),
            1 => closure_for!(@ 10 "b" $spec $point $($async $wait)?),
            2 => closure_for!(@ 9 "c" $spec $point $($async $wait)?),
            _ => closure_for!(@ 10 "a" $spec $point $($async $wait)?),
        }
    };
    (@ $order:literal $name:literal $spec:ident $point:ident $($async:ident $wait:block)?) => {
        match $spec.kind {
            Kind::Start => extension_fn!(start = $point, order = $order, name = $name, $($async)? move |owned: &mut u64, borrowed: &mut u64, call: &Call| {
                $($wait)?
                $spec.at_start(owned, borrowed, call.skipped())
            }),
            Kind::Guard => extension_fn!(start = $point, order = $order, name = $name, guard, $($async)? move |owned: u64, borrowed: u64, call: &Call| {
                $($wait)?
                $spec.at_start(&mut { owned }, &mut { borrowed }, call.skipped())
            }),
            Kind::End => extension_fn!(end = $point, order = $order, name = $name, $($async)? move |owned: u64, borrowed: u64, result: &mut Outcome, call: &Call| {
                $($wait)?
                $spec.at_end(owned, &mut { borrowed }, result, call.attempt())
            }),
            Kind::Rewrite => extension_fn!(end = $point, order = $order, name = $name, $($async)? move |owned: u64, borrowed: &mut u64, result: &mut Outcome, call: &Call| {
                $($wait)?
                $spec.at_end(owned, borrowed, result, call.attempt())
            }),
        }
    };
}

fn linked(index: usize) -> Spec {
    LINKED.with_borrow(|linked| linked[index])
}

/// The kind and slot of each extension that `link!` makes.
const LINKS: [(Kind, usize); 5] =
    [(Kind::Start, 0), (Kind::Start, 2), (Kind::Guard, 1), (Kind::Rewrite, 1), (Kind::End, 0)];

macro_rules! link {
    ($point:ident, $end:ty, $steer:expr $(, $async:ident $wait:block)?) => {
        const _: () = {
            #[extension(start = $point, order = 100)]
            fn a(owned: &mut u64, borrowed: &mut u64, call: &Call) -> Result<Start<u64>, u64> {
                linked(0).at_start(owned, borrowed, call.skipped())
            }
            #[extension(start = $point, order = 9)]
            fn c(owned: &mut u64, borrowed: &mut u64, call: &Call) -> Result<Start<u64>, u64> {
                linked(1).at_start(owned, borrowed, call.skipped())
            }
            #[extension(start = $point, order = 10, guard)]
            $($async)? fn b(owned: u64, borrowed: u64, call: &Call) -> Result<Start<u64>, u64> {
                $($wait)?
                linked(2).at_start(&mut { owned }, &mut { borrowed }, call.skipped())
            }
        };
        const _: () = {
            #[extension(end = $point, order = 10)]
            $($async)? fn b(owned: u64, borrowed: &mut u64, result: &mut Outcome, call: &Call) -> Result<$end, u64> {
                $($wait)?
                linked(3).at_end(owned, borrowed, result, call.attempt()).map($steer)
            }
            #[extension(end = $point, order = 100)]
            fn a(owned: u64, borrowed: u64, result: &mut Outcome, call: &Call) -> Result<$end, u64> {
                linked(4).at_end(owned, &mut { borrowed }, result, call.attempt()).map($steer)
            }
        };
    };
}

/// A sync and an async point, and a test of both with the linked extensions that are given.
macro_rules! points {
    ($name:ident, links: $links:expr, may_retry: $may_retry:literal, $($link:tt)*) => {
        mod $name {
            use super::*;

            #[extensible]
            fn now(owned: u64, borrowed: &mut u64) -> Outcome {
                body(owned, *borrowed)
            }

            #[extensible]
            async fn later(owned: u64, borrowed: &mut u64) -> Outcome {
                pause().await;
                body(owned, *borrowed)
            }

            $($link)*

            fn closures(spec: &Spec) -> [Extension; 2] {
                let spec = *spec;
                let later = if spec.is_async { closure_for!(spec, later, async { pause().await }) } else { closure_for!(spec, later) };
                [closure_for!(spec, now), later]
            }

            proptest! {
                #![proptest_config(ProptestConfig { cases: 1_500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

                #[test]
                fn dispatch_follows_the_model(specs in specs($links, $may_retry), owned in 0..30u64) {
                    LINKED.set(specs.clone());
                    GUARDS.set(specs.iter().filter(|spec| spec.kind == Kind::Guard).count());
                    let observe = |call: &dyn Fn(&mut u64) -> Outcome| {
                        let mut borrowed = 0;
                        PASSED.take();
                        (call(&mut borrowed), borrowed, logged())
                    };
                    logged();
                    let expected = observe(&|borrowed| model(&specs, owned, borrowed));

                    let of = |tier| specs.iter().filter(move |spec| spec.tier == tier).flat_map(closures);
                    let _handles: Vec<_> = of(Tier::Host).map(Extension::register).collect();
                    let scope = scope(of(Tier::Scope));
                    prop_assert_eq!(&observe(&|borrowed| scope.run(|| now(owned, borrowed))), &expected);
                    prop_assert_eq!(&observe(&|borrowed| finish(scope.attach(later(owned, borrowed)))), &expected);
                }
            }
        }
    };
}

points!(unlinked, links: &[], may_retry: false,);
points!(plain, links: &LINKS, may_retry: false, link!(now, (), drop); link!(later, (), drop););
points!(retrying, links: &LINKS, may_retry: true, link!(now, End, |end| end); link!(later, End, |end| end, async { pause().await }););

/// The linked extensions come first. Half of the chains have no others.
fn specs(links: &'static [(Kind, usize)], may_retry: bool) -> impl Strategy<Value = Vec<Spec>> {
    let act = || prop_oneof![5 => Just(Act::Change), 2 => (2..4u32).prop_map(Act::Steer), 1 => Just(Act::Fail)];
    let kind = prop::sample::select(&[Kind::Start, Kind::Guard, Kind::End, Kind::Rewrite][..]);
    let tier = prop::sample::select(&[Tier::Host, Tier::Scope][..]);
    let attached = prop::collection::vec((kind, act(), 0..ORDERS.len(), tier, any::<bool>()), 1..8);
    (prop::collection::vec(act(), links.len()), prop::option::of(attached)).prop_map(move |(acts, attached)| {
        let linked = links.iter().zip(acts).map(|(&(kind, slot), act)| (kind, act, slot, Tier::Linked, false));
        let spec = |(id, (kind, act, slot, tier, is_async))| Spec {
            id,
            kind,
            act,
            slot,
            tier,
            is_async,
            may_retry: may_retry || tier != Tier::Linked,
        };
        (1..).zip(linked.chain(attached.into_iter().flatten())).map(spec).collect()
    })
}
