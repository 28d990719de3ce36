//! A value's JSON Schema as the lines of a snapshot. Documentation is left out, since it breaks nobody.

use schemars::SchemaGenerator;
use serde_json::{Map, Value};

use super::describe::access;
use super::outline::Line;
use super::shapes::{ABSENT, ANYTHING};
use crate::control::Point;
use crate::dynamic::schema::generator;

/// Describes JSON forms, and gathers the named types that they refer to.
pub(super) struct Forms(SchemaGenerator);

impl Forms {
    pub fn new() -> Self {
        Self(generator())
    }

    pub fn of_value(&mut self, point: Point, name: &str) -> Vec<Line> {
        let Some(shape) = point.shapes().find(|shape| shape.name() == name) else { return Vec::new() };
        let reading = access("read as JSON", |phase| shape.is_readable(phase));
        let writing = access("write as JSON", |phase| shape.is_writable(phase));
        let mut lines = Vec::from_iter(reading.into_iter().chain(writing));
        if let Some(schema) = shape.form.schema.filter(|_| !lines.is_empty()) {
            lines.extend(alternatives(schema(&mut self.0).as_value()));
        }
        lines
    }

    pub fn types(mut self) -> Vec<Line> {
        let definitions = self.0.take_definitions(true).into_iter();
        let mut types =
            Vec::from_iter(definitions.map(|(name, schema)| Line::new(format!("type {name}"), alternatives(&schema))));
        types.sort();
        types
    }
}

/// A line for each kind of value that `schema` allows.
fn alternatives(schema: &Value) -> Vec<Line> {
    let Value::Object(schema) = schema else {
        return Vec::from_iter((*schema == true).then(|| Line::leaf(ANYTHING)));
    };
    let listed = |keyword| match schema.get(keyword) {
        Some(Value::Array(values)) if keyword != "const" => &values[..],
        Some(value) => std::slice::from_ref(value),
        None => &[],
    };
    let constants = listed("enum").iter().chain(listed("const"));
    let mut lines = Vec::from_iter(constants.map(|constant| Line::leaf(format!("is {constant}"))));
    if lines.is_empty() {
        lines.extend(listed("type").iter().filter_map(Value::as_str).map(|kind| of_kind(kind, schema)));
    }
    let references = listed("$ref").iter().filter_map(Value::as_str);
    lines.extend(references.map(|path| Line::leaf(format!("see {}", path.trim_start_matches("#/$defs/")))));
    lines.extend(["anyOf", "oneOf", "allOf"].into_iter().flat_map(listed).flat_map(alternatives));
    if lines.is_empty() { vec![Line::leaf(ANYTHING)] } else { lines }
}

fn of_kind(kind: &str, schema: &Map<String, Value>) -> Line {
    let members = |keyword| schema.get(keyword).and_then(Value::as_object).into_iter().flatten();
    let elements = |keyword| schema.get(keyword).and_then(Value::as_array).into_iter().flatten();
    let part = |text: String, schema| Line::new(text, alternatives(schema));
    match (kind, schema.get("format").and_then(Value::as_str)) {
        ("object", _) => {
            let mut parts = Vec::from_iter(members("properties").map(|(name, schema)| {
                let mut field = part(format!("field {}", Value::from(name.as_str())), schema);
                field.children.extend((!elements("required").any(|it| it == name)).then(|| Line::leaf(ABSENT)));
                field
            }));
            // A feature of `serde_json` decides in which order they come.
            parts.sort();
            let others = schema.get("additionalProperties").into_iter();
            let others = others.chain(members("patternProperties").map(|(_, schema)| schema));
            let values = Vec::from_iter(others.flat_map(alternatives));
            parts.extend((!values.is_empty()).then(|| Line::new("values", values)));
            Line::new("is object", parts)
        }
        ("array", _) => {
            let first =
                elements("prefixItems").enumerate().map(|(index, schema)| part(format!("item {index}"), schema));
            let rest = schema.get("items").map(|schema| part("items".to_owned(), schema));
            Line::new("is array", first.chain(rest).collect())
        }
        ("null", _) | (_, None) => Line::leaf(format!("is {kind}")),
        (_, Some(format)) => Line::leaf(format!("is {kind} ({})", format.escape_debug())),
    }
}
