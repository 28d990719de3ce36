//! Keeping rustc from suggesting edits to names that the author never wrote.
//!
//! For a misspelt folder, rustc would offer to replace the function's name with that of a similar type. It withholds
//! suggestions only for the output of a derive macro, so an extension's items are passed through one.

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::parse::ParseStream;
use syn::{DeriveInput, Result};

use crate::names;

pub fn mark(tokens: TokenStream) -> TokenStream {
    quote!(__unsuggested(#tokens))
}

/// Passes `items` through the derive macro, so that an error in [`mark`]ed tokens is shown at `place`.
pub fn through_derive(items: &TokenStream, private: &TokenStream, place: Span) -> TokenStream {
    quote_spanned! {names::ours_at(place)=>
        #[derive(#private::DeriveExtension)]
        #[items(#items)]
        struct _Extension;
    }
}

pub fn derive(input: ParseStream) -> Result<TokenStream> {
    let input: DeriveInput = input.parse()?;
    let items = input.attrs.iter().filter(|attr| attr.path().is_ident("items"));
    items.map(|attr| Ok(claim_marked(attr.meta.require_list()?.tokens.clone()))).collect()
}

fn claim_marked(tokens: TokenStream) -> TokenStream {
    let (mut output, mut is_marked) = (TokenStream::new(), false);
    for token in tokens {
        match token {
            TokenTree::Ident(ident) if ident == "__unsuggested" => is_marked = true,
            TokenTree::Group(group) if std::mem::take(&mut is_marked) => {
                output.extend(names::map_spans(group.stream(), &|_| Span::call_site()));
            }
            TokenTree::Group(group) => {
                let mut copy = Group::new(group.delimiter(), claim_marked(group.stream()));
                copy.set_span(group.span());
                output.extend([TokenTree::Group(copy)]);
            }
            other => output.extend([other]),
        }
    }
    output
}
