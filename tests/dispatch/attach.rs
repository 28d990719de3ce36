//! Each way in which a spec becomes a real extension.

use hookpoint::AsyncNext;

use crate::model::{Kind, LINKED, Outcome, Spec};
use crate::support::pause;

/// All closures get the line of this macro's call, so ties run in the order in which they are attached.
macro_rules! closure_for {
    ($spec:ident, $point:ident $(, $async:ident $wait:block)?) => {
        match $spec.slot {
            0 => closure_for!(@ (order = 100, name = "a") $spec $point $($async $wait)?),
            1 => closure_for!(@ (order = 10, name = "b") $spec $point $($async $wait)?),
            2 => closure_for!(@ (order = 9, name = "c") $spec $point $($async $wait)?),
            3 => closure_for!(@ (order = 10, name = "a") $spec $point $($async $wait)?),
            5 => closure_for!(@start (order = 5, name = "e", after = "b") $spec $point $($async $wait)?),
            6 => closure_for!(@start (order = 200, name = "f", before = "a") $spec $point $($async $wait)?),
            _ => closure_for!(@start (order = 50, name = "g", before = "b", after = "e") $spec $point $($async $wait)?),
        }
    };
    (@start ($($option:tt)*) $spec:ident $point:ident $($async:ident $wait:block)?) => {
        extension_fn!(start = $point, $($option)*, $($async)? move |owned: &mut u64, borrowed: &mut u64, call: &mut Call| {
            hold(call, $spec.id);
            $($wait)?
            $spec.at_start(owned, borrowed, call.skipped())
        })
    };
    (@ ($($option:tt)*) $spec:ident $point:ident $($async:ident $wait:block)?) => {
        match $spec.kind {
            Kind::Guard => extension_fn!(start = $point, $($option)*, guard, $($async)? move |owned: u64, borrowed: u64, call: &Call| {
                $($wait)?
                $spec.at_start(&mut { owned }, &mut { borrowed }, call.skipped())
            }),
            Kind::End => extension_fn!(end = $point, $($option)*, $($async)? move |owned: u64, borrowed: u64, result: &mut Outcome, call: &mut Call| {
                hold(call, $spec.id);
                $($wait)?
                $spec.at_end(owned, &mut { borrowed }, result, call.attempt())
            }),
            Kind::Rewrite => extension_fn!(end = $point, $($option)*, $($async)? move |owned: u64, borrowed: &mut u64, result: &mut Outcome, call: &Call| {
                $($wait)?
                $spec.at_end(owned, borrowed, result, call.attempt())
            }),
            _ => closure_for!(@start ($($option)*) $spec $point $($async $wait)?),
        }
    };
}

/// A wrapper for the point `now`, and one for `later`.
macro_rules! wrappers_for {
    ($spec:ident) => {
        match $spec.slot {
            0 => wrappers_for!($spec, order = 100, name = "a"),
            1 => wrappers_for!($spec, order = 10, name = "b"),
            5 => wrappers_for!($spec, order = 5, name = "e", after = "b"),
            _ => wrappers_for!($spec, order = 200, name = "f", before = "a"),
        }
    };
    ($spec:ident, $($option:tt)*) => {[
        extension_fn!(around = now, $($option)*, move |next: Next<'_, Outcome>, owned: u64, call: &Call| {
            $spec.wrap(owned, call.attempt(), || next.run())
        }),
        extension_fn!(around = later, $($option)*, async move |next: AsyncNext<'_, Outcome>, owned: u64, call: &Call| {
            attach::wrap_later($spec, owned, call.attempt(), next).await
        }),
    ]};
}

pub async fn wrap_later(spec: Spec, owned: u64, attempt: u32, next: AsyncNext<'_, Outcome>) -> Outcome {
    if let Some(answer) = spec.before_next(owned, attempt) {
        return answer;
    }
    let result = next.await;
    pause().await;
    spec.after_next(result)
}

/// One extension in each phase.
pub const ONE_EACH: [(Kind, usize); 3] = [(Kind::Start, 0), (Kind::End, 0), (Kind::Around, 0)];

macro_rules! link_one_each {
    ($point:ident, $($wrapper:tt)*) => {
        const _: () = {
            #[extension(start = $point, order = 100)]
            fn a(owned: &mut u64, borrowed: &mut u64, call: &mut Call) -> Result<Start<u64>, Refusal> {
                hold(call, 0);
                linked(0).at_start(owned, borrowed, call.skipped())
            }
        };
        const _: () = {
            #[extension(end = $point, order = 100)]
            fn a(borrowed: u64, result: &mut Outcome, call: &Call) -> Result<(), Refusal> {
                linked(1).at_end(0, &mut { borrowed }, result, call.attempt()).map(drop)
            }
        };
        const _: () = {
            #[extension(around = $point, order = 100)]
            $($wrapper)*
        };
    };
}

pub fn linked(index: usize) -> Spec {
    LINKED.with_borrow(|linked| linked[index])
}

/// The kind and slot of each extension that `link!` makes, and that each point's folder in the tree has.
pub const LINKS: [(Kind, usize); 7] = [
    (Kind::Start, 0),
    (Kind::Start, 2),
    (Kind::Guard, 1),
    (Kind::Rewrite, 1),
    (Kind::End, 0),
    (Kind::Guard, 4),
    (Kind::End, 2),
];

macro_rules! link {
    ($point:ident, $end:ty, $steer:expr $(, $async:ident $wait:block)?) => {
        const _: () = {
            #[extension(start = $point, order = 100)]
            fn a(owned: &mut u64, borrowed: &mut u64, call: &Call) -> Result<Start<u64>, Refusal> {
                linked(0).at_start(owned, borrowed, call.skipped())
            }
            #[extension(start = $point, order = 9)]
            fn c(owned: &mut u64, borrowed: &mut u64, call: &Call) -> Result<Start<u64>, Refusal> {
                linked(1).at_start(owned, borrowed, call.skipped())
            }
            #[extension(start = $point, order = 10, guard)]
            $($async)? fn b(owned: u64, borrowed: u64, call: &Call) -> Result<Start<u64>, Refusal> {
                $($wait)?
                linked(2).at_start(&mut { owned }, &mut { borrowed }, call.skipped())
            }
            #[extension(start = $point, order = 20, guard)]
            fn d(owned: u64, borrowed: u64, call: &Call) -> Result<Start<u64>, Refusal> {
                linked(5).at_start(&mut { owned }, &mut { borrowed }, call.skipped())
            }
        };
        const _: () = {
            #[extension(end = $point, order = 9)]
            fn c(owned: u64, borrowed: u64, result: &mut Outcome, call: &Call) -> Result<$end, Refusal> {
                linked(6).at_end(owned, &mut { borrowed }, result, call.attempt()).map($steer)
            }
            #[extension(end = $point, order = 10)]
            $($async)? fn b(owned: u64, borrowed: &mut u64, result: &mut Outcome, call: &Call) -> Result<$end, Refusal> {
                $($wait)?
                linked(3).at_end(owned, borrowed, result, call.attempt()).map($steer)
            }
            #[extension(end = $point, order = 100)]
            fn a(owned: u64, borrowed: u64, result: &mut Outcome, call: &Call) -> Result<$end, Refusal> {
                linked(4).at_end(owned, &mut { borrowed }, result, call.attempt()).map($steer)
            }
        };
    };
}

#[cfg(feature = "dynamic")]
pub fn seeing_json(spec: Spec, key: &str) -> hookpoint::Extension {
    use hookpoint::{ExtensionError, Start, dynamic};

    use crate::model::{ORDERS, Refusal};

    let is_at_start = matches!(spec.kind, Kind::Start | Kind::Guard);
    let builder = if is_at_start { dynamic::start(key) } else { dynamic::end(key) };
    let builder = if spec.kind == Kind::Guard { builder.guard() } else { builder };
    let (order, name) = ORDERS[spec.slot];
    let builder = match name {
        "e" => builder.after("b"),
        "f" => builder.before("a"),
        "g" => builder.before("b").after("e"),
        _ => builder,
    };
    let function = move |view: &mut dynamic::View<'_>| {
        crate::exits::hold(view.call(), spec.id);
        let [mut owned, mut borrowed] = ["owned", "borrowed"].map(|name| view.get(name).unwrap().as_u64().unwrap());
        let fail = |refusal: Refusal| ExtensionError::new(refusal.to_string());
        if is_at_start {
            if let Start::Return(given) =
                spec.at_start(&mut owned, &mut borrowed, view.call().skipped()).map_err(fail)?
            {
                view.set_result(given);
            }
        } else {
            let error = || Refusal(view.error().unwrap().parse().unwrap());
            let mut result = view.result().map(|value| value.as_u64().unwrap()).ok_or_else(error);
            let _ = spec.at_end(owned, &mut borrowed, &mut result, view.call().attempt()).map_err(fail)?;
            result.into_iter().for_each(|value| view.set_result(value));
        }
        if spec.kind != Kind::End {
            view.set("owned", owned);
            view.set("borrowed", borrowed);
        }
        Ok(())
    };
    builder.order(order).name(name).asks_all().build(function).unwrap()
}
