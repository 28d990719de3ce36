//! The names that a point and its arguments used to have, from the options `was` and `arg`.

use proc_macro2::Ident;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Error, LitStr, Result, Token};

use super::{Place, Point};
use crate::{names, options};

/// The framework has one bit of 64 for each name, and needs some for `result`, `error` and `call`.
const MOST_FORMER_NAMES: usize = 24;

/// Parses what follows `was`.
pub fn former_key(input: ParseStream, earlier: &[LitStr]) -> Result<LitStr> {
    let key: LitStr = options::value(input)?;
    let text = key.value();
    if !text.contains("::") || !text.split("::").all(names::is_identifier) {
        let advice = "write the whole former key, from the name of its crate, such as \"shop::Cart::put\"";
        return Err(Error::new(key.span(), advice));
    }
    if earlier.iter().any(|other| other.value() == text) {
        return Err(Error::new(key.span(), "this key is given twice; remove one"));
    }
    Ok(key)
}

/// `(item, was = "name")`
pub struct Renamed {
    name: Ident,
    former: Vec<LitStr>,
}

impl Parse for Renamed {
    fn parse(input: ParseStream) -> Result<Self> {
        let advise = |span| Error::new(span, "write the new name and then the former one: `arg(item, was = \"name\")`");
        let (list, name) = (|| {
            let list;
            syn::parenthesized!(list in input);
            let name = Ident::parse_any(&list)?;
            list.parse::<Token![,]>()?;
            Ok((list, name))
        })()
        .map_err(|error: Error| advise(error.span()))?;
        let mut former = Vec::new();
        options::parse(&list, &["was"], |_, input| options::value(input).map(|name| former.push(name)))?;
        if former.is_empty() { Err(advise(name.span())) } else { Ok(Self { name, former }) }
    }
}

/// Checks the option `arg`, and returns each former name after the index of its argument or view.
pub fn former_names(point: &Point) -> Result<Vec<(usize, String)>> {
    let mut all: Vec<(usize, String)> = Vec::new();
    for Renamed { name: written, former } in &point.options.renamed {
        let name = names::parameter(written);
        let index = match point.places().find(|(_, place)| place.name() == name) {
            Some((index, place)) if place.is_visible() => index,
            Some(_) => {
                let advice = format!("extensions cannot see `{name}`, so it needs no former name; remove this `arg`");
                return Err(Error::new(written.span(), advice));
            }
            None => {
                let advice =
                    format!("there is no argument `{name}`; write the new name first, and the former in `was`");
                return Err(Error::new(written.span(), advice));
            }
        };
        for literal in former {
            let former = literal.value().trim_start_matches('_').to_owned();
            let is_taken = ["result", "error", "call"].contains(&former.as_str())
                || point.places().any(|(_, place)| place.name() == former)
                || all.iter().any(|(_, other)| *other == former);
            let fault = match () {
                () if !names::is_identifier(&former) => {
                    "write the former name as an identifier, without `r#`".to_owned()
                }
                () if is_taken => format!("`{former}` already means something to extensions here; remove this `was`"),
                () if all.len() == MOST_FORMER_NAMES => {
                    format!("a point can keep {MOST_FORMER_NAMES} former names at most; remove the oldest")
                }
                () => {
                    all.push((index, former));
                    continue;
                }
            };
            return Err(Error::new(literal.span(), fault));
        }
    }
    Ok(all)
}

impl<'p> Place<'p> {
    pub fn name(self) -> &'p str {
        match self {
            Self::Argument(argument) => &argument.name,
            Self::View(view) => &view.name,
        }
    }

    pub fn is_visible(self) -> bool {
        !matches!(self, Self::Argument(argument) if !argument.is_visible)
    }
}

impl Point<'_> {
    pub fn former_keys(&self) -> Vec<String> {
        let mut keys = Vec::from_iter(self.options.was.iter().map(LitStr::value));
        for key in self.options.block_was.iter().map(|block| format!("{}::{}", block.value(), self.name)) {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
        keys
    }

    /// The last parts of the former keys that seem to differ from the present key in nothing else, each with its
    /// literal. A Rust extension can reach the point through these.
    pub fn former_names_in_place(&self) -> Vec<(String, &LitStr)> {
        let is_here = |front: &str| {
            let (module, last) = front.rsplit_once("::").unwrap_or(("", front));
            let (module, has_same_owner) = match self.owner {
                Some(owner) => (module, last == owner.name),
                None => (front, !names::is_capitalised(last)),
            };
            has_same_owner && self.options.module.as_ref().is_none_or(|pinned| pinned.value() == module)
        };
        let mut found: Vec<(String, &LitStr)> = Vec::new();
        for literal in &self.options.was {
            let key = literal.value();
            let (front, name) = key.rsplit_once("::").expect("it was checked");
            let is_new = name != self.name && self.function.sig.ident.unraw() != name;
            if is_here(front) && is_new && found.iter().all(|(other, _)| other != name) {
                found.push((name.to_owned(), literal));
            }
        }
        found
    }
}
