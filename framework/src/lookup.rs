//! Finding the point `Owner::method`, when a macro cannot tell what `Owner` is.
//!
//! A type has its points as associated constants. A trait cannot and stay dyn-compatible, so beside it
//! stand a constant and a macro of its name, which every `use` of the trait imports too. An extension
//! calls the macro `Owner!`, and gets the one for types if there is no such macro.

use std::ops::Deref;

use crate::expansion::{Meta, Missing, PointRef};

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

/// A point as a generic type has it. Naming it takes an instantiation, which a tree's folders cannot spell.
pub struct Unanchored<H: ?Sized + 'static> {
    pub meta: Option<&'static Meta>,
    point: PointRef<H>,
}

impl<H: ?Sized> PointRef<H> {
    pub const fn unanchored(self) -> Unanchored<H> {
        Unanchored { meta: self.meta, point: self }
    }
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

/// An error here keeps rustc from also saying that it cannot infer the type's parameters.
pub const fn reachable<P: Reachable>(point: P) -> P {
    point
}
