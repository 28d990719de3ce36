//! A point's function, with its body between the two phases.
//!
//! The body is emitted once, in a closure or async block, so that `return` and `?` come back to our code.
//!
//! Coverage gives a function or closure counters only within the span of its own block, and its totals count a line
//! once for each that has a counter there. So the spans divide the lines: the function keeps its signature and its
//! closing brace, and the closure or async block has what lies between.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote_spanned};
use syn::spanned::Spanned;
use syn::{FnArg, Signature, parse_quote};

use super::handover::Body;
use super::local::{Local, Moment};
use super::model::{Kind, Point};
use super::receiver::Receiver;
use super::sendable::Unbounded;
use super::syntax::Function;
use super::types::Lifetimes;
use super::{attempts, borrows, closure_hint, frame, linted};
use crate::names;

/// `quote!` with a span that keeps our locals and labels apart from the user's.
macro_rules! ours {
    ($($tokens:tt)*) => { quote::quote_spanned!(proc_macro2::Span::mixed_site()=> $($tokens)*) };
}

pub(super) use ours;

pub fn expand(point: &Point) -> TokenStream {
    if linted::is_only_linting() {
        return linted::expand(point);
    }
    let Point { function, private, .. } = point;
    let locals: Vec<_> =
        point.arguments.iter().enumerate().map(|(index, argument)| Local::new(point, argument, index)).collect();
    let receiver = Receiver::of(point);
    let (sig, parameters) = plain_signature(point, !matches!(receiver, Receiver::Captured));
    let declarations = locals.iter().zip(&parameters).map(|(local, parameter)| local.declare(parameter));

    let constant = point.constant();
    let attempts = attempts::expand(point, &locals, &wrapped_body(point, &locals, receiver));
    let instance = point.options.scope.as_ref().map(|scope| {
        let (span, scope) =
            (names::ours_at(scope.span()), frame::with_receiver(scope.to_token_stream(), point.receiver().as_ref()));
        let scope = quote_spanned!(span=> &#scope);
        ours!(#constant.instance(#scope))
    });
    let call = if point.is_async() {
        let begin = instance.map_or_else(|| ours!(begin()), |instance| ours!(begin_on(#instance)));
        let parked = match point.seen_type(Lifetimes::Static) {
            _ if point.shows_result() => ours!(__returns.parking()),
            seen if point.can_probe_seen() => ours!(#private::Probe::<#seen>::NEW.parking()),
            _ => ours!(#private::ParksNothing),
        };
        // The scope's expression may name arguments, so it is evaluated before they are moved. This order also drops
        // the arguments before the run.
        ours! {
            let mut __begun = #constant.#begin;
            #(#declarations)*
            let mut __run = #private::Running::of(::core::option::Option::as_mut(&mut __begun));
            let mut __parked = #parked;
            #attempts
        }
    } else {
        let inline = ours!(#[cfg_attr(not(debug_assertions), inline(always))]);
        // A user's parameter that begins with an underscore gets our span, so this name must not begin with one, or
        // they could collide.
        let function = ours!(#inline move |run__| { #(#declarations)* let mut __run = run__; #attempts });
        instance.map_or_else(
            || ours!(#constant.enter(#function)),
            |instance| ours!(#constant.enter_on(#instance, #function)),
        )
    };
    let last_resort = point.is_async().then(|| ours!(LastResort as _,));
    let no_view = (!point.views.is_empty()).then(|| ours!(NoView as _));

    let (attrs, vis, inner_attrs, lifetime_check) =
        (&function.attrs, &function.vis, &function.inner_attrs, lifetime_check(point));
    let closure_hint = closure_hint::of(point);
    let mut body = function.braced(ours! {
        #(#inner_attrs)*
        use #private::{CannotKeep as _, Fallback as _, #last_resort #no_view};
        let __returns = #private::Probe::NEW;
        if false {
            #lifetime_check
            #closure_hint
            return __returns.never();
        }
        #call
    });
    body.set_span(function.brace.span.close());
    ours!(#(#attrs)* #vis #sig #body)
}

/// The signature with a bare name for each pattern, and those names.
fn plain_signature(point: &Point, is_self_reborrowed: bool) -> (Signature, Vec<Ident>) {
    let mut sig = point.function.sig.clone();
    let rename = |(index, (input, argument)): (usize, (&mut FnArg, &super::model::Argument))| {
        let mut name = argument.binding().unwrap_or_else(|| format_ident!("arg{index}", span = Span::mixed_site()));
        match input {
            FnArg::Receiver(receiver) => {
                let is_borrowed_mutably = match argument.kind {
                    Kind::Exclusive { pinned, comes_back } => pinned && (comes_back || argument.is_visible),
                    kind => kind == Kind::Owned && argument.is_visible,
                };
                if is_borrowed_mutably {
                    receiver.mutability = Some(syn::Token![mut](receiver.self_token.span));
                } else if is_self_reborrowed {
                    receiver.mutability = None;
                }
            }
            FnArg::Typed(typed) => {
                // Keep the user's name, which macros such as `instrument` may need. Lints object to using a `_name`, so
                // that gets our span.
                if name.to_string().starts_with('_') {
                    name.set_span(names::ours_at(name.span()));
                }
                typed.attrs.retain(|attr| !attr.path().is_ident("expect"));
                *typed.pat = parse_quote!(#name);
            }
        }
        name
    };
    let parameters = sig.inputs.iter_mut().zip(&point.arguments).enumerate().map(rename).collect();
    (sig, parameters)
}

/// Refuses a result like `IterMut<T>`, whose borrow of an argument cannot be seen in the tokens.
pub fn lifetime_check(point: &Point) -> Option<TokenStream> {
    let Point { private, result, .. } = point;
    let at_risk = point.arguments.iter().any(|argument| {
        // An argument may stay borrowed if it is neither passed to end extensions nor used for a retry.
        matches!(argument.kind, Kind::Exclusive { comes_back: true, .. })
            && (argument.is_visible || point.loops())
            && point.borrows.is_source(argument.is_receiver())
    });
    (at_risk && borrows::is_worth_probing(result)).then(|| {
        let span = names::ours_at(result.span());
        let lifetime = quote_spanned!(span=> __lifetime);
        quote_spanned! {span=>
            let #lifetime = #private::Probe::<fn(&()) -> #result>::NEW.lifetime();
            #private::require_visible_lifetime(#lifetime);
        }
    })
}

/// A block whose span runs from the body's first token to its end. The label is there to give it that beginning.
fn spanning_statements(function: &Function, contents: TokenStream) -> TokenStream {
    let end = function.brace.span.close();
    let first = function.statements.clone().into_iter().next().map_or(end, |first| end.located_at(first.span()));
    let mut block = quote_spanned!(first=> '__statements:);
    block.extend(quote_spanned!(end=> { #contents }));
    block
}

/// An expression that runs the body inside the call's wrappers.
fn wrapped_body(point: &Point, locals: &[Local], receiver: Receiver) -> TokenStream {
    let Point { function, private, .. } = point;
    let Body { before, borrows_self, contents } = Body::new(point, locals, receiver);
    let capture = (!borrows_self).then(|| ours!(move));
    let (constant, frame) = (point.constant(), frame::at(Moment::Around, point, locals));
    if !point.is_async() {
        let around = if point.shows_result() { ours!(around) } else { ours!(around_hidden) };
        let block = spanning_statements(function, ours!({ #contents }));
        return ours!(#before #constant.#around(&mut __run, #frame, __returns, #capture || #block));
    }
    let block = function.braced(ours! {
        if false {
            return __returns.never();
        }
        { #contents }
    });
    let future = ours!(async #capture #block);
    if !cfg!(feature = "async-around") {
        return ours!(#before let __body = ::core::pin::pin!(#future); __run.carry(__body).await);
    }
    let keeping = match point.shows_result() {
        true => ours!(#private::Visible),
        // Probing whether an opaque type is `Send` would be a compile error if it is not.
        false if Unbounded::in_result(point).has_opaque => ours!(#private::Veiled(#private::ParksNothing)),
        false => ours!(#private::Veiled(__returns.parking())),
    };
    ours! {
        #before
        let __body = ::core::pin::pin!(::core::option::Option::Some(#future));
        let mut __frame = #frame;
        #constant.around_later(&mut __run, &mut __frame, &__parked, #keeping, __body).await
    }
}
