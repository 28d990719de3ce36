//! Copying a list of bytes at the speed of memory, although serde shows it as a sequence of any kind.

use std::any::type_name;
use std::fmt::Error;

use serde::ser::{Impossible, Serialize, Serializer};

/// Whether `T` is a byte. `TypeId` cannot tell, since `T` may borrow.
pub(super) fn is_byte<T>() -> bool {
    type_name::<T>() == type_name::<&u8>() || type_name::<T>() == type_name::<u8>()
}

/// Collects items of which [`is_byte`] holds. The compiler reduces this to a copy.
pub(super) fn collect(items: impl Iterator<Item: Serialize>) -> Vec<u8> {
    items.map(|item| item.serialize(Byte).expect("a byte serialises as one")).collect()
}

/// Takes a `u8`, and nothing else.
struct Byte;

type Name = &'static str;
type Never = Impossible<u8, Error>;

macro_rules! refused {
    ($output:ty: $($name:ident$(<$generic:ident>)?($($parameter:ty),*))*) => {$(
        fn $name$(<$generic: Serialize + ?Sized>)?(self, $(_: $parameter),*) -> Result<$output, Error> {
            Err(Error)
        }
    )*};
}

impl Serializer for Byte {
    type Ok = u8;
    type Error = Error;
    type SerializeSeq = Never;
    type SerializeTuple = Never;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeMap = Never;
    type SerializeStruct = Never;
    type SerializeStructVariant = Never;

    #[inline]
    fn serialize_u8(self, byte: u8) -> Result<u8, Error> {
        Ok(byte)
    }

    refused! { u8:
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_f32(f32) serialize_f64(f64)
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_none() serialize_unit() serialize_unit_struct(Name) serialize_unit_variant(Name, u32, Name)
        serialize_some<T>(&T) serialize_newtype_struct<T>(Name, &T) serialize_newtype_variant<T>(Name, u32, Name, &T)
    }

    refused! { Never:
        serialize_seq(Option<usize>) serialize_map(Option<usize>) serialize_tuple(usize)
        serialize_tuple_struct(Name, usize) serialize_tuple_variant(Name, u32, Name, usize)
        serialize_struct(Name, usize) serialize_struct_variant(Name, u32, Name, usize)
    }
}
