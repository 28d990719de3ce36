//! The type or trait that a block's points belong to.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{
    Attribute, Error, Generics, ItemImpl, ItemTrait, Lifetime, Result, Type, TypeParamBound, Visibility, parse_quote,
};

use super::options::Options;
use super::types;
use crate::names;
use crate::syntax::{Block, Header, Member};

pub struct Owner {
    pub header: ItemImpl,
    /// The type's part of a key.
    pub name: String,
    /// Tells this block from others of the same type in its module.
    pub fingerprint: u64,
    /// `Self`, with every `'_` given a name, which is then in `lifetimes`.
    pub self_ty: Type,
    pub lifetimes: Vec<Ident>,
    /// The block's associated types, without generic or conditional ones.
    pub associated: Vec<(Ident, Type)>,
    pub holder: Holder,
}

/// The type or trait that holds the constants through which extensions name the points.
pub enum Holder {
    Type { ty: Box<Type>, is_anchored: bool },
    Trait { name: Ident, visibility: Visibility },
}

impl Owner {
    pub fn new(block: &Block, options: &Options) -> Result<Self> {
        let header = match &block.header {
            Header::Impl(header) => (**header).clone(),
            Header::Trait(header) => return Ok(Self::of_trait(header)),
        };
        let named = behind_references(&header.self_ty);
        let name = local_name(named, &header.generics).ok_or_else(|| {
            Error::new_spanned(&header.self_ty, "points need a type of this crate to belong to; have the method call an extensible free function, or wrap this type in your own")
        })?;

        let mut self_ty = (*header.self_ty).clone();
        let mut lifetimes: Vec<_> = header.generics.lifetimes().map(|param| param.lifetime.ident.clone()).collect();
        types::for_each_elided(&mut self_ty, &mut |slot| {
            let ident = format_ident!("owner{}", lifetimes.len());
            lifetimes.push(ident.clone());
            *slot = Some(Lifetime { apostrophe: ident.span(), ident });
        });

        let associated = block.members.iter().filter_map(|member| match member {
            Member::Type(item) if item.generics.params.is_empty() && !item.attrs.iter().any(is_cfg) => {
                Some((item.ident.clone(), item.ty.clone()))
            }
            _ => None,
        });
        Ok(Self {
            name: name.unraw().to_string(),
            fingerprint: BuildHasherDefault::<DefaultHasher>::new().hash_one(header.to_token_stream().to_string()),
            self_ty,
            lifetimes,
            associated: associated.collect(),
            holder: Holder::Type {
                ty: Box::new(options.anchor.as_ref().unwrap_or(named).clone()),
                is_anchored: options.anchor.is_some(),
            },
            header,
        })
    }

    /// A trait is modelled as an `impl` block on a type that cannot be named.
    fn of_trait(header: &ItemTrait) -> Self {
        let ItemTrait { attrs, ident, generics, vis, .. } = header;
        let (parameters, _, where_clause) = generics.split_for_impl();
        Self {
            header: parse_quote!(#(#attrs)* impl #parameters Self #where_clause {}),
            name: ident.unraw().to_string(),
            fingerprint: 0,
            self_ty: parse_quote!(Self),
            lifetimes: generics.lifetimes().map(|param| param.lifetime.ident.clone()).collect(),
            associated: Vec::new(),
            holder: Holder::Trait { name: ident.clone(), visibility: vis.clone() },
        }
    }

    pub fn is_trait(&self) -> bool {
        matches!(self.holder, Holder::Trait { .. })
    }

    /// Whether the block is a trait that has the attribute called `name`.
    pub fn is_trait_with(&self, name: &str) -> bool {
        let is_named = |attr: &Attribute| attr.path().segments.last().is_some_and(|last| last.ident == name);
        self.is_trait() && self.header.attrs.iter().any(is_named)
    }

    /// The names that `self_ty` has in place of `'_`.
    pub fn anonymous_lifetimes(&self) -> impl Iterator<Item = Lifetime> {
        let anonymous = self.lifetimes.iter().skip(self.header.generics.lifetimes().count());
        anonymous.map(|ident| Lifetime { apostrophe: ident.span(), ident: ident.clone() })
    }

    pub fn is_trait_impl(&self) -> bool {
        self.header.trait_.is_some()
    }
}

/// Strips references, so that the points of `impl IntoIterator for &Cart` belong to `Cart`.
pub fn behind_references(ty: &Type) -> &Type {
    match names::peel(ty) {
        Type::Reference(reference) => behind_references(&reference.elem),
        other => other,
    }
}

/// The type's name, or `None` if the type plainly belongs to another crate. rustc reports any other foreign type.
fn local_name<'a>(ty: &'a Type, generics: &Generics) -> Option<&'a Ident> {
    let path = match ty {
        Type::Path(ty) if ty.qself.is_none() => &ty.path,
        Type::TraitObject(object) => object
            .bounds
            .iter()
            .find_map(|bound| if let TypeParamBound::Trait(bound) = bound { Some(&bound.path) } else { None })?,
        _ => return None,
    };
    let first = &path.segments.first()?.ident;
    let foreign = path.leading_colon.is_some()
        || ["std", "core", "alloc"].iter().any(|name| first == name)
        || types::parameters(generics).contains(first);
    path.segments.last().map(|last| &last.ident).filter(|_| !foreign)
}

fn is_cfg(attr: &Attribute) -> bool {
    attr.path().is_ident("cfg")
}

/// The `cfg` and lint attributes that our generated items must inherit, because they repeat the user's types.
pub fn inherited_attrs(attrs: &[Attribute]) -> impl Iterator<Item = TokenStream> {
    attrs.iter().filter_map(|attr| {
        let syn::Meta::List(syn::MetaList { path, tokens, .. }) = &attr.meta else { return None };
        if path.is_ident("allow") || path.is_ident("expect") {
            Some(quote!(#[allow(#tokens)]))
        } else {
            is_cfg(attr).then(|| quote!(#[cfg(#tokens)]))
        }
    })
}
