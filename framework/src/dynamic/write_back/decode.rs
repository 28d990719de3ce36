//! Deserialising from a [`Tree`] as `serde_json` does from a `Value`, and noting on each part how it was taken.

use std::{fmt, slice};

use serde::de::value::StrDeserializer;
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, Error as _, MapAccess, SeqAccess, Unexpected,
    VariantAccess, Visitor,
};
use serde_json::{Error, Map, Result, Value};

use super::capture::OF_SERDE_JSON;
use super::tree::{Data, Field, Taken, Tree};

pub fn decode<'de, T: Deserialize<'de>>(tree: &Tree) -> Result<Box<T>> {
    T::deserialize(Decoder(tree)).map(Box::new)
}

#[derive(Clone, Copy)]
struct Decoder<'t>(&'t Tree);

type Name = &'static str;

impl Decoder<'_> {
    fn visit<'de, V: Visitor<'de>>(self, taken: Taken, visitor: V) -> Result<V::Value> {
        self.0.taken.set(taken);
        match &self.0.data {
            Data::Null => visitor.visit_unit(),
            Data::Bool(boolean) => visitor.visit_bool(*boolean),
            Data::Number(number) => number.deserialize_any(visitor),
            Data::NonFinite(number) => visitor.visit_f64(*number),
            Data::Text(text) => visitor.visit_str(text),
            Data::Some(inner) => visitor.visit_some(Decoder(inner)),
            Data::List(items) => Items::Trees(items.iter()).visit(visitor),
            Data::Bytes(bytes) => Items::Bytes(bytes.iter()).visit(visitor),
            Data::Object(fields) => {
                let mut rest = Fields { rest: fields.iter(), value: None, is_struct: taken == Taken::AsStruct };
                let value = visitor.visit_map(&mut rest)?;
                if rest.rest.len() == 0 { Ok(value) } else { Err(Error::invalid_length(fields.len(), &"fewer fields")) }
            }
        }
    }

    fn noting_failure<T>(self, outcome: Result<T>) -> Result<T> {
        outcome.inspect_err(|_| self.0.taken.set(Taken::Failed))
    }
}

macro_rules! numbers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            let Data::Number(number) = &self.0.data else { return self.visit(Taken::AsOtherType, visitor) };
            self.0.taken.set(Taken::AsOtherType);
            number.$method(visitor)
        }
    )*};
}

macro_rules! as_they_are {
    ($($taken:ident: $($method:ident($($parameter:ty),*))*;)*) => {$($(
        fn $method<V: Visitor<'de>>(self, $(_: $parameter,)* visitor: V) -> Result<V::Value> {
            self.visit(Taken::$taken, visitor)
        }
    )*)*};
}

impl<'de> Deserializer<'de> for Decoder<'_> {
    type Error = Error;

    numbers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128 deserialize_f32
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128 deserialize_f64
    }

    as_they_are! {
        AsAny: deserialize_any();
        AsStruct: deserialize_struct(Name, &'static [Name]);
        AsOtherType: deserialize_bool() deserialize_char() deserialize_str() deserialize_string()
            deserialize_bytes() deserialize_byte_buf() deserialize_identifier()
            deserialize_unit() deserialize_unit_struct(Name)
            deserialize_seq() deserialize_tuple(usize) deserialize_tuple_struct(Name, usize) deserialize_map();
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.0.taken.set(Taken::Ignored);
        visitor.visit_unit()
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.0.taken.set(Taken::AsOtherType);
        match &self.0.data {
            Data::Null => visitor.visit_none(),
            Data::Some(inner) => visitor.visit_some(Decoder(inner)),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: Name, visitor: V) -> Result<V::Value> {
        if name.starts_with(OF_SERDE_JSON) {
            return Value::deserialize(self)?.deserialize_newtype_struct(name, visitor);
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: Name, _: &'static [Name], visitor: V) -> Result<V::Value> {
        self.0.taken.set(Taken::AsOtherType);
        match &self.0.data {
            Data::Text(variant) => visitor.visit_enum(StrDeserializer::new(variant)),
            Data::Object(fields) => match &fields[..] {
                [(variant, content)] => Decoder(content).noting_failure(visitor.visit_enum(Variant(variant, content))),
                _ => Err(Error::invalid_value(Unexpected::Map, &"map with a single key")),
            },
            _ => self.visit(Taken::AsOtherType, visitor),
        }
    }
}

enum Items<'t> {
    Trees(slice::Iter<'t, Tree>),
    Bytes(slice::Iter<'t, u8>),
}

impl Items<'_> {
    fn visit<'de, V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
        let length = self.left();
        let value = visitor.visit_seq(&mut self)?;
        if self.left() == 0 { Ok(value) } else { Err(Error::invalid_length(length, &"fewer items")) }
    }

    fn left(&self) -> usize {
        match self {
            Self::Trees(items) => items.len(),
            Self::Bytes(bytes) => bytes.len(),
        }
    }
}

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let byte;
        let item = match self {
            Self::Trees(items) => items.next(),
            Self::Bytes(bytes) => {
                byte = bytes.next().map(|&byte| Tree::new("", Data::Number(byte.into())));
                byte.as_ref()
            }
        };
        item.map(Decoder).map(|item| item.noting_failure(seed.deserialize(item))).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left())
    }
}

struct Fields<'t> {
    rest: slice::Iter<'t, Field>,
    value: Option<&'t Tree>,
    is_struct: bool,
}

impl<'de> MapAccess<'de> for Fields<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some((key, value)) = self.rest.next() else { return Ok(None) };
        self.value = Some(value);
        if self.is_struct {
            return seed.deserialize(StrDeserializer::new(key)).map(Some);
        }
        // A map's key may be a number, a boolean or an enum. `serde_json` knows how it spelt those.
        Value::Object(Map::from_iter([(key.to_string(), Value::Null)])).deserialize_map(OnlyKey(seed))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let value = Decoder(self.value.take().ok_or_else(|| Error::custom("a map's value has no key"))?);
        value.noting_failure(seed.deserialize(value))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.rest.len())
    }
}

struct OnlyKey<S>(S);

impl<'de, S: DeserializeSeed<'de>> Visitor<'de> for OnlyKey<S> {
    type Value = Option<S::Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> std::result::Result<Self::Value, A::Error> {
        map.next_key_seed(self.0)
    }
}

/// A variant's name and content.
struct Variant<'t>(&'t str, &'t Tree);

impl<'de, 't> EnumAccess<'de> for Variant<'t> {
    type Error = Error;
    type Variant = Decoder<'t>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Decoder<'t>)> {
        Ok((seed.deserialize(StrDeserializer::<Error>::new(self.0))?, Decoder(self.1)))
    }
}

impl<'de> VariantAccess<'de> for Decoder<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        <()>::deserialize(self)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.visit(Taken::AsOtherType, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &'static [Name], visitor: V) -> Result<V::Value> {
        self.visit(Taken::AsStruct, visitor)
    }
}
