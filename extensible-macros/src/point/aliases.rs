//! The constants through which extensions name points. The framework's `lookup` says how they are found.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Generics, Type, Visibility};

use super::{constant, deprecation, holder_generics};
use crate::model::Point;
use crate::model::owner::{Holder, Owner, inherited_attrs};
use crate::model::types;
use crate::names;

/// A constant through which extensions name a point. A renamed point can have several.
pub struct Alias {
    name: String,
    attrs: TokenStream,
    visibility: TokenStream,
    hook: TokenStream,
    /// The private constant that the alias stands for.
    value: Ident,
    /// The type that wraps the constant if the point is deprecated, or the name is a former one.
    deprecated: Option<Ident>,
}

impl Alias {
    pub fn of(point: &Point) -> Vec<Self> {
        let function = point.function;
        let is_trait_method = point.owner.is_some_and(Owner::is_trait_impl);
        // Other points are `pub(crate)`, so that a crate's own tree can extend its private functions.
        let is_public = is_trait_method || matches!(function.vis, Visibility::Public(_));
        let alias = |name: String| Self {
            name,
            attrs: inherited_attrs(&function.attrs).chain(inherited_attrs(&function.inner_attrs)).collect(),
            visibility: if is_public { quote!(pub) } else { quote!(pub(crate)) },
            hook: constant::hook_type(point),
            value: point.constant(),
            deprecated: deprecation::wrapper(point),
        };
        // A renamed point can still be reached by the path to its function.
        let own_name =
            Some(function.sig.ident.unraw().to_string()).filter(|own| *own != point.name && !is_trait_method);
        let former = point.former_names_in_place().into_iter();
        let former =
            former.map(|(name, _)| Self { deprecated: Some(deprecation::former_wrapper(point)), ..alias(name) });
        [point.name.clone()].into_iter().chain(own_name).map(alias).chain(former).collect()
    }

    pub fn constant(&self, private: &TokenStream) -> TokenStream {
        self.constant_of(self.typed_value(private))
    }

    fn constant_of(&self, (ty, value): (TokenStream, TokenStream)) -> TokenStream {
        let (Self { attrs, visibility, .. }, name) = (self, names::point_constant(&self.name, self.value.span()));
        quote!(#attrs #[doc(hidden)] #visibility const #name: #ty = #value;)
    }

    fn typed_value(&self, private: &TokenStream) -> (TokenStream, TokenStream) {
        let Self { hook, value, .. } = self;
        self.wrapped(quote!(#private::PointRef<#hook>), quote!(#value))
    }

    fn unanchored_value(&self, private: &TokenStream) -> (TokenStream, TokenStream) {
        let Self { hook, value, .. } = self;
        self.wrapped(quote!(#private::Unanchored<#hook>), quote!(#private::unanchored(#value)))
    }

    fn wrapped(&self, ty: TokenStream, value: TokenStream) -> (TokenStream, TokenStream) {
        let constant = &self.value;
        match &self.deprecated {
            Some(wrapper) => (quote!(#wrapper<#ty>), quote!(#wrapper::new(#constant.meta, #value))),
            None => (ty, value),
        }
    }
}

/// The items that hold the aliases of a block's points.
pub fn of_block(owner: &Owner, aliases: &[Alias], private: &TokenStream) -> TokenStream {
    let attrs: TokenStream = inherited_attrs(&owner.header.attrs).collect();
    match &owner.holder {
        Holder::Trait { name, visibility } => of_trait(name, visibility, &attrs, aliases, private),
        Holder::Type { ty, is_anchored: true } => {
            inherent_impl(ty, &Generics::default(), &attrs, aliases.iter().map(|alias| alias.constant(private)))
        }
        Holder::Type { ty, is_anchored: false } => {
            let generics = holder_generics::of(owner, ty);
            if types::parameters(&generics).is_empty() {
                return inherent_impl(ty, &generics, &attrs, aliases.iter().map(|alias| alias.constant(private)));
            }
            let unanchored = |alias: &Alias| alias.constant_of(alias.unanchored_value(private));
            let mut items = inherent_impl(ty, &generics, &attrs, aliases.iter().map(unanchored));
            items.extend(aliases.iter().map(|alias| stand_in(owner, &attrs, alias, private)));
            items
        }
    }
}

fn inherent_impl(
    ty: &Type,
    generics: &Generics,
    attrs: &TokenStream,
    constants: impl Iterator<Item = TokenStream>,
) -> TokenStream {
    let where_clause = &generics.where_clause;
    quote!(#attrs impl #generics #ty #where_clause { #(#constants)* })
}

/// Defines a type without parameters in the generic type's module. A path or a tree finds the point on this stand-in,
/// and so needs no type arguments.
///
/// The stand-in is imported by a glob, so that two blocks with a method of the same name clash only if it is used.
fn stand_in(owner: &Owner, of_block: &TokenStream, alias: &Alias, private: &TokenStream) -> TokenStream {
    let (name, span) = (&alias.name, alias.value.span());
    let (module, stand_in) = (format_ident!("{}_as_{name}", alias.value), names::stand_in(&owner.name, name, span));
    let (own, constant) = (&alias.attrs, alias.constant(private));
    let attrs = quote!(#of_block #own);
    quote! {
        #attrs mod #module { #[doc(hidden)] pub enum #stand_in {} }
        #attrs #[doc(hidden)] #[allow(ambiguous_glob_reexports)] pub use #module::*;
        #attrs impl #module::#stand_in { #constant }
    }
}

fn of_trait(
    name: &Ident,
    visibility: &Visibility,
    attrs: &TokenStream,
    aliases: &[Alias],
    private: &TokenStream,
) -> TokenStream {
    let mut name = name.clone();
    name.set_span(names::ours_at(name.span()));
    let points = format_ident!("PointsOf{}_", name.unraw(), span = name.span());
    let (mut fields, mut values) = (Vec::new(), Vec::new());
    for alias @ Alias { attrs, .. } in aliases {
        let field = names::identifier(&alias.name, alias.value.span());
        let (ty, value) = alias.typed_value(private);
        fields.push(quote!(#attrs pub #field: #ty));
        values.push(quote!(#attrs #field: #value));
    }
    quote! {
        #attrs #[doc(hidden)] #visibility struct #points { #(#fields),* }
        #attrs #[doc(hidden)] #visibility const #name: #points = #points { #(#values),* };
        #attrs #[doc(hidden)] #visibility use #private::point_of_trait as #name;
    }
}
