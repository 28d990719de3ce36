//! Finding the point `Owner::method`, when a macro cannot tell what `Owner` is.
//!
//! A type holds its points as associated constants. A trait cannot do so and stay dyn-compatible, so `#[extensible]`
//! defines a constant and a macro with the trait's name, and every `use` of the trait imports those too. An extension's
//! expansion calls the macro `Owner!`. If `Owner` is a trait, that is the trait's macro. Otherwise the name falls back
//! to the macro for types.

use std::ops::Deref;

use super::Missing;
use crate::data::Meta;
use crate::dispatch::PointRef;

#[doc(hidden)]
#[macro_export]
macro_rules! __point_of_type {
    ($of_type:tt $of_trait:tt) => {
        $of_type
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __point_of_trait {
    ($of_type:tt $of_trait:tt) => {
        $of_trait
    };
}

/// A point of a generic type that has no `anchor`. Naming it requires type arguments, which a tree's folders cannot
/// spell.
pub struct Unanchored<H: ?Sized + 'static> {
    pub meta: Option<&'static Meta>,
    point: PointRef<H>,
}

pub const fn unanchored<H: ?Sized>(point: PointRef<H>) -> Unanchored<H> {
    Unanchored { meta: point.meta, point }
}

impl<H: ?Sized> Deref for Unanchored<H> {
    type Target = PointRef<H>;

    fn deref(&self) -> &PointRef<H> {
        &self.point
    }
}

#[diagnostic::on_unimplemented(
    message = "this folder names a method of a generic type that the host re-exports, so a tree cannot reach it",
    label = "the host must name one instantiation",
    note = "ask the host's author to add `anchor = Type<…>` to `#[extensible]` on the `impl` block",
    note = "or attach outside the tree, with `#[extension(start = Type::<…>::method)]`"
)]
pub trait Reachable {}

#[diagnostic::do_not_recommend]
impl<H: ?Sized> Reachable for PointRef<H> {}

#[diagnostic::do_not_recommend]
impl Reachable for Missing {}

/// Fails to compile for an `Unanchored` point. That error keeps rustc from also reporting that it cannot infer the
/// type's parameters.
pub const fn reachable<P: Reachable>(point: P) -> P {
    point
}
