//! `#[extension]` and `extension_fn!`.

mod closure;
mod expand;
#[cfg(feature = "guest")]
pub mod guest;
mod hook;
mod methods;
mod options;
mod parameters;
mod target;
pub mod unsuggested;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Attribute, Error, Result, ReturnType, Signature};

use crate::model::owner::inherited_attrs;
use crate::phase::Phase;
use crate::syntax::{Function, Item};
use crate::tree::{self, Place};
use closure::Closure;
use expand::Extension;
use options::{Form, Options};
use target::Target;

const DEFAULT_ORDER: u32 = 50;
const WHERE: &str = "`#[extension]` goes on a free function, or on an inherent `impl` block and its methods";

pub fn attribute(options: TokenStream, item: TokenStream) -> TokenStream {
    let function = match syn::parse2(item.clone()) {
        Ok(Item::Block(block)) => return methods::expand(options, block),
        Ok(Item::Function(function)) => Ok(function),
        Err(_) => Err(Error::new(Span::call_site(), WHERE)),
    };
    match function.and_then(|function| registration(options, *function)) {
        Ok(registration) => quote!(#item #registration),
        Err(error) => {
            let error = error.into_compile_error();
            quote!(#error #[allow(unused)] #item)
        }
    }
}

fn registration(tokens: TokenStream, Function { attrs, sig, .. }: Function) -> Result<TokenStream> {
    let options = (|input: ParseStream| Options::parse(input, Form::Attribute)).parse2(tokens.clone())?;
    parameters::of_function(&sig, options.guard.is_some())?;

    // So that `#[allow(deprecated)]` on the function covers its use of a deprecated point.
    let lints: TokenStream = inherited_attrs(&attrs).collect();

    let Some((phase, path)) = &options.target else {
        if !tree::may_hold(Span::call_site()) {
            return Err(options::no_target());
        }
        options.check_in_tree()?;
        let with_place = tree::macro_name();
        return Ok(quote!(#with_place! { (#tokens) #lints #sig }));
    };
    let name = sig.ident.unraw().to_string();
    Ok(of_function(&sig, &options, *phase, Target::of_path(path), name)?.link(&lints))
}

/// The input is the file's place, the attribute's options, and the function's lint attributes and signature.
pub fn in_tree(input: ParseStream) -> Result<TokenStream> {
    let place: Place = input.parse()?;
    let tokens;
    syn::parenthesized!(tokens in input);
    let options = Options::parse(&tokens, Form::Attribute)?;
    let lints = Attribute::parse_outer(input)?;
    let sig: Signature = input.parse()?;

    let (span, file) = (sig.ident.span(), &place.file);
    let extension = Extension {
        hookpoint: place.hookpoint,
        order: place.order,
        profile: place.profile,
        fusion: place.fusion,
        file: quote!(#file),
        ..of_function(&sig, &options, place.phase, Target::of_folder(&place.key, span), place.name)?
    };
    let mut output = extension.link(&quote!(#(#lints)*));
    output.extend(quote_spanned!(crate::names::ours_at(span)=> const _ONE_EXTENSION_PER_FILE: () = ();));
    Ok(output)
}

fn of_function(sig: &Signature, options: &Options, phase: Phase, target: Target, name: String) -> Result<Extension> {
    options.check_phase(phase)?;
    Ok(Extension {
        asyncness: sig.asyncness,
        parameters: parameters::for_phase(parameters::of_function(sig, options.guard.is_some())?, phase)?,
        outcome: outcome_span(&sig.output, sig.ident.span()),
        ..Extension::new(options, phase, target, name, sig.ident.to_token_stream(), sig.ident.span())
    })
}

pub fn closure(input: ParseStream) -> Result<TokenStream> {
    let options = Options::parse(input, Form::Closure)?;
    let closure: Closure = input.parse()?;
    let (phase, path) = options.target.as_ref().ok_or_else(options::no_target)?;
    options.check_phase(*phase)?;

    let name = options.name.as_ref().map_or_else(|| "closure".to_owned(), syn::LitStr::value);
    let span = closure.span;
    let extension = Extension {
        asyncness: closure.asyncness,
        parameters: parameters::for_phase(parameters::of_closure(&closure, options.guard.is_some())?, *phase)?,
        outcome: outcome_span(&closure.output, span),
        ..Extension::new(&options, *phase, Target::of_path(path), name, TokenStream::new(), span)
    };
    Ok(extension.with_closure(&closure.tokens))
}

fn outcome_span(output: &ReturnType, otherwise: Span) -> Span {
    match output {
        ReturnType::Type(_, ty) => ty.span(),
        ReturnType::Default => otherwise,
    }
}
