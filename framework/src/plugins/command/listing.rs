//! The output of `list`.

use serde_json::{Value, json};

use crate::plugins::report::unambiguous;
use crate::plugins::{Origin, PluginInfo, Plugins};

pub(super) fn as_json(plugins: &[PluginInfo]) -> String {
    let origin = |it: &Origin| json!({ "source": it.source(), "rev": it.rev(), "path": it.path(), "commit": it.commit(), "digest": it.digest() });
    let row = |plugin: &PluginInfo| {
        json!({
            "name": plugin.name(),
            "tier": plugin.tier().to_string(),
            "status": plugin.status().to_string(),
            "digest": plugin.digest(),
            "description": plugin.description(),
            "version": plugin.version(),
            "origin": plugin.origin().map(origin),
            "faults": plugin.faults(),
            "warnings": plugin.warnings(),
        })
    };
    escaped(&plugins.iter().map(row).collect())
}

/// JSON text with no control characters. `serde_json` leaves those from U+007F on unescaped.
pub(super) fn escaped(value: &Value) -> String {
    let escaped = |c: char| if c.is_control() { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    value.to_string().chars().map(escaped).collect()
}

pub(super) fn as_table(plugins: &Plugins) -> String {
    let listed = plugins.list();
    if listed.is_empty() {
        return format!("No plugins. Begin one with {}.", plugins.host.command("new NAME POINT"));
    }
    let names = Vec::from_iter(listed.iter().map(|plugin| unambiguous(plugin.name())));
    let width = names.iter().map(|name| name.chars().count()).fold(4, usize::max);
    let mut lines = vec![format!("{:width$}  TIER     STATUS     DIGEST", "NAME")];
    lines.extend(names.iter().zip(&listed).map(|(name, plugin)| {
        format!(
            "{name:width$}  {:7}  {:9}  {}",
            plugin.tier().to_string(),
            plugin.status(),
            plugin.digest().unwrap_or("-")
        )
    }));
    let notes = listed.iter().flat_map(|plugin| plugin.faults().iter().chain(plugin.warnings())).cloned();
    for paragraph in [Vec::from_iter(listed.iter().filter_map(details)), notes.collect()] {
        lines.extend(paragraph.first().map(|_| String::new()));
        lines.extend(paragraph.iter().map(|line| unambiguous(line)));
    }
    lines.join("\n")
}

/// A line with the plugin's version, description and origin, if it has any of them.
fn details(plugin: &PluginInfo) -> Option<String> {
    let origin = plugin.origin().map(|origin| match plugin.digest() {
        Some(digest) if digest != origin.digest() => format!("from {origin}, and changed since"),
        _ => format!("from {origin}"),
    });
    let parts = Vec::from_iter(plugin.about.lines().into_iter().chain(origin));
    (!parts.is_empty()).then(|| format!("`{}`: {}", plugin.name(), parts.join("; ")))
}
