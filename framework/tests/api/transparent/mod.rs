//! The attribute changes nothing that a caller can see.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::sync::{Arc, Mutex};

use hookpoint::Extension;

/// Compiles the items twice: as written, and with every `#[extensible…]` taken out. Their `observe`
/// must give the same for the bare functions, for the idle points, and with each of `hooks` hooked.
macro_rules! same_as_plain {
    ($case:ident, hooks: [$($point:expr),+ $(,)?], $($items:tt)*) => {
        mod $case {
            mod plain {
                without_attributes!([] [] $($items)*);
            }

            mod points {
                use hookpoint::{Call, extensible, extension_fn};

                $($items)*

                #[test]
                fn is_as_without_the_attribute() {
                    let fired = $crate::transparent::Fired::default();
                    let hooks = vec![$({
                        let (start, end) = (fired.clone(), fired.clone());
                        [
                            extension_fn!(start = $point, move |call: &Call| start.note(call.key(), "start")),
                            extension_fn!(end = $point, move |call: &Call| end.note(call.key(), "end")),
                        ]
                    }),+];
                    fired.compare(super::plain::observe, observe, hooks);
                }
            }
        }
    };
}

/// Drops `#[extensible…]` at the top level and one brace down. The first list is the output so far,
/// and the second holds the enclosing level while a brace is being read.
macro_rules! without_attributes {
    ([$($done:tt)*] []) => { $($done)* };
    ($done:tt $outer:tt #[extensible $($options:tt)?] $($rest:tt)*) => { without_attributes!($done $outer $($rest)*); };
    ([$($done:tt)*] [] { $($inner:tt)* } $($rest:tt)*) => { without_attributes!([] [[$($done)*] $($rest)*] $($inner)*); };
    ([$($inner:tt)*] [[$($done:tt)*] $($rest:tt)*]) => { without_attributes!([$($done)* { $($inner)* }] [] $($rest)*); };
    ([$($done:tt)*] $outer:tt $next:tt $($rest:tt)*) => { without_attributes!([$($done)* $next] $outer $($rest)*); };
}

mod drop_order;
mod generics;
mod hygiene;
mod receivers;
mod results;
mod self_in_macros;

#[derive(Clone, Default)]
struct Fired(Arc<Mutex<BTreeSet<(&'static str, &'static str)>>>);

impl Fired {
    fn note(&self, key: &'static str, phase: &'static str) {
        self.0.lock().unwrap().insert((key, phase));
    }

    fn compare<T: Debug + PartialEq>(&self, plain: fn() -> T, points: fn() -> T, hooks: Vec<[Extension; 2]>) {
        let expected = plain();
        assert_eq!(points(), expected, "idle");

        let count = 2 * hooks.len();
        let scope = crate::support::scope(hooks.into_iter().flatten());
        assert_eq!(scope.run(points), expected, "hooked");
        let fired = self.0.lock().unwrap();
        assert_eq!(fired.len(), count, "not every hook ran: {fired:?}");
    }
}
