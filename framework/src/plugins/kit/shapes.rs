//! The Python type of everything that a host offers its plugins.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::python_types::{Type, Types};
use crate::plugins::host::Host;

/// A point's key and one of its parameters, or a function's name and `argument` or `result`.
type Place = (String, &'static str);

/// The Python types of all points and functions. They are computed together, so that a scaffold and the SDK give a type
/// the same name.
pub struct Shapes {
    pub types: Types,
    by_place: BTreeMap<Place, Type>,
}

impl Shapes {
    pub fn of(host: &Host) -> Self {
        let (schemas, definitions) = schemas(host);
        let mut types = Types::new(definitions);
        let typed = |((owner, name), schema): (Place, Value)| {
            let hint = format!("{} {name}", owner.rsplit("::").next().unwrap_or_default());
            ((owner, name), types.of(&schema, &hint))
        };
        let by_place = schemas.into_iter().map(typed).collect();
        Self { types, by_place }
    }

    pub fn type_of(&self, owner: &str, name: &'static str) -> Type {
        self.by_place.get(&(owner.to_owned(), name)).cloned().unwrap_or(Type::Any)
    }

    /// The type of an extension's parameter. At end, one of `result` and `error` is `None`.
    pub fn parameter(&self, key: &str, name: &'static str, may_be_error: bool) -> Type {
        match name {
            "error" => Type::union([Type::Builtin("str"), Type::None]),
            "result" if may_be_error => Type::union([self.type_of(key, name), Type::None]),
            "call" => Type::Dict(Box::new(Type::Any)),
            _ => self.type_of(key, name),
        }
    }
}

/// Returns the schema of each place, and the definitions that those schemas refer to.
#[cfg(feature = "schemas")]
fn schemas(host: &Host) -> (Vec<(Place, Value)>, Map<String, Value>) {
    let of_points = host.points().flat_map(|point| {
        let shapes = point.shapes().filter(|shape| shape.form.can_serialize);
        shapes.filter_map(move |shape| Some(((point.key().to_owned(), shape.name()), shape.form.schema?)))
    });
    let of_functions = host.options.functions.0.iter().flat_map(|(name, function)| {
        ["argument", "result"].map(|part| (name.clone(), part)).into_iter().zip(function.schemas.into_iter().flatten())
    });
    let mut generator = crate::plugins::base::generator();
    let schemas = of_points.chain(of_functions).map(|(place, schema)| (place, schema(&mut generator).to_value()));
    (schemas.collect(), generator.take_definitions(true))
}

#[cfg(not(feature = "schemas"))]
fn schemas(_: &Host) -> (Vec<(Place, Value)>, Map<String, Value>) {
    Default::default()
}
