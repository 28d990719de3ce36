//! A first file for a new plugin.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use super::python_types::Prefixes;
use super::shapes::Shapes;
use crate::plugins::host::Host;
use crate::plugins::runtime::Language;
use crate::plugins::target::Target;
use crate::plugins::{PluginError, identifier};
use crate::{ExtensionInfo, Phase, Point, Tier};

pub fn scaffold(host: &Host, plugin: &str, point: &str, language: Language) -> Result<PathBuf, PluginError> {
    let target = check(host, plugin, language).and_then(|()| find(host, point)).map_err(PluginError::new)?;
    let name = plugin.replace('-', "_");
    let is_replaced = |it: ExtensionInfo| it.tier() == Tier::Linked && it.phase() == target.phase && it.name() == name;
    // A file with a linked extension's name would replace that extension with one that does nothing.
    let name = if Point(target.site).extensions().any(is_replaced) { format!("my_{name}") } else { name };
    let (ending, source) = match language {
        Language::Luau => ("luau", luau(target)),
        _ => ("py", python(host, &name, target)),
    };
    let folder = host.user_dir.join(format!("plugins/{plugin}/_functions/{}", target.to_string().replace("::", "/")));
    // Two files of one name would be a fault, whatever their languages.
    let paths = ["py", "luau", ending].map(|ending| folder.join(format!("_50_{name}.{ending}")));
    let path = paths.iter().find(|path| path.exists()).unwrap_or(&paths[2]);
    let written = fs::create_dir_all(&folder).and_then(|()| File::create_new(path)?.write_all(source.as_bytes()));
    written.map_err(PluginError::at(path))?;
    Ok(path.clone())
}

fn check(host: &Host, plugin: &str, language: Language) -> Result<(), String> {
    let is_plain = plugin.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if !plugin.starts_with(char::is_alphabetic) || !is_plain {
        Err(format!("`{plugin}` will not do as a name: begin with a letter, and use letters, digits, - and _"))
    } else if language == Language::Luau && !cfg!(feature = "luau") {
        Err("this program was built without Luau".to_owned())
    } else if language != Language::Luau && host.options.is_sandboxed_only {
        Err("this program runs only sandboxed plugins, so write it in Luau, with `--luau`".to_owned())
    } else {
        Ok(())
    }
}

/// Like [`Host::target`], but a key may lack its phase and its first parts.
fn find(host: &Host, written: &str) -> Result<Target, String> {
    let (key, phase) = host.key_and_phase(written).unwrap_or((written, Phase::Start));
    let tail = format!("::{key}");
    let mut longer = host.points().map(|point| point.key()).filter(|whole| whole.ends_with(&tail));
    match (host.target_at(key, phase), longer.next(), longer.next()) {
        (Ok(target), ..) => Ok(target),
        (_, Some(whole), None) => host.target_at(whole, phase),
        (_, Some(one), Some(other)) => Err(format!("`{key}` could be `{one}` or `{other}`")),
        (Err(cause), ..) if key.contains("::") && !key.contains('/') => Err(cause),
        _ => host.target(written),
    }
}

/// The point's signature and documentation, as comments.
fn about(point: Point, comment: &str) -> String {
    let text = format!("{}\n\n{}", point.signature(), point.doc()).replace('\r', " ");
    text.trim().lines().map(|line| format!("{comment} {line}").trim_end().to_owned() + "\n").collect()
}

fn python(host: &Host, name: &str, target: Target) -> String {
    let (point, shapes) = (Point(target.site), Shapes::of(host));
    let spell =
        |name| shapes.parameter(point.key(), name, point.can_fail()).spell(Prefixes(["", "typing.", "shapes."]));
    let parameters = Vec::from_iter(target.parameters().filter(|name| *name != "this").map(|name| (name, spell(name))));
    let import = |module: &str, line| if parameters.iter().any(|(_, ty)| ty.contains(module)) { line } else { "" };
    let (typing, shapes) =
        (import("typing.", "import typing\n\n"), import("shapes.", "from hookpoint import shapes\n"));
    let parameters =
        String::from_iter(parameters.iter().map(|(name, ty)| format!("\n    {}: {ty},", identifier::in_python(name))));
    let parameters = if parameters.is_empty() { parameters } else { parameters + "\n" };
    let (changing, returning) = match target.phase {
        Phase::Start => ("Change a list or dict in place, or return hookpoint.Set(name=value).", "skip the body"),
        Phase::End | Phase::Around => ("One of result and error is None.", "replace the result"),
    };
    let failing = if point.can_fail() { "    # Raise hookpoint.Fail(message) to fail the call.\n" } else { "" };
    let is_imported = matches!(name, "hookpoint" | "typing" | "shapes" | "annotations");
    format!(
        "{}\nfrom __future__ import annotations\n\n{typing}import hookpoint\n{shapes}\n\n\
         @hookpoint.extension\ndef {}({parameters}) -> hookpoint.Set | hookpoint.Return | None:\n    \
         # {changing}\n    \
         # Return hookpoint.Return(value) to {returning}.\n{failing}    return None\n",
        about(point, "#"),
        if is_imported { "extend".to_owned() } else { identifier::in_python(name) },
    )
}

fn luau(target: Target) -> String {
    let point = Point(target.site);
    let field = |name: &str| match identifier::is_luau_keyword(name) {
        true => format!("args[\"{name}\"]"),
        false => format!("args.{name}"),
    };
    let fields = Vec::from_iter(target.parameters().map(field)).join(", ");
    let reading = if fields.is_empty() { String::new() } else { format!("\t-- Read {fields}.\n") };
    let (changing, returning) = match target.phase {
        Phase::Start => ("Assign to a field of args, or change a table in it, to change an argument.", "skip the body"),
        Phase::End | Phase::Around => ("One of result and error is nil.", "replace the result"),
    };
    let failing = if point.can_fail() { "\t-- Call hookpoint.fail(message) to fail the call.\n" } else { "" };
    format!(
        "{}\nreturn hookpoint.extension(function(args)\n{reading}\t-- {changing}\n\t\
         -- Return hookpoint.answer(value) to {returning}.\n{failing}end)\n",
        about(point, "--"),
    )
}
