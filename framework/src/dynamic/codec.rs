//! JSON for the types that allow it, chosen at each point by [`Probe`].

use std::any::type_name;
use std::convert::Infallible;
use std::fmt::Display;

use serde::{Deserialize, Serialize};
use serde_json::{Result as JsonResult, Value};

use crate::ExtensionError;
use crate::expansion::Probe;

/// If it is told to be exact, it fails on a number that would become null.
type Encoder<T> = Option<fn(&T, bool) -> JsonResult<Value>>;
type Decoder<T> = Option<fn(Value) -> JsonResult<T>>;
/// With no place, it only checks the value.
type Assigner<T> = Option<fn(Option<&mut T>, Value) -> JsonResult<()>>;

impl<T: Serialize + ?Sized> Probe<T> {
    pub const SERIALIZE: bool = true;

    pub fn encoder(self) -> Encoder<T> {
        Some(|value, is_exact| {
            if is_exact {
                super::finite::check(value)?;
            }
            serde_json::to_value(value)
        })
    }
}

// Any `'de`, because a probe ignores lifetimes: `DeserializeOwned` would be picked for `&str` and
// then fail to compile. A type that borrows gets an error from `Value` at run time instead.
impl<'de, T: Deserialize<'de>> Probe<T> {
    pub fn decoder(self) -> Decoder<T> {
        Some(|value| T::deserialize(value))
    }

    pub fn assigner(self) -> Assigner<T> {
        Some(|place, value| T::deserialize(value).map(|value| place.map_or((), |place| *place = value)))
    }
}

impl<E: Display> Probe<E> {
    pub fn describer(self) -> fn(&E) -> String {
        E::to_string
    }
}

impl<E: From<ExtensionError>> Probe<E> {
    pub fn converter(self) -> Option<fn(ExtensionError) -> E> {
        Some(E::from)
    }
}

impl<T, E> Probe<Result<T, E>> {
    pub fn shape(self) -> Shape<Result<T, E>, T, E> {
        Shape { split: Result::as_ref, join: |result| result, value: Probe::NEW, error: Probe::NEW }
    }
}

pub trait JsonFallback<T: ?Sized>: Sized {
    fn encoder(self) -> Encoder<T> {
        None
    }

    fn decoder(self) -> Decoder<T>
    where
        T: Sized,
    {
        None
    }

    fn assigner(self) -> Assigner<T> {
        None
    }

    fn describer(self) -> fn(&T) -> String {
        |_| type_name::<T>().to_owned()
    }

    fn converter(self) -> Option<fn(ExtensionError) -> T>
    where
        T: Sized,
    {
        None
    }

    fn shape(self) -> Shape<T, T, Infallible>
    where
        T: Sized,
    {
        Shape { split: |value| Ok(value), join: |Ok(value)| value, value: Probe::NEW, error: Probe::NEW }
    }
}

impl<T: ?Sized> JsonFallback<T> for Probe<T> {}

/// One argument of one call.
pub trait Slot {
    /// `None` if its type has no JSON form.
    fn read(&self, is_exact: bool) -> Option<JsonResult<Value>>;

    /// `None` if it cannot be written. Unless `commit`, it only checks the value.
    fn write(&mut self, _value: Value, _commit: bool) -> Option<JsonResult<()>> {
        None
    }
}

pub struct Reading<'a, T: ?Sized>(pub Encoder<T>, pub &'a T);

impl<T: ?Sized> Slot for Reading<'_, T> {
    fn read(&self, is_exact: bool) -> Option<JsonResult<Value>> {
        Some(self.0?(self.1, is_exact))
    }
}

pub struct Writing<'a, T: ?Sized>(pub Encoder<T>, pub Assigner<T>, pub &'a mut T);

impl<T: ?Sized> Slot for Writing<'_, T> {
    fn read(&self, is_exact: bool) -> Option<JsonResult<Value>> {
        Some(self.0?(self.2, is_exact))
    }

    fn write(&mut self, value: Value, commit: bool) -> Option<JsonResult<()>> {
        Some(self.1?(commit.then_some(self.2), value))
    }
}

/// A result `R` seen as a `Result<T, E>`, whether or not it is one.
pub struct Shape<R, T, E> {
    split: fn(&R) -> Result<&T, &E>,
    join: fn(Result<T, E>) -> R,
    pub value: Probe<T>,
    pub error: Probe<E>,
}

pub struct ResultCodec<R, T, E> {
    pub encoder: Encoder<T>,
    pub decoder: Decoder<T>,
    pub describer: fn(&E) -> String,
    pub converter: Option<fn(ExtensionError) -> E>,
    pub shape: Shape<R, T, E>,
}

/// [`ResultCodec`] without its parts' types.
pub trait ResultJson<R> {
    fn value(&self, result: &R) -> Option<Value>;
    fn error(&self, result: &R) -> Option<String>;
    fn succeed(&self, value: Value) -> Option<JsonResult<R>>;
    fn fail(&self, error: ExtensionError) -> Option<R>;
}

impl<R, T, E> ResultJson<R> for ResultCodec<R, T, E> {
    fn value(&self, result: &R) -> Option<Value> {
        self.encoder?((self.shape.split)(result).ok()?, false).ok()
    }

    fn error(&self, result: &R) -> Option<String> {
        (self.shape.split)(result).err().map(self.describer)
    }

    fn succeed(&self, value: Value) -> Option<JsonResult<R>> {
        Some(self.decoder?(value).map(|value| (self.shape.join)(Ok(value))))
    }

    fn fail(&self, error: ExtensionError) -> Option<R> {
        Some((self.shape.join)(Err(self.converter?(error))))
    }
}

/// Makes a point's [`Lens`](super::lens::Lens). It expands in the host's function, because only
/// there are the types concrete enough to probe.
#[doc(hidden)]
#[macro_export]
macro_rules! __lens {
    ($frame:ident, $result:expr, $pattern:pat, $($index:literal $access:ident $name:ident),*) => {{
        use $crate::__private::JsonFallback as _;
        let __result = $result;
        $crate::__private::Lens::new(
            &$frame,
            __result,
            |$pattern, __visit| {
                $($crate::__lens!(@$access __visit $index $name);)*
            },
            |__result, __with| {
                let __shape = __result.shape();
                __with(&$crate::__private::ResultCodec {
                    encoder: __shape.value.encoder(),
                    decoder: __shape.value.decoder(),
                    describer: __shape.error.describer(),
                    converter: __shape.error.converter(),
                    shape: __shape,
                });
            },
        )
    }};
    (@read $visit:ident $index:literal $name:ident) => {
        let __value = $crate::__private::Read::read($name);
        $visit($index, &mut $crate::__private::Reading($crate::__private::Probe::of(__value).encoder(), __value));
    };
    (@write $visit:ident $index:literal $name:ident) => {
        let __value = $crate::__private::Write::write($name);
        let __probe = $crate::__private::Probe::of(__value);
        $visit($index, &mut $crate::__private::Writing(__probe.encoder(), __probe.assigner(), __value));
    };
    (@skip $visit:ident $index:literal $name:ident) => {};
}
