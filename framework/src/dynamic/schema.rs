//! What the macro finds out about each type of a point, for its [shapes](super::Shape).

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use super::borrowing::borrows;
use crate::data::{BorrowsFn, Form, Probe, SchemaFn};

/// Extensions read more than they write, so a schema describes the serialised form.
pub(crate) fn generator() -> SchemaGenerator {
    SchemaSettings::draft2020_12().for_serialize().into_generator()
}

impl Form {
    pub const NONE: Self = Self { schema: None, can_serialize: false, borrows: None };

    /// The form of a result: that of its `Ok` value, if it is a `Result`.
    pub const fn of_result(is_result: bool, success: Self, whole: Self) -> Self {
        if is_result { success } else { whole }
    }
}

impl<T: JsonSchema + ?Sized> Probe<T> {
    pub const SCHEMA: Option<SchemaFn> = Some(SchemaGenerator::subschema_for::<T>);
}

impl<'de, T: Deserialize<'de>> Probe<T> {
    pub const DESERIALIZE: Option<BorrowsFn> = Some(borrows::<T>);
}

impl<'de, T: ToOwned<Owned: Deserialize<'de>> + ?Sized> Probe<T> {
    pub const DESERIALIZE_COPY: Option<BorrowsFn> = Some(borrows::<T::Owned>);
}

impl<T, E> Probe<Result<T, E>> {
    pub const IS_RESULT: bool = true;
}

impl<T: JsonSchema, E> Probe<Result<T, E>> {
    pub const SUCCESS_SCHEMA: Option<SchemaFn> = Some(SchemaGenerator::subschema_for::<T>);
}

impl<T: Serialize, E> Probe<Result<T, E>> {
    pub const SUCCESS_SERIALIZE: bool = true;
}

impl<'de, T: Deserialize<'de>, E> Probe<Result<T, E>> {
    pub const SUCCESS_DESERIALIZE: Option<BorrowsFn> = Some(borrows::<T>);
}

/// The fallbacks of the constants above, for a type that lacks the trait.
pub trait NoForm {
    const SCHEMA: Option<SchemaFn> = None;
    const DESERIALIZE: Option<BorrowsFn> = None;
    const DESERIALIZE_COPY: Option<BorrowsFn> = None;
    const IS_RESULT: bool = false;
    const SUCCESS_SCHEMA: Option<SchemaFn> = None;
    const SUCCESS_SERIALIZE: bool = false;
    const SUCCESS_DESERIALIZE: Option<BorrowsFn> = None;
}

impl<T: ?Sized> NoForm for Probe<T> {}

/// Makes a point's `Meta` with its forms.
///
/// A hidden value is given as `[]`. Any other is given as its type, the type whose schema describes it and, if it may
/// be written, the probe constant that says whether it can be deserialised.
#[doc(hidden)]
#[macro_export]
macro_rules! __meta_with_forms {
    ({ $($fields:tt)* } $([$($argument:tt)*])* => [$($result:ty)?]) => {{
        use $crate::__private::NoForm as _;
        $crate::__private::Meta {
            $($fields)*
            forms: &[$($crate::__meta_with_forms!(@argument $($argument)*),)* $crate::__meta_with_forms!(@result $($result)?)],
        }
    }};
    (@argument $ty:ty as $described:ty $(, $writable:ident)?) => {
        $crate::__private::Form {
            schema: $crate::__private::Probe::<$described>::SCHEMA,
            can_serialize: $crate::__private::Probe::<$ty>::SERIALIZE,
            borrows: $crate::__meta_with_forms!(@borrows $ty $(, $writable)?),
        }
    };
    (@borrows $ty:ty, $writable:ident) => {
        $crate::__private::Probe::<$ty>::$writable
    };
    (@borrows $ty:ty) => {
        ::core::option::Option::None
    };
    (@result $ty:ty) => {
        $crate::__private::Form::of_result(
            $crate::__private::Probe::<$ty>::IS_RESULT,
            $crate::__private::Form {
                schema: $crate::__private::Probe::<$ty>::SUCCESS_SCHEMA,
                can_serialize: $crate::__private::Probe::<$ty>::SUCCESS_SERIALIZE,
                borrows: $crate::__private::Probe::<$ty>::SUCCESS_DESERIALIZE,
            },
            $crate::__meta_with_forms!(@argument $ty as $ty, DESERIALIZE),
        )
    };
    (@$hidden:ident) => {
        $crate::__private::Form::NONE
    };
}
