//! Names and spans that the macros must agree on.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Path, Type};

/// `quote!` with a span that keeps our locals and labels apart from the user's.
macro_rules! ours {
    ($($tokens:tt)*) => { quote::quote_spanned!(proc_macro2::Span::mixed_site()=> $($tokens)*) };
}

pub(crate) use ours;

/// The name of the hidden constant beside the point called `name`.
pub fn point_constant(name: &str, span: Span) -> Ident {
    format_ident!("__extension_point_{name}", span = span)
}

/// The name of the non-generic stand-in type that holds the point `owner::name` when `owner` is generic.
pub fn stand_in(owner: &str, name: &str, span: Span) -> Ident {
    format_ident!("__generic_{owner}_{name}", span = span)
}

/// The name by which a parameter is picked: `r#` and leading underscores do not count.
pub fn parameter(ident: &Ident) -> String {
    ident.unraw().to_string().trim_start_matches('_').to_owned()
}

/// A span for our own tokens, whose errors are shown at `span`. It is hygienic, so users' locals and lints do not apply
/// to those tokens.
pub fn ours_at(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

/// Applies `map` to the span of every token in `tokens`, at any depth.
pub fn map_spans(tokens: TokenStream, map: &dyn Fn(Span) -> Span) -> TokenStream {
    let map_token = |mut token: TokenTree| {
        let span = map(token.span());
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), map_spans(group.stream(), map)).into();
        }
        token.set_span(span);
        token
    };
    tokens.into_iter().map(map_token).collect()
}

/// The path to `hookpoint`, given the `crate` option.
pub fn hookpoint(renamed: Option<&Path>) -> TokenStream {
    renamed.map_or_else(|| quote!(::hookpoint), |path| quote!(#path))
}

/// Strips parentheses from around a type, including the invisible ones that `macro_rules!` adds.
pub fn peel(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => peel(&group.elem),
        Type::Paren(paren) => peel(&paren.elem),
        _ => ty,
    }
}

/// The `&mut T` in `Pin<&mut T>`.
pub fn pinned_reference(ty: &Type) -> Option<&syn::TypeReference> {
    let Type::Path(path) = peel(ty) else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == "Pin")?;
    let syn::PathArguments::AngleBracketed(generic) = &last.arguments else { return None };
    let syn::GenericArgument::Type(pointer) = generic.args.first()? else { return None };
    match peel(pointer) {
        Type::Reference(reference) if reference.mutability.is_some() => Some(reference),
        _ => None,
    }
}

/// Whether a part of a path is taken for a type or a trait, and not for a module.
pub fn is_capitalised(text: &str) -> bool {
    text.trim_start_matches('_').starts_with(char::is_uppercase)
}

/// Whether `text` could be written as an identifier, with `r#` if need be.
pub fn is_identifier(text: &str) -> bool {
    let mut chars = text.chars();
    chars.next().is_some_and(|first| first == '_' || first.is_alphabetic())
        && chars.all(|c| c == '_' || c.is_alphanumeric())
        && !matches!(text, "_" | "crate" | "self" | "Self" | "super")
        && syn::parse_str::<Ident>(&format!("r#{text}")).is_ok()
}

/// An identifier for text that [`is_identifier`], raw only if it may be a keyword.
pub fn identifier(text: &str, span: Span) -> Ident {
    if text == "gen" || syn::parse_str::<Ident>(text).is_err() {
        Ident::new_raw(text, span)
    } else {
        Ident::new(text, span)
    }
}
