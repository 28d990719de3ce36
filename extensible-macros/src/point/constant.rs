//! The hidden constant beside a point: its hook type, its description, and its `static`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::Type;
use syn::spanned::Spanned;

use super::description::{self, is_fixed, probe_for_any_lifetime};
use super::{deprecation, generic};
use crate::model::borrows;
use crate::model::owner::inherited_attrs;
use crate::model::seen::{Seen, result_lifetime};
use crate::model::types::Lifetimes;
use crate::model::view::{Source, View};
use crate::model::{Argument, Kind, Place, Point};
use crate::names;

/// Emits the point's private constant. It goes in the module, and the function's body refers to it.
pub fn expand(point: &Point) -> TokenStream {
    let Point { private, function, owner, .. } = point;
    let defined = point.constant();
    let hook = hook_type(point);
    let meta = description::meta(point);
    let fail = fail(point);
    let check_of_keys = check_of_keys(point);
    let lens = cfg!(feature = "dynamic").then(|| lens(point));
    let of_block = owner.iter().flat_map(|owner| inherited_attrs(&owner.header.attrs));
    let attrs = of_block.chain(inherited_attrs(&function.attrs)).chain(inherited_attrs(&function.inner_attrs));
    let attrs: TokenStream = attrs.collect();
    let deprecation = deprecation::definitions(point, &attrs);
    quote! {
        #deprecation
        #attrs
        const #defined: #private::PointRef<#hook> = {
            use #private::Fallback as _;
            const __META: &#private::Meta = &#meta;
            #fail
            #check_of_keys
            static __SITE: #private::Site = #private::site!(#defined __META [#lens]);
            #private::link!(#private::Item::Point(&__SITE));
            #[inline(always)]
            fn __site() -> &'static #private::Site { &__SITE }
            #private::PointRef { site: __site, meta: ::core::option::Option::Some(__META), hook_type: ::core::marker::PhantomData }
        };
    }
}

/// The function of the option `fail`. It is checked here and counts as used, whether or not there is a lens to call it.
fn fail(point: &Point) -> Option<TokenStream> {
    let Point { hookpoint, options, .. } = point;
    let function = options.fail.as_ref()?;
    let span = names::ours_at(function.span());
    let located = |tokens| names::map_spans(tokens, &|own| own.located_at(span));
    let (seen, private) = (located(point.seen_type(Lifetimes::Static)), located(point.private.clone()));
    let error = quote_spanned!(span=> <#seen as #private::Fails>::Error);
    // The block gives the function the same span as its type, so that rustc reports a mistake in the type once.
    let function = quote_spanned!(span=> { #function });
    let usage = quote_spanned!(span=> let _ = __FAIL;);
    Some(quote! {
        const __FAIL: fn(#hookpoint::ExtensionError) -> #error = #function;
        #usage
    })
}

fn check_of_keys(point: &Point) -> Option<TokenStream> {
    let private = &point.private;
    let was = point.options.was.iter().chain(&point.options.block_was).next()?;
    let panic = quote_spanned!(was.span()=> ::core::panic!("`was` gives the key that this point still has; remove it"));
    Some(quote!(const _: () = if #private::was_itself(__META) { #panic };))
}

/// Elided and hidden lifetimes in a `Fn`'s parameters are higher-ranked, so one hook fits every call.
pub fn hook_type(point: &Point) -> TokenStream {
    let Point { private, hookpoint, .. } = point;
    let result = point.seen_type(Lifetimes::Bound);
    let frame = point.places().rfold(quote!(()), |rest, (_, place)| {
        let passed = match place {
            Place::Argument(argument) => passed_type(point, argument).unwrap_or_else(|| quote!(())),
            Place::View(view) => view_type(point, view),
        };
        quote!((#passed, #rest))
    });
    let (named, elided) = (point.outside.binder(), result_lifetime());
    quote! {
        dyn for<'__call, #elided, #(#named),*> ::core::ops::Fn(&'__call mut #frame, &'__call mut #hookpoint::Call, #private::Slot<'__call, '_, #result>)
            + ::core::marker::Send + ::core::marker::Sync
    }
}

/// What the framework's `site!` needs to write the point's JSON lens.
fn lens(point: &Point) -> TokenStream {
    let result = match point.seen {
        Seen::Nothing => None,
        Seen::ErrorOnly(_) => Some(quote!(__value { false })),
        Seen::Whole => {
            let probe = probe_for_any_lifetime(point, |lifetimes| point.outside.spell(&point.result, lifetimes));
            Some(
                quote!(__value { #probe::ALWAYS_SERIALIZE && !#probe::ALWAYS_RESULT || #probe::ALWAYS_SERIALIZE_SUCCESS }),
            )
        }
    };
    let places = point.places().filter_map(|(index, place)| {
        let some = quote!(::core::option::Option::Some(__passed));
        let (passed, access) = match place {
            Place::View(View { source: Source::Substitutable(_), .. }) => (some, quote!((**) replace(*))),
            Place::View(View { source: Source::Into { .. }, .. }) => (some, quote!((*) assign(*))),
            Place::View(_) => (some, quote!((**))),
            Place::Argument(argument) if !argument.is_visible => return None,
            Place::Argument(argument) => {
                let (read, write) = match argument {
                    _ if argument.is_sliced() => (quote!((**)), quote!(replace(*))),
                    _ if argument.is_passed_in_its_option() => (quote!((*)), quote!(assign(*))),
                    _ => (quote!((**)), quote!(assign(**))),
                };
                let write = Some(write).filter(|_| !is_fixed(argument));
                (if argument.is_passed_as_option() { some } else { quote!(__passed) }, quote!(#read #write))
            }
        };
        let pattern = pattern_at(index, &passed);
        Some(quote!(, #index #pattern __passed #access))
    });
    let unconverted = point.views.iter().filter(|view| matches!(view.source, Source::Into { .. })).map(|view| {
        let (index, pattern) = (view.place, pattern_at(view.place, &quote!(__passed)));
        quote!(; #index #pattern __passed)
    });
    let fail = point.options.fail.as_ref().map(|_| quote!(__FAIL));
    quote!(#result #fail #(#places)* #(#unconverted)*)
}

/// A pattern for a frame, which has `element` at `index`.
pub fn pattern_at(index: usize, element: &TokenStream) -> TokenStream {
    (0..index).fold(quote!((#element, _)), |rest, _| quote!((_, #rest)))
}

fn view_type(point: &Point, view: &View) -> TokenStream {
    let (private, spell) = (&point.private, |ty: &Type| point.outside.spell(ty, Lifetimes::Bound));
    let pointee = match &view.source {
        Source::Into { ty, .. } => {
            let (ty, is_shown) = (spell(ty), generic::is_shown(point, view));
            return quote!(&mut ::core::option::Option<<#ty as #private::Converted<#is_shown>>::Held>);
        }
        Source::Substitutable(ty) => {
            let ty = spell(ty);
            return quote!(::core::option::Option<#private::Substitutable<'_, #ty>>);
        }
        Source::Converted { ty, .. } if point.is_async() => {
            let (shareable, ty) = (shareable(point, ty), spell(ty));
            quote!(<#ty as #shareable>::View)
        }
        // A `dyn Trait` from a bound is `'static`, so `Same` keeps it so. In a declared view it takes the lifetime of
        // the `&`, as usual.
        Source::Converted { ty, .. } => spell(ty).map(|ty| quote!(#private::Same<#ty>)).unwrap_or_default(),
        Source::Declared(declared) => spell(&declared.ty).unwrap_or_default(),
        Source::Printed { debug, display } if point.is_async() => quote!(#private::Rendered<#debug, #display>),
        Source::Printed { debug, display } => quote!(#private::Printed<'_, #debug, #display>),
    };
    quote!(::core::option::Option<&#pointee>)
}

/// The trait through which an async point passes a view of type `ty`.
pub fn shareable(point: &Point, ty: &Type) -> TokenStream {
    let (private, ty) = (&point.private, point.outside.spell(ty, Lifetimes::Static));
    quote!(#private::Shareable<{ use #private::Fallback as _; #private::Probe::<#ty>::SYNC }>)
}

fn passed_type(point: &Point, argument: &Argument) -> Option<TokenStream> {
    let private = &point.private;
    let spell = |ty| point.outside.spell(ty, Lifetimes::Bound).filter(|_| argument.is_visible);
    let pointee = spell(argument.pointee())?;
    if argument.is_passed_in_its_option() {
        return Some(quote!(&mut ::core::option::Option<#pointee>));
    }
    let passed = match argument.kind {
        Kind::Text if argument.is_passed_as_viewed() => quote!(#private::Viewed<'_, #private::Cow<'_, #pointee>>),
        _ if argument.is_passed_as_viewed() => quote!(#private::Viewed<'_, #pointee>),
        _ if argument.is_sliced() => quote!(#private::Sliced<'_, '_, #pointee>),
        Kind::Owned | Kind::Exclusive { pinned: false, .. } => quote!(&mut #pointee),
        Kind::Exclusive { pinned: true, .. } => quote!(::core::pin::Pin<&mut #pointee>),
        Kind::Text => quote!(&mut #private::Cow<'_, #pointee>),
        Kind::Shared => {
            let is_elided = borrows::reference(&argument.ty).and_then(borrows::named_lifetime).is_none();
            if is_elided && point.borrows.result_is_elided && point.borrows.is_source(argument.is_receiver()) {
                let lifetime = result_lifetime();
                quote!(&#lifetime #pointee)
            } else {
                spell(&argument.ty)?
            }
        }
    };
    Some(if argument.is_passed_as_option() { quote!(::core::option::Option<#passed>) } else { passed })
}
