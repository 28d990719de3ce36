//! Reading and writing one value of a call as JSON, if its type allows.
//!
//! Each point has a *lens*: a generated closure that converts one argument, or the result, to or from JSON. It finds its
//! request in an [`Exchange`], and leaves its reply there. The lens is generated beside the point, because only there
//! are the types concrete enough to probe.

use std::any::{Any, type_name};
use std::borrow::{Borrow, Cow};
use std::convert::Infallible;
use std::fmt::Display;

use serde::Serialize;
use serde_json::Value;

use super::abilities::Abilities;
use super::readable::Gated;
use super::write_back::{self, Capture, Codec, Decode, Equals, Tree};
use crate::arguments::{Sliced, Substitutable};
use crate::call::Call;
use crate::chain::{Made, Site, Step, Work};
use crate::data::{ExtensionError, Probe, Probed};

pub type Lens<'a> = dyn FnMut(&mut Exchange) + 'a;

/// The work of a step that needs the lens.
pub type LensStep = Box<dyn Fn(&mut Call, &mut Lens<'_>) + Send + Sync>;

/// Makes a hook of one point's type, which runs the step with that point's lens.
pub struct Adapter(pub fn(LensStep) -> Made);

/// A step of a plan for `site`, which needs a frame with these `views`.
pub(super) fn step(site: &Site, views: u32, work: impl Fn(&mut Call, &mut Lens<'_>) + Send + Sync + 'static) -> Step {
    let adapter = site.adapter.and_then(|adapter| <dyn Any>::downcast_ref(adapter));
    let Adapter(make) = adapter.expect("with this feature, every point has a lens");
    Step { work: Work::Last(make(Box::new(work)).hook), views }
}

/// The place that stands for the result. An argument's place is its index in the frame.
pub(super) const RESULT: usize = usize::MAX;

pub(super) enum Request {
    Read,
    /// Reads only a primitive or a short `str`. That costs next to nothing, and runs none of the host's code.
    #[cfg_attr(not(feature = "luau"), expect(dead_code))]
    ReadIfTrivial,
    /// Replaces the value. Without `commit`, this only checks that the new value fits the type.
    Write {
        name: &'static str,
        value: Tree,
        /// Whether the extension has read the old value, so that `value` is a changed copy of it.
        is_edit: bool,
        commit: bool,
    },
    ReadError,
    Fail(ExtensionError),
}

pub struct Exchange {
    pub place: usize,
    request: Request,
    reply: Option<Reply>,
}

/// The error of a write is worded to follow the extension's name.
type Reply = Result<Tree, String>;

/// The means of checking that a write loses nothing, as far as the type has them.
type Checks<T> = (Option<Capture<T>>, Option<Equals<T>>);

impl Request {
    /// Sends this request to the lens. Returns `None` if the value at `place` is absent, or its type does not support
    /// the request. Any successful request other than a read replies with null.
    pub(super) fn send(self, place: usize, lens: &mut Lens<'_>) -> Option<Reply> {
        let mut exchange = Exchange { place, request: self, reply: None };
        lens(&mut exchange);
        exchange.reply
    }
}

impl Exchange {
    pub fn is_write(&self) -> bool {
        matches!(self.request, Request::Write { .. })
    }

    /// Whether this is a request to read a value that has this type and size.
    fn wants(&self, type_name: &str, size: usize) -> bool {
        const LONGEST_TRIVIAL_TEXT: usize = 256;
        match (&self.request, type_name) {
            (Request::Read, _) => true,
            (Request::ReadIfTrivial, "str") => size <= LONGEST_TRIVIAL_TEXT,
            (Request::ReadIfTrivial, "u8" | "u16" | "u32" | "u64" | "usize" | "f32" | "f64") => true,
            (Request::ReadIfTrivial, "i8" | "i16" | "i32" | "i64" | "isize" | "bool" | "char") => true,
            _ => false,
        }
    }

    fn show(&mut self, captured: serde_json::Result<Tree>) {
        self.reply = Some(captured.map_err(|error| error.to_string()));
    }

    fn describe(&mut self, text: &dyn Display) {
        if let Request::ReadError = self.request {
            self.reply = Some(Ok(Value::String(text.to_string()).into()));
        }
    }

    /// Returns the value to store, if this is a request to store one and it fits.
    fn write<Seen: ?Sized, Made>(
        &mut self,
        old: Option<&Seen>,
        borrow: fn(&Made) -> &Seen,
        decode: Option<Decode<Made>>,
        (capture, equals): Checks<Seen>,
    ) -> Option<Made> {
        let Request::Write { name, value, is_edit, commit } = &mut self.request else { return None };
        let codec = Codec { decode: decode?, borrow, capture, equals };
        let made = codec.write(old.filter(|_| *is_edit), std::mem::replace(value, Tree::null()));
        self.reply = Some(made.as_ref().map(|_| Tree::null()).map_err(|refusal| refusal.explain(name)));
        made.ok().filter(|_| *commit).map(|made| *made)
    }

    /// Returns the error to store, if this is a request to fail the call.
    pub fn fail<E>(&mut self, convert: Option<fn(ExtensionError) -> E>) -> Option<E> {
        let (Request::Fail(error), Some(convert)) = (&self.request, convert) else { return None };
        self.reply = Some(Ok(Tree::null()));
        Some(convert(error.clone()))
    }
}

impl<T: Serialize + ?Sized> Probe<T> {
    pub const SERIALIZE: bool = true;
}

impl<T: Serialize + ?Sized> Gated<'_, T, true> {
    pub fn capture(self) -> Option<Capture<T>> {
        Some(write_back::capture)
    }

    pub fn encode(&self, exchange: &mut Exchange) {
        if let Some(value) = self.0
            && exchange.wants(type_name::<T>(), size_of_val(value))
        {
            exchange.show(write_back::capture(value));
        }
    }
}

impl<T: ?Sized> Probed<Option<&T>> {
    pub fn abilities(&self) -> Abilities<T> {
        Abilities::NEW
    }
}

impl<T> Probed<Option<&T>> {
    pub fn make(&self, exchange: &mut Exchange, decode: Option<Decode<T>>, checks: Checks<T>) -> Option<T> {
        exchange.write(self.0, |made| made, decode, checks)
    }
}

impl<T> Probed<&mut T> {
    pub fn assign(self, exchange: &mut Exchange, decode: Option<Decode<T>>, checks: Checks<T>) {
        if let Some(value) = exchange.write(Some(&*self.0), |made| made, decode, checks) {
            *self.0 = value;
        }
    }
}

impl<'a, B: ?Sized + ToOwned> Probed<&mut Sliced<'_, 'a, B>>
where
    Cow<'a, B>: Send + Sync,
{
    pub fn replacement(self) -> Abilities<B::Owned> {
        Abilities::NEW
    }

    pub fn replace(self, exchange: &mut Exchange, decode: Option<Decode<B::Owned>>, checks: Checks<B>) {
        if let Some(value) = exchange.write(Some(&**self.0), B::Owned::borrow, decode, checks) {
            *self.0.0.cow() = Cow::Owned(value);
        }
    }
}

impl<B: ?Sized + ToOwned<Owned: Send + Sync> + Sync> Probed<&mut Substitutable<'_, B>> {
    pub fn replacement(self) -> Abilities<B::Owned> {
        Abilities::NEW
    }

    pub fn replace(self, exchange: &mut Exchange, decode: Option<Decode<B::Owned>>, checks: Checks<B>) {
        if let Some(value) = exchange.write(Some(&**self.0), B::Owned::borrow, decode, checks) {
            *self.0.cow() = Cow::Owned(value);
        }
    }
}

impl<E: Display> Probed<Option<&E>> {
    pub fn describe(&self, exchange: &mut Exchange) {
        if let Some(error) = self.0 {
            exchange.describe(error);
        }
    }
}

/// The fallbacks for a type that lacks what one of the methods above, or of `Abilities`, needs.
pub trait NoJson<T: ?Sized>: Sized {
    fn is_there(&self) -> bool {
        true
    }

    fn encode(&self, _: &mut Exchange) {}

    /// The abilities of the type from which a new value is made.
    fn replacement(self) -> Abilities<T> {
        Abilities::NEW
    }

    fn assign<D, C>(self, _: &mut Exchange, _: D, _: C) {}

    fn replace<D, C>(self, _: &mut Exchange, _: D, _: C) {}

    fn describe(&self, exchange: &mut Exchange) {
        if self.is_there() {
            exchange.describe(&type_name::<T>());
        }
    }

    fn decode(self) -> Option<Decode<T>> {
        None
    }

    fn capture(self) -> Option<Capture<T>> {
        None
    }

    fn equals(self) -> Option<Equals<T>> {
        None
    }

    fn convert(self) -> Option<fn(ExtensionError) -> T>
    where
        T: Sized,
    {
        None
    }
}

impl<T: ?Sized> NoJson<T> for Probed<Option<&T>> {
    fn is_there(&self) -> bool {
        self.0.is_some()
    }
}

impl<T: ?Sized> NoJson<T> for Probed<&mut T> {}

impl<T: ?Sized> NoJson<T> for Abilities<T> {}

impl<T: ?Sized, const IS_READABLE: bool> NoJson<T> for Gated<'_, T, IS_READABLE> {}

type Parts<'a, T, E> = (Probed<Option<&'a T>>, Probed<Option<&'a E>>);

impl<'a, T, E> Probed<&'a mut Option<Result<T, E>>> {
    pub fn parts(self) -> Parts<'a, T, E> {
        match self.0 {
            Some(Ok(value)) => (Probed(Some(value)), Probed(None)),
            Some(Err(error)) => (Probed(None), Probed(Some(error))),
            None => (Probed(None), Probed(None)),
        }
    }

    pub fn set(self, new: (Option<T>, Option<E>)) {
        *self.0 = match new {
            (Some(value), _) => Some(Ok(value)),
            (_, Some(error)) => Some(Err(error)),
            _ => return,
        };
    }
}

/// Any other result is seen as a `Result` that cannot fail.
pub trait NotAResult<'a, R> {
    fn parts(self) -> Parts<'a, R, Infallible>;
    fn set(self, new: (Option<R>, Option<Infallible>));
}

impl<'a, R> NotAResult<'a, R> for Probed<&'a mut Option<R>> {
    fn parts(self) -> Parts<'a, R, Infallible> {
        (Probed(self.0.as_ref()), Probed(None))
    }

    fn set(self, new: (Option<R>, Option<Infallible>)) {
        if let Some(value) = new.0 {
            *self.0 = Some(value);
        }
    }
}

/// Makes a point's `Site`, with its lens.
///
/// The result is given as a name, whether it is readable, and the function of the option `fail`. Each argument is given as its index, a pattern that binds
/// it in the frame, the name that the pattern binds, and the dereferences that lead to what can be read. A writable
/// argument also has the method that writes it, and the dereferences that lead to what that method takes. Last comes
/// each `impl Into`, with a pattern that binds its `Option`, so that it can be replaced without being converted first.
#[doc(hidden)]
#[macro_export]
macro_rules! __site {
    ($point:ident $meta:ident [
        $($result:ident $is_readable:block $($fail:ident)?)?
        $(, $index:literal $pattern:tt $name:ident($($shown:tt)*) $($assign:ident($($place:tt)*))?)*
        $(; $vacant_index:literal $vacant_pattern:tt $vacant:ident)*
    ]) => {{
        fn __adapt(__step: $crate::__private::LensStep) -> $crate::__private::Made {
            use $crate::__private::{Probed, Erase as _, NoJson as _, NotAResult as _};
            $point.hook($crate::__private::Box::new(move |__frame, __call, __slot| {
                __step(__call, &mut |__exchange| match (__exchange.place, &mut *__frame) {
                    $(($index, $pattern) => {
                        let __shown = Probed(::core::option::Option::Some(&$($shown)* $name));
                        let __shown = __shown.gated::<{ $meta.params[$index].has_json }>();
                        __shown.encode(__exchange);
                        $crate::__site!(@write __exchange __shown $name($($shown)*) $($assign($($place)*))?);
                    })*
                    $(($vacant_index, $vacant_pattern) => {
                        let __absent = Probed(::core::option::Option::as_ref($vacant));
                        let __unchecked = (::core::option::Option::None, ::core::option::Option::None);
                        **$vacant = __absent.make(__exchange, __absent.abilities().decode(), __unchecked);
                    })*
                    $((::core::primitive::usize::MAX, _) => {
                        let ($result, __error) = Probed(&mut *__slot.result).parts();
                        let __shown = $result.gated::<$is_readable>();
                        __shown.encode(__exchange);
                        __error.describe(__exchange);
                        let __seen = $result.abilities();
                        let __new = (
                            $result.make(__exchange, __seen.decode(), (__shown.capture(), __seen.equals())),
                            __exchange.fail($crate::__site!(@convert __error $($fail)?)),
                        );
                        Probed(&mut *__slot.result).set(__new);
                    })?
                    _ => {}
                })
            }))
            .erase()
        }
        $crate::__private::Site::new($meta, ::core::option::Option::Some(&$crate::__private::Adapter { 0: __adapt }))
    }};
    (@convert $error:ident) => {
        $error.abilities().convert()
    };
    (@convert $error:ident $fail:ident) => {
        ::core::option::Option::Some($fail)
    };
    (@write $exchange:ident $gated:ident $name:ident $shown:tt) => {};
    (@write $exchange:ident $gated:ident $name:ident($($shown:tt)*) $assign:ident($($place:tt)*)) => {
        if $exchange.is_write() {
            let __capture = $gated.capture();
            let __decode = $crate::__private::Probed(&mut $($place)* $name).replacement().decode();
            let __seen = $crate::__private::Probed(::core::option::Option::Some(&$($shown)* $name)).abilities();
            let __checks = (__capture, __seen.equals());
            $crate::__private::Probed(&mut $($place)* $name).$assign($exchange, __decode, __checks);
        }
    };
}
