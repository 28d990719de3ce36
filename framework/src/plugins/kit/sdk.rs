//! The SDK: the packages that a Python plugin imports, with stubs for this host's points, shapes and functions.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::python_types::{Definition, Field, Prefixes, Type, class_name, docstring, typed_dict};
use super::shapes::Shapes;
use crate::plugins::base::{Phase, Point};
use crate::plugins::host::Host;
use crate::plugins::runtime::PYTHON_PACKAGE;
use crate::plugins::target::Target;
use crate::plugins::trust::is_absent;
use crate::plugins::{PluginError, identifier};

/// The first line of each file, by which a later run knows that it may replace the file.
const MARK: &str = "# Written by a Hookpoint host as part of its SDK. Writing the SDK again replaces this file.\n";
/// Imports have private names, so that no field or function can hide them.
const IMPORTS: &str = "import builtins as _b\nimport typing as _t\n\nimport typing_extensions as _x\n";
const IMPORT_SHAPES: &str = "\nfrom hookpoint import shapes as _s\n";
const OUTSIDE_SHAPES: Prefixes = Prefixes(["_b.", "_t.", "_s."]);

pub fn write_sdk(host: &Host, folder: &Path) -> Result<(), PluginError> {
    let shapes = Shapes::of(host);
    let mut files = Vec::from_iter(PYTHON_PACKAGE.map(|(path, source)| (path.to_owned(), source.to_owned())));
    let stubs =
        [("host", functions(host, &shapes)), ("points", points(host, &shapes)), ("shapes", definitions(&shapes))];
    files.extend(stubs.map(|(name, stub)| (format!("hookpoint/{name}.pyi"), stub)));
    for (name, source) in &host.options.python_modules {
        files.extend([(format!("{name}/__init__.py"), source.clone()), (format!("{name}/py.typed"), String::new())]);
    }

    let files = Vec::from_iter(files.into_iter().map(|(path, text)| (folder.join(path), text)));
    let is_ours =
        |path: &Path| fs::read(path).is_ok_and(|bytes| bytes.is_empty() || bytes.starts_with(MARK.as_bytes()));
    if let Some((path, _)) = files.iter().find(|(path, _)| !is_absent(path) && !is_ours(path)) {
        return Err(PluginError::new(format!("{}: it is no file of an SDK, so nothing was written", path.display())));
    }
    files.iter().try_for_each(|(path, text)| {
        let text = if text.is_empty() { String::new() } else { MARK.to_owned() + text.trim_start_matches('\u{feff}') };
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(path, text))
            .map_err(PluginError::at(path))
    })
}

fn functions(host: &Host, shapes: &Shapes) -> String {
    let mut stub =
        format!("\"\"\"The host's functions. Each raises `HostError` if it fails.\"\"\"\n\n{IMPORTS}{IMPORT_SHAPES}");
    for (name, function) in &host.options.functions.0 {
        let (argument, result) = (shapes.type_of(name, "argument"), shapes.type_of(name, "result"));
        let is_optional = matches!(&argument, Type::Union(options) if options.contains(&Type::None));
        let default = if is_optional || matches!(argument, Type::Any | Type::None) { " = None" } else { "" };
        let [argument, result] = [argument, result].map(|ty| ty.spell(OUTSIDE_SHAPES));
        let doc = docstring(&function.doc, "    ");
        stub += &format!("\ndef {name}(value: {argument}{default}, /) -> {result}:\n{doc}    ...\n");
    }
    stub
}

fn points(host: &Host, shapes: &Shapes) -> String {
    let doc = "The host's points. Each is a dict of all that an extension there can ask for.";
    let (mut stub, mut taken) = (format!("{}\n{IMPORTS}{IMPORT_SHAPES}", docstring(doc, "")), BTreeSet::new());
    for point in host.points() {
        let key = point.key();
        let mut name = class_name(key.split_once("::").map_or(key, |(_, rest)| rest));
        while !taken.insert(name.clone()) {
            name.push('_');
        }
        let [start, end] =
            [Phase::Start, Phase::End].map(|phase| Vec::from_iter(Target::of(point, phase).parameters()));
        let field = |name: &&'static str| Field {
            name: identifier::in_python(name),
            ty: shapes.parameter(key, name, point.can_fail()),
            is_required: start.contains(name) && end.contains(name),
            doc: String::new(),
        };
        let names = start.iter().chain(end.iter().filter(|name| !start.contains(name))).chain(&["call"]);
        stub +=
            &format!("\n{}", typed_dict(&name, &about(host, point), &Vec::from_iter(names.map(field)), OUTSIDE_SHAPES));
    }
    stub
}

fn about(host: &Host, point: Point) -> String {
    let also_called = |(name, phase)| format!("\nIts {phase} is also called `{name}`.");
    let short_names = String::from_iter(host.short_names_of(point).map(also_called));
    let failing = if point.can_fail() { "can" } else { "cannot" };
    let text =
        format!("{}\n\n`{}`: `{}`\nIt {failing} fail.{short_names}", point.doc(), point.key(), point.signature());
    text.trim().to_owned()
}

fn definitions(shapes: &Shapes) -> String {
    const WITHIN_SHAPES: Prefixes = Prefixes(["_b.", "_t.", ""]);
    let mut stub =
        format!("\"\"\"The types of the values that the host's points and functions have.\"\"\"\n\n{IMPORTS}");
    for (name, (doc, definition)) in &shapes.types.defined {
        stub += &match definition {
            Definition::Record(fields) => format!("\n{}", typed_dict(name, doc, fields, WITHIN_SHAPES)),
            Definition::Alias(ty) => {
                format!("\n{name}: _x.TypeAlias = {}\n{}", ty.spell(WITHIN_SHAPES), docstring(doc, ""))
            }
        };
    }
    stub
}
