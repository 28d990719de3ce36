//! Refusing a type whose instances have a scope in some of its points and not in others.
//!
//! A guard in an instance's scope would silently never run on the others. No macro sees all blocks of a type, so each
//! block implements a trait for the type, in such a way that the two kinds conflict and two of one kind do not.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Generics, parse_quote};

use super::holder_generics;
use crate::model::Point;
use crate::model::owner::{Holder, Owner, behind_references, inherited_attrs};
use crate::model::types;
use crate::names;

/// Says whether one method's calls see the scope of their instance.
pub struct Claim {
    has_scope: bool,
    attrs: TokenStream,
    span: Span,
}

impl Claim {
    /// `None` for a function without a receiver, and for one whose scope does not come from the receiver.
    pub fn of(point: &Point) -> Option<Self> {
        point.receiver()?;
        let scope = point.options.scope.as_ref();
        if scope.is_some_and(|scope| !types::mentions(scope.to_token_stream(), &|ident| ident == "self")) {
            return None;
        }
        let cfgs = point.function.attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
        Some(Self { has_scope: scope.is_some(), attrs: quote!(#(#cfgs)*), span: point.function.sig.ident.span() })
    }

    fn is_like(&self, other: &Self) -> bool {
        self.has_scope == other.has_scope && self.attrs.to_string() == other.attrs.to_string()
    }
}

pub fn expand(owner: &Owner, claims: &[Claim], private: &TokenStream) -> TokenStream {
    let (ty, mut generics) = match &owner.holder {
        Holder::Trait { .. } => return TokenStream::new(),
        // The anchor may be there because the generics of a trait's `impl` cannot be reduced.
        Holder::Type { ty, is_anchored: true } if owner.is_trait_impl() => (&**ty, Generics::default()),
        Holder::Type { .. } => {
            let ty = behind_references(&owner.header.self_ty);
            (ty, holder_generics::of(owner, ty))
        }
    };
    generics.params.push(parse_quote!(__Other));
    let where_clause = &generics.where_clause;
    let of_block: TokenStream = inherited_attrs(&owner.header.attrs).collect();

    let is_first = |(at, claim): &(usize, &Claim)| !claims[..*at].iter().any(|earlier| earlier.is_like(claim));
    let items = claims.iter().enumerate().filter(is_first).map(|(_, Claim { has_scope, attrs, span })| {
        let sides = if *has_scope { quote!(__Other, __Block) } else { quote!(__Block, __Other) };
        let span = names::ours_at(*span);
        // rustc shows the whole header, so all of it is placed at the method's name.
        let header = quote!(impl #generics #private::EveryMethodNeedsTheOptionScope<#sides> for #ty #where_clause);
        let header = names::map_spans(header, &|own| own.located_at(span));
        quote_spanned!(span=> #of_block #attrs const _: () = { enum __Block {} #header {} };)
    });
    items.collect()
}
