//! Reading and writing one value of a call as JSON, if its type allows.
//!
//! Each point has a *lens*: a generated hook that converts one argument, or the result, to or from JSON. It finds its
//! request in the call's [`Exchange`], and leaves its reply there. The lens is generated beside the point, because only
//! there are the types concrete enough to probe.

use std::any::type_name;
use std::borrow::Cow;
use std::convert::Infallible;
use std::fmt::Display;

use serde::{Deserialize, Serialize};
use serde_json::{Result as JsonResult, Value};

use crate::arguments::Sliced;
use crate::dispatch::Frame;
use crate::expansion::Probed;
use crate::{Call, ExtensionError};

/// The place that stands for the result. An argument's place is its index in the frame.
pub(super) const RESULT: usize = usize::MAX;

pub(super) enum Request {
    /// Serialises the value. With `is_exact`, a number that would become null is an error.
    Read {
        is_exact: bool,
    },
    /// Replaces the value. Without `commit`, this only checks that the new value fits the type.
    Write {
        value: Value,
        commit: bool,
    },
    ReadError,
    Fail(ExtensionError),
}

pub struct Exchange {
    pub place: usize,
    request: Request,
    reply: Option<JsonResult<Value>>,
}

impl Request {
    /// Sends this request to the lens. Returns `None` if the value at `place` is absent, or its type does not support
    /// the request. Any successful request other than a read replies with null.
    pub(super) fn send(self, place: usize, call: &mut Call, frame: &mut dyn Frame) -> Option<JsonResult<Value>> {
        *call.exchange() = Some(Exchange { place, request: self, reply: None });
        frame.call(None, call);
        Exchange::of(call).reply.take()
    }
}

impl Exchange {
    pub fn of(call: &mut Call) -> &mut Self {
        call.exchange().as_mut().expect("a lens runs only for a request")
    }

    pub fn is_write(&self) -> bool {
        matches!(self.request, Request::Write { .. })
    }

    fn describe(&mut self, text: &dyn Display) {
        if let Request::ReadError = self.request {
            self.reply = Some(Ok(text.to_string().into()));
        }
    }

    fn decode<'de, T: Deserialize<'de>>(&mut self) -> Option<T> {
        let Request::Write { value, commit } = &mut self.request else { return None };
        let (reply, decoded) = match T::deserialize(value.take()) {
            Ok(decoded) => (Ok(Value::Null), if *commit { Some(decoded) } else { None }),
            Err(error) => (Err(error), None),
        };
        self.reply = Some(reply);
        decoded
    }
}

impl<T: Serialize + ?Sized> crate::expansion::Probe<T> {
    pub const SERIALIZE: bool = true;
}

impl<T: Serialize + ?Sized> Probed<Option<&T>> {
    pub fn encode(&self, exchange: &mut Exchange) {
        if let (Some(value), Request::Read { is_exact }) = (self.0, &exchange.request) {
            exchange.reply = Some(match if *is_exact { super::finite::check(value) } else { Ok(()) } {
                Ok(()) => serde_json::to_value(value),
                Err(error) => Err(error),
            });
        }
    }
}

// These impls take any `'de`, because a probe ignores lifetimes: `DeserializeOwned` would be picked for `&str` and then
// fail to compile. A type that borrows gets an error from `Value` at run time instead.
impl<'de, T: Deserialize<'de>> Probed<Option<&T>> {
    pub fn decode(&self, exchange: &mut Exchange) -> Option<T> {
        exchange.decode()
    }
}

impl<'de, T: Deserialize<'de>> Probed<&mut T> {
    pub fn assign(self, exchange: &mut Exchange) {
        if let Some(value) = exchange.decode() {
            *self.0 = value;
        }
    }
}

impl<'de, 'a, B: ?Sized + ToOwned> Probed<&mut Sliced<'_, 'a, B>>
where
    Cow<'a, B>: Deserialize<'de> + Send + Sync,
{
    pub fn replace(self, exchange: &mut Exchange) {
        if let Some(value) = exchange.decode() {
            *self.0.0.cow() = value;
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

impl<E: From<ExtensionError>> Probed<Option<&E>> {
    pub fn convert(&self, exchange: &mut Exchange) -> Option<E> {
        let Request::Fail(error) = &exchange.request else { return None };
        exchange.reply = Some(Ok(Value::Null));
        Some(error.clone().into())
    }
}

/// The fallbacks for a type that lacks the trait that one of the methods above needs.
pub trait NoJson<T: ?Sized>: Sized {
    fn is_there(&self) -> bool;

    fn encode(&self, _: &mut Exchange) {}

    fn assign(self, _: &mut Exchange) {}

    fn replace(self, _: &mut Exchange) {}

    fn describe(&self, exchange: &mut Exchange) {
        if self.is_there() {
            exchange.describe(&type_name::<T>());
        }
    }

    fn decode(&self, _: &mut Exchange) -> Option<T>
    where
        T: Sized,
    {
        None
    }

    fn convert(&self, _: &mut Exchange) -> Option<T>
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

impl<T: ?Sized> NoJson<T> for Probed<&mut T> {
    fn is_there(&self) -> bool {
        true
    }
}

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

/// Makes a point's dispatcher with its lens.
///
/// Each argument is given as its index, a pattern that binds it in the frame, and the name that the pattern binds. A
/// writable argument also has the method that writes it, and the dereferences that lead to its value.
#[doc(hidden)]
#[macro_export]
macro_rules! __dispatcher {
    ($meta:ident [$($result:ident)? $(, $index:literal $pattern:tt $name:ident $($assign:ident($($place:tt)*))?)*]) => {
        $crate::__private::Dispatcher::new($meta, &|__frame, __call, __slot| {
            use $crate::__private::{Probed, NoJson as _, NotAResult as _};
            let __exchange = $crate::__private::Exchange::of(__call);
            match (__exchange.place, __frame) {
                $(($index, $pattern) => {
                    Probed(::core::option::Option::Some(&**$name)).encode(__exchange);
                    $(if __exchange.is_write() {
                        Probed(&mut $($place)* $name).$assign(__exchange);
                    })?
                })*
                $((::core::primitive::usize::MAX, _) => {
                    let ($result, __error) = Probed(&mut *__slot.result).parts();
                    $result.encode(__exchange);
                    __error.describe(__exchange);
                    let __new = ($result.decode(__exchange), __error.convert(__exchange));
                    Probed(__slot.result).set(__new);
                })?
                _ => {}
            }
        })
    };
}
