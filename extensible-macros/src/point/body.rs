//! A point's function, with its body between the two phases.
//!
//! The body is emitted once, in a closure or async block, so that `return` and `?` come back to our code. The
//! parameters are bound again inside it, in order, which preserves their drop order and warnings.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote_spanned};
use syn::spanned::Spanned;
use syn::{FnArg, Pat, Signature, parse_quote};

use super::local::{Local, Moment};
use super::model::{Kind, Point};
use super::receiver::Renamed;
use super::types::{self, Lifetimes};
use super::{attempts, borrows, closure_hint, frame, receiver};
use crate::names;

/// `quote!` with a span that keeps our locals and labels apart from the user's.
macro_rules! ours {
    ($($tokens:tt)*) => { quote::quote_spanned!(proc_macro2::Span::mixed_site()=> $($tokens)*) };
}

pub(super) use ours;

pub fn expand(point: &Point) -> TokenStream {
    let Point { function, private, .. } = point;
    let locals: Vec<_> =
        point.arguments.iter().enumerate().map(|(index, argument)| Local::new(point, argument, index)).collect();
    let renamed = receiver::renamed_body(point);
    let (sig, parameters) = plain_signature(point, renamed.is_some());
    let declarations = locals.iter().zip(&parameters).map(|(local, parameter)| local.declare(parameter));

    let constant = point.constant();
    let attempts = attempts::expand(point, &locals, &body(point, &locals, renamed));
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
    let body = function.braced(ours! {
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
    ours!(#(#attrs)* #vis #sig #body)
}

/// The signature with a bare name for each pattern, and those names.
fn plain_signature(point: &Point, is_self_renamed: bool) -> (Signature, Vec<Ident>) {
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
                } else if is_self_renamed {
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
fn lifetime_check(point: &Point) -> Option<TokenStream> {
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

fn body(point: &Point, locals: &[Local], mut renamed: Option<Renamed>) -> TokenStream {
    let Point { function, private, .. } = point;
    let mut block = function.untouched.clone().unwrap_or_else(|| function.braced(function.statements.clone()));
    let (mut before, mut bindings) = (TokenStream::new(), TokenStream::new());
    let borrows_self = renamed.is_none()
        && point
            .arguments
            .first()
            .is_some_and(|first| first.is_receiver() && matches!(first.kind, Kind::Exclusive { comes_back: true, .. }));
    let capture = (!borrows_self).then(|| ours!(move));

    for (index, local) in locals.iter().enumerate() {
        let (value, handed) = (local.hand_over(), format_ident!("__handed{index}", span = Span::mixed_site()));
        // Clippy objects to a plain move into a name with an underscore.
        let is_underscored = local.argument.binding().is_some_and(|name| name.to_string().starts_with('_'));
        let (wrapped, moved) = match borrows_self || is_underscored {
            true => (ours!(#private::Moved(#value)), ours!({ #handed }.0)),
            false => (value.clone(), ours!(#handed)),
        };
        let binding = match (local.argument.input, local.argument.kind) {
            (FnArg::Typed(typed), _) => {
                let (attrs, pattern) = (&typed.attrs, &typed.pat);
                if matches!(&**pattern, Pat::Ident(plain) if plain.by_ref.is_none() && plain.subpat.is_none()) {
                    ours!(#(#attrs)* let #pattern = #moved;)
                } else {
                    // As with a parameter, the parts that the pattern does not bind are dropped after those that it
                    // binds.
                    ours!(let mut #handed = #moved; #(#attrs)* let #pattern = #handed;)
                }
            }
            (FnArg::Receiver(_), Kind::Exclusive { comes_back: true, .. }) => {
                if let Some(Renamed { name, statements }) = renamed.take() {
                    block = function.braced(statements);
                    ours!(let mut #name = #moved; let _ = &mut #name;)
                } else {
                    // Capture `self` by unique borrow, since a shared borrow would make a future need `Self: Sync`.
                    bindings.extend(ours!(let _ = #value;));
                    continue;
                }
            }
            (FnArg::Receiver(receiver), _) => {
                // Capture all of `self` and not just some fields, so that it is dropped whole and last.
                let this = receiver.self_token;
                if local.argument.kind == Kind::Owned && local.argument.is_visible {
                    before.extend(ours!(#this = #value;));
                }
                bindings.extend(ours!(let _ = &#this;));
                continue;
            }
        };
        before.extend(ours!(let #handed = #wrapped;));
        bindings.extend(binding);
    }

    // The label keeps `unused_braces` off a body that fits on one line. It has the braces' span, since a block's first
    // token decides which edition's rules apply to the block.
    let block = quote_spanned!(function.brace.span.join()=> '__body: #block);
    let (constant, frame) = (point.constant(), frame::at(Moment::Around, point, locals));
    if !point.is_async() {
        let around = if point.shows_result() { ours!(around) } else { ours!(around_hidden) };
        return ours!(#before #constant.#around(&mut __run, #frame, __returns, #capture || { #bindings #block }));
    }
    let future = ours!(async #capture {
        if false {
            return __returns.never();
        }
        #bindings
        #block
    });
    if !cfg!(feature = "async-around") {
        return ours!(#before let __body = ::core::pin::pin!(#future); __run.carry(__body).await);
    }
    let mentions = |word| types::mentions(point.result.to_token_stream(), &|ident| ident == word);
    let keeping = match point.shows_result() {
        true => ours!(#private::Visible),
        // Probing whether an opaque type is `Send` would be a compile error if it is not.
        false if mentions("impl") && !mentions("Send") => ours!(#private::Veiled(#private::ParksNothing)),
        false => ours!(#private::Veiled(__returns.parking())),
    };
    ours! {
        #before
        let __body = ::core::pin::pin!(::core::option::Option::Some(#future));
        let mut __frame = #frame;
        #constant.around_later(&mut __run, &mut __frame, &__parked, #keeping, __body).await
    }
}
