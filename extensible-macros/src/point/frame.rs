//! The expressions that build a point's frames: the nested tuples of references in which hooks get the arguments.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::spanned::Spanned;

use super::local::{Local, Moment};
use super::{constant, generic};
use crate::model::view::{Source, View};
use crate::model::{Kind, Place, Point};
use crate::names::{self, ours};

pub fn at(moment: Moment, point: &Point, locals: &[Local]) -> TokenStream {
    let private = &point.private;
    let constant = point.constant();
    let references = point.places().rfold(ours!(()), |rest, (index, place)| {
        let passed = match place {
            Place::Argument(_) => locals[index].pass(moment),
            Place::View(view) => pass_view(view, moment, point, locals),
        };
        ours!((#passed, #rest))
    });
    // Braces, unlike a call, keep the temporaries among the references alive.
    ours!(#private::Framed { 0: #constant.hook_type, 1: #references })
}

fn pass_view(view: &View, moment: Moment, point: &Point, locals: &[Local]) -> TokenStream {
    let private = &point.private;
    let stand_in = generic::stand_in_of(view);
    let copy = if view.may_last() {
        let (lasts, copy) = (generic::lasts(point, view), generic::copy_of(view));
        ours!(#private::lend_view::<#lasts, _>(&#copy))
    } else {
        ours!(::core::option::Option::None)
    };
    let if_shown = |otherwise: &TokenStream| {
        let (bit, view) = (1u32 << view.place, evaluate(view, point, locals));
        ours!(if __run.shows(#bit) { #view } else { #otherwise })
    };
    match (&view.source, moment) {
        (Source::Into { .. }, _) => ours!(&mut #stand_in),
        // Its view borrows nothing that an extension could change, so it needs no frame of its own.
        (Source::Substitutable(_), Moment::Before | Moment::Viewing) => {
            let shown = if_shown(&copy);
            ours!(#stand_in.over(#shown))
        }
        (Source::Substitutable(_), _) => ours!(#stand_in.over(#copy)),
        (_, Moment::Viewing) => if_shown(&ours!(::core::option::Option::None)),
        _ => copy,
    }
}

/// Statements that declare `__frame` before the body, with the views that the next extension asks for. If it is time to
/// copy views, they do that and begin the next round.
///
/// Each view is written where a `let` keeps its temporaries alive, so that it may be `&items.len()`. That is why
/// `Some` is written with braces.
pub fn with_views(point: &Point, locals: &[Local]) -> TokenStream {
    let read = locals.iter().filter(|local| local.argument.is_viewed);
    let bindings = read.filter_map(|local| {
        let name = if local.argument.is_receiver() { moved_self(point)? } else { as_called(local.argument.binding()?) };
        Some((name, local.shared()))
    });
    let (names, values): (Vec<_>, Vec<_>) = bindings.unzip();
    let (viewing, plain) = (at(Moment::Viewing, point, locals), at(Moment::Before, point, locals));
    let borrowing: u32 = point.views.iter().map(|view| u32::from(!view.has_stand_in()) << view.place).sum();
    let frame = match borrowing {
        0 => plain,
        _ => ours!(if __run.shows(#borrowing) { #(#names = #values; let _ = #names;)* #viewing } else { #plain }),
    };
    let copying = copying(point);
    ours!(#(let #names;)* let mut __frame = #frame; #copying)
}

fn copying(point: &Point) -> Option<TokenStream> {
    let private = &point.private;
    let views = Vec::from_iter(point.views.iter().filter(|view| view.may_last()));
    let variables = views.iter().map(|view| generic::copy_of(view));
    let copies = views.iter().map(|view| {
        let lasts = generic::lasts(point, view);
        let pattern = constant::pattern_at(view.place, &ours!(__view));
        ours!({ let #pattern = &__frame.1; #private::copy_view::<#lasts, _>(::core::option::Option::as_deref(__view)) })
    });
    (!views.is_empty()).then(|| ours!(if __run.begin_copying() { (#(#variables,)*) = (#(#copies,)*); continue 'call; }))
}

/// Respans `name` so that it resolves like the names in the attribute, but no lint takes it for the user's code.
pub fn as_called(mut name: Ident) -> Ident {
    name.set_span(Span::call_site());
    name
}

/// The name that views use for a `self` that has been moved into its `Option`.
fn moved_self(point: &Point) -> Option<Ident> {
    let receiver = point.arguments.first().filter(|first| first.is_receiver())?;
    (receiver.kind == Kind::Owned && receiver.is_visible).then(|| Ident::new("__self", Span::mixed_site()))
}

/// Replaces `self` in an expression from the attribute with the function's own `receiver`.
pub fn with_receiver(expression: TokenStream, receiver: Option<&Ident>) -> TokenStream {
    let Some(receiver) = receiver else { return expression };
    let mut tokens = expression.into_iter().peekable();
    let mut output = TokenStream::new();
    while let Some(token) = tokens.next() {
        let begins_a_path = matches!(tokens.peek(), Some(TokenTree::Punct(punct)) if punct.as_char() == ':');
        output.extend([match token {
            TokenTree::Ident(word) if word == "self" && !begins_a_path => {
                TokenTree::from(Ident::new(&receiver.to_string(), receiver.span().located_at(word.span())))
            }
            TokenTree::Group(group) => {
                let mut copy = Group::new(group.delimiter(), with_receiver(group.stream(), Some(receiver)));
                copy.set_span(group.span());
                copy.into()
            }
            other => other,
        }]);
    }
    output
}

/// An expression that computes the view, as an `Option`.
fn evaluate(view: &View, point: &Point, locals: &[Local]) -> TokenStream {
    let private = &point.private;
    match &view.source {
        Source::Declared(declared) => {
            let receiver = moved_self(point).or_else(|| point.receiver());
            let (ty, expression) =
                (&declared.ty, with_receiver(declared.expression.to_token_stream(), receiver.as_ref()));
            quote_spanned!(names::ours_at(declared.expression.span())=> ::core::option::Option::<&#ty>::Some { 0: #expression })
        }
        Source::Converted { method, ty } => {
            let (method, argument) = (Ident::new(method, Span::call_site()), locals[view.place].shared());
            let converted = ours!(#private::Probed((#argument, #private::Probe::<#ty>::NEW)).#method());
            let shareable = point.is_async().then(|| constant::shareable(point, ty));
            shareable.map_or_else(|| converted.clone(), |shareable| ours!(<#ty as #shareable>::share(#converted)))
        }
        Source::Substitutable(ty) => {
            let argument = locals[view.place].shared();
            ours!(#private::Probed((#argument, #private::Probe::<#ty>::NEW)).view_as_ref())
        }
        Source::Into { .. } => unreachable!("it is converted once, as the call begins"),
        Source::Printed { debug, display } => {
            let argument = locals[view.place].name();
            let [as_debug, as_display] =
                [(debug, ours!(view_debug)), (display, ours!(view_display))].map(|(has, method)| match has {
                    true => ours!(#private::Probed(&#argument).#method()),
                    false => ours!(::core::option::Option::None),
                });
            let render = point.is_async().then(|| ours!(.render()));
            let printed = ours!(#private::Printed::<#debug, #display>(#as_debug, #as_display));
            ours!(::core::option::Option::Some { 0: &#printed #render })
        }
    }
}
