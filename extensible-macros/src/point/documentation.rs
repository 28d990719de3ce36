//! What a point says of itself to people: the types that extensions see, and a section in the function's rustdoc.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Expr, Meta, Type, parse_quote};

use super::signature_text::{self, spaced};
use crate::model::seen::Seen;
use crate::model::types::Lifetimes;
use crate::model::view::Source;
use crate::model::{Place, Point};
use crate::names;

/// The framework's `Meta::types`.
pub fn types(point: &Point) -> String {
    let places = point.places().map(|(_, place)| type_at(point, place));
    let lines = [signature_text::of(&point.function.sig)].into_iter().chain(places).chain([result_type(point)]);
    Vec::from_iter(lines.map(|line| line.replace('\n', " "))).join("\n")
}

fn text_of(point: &Point, ty: &Type) -> String {
    let wrapper = format!("{}::Same", spaced(point.private.clone()));
    spaced(point.outside.spell(ty, Lifetimes::Elided).unwrap_or_default()).replace(&wrapper, "")
}

fn type_at(point: &Point, place: Place) -> String {
    match place {
        Place::Argument(argument) if !argument.is_visible => String::new(),
        // The type may be renamed along with the key.
        Place::Argument(argument) if argument.is_receiver() => spaced(argument.pointee().to_token_stream()),
        Place::Argument(argument) => text_of(point, argument.pointee()),
        Place::View(view) => match (view.ty(), &view.source) {
            (Some(ty), _) => text_of(point, ty),
            (None, Source::Printed { display: false, .. }) => "dyn Debug".to_owned(),
            (None, Source::Printed { debug: false, .. }) => "dyn Display".to_owned(),
            (None, _) => "dyn Debug + Display".to_owned(),
        },
    }
}

fn result_type(point: &Point) -> String {
    let private = &point.private;
    match &point.seen {
        Seen::Whole => text_of(point, &point.result),
        Seen::ErrorOnly(ty) => text_of(point, ty).replace(&spaced(quote!(#private::StandIn<'__success>)), "_"),
        Seen::Nothing => String::new(),
    }
}

/// The values of the function's own `doc` attributes.
pub fn own_docs<'p>(point: &'p Point) -> impl Iterator<Item = &'p Expr> {
    point.function.attrs.iter().chain(&point.function.inner_attrs).filter_map(doc_of)
}

fn doc_of(attr: &Attribute) -> Option<&Expr> {
    match &attr.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => Some(&doc.value),
        _ => None,
    }
}

/// The function's outer and inner attributes, with the section after its own documentation.
pub fn attributes(point: &Point) -> (Vec<Attribute>, Vec<Attribute>) {
    let (mut outer, mut inner) = (point.function.attrs.clone(), point.function.inner_attrs.clone());
    // A function with no text of its own gets none, so that `missing_docs` still fires. After a code block that is
    // left open, the section would be taken for code.
    let fences: usize = own_docs(point).map(|doc| doc.to_token_stream().to_string().matches("```").count()).sum();
    if own_docs(point).next().is_some() && fences.is_multiple_of(2) {
        let section = section(point);
        match inner.iter().any(|attr| doc_of(attr).is_some()) {
            true => inner.push(parse_quote!(#![doc = #section])),
            false => outer.push(parse_quote!(#[doc = #section])),
        }
    }
    (outer, inner)
}

/// Each line begins with a space, as those of a doc comment do.
fn section(point: &Point) -> TokenStream {
    let (module, qualified) = key(point);
    let formerly = |names: Vec<String>| match names.is_empty() {
        true => String::new(),
        false => format!(" (formerly `{}`)", names.join("`, `")),
    };
    let mut asked = Vec::from_iter(point.places().filter(|(_, place)| place.is_visible()).map(|(index, place)| {
        let former = point.former_names.iter().filter(|(its, _)| *its == index).map(|(_, name)| name.clone());
        format!("`{}`{}", place.name(), formerly(former.collect()))
    }));
    asked.extend(point.shows_result().then(|| "`result` at end".to_owned()));
    let asked = if asked.is_empty() { "`call`".to_owned() } else { format!("{} and `call`", asked.join(", ")) };
    let rest = format!(
        "{qualified}`{}.\n Extensions can ask for {asked}.\n {}",
        formerly(point.former_keys()),
        failing(point)
    );
    quote!(::core::concat!("\n # Extension point\n\n Its key is `", #module, #rest))
}

/// An expression for the module's part of the key, and the rest of it.
pub fn key(point: &Point) -> (TokenStream, String) {
    let module = point.options.module.as_ref().map_or_else(|| quote!(::core::module_path!()), |module| quote!(#module));
    let name = &point.name;
    (module, point.owner.map_or_else(|| format!("::{name}"), |owner| format!("::{}::{name}", owner.name)))
}

/// Whether the point can fail depends on traits, which a macro cannot see. It knows only the usual types.
fn failing(point: &Point) -> &'static str {
    const NO_RESULTS: &str =
        "bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize Arc Box Option PathBuf Rc String Vec";
    let text = spaced(point.result.to_token_stream()).replace("std::", "").replace("error::", "");
    let is_known_result = ["io::Result<", "anyhow::Result<"].iter().any(|start| text.starts_with(start))
        || (text.starts_with("Result<")
            && [
                ", String>",
                ", io::Error>",
                ", anyhow::Error>",
                ", Box<dyn Error>>",
                ", Box<dyn Error + Send + Sync>>",
            ]
            .iter()
            .any(|end| text.ends_with(end)));
    let may_be_result = match names::peel(&point.result) {
        Type::Path(ty) => {
            ty.path.segments.last().is_some_and(|last| !NO_RESULTS.split(' ').any(|name| last.ident == name))
        }
        other => matches!(other, Type::Macro(_)),
    };
    match () {
        () if matches!(point.seen, Seen::Nothing) || !may_be_result => {
            "It cannot fail, so plugins cannot refuse a call."
        }
        () if point.options.fail.is_some() || is_known_result => "It can fail, so plugins can refuse a call.",
        () => "Plugins can refuse a call only if it returns a `Result` whose error converts from `ExtensionError`.",
    }
}
