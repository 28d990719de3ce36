//! The generics for an `impl` of our own on the type that a block's points belong to.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit_mut::VisitMut;
use syn::{GenericParam, Generics, Type, TypeParamBound, WherePredicate, parse_quote};

use crate::model::owner::Owner;
use crate::model::types;
use crate::names;

/// Generic traits of the standard library that have no associated type.
const WITHOUT_TYPES: &[&str] =
    &["AsMut", "AsRef", "Borrow", "BorrowMut", "Extend", "From", "FromIterator", "Into", "PartialEq", "PartialOrd"];

/// The `impl` may not have parameters that only the block's trait uses, like the `T` of `impl<T> From<T> for Error`,
/// but it needs every bound that makes `holder` well formed.
pub fn of(owner: &Owner, holder: &Type) -> Generics {
    let mut generics = owner.header.generics.clone();
    if !owner.is_trait_impl() {
        return generics;
    }
    let bounds = split_bounds(&mut generics);
    let free = unconstrained(types::parameters(&generics), holder, &bounds);

    let self_differs = matches!(names::peel(&owner.header.self_ty), Type::Reference(_));
    let (mut kept, dropped): (Vec<_>, Vec<_>) = bounds
        .into_iter()
        .partition(|bound| !names_any(bound.to_token_stream(), &free) && !names_own_trait(bound, self_differs));
    // `T::Error: Debug` means nothing without the bound that gave `T` an `Error`.
    let weakened: Vec<_> = dropped.iter().filter_map(parameter_given_types).collect();
    kept.retain(|bound| !projects_from(bound.to_token_stream(), &weakened));

    let is_kept = |param: &GenericParam| match param {
        GenericParam::Type(param) => !free.contains(&param.ident),
        GenericParam::Const(param) => !free.contains(&param.ident),
        GenericParam::Lifetime(_) => true,
    };
    generics.params = generics.params.into_iter().filter(is_kept).collect();
    generics.make_where_clause().predicates.extend(kept);
    generics
}

fn names_any(tokens: TokenStream, parameters: &[Ident]) -> bool {
    types::mentions(tokens, &|ident| parameters.contains(ident))
}

/// Those of `parameters` that neither `holder` nor a bound determines.
fn unconstrained(mut parameters: Vec<Ident>, holder: &Type, bounds: &[WherePredicate]) -> Vec<Ident> {
    let mut constrainers = holder.to_token_stream();
    while !constrainers.is_empty() {
        parameters.retain(|param| !names_any(constrainers.clone(), std::slice::from_ref(param)));
        // `I: Iterator<Item = T>` constrains `T` once `I` is constrained.
        let constraining = bounds.iter().filter(|bound| {
            !names_any(without_outputs(bound), &parameters) && names_any(bound.to_token_stream(), &parameters)
        });
        constrainers = quote!(#(#constraining)*);
    }
    parameters
}

/// The parameter to which this bound may give associated types.
fn parameter_given_types(bound: &WherePredicate) -> Option<Ident> {
    let WherePredicate::Type(bound) = bound else { return None };
    let (Type::Path(bounded), TypeParamBound::Trait(by)) = (names::peel(&bound.bounded_ty), bound.bounds.first()?)
    else {
        return None;
    };
    let name = &by.path.segments.last()?.ident;
    bounded.path.get_ident().filter(|_| !WITHOUT_TYPES.iter().any(|known| name == known)).cloned()
}

/// Whether the tokens have `T::Name` or `<T as Trait>` for one of `parameters`.
fn projects_from(tokens: TokenStream, parameters: &[Ident]) -> bool {
    let tokens: Vec<_> = tokens.into_iter().collect();
    tokens.iter().enumerate().any(|(at, token)| match (token, &tokens[at + 1..]) {
        (TokenTree::Group(group), _) => projects_from(group.stream(), parameters),
        (TokenTree::Ident(name), [TokenTree::Ident(next), ..]) => parameters.contains(name) && next == "as",
        (TokenTree::Ident(name), [TokenTree::Punct(next), ..]) => {
            parameters.contains(name) && next.as_char() == ':' && next.spacing() == proc_macro2::Spacing::Joint
        }
        _ => false,
    })
}

/// Takes all bounds on types out of `generics`, one to a predicate. `?Sized` stays with its parameter.
fn split_bounds(generics: &mut Generics) -> Vec<WherePredicate> {
    let mut split = Vec::new();
    for param in generics.type_params_mut() {
        let ident = &param.ident;
        for bound in std::mem::take(&mut param.bounds) {
            match &bound {
                TypeParamBound::Trait(relaxed) if relaxed.maybe.is_some() => param.bounds.push(bound),
                _ => split.push(parse_quote!(#ident: #bound)),
            }
        }
    }
    for predicate in generics.where_clause.take().into_iter().flat_map(|clause| clause.predicates) {
        match predicate {
            WherePredicate::Type(mut predicate) => {
                for bound in std::mem::take(&mut predicate.bounds) {
                    let mut one = predicate.clone();
                    one.bounds.push(bound);
                    split.push(WherePredicate::Type(one));
                }
            }
            other => split.push(other),
        }
    }
    split
}

/// A bound without its associated types' values and `Fn` results.
fn without_outputs(bound: &WherePredicate) -> TokenStream {
    struct Strip;

    impl VisitMut for Strip {
        fn visit_assoc_type_mut(&mut self, binding: &mut syn::AssocType) {
            binding.ty = parse_quote!(());
        }

        fn visit_return_type_mut(&mut self, output: &mut syn::ReturnType) {
            *output = syn::ReturnType::Default;
        }
    }

    let mut bound = bound.clone();
    Strip.visit_where_predicate_mut(&mut bound);
    bound.into_token_stream()
}

/// Whether a bound means something only inside the trait's `impl`, as `Self::Item: Copy` does.
fn names_own_trait(bound: &WherePredicate, self_differs: bool) -> bool {
    let tokens = bound.to_token_stream();
    tokens.to_string().replace(' ', "").contains("Self::")
        || (self_differs && types::mentions(tokens, &|ident| ident == "Self"))
}
