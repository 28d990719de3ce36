//! The variables through which a point shows a generic argument or a view, and what the body gets in its place.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::Type;

use crate::model::Point;
use crate::model::types::{self, Lifetimes};
use crate::model::view::{Source, View};
use crate::names::ours;

/// The variable that holds a copy of the view.
pub fn copy_of(view: &View) -> Ident {
    format_ident!("__copy{}", view.place, span = Span::mixed_site())
}

/// The variable that holds what takes the argument's place: an `AsRef`'s substitute, or a converted `Into`.
pub fn stand_in_of(view: &View) -> Ident {
    format_ident!("__stand_in{}", view.place, span = Span::mixed_site())
}

/// Declares the variables of one view, where `__run` is in scope. `argument` is the variable at the view's place.
pub fn declare(point: &Point, view: &View, argument: Option<&Ident>) -> TokenStream {
    let private = &point.private;
    let (copy, stand_in) = (copy_of(view), stand_in_of(view));
    let mut declarations = TokenStream::new();
    declarations.extend(view.may_last().then(|| ours!(let mut #copy = ::core::option::Option::None;)));
    declarations.extend(match &view.source {
        Source::Substitutable(ty) => Some(ours!(let mut #stand_in = #private::Substitute::<#ty>::NONE;)),
        Source::Into { ty, .. } => {
            let (is_shown, index) = (is_shown(point, view), view.place as u32);
            Some(ours!(let mut #stand_in = #private::convert_if_asked::<#is_shown, #ty, _>(&mut #argument, &__run, #index);))
        }
        _ => None,
    });
    declarations
}

/// A constant block that says whether the view can be copied.
pub fn lasts(point: &Point, view: &View) -> TokenStream {
    let (private, constant, index) = (&point.private, point.constant(), view.place);
    quote!({ #private::lasts(#constant.meta, #index) })
}

/// A constant block that says whether an `impl Into` is shown. It is not if holding its target could make a future or
/// a closure less `Send`.
pub fn is_shown(point: &Point, view: &View) -> TokenStream {
    let private = &point.private;
    let Source::Into { ty, needs_auto_traits: true } = &view.source else { return quote!(true) };
    let ty = point.outside.spell(ty, Lifetimes::Static);
    quote!({ use #private::Fallback as _; #private::Probe::<#ty>::KEEPS_AUTO_TRAITS })
}

/// The value that the body gets in place of the variable `argument`.
pub fn hand_over(point: &Point, view: &View, argument: &Ident) -> TokenStream {
    let private = &point.private;
    let stand_in = stand_in_of(view);
    let ty = view.ty().expect("a stand-in has a type");
    if let Source::Substitutable(_) = view.source {
        return ours!(#private::Probed((#argument, #private::Probe::<#ty>::NEW)).substituted(&mut #stand_in));
    }
    let (is_shown, index) = (is_shown(point, view), view.place as u32);
    let into = into_of_closure(point, ty);
    ours!({
        #into
        let __converted = #private::Probed(&mut #stand_in).hand_over_converted(&__run, #index);
        __into(#private::conversion::<#is_shown, #ty, _>(#argument, __converted))
    })
}

/// Defines `__into`, which makes an `impl Into<X>` of a closure. The orphan rule keeps that out of the framework. The
/// type is opaque so that the body's `.into()` has one meaning, as it has for the argument.
fn into_of_closure(point: &Point, ty: &Type) -> TokenStream {
    let ty = point.outside.spell(ty, Lifetimes::Bound).unwrap_or_default();
    let lifetimes = point.outside.binder().filter(|lifetime| types::mentions_lifetime(ty.clone(), lifetime));
    let generics = ours!(<#(#lifetimes,)* __Convert: ::core::ops::FnOnce() -> #ty>);
    ours! {
        struct __Deferred<__Convert>(__Convert);
        impl #generics ::core::convert::From<__Deferred<__Convert>> for #ty {
            #[inline]
            fn from(__deferred: __Deferred<__Convert>) -> Self { (__deferred.0)() }
        }
        #[inline(always)]
        fn __into #generics (__convert: __Convert) -> impl ::core::convert::Into<#ty> { __Deferred(__convert) }
    }
}
