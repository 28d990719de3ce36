//! What holds for a plugin in Python, in Luau and in WebAssembly alike. Each test here runs once for each.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::support::Folders;

/// The tests after `in_scripts` are about source files, or code that runs while loading, which a module does not have.
macro_rules! in_each {
    ($($test:ident)* ; in_scripts: $($of_scripts:ident)*) => {
        in_each!(@ python Python $($test)* $($of_scripts)*);
        #[cfg(feature = "luau")]
        in_each!(@ luau Luau $($test)* $($of_scripts)*);
        #[cfg(feature = "wasm")]
        in_each!(@ wasm Wasm $($test)*);
    };
    (@ $module:ident $language:ident $($test:ident)*) => {
        mod $module {
            $(#[test] fn $test() { super::$test(super::Language::$language) })*
        }
    };
}

mod former_names;
mod functions;
mod rules;

#[derive(Clone, Copy, PartialEq)]
#[allow(dead_code, reason = "a feature may be off")]
enum Language {
    Python,
    Luau,
    Wasm,
}

/// The same thing said in Python, in Luau and in the [text format](crate::wat).
type Each<'a> = [&'a str; 3];

const NO_OPTIONS: Each = ["", "", ""];
const GUARD: Each = ["guard=True", "guard = true", r#""guard": true"#];

impl Language {
    fn pick<const N: usize>(self, each: [&str; N]) -> &str {
        each[self as usize]
    }

    fn ending(self) -> &'static str {
        self.pick(["py", "luau", "wat"])
    }

    /// Writes a script, given its path without an ending.
    fn write(self, folders: &Folders, stem: &str, source: [&str; 2]) {
        folders.write(&format!("{stem}.{}", self.ending()), self.pick(source));
    }

    /// Makes the extension at `stem` fail to load.
    fn damage(self, folders: &Folders, stem: &str) {
        match stem.split_once("_functions") {
            Some((plugin, _)) if self == Self::Wasm => folders.write(&format!("{plugin}extensions.wasm"), "("),
            _ => self.write(folders, stem, ["(", "("]),
        }
    }

    /// Writes an extension whose body is on line 4. Luau needs no `parameters`.
    fn extension<const N: usize>(
        self,
        folders: &Folders,
        stem: &str,
        options: Each,
        parameters: &str,
        body: [&str; N],
    ) {
        let (options, body) = (self.pick(options), self.pick(body));
        if self == Self::Wasm {
            return add_to_module(folders, stem, options, parameters, body);
        }
        let python = format!(
            "import hookpoint; from hookpoint import *\n@extension({options})\ndef hook({parameters}):\n    {body}\n"
        );
        let luau = format!(
            "local host = hookpoint.host\nreturn hookpoint.extension({{ {options} }}, function(args)\n\n{body}\nend)"
        );
        self.write(folders, stem, [&python, &luau]);
    }

    fn appending(self, folders: &Folders, stem: &str, options: Each, label: &str) {
        let [python, luau] = [format!("items.append({label:?})"), format!("table.insert(args.items, {label:?})")];
        self.extension(folders, stem, options, "items", [&python, &luau, &format!("(call $append «{label:?}»)")]);
    }
}

/// Builds the plugin's module again, with the extension that a tree would have at `stem`.
fn add_to_module(folders: &Folders, stem: &str, options: &str, parameters: &str, body: &str) {
    let (plugin, path) = stem.split_once("/_functions/").unwrap();
    let (folder, file) = path.rsplit_once("/_").unwrap();
    let ((key, phase), (order, name)) = (folder.rsplit_once('/').unwrap(), file.split_once('_').unwrap());
    let parameters = parameters.split(", ").filter(|name| !name.is_empty()).map(|name| name.trim_end_matches('_'));
    let mut declaration: Value = serde_json::from_str(&format!("{{{options}}}")).unwrap();
    let place = json!({
        "point": format!("{}/{phase}", key.replace('/', "::")),
        "name": name,
        "order": order.parse::<u32>().unwrap(),
        "parameters": Vec::from_iter(parameters),
        "file": format!("_functions/{path}.wat"),
        "line": 2,
    });
    declaration.as_object_mut().unwrap().extend(place.as_object().unwrap().clone());

    let sources = format!("{plugin}/.sources.json");
    let earlier = fs::read(folders.path(&sources)).map(|bytes| serde_json::from_slice(&bytes).unwrap());
    let mut all: BTreeMap<String, (Value, String)> = earlier.unwrap_or_default();
    all.insert(path.to_owned(), (declaration, body.to_owned()));
    folders.write(&sources, &json!(all).to_string());
    let module = crate::wat::module(&Vec::from_iter(all.into_values()));
    folders.write_bytes(&format!("{plugin}/extensions.wasm"), &module);
}
