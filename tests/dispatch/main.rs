//! Dispatch against a plain model of the rules, on random chains.
//!
//! Between them the chains have every kind of step: sync and async ones, wrappers, fused files, JSON and a trace.

#[macro_use]
mod attach;
mod exits;
mod model;
#[expect(dead_code)]
#[path = "../../framework/tests/api/support.rs"]
mod support;

use attach::{LINKS, ONE_EACH, linked, wrap_later};
use exits::{cancel_after, dropping_all, hold, panic_after};
use hookpoint::{AsyncNext, Call, End, Extension, Next, Start, Tier, extensible, extension, extension_fn};
use model::{Act, GUARDS, Kind, LINKED, Outcome, PASSED, Refusal, Spec, body, model};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use support::{finish, logged, pause, scope};

/// A sync and an async point, and a test of both with the linked extensions that are given.
macro_rules! points {
    ($name:ident $(: $first:ident)?, links: $links:expr, may_retry: $may_retry:literal, $($link:tt)*) => {
        mod $name {
            use super::*;

            #[extensible($($first)?)]
            fn now(owned: u64, borrowed: &mut u64) -> Outcome {
                body(owned, *borrowed)
            }

            #[extensible($($first)?)]
            async fn later(owned: u64, borrowed: &mut u64) -> Outcome {
                pause().await;
                body(owned, *borrowed)
            }

            $($link)*

            fn closures(spec: &Spec) -> [Extension; 2] {
                let spec = *spec;
                #[cfg(feature = "dynamic")]
                if spec.is_json {
                    return ["now", "later"].map(|name| attach::seeing_json(spec, &format!("{}::{name}", module_path!())));
                }
                if spec.kind == Kind::Around {
                    return wrappers_for!(spec);
                }
                let later = if spec.is_async { closure_for!(spec, later, async { pause().await }) } else { closure_for!(spec, later) };
                [closure_for!(spec, now), later]
            }

            proptest! {
                #![proptest_config(ProptestConfig { cases: 1_500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

                #[test]
                fn dispatch_follows_the_model(specs in specs($links, $may_retry), owned in 0..30u64, is_traced in prop::bool::weighted(0.2), moment in 0..8usize) {
                    LINKED.set(specs.clone());
                    GUARDS.set(specs.iter().filter(|spec| spec.kind == Kind::Guard).count());
                    let observe = |call: &dyn Fn(&mut u64) -> Outcome| {
                        let mut borrowed = 0;
                        PASSED.take();
                        (dropping_all(|| call(&mut borrowed)), borrowed, logged())
                    };
                    logged();
                    let expected = observe(&|borrowed| model(&specs, stringify!($($first)?) == "first", owned, borrowed));

                    let of = |tier| specs.iter().filter(move |spec| spec.tier == tier).flat_map(closures);
                    let _handles: Vec<_> = of(Tier::Host).map(Extension::register).collect();
                    let scope = scope(of(Tier::Scope).chain(is_traced.then(|| trace(module_path!())).flatten()));
                    prop_assert_eq!(&observe(&|borrowed| scope.run(|| now(owned, borrowed))), &expected);
                    prop_assert_eq!(&observe(&|borrowed| finish(scope.attach(later(owned, borrowed)))), &expected);

                    panic_after(moment, || scope.run(|| now(owned, &mut 0)));
                    panic_after(moment, || finish(scope.attach(later(owned, &mut 0))));
                    cancel_after(moment, scope.attach(later(owned, &mut 0)));
                }
            }
        }
    };
}

points!(unlinked, links: &[], may_retry: false,);
points!(plain, links: &LINKS, may_retry: false, link!(now, (), drop); link!(later, (), drop););
points!(retrying, links: &LINKS, may_retry: true, link!(now, End, |end| end); link!(later, End, |end| end, async { pause().await }););
points!(first_wins: first, links: &LINKS, may_retry: false, link!(now, (), drop); link!(later, (), drop););
points!(one_each, links: &ONE_EACH, may_retry: false,
    link_one_each!(now, fn a(next: Next<'_, Outcome>, call: &Call) -> Outcome { linked(2).wrap(0, call.attempt(), || next.run()) });
    link_one_each!(later, async fn a(next: AsyncNext<'_, Outcome>, call: &Call) -> Outcome { wrap_later(linked(2), 0, call.attempt(), next).await });
);
// The point that `link!` leaves out has a folder in the tree, whose files are fused.
points!(fused, links: &LINKS, may_retry: false, link!(later, (), drop););
points!(fused_retrying, links: &LINKS, may_retry: true, link!(now, End, |end| end););
hookpoint::extensions!("_functions");

/// Its folder has two files that return.
#[extensible(first)]
fn unfused(owned: u64) -> u64 {
    owned
}

/// Its folder has a file that adds 1, and one that returns the view.
#[extensible(view(doubled: &u64 = &(*owned * 2)))]
fn viewed(owned: u64) -> u64 {
    owned
}

#[test]
fn files_are_not_fused_past_a_first_return_or_a_view() {
    assert_eq!([unfused(1), unfused(2), unfused(3), viewed(3)], [10, 20, 3, 8]);
}

fn trace(_module: &str) -> Option<Extension> {
    #[cfg(feature = "dynamic")]
    return hookpoint::dynamic::trace(format!("{_module}::*"), |_| {}).map(Some).unwrap();
    #[cfg(not(feature = "dynamic"))]
    None
}

/// The linked extensions come first. Half of the chains have no others.
fn specs(links: &'static [(Kind, usize)], may_retry: bool) -> impl Strategy<Value = Vec<Spec>> {
    let act = || prop_oneof![5 => Just(Act::Change), 2 => (2..4u32).prop_map(Act::Steer), 1 => Just(Act::Fail)];
    let kind = prop::sample::select(&[Kind::Start, Kind::Guard, Kind::End, Kind::Rewrite, Kind::Around][..]);
    let tier = prop::sample::select(&[Tier::Host, Tier::Scope][..]);
    let is_json = prop::bool::weighted(if cfg!(feature = "dynamic") { 0.25 } else { 0.0 });
    let attached = prop::collection::vec(
        (kind, act(), prop::sample::select(&[0, 1, 1, 2, 3, 5, 6, 7][..]), tier, any::<bool>(), is_json),
        1..8,
    );
    (prop::collection::vec(act(), links.len()), prop::option::of(attached)).prop_map(move |(acts, attached)| {
        let linked = links.iter().zip(acts).map(|(&(kind, slot), act)| (kind, act, slot, Tier::Linked, false, false));
        let spec = |(id, (kind, act, slot, tier, is_async, is_json)): (_, (_, _, usize, _, _, bool))| {
            let is_json = is_json && kind != Kind::Around;
            // Each closure takes time to compile, so not every kind has every slot.
            let slot = match kind {
                Kind::Around => [0, 1, 5, 6][slot % 4],
                _ if tier == Tier::Linked || kind == Kind::Start || is_json => slot,
                _ => slot % 4,
            };
            Spec {
                sees_owned: tier != Tier::Linked || links != ONE_EACH,
                id,
                kind,
                act,
                slot,
                tier,
                is_async,
                is_json,
                may_retry: !is_json && (may_retry || tier != Tier::Linked),
            }
        };
        (1..).zip(linked.chain(attached.into_iter().flatten())).map(spec).collect()
    })
}
