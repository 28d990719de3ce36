//! A first file for a new plugin.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::PluginError;
use super::builder::Target;
use crate::{ExtensionInfo, Phase, Point, Tier};

/// Python's keywords that a Rust argument can be named.
const KEYWORDS: &str = "and as assert async await break class continue def del elif else except finally for from global if import in is \
                        lambda nonlocal not or pass raise return try while with yield";

pub(super) fn write(user_dir: &Path, plugin: &str, target: Target) -> Result<PathBuf, PluginError> {
    if !plugin.starts_with(char::is_alphabetic)
        || !plugin.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    {
        return Err(PluginError::new(format!(
            "`{plugin}` will not do as a name: begin with a letter, and use letters, digits, - and _"
        )));
    }
    let name = plugin.replace('-', "_");
    let is_replaced = |it: ExtensionInfo| it.tier() == Tier::Linked && it.phase() == target.phase && it.name() == name;
    // A file of that name would replace the linked extension, with one that does nothing.
    let name = if Point(target.site).extensions().any(is_replaced) { format!("my_{name}") } else { name };
    let folder =
        user_dir.join(format!("plugins/{plugin}/_functions/{}/{}", target.site.key().replace("::", "/"), target.phase));
    let path = folder.join(format!("_50_{name}.py"));
    let written =
        fs::create_dir_all(&folder).and_then(|()| File::create_new(&path)?.write_all(source(&name, target).as_bytes()));
    written.map_err(PluginError::at(&path))?;
    Ok(path)
}

fn source(name: &str, target: Target) -> String {
    let point = Point(target.site);
    let pythonic = |name: &str| {
        if KEYWORDS.split_whitespace().any(|keyword| keyword == name) { format!("{name}_") } else { name.to_owned() }
    };
    let parameters = Vec::from_iter(target.parameters().filter(|name| *name != "this").map(pythonic)).join(", ");
    let about = String::from_iter(
        format!("{}\n\n{}", point.signature(), point.doc())
            .lines()
            .map(|line| format!("# {line}").trim_end().to_owned() + "\n"),
    );
    let (changing, returning) = match target.phase {
        Phase::Start => ("Change a list or dict in place, or return hookpoint.Set(name=value).", "skip the body"),
        Phase::End | Phase::Around => ("One of result and error is None.", "replace the result"),
    };
    let failing = if point.can_fail() { "    # Raise hookpoint.Fail(message) to fail the call.\n" } else { "" };
    format!(
        "{about}\nimport hookpoint\n\n\n@hookpoint.extension\ndef {}({parameters}):\n    \
         # {changing}\n    \
         # Return hookpoint.Return(value) to {returning}.\n{failing}    pass\n",
        if name == "hookpoint" { "extend".to_owned() } else { pythonic(name) },
    )
}
