//! Views: parameters that a point computes, as declared by `view(…)` or derived from an argument's bound.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, GenericArgument, Generics, PathArguments, Result, Token, Type, TypeParamBound, WherePredicate};

use super::types::{self, Lifetimes, Outside};
use super::{Argument, Kind};
use super::{borrows, valid};
use crate::names;

/// `name: &Type = expression`
#[derive(Clone)]
pub struct Declared {
    pub name: Ident,
    /// The view's type, without the `&`.
    pub ty: Type,
    pub expression: Expr,
}

impl Parse for Declared {
    fn parse(input: ParseStream) -> Result<Self> {
        let advise = |error: Error| Error::new(error.span(), "write a view as `name: &Type = expression`");
        let name = Ident::parse_any(input).map_err(advise)?;
        input.parse::<Token![:]>().map_err(advise)?;
        let written: Type = input.parse()?;
        let ty = match names::peel(&written) {
            Type::Reference(reference) if reference.mutability.is_none() => (*reference.elem).clone(),
            _ => return Err(Error::new_spanned(written, "a view is only read, so its type is `&Type`")),
        };
        input.parse::<Token![=]>().map_err(advise)?;
        Ok(Self { name, ty, expression: input.parse()? })
    }
}

pub struct View {
    pub name: String,
    /// The view's index in the frame. A view that takes an argument's name also takes that argument's index.
    pub place: usize,
    pub source: Source,
}

pub enum Source {
    Declared(Box<Declared>),
    /// `AsRef<X>` or `Borrow<X>`, with the framework's method for it.
    Converted {
        method: &'static str,
        ty: Box<Type>,
    },
    /// `AsRef<X>`, where an extension may replace the argument.
    Substitutable(Box<Type>),
    /// `Into<X>`, which extensions see as an owned `X`.
    Into {
        ty: Box<Type>,
        /// Whether a value that holds the argument may have to be `Send`, `Sync` or `Unpin`.
        needs_auto_traits: bool,
    },
    Printed {
        debug: bool,
        display: bool,
    },
}

impl View {
    /// The type that extensions see, unless they can only format the value.
    pub fn ty(&self) -> Option<&Type> {
        match &self.source {
            Source::Declared(declared) => Some(&declared.ty),
            Source::Converted { ty, .. } | Source::Substitutable(ty) | Source::Into { ty, .. } => Some(ty),
            Source::Printed { .. } => None,
        }
    }

    /// Whether the point has a variable for a copy of the view.
    pub fn may_last(&self) -> bool {
        !matches!(self.source, Source::Printed { .. } | Source::Into { .. })
    }

    /// Whether the body gets a value of another type than the argument's.
    pub fn has_stand_in(&self) -> bool {
        matches!(self.source, Source::Substitutable(_) | Source::Into { .. })
    }
}

/// Checks and returns the declared views of a point, and marks the arguments that they read.
pub fn declared(all: &[Declared], arguments: &mut [Argument], outside: &Outside) -> Result<Vec<View>> {
    let (mut views, mut places) = (Vec::<View>::new(), arguments.len()..);
    for view @ Declared { name: written, ty, expression } in all {
        let (name, refuse) = (names::parameter(written), |message: String| Err(Error::new(written.span(), message)));
        let namesake = arguments.iter().position(|argument| argument.name == name);
        if ["result", "error", "call"].contains(&name.as_str()) || views.iter().any(|other| other.name == name) {
            return refuse(format!("`{name}` already means something to extensions; give this view another name"));
        }
        if namesake.is_some_and(|place| arguments[place].is_visible) {
            return refuse(format!(
                "extensions already see an argument `{name}`; give this view another name, or add `hide({name})`"
            ));
        }
        if outside.spell(ty, Lifetimes::Bound).is_none() {
            return Err(Error::new_spanned(
                ty,
                "extensions cannot name a generic type; give the view a concrete one, or a `dyn Trait`",
            ));
        }
        let place = namesake.or_else(|| places.next()).filter(|&place| place < valid::MOST_ARGUMENTS);
        let Some(place) = place else {
            return refuse(format!(
                "a point can have {} arguments and views at most; group some in a struct",
                valid::MOST_ARGUMENTS
            ));
        };
        for argument in arguments.iter_mut() {
            argument.is_viewed |=
                argument.binding().is_some_and(|binding| reads(expression.to_token_stream(), &binding));
            if argument.is_viewed
                && argument.is_visible
                && matches!(argument.kind, Kind::Exclusive { pinned: true, .. })
            {
                return refuse(format!(
                    "a view cannot read a pinned argument that extensions may change; add `hide({})`",
                    argument.name
                ));
            }
        }
        views.push(View { name, place, source: Source::Declared(Box::new(view.clone())) });
    }
    Ok(views)
}

/// Whether an expression may use the variable `name`, also through a format string.
pub fn reads(expression: TokenStream, name: &Ident) -> bool {
    let tokens: Vec<_> = expression.into_iter().collect();
    let is_dot =
        |at: Option<usize>| matches!(at.map(|at| &tokens[at]), Some(TokenTree::Punct(punct)) if punct.as_char() == '.');
    tokens.iter().enumerate().any(|(at, token)| match token {
        // After one dot the name is a field or a method. After two it is the end of a range, and so a variable.
        TokenTree::Ident(ident) => ident == name && (!is_dot(at.checked_sub(1)) || is_dot(at.checked_sub(2))),
        TokenTree::Group(group) => reads(group.stream(), name),
        TokenTree::Literal(text) => {
            ["}", ":"].iter().any(|end| text.to_string().contains(&format!("{{{}{end}", name.unraw())))
        }
        TokenTree::Punct(_) => false,
    })
}

/// The traits that bound a generic argument, or what it refers to.
pub struct Bounds {
    traits: Vec<syn::PathSegment>,
    /// Whether there is also a bound such as `for<'a> Fn(&'a str)`.
    has_others: bool,
}

const AUTO_TRAITS: [&str; 4] = ["Send", "Sync", "Unpin", "Sized"];

impl Bounds {
    pub fn of(argument: &Argument, generics: &[&Generics]) -> Self {
        let ty = borrows::reference(&argument.ty).map_or(&argument.ty, |reference| &reference.elem);
        let bounds: Vec<_> = match names::peel(ty) {
            Type::ImplTrait(opaque) => opaque.bounds.iter().collect(),
            Type::Path(syn::TypePath { path, .. }) if !argument.is_receiver() => {
                let is_it = |ty: &Type| matches!(names::peel(ty), Type::Path(other) if other.path.get_ident().is_some_and(|name| path.is_ident(name)));
                let parameters = generics.iter().flat_map(|generics| generics.type_params());
                let inline = parameters.filter(|param| path.is_ident(&param.ident)).flat_map(|param| &param.bounds);
                let predicates =
                    generics.iter().flat_map(|generics| &generics.where_clause).flat_map(|clause| &clause.predicates);
                let stated = predicates.filter_map(|predicate| match predicate {
                    WherePredicate::Type(predicate)
                        if predicate.lifetimes.is_none() && is_it(&predicate.bounded_ty) =>
                    {
                        Some(&predicate.bounds)
                    }
                    _ => None,
                });
                inline.chain(stated.flatten()).collect()
            }
            _ => Vec::new(),
        };
        let last_segment = |bound: &TypeParamBound| match bound {
            TypeParamBound::Trait(bound) if bound.lifetimes.is_none() => bound.path.segments.last().cloned(),
            _ => None,
        };
        let traits = Vec::from_iter(bounds.iter().copied().filter_map(last_segment));
        let lifetimes = bounds.iter().filter(|bound| matches!(bound, TypeParamBound::Lifetime(_))).count();
        Self { has_others: traits.len() + lifetimes < bounds.len(), traits }
    }

    pub fn has(&self, name: &str) -> bool {
        self.traits.iter().any(|bound| bound.ident == name)
    }

    /// Whether there is exactly one bound, apart from auto traits and lifetimes.
    pub fn has_one_trait(&self) -> bool {
        let is_auto = |bound: &&syn::PathSegment| AUTO_TRAITS.iter().any(|name| bound.ident == name);
        !self.has_others && self.traits.len() == self.traits.iter().filter(is_auto).count() + 1
    }

    /// What extensions get if the body can take a stand-in for the argument. `escapes` says whether that may end up in
    /// a future or in the result.
    pub fn replaceable(&self, outside: &Outside, escapes: bool) -> Option<Source> {
        self.traits.iter().find_map(|bound| {
            let mut ty = concrete_argument(bound, outside)?.clone();
            let mut has_elided = false;
            types::for_each_elided(&mut ty, &mut |_| has_elided = true);
            let needs_auto_traits = escapes || self.traits.len() > 1;
            match bound.ident.to_string().as_str() {
                _ if has_elided => None,
                "AsRef" if !outside.has_named_lifetime(&ty) => Some(Source::Substitutable(Box::new(ty))),
                "Into" => Some(Source::Into { ty: Box::new(ty), needs_auto_traits }),
                _ => None,
            }
        })
    }

    /// The view that the bounds give: the first conversion to a concrete type, or else `Debug` and `Display`.
    pub fn view(&self, outside: &Outside) -> Option<Source> {
        let converted = self.traits.iter().find_map(|bound| {
            let (_, method) = [("AsRef", "view_as_ref"), ("Borrow", "view_borrow")]
                .into_iter()
                .find(|(name, _)| bound.ident == name)?;
            Some(Source::Converted { method, ty: Box::new(concrete_argument(bound, outside)?.clone()) })
        });
        let (debug, display) = (self.has("Debug"), self.has("Display"));
        converted.or((debug || display).then_some(Source::Printed { debug, display }))
    }
}

/// The `X` of a bound such as `AsRef<X>`, unless it is generic.
fn concrete_argument<'b>(bound: &'b syn::PathSegment, outside: &Outside) -> Option<&'b Type> {
    let PathArguments::AngleBracketed(generic) = &bound.arguments else { return None };
    let GenericArgument::Type(ty) = generic.args.first()? else { return None };
    outside.spell(ty, Lifetimes::Bound).map(|_| ty)
}
