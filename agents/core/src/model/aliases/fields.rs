//! Reads the fields of an entry, with error messages that name the field.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Map, Value};

use crate::config::variables;
use crate::types::slip_for;

const LARGEST_NUMBER: f64 = 1e9;

/// An object whose field names may be in any letter case. A field that is null counts as missing.
pub(super) struct Fields<'a> {
    by_name: HashMap<String, &'a Value>,
    path: &'static str,
}

impl<'a> Fields<'a> {
    /// Unknown fields may be other programs', and are ignored. One that looks like a typo of a `known` field is an
    /// error.
    pub fn new(fields: &'a Map<String, Value>, path: &'static str, known: &[&str]) -> Result<Self, String> {
        let mut this = Self { by_name: HashMap::new(), path };
        for (field, value) in fields {
            let name = field.trim().to_lowercase();
            if let Some(meant) = slip_for(&name, known) {
                return Err(this.fault(field, &format!("there is no such field; the nearest is `{meant}`")));
            }
            if this.by_name.insert(name, value).is_some() {
                return Err(this.fault(field, "it is given twice"));
            }
        }
        Ok(this)
    }

    pub fn fault(&self, field: &str, cause: &str) -> String {
        format!("`{}{field}`: {cause}", self.path)
    }

    pub fn get(&self, field: &str) -> Option<&'a Value> {
        self.by_name.get(&field.trim().to_lowercase()).copied().filter(|value| !value.is_null())
    }

    fn read<T>(&self, field: &str, wanted: &str, read: impl Fn(&'a Value) -> Option<T>) -> Result<Option<T>, String> {
        let fault = || self.fault(field, &format!("it must be {wanted}"));
        self.get(field).map(|value| read(value).ok_or_else(fault)).transpose()
    }

    pub fn object(&self, field: &str) -> Result<Option<&'a Map<String, Value>>, String> {
        self.read(field, "an object", Value::as_object)
    }

    pub fn names(&self, field: &str) -> Result<Option<Vec<String>>, String> {
        let name = |name: &Value| Some(name.as_str()?.trim().to_owned());
        self.read(field, "a list of names", |list| list.as_array()?.iter().map(name).collect())
    }

    pub fn flag(&self, field: &str) -> Result<Option<bool>, String> {
        self.read(field, "true or false", Value::as_bool)
    }

    pub fn count(&self, field: &str) -> Result<Option<u64>, String> {
        let whole = |value| number(value).filter(|number| number.fract() == 0.0).map(|number| number as u64);
        self.read(field, "a whole number from 1 to a billion", whole)
    }

    pub fn seconds(&self, field: &str) -> Result<Option<Duration>, String> {
        self.read(field, "a number of seconds above 0", |value| number(value).map(Duration::from_secs_f64))
    }

    /// Reads a text field, and expands the variables in it. Blank text counts as missing.
    pub fn text(&self, field: &str) -> Result<Option<String>, String> {
        let Some(text) = self.read(field, "text", Value::as_str)? else { return Ok(None) };
        let text = variables::expand(text.trim(), variables::read).map_err(|cause| self.fault(field, &cause))?;
        Ok(Some(text).filter(|text| !text.is_empty()))
    }

    pub fn required(&self, field: &str) -> Result<String, String> {
        self.text(field)?.ok_or_else(|| self.fault(field, "it is missing"))
    }
}

fn number(value: &Value) -> Option<f64> {
    // Refuse text such as "128.000", in which the dot may well be a thousands separator.
    let in_text = || value.as_str().filter(|text| !text.trim().ends_with(".000"))?.trim().parse().ok();
    value.as_f64().or_else(in_text).filter(|&number| number > 0.0 && number <= LARGEST_NUMBER)
}
