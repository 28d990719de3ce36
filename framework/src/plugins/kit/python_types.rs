//! Converting JSON Schemas to Python types.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::{Map, Value};

use crate::plugins::identifier;

#[derive(Clone, PartialEq)]
pub enum Type {
    Any,
    None,
    Builtin(&'static str),
    /// A type that `hookpoint.shapes` defines.
    Named(String),
    Literal(Vec<Value>),
    List(Box<Self>),
    Dict(Box<Self>),
    Union(Vec<Self>),
}

/// The prefixes that a file puts before names from `builtins`, `typing` and `shapes`, in that order.
#[derive(Clone, Copy)]
pub struct Prefixes(pub [&'static str; 3]);

impl Type {
    pub fn spell(&self, prefixes @ Prefixes([builtins, typing, shapes]): Prefixes) -> String {
        match self {
            Self::Any => format!("{typing}Any"),
            Self::None => "None".to_owned(),
            Self::Builtin(name) => format!("{builtins}{name}"),
            Self::Named(name) => format!("{shapes}{name}"),
            Self::Literal(values) => {
                format!("{typing}Literal[{}]", Vec::from_iter(values.iter().map(literal)).join(", "))
            }
            Self::List(item) => format!("{builtins}list[{}]", item.spell(prefixes)),
            Self::Dict(value) => format!("{builtins}dict[{builtins}str, {}]", value.spell(prefixes)),
            Self::Union(options) => Vec::from_iter(options.iter().map(|option| option.spell(prefixes))).join(" | "),
        }
    }

    pub fn union(options: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Vec::new();
        for option in options.into_iter().flat_map(|it| if let Self::Union(inner) = it { inner } else { vec![it] }) {
            let is_known = all.contains(&option);
            match (all.last_mut(), option) {
                _ if is_known => {}
                (_, Self::Any) => return Self::Any,
                (Some(Self::Literal(values)), Self::Literal(more)) => values.extend(more),
                (_, option) => all.push(option),
            }
        }
        if all.len() > 1 { Self::Union(all) } else { all.pop().unwrap_or(Self::Any) }
    }
}

fn literal(value: &Value) -> String {
    match value {
        Value::Bool(true) => "True".to_owned(),
        Value::Bool(false) => "False".to_owned(),
        // JSON strings and integers are valid Python literals.
        other => other.to_string(),
    }
}

pub struct Field {
    pub name: String,
    pub ty: Type,
    pub is_required: bool,
    pub doc: String,
}

pub enum Definition {
    Record(Vec<Field>),
    Alias(Type),
}

/// The named types of a host, with their documentation.
#[derive(Default)]
pub struct Types {
    /// The schemas that `$ref` can name.
    schemas: Map<String, Value>,
    /// The Python name of each schema that has been converted so far.
    names: BTreeMap<String, String>,
    pub defined: BTreeMap<String, (String, Definition)>,
}

impl Types {
    pub fn new(schemas: Map<String, Value>) -> Self {
        Self { schemas, ..Self::default() }
    }

    /// Converts `schema`. `hint` is used to name an object that has no name of its own.
    pub fn of(&mut self, schema: &Value, hint: &str) -> Type {
        self.merged(schema, hint, None, &[])
    }

    /// If the type is a record, it is called `name`, and also gets the fields of the schemas in `outer`.
    fn merged(&mut self, schema: &Value, hint: &str, name: Option<&str>, outer: &[&Value]) -> Type {
        let with_this = [outer, &[schema]].concat();
        let has_fields = with_this.iter().any(|it| it.get("properties").is_some());
        if let Some(key) = schema["$ref"].as_str().and_then(|it| it.strip_prefix("#/$defs/")) {
            return match self.schemas.get(key).cloned() {
                Some(target) if has_fields && outer.len() < 8 => self.merged(&target, hint, name, &with_this),
                Some(target) => self.named(key, &target),
                None => Type::Any,
            };
        }
        if let Some(options) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
            let common = if has_fields { &with_this[..] } else { &[] };
            let options =
                options.iter().map(|it| self.merged(it, &format!("{hint} {}", variant_name(it)), None, common));
            return Type::union(Vec::from_iter(options));
        }
        if let Some(values) =
            schema.get("const").map(std::slice::from_ref).or(schema["enum"].as_array().map(Vec::as_slice))
        {
            return Type::union(values.iter().map(|value| match value {
                Value::Null => Type::None,
                _ if value.is_string() || value.is_boolean() || value.is_i64() => Type::Literal(vec![value.clone()]),
                _ => Type::Any,
            }));
        }
        let kinds = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
        Type::union(Vec::from_iter(kinds.iter().map(|kind| match kind.as_str().unwrap_or_default() {
            "null" => Type::None,
            "boolean" => Type::Builtin("bool"),
            "integer" => Type::Builtin("int"),
            "number" => Type::Builtin("float"),
            "string" => Type::Builtin("str"),
            "array" => {
                let items = schema["prefixItems"].as_array().into_iter().flatten().chain(schema.get("items"));
                Type::List(Box::new(Type::union(Vec::from_iter(
                    items.map(|item| self.of(item, &format!("{hint} item"))),
                ))))
            }
            "object" if has_fields => self.record(&with_this, hint, name.filter(|_| kinds.len() == 1)),
            "object" => {
                let values = schema["patternProperties"].as_object().into_iter().flat_map(Map::values);
                let values = values.chain(schema.get("additionalProperties").filter(|it| it.is_object()));
                Type::Dict(Box::new(Type::union(Vec::from_iter(
                    values.map(|it| self.of(it, &format!("{hint} value"))),
                ))))
            }
            _ => Type::Any,
        })))
    }

    fn named(&mut self, key: &str, schema: &Value) -> Type {
        if let Some(name) = self.names.get(key) {
            return Type::Named(name.clone());
        }
        let name = self.reserve(key, Some(key));
        self.names.insert(key.to_owned(), name.clone());
        let ty = self.merged(schema, &name, Some(&name), &[]);
        if ty != Type::Named(name.clone()) {
            self.defined.insert(name.clone(), (description(schema), Definition::Alias(ty)));
        }
        Type::Named(name)
    }

    fn record(&mut self, parts: &[&Value], hint: &str, name: Option<&str>) -> Type {
        let name = name.map_or_else(|| self.reserve(hint, None), str::to_owned);
        let mut fields = Vec::<Field>::new();
        for part in parts {
            for (key, schema) in part["properties"].as_object().into_iter().flatten() {
                let is_required =
                    part["required"].as_array().is_some_and(|required| required.iter().any(|it| it == key));
                let ty = self.of(schema, &format!("{name} {key}"));
                fields.retain(|earlier| earlier.name != *key);
                fields.push(Field { name: key.clone(), ty, is_required, doc: description(schema) });
            }
        }
        let doc = parts.iter().rev().map(|part| description(part)).find(|doc| !doc.is_empty());
        self.defined.insert(name.clone(), (doc.unwrap_or_default(), Definition::Record(fields)));
        Type::Named(name)
    }

    /// Reserves an unused name made from `words`. The name of a schema in `$defs` can be taken only by that schema.
    fn reserve(&mut self, words: &str, own_key: Option<&str>) -> String {
        let mut name = class_name(words);
        while self.defined.contains_key(&name) || (self.schemas.contains_key(&name) && own_key != Some(&name)) {
            name.push('_');
        }
        self.defined.insert(name.clone(), (String::new(), Definition::Alias(Type::Any)));
        name
    }
}

/// The word that distinguishes one variant of an enum: its tag, or its only field.
fn variant_name(schema: &Value) -> &str {
    let Some(fields) = schema["properties"].as_object() else { return "" };
    let tag = fields.values().find_map(|field| field["const"].as_str());
    tag.or(fields.keys().next().filter(|_| fields.len() == 1).map(String::as_str)).unwrap_or_default()
}

fn description(schema: &Value) -> String {
    Vec::from_iter(["title", "description"].iter().filter_map(|key| schema[key].as_str())).join("\n\n")
}

pub fn class_name(words: &str) -> String {
    let words = words.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = String::from_iter(words.flat_map(|word| [word[..1].to_uppercase(), word[1..].to_owned()]));
    if identifier::is_free(&name) { name } else { format!("The{name}") }
}

/// A docstring on lines of its own, or nothing if there is no text.
pub fn docstring(text: &str, indent: &str) -> String {
    let mut escaped = String::new();
    for character in text.trim().chars() {
        match character {
            '\\' | '"' => escaped.extend(['\\', character]),
            '\n' => escaped += &format!("\n{indent}"),
            _ if character.is_control() => escaped.push(' '),
            _ => escaped.push(character),
        }
    }
    if escaped.is_empty() { escaped } else { format!("{indent}\"\"\"{escaped}\"\"\"\n") }
}

/// A `TypedDict`, for a stub that has imported `typing` as `_t` and `typing_extensions` as `_x`.
pub fn typed_dict(name: &str, doc: &str, fields: &[Field], prefixes: Prefixes) -> String {
    let spell = |field: &Field| match field.is_required {
        true => field.ty.spell(prefixes),
        false => format!("_x.NotRequired[{}]", field.ty.spell(prefixes)),
    };
    // Only the call syntax allows a key that is not an identifier, and only the class syntax can document its keys.
    let is_plain = |field: &Field| {
        identifier::is_valid(&field.name) && !identifier::is_python_keyword(&field.name) && !field.name.starts_with('_')
    };
    if !fields.iter().all(is_plain) {
        let fields =
            Vec::from_iter(fields.iter().map(|field| format!("{}: {}", Value::from(&*field.name), spell(field))));
        return format!("{name} = _t.TypedDict(\"{name}\", {{{}}})\n{}", fields.join(", "), docstring(doc, ""));
    }
    let mut text = format!("class {name}(_t.TypedDict):\n{}", docstring(doc, "    "));
    for field in fields {
        let _ = write!(text, "    {}: {}\n{}", field.name, spell(field), docstring(&field.doc, "    "));
    }
    if fields.is_empty() { text + "    ...\n" } else { text }
}
