//! The hidden constant beside a point: its hook type, its description, and its `static`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Meta, Type};

use super::{deprecation, signature_text};
use crate::model::borrows;
use crate::model::owner::inherited_attrs;
use crate::model::seen::{Seen, result_lifetime};
use crate::model::sendable::Unbounded;
use crate::model::types::Lifetimes;
use crate::model::view::{Source, View};
use crate::model::{Argument, Kind, Place, Point};
use crate::names;

/// Emits the point's private constant. It goes in the module, and the function's body refers to it.
pub fn expand(point: &Point) -> TokenStream {
    let Point { private, function, owner, .. } = point;
    let defined = point.constant();
    let hook = hook_type(point);
    let meta = meta(point);
    let lens = cfg!(feature = "dynamic").then(|| lens(point));
    let of_block = owner.iter().flat_map(|owner| inherited_attrs(&owner.header.attrs));
    let attrs = of_block.chain(inherited_attrs(&function.attrs)).chain(inherited_attrs(&function.inner_attrs));
    let attrs: TokenStream = attrs.collect();
    let deprecation = deprecation::definition(point, &attrs);
    quote! {
        #deprecation
        #attrs
        const #defined: #private::PointRef<#hook> = {
            use #private::Fallback as _;
            const __META: &#private::Meta = &#meta;
            static __SITE: #private::Site = #private::site!(#defined __META [#lens]);
            #private::link!(#private::Item::Point(&__SITE));
            #[inline(always)]
            fn __site() -> &'static #private::Site { &__SITE }
            #private::PointRef { site: __site, meta: ::core::option::Option::Some(__META), hook_type: ::core::marker::PhantomData }
        };
    }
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
        let pattern = (0..index).fold(quote!((#passed, _)), |rest, _| quote!((_, #rest)));
        Some(quote!(, #index #pattern __passed #access))
    });
    quote!(#result #(#places)*)
}

fn view_type(point: &Point, view: &View) -> TokenStream {
    let (private, spell) = (&point.private, |ty: &Type| point.outside.spell(ty, Lifetimes::Bound));
    let pointee = match &view.source {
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

fn meta(point: &Point) -> TokenStream {
    let Point { private, function, name, .. } = point;
    let module = point.options.module.as_ref().map_or_else(|| quote!(::core::module_path!()), |module| quote!(#module));
    let qualified = point.owner.map_or_else(|| format!("::{name}"), |owner| format!("::{}::{name}", owner.name));
    let signature = signature_text::of(&function.sig);
    let docs = function.attrs.iter().chain(&function.inner_attrs).filter_map(|attr| match &attr.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => Some(&doc.value),
        _ => None,
    });
    let deprecated = deprecation::note(point).map_or_else(|| quote!(None), |note| quote!(Some(#note)));
    let position = quote_spanned!(function.sig.ident.span()=> file: ::core::file!(), line: ::core::line!());
    let (is_async, loops) = (point.is_async(), point.loops());
    let params = point.places().map(|(_, place)| param(point, place));
    let is_viewed = |argument: &Argument| argument.is_viewed && argument.is_visible && argument.kind != Kind::Shared;
    let viewed: u32 =
        point.arguments.iter().enumerate().map(|(index, argument)| u32::from(is_viewed(argument)) << index).sum();
    let (first, visible, seen) = (point.options.first, point.shows_result(), point.seen_type(Lifetimes::Static));
    let sends = match is_async && point.can_probe_seen() {
        true => quote!(send: #private::Probe::<#seen>::SEND, success_send: #private::Probe::<#seen>::SUCCESS_SEND),
        false => quote!(send: false, success_send: false),
    };
    let lent_to_body = lent_to_body(point);
    let needs_local_token = needs_local_token(point);
    let result = quote!(#private::Returns {
        visible: #visible,
        can_fail: #private::Probe::<#seen>::CAN_FAIL,
        needs_local_token: #needs_local_token,
        #sends
    });
    let fields = quote! {
        key: ::core::concat!(#module, #qualified),
        signature: #signature,
        doc: ::core::concat!(#(#docs, "\n"),*),
        deprecated: ::core::option::Option::#deprecated,
        #position,
        is_async: #is_async,
        loops: #loops,
        first: #first,
        viewed: #viewed,
        lent_to_body: #lent_to_body,
        params: &[#(#params),*],
        result: #result,
    };
    if !cfg!(feature = "schemas") {
        return quote!(#private::Meta { #fields });
    }
    let forms = point.places().map(|(_, place)| form(point, place));
    let result = (!matches!(point.seen, Seen::Nothing)).then_some(seen);
    quote!(#private::meta_with_forms!({ #fields } #([#forms])* => [#result]))
}

fn lent_to_body(point: &Point) -> u32 {
    let is_lent = |argument: &Argument| matches!(argument.kind, Kind::Exclusive { .. });
    let views_read_one = point.arguments.iter().any(|argument| argument.is_viewed && is_lent(argument));
    let bits = point.places().map(|(index, place)| {
        let may_change = match place {
            Place::Argument(argument) => is_lent(argument) && argument.is_visible,
            Place::View(View { source: Source::Declared(_), .. }) => views_read_one,
            Place::View(view) => is_lent(&point.arguments[view.place]),
        };
        u32::from(may_change) << index
    });
    bits.sum()
}

fn needs_local_token(point: &Point) -> TokenStream {
    let private = &point.private;
    if !point.is_async() || point.shows_result() {
        return quote!(false);
    }
    match point.spell_result(&point.result, Lifetimes::Static) {
        Some(concrete) => quote!(!#private::Probe::<#concrete>::SEND),
        None => (!Unbounded::in_result(point).is_empty()).into_token_stream(),
    }
}

/// The type whose JSON form a place has.
fn json_type(point: &Point, place: Place, lifetimes: Lifetimes) -> Option<TokenStream> {
    let ty = match place {
        Place::Argument(argument) => argument.is_visible.then(|| argument.pointee())?,
        Place::View(View { source: Source::Declared(declared), .. }) => &declared.ty,
        Place::View(View { source: Source::Converted { ty, .. }, .. }) => ty,
        Place::View(View { source: Source::Printed { .. }, .. }) => return None,
    };
    point.outside.spell(names::peel(ty), lifetimes)
}

/// A probe of a type for every lifetime at once. An ordinary probe would also pick an impl that is only for `'static`.
fn probe_for_any_lifetime(point: &Point, spell: impl Fn(Lifetimes) -> Option<TokenStream>) -> Option<TokenStream> {
    let private = &point.private;
    let elided = spell(Lifetimes::Elided)?;
    // The result of a function type follows its own rules of elision.
    let ty = if elided.to_string().contains("->") { spell(Lifetimes::Static)? } else { elided };
    Some(quote!(#private::Probe::<fn(&()) -> #private::Probe<#ty>>))
}

/// What the framework's `meta_with_forms!` needs to know of a place.
fn form(point: &Point, place: Place) -> Option<TokenStream> {
    let ty = json_type(point, place, Lifetimes::Static)?;
    let Place::Argument(argument) = place else { return Some(quote!(#ty as #ty)) };
    let other = point.options.shapes.iter().find(|(name, _)| names::parameter(name) == argument.name);
    let described = other.map_or_else(|| ty.clone(), |(_, other)| quote!(#other));
    Some(match argument.kind {
        Kind::Text => quote!(#ty as #described, DESERIALIZE_COPY),
        _ if is_fixed(argument) => quote!(#ty as #described),
        _ => quote!(#ty as #described, DESERIALIZE),
    })
}

/// Whether the argument can never be replaced from JSON.
fn is_fixed(argument: &Argument) -> bool {
    argument.is_receiver() || matches!(argument.kind, Kind::Shared | Kind::Exclusive { pinned: true, .. })
}

fn param(point: &Point, place: Place) -> TokenStream {
    let private = &point.private;
    let (name, passing) = match place {
        Place::Argument(argument) => {
            let row = passing(point, argument);
            (&argument.name, quote!(#private::Passing::#row))
        }
        Place::View(View { name, source: Source::Converted { .. }, .. }) if point.is_async() => {
            let ty = json_type(point, place, Lifetimes::Static);
            (
                name,
                quote!(if #private::Probe::<#ty>::SYNC { #private::Passing::View } else { #private::Passing::Hidden }),
            )
        }
        Place::View(View { name, .. }) => (name, quote!(#private::Passing::View)),
    };
    let probe = cfg!(feature = "dynamic")
        .then(|| probe_for_any_lifetime(point, |lifetimes| json_type(point, place, lifetimes)));
    let has_json = probe.flatten().map_or_else(|| quote!(false), |probe| quote!(#probe::ALWAYS_SERIALIZE));
    quote!(#private::Param { name: #name, passing: #passing, has_json: #has_json })
}

fn passing(point: &Point, argument: &Argument) -> TokenStream {
    let private = &point.private;
    match argument.kind {
        _ if argument.is_convertible => quote!(Convertible),
        _ if !argument.is_visible => quote!(Hidden),
        Kind::Owned => {
            let ty = point.outside.spell(&argument.ty, Lifetimes::Static);
            quote!(Owned { clone: #private::Probe::<#ty>::CLONE })
        }
        Kind::Exclusive { comes_back, .. } => quote!(Exclusive { at_end: #comes_back }),
        Kind::Shared => quote!(Shared),
        Kind::Text if !point.borrows.is_source(false) => quote!(Text { replaceable: true }),
        Kind::Text => match borrows::parts_that_may_hide_a_lifetime(&point.result, &point.outside) {
            Some(parts) => {
                quote!(Text { replaceable: #private::Probe::<fn(&()) -> (#(#private::Probe<#parts>,)*)>::INDEPENDENT })
            }
            None => quote!(Text { replaceable: false }),
        },
    }
}
