//! Which reference arguments may still be borrowed once the body has returned.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, GenericArgument, Lifetime, PathArguments, Signature, Type, TypeParamBound, TypeReference};

use super::owner::Owner;
use super::types::{self, Lifetimes, Outside};
use crate::names;

pub struct Borrows {
    /// The result has a `&` or `'_`.
    pub result_is_elided: bool,
    /// The result is an `impl Trait` that may hold on to any argument.
    result_captures_all: bool,
    has_reference_receiver: bool,
    /// Everything in the signature that could tie a named lifetime to something else.
    ties: TokenStream,
}

impl Borrows {
    pub fn new(sig: &Signature, argument_types: &[Type], result: &Type, owner: Option<&Owner>) -> Self {
        let mut result_is_elided = false;
        types::for_each_elided(&mut result.clone(), &mut |_| result_is_elided = true);
        let mut opaque = Opaque { captures_all: false };
        opaque.visit_type_mut(&mut result.clone());

        let inner = argument_types.iter().map(|ty| reference(ty).map_or(ty, |reference| &reference.elem));
        let bounded = sig
            .generics
            .params
            .iter()
            .filter(|param| !matches!(param, syn::GenericParam::Lifetime(plain) if plain.bounds.is_empty()));
        let (where_clause, header) = (&sig.generics.where_clause, owner.map(|owner| &owner.header));
        let is_reference_receiver =
            |(input, ty): (&FnArg, &Type)| matches!(input, FnArg::Receiver(_)) && reference(ty).is_some();
        Self {
            result_is_elided,
            result_captures_all: opaque.captures_all,
            has_reference_receiver: sig.inputs.iter().zip(argument_types).any(is_reference_receiver),
            ties: quote!(#result #(#inner)* #(#bounded)* #where_clause #header 'static),
        }
    }

    /// Whether an elided or hidden lifetime in the result would come from this reference argument, by the elision
    /// rules.
    pub fn is_source(&self, is_receiver: bool) -> bool {
        is_receiver || !self.has_reference_receiver
    }

    pub fn outlives_body(&self, reference: &TypeReference, is_receiver: bool) -> bool {
        self.result_captures_all
            || (self.result_is_elided && self.is_source(is_receiver))
            || named_lifetime(reference).is_some_and(|lifetime| types::mentions_lifetime(self.ties.clone(), lifetime))
    }
}

/// The reference in `&T`, `&mut T` or `Pin<&mut T>`.
pub fn reference(ty: &Type) -> Option<&TypeReference> {
    match names::peel(ty) {
        Type::Reference(reference) => Some(reference),
        other => names::pinned_reference(other),
    }
}

pub fn named_lifetime(reference: &TypeReference) -> Option<&Lifetime> {
    reference.lifetime.as_ref().filter(|lifetime| lifetime.ident != "_")
}

/// Finds an `impl Trait` that captures every lifetime. The edition is not known here, so this assumes 2024, in which
/// `impl Trait` captures the most.
struct Opaque {
    captures_all: bool,
}

impl VisitMut for Opaque {
    fn visit_type_impl_trait_mut(&mut self, opaque: &mut syn::TypeImplTrait) {
        let limits = |bound: &TypeParamBound| match bound {
            TypeParamBound::Lifetime(lifetime) => lifetime.ident == "static",
            other => matches!(other, TypeParamBound::PreciseCapture(_)),
        };
        self.captures_all |= !opaque.bounds.iter().any(limits);
        visit_mut::visit_type_impl_trait_mut(self, opaque);
    }
}

/// The parts of `result` that could hide a lifetime, spelled so that a constant can probe them. Returns `None` if one
/// of them is generic.
pub fn parts_that_may_hide_a_lifetime(result: &Type, outside: &Outside) -> Option<Vec<TokenStream>> {
    if let Some(whole) = outside.spell(result, Lifetimes::Static) {
        return Some(vec![whole]);
    }
    let inner: Vec<_> = match names::peel(result) {
        Type::ImplTrait(_) => Vec::new(),
        Type::Tuple(tuple) => tuple.elems.iter().collect(),
        Type::Array(array) => vec![&array.elem],
        Type::Path(syn::TypePath { path, .. }) => {
            let (first, last) = (&path.segments.first()?.ident, path.segments.last()?);
            match &last.arguments {
                _ if first == "Self" || outside.is_parameter(first) => Vec::new(),
                PathArguments::AngleBracketed(generic)
                    if ["Result", "Option", "Vec", "Box", "Rc", "Arc"].iter().any(|name| last.ident == name) =>
                {
                    generic
                        .args
                        .iter()
                        .filter_map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None })
                        .collect()
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    let parts: Option<Vec<_>> = inner.into_iter().map(|ty| parts_that_may_hide_a_lifetime(ty, outside)).collect();
    Some(parts?.concat())
}

/// Whether `result` can be written in the body as `fn(&()) -> result` and could hide a lifetime.
pub fn is_worth_probing(result: &Type) -> bool {
    let tokens = result.to_token_stream();
    types::mentions(tokens.clone(), &|_| true) && !types::mentions(tokens, &|ident| ident == "impl")
}
