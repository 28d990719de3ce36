//! `#[extension]` for a WebAssembly module: an export that reads the parameters, and its declaration.

mod declaration;
mod glue;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Error, ExprPath, Result, Signature};

use self::declaration::Declaration;
use super::options::{self, Form, Options};
use super::{DEFAULT_ORDER, parameters};
use crate::names;
use crate::phase::Phase;
use crate::syntax::Item;
use crate::tree::{self, NO_WRAPPERS, Place};

pub fn attribute(options: TokenStream, item: TokenStream) -> TokenStream {
    // The function would not compile without that variant, so it is left out.
    if let Some(span) = retry_in(item.clone()) {
        let advice = "only a linked extension can `Retry`; link this file into the host, or change the result instead";
        return Error::new(span, advice).into_compile_error();
    }
    let export = match syn::parse2(item.clone()) {
        Ok(Item::Function(function)) => export(options, &function.sig),
        _ => Err(Error::new(Span::call_site(), "in a plugin, `#[extension]` goes on a free function")),
    };
    match export {
        Ok(export) => quote!(#item #export),
        Err(error) => {
            let error = error.into_compile_error();
            // A wrapper names `Next`, which a plugin lacks.
            if error.to_string().contains(NO_WRAPPERS) { error } else { quote!(#error #[allow(unused)] #item) }
        }
    }
}

fn retry_in(tokens: TokenStream) -> Option<Span> {
    let tokens = Vec::from_iter(tokens);
    tokens.iter().enumerate().find_map(|(at, token)| match (token, &tokens[..at]) {
        (TokenTree::Group(group), _) => retry_in(group.stream()),
        (TokenTree::Ident(variant), [.., TokenTree::Ident(owner), _, _]) if variant == "Retry" && owner == "End" => {
            Some(variant.span())
        }
        _ => None,
    })
}

fn export(tokens: TokenStream, sig: &Signature) -> Result<TokenStream> {
    let options = (|input: ParseStream| Options::parse(input, Form::Attribute)).parse2(tokens.clone())?;
    let Some((phase, path)) = &options.target else {
        if !tree::may_hold(Span::call_site()) {
            return Err(options::no_target());
        }
        options.check_in_tree()?;
        let with_place = tree::macro_name();
        return Ok(quote!(#with_place! { (#tokens) #sig }));
    };
    if *phase == Phase::Around {
        return Err(Error::new_spanned(path, NO_WRAPPERS));
    }
    let place = Place {
        hookpoint: names::hookpoint(options.hookpoint.as_ref()),
        key: key_of(path)?,
        phase: *phase,
        order: options.order.map_or(DEFAULT_ORDER, |(order, _)| order),
        name: sig.ident.unraw().to_string(),
        file: sig.ident.span().unwrap().file().replace('\\', "/"),
        profile: None,
        fusion: None,
    };
    expand(&place, &options, sig)
}

/// A module cannot look a path up in its host, so the path must be the key.
fn key_of(path: &ExprPath) -> Result<String> {
    let parts = Vec::from_iter(path.path.segments.iter().map(|segment| segment.ident.unraw().to_string()));
    match path.qself.is_none() && parts.len() > 1 && parts.iter().all(|part| names::is_identifier(part)) {
        true => Ok(parts.join("::")),
        false => Err(Error::new_spanned(path, "in a plugin, write the point's whole key, such as `shop::Cart::add`")),
    }
}

/// The input is the file's place, the attribute's options, and the function's signature.
pub fn in_tree(input: ParseStream) -> Result<TokenStream> {
    let place: Place = input.parse()?;
    let tokens;
    syn::parenthesized!(tokens in input);
    let options = Options::parse(&tokens, Form::Attribute)?;
    let sig: Signature = input.parse()?;
    let export = expand(&place, &options, &sig)?;
    Ok(quote::quote_spanned!(names::ours_at(sig.ident.span())=> #export const _ONE_EXTENSION_PER_FILE: () = ();))
}

fn expand(place: &Place, options: &Options, sig: &Signature) -> Result<TokenStream> {
    options.check_phase(place.phase)?;
    if let Some(keyword) = &sig.asyncness {
        let advice = "only a linked extension can be `async`; remove it, since a plugin waits for any host function";
        return Err(Error::new(keyword.span, advice));
    }
    let parameters = parameters::for_phase(parameters::of_function(sig, options.guard.is_some())?, place.phase)?;
    for parameter in &parameters {
        let advice = match parameter.name.as_str() {
            "this" if parameter.writes() => "only a linked extension can change `this`; ask for it without `mut`",
            "result" | "error" if place.phase == Phase::Start => {
                "this does not exist yet at start. Extend the end, or return `Start::Return` to give a result"
            }
            _ => continue,
        };
        return Err(Error::new(parameter.name_span, advice));
    }

    let declaration = Declaration::new(place, options, &parameters, sig.ident.span().unwrap().line());
    let private = {
        let hookpoint = &place.hookpoint;
        quote!(#hookpoint::__private)
    };
    let body = glue::body(&private, place.phase, sig, &parameters, &declaration);
    let (export, text) = (&declaration.export, proc_macro2::Literal::byte_string(declaration.text.as_bytes()));
    Ok(quote!(#private::export!(#export, #text, { #body });))
}
