//! Serialising to a [`Tree`], which has the layout that `serde_json` would give the value.

use std::borrow::Cow;

use serde::ser::{self, Error as _, Serialize, Serializer};
use serde_json::{Error, Result, Value};

use super::bytes;
use super::tree::{Data, Field, Tree};
use crate::dynamic::byte_lists::LONGEST_IN_PLACE;

/// How the names of `RawValue` and, with `arbitrary_precision`, of `Number` begin. Both serialise as a struct whose one
/// field is JSON text.
pub(super) const OF_SERDE_JSON: &str = "$serde_json::private::";

pub fn capture<T: Serialize + ?Sized>(value: &T) -> Result<Tree> {
    value.serialize(Capture)
}

struct Capture;

type Name = &'static str;

fn leaf(kind: Name, json: Value) -> Tree {
    Tree { kind, ..json.into() }
}

fn in_variant(kind: Name, variant: Option<Name>, data: Data) -> Tree {
    let content = Tree::new(kind, data);
    match variant {
        Some(variant) => Tree::new(kind, Data::Object(vec![(variant.into(), content)])),
        None => content,
    }
}

macro_rules! as_in_json {
    ($($method:ident($ty:ty))*) => {$(
        fn $method(self, value: $ty) -> Result<Tree> {
            Ok(leaf(stringify!($ty), serde_json::value::Serializer.$method(value)?))
        }
    )*};
}

impl Serializer for Capture {
    type Ok = Tree;
    type Error = Error;
    type SerializeSeq = List;
    type SerializeTuple = List;
    type SerializeTupleStruct = List;
    type SerializeTupleVariant = List;
    type SerializeMap = Object;
    type SerializeStruct = Object;
    type SerializeStructVariant = Object;

    as_in_json! {
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_bool(bool) serialize_char(char) serialize_str(&str)
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<Tree> {
        Ok(match bytes.len() {
            ..=LONGEST_IN_PLACE => leaf("&[u8]", bytes.into()),
            _ => Tree::new("&[u8]", Data::Bytes(bytes.to_vec().into())),
        })
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<Tree> {
        let items = items.into_iter();
        let (least, _) = items.size_hint();
        if bytes::is_byte::<I::Item>() && least > LONGEST_IN_PLACE {
            return Ok(Tree::new("list", Data::Bytes(bytes::collect(items).into())));
        }
        let mut captured = Vec::with_capacity(least);
        for item in items {
            captured.push(item.serialize(Self)?);
        }
        Ok(Tree::new("list", Data::List(captured)))
    }

    fn serialize_f32(self, number: f32) -> Result<Tree> {
        Ok(if number.is_finite() {
            leaf("f32", number.into())
        } else {
            Tree::new("f32", Data::NonFinite(number.into()))
        })
    }

    fn serialize_f64(self, number: f64) -> Result<Tree> {
        Ok(if number.is_finite() { leaf("f64", number.into()) } else { Tree::new("f64", Data::NonFinite(number)) })
    }

    fn serialize_none(self) -> Result<Tree> {
        Ok(Tree::new("Option", Data::Null))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Tree> {
        let inner = capture(value)?;
        Ok(match inner.data {
            Data::Null | Data::Some(_) => Tree::new("Option", Data::Some(Box::new(inner))),
            _ => inner,
        })
    }

    fn serialize_unit(self) -> Result<Tree> {
        Ok(Tree::new("()", Data::Null))
    }

    fn serialize_unit_struct(self, kind: Name) -> Result<Tree> {
        Ok(Tree::new(kind, Data::Null))
    }

    fn serialize_unit_variant(self, kind: Name, _: u32, variant: Name) -> Result<Tree> {
        Ok(Tree::new(kind, Data::Text(variant.to_owned())))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, kind: Name, value: &T) -> Result<Tree> {
        Ok(Tree { kind, ..capture(value)? })
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        kind: Name,
        _: u32,
        name: Name,
        value: &T,
    ) -> Result<Tree> {
        Ok(Tree::new(kind, Data::Object(vec![(name.into(), capture(value)?)])))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<List> {
        Ok(List { kind: "list", variant: None, items: Vec::new() })
    }

    fn serialize_tuple(self, _: usize) -> Result<List> {
        Ok(List { kind: "tuple", variant: None, items: Vec::new() })
    }

    fn serialize_tuple_struct(self, kind: Name, _: usize) -> Result<List> {
        Ok(List { kind, variant: None, items: Vec::new() })
    }

    fn serialize_tuple_variant(self, kind: Name, _: u32, variant: Name, _: usize) -> Result<List> {
        Ok(List { kind, variant: Some(variant), items: Vec::new() })
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Object> {
        self.serialize_struct("map", 0)
    }

    fn serialize_struct(self, kind: Name, length: usize) -> Result<Object> {
        Ok(Object { kind, variant: None, fields: Vec::with_capacity(length), next_key: None })
    }

    fn serialize_struct_variant(self, kind: Name, _: u32, variant: Name, length: usize) -> Result<Object> {
        Ok(Object { variant: Some(variant), ..self.serialize_struct(kind, length)? })
    }
}

struct List {
    kind: Name,
    variant: Option<Name>,
    items: Vec<Tree>,
}

macro_rules! lists {
    ($($compound:ident::$method:ident)*) => {$(
        impl ser::$compound for List {
            type Ok = Tree;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
                self.items.push(capture(value)?);
                Ok(())
            }

            fn end(self) -> Result<Tree> {
                Ok(in_variant(self.kind, self.variant, Data::List(self.items)))
            }
        }
    )*};
}

lists! {
    SerializeSeq::serialize_element SerializeTuple::serialize_element
    SerializeTupleStruct::serialize_field SerializeTupleVariant::serialize_field
}

struct Object {
    kind: Name,
    variant: Option<Name>,
    fields: Vec<Field>,
    next_key: Option<String>,
}

impl Object {
    fn finish(self) -> Result<Tree> {
        match &self.fields[..] {
            [(_, Tree { data: Data::Text(text), .. })] if self.kind.starts_with(OF_SERDE_JSON) => {
                Ok(leaf(self.kind, serde_json::from_str(text)?))
            }
            _ => Ok(in_variant(self.kind, self.variant, Data::Object(self.fields))),
        }
    }
}

macro_rules! structs {
    ($($compound:ident)*) => {$(
        impl ser::$compound for Object {
            type Ok = Tree;
            type Error = Error;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, key: Name, value: &T) -> Result<()> {
                self.fields.push((Cow::Borrowed(key), capture(value)?));
                Ok(())
            }

            fn end(self) -> Result<Tree> {
                self.finish()
            }
        }
    )*};
}

structs! { SerializeStruct SerializeStructVariant }

impl ser::SerializeMap for Object {
    type Ok = Tree;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.next_key = match capture(key).map(|key| key.data) {
            Ok(Data::Text(text)) => Some(text),
            // Any other key is spelt as `serde_json` spells it.
            _ => only_key(&serde_json::value::Serializer.collect_map([(key, ())])?),
        };
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let key = self.next_key.take().ok_or_else(|| Error::custom("a map's value has no key"))?;
        self.fields.push((key.into(), capture(value)?));
        Ok(())
    }

    fn end(self) -> Result<Tree> {
        self.finish()
    }
}

fn only_key(object: &Value) -> Option<String> {
    object.as_object()?.keys().next().cloned()
}
