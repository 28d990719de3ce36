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
use super::receiver::Receiver;
use super::{attempts, closure_hint, documentation, frame};
use crate::model::borrows;
use crate::model::sendable::Unbounded;
use crate::model::types::Lifetimes;
use crate::model::view::Source;
use crate::model::{Kind, Point};
use crate::names::{self, ours};
use crate::syntax::Function;

pub fn expand(point: &Point) -> TokenStream {
    let Point { function, private, .. } = point;
    let locals: Vec<_> =
        point.arguments.iter().enumerate().map(|(index, argument)| Local::new(point, argument, index)).collect();
    let receiver = Receiver::of(point);
    let (sig, parameters) = plain_signature(point, !matches!(receiver, Receiver::Captured));
    let declarations = locals.iter().zip(&parameters).map(|(local, parameter)| local.declare(parameter));

    let attempts = attempts::expand(point, &locals, &wrapped_body(point, &locals, receiver));
    let beginning = beginning(point);
    let call = if point.is_async() {
        let parked = match point.seen_type(Lifetimes::Static) {
            _ if point.shows_result() => ours!(__returns.parking()),
            seen if point.can_probe_seen() => ours!(#private::Probe::<#seen>::NEW.parking()),
            _ => ours!(#private::ParksNothing),
        };
        // The scope's expression may name arguments, so it is evaluated before they are moved. This order also drops
        // the arguments before the run.
        ours! {
            let mut __begun = #private::Begun::none();
            let mut __run = #private::Beginning::begin_unless_idle(#beginning, &mut __begun);
            #(#declarations)*
            let mut __parked = #parked;
            #attempts
        }
    } else {
        let inline = ours!(#[cfg_attr(not(debug_assertions), inline(always))]);
        // A user's parameter that begins with an underscore gets our span, so this name must not begin with one, or
        // they could collide.
        ours!(#private::enter(#beginning, #inline move |run__| { #(#declarations)* let mut __run = run__; #attempts }))
    };
    let fallbacks = fallbacks(point);
    let vis = &function.vis;
    let (attrs, inner_attrs) = documentation::attributes(point);
    let lifetime_check = lifetime_check(point);
    let closure_hint = closure_hint::of(point);
    let mut body = function.braced(ours! {
        #(#inner_attrs)*
        #fallbacks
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

/// Imports the traits that answer the function's probes. Each import takes time to compile.
fn fallbacks(point: &Point) -> TokenStream {
    let has = |kind| point.arguments.iter().any(|argument| argument.kind == kind && argument.is_visible);
    let has_view = |is_wanted: fn(&Source) -> bool| point.views.iter().any(|view| is_wanted(&view.source));
    let traits = [
        (ours!(CannotKeepConverted), has_view(|source| matches!(source, Source::Into { .. }))),
        (ours!(NoSubstitute), has_view(|source| matches!(source, Source::Substitutable(_)))),
        (ours!(CannotKeep), has(Kind::Owned)),
        (
            ours!(Fallback),
            has(Kind::Text) || lifetime_check(point).is_some() || !point.views.is_empty() || !point.shows_result(),
        ),
        (ours!(LastResort), point.is_async()),
        (ours!(NoView), !point.views.is_empty()),
    ];
    let private = &point.private;
    traits.into_iter().filter(|(_, is_needed)| *is_needed).map(|(name, _)| ours!(use #private::#name as _;)).collect()
}

/// An expression for the framework's `Beginning`: the point, with the instance's scope if it has one.
pub fn beginning(point: &Point) -> TokenStream {
    let private = &point.private;
    let constant = point.constant();
    let site = ours!((#constant.site)());
    let Some(scope) = &point.options.scope else { return site };
    let expression = frame::with_receiver(scope.to_token_stream(), point.receiver().as_ref());
    let scope = quote_spanned!(names::ours_at(scope.span())=> &#expression);
    ours!(#private::instance(#site, #scope))
}

/// The signature with a bare name for each pattern, and those names.
fn plain_signature(point: &Point, is_self_reborrowed: bool) -> (Signature, Vec<Ident>) {
    let mut sig = point.function.sig.clone();
    let rename = |(index, (input, argument)): (usize, (&mut FnArg, &crate::model::Argument))| {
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
    let frame = frame::at(Moment::Around, point, locals);
    if !point.is_async() {
        let around = if point.shows_result() { ours!(around) } else { ours!(around_hidden) };
        let block = spanning_statements(function, ours!({ #contents }));
        return ours!(#before #private::#around(&mut __run, &mut #frame, __returns, #capture || #block));
    }
    let block = function.braced(ours! {
        if false {
            return __returns.never();
        }
        { #contents }
    });
    let future = ours!(async #capture #block);
    if !cfg!(feature = "async-around") {
        return ours!(#before let __body = ::core::pin::pin!(#future); #private::carry(&mut __run, __body).await);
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
        #private::around_later(&mut __run, &mut __frame, &__parked, #keeping, __body).await
    }
}
