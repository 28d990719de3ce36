//! Recognising a type that borrows from its input, such as `Option<&str>`. An extension's JSON does not live as long as
//! the argument would have to, so such a type cannot be written.
//!
//! No bound tells these types from others, since a probe ignores lifetimes. What they have in common is how they refuse
//! text that is not theirs to keep.

use std::fmt::Display;

#[cfg(feature = "schemas")]
pub(super) use self::sample::borrows;

/// Whether serde's `error` says that it wanted a borrowed string, path or byte array.
pub(super) fn is_cause_of(error: &dyn Display) -> bool {
    error.to_string().contains(", expected a borrowed ")
}

#[cfg(feature = "schemas")]
mod sample {
    use serde::de::value::{Error, U32Deserializer};
    use serde::de::{
        Deserialize, DeserializeSeed, Deserializer, EnumAccess, Error as _, MapAccess, SeqAccess, VariantAccess,
        Visitor,
    };

    const DEPTH: u8 = 4;
    const VARIANTS_TO_TRY: u32 = 8;

    /// Offers `T` some made-up values, to see whether it refuses one for that reason.
    pub fn borrows<'de, T: Deserialize<'de>>() -> bool {
        let attempt = |variant| T::deserialize(Sample { depth: DEPTH, variant }).err();
        (0..VARIANTS_TO_TRY).filter_map(attempt).any(|error| super::is_cause_of(&error))
    }

    /// Gives whatever is asked for. Options, lists and maps hold one value, until `depth` runs out.
    #[derive(Clone, Copy)]
    struct Sample {
        depth: u8,
        variant: u32,
    }

    /// The contents of a list, tuple, struct or map.
    struct Several(Sample, usize);

    type Name = &'static str;
    type Result<T> = std::result::Result<T, Error>;

    impl Sample {
        fn deeper(self) -> Option<Self> {
            Some(Self { depth: self.depth.checked_sub(1)?, ..self })
        }

        fn one_if_any(self) -> Several {
            self.deeper().map_or(Several(self, 0), |item| Several(item, 1))
        }
    }

    macro_rules! leaves {
        ($($visit:ident $arguments:tt: $($method:ident)*;)*) => {$($(
            fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
                visitor.$visit $arguments
            }
        )*)*};
    }

    impl<'de> Deserializer<'de> for Sample {
        type Error = Error;

        leaves! {
            visit_unit(): deserialize_any deserialize_ignored_any deserialize_unit;
            visit_bool(false): deserialize_bool;
            visit_u64(1): deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
                deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
                deserialize_f32 deserialize_f64;
            visit_str("a"): deserialize_char deserialize_str deserialize_string deserialize_identifier
                deserialize_bytes deserialize_byte_buf;
        }

        fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.deeper() {
                Some(inner) => visitor.visit_some(inner),
                None => visitor.visit_none(),
            }
        }

        fn deserialize_unit_struct<V: Visitor<'de>>(self, _: Name, visitor: V) -> Result<V::Value> {
            visitor.visit_unit()
        }

        fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: Name, visitor: V) -> Result<V::Value> {
            visitor.visit_newtype_struct(self)
        }

        fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.visit_seq(self.one_if_any())
        }

        fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.visit_map(self.one_if_any())
        }

        fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
            visitor.visit_seq(Several(self, length))
        }

        fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: Name, length: usize, visitor: V) -> Result<V::Value> {
            self.deserialize_tuple(length, visitor)
        }

        fn deserialize_struct<V: Visitor<'de>>(self, _: Name, fields: &'static [Name], visitor: V) -> Result<V::Value> {
            self.deserialize_tuple(fields.len(), visitor)
        }

        fn deserialize_enum<V: Visitor<'de>>(self, _: Name, variants: &'static [Name], visitor: V) -> Result<V::Value> {
            let inner = self.deeper().ok_or_else(|| Error::custom("it nests too deep"))?;
            let index = self.variant.checked_rem(variants.len() as u32).unwrap_or(0);
            visitor.visit_enum(Variant(inner, index))
        }
    }

    impl<'de> SeqAccess<'de> for Several {
        type Error = Error;

        fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
            let Some(left) = self.1.checked_sub(1) else { return Ok(None) };
            self.1 = left;
            seed.deserialize(self.0).map(Some)
        }
    }

    impl<'de> MapAccess<'de> for Several {
        type Error = Error;

        fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
            self.next_element_seed(seed)
        }

        fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
            seed.deserialize(self.0)
        }
    }

    /// A variant's content and index.
    struct Variant(Sample, u32);

    impl<'de> EnumAccess<'de> for Variant {
        type Error = Error;
        type Variant = Sample;

        fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Sample)> {
            Ok((seed.deserialize(U32Deserializer::<Error>::new(self.1))?, self.0))
        }
    }

    impl<'de> VariantAccess<'de> for Sample {
        type Error = Error;

        fn unit_variant(self) -> Result<()> {
            Ok(())
        }

        fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
            seed.deserialize(self)
        }

        fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
            self.deserialize_tuple(length, visitor)
        }

        fn struct_variant<V: Visitor<'de>>(self, fields: &'static [Name], visitor: V) -> Result<V::Value> {
            self.deserialize_tuple(fields.len(), visitor)
        }
    }
}
