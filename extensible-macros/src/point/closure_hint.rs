//! Preserving type inference for a closure that a point returns.
//!
//! In `fn f() -> impl Fn(&str) -> &str { |text| text.trim() }`, rustc infers the type of `text` from the bound. That
//! inference does not reach a body inside our closure, so we state the bound again.

use proc_macro2::TokenStream;
use syn::{GenericParam, PathArguments, Type, TypeParamBound};

use crate::model::Point;
use crate::model::owner::Owner;
use crate::model::types::{self, Lifetimes, Outside};
use crate::names::{self, ours};

pub fn of(point: &Point) -> Option<TokenStream> {
    let Type::ImplTrait(opaque) = names::peel(&point.result) else { return None };
    let bound = opaque.bounds.iter().find(|bound| is_function_trait(bound))?;

    let (private, owner) = (&point.private, point.owner);
    let generics: Vec<_> = point.generics().collect();
    let (lifetimes, others): (Vec<_>, Vec<_>) = generics
        .iter()
        .flat_map(|generics| &generics.params)
        .partition(|param| matches!(param, GenericParam::Lifetime(_)));
    let anonymous = owner.into_iter().flat_map(Owner::anonymous_lifetimes);
    let predicates = generics.iter().flat_map(|generics| &generics.where_clause).flat_map(|clause| &clause.predicates);

    let outside = Outside::with_generics(owner, private.clone());
    // The arguments' types imply bounds such as `T: 'a`, which the closure's signature may need.
    let implying = point.arguments.iter().map(|argument| &argument.ty).chain(owner.map(|owner| &owner.self_ty));
    let implying = implying.filter_map(|ty| outside.spell(ty, Lifetimes::Bound));
    let signature = ours! {
        <#(#lifetimes,)* #(#anonymous,)* #(#others,)* __Closure: #bound>(_: #private::Probe<__Closure>, _: #private::Probe<(#(#private::Probe<#implying>,)*)>)
        where #(#predicates),*
    };
    let signature = outside.spell(&signature, Lifetimes::Bound)?;
    let parameters = generics.iter().flat_map(|generics| types::parameters(generics));
    Some(ours! {
        fn __hint #signature {}
        __hint::<#(#parameters,)* _>(__returns, #private::Probe::NEW);
    })
}

fn is_function_trait(bound: &TypeParamBound) -> bool {
    let TypeParamBound::Trait(bound) = bound else { return false };
    bound.path.segments.last().is_some_and(|last| matches!(last.arguments, PathArguments::Parenthesized(_)))
}
