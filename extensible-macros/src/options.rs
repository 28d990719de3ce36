//! The `name = value` lists that every macro takes.

use proc_macro2::Ident;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Path, Result, Token};

const REPEATABLE: &[&str] = &["after", "arg", "before", "view", "was"];

/// Calls `option` with each name, to parse what follows it. Stops at anything that is not a name.
pub fn parse(
    input: ParseStream,
    known: &[&str],
    mut option: impl FnMut(&Ident, ParseStream) -> Result<()>,
) -> Result<()> {
    let mut seen = Vec::new();
    while input.peek(Ident::peek_any) && !input.peek(Token![move]) && !input.peek(Token![async]) {
        let name = Ident::parse_any(input)?;
        if !known.iter().any(|known| name == known) {
            return Err(Error::new(
                name.span(),
                format!("unknown option `{name}`; expected one of: `{}`", known.join("`, `")),
            ));
        }
        if seen.contains(&name) && !REPEATABLE.iter().any(|repeatable| name == repeatable) {
            return Err(Error::new(name.span(), format!("`{name}` is given twice")));
        }
        option(&name, input)?;
        seen.push(name);
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(())
}

pub fn value<T: Parse>(input: ParseStream) -> Result<T> {
    input.parse::<Token![=]>()?;
    input.parse()
}

pub fn crate_path(input: ParseStream) -> Result<Path> {
    input.parse::<Token![=]>()?;
    Path::parse_mod_style(input)
}
