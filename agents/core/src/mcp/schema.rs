//! Rewrites a tool's JSON Schema into a form that every provider accepts. A single refused schema would fail every
//! request.
//!
//! The rewritten schema is looser than the original. The server still checks each call against its own schema.

use serde_json::{Map, Value, json};

const UNIONS: [&str; 2] = ["anyOf", "oneOf"];
/// Keywords that providers refuse at the root, or would misread there once the branches are merged.
const NOT_AT_ROOT: &[&str] =
    &["$schema", "$ref", "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "enum", "const"];
/// How many branches and references are followed. References can form a cycle.
const MOST_BRANCHES: usize = 200;
/// The key in `$defs` that keeps the original root, if references point into the branches that were removed from it.
const ORIGINAL: &str = "original_root";

/// Returns the schema as a plain object, and a sentence for the model if it has to choose between sets of arguments.
pub(super) fn portable(mut schema: Map<String, Value>) -> (Value, Option<String>) {
    let original = Value::Object(schema.clone());
    let merged = Merged::of(&original, &original, &mut { MOST_BRANCHES });
    schema.retain(|keyword, _| !NOT_AT_ROOT.contains(&&**keyword));
    schema.insert("type".to_owned(), "object".into());
    let properties = merged.properties.into_iter().map(|(name, mut options)| {
        let options = options.as_array_mut().expect("each has a list");
        (name, if options.len() == 1 { options.remove(0) } else { json!({ "anyOf": options }) })
    });
    schema.insert("properties".to_owned(), properties.collect());
    schema.shift_remove("required");
    schema.extend((!merged.required.is_empty()).then(|| ("required".to_owned(), json!(merged.required))));

    let mut schema = Value::Object(schema);
    if repair(&mut schema) {
        let mut kept = original;
        repair(&mut kept);
        schema["$defs"] = schema["$defs"].take().as_object().cloned().unwrap_or_default().into();
        schema["$defs"][ORIGINAL] = kept;
    }
    let sets = Vec::from_iter(merged.choices.iter().map(|names| format!("({})", names.join(", "))));
    (schema, (sets.len() > 1).then(|| format!("Give one of these sets of arguments: {:.1000}.", sets.join(" or "))))
}

#[derive(Default)]
struct Merged {
    /// For each property's name, a list of the different schemas that the branches give it.
    properties: Map<String, Value>,
    required: Vec<String>,
    /// The properties that each branch of a union requires.
    choices: Vec<Vec<String>>,
}

impl Merged {
    fn of(schema: &Value, root: &Value, budget: &mut usize) -> Self {
        let mut merged = Self::default();
        let Some(left) = budget.checked_sub(1) else { return merged };
        *budget = left;
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            merged.allow(name, property);
        }
        merged.required.extend(list(&schema["required"]).filter_map(Value::as_str).map(str::to_owned));

        let referred = schema["$ref"].as_str().and_then(|reference| root.pointer(reference.strip_prefix('#')?));
        for part in referred.into_iter().chain(list(&schema["allOf"])) {
            let part = Self::of(part, root, budget);
            merged.allow_all(&part);
            merged.required.extend(part.required);
            merged.choices.extend(part.choices);
        }
        for union in UNIONS {
            let branches = Vec::from_iter(list(&schema[union]).map(|branch| Self::of(branch, root, budget)));
            branches.iter().for_each(|branch| merged.allow_all(branch));
            let is_in_all = |name: &&String| branches.iter().all(|branch| branch.required.contains(name));
            merged
                .required
                .extend(branches.iter().take(1).flat_map(|first| &first.required).filter(is_in_all).cloned());
            merged.choices.extend(branches.into_iter().map(|branch| branch.required));
        }
        let mut seen = std::collections::HashSet::new();
        merged.required.retain(|name| seen.insert(name.clone()));
        merged.choices.dedup();
        merged
    }

    fn allow_all(&mut self, other: &Self) {
        for (name, options) in &other.properties {
            list(options).for_each(|option| self.allow(name, option));
        }
    }

    fn allow(&mut self, name: &str, schema: &Value) {
        let options = self.properties.entry(name).or_insert(json!([])).as_array_mut().expect("each has a list");
        if !options.contains(schema) {
            options.push(schema.clone());
        }
    }
}

/// Gives each array the `items` that OpenAI and Gemini demand. Returns whether a reference now leads to [`ORIGINAL`].
fn repair(schema: &mut Value) -> bool {
    let mut needs_original = false;
    match schema {
        Value::Array(items) => items.iter_mut().for_each(|item| needs_original |= repair(item)),
        Value::Object(fields) => {
            if fields.get("type").is_some_and(|kind| kind == "array" || list(kind).any(|kind| kind == "array")) {
                fields.entry("items").or_insert(json!({}));
            }
            if let Some(Value::String(reference)) = fields.get_mut("$ref")
                && ["#/anyOf/", "#/oneOf/", "#/allOf/"].iter().any(|removed| reference.starts_with(removed))
            {
                reference.insert_str(1, &format!("/$defs/{ORIGINAL}"));
                needs_original = true;
            }
            fields.values_mut().for_each(|field| needs_original |= repair(field));
        }
        _ => {}
    }
    needs_original
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(schema: Value) -> (Value, Option<String>) {
        portable(schema.as_object().unwrap().clone())
    }

    #[test]
    fn the_branches_of_a_union_become_one_object() {
        let (text, kind) = (json!({ "type": "string" }), |name| json!({ "const": name }));
        let definitions =
            json!({ "ById": { "properties": { "kind": kind("id"), "id": text }, "required": ["kind", "id"] } });
        let by_url = json!({ "allOf": [{ "properties": { "kind": kind("url"), "url": text } }, { "required": ["kind", "url"] }] });
        let (schema, choice) =
            of(json!({ "oneOf": [{ "$ref": "#/$defs/ById" }, by_url], "not": {}, "$defs": definitions }));
        let properties = json!({ "kind": { "anyOf": [kind("id"), kind("url")] }, "id": text, "url": text });
        assert_eq!(
            schema,
            json!({ "type": "object", "properties": properties, "required": ["kind"], "$defs": definitions })
        );
        assert_eq!(choice.unwrap(), "Give one of these sets of arguments: (kind, id) or (kind, url).");
    }

    #[test]
    fn a_plain_schema_gains_only_what_providers_demand() {
        let (schema, choice) =
            of(json!({ "$schema": "x", "properties": { "type": { "type": "array" } }, "required": ["type"] }));
        let properties = json!({ "type": { "type": "array", "items": {} } });
        assert_eq!(
            (schema, choice),
            (json!({ "type": "object", "properties": properties, "required": ["type"] }), None)
        );
    }

    #[test]
    fn references_into_a_branch_still_resolve_and_a_cycle_ends() {
        let again = json!({ "properties": { "b": { "$ref": "#/anyOf/0/properties/a" } } });
        let (schema, _) =
            of(json!({ "anyOf": [{ "properties": { "a": { "type": "integer" } } }, again, { "$ref": "#" }] }));
        let reference = schema["properties"]["b"]["$ref"].as_str().unwrap();
        assert_eq!(schema.pointer(&reference[1..]), Some(&json!({ "type": "integer" })));
    }
}
