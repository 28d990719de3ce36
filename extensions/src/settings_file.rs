//! Changing `settings.toml`, and leaving the rest of it as the user wrote it.

use std::path::Path;

use hookpoint_agent::files::{read_text, replace_file};
use hookpoint_agent::{Error, Settings};
use serde_json::{Value, json};
use toml_edit::DocumentMut;

/// Writes the values that `settings` has for `keys` to the file.
pub fn save(user_dir: &Path, settings: &Settings, keys: &[&str]) -> Result<(), Error> {
    let path = user_dir.join("settings.toml");
    let cannot = |cause: String| Error::Config(format!("cannot change {}: {cause}", path.display()));
    let text = read_text(&path)?.unwrap_or_else(|| "version = 1\n".to_owned());
    let mut document = text.parse::<DocumentMut>().map_err(|error| cannot(error.message().to_owned()))?;

    for key in keys {
        let spelt = document.iter().map(|(spelt, _)| spelt).find(|spelt| spelt.eq_ignore_ascii_case(key));
        let spelt = spelt.unwrap_or(key).to_owned();
        let mut value: toml_edit::Value = match &json!(settings)[key] {
            Value::Null => {
                document.remove(&spelt);
                continue;
            }
            Value::String(text) => text.into(),
            other => other.to_string().parse().map_err(|error: toml_edit::TomlError| cannot(error.message().into()))?,
        };
        // Keep the old value's decor, which holds any comment at the end of the line.
        if let Some(old) = document.get(&spelt).and_then(toml_edit::Item::as_value) {
            *value.decor_mut() = old.decor().clone();
        }
        document[&spelt] = value.into();
    }
    replace_file(&path, document.to_string()).map_err(|error| cannot(error.to_string()))
}

/// Takes `rule` out of the list `permissions.KIND`, if the file has it there.
pub fn remove_rule(user_dir: &Path, kind: &str, rule: &str) -> Result<(), Error> {
    let path = user_dir.join("settings.toml");
    let cannot = |cause: String| Error::Config(format!("cannot change {}: {cause}", path.display()));
    let text = read_text(&path)?.unwrap_or_default();
    let mut document = text.parse::<DocumentMut>().map_err(|error| cannot(error.message().to_owned()))?;
    let tables = document.iter_mut().filter(|(key, _)| key.eq_ignore_ascii_case("permissions"));
    for table in tables.filter_map(|(_, table)| table.as_table_like_mut()) {
        let lists = table
            .iter_mut()
            .filter(|(key, _)| key.eq_ignore_ascii_case(kind))
            .filter_map(|(_, list)| list.as_array_mut());
        lists.for_each(|list| list.retain(|listed| listed.as_str() != Some(rule)));
    }
    let changed = document.to_string();
    if changed == text { Ok(()) } else { replace_file(&path, changed).map_err(|error| cannot(error.to_string())) }
}
