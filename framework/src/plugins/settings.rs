//! Turning the settings that a host gives a plugin into JSON.

use serde::Serialize;
use serde_json::Value;

use crate::plugins::base::finite;

/// The crate `toml` serialises a date or a time as a struct with this one field, which holds the text.
const TOML_DATETIME: &str = "$__toml_private_datetime";

pub(super) fn to_json(settings: impl Serialize) -> serde_json::Result<Value> {
    finite::check(&settings)?;
    let mut settings = serde_json::to_value(settings)?;
    unwrap_datetimes(&mut settings);
    Ok(settings)
}

fn unwrap_datetimes(value: &mut Value) {
    match value {
        Value::Object(fields) if fields.len() == 1 && fields.contains_key(TOML_DATETIME) => {
            *value = value[TOML_DATETIME].take();
        }
        Value::Object(fields) => fields.values_mut().for_each(unwrap_datetimes),
        Value::Array(items) => items.iter_mut().for_each(unwrap_datetimes),
        _ => {}
    }
}
