//! Warning the extensions of a point that is `#[deprecated]`, and those that name it by a former key.
//!
//! Every extension reads the field `meta` of its point's constant. The constant of a deprecated point is wrapped in a
//! type whose `meta` is deprecated, so rustc warns at each extension, however it names the point. Deprecating the
//! constant itself would not do, since rustc is silent about names that a derive macro resolves.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::{Attribute, Expr, ExprLit, Lit, LitStr, Meta};

use crate::model::Point;

/// The note of the `#[deprecated]` on the point or on its block. It is empty if the attribute has none.
pub fn note(point: &Point) -> Option<String> {
    let of_block = point.owner.iter().flat_map(|owner| &owner.header.attrs);
    point.function.attrs.iter().chain(of_block).find(|attr| attr.path().is_ident("deprecated")).map(note_of)
}

/// rustc reports an attribute that is malformed.
fn note_of(attr: &Attribute) -> String {
    if let Meta::NameValue(pair) = &attr.meta
        && let Expr::Lit(ExprLit { lit: Lit::Str(note), .. }) = &pair.value
    {
        return note.value();
    }
    let mut note = String::new();
    let _ = attr.parse_nested_meta(|option| {
        let value: LitStr = option.value()?.parse()?;
        if option.path.is_ident("note") {
            note = value.value();
        }
        Ok(())
    });
    note
}

/// The type that wraps the constants of a deprecated point.
pub fn wrapper(point: &Point) -> Option<Ident> {
    note(point).map(|_| type_name(point, "point"))
}

/// The type that wraps the constants for a point's former keys.
pub fn former_wrapper(point: &Point) -> Ident {
    type_name(point, "former_key")
}

fn type_name(point: &Point, kind: &str) -> Ident {
    let (name, span) = (&point.name, point.constant().span());
    match point.owner {
        Some(owner) => format_ident!("__{kind}_{name}_of_{}_{:x}", owner.name, owner.fingerprint, span = span),
        None => format_ident!("__{kind}_{name}", span = span),
    }
}

/// The definitions of the wrappers that the point needs, with `attrs` on each of their items.
pub fn definitions(point: &Point, attrs: &TokenStream) -> TokenStream {
    let name = &point.name;
    let mut all = TokenStream::new();
    if let Some((wrapper, note)) = wrapper(point).zip(note(point)) {
        let warning =
            format!("the point `{name}` is deprecated, and calls that go elsewhere will not run this extension");
        let warning = if note.is_empty() { warning } else { format!("{warning}: {note}") };
        all.extend(definition(&wrapper, &warning, attrs, &point.private));
    }
    if !point.former_names_in_place().is_empty() {
        let warning = format!("this point has been renamed to `{name}`; use that in the path, or as the folder's name");
        all.extend(definition(&former_wrapper(point), &warning, attrs, &point.private));
    }
    all
}

fn definition(wrapper: &Ident, warning: &str, attrs: &TokenStream, private: &TokenStream) -> TokenStream {
    quote! {
        #attrs
        #[doc(hidden)]
        pub struct #wrapper<P> {
            #[deprecated(note = #warning)]
            pub meta: ::core::option::Option<&'static #private::Meta>,
            point: P,
        }

        #attrs
        impl<P> #wrapper<P> {
            #[allow(deprecated)]
            const fn new(meta: ::core::option::Option<&'static #private::Meta>, point: P) -> Self {
                Self { meta, point }
            }
        }

        #attrs
        impl<P> ::core::ops::Deref for #wrapper<P> {
            type Target = P;

            fn deref(&self) -> &P {
                &self.point
            }
        }

        #attrs
        impl<P: #private::Reachable> #private::Reachable for #wrapper<P> {}
    }
}
