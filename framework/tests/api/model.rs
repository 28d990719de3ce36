//! Dispatch against a plain model of the rules, on random chains.

use hookpoint::{Call, End, Extension, Start, extensible, extension_fn};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{finish, log, logged, pause, scope};

type Outcome = Result<u64, u64>;

#[derive(Clone, Copy, Debug)]
enum Act {
    Mutate,
    Return,
    Fail,
    /// Refuses an argument that is divisible by 3.
    Guard,
    EndMutate,
    EndFail,
    /// Retries while there have been fewer attempts than this.
    Retry(u32),
}

#[derive(Clone, Copy, Debug)]
struct Spec {
    id: u64,
    act: Act,
    /// Which of [`ORDERS`] it has.
    slot: usize,
    in_scope: bool,
    is_async: bool,
}

/// Numbers and names, in an order that differs from the one they run in.
const ORDERS: [(u32, &str); 4] = [(100, "a"), (10, "b"), (9, "c"), (10, "a")];

fn body(value: u64) -> Outcome {
    log(format!("body {value}"));
    if value.is_multiple_of(5) { Err(value) } else { Ok(value * 2) }
}

#[extensible]
fn now(value: u64) -> Outcome {
    body(value)
}

#[extensible]
async fn later(value: u64) -> Outcome {
    pause().await;
    body(value)
}

impl Spec {
    fn at_start(self, value: &mut u64, skipped: bool) -> Result<Start<u64>, u64> {
        log(format!("{} sees {value} {skipped}", self.id));
        match self.act {
            Act::Mutate => *value = *value * 3 + self.id,
            Act::Return => return Ok(Start::Return(self.id)),
            Act::Guard if !value.is_multiple_of(3) => {}
            _ => return Err(self.id),
        }
        Ok(Start::Continue)
    }

    fn at_end(self, value: u64, result: &mut Outcome, attempt: u32) -> Result<End, u64> {
        log(format!("{} sees {value} {result:?} {attempt}", self.id));
        match self.act {
            Act::EndMutate => *result = Ok(result.unwrap_or(1) * 3 + self.id),
            Act::Retry(attempts) if attempt < attempts => return Ok(End::Retry),
            Act::Retry(_) => {}
            _ => return Err(self.id),
        }
        Ok(End::Continue)
    }

    fn is_end(self) -> bool {
        matches!(self.act, Act::EndMutate | Act::EndFail | Act::Retry(_))
    }
}

/// The rules as the manual states them.
fn model(specs: &[Spec], mut value: u64) -> Outcome {
    let mut chain = specs.to_vec();
    chain.sort_by_key(|spec| (matches!(spec.act, Act::Guard), ORDERS[spec.slot].0, spec.in_scope, ORDERS[spec.slot].1));

    let mut early = None;
    for spec in chain.iter().filter(|spec| !spec.is_end()) {
        match spec.at_start(&mut value, early.is_some()) {
            Ok(Start::Return(given)) => early = Some(Ok(given)),
            Ok(_) => {}
            Err(error) => {
                early = Some(Err(error));
                break;
            }
        }
    }
    let mut attempt = 0;
    'attempts: loop {
        attempt += u32::from(early.is_none());
        let mut result = early.unwrap_or_else(|| body(value));
        for spec in chain.iter().filter(|spec| spec.is_end()) {
            match spec.at_end(value, &mut result, attempt) {
                Ok(End::Retry) if early.is_none() => continue 'attempts,
                Ok(_) => {}
                Err(error) => result = Err(error),
            }
        }
        return result;
    }
}

/// Every closure is on the line of this macro's call, so equals run in the order they are attached.
macro_rules! extension_for {
    ($spec:ident, $point:ident $(, $async:ident $wait:block)?) => {
        match $spec.slot {
            0 => extension_for!(@ 100 "a" $spec $point $($async $wait)?),
            1 => extension_for!(@ 10 "b" $spec $point $($async $wait)?),
            2 => extension_for!(@ 9 "c" $spec $point $($async $wait)?),
            _ => extension_for!(@ 10 "a" $spec $point $($async $wait)?),
        }
    };
    (@ $order:literal $name:literal $spec:ident $point:ident $($async:ident $wait:block)?) => {
        match $spec.act {
            Act::Guard => extension_fn!(start = $point, order = $order, name = $name, guard, $($async)? move |value: u64, call: &Call| {
                $($wait)?
                $spec.at_start(&mut { value }, call.skipped())
            }),
            _ if $spec.is_end() => extension_fn!(end = $point, order = $order, name = $name, $($async)? move |value: u64, result: &mut Outcome, call: &Call| {
                $($wait)?
                $spec.at_end(value, result, call.attempt())
            }),
            _ => extension_fn!(start = $point, order = $order, name = $name, $($async)? move |value: &mut u64, call: &Call| {
                $($wait)?
                $spec.at_start(value, call.skipped())
            }),
        }
    };
}

macro_rules! extensions_for {
    ($spec:ident) => {
        [
            extension_for!($spec, now),
            if $spec.is_async {
                extension_for!($spec, later, async { pause().await })
            } else {
                extension_for!($spec, later)
            },
        ]
    };
}

fn extensions(spec: &Spec) -> [Extension; 2] {
    let spec = *spec;
    extensions_for!(spec)
}

fn specs() -> impl Strategy<Value = Vec<Spec>> {
    let act = prop_oneof![
        4 => Just(Act::Mutate),
        1 => Just(Act::Return),
        1 => Just(Act::Fail),
        2 => Just(Act::Guard),
        3 => Just(Act::EndMutate),
        1 => Just(Act::EndFail),
        2 => (1..4u32).prop_map(Act::Retry),
    ];
    prop::collection::vec((act, 0..ORDERS.len(), any::<bool>(), any::<bool>()), 0..10).prop_map(|drawn| {
        let specs =
            (1..).zip(drawn).map(|(id, (act, slot, in_scope, is_async))| Spec { id, act, slot, in_scope, is_async });
        specs.collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn dispatch_follows_the_model(specs in specs(), value in 0..30u64) {
        let expected = (model(&specs, value), logged());

        let _handles: Vec<_> = specs.iter().filter(|spec| !spec.in_scope).flat_map(extensions).map(Extension::register).collect();
        let scope = scope(specs.iter().filter(|spec| spec.in_scope).flat_map(extensions));
        prop_assert_eq!(&(scope.run(|| now(value)), logged()), &expected);
        prop_assert_eq!(&(finish(scope.attach(later(value))), logged()), &expected);
    }
}
