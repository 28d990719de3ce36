//! The type that extensions see as a point's result.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{GenericArgument, GenericParam, Lifetime, PathArguments, Type, parse_quote};

use super::Point;
use super::types::{self, Lifetimes, Outside};
use crate::names;

pub enum Seen {
    Whole,
    /// The type is named like a `Result`, and only its first argument is generic. This holds the type with `StandIn` as
    /// that argument.
    ErrorOnly(Box<Type>),
    Nothing,
}

impl Seen {
    pub fn of<'g>(
        result: &Type,
        outside: &Outside,
        mut generics: impl Iterator<Item = &'g GenericParam>,
        private: &TokenStream,
    ) -> Self {
        if outside.spell(result, Lifetimes::Bound).is_some() {
            return Self::Whole;
        }
        let mut ty = names::peel(result).clone();
        let Type::Path(syn::TypePath { path, .. }) = &mut ty else { return Self::Nothing };
        let Some(last) = path.segments.last_mut().filter(|last| last.ident.to_string().ends_with("Result")) else {
            return Self::Nothing;
        };
        let PathArguments::AngleBracketed(generic) = &mut last.arguments else { return Self::Nothing };
        let Some(GenericArgument::Type(success)) =
            generic.args.iter_mut().find(|argument| !matches!(argument, GenericArgument::Lifetime(_)))
        else {
            return Self::Nothing;
        };
        let written = success.to_token_stream().to_string();
        let is_constant = generics.any(|param| matches!(param, GenericParam::Const(param) if param.ident == written));
        *success = parse_quote!(#private::StandIn<'__success>);
        if is_constant || outside.spell(&ty, Lifetimes::Bound).is_none() {
            Self::Nothing
        } else {
            Self::ErrorOnly(Box::new(ty))
        }
    }
}

/// The lifetime that the result shares with the `&` argument that it borrows from, so that an extension can return a
/// part of that argument.
pub fn result_lifetime() -> Lifetime {
    Lifetime::new("'__result", Span::call_site())
}

impl Point<'_> {
    pub fn shows_result(&self) -> bool {
        matches!(self.seen, Seen::Whole)
    }

    /// Spells the result, or a type like it, for use outside the function. Returns `None` if it is generic.
    pub fn spell_result(&self, ty: &Type, lifetimes: Lifetimes) -> Option<TokenStream> {
        let elided = if let Lifetimes::Bound = lifetimes { result_lifetime() } else { parse_quote!('static) };
        let mut ty = ty.clone();
        types::for_each_elided(&mut ty, &mut |slot| *slot = Some(elided.clone()));
        self.outside.spell(&ty, lifetimes)
    }

    pub fn seen_type(&self, lifetimes: Lifetimes) -> TokenStream {
        let private = &self.private;
        match &self.seen {
            Seen::Whole => self.spell_result(&self.result, lifetimes).into_token_stream(),
            Seen::Nothing => quote!(#private::Hidden),
            Seen::ErrorOnly(ty) => {
                let [own, probed] = [lifetimes, Lifetimes::Static].map(|lifetimes| {
                    let ty = self.spell_result(ty, lifetimes);
                    quote!(for<'__success> fn(&'__success ()) -> #ty)
                });
                quote!(<#own as #private::Seen<{ use #private::Fallback as _; #private::Probe::<#probed>::HAS_CONCRETE_ERROR }>>::Result)
            }
        }
    }

    /// Whether the function's body can name the type that extensions see, to probe it for `Send`. It cannot if the
    /// result is hidden and its error type has lifetimes.
    pub fn can_probe_seen(&self) -> bool {
        if self.shows_result() {
            return true;
        }
        let [bound, fixed] =
            [Lifetimes::Bound, Lifetimes::Static].map(|lifetimes| self.seen_type(lifetimes).to_string());
        bound == fixed
    }
}
