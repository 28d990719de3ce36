//! What holds for a plugin in Python and in Luau alike. Each test here runs once for each.

use crate::support::Folders;

macro_rules! in_both {
    ($($test:ident)*) => {
        mod python {
            $(#[test] fn $test() { super::$test(super::Language::Python) })*
        }

        #[cfg(feature = "luau")]
        mod luau {
            $(#[test] fn $test() { super::$test(super::Language::Luau) })*
        }
    };
}

mod former_names;
mod functions;
mod rules;

#[derive(Clone, Copy, PartialEq)]
enum Language {
    Python,
    #[cfg_attr(not(feature = "luau"), allow(dead_code))]
    Luau,
}

/// The same thing said in Python and in Luau.
type Both<'a> = [&'a str; 2];

const NO_OPTIONS: Both = ["", ""];
const GUARD: Both = ["guard=True", "guard = true"];

impl Language {
    fn pick(self, both: Both<'_>) -> &str {
        both[self as usize]
    }

    /// Writes a file, given its path without an ending.
    fn write(self, folders: &Folders, stem: &str, source: Both) {
        folders.write(&format!("{stem}.{}", self.pick(["py", "luau"])), self.pick(source));
    }

    /// Writes an extension whose body is on line 4. `parameters` are those of the Python one.
    fn extension(self, folders: &Folders, stem: &str, options: Both, parameters: &str, body: Both) {
        let (options, body) = (self.pick(options), self.pick(body));
        let python = format!(
            "import hookpoint; from hookpoint import *\n@extension({options})\ndef hook({parameters}):\n    {body}\n"
        );
        let luau = format!(
            "local host = hookpoint.host\nreturn hookpoint.extension({{ {options} }}, function(args)\n\n{body}\nend)"
        );
        self.write(folders, stem, [&python, &luau]);
    }

    fn appending(self, folders: &Folders, stem: &str, options: Both, label: &str) {
        let body = [&*format!("items.append({label:?})"), &format!("table.insert(args.items, {label:?})")];
        self.extension(folders, stem, options, "items", body);
    }
}
