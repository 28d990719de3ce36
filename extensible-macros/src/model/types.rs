//! Writing a function's types outside the function, in a `static`, where `Self` and its generics are not in scope.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{GenericParam, Generics, Lifetime, Signature, Type};

use super::owner::Owner;
use crate::names;

/// What to write for a lifetime that the function or its block declares.
#[derive(Clone, Copy)]
pub enum Lifetimes {
    /// The name that [`Outside::binder`] declares.
    Bound,
    Static,
    Elided,
}

pub struct Outside<'a> {
    owner: Option<&'a Owner>,
    private: TokenStream,
    parameters: Vec<Ident>,
    lifetimes: Vec<Ident>,
}

/// Limits the recursion for a cycle like `type A = Self::B; type B = Self::A;`, which rustc will refuse.
const DEEPEST_DEFINITION: usize = 8;

impl<'a> Outside<'a> {
    pub fn new(sig: &Signature, owner: Option<&'a Owner>, private: TokenStream) -> Self {
        let mut all = parameters(&sig.generics);
        let mut lifetimes: Vec<_> = sig.generics.lifetimes().map(|param| param.lifetime.ident.clone()).collect();
        if let Some(owner) = owner {
            all.extend(parameters(&owner.header.generics));
            lifetimes.extend_from_slice(&owner.lifetimes);
        }
        Self { owner, private, parameters: all, lifetimes }
    }

    /// For a nested item that declares the generics again, so that only `Self` needs replacing.
    pub fn with_generics(owner: Option<&'a Owner>, private: TokenStream) -> Self {
        Self { owner, private, parameters: Vec::new(), lifetimes: Vec::new() }
    }

    /// The lifetimes for a `for<…>`. They are renamed so as not to shadow the block's own.
    pub fn binder(&self) -> impl Iterator<Item = Lifetime> {
        self.lifetimes.iter().map(|ident| Lifetime { apostrophe: Span::call_site(), ident: renamed(ident) })
    }

    pub fn is_parameter(&self, ident: &Ident) -> bool {
        self.parameters.contains(ident)
    }

    /// Whether `ty` names a lifetime that the function or its block declares.
    pub fn has_named_lifetime(&self, ty: &Type) -> bool {
        let text = |lifetimes| self.spell(ty, lifetimes).map(|spelt| spelt.to_string());
        text(Lifetimes::Bound) != text(Lifetimes::Static)
    }

    /// Rewrites `ty` for use outside the function. Returns `None` if the type is generic, and so hidden from
    /// extensions.
    pub fn spell(&self, ty: &impl ToTokens, lifetimes: Lifetimes) -> Option<TokenStream> {
        self.substitute(ty.to_token_stream(), lifetimes, 0)
    }

    fn substitute(&self, tokens: TokenStream, lifetimes: Lifetimes, depth: usize) -> Option<TokenStream> {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let mut output = TokenStream::new();
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            let (before, after) = (&tokens[..at], &tokens[at + 1..]);
            at += 1;
            match token {
                TokenTree::Group(group) => {
                    let mut copy = Group::new(group.delimiter(), self.substitute(group.stream(), lifetimes, depth)?);
                    copy.set_span(group.span());
                    copy.to_tokens(&mut output);
                }
                TokenTree::Ident(ident) if ends_with(before, "'") => match lifetimes {
                    _ if !self.lifetimes.contains(ident) => ident.to_tokens(&mut output),
                    Lifetimes::Bound => renamed(ident).to_tokens(&mut output),
                    Lifetimes::Static => output.extend(quote!(static)),
                    Lifetimes::Elided => output.extend(quote!(_)),
                },
                TokenTree::Ident(ident)
                    if ident == "impl" || (self.is_parameter(ident) && !ends_with(before, "::")) =>
                {
                    return None;
                }
                TokenTree::Ident(ident) if ident == "Self" => {
                    let (meaning, used) = self.meaning_of_self(after).filter(|_| depth < DEEPEST_DEFINITION)?;
                    at += used;
                    let spelled = self.substitute(meaning.to_token_stream(), lifetimes, depth + 1)?;
                    output.extend(self.isolate(meaning, spelled));
                }
                other => other.to_tokens(&mut output),
            }
        }
        Some(output)
    }

    /// The type meant by `Self` or `Self::Name`, and how many tokens after `Self` are part of that.
    fn meaning_of_self(&self, after: &[TokenTree]) -> Option<(&Type, usize)> {
        let owner = self.owner.filter(|owner| !owner.is_trait())?;
        if !after.get(..2).is_some_and(|next| ends_with(next, "::")) {
            return Some((&owner.self_ty, 0));
        }
        let Some(TokenTree::Ident(name)) = after.get(2) else { return None };
        let (_, definition) = owner.associated.iter().find(|(defined, _)| defined == name)?;
        Some((definition, 3))
    }

    /// Wraps a substituted type so that it keeps its meaning. A `dyn Trait` pasted behind `&` would otherwise take the
    /// reference's lifetime as its bound, instead of `'static`.
    fn isolate(&self, ty: &Type, spelled: TokenStream) -> TokenStream {
        let private = &self.private;
        match names::peel(ty) {
            Type::TraitObject(_) => quote!(#private::Same<#spelled>),
            _ => Group::new(Delimiter::None, spelled).into_token_stream(),
        }
    }
}

fn renamed(lifetime: &Ident) -> Ident {
    format_ident!("__named_{}", lifetime, span = Span::call_site())
}

fn ends_with(tokens: &[TokenTree], punctuation: &str) -> bool {
    let mut tokens = tokens.iter().rev();
    punctuation.chars().rev().all(|c| matches!(tokens.next(), Some(TokenTree::Punct(punct)) if punct.as_char() == c))
}

/// The type and const parameters.
pub fn parameters(generics: &Generics) -> Vec<Ident> {
    let name = |param: &GenericParam| match param {
        GenericParam::Type(param) => Some(param.ident.clone()),
        GenericParam::Const(param) => Some(param.ident.clone()),
        GenericParam::Lifetime(_) => None,
    };
    generics.params.iter().filter_map(name).collect()
}

/// Whether any identifier, other than a lifetime's, is `wanted`.
pub fn mentions(tokens: TokenStream, wanted: &dyn Fn(&Ident) -> bool) -> bool {
    find(tokens, &|ident, is_lifetime| !is_lifetime && wanted(ident))
}

pub fn mentions_lifetime(tokens: TokenStream, lifetime: &Lifetime) -> bool {
    find(tokens, &|ident, is_lifetime| is_lifetime && *ident == lifetime.ident)
}

fn find(tokens: TokenStream, wanted: &dyn Fn(&Ident, bool) -> bool) -> bool {
    let tokens: Vec<_> = tokens.into_iter().collect();
    tokens.iter().enumerate().any(|(at, token)| match token {
        TokenTree::Group(group) => find(group.stream(), wanted),
        TokenTree::Ident(ident) => wanted(ident, ends_with(&tokens[..at], "'")),
        _ => false,
    })
}

/// Visits each elided lifetime, `&` or `'_`, that belongs to the function, and so not those in `fn(&T)` or `Fn(&T)`.
pub fn for_each_elided(ty: &mut Type, visit: &mut dyn FnMut(&mut Option<Lifetime>)) {
    struct Elided<'v>(&'v mut dyn FnMut(&mut Option<Lifetime>));

    impl VisitMut for Elided<'_> {
        fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
            if reference.lifetime.as_ref().is_none_or(|lifetime| lifetime.ident == "_") {
                self.0(&mut reference.lifetime);
            }
            visit_mut::visit_type_mut(self, &mut reference.elem);
        }

        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            if lifetime.ident == "_" {
                let mut slot = None;
                self.0(&mut slot);
                *lifetime = slot.unwrap_or_else(|| lifetime.clone());
            }
        }

        fn visit_type_fn_ptr_mut(&mut self, _: &mut syn::TypeFnPtr) {}

        fn visit_parenthesized_generic_arguments_mut(&mut self, _: &mut syn::ParenthesizedGenericArguments) {}

        fn visit_expr_mut(&mut self, _: &mut syn::Expr) {}
    }

    Elided(visit).visit_type_mut(ty);
}
