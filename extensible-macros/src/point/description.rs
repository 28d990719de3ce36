//! A point's description, which is the framework's `Meta`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};

use super::{deprecation, documentation, generic};
use crate::model::borrows;
use crate::model::seen::Seen;
use crate::model::sendable::Unbounded;
use crate::model::types::Lifetimes;
use crate::model::view::{Source, View};
use crate::model::{Argument, Kind, Place, Point};
use crate::names;

pub fn meta(point: &Point) -> TokenStream {
    let Point { private, function, .. } = point;
    let (module, qualified) = documentation::key(point);
    let types = documentation::types(point);
    let docs = documentation::own_docs(point);
    let history = history(point);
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
    let can_fail = if point.options.fail.is_some() { quote!(true) } else { quote!(#private::Probe::<#seen>::CAN_FAIL) };
    let result = quote!(#private::Returns {
        visible: #visible,
        can_fail: #can_fail,
        needs_local_token: #needs_local_token,
        #sends
    });
    let fields = quote! {
        key: ::core::concat!(#module, #qualified),
        types: #types,
        doc: ::core::concat!(#(#docs, "\n"),*),
        history: #history,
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

fn history(point: &Point) -> TokenStream {
    let private = &point.private;
    let (note, keys) = (deprecation::note(point), point.former_keys());
    if note.is_none() && keys.is_empty() && point.former_names.is_empty() {
        return quote!(#private::History::NONE);
    }
    let deprecated = note.map_or_else(|| quote!(None), |note| quote!(Some(#note)));
    let names = point.former_names.iter().map(|(index, name)| quote!((#index, #name)));
    quote!(&#private::History { deprecated: ::core::option::Option::#deprecated, keys: &[#(#keys),*], names: &[#(#names),*] })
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
        Place::View(view) => view.ty()?,
    };
    point.outside.spell(names::peel(ty), lifetimes)
}

/// A probe of a type for every lifetime at once. An ordinary probe would also pick an impl that is only for `'static`.
pub fn probe_for_any_lifetime(point: &Point, spell: impl Fn(Lifetimes) -> Option<TokenStream>) -> Option<TokenStream> {
    let private = &point.private;
    let elided = spell(Lifetimes::Elided)?;
    // The result of a function type follows its own rules of elision.
    let ty = if elided.to_string().contains("->") { spell(Lifetimes::Static)? } else { elided };
    Some(quote!(#private::Probe::<fn(&()) -> #private::Probe<#ty>>))
}

/// What the framework's `meta_with_forms!` needs to know of a place.
fn form(point: &Point, place: Place) -> Option<TokenStream> {
    let ty = json_type(point, place, Lifetimes::Static)?;
    let other = point.options.shapes.iter().find(|(name, _)| names::parameter(name) == place.name());
    let described = other.map_or_else(|| ty.clone(), |(_, other)| quote!(#other));
    Some(match place {
        Place::Argument(Argument { kind: Kind::Text, .. })
        | Place::View(View { source: Source::Substitutable(_), .. }) => {
            quote!(#ty as #described, DESERIALIZE_COPY)
        }
        Place::Argument(argument) if is_fixed(argument) => quote!(#ty as #described),
        Place::Argument(_) | Place::View(View { source: Source::Into { .. }, .. }) => {
            quote!(#ty as #described, DESERIALIZE)
        }
        Place::View(_) => quote!(#ty as #described),
    })
}

/// Whether the argument can never be replaced from JSON.
pub fn is_fixed(argument: &Argument) -> bool {
    argument.is_receiver() || matches!(argument.kind, Kind::Shared | Kind::Exclusive { pinned: true, .. })
}

fn param(point: &Point, place: Place) -> TokenStream {
    let private = &point.private;
    let name = place.name();
    let passing = match place {
        Place::Argument(argument) => {
            let row = passing(point, argument);
            quote!(#private::Passing::#row)
        }
        Place::View(view) => passing_of_view(point, view),
    };
    let probe = cfg!(feature = "dynamic")
        .then(|| probe_for_any_lifetime(point, |lifetimes| json_type(point, place, lifetimes)));
    let mut has_json = probe.flatten().map_or_else(|| quote!(false), |probe| quote!(#probe::ALWAYS_SERIALIZE));
    if let Place::View(view @ View { source: Source::Into { .. }, .. }) = place {
        let is_shown = generic::is_shown(point, view);
        has_json = quote!(#has_json && #is_shown);
    }
    quote!(#private::Param { name: #name, passing: #passing, has_json: #has_json })
}

fn passing_of_view(point: &Point, view: &View) -> TokenStream {
    let private = &point.private;
    let ty = view.ty().and_then(|ty| point.outside.spell(ty, Lifetimes::Static));
    let probe = |answer: TokenStream| match view.ty() {
        Some(written) if !point.outside.has_named_lifetime(written) => {
            quote!(#private::Probe::<fn(&()) -> #private::Probe<#ty>>::#answer)
        }
        _ => quote!(false),
    };
    let on_any_thread = probe(quote!(LASTS_ON_ANY_THREAD));
    let lasts = if point.is_async() { on_any_thread.clone() } else { probe(quote!(LASTS)) };
    let replaceable = if matches!(view.source, Source::Substitutable(_)) { on_any_thread } else { quote!(false) };
    let as_view = quote!(#private::Passing::View { lasts: #lasts, replaceable: #replaceable });
    match view.source {
        Source::Into { .. } => {
            let is_shown = generic::is_shown(point, view);
            let owned = quote!(#private::Passing::Owned { clone: #private::Probe::<#ty>::CLONE });
            quote!(if #is_shown { #owned } else { #private::Passing::Convertible })
        }
        Source::Converted { .. } | Source::Substitutable(_) if point.is_async() => {
            quote!(if #private::Probe::<#ty>::SYNC { #as_view } else { #private::Passing::Hidden })
        }
        _ => as_view,
    }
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
