//! Handing a call's arguments over to the body.
//!
//! The parameters are bound again inside the body's closure, in order, which preserves their drop order and warnings.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote_spanned};
use syn::{FnArg, Pat, PatIdent};

use super::inner_method;
use super::local::Local;
use super::receiver::Receiver;
use crate::model::view;
use crate::model::{Kind, Point};
use crate::names::ours;

pub struct Body {
    /// Statements that take the arguments out of their locals, before the closure is made.
    pub before: TokenStream,
    /// Whether the closure borrows the function's `&mut self`, and so cannot be a `move` closure.
    pub borrows_self: bool,
    /// The statements that bind the parameters, and then the body. They belong in a block of our own edition, in which
    /// the body's last temporaries are dropped as that edition's rules for the body's own block say.
    pub contents: TokenStream,
}

impl Body {
    pub fn new(point: &Point, locals: &[Local], receiver: Receiver) -> Self {
        let function = point.function;
        let mut block = function.untouched.clone().unwrap_or_else(|| function.braced(function.statements.clone()));
        let renamed = match (receiver, point.owner) {
            (Receiver::Rebound, Some(owner)) => {
                let values = locals.iter().map(Local::hand_over);
                let handed: Vec<_> = (0..locals.len()).map(handed).collect();
                let before = ours!(#(let #handed = #values;)*);
                return Self {
                    before,
                    borrows_self: false,
                    contents: inner_method::call(point, owner, &block, &handed),
                };
            }
            (Receiver::Renamed { name, statements }, _) => {
                block = function.braced(statements);
                Some(name)
            }
            _ => None,
        };

        let has_exclusive_self = point
            .arguments
            .first()
            .is_some_and(|first| first.is_receiver() && matches!(first.kind, Kind::Exclusive { comes_back: true, .. }));
        let borrows_self = has_exclusive_self && renamed.is_none();
        let mut body = Self { before: TokenStream::new(), borrows_self, contents: TokenStream::new() };
        let in_place = if point.is_async() && !borrows_self { used_in_place(point) } else { Vec::new() };
        // A future drops what it captures in the order in which it first names it.
        for name in in_place.iter().rev().map(|pattern| &pattern.ident) {
            body.contents.extend(ours!(let _ = &#name;));
        }
        for (index, local) in locals.iter().enumerate() {
            if let Some(pattern) =
                in_place.iter().find(|pattern| local.argument.binding().as_ref() == Some(&pattern.ident))
            {
                let value = local.hand_over();
                body.before.extend(ours!(let #pattern = #value;));
            } else {
                body.bind(point, local, &handed(index), renamed.as_ref());
            }
        }
        // The label keeps `unused_braces` off a body that fits on one line. It has the braces' span, since a block's
        // first token decides which edition's rules apply to the block.
        body.contents.extend(quote_spanned!(function.brace.span.join()=> '__body: #block));
        body
    }

    fn bind(&mut self, point: &Point, local: &Local, handed: &Ident, renamed_self: Option<&Ident>) {
        let private = &point.private;
        let value = local.hand_over();
        // Clippy objects to a plain move into a name with an underscore.
        let is_underscored = local.argument.binding().is_some_and(|name| name.to_string().starts_with('_'));
        let (wrapped, moved) = match self.borrows_self || is_underscored {
            true => (ours!(#private::Moved(#value)), ours!({ #handed }.0)),
            false => (value.clone(), ours!(#handed)),
        };
        let binding = match (local.argument.input, renamed_self) {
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
            (FnArg::Receiver(_), Some(name)) => ours!(let mut #name = #moved; let _ = &mut #name;),
            (FnArg::Receiver(_), None) if self.borrows_self => {
                // Capture `self` by unique borrow, since a shared borrow would make a future need `Self: Sync`.
                return self.contents.extend(ours!(let _ = #value;));
            }
            (FnArg::Receiver(receiver), None) => {
                // Capture all of `self` and not just some fields, so that it is dropped whole and last.
                let this = receiver.self_token;
                if local.argument.kind == Kind::Owned && local.argument.is_visible {
                    self.before.extend(ours!(#this = #value;));
                }
                return self.contents.extend(ours!(let _ = &#this;));
            }
        };
        self.before.extend(ours!(let #handed = #wrapped;));
        self.contents.extend(binding);
    }
}

/// The owned parameters, if an async body can use each where its future has captured it. To bind one again would keep a
/// second copy in the future.
///
/// That takes all or none, to preserve the drop order. rustc would give other warnings than it does for the plain
/// function if a captured parameter were `mut`, or never named.
fn used_in_place<'a>(point: &Point<'a>) -> Vec<&'a PatIdent> {
    let owned = point.arguments.iter().filter(|argument| argument.kind == Kind::Owned && !argument.is_receiver());
    let plain = owned.map(|argument| {
        let FnArg::Typed(typed) = argument.input else { return None };
        let Pat::Ident(pattern @ PatIdent { by_ref: None, mutability: None, subpat: None, .. }) = &*typed.pat else {
            return None;
        };
        (typed.attrs.is_empty() && view::reads(point.function.statements.clone(), &pattern.ident)).then_some(pattern)
    });
    plain.collect::<Option<_>>().unwrap_or_default()
}

fn handed(index: usize) -> Ident {
    format_ident!("__handed{index}", span = Span::mixed_site())
}
