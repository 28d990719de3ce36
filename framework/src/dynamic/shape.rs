//! What a point's arguments and result look like as JSON.

use std::fmt;

use super::Value;
use super::schema;
use crate::control::Point;
use crate::data::{Form, Passing, Phase};

/// A description of the JSON form of one argument or the result of a point, from [`Point::shapes`].
///
/// ```
/// use hookpoint::Phase;
///
/// #[hookpoint::extensible(module = "post")]
/// fn postage(grams: u32) -> u32 {
///     300 + grams / 10
/// }
///
/// let point = hookpoint::points().find(|point| point.key() == "post::postage").unwrap();
/// let grams = point.shapes().find(|shape| shape.name() == "grams").unwrap();
/// assert_eq!(grams.schema().unwrap()["type"], "integer");
/// assert!(grams.is_writable(Phase::Start) && !grams.is_writable(Phase::End));
/// ```
#[derive(Clone, Copy)]
pub struct Shape {
    name: &'static str,
    /// `None` for the result.
    passing: Option<Passing>,
    pub(crate) form: Form,
}

impl Point {
    /// Lists the shape of each of the point's [arguments](Self::arguments), and then that of `result`.
    ///
    /// For a `Result`, the shape is that of its `Ok` value. This needs the feature `schemas`.
    pub fn shapes(&self) -> impl Iterator<Item = Shape> + use<> {
        let meta = self.0.meta;
        let arguments = meta.params.iter().zip(meta.forms).filter(|(param, _)| param.is_visible());
        let arguments = arguments.map(|(param, &form)| Shape {
            name: param.name,
            passing: Some(param.passing),
            form: Form { can_serialize: param.has_json, ..form },
        });
        arguments.chain(meta.forms.last().map(|&form| Shape { name: "result", passing: None, form }))
    }
}

impl Shape {
    /// The name by which an extension asks for the value.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The value's JSON Schema, draft 2020-12, or `None` if its type does not implement `schemars::JsonSchema`.
    pub fn schema(&self) -> Option<Value> {
        let mut generator = schema::generator();
        let mut schema = (self.form.schema?)(&mut generator);
        let definitions = generator.take_definitions(true);
        if !definitions.is_empty() {
            schema.insert("$defs".to_owned(), definitions.into());
        }
        Some(schema.to_value())
    }

    /// Whether an extension in `phase` can read the value as JSON.
    pub fn is_readable(&self, phase: Phase) -> bool {
        self.form.can_serialize
            && match (self.passing, phase) {
                (_, Phase::Around) => false,
                (None, _) => phase == Phase::End,
                (Some(Passing::View { lasts: false, .. } | Passing::Exclusive { at_end: false }), _) => {
                    phase == Phase::Start
                }
                (Some(_), _) => true,
            }
    }

    /// Whether an extension in `phase` can replace the value with JSON.
    ///
    /// A type that would borrow its text from the JSON, such as `Option<&str>`, is not writable.
    pub fn is_writable(&self, phase: Phase) -> bool {
        phase != Phase::Around
            && self.passing.is_none_or(|passing| passing.is_writable(phase))
            && self.form.borrows.is_some_and(|borrows| !borrows())
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shape").field("name", &self.name).finish_non_exhaustive()
    }
}
