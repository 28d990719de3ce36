//! What a module's section says of one extension.

use crate::extension::options::Options;
use crate::extension::parameters::Parameter;
use crate::tree::Place;

/// The version of `docs/plugins/interface.md` that the guest speaks.
const INTERFACE: u32 = 1;

pub struct Declaration {
    pub export: String,
    /// One line of JSON.
    pub text: String,
    parameters: Vec<String>,
}

impl Declaration {
    pub fn new(place: &Place, options: &Options, asked: &[Parameter], line: usize) -> Self {
        let mut parameters = Vec::from_iter(asked.iter().map(|parameter| parameter.name.clone()));
        // The result of a call that has failed is made from its error.
        if parameters.iter().any(|name| name == "result") && parameters.iter().all(|name| name != "error") {
            parameters.push("error".to_owned());
        }
        let point = format!("{}/{}", place.key, place.phase.variant().to_string().to_lowercase());
        let export = format!("hookpoint:{point}/{}", place.name);
        let fields = [
            ("interface", INTERFACE.to_string()),
            ("point", quoted(&point)),
            ("export", quoted(&export)),
            ("name", quoted(&place.name)),
            ("parameters", list(parameters.iter().cloned())),
            ("order", place.order.to_string()),
            ("guard", options.guard.is_some().to_string()),
            ("optional", options.optional.is_some().to_string()),
            ("before", list(options.before.iter().map(syn::LitStr::value))),
            ("after", list(options.after.iter().map(syn::LitStr::value))),
            ("file", quoted(&place.file)),
            ("line", line.to_string()),
        ];
        let text = format!("{{{}}}\n", fields.map(|(name, value)| format!("\"{name}\":{value}")).join(","));
        Self { export, text, parameters }
    }

    /// The number by which the module refers to a parameter, or 0 if it does not have it.
    pub fn index_of(&self, name: &str) -> i32 {
        self.parameters.iter().position(|other| other == name).unwrap_or_default() as i32
    }
}

fn quoted(text: &str) -> String {
    let escaped =
        |c: char| if c < ' ' || c == '"' || c == '\\' { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    format!("\"{}\"", String::from_iter(text.chars().map(escaped)))
}

fn list(texts: impl Iterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(texts.map(|text| quoted(&text))).join(","))
}
