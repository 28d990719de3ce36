//! A point's body as a method of its own, which is the only way to bind `self` again.
//!
//! The method is defined inside the point's function, so that the function's attributes cover it. If the point belongs
//! to a trait, the method belongs to a subtrait, in which paths like `Self::Item` keep their meaning.

use proc_macro2::{Group, Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, Generics, Safety, Signature, Type, parse_quote};

use crate::model::Point;
use crate::model::owner::{Holder, Owner};
use crate::model::types::{self, Lifetimes, Outside};
use crate::names::ours;

/// A block that defines the method with `body`, and calls it with `arguments`.
pub fn call(point: &Point, owner: &Owner, body: &Group, arguments: &[Ident]) -> TokenStream {
    let mut sig = point.function.sig.clone();
    sig.ident = format_ident!("__body{}", point.constant());
    sig.fn_token.span = sig.ident.span();
    sig.abi = None;
    let copied = point.function.attrs.iter().filter(|attr| attr.path().is_ident("target_feature"));
    let method = quote!(#(#copied)* #sig #body);

    let mut generics = owner.header.generics.clone();
    for anonymous in owner.anonymous_lifetimes() {
        generics.params.insert(0, parse_quote!(#anonymous));
    }
    let (definition, path) = match (&owner.holder, &owner.header.trait_) {
        (Holder::Trait { name, .. }, _) => (as_default(name, &generics, &method), subtrait_path(&generics)),
        (_, Some((parent, ..))) => {
            let declaration = declaration(point, owner, &sig);
            (as_implementation(owner, parent, generics.clone(), &declaration, &method), subtrait_path(&generics))
        }
        (_, None) => {
            let (self_ty, where_clause) = (&owner.self_ty, &generics.where_clause);
            (ours!(#[allow(non_local_definitions)] impl #generics #self_ty #where_clause { #method }), quote!(Self))
        }
    };

    // An argument that extensions can replace reaches the body with another type.
    let is_replaced = |parameter: &Ident| {
        let mut replaced = point.views.iter().filter(|view| view.has_stand_in());
        replaced.any(|view| *parameter == point.arguments[view.place].ty.to_token_stream().to_string())
    };
    let parameters = types::parameters(&sig.generics).into_iter();
    let parameters = parameters.map(|parameter| if is_replaced(&parameter) { quote!(_) } else { quote!(#parameter) });
    let name = &sig.ident;
    let mut call = ours!(#path::#name::<#(#parameters),*>(#(#arguments),*));
    if matches!(sig.safety, Safety::Unsafe(_)) {
        call = ours!(unsafe { #call });
    }
    let awaited = sig.asyncness.map(|_| ours!(.await));
    ours!({ #definition (#call) #awaited })
}

fn subtrait_path(generics: &Generics) -> TokenStream {
    let parameters = types::parameters(generics);
    ours!(<Self as __Body<#(#parameters),*>>)
}

fn as_default(parent: &Ident, generics: &Generics, method: &TokenStream) -> TokenStream {
    let (declared, arguments, where_clause) = generics.split_for_impl();
    let mut blanket = generics.clone();
    blanket.params.push(parse_quote!(__Self: ?::core::marker::Sized + #parent #arguments));
    ours! {
        trait __Body #declared: #parent #arguments #where_clause { #method }
        impl #blanket __Body #arguments for __Self #where_clause {}
    }
}

fn as_implementation(
    owner: &Owner,
    parent: &syn::Path,
    mut generics: Generics,
    declaration: &Signature,
    method: &TokenStream,
) -> TokenStream {
    // A supertrait cannot have `'_` among its arguments.
    let mut parent: Type = parse_quote!(#parent);
    types::for_each_elided(&mut parent, &mut |slot| {
        let named = syn::Lifetime::new(&format!("'__parent{}", generics.params.len()), proc_macro2::Span::call_site());
        generics.params.insert(0, parse_quote!(#named));
        *slot = Some(named);
    });
    let (declared, arguments, where_clause) = generics.split_for_impl();
    let self_ty = &owner.self_ty;
    ours! {
        trait __Body #declared: #parent #where_clause { #declaration; }
        impl #declared __Body #arguments for #self_ty #where_clause { #method }
    }
}

/// The signature as a trait declares it. It has no patterns, and names the block's own type in place of `Self`, of
/// which the trait knows less.
fn declaration(point: &Point, owner: &Owner, sig: &Signature) -> Signature {
    let outside = Outside::with_generics(Some(owner), point.private.clone());
    let spell = |ty: &mut Type| {
        *ty = Type::Verbatim(outside.spell(ty, Lifetimes::Bound).unwrap_or_else(|| ty.to_token_stream()));
    };
    let mut sig = sig.clone();
    for input in &mut sig.inputs {
        match input {
            FnArg::Receiver(receiver) => receiver.mutability = None,
            FnArg::Typed(typed) => {
                typed.attrs.clear();
                *typed.pat = parse_quote!(_);
                spell(&mut typed.ty);
            }
        }
    }
    if let syn::ReturnType::Type(_, result) = &mut sig.output {
        spell(result);
    }
    sig
}
