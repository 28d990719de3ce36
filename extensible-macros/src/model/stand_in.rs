//! Whether the body can be given a value of another type in place of a generic argument, and never notice.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Type, WherePredicate};

use super::types;
use super::view::Bounds;
use super::{Argument, Kind};
use crate::names;
use crate::syntax::Function;

pub fn is_possible(function: &Function, argument: &Argument, bounds: &Bounds) -> bool {
    let is_unnamed = match names::peel(&argument.ty) {
        Type::ImplTrait(_) => true,
        Type::Path(path) => path.path.get_ident().is_some_and(|name| is_only_the_arguments(function, name)),
        _ => false,
    };
    // A declared view would go on reading the original, and a guard would judge that.
    argument.kind == Kind::Owned
        && !argument.is_viewed
        && is_unnamed
        && bounds.has_one_trait()
        && argument.binding().is_some_and(|name| !may_recurse(function.statements.clone(), &function.sig.ident, &name))
}

/// Whether `name` is a type parameter of the function that only its own bounds and one argument mention.
fn is_only_the_arguments(function: &Function, name: &Ident) -> bool {
    let generics = &function.sig.generics;
    let bounds_it = |predicate: &&WherePredicate| {
        matches!(predicate, WherePredicate::Type(predicate)
            if predicate.lifetimes.is_none() && *name == predicate.bounded_ty.to_token_stream().to_string())
    };
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates).filter(bounds_it).count();
    generics.type_params().any(|param| param.ident == *name)
        && count(function.sig.to_token_stream(), name) == 2 + predicates
        && !types::mentions(function.statements.clone(), &|word| word == name)
}

fn count(tokens: TokenStream, name: &Ident) -> usize {
    let in_token = |token| match token {
        TokenTree::Ident(word) => usize::from(word == *name),
        TokenTree::Group(group) => count(group.stream(), name),
        _ => 0,
    };
    tokens.into_iter().map(in_token).sum()
}

/// Whether `tokens` may pass `argument` to the function called `own_name` again. Each level of that would wrap the
/// type once more, and rustc would never finish.
fn may_recurse(tokens: TokenStream, own_name: &Ident, argument: &Ident) -> bool {
    let tokens = Vec::from_iter(tokens);
    let is_punct = |token: &TokenTree, wanted| matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted);
    tokens.iter().enumerate().any(|(at, token)| match token {
        TokenTree::Group(group) => may_recurse(group.stream(), own_name, argument),
        TokenTree::Ident(word) if word == own_name => {
            // A path such as `fs::read` leads to another function.
            let is_elsewhere = matches!(&tokens[..at], [.., TokenTree::Ident(front), _, colon]
                if is_punct(colon, ':') && !["Self", "self", "crate", "super"].iter().any(|near| front == near));
            let call = tokens[at..].iter().find_map(|token| match token {
                TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis => Some(group.stream()),
                _ => None,
            });
            let passed = Vec::from_iter(call.unwrap_or_default());
            let is_it = |part: &[TokenTree]| matches!(part, [TokenTree::Ident(word)] if word == argument);
            !is_elsewhere && passed.split(|token| is_punct(token, ',')).any(is_it)
        }
        _ => false,
    })
}
