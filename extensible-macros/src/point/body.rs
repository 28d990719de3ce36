//! A point's function, with its body between the two phases.
//!
//! The body is emitted once, in a closure or async block so that `return` and `?` come back to us.
//! Its parameters are bound again in there, in order, which keeps their drop order and warnings.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote_spanned};
use syn::spanned::Spanned;
use syn::{FnArg, Pat, Signature, parse_quote};

use super::local::Local;
use super::model::{Kind, Point};
use super::receiver::Renamed;
use super::{borrows, closure_hint, receiver};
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
    let attempts = attempts(point, &locals, &body(point, &locals, renamed));
    let call = if point.is_async() {
        ours! {
            use #private::LastResort as _;
            #(#declarations)*
            let mut __run = #private::Run::begin(&#constant.dispatcher.site);
            #attempts
        }
    } else {
        let inline = ours!(#[cfg_attr(not(debug_assertions), inline(always))]);
        // A parameter that begins with an underscore has our span, so this one's name must not.
        ours!(#constant.dispatcher.enter(#inline move |run__| { #(#declarations)* let mut __run = run__; #attempts }))
    };

    let (attrs, vis, inner_attrs, lifetime_check) =
        (&function.attrs, &function.vis, &function.inner_attrs, lifetime_check(point));
    let closure_hint = closure_hint::of(point);
    let body = function.braced(ours! {
        #(#inner_attrs)*
        use #private::{CannotKeep as _, Fallback as _};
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
                // Other macros, such as `instrument`, may need the user's own name; lints object to using `_name`.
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
        matches!(argument.kind, Kind::Exclusive { comes_back: true, .. })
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

/// Start, body and end, as often as an extension asks.
fn attempts(point: &Point, locals: &[Local], body: &TokenStream) -> TokenStream {
    let private = &point.private;
    let (some, none) = (ours!(::core::option::Option::Some), ours!(::core::option::Option::None));
    let (kept, skips, keeps, restores) = (
        locals.iter().map(Local::declare_kept),
        locals.iter().map(Local::keep_unused),
        locals.iter().map(Local::keep_clone),
        locals.iter().map(Local::restore),
    );

    let start = phase(point, locals, false, &none);
    let (start, end) = if point.result_is_visible {
        let end = phase(point, locals, true, &ours!(#some(__result)));
        (
            ours!(if let #some(__early) = (#start) { #(#skips)* break 'result __early; }),
            ours!(if let #some(__result) = (#end) { break 'call __result; }),
        )
    } else {
        let end = phase(point, locals, true, &ours!(#some(#private::Hidden::RESULT)));
        (ours!(let _ = #start;), ours!(if let #some(_) = (#end) { break 'call __result; }))
    };
    let again = if point.loops() { ours!(::core::hint::cold_path(); #(#restores)*) } else { ours!(#private::cannot_retry()) };
    ours! {
        'call: loop {
            #(#kept)*
            let __result = 'result: {
                if let #some(__run) = &mut __run {
                    #start
                    #(#keeps)*
                }
                #body
            };
            let #some(__run) = &mut __run else { break 'call __result };
            #end
            #again
        }
    }
}

/// An expression that runs a phase on `result`, an `Option`, and gives the call's result if it now has one.
///
/// A result is only ever moved, never borrowed or dropped in place, so rustc knows that it is gone at each `.await`.
fn phase(point: &Point, locals: &[Local], at_end: bool, result: &TokenStream) -> TokenStream {
    let (Point { hookpoint, private, .. }, constant) = (point, point.constant());
    let phase = if at_end { ours!(#hookpoint::Phase::End) } else { ours!(#hookpoint::Phase::Start) };
    let frame = locals.iter().rfold(ours!(()), |rest, local| {
        let lent = local.lend(at_end);
        ours!((#lent, #rest))
    });
    // A hidden result may not be `Send`, so no async extension can follow it.
    if !point.is_async() || (at_end && !point.result_is_visible) {
        return ours!(#constant.dispatcher.run(__run, #phase, &mut #frame, #result));
    }
    let seen = if point.result_is_visible { ours!(__returns) } else { ours!(#private::Probe::<#private::Hidden>::NEW) };
    ours!({
        let (mut __frame, mut __parked) = (#frame, #seen.parking());
        let mut __newest = ::core::mem::ManuallyDrop::new(#result);
        loop {
            if let ::core::ops::ControlFlow::Break(__result) =
                #constant.advance(__run, #phase, &mut __frame, __newest, &mut __parked)
            {
                break __result;
            }
            __newest = #constant.wait(__run, &mut __frame, &mut __parked).await;
        }
    })
}

fn body(point: &Point, locals: &[Local], mut renamed: Option<Renamed>) -> TokenStream {
    let Point { function, private, .. } = point;
    let mut block = function.untouched.clone().unwrap_or_else(|| function.braced(function.statements.clone()));
    let (mut before, mut bindings, mut capture) = (TokenStream::new(), TokenStream::new(), ours!(move));

    for (index, local) in locals.iter().enumerate() {
        let (value, handed) = (local.hand_over(), format_ident!("__handed{index}", span = Span::mixed_site()));
        let binding = match (local.argument.input, local.argument.kind) {
            (FnArg::Typed(typed), _) => {
                let (attrs, pattern) = (&typed.attrs, &typed.pat);
                if matches!(&**pattern, Pat::Ident(plain) if plain.by_ref.is_none() && plain.subpat.is_none()) {
                    ours!(#(#attrs)* let #pattern = { #handed }.0;)
                } else {
                    // What the pattern leaves is dropped after what it binds, as for a parameter.
                    ours!(let mut #handed = { #handed }.0; #(#attrs)* let #pattern = #handed;)
                }
            }
            (FnArg::Receiver(_), Kind::Exclusive { comes_back: true, .. }) => {
                if let Some(Renamed { name, statements }) = renamed.take() {
                    block = function.braced(statements);
                    ours!(let mut #name = { #handed }.0; let _ = &mut #name;)
                } else {
                    // Captured by unique borrow: a shared one would make a future need `Self: Sync`.
                    capture = TokenStream::new();
                    bindings.extend(ours!(let _ = #value;));
                    continue;
                }
            }
            (FnArg::Receiver(receiver), _) => {
                // Captured whole, so that it is dropped whole and last.
                let this = receiver.self_token;
                bindings.extend(ours!(let _ = &#this;));
                continue;
            }
        };
        before.extend(ours!(let #handed = #private::Moved(#value);));
        bindings.extend(binding);
    }

    // The label keeps `unused_braces` off a body that fits on one line. It has the braces' span,
    // since the block's first token decides the edition of its rules.
    let block = quote_spanned!(function.brace.span.join()=> '__body: #block);
    if point.is_async() {
        ours! {
            #before
            let __body = ::core::pin::pin!(async #capture {
                if false {
                    return __returns.never();
                }
                #bindings
                #block
            });
            #private::carry(&mut __run, __body).await
        }
    } else {
        ours!(#before __returns.run(#capture || { #bindings #block }))
    }
}
