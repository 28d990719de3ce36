//! `cfg` on a parameter, and a `cfg_attr` that holds `extensible` or `deprecated` on a method.
//!
//! A macro cannot evaluate a `cfg` predicate, so the item is emitted twice, once for each answer, with `#[extensible]`
//! on it again. rustc drops one copy unexpanded, which keeps the work linear in the number of predicates.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Attribute, FnArg, Meta, Path, Token, parse_quote};

use crate::syntax::{Function, Item, is_mark};

pub fn split(item: &Item, hookpoint: &TokenStream, options: &TokenStream) -> Option<TokenStream> {
    let predicate = first_predicate(item)?;
    let variant = |holds| {
        let mut item = item.clone();
        let has_points = match &mut item {
            Item::Function(function) => {
                assume(function, &predicate, holds);
                true
            }
            Item::Block(block) => {
                block.methods().for_each(|method| assume(method, &predicate, holds));
                block.has_marks() || first_predicate(&item).is_some()
            }
        };
        let attribute = has_points.then(|| quote!(#[#hookpoint::extensible(#options)]));
        quote!(#attribute #item)
    };
    let (with, without) = (variant(true), variant(false));
    Some(quote!(#[cfg(#predicate)] #with #[cfg(not(#predicate))] #without))
}

fn first_predicate(item: &Item) -> Option<TokenStream> {
    let of_parameters = |function: &Function| function.sig.inputs.iter().flat_map(attrs).find_map(cfg);
    match item {
        Item::Function(function) => of_parameters(function),
        Item::Block(block) => block.members.iter().find_map(|member| match member {
            crate::syntax::Member::Method(method) => {
                let conditional = |is_wanted: fn(&Path) -> bool| {
                    method.attrs.iter().find_map(|attr| conditional(&attr.meta, is_wanted))
                };
                if !method.is_marked() {
                    return conditional(is_mark).map(|(predicate, _)| predicate);
                }
                of_parameters(method).or_else(|| Some(conditional(|path| path.is_ident("deprecated"))?.0))
            }
            _ => None,
        }),
    }
}

fn assume(function: &mut Function, predicate: &TokenStream, holds: bool) {
    let is_predicate = |other: &TokenStream| other.to_string() == predicate.to_string();

    for attr in std::mem::take(&mut function.attrs) {
        match conditional(&attr.meta, |_| true).filter(|(other, _)| is_predicate(other)) {
            Some((_, metas)) if holds => {
                function.attrs.extend(metas.iter().map(|meta| -> Attribute { parse_quote!(#[#meta]) }))
            }
            Some(_) => {}
            None => function.attrs.push(attr),
        }
    }

    let decided = |attr: &Attribute| cfg(attr).is_some_and(|other| is_predicate(&other));
    for mut input in std::mem::take(&mut function.sig.inputs) {
        if holds || !attrs(&input).iter().any(decided) {
            match &mut input {
                FnArg::Receiver(receiver) => receiver.attrs.retain(|attr| !decided(attr)),
                FnArg::Typed(typed) => typed.attrs.retain(|attr| !decided(attr)),
            }
            function.sig.inputs.push(input);
        }
    }
}

fn attrs(input: &FnArg) -> &[Attribute] {
    match input {
        FnArg::Receiver(receiver) => &receiver.attrs,
        FnArg::Typed(typed) => &typed.attrs,
    }
}

fn cfg(attr: &Attribute) -> Option<TokenStream> {
    attr.meta.require_list().ok().filter(|list| list.path.is_ident("cfg")).map(|list| list.tokens.clone())
}

/// The predicate and the attributes of a `cfg_attr` that has a wanted attribute in it, at any depth.
fn conditional(meta: &Meta, is_wanted: fn(&Path) -> bool) -> Option<(TokenStream, Punctuated<Meta, Token![,]>)> {
    let parts = |input: ParseStream| {
        let mut predicate = TokenStream::new();
        while !input.peek(Token![,]) {
            input.parse::<proc_macro2::TokenTree>()?.to_tokens(&mut predicate);
        }
        input.parse::<Token![,]>()?;
        Ok((predicate, Punctuated::<Meta, _>::parse_terminated(input)?))
    };
    let list = meta.require_list().ok().filter(|list| list.path.is_ident("cfg_attr"))?;
    let has_wanted = |inner: &Meta| is_wanted(inner.path()) || conditional(inner, is_wanted).is_some();
    list.parse_args_with(parts).ok().filter(|(_, metas)| metas.iter().any(has_wanted))
}
