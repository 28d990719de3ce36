//! Converting a tool call's arguments to the JSON types that the tool's schema asks for.

use std::path::Path;

use serde_json::Value;

/// An `f64` represents every integer up to this one exactly.
const LARGEST_EXACT: f64 = (1u64 << 53) as f64;
const JSON_EXTENSIONS: [&str; 9] =
    ["json", "jsonc", "json5", "jsonld", "geojson", "ipynb", "webmanifest", "avsc", "code-workspace"];
const JSON_FILE_NAMES: [&str; 7] =
    [".babelrc", ".eslintrc", ".jshintrc", ".prettierrc", ".swcrc", "composer.lock", "Pipfile.lock"];

/// Turns the `content` of a JSON file back into text, since some servers parse whatever looks like JSON.
/// For any other file, an object or a list is a mistake, and is left for the tool to refuse.
pub fn write_out_json(arguments: &mut Value, schema: &Value) {
    let names_json_file = ["file_path", "path"].iter().filter_map(|name| arguments[name].as_str()).any(is_json_file);
    if names_json_file
        && schema["properties"]["content"]["type"] == "string"
        && let Some(content @ (Value::Object(_) | Value::Array(_))) = arguments.get_mut("content")
        && has_exact_numbers(content)
    {
        *content = format!("{content:#}\n").into();
    }
}

fn is_json_file(path: &str) -> bool {
    let path = Path::new(path);
    path.extension().is_some_and(|it| JSON_EXTENSIONS.iter().any(|known| it.eq_ignore_ascii_case(known)))
        || JSON_FILE_NAMES.iter().any(|name| path.ends_with(name))
}

/// Whether parsing has kept every integer. It rounds one that is too large for 64 bits.
fn has_exact_numbers(value: &Value) -> bool {
    match value {
        Value::Number(number) => !number.is_f64() || number.as_f64().is_some_and(|it| it.abs() <= LARGEST_EXACT),
        Value::Array(items) => items.iter().all(has_exact_numbers),
        Value::Object(fields) => fields.values().all(has_exact_numbers),
        _ => true,
    }
}

/// Converts `value` to a type that `schema` allows, wherever the meaning is unambiguous.
/// Other values are left for the tool to refuse.
pub fn fit(value: &mut Value, schema: &Value) {
    let Some(options) = options(schema) else { return };
    if !options.iter().any(|(kind, _)| is_a(kind, value))
        && let Some(converted) = options.iter().find_map(|(kind, _)| convert(value, kind))
    {
        *value = converted;
    }
    // If several schemas allow the value's type, we can't tell which of them applies to its contents.
    let [(_, schema)] = Vec::from_iter(options.iter().filter(|(kind, _)| is_a(kind, value)))[..] else { return };
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| fit(item, &schema["items"])),
        Value::Object(fields) => fields.retain(|name, field| {
            let property = &schema["properties"][name];
            fit(field, property);
            // Models give null for an argument that they mean to leave out.
            let is_required = list(&schema["required"]).any(|required| required == name);
            !field.is_null()
                || is_required
                || self::options(property).is_none_or(|all| all.iter().any(|it| it.0 == "null"))
        }),
        _ => {}
    }
}

/// Lists each type that `schema` allows, with the schema that declares the type. `None` if `schema` may allow anything.
fn options(schema: &Value) -> Option<Vec<(&str, &Value)>> {
    let branches = Vec::from_iter(list(&schema["anyOf"]).chain(list(&schema["oneOf"])));
    match &schema["type"] {
        Value::String(kind) => Some(vec![(kind, schema)]),
        Value::Array(kinds) => kinds.iter().map(|kind| Some((kind.as_str()?, schema))).collect(),
        _ if branches.is_empty() => None,
        _ => branches.into_iter().map(options).collect::<Option<Vec<_>>>().map(|all| all.concat()),
    }
}

fn is_a(kind: &str, value: &Value) -> bool {
    match value {
        Value::Null => kind == "null",
        Value::Bool(_) => kind == "boolean",
        Value::Number(number) => kind == "number" || (kind == "integer" && !number.is_f64()),
        Value::String(_) => kind == "string",
        Value::Array(_) => kind == "array",
        Value::Object(_) => kind == "object",
    }
}

fn convert(value: &Value, kind: &str) -> Option<Value> {
    match (value, kind) {
        (Value::Number(number), "integer") => {
            number.as_f64().filter(|it| it.fract() == 0.0 && it.abs() <= LARGEST_EXACT).map(|it| (it as i64).into())
        }
        // A float is not converted, since parsing has already turned `3.10` into `3.1`.
        (Value::Number(number), "string") if !number.is_f64() => Some(number.to_string().into()),
        (Value::Bool(flag), "string") => Some(flag.to_string().into()),
        (Value::Number(number), "boolean") => number.as_u64().filter(|it| *it <= 1).map(|it| (it == 1).into()),
        (Value::String(text), "boolean") => text.trim().to_lowercase().parse::<bool>().ok().map(Value::Bool),
        (Value::String(text), "null") => ["", "null", "None"].contains(&text.trim()).then_some(Value::Null),
        // A string with a comma is ambiguous: it may be one item or several.
        (Value::String(text), "array") if !text.trim_start().starts_with(['[', '{']) => {
            (!text.contains(',') && !text.trim().is_empty()).then(|| vec![value.clone()].into())
        }
        (Value::String(text), _) => match serde_json::from_str(text).ok()? {
            parsed if is_a(kind, &parsed) => Some(parsed),
            Value::String(_) => None,
            parsed => convert(&parsed, kind),
        },
        (Value::Object(_) | Value::Number(_), "array") => Some(vec![value.clone()].into()),
        _ => None,
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_is_plain_is_converted() {
        let edits =
            json!({ "type": "array", "items": { "type": "object", "properties": { "n": { "type": "integer" } } } });
        let cases = json!([
            [{ "type": ["integer", "null"] }, [["2", 2], [2.0, 2], [" 2.0", 2], ["", null], ["two", "two"], [2.5, 2.5], [null, null]]],
            [{ "type": "boolean" }, [["False", false], [1, true], ["maybe", "maybe"], [2, 2]]],
            [{ "type": "string" }, [[5, "5"], [true, "true"], [3.1, 3.1], ["[1]", "[1]"], [{}, {}]]],
            [{ "anyOf": [{ "type": "number" }, { "type": "string" }] }, [["2", "2"]]],
            [{ "anyOf": [{ "type": "number" }, { "$ref": "#/a" }] }, [["2", "2"]]],
            [{ "type": "array", "items": { "type": "string" } }, [["a", ["a"]], ["a,b", "a,b"], ["[\"a\", 1]", ["a", "1"]]]],
            [edits, [["[{\"n\": \"1\"}]", [{ "n": 1 }]], [{ "n": null, "other": null }, [{ "other": null }]], ["[{", "[{"]]],
        ]);
        for case in list(&cases) {
            for pair in list(&case[1]) {
                let mut value = pair[0].clone();
                fit(&mut value, &case[0]);
                assert_eq!(value, pair[1], "{} as {}", pair[0], case[0]);
            }
        }
    }
}
