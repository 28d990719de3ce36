//! Judging from its written bounds whether a generic result is `Send`.
//!
//! A constant outside the function needs the answer, and cannot ask the compiler, since it has no type parameters.

use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Generics, Type, TypeParamBound, TypePath, TypeReference, WherePredicate};

use super::Point;
use super::types::Lifetimes;
use crate::names;

/// The generic parts of a result that lack the bound which would make the result `Send`.
#[derive(Default)]
pub struct Unbounded {
    /// One of them is an `impl Trait`.
    pub has_opaque: bool,
    has_named: bool,
}

impl Unbounded {
    pub fn in_result(point: &Point) -> Self {
        let mut search = Search { point, needed: "Send", found: Self::default() };
        search.visit_type_mut(&mut point.result.clone());
        search.found
    }

    pub fn is_empty(&self) -> bool {
        !self.has_opaque && !self.has_named
    }
}

struct Search<'a> {
    point: &'a Point<'a>,
    /// The trait that the visited type must implement.
    needed: &'static str,
    found: Unbounded,
}

impl VisitMut for Search<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        if self.point.outside.spell(ty, Lifetimes::Bound).is_some() || self.has_bound(ty) {
            return;
        }
        let last_name = |path: &TypePath| path.path.segments.last().map(|last| last.ident.to_string());
        match ty {
            Type::ImplTrait(opaque) => self.found.has_opaque |= !self.is_among(&opaque.bounds),
            Type::TraitObject(object) => self.found.has_named |= !self.is_among(&object.bounds),
            Type::Path(path) if self.is_parameter_or_its_type(path) => self.found.has_named = true,
            Type::Reference(TypeReference { mutability: None, .. }) => self.visit_parts(ty, &["Sync"]),
            Type::Path(path) if last_name(path).is_some_and(|name| name == "Arc") => {
                self.visit_parts(ty, &["Send", "Sync"])
            }
            Type::Path(path) if last_name(path).is_some_and(|name| name == "Rc") => {
                self.found.has_named = true;
                visit_mut::visit_type_mut(self, ty);
            }
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}

impl Search<'_> {
    fn visit_parts(&mut self, ty: &mut Type, traits: &[&'static str]) {
        let outer = self.needed;
        for needed in traits {
            self.needed = needed;
            visit_mut::visit_type_mut(self, ty);
        }
        self.needed = outer;
    }

    fn is_among<'b>(&self, bounds: impl IntoIterator<Item = &'b TypeParamBound>) -> bool {
        bounds.into_iter().any(|bound| match bound {
            TypeParamBound::Trait(bound) => bound.path.segments.last().is_some_and(|last| last.ident == self.needed),
            _ => false,
        })
    }

    fn has_bound(&self, ty: &Type) -> bool {
        let text = |ty: &Type| names::peel(ty).to_token_stream().to_string();
        let written = text(ty);
        let is_inline = |generics: &Generics| {
            generics.type_params().any(|param| param.ident == written && self.is_among(&param.bounds))
        };
        let is_stated = |predicate: &WherePredicate| match predicate {
            WherePredicate::Type(stated) => text(&stated.bounded_ty) == written && self.is_among(&stated.bounds),
            _ => false,
        };
        self.point.generics().any(|generics| {
            is_inline(generics) || generics.where_clause.iter().flat_map(|clause| &clause.predicates).any(is_stated)
        })
    }

    /// Whether the path is a type parameter or `Self`, or an associated type of one.
    fn is_parameter_or_its_type(&self, path: &TypePath) -> bool {
        let Some(first) = path.path.segments.first().map(|first| &first.ident) else { return false };
        let declares = |generics: &Generics| generics.type_params().any(|param| param.ident == *first);
        path.qself.is_some() || first == "Self" || self.point.generics().any(declares)
    }
}
