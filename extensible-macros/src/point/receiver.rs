//! Giving the body a reborrow of `&mut self`, so that end extensions and a retry can use `self` after it.
//!
//! `self` cannot be bound again, except as a method's parameter. That matters only to a body that might move it, as
//! `visit(self)` or a `move` closure does. Such a body uses another name, unless a macro could see the difference.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};

use crate::model::types;
use crate::model::{Kind, Point};

/// How the body gets `self`.
pub enum Receiver {
    /// The body's closure captures the function's own `self`, if there is one.
    Captured,
    /// The body calls the reborrow `name`.
    Renamed { name: Ident, statements: TokenStream },
    /// The body is that of an [inner method](super::inner_method).
    Rebound,
}

impl Receiver {
    pub fn of(point: &Point) -> Self {
        let (Some(this), Some(Kind::Exclusive { pinned, comes_back: true })) =
            (point.receiver(), point.arguments.first().map(|first| first.kind))
        else {
            return Self::Captured;
        };
        let (sig, statements) = (&point.function.sig, &point.function.statements);
        let mut name = "self_".to_owned();
        while types::mentions(quote::quote!(#sig #statements), &|ident| *ident == name) {
            name.push('_');
        }
        // Method calls reborrow a `&mut` but move a `Pin`.
        let mut uses = Uses { name: &name, may_move: pinned, is_in_a_macro: false };
        let statements = uses.rename(statements.clone(), false);

        // `async_trait` renames `self` anyway, and adds bounds to a default method that an inner one would lack.
        let is_rewritten = point.is_async() && point.owner.is_some_and(|owner| owner.is_trait_with("async_trait"));
        if !uses.may_move {
            Self::Captured
        } else if uses.is_in_a_macro && !is_rewritten {
            Self::Rebound
        } else {
            Self::Renamed { name: Ident::new(&name, this.span()), statements }
        }
    }
}

struct Uses<'a> {
    name: &'a str,
    may_move: bool,
    /// The input of some macro has `self` in it, as a token or in what may be a format string.
    is_in_a_macro: bool,
}

impl Uses<'_> {
    fn rename(&mut self, tokens: TokenStream, in_macro: bool) -> TokenStream {
        let mut tokens: Vec<_> = tokens.into_iter().collect();
        let mut at = 0;
        while at < tokens.len() {
            let (before, after) = (at.checked_sub(1).map(|previous| &tokens[previous]), &tokens[at + 1..]);
            match &tokens[at] {
                // Within these `self` is another function's receiver, or a module.
                TokenTree::Ident(word) if word == "fn" && !matches!(after.first(), Some(TokenTree::Group(_))) => {
                    at += length_of_item(after, true)
                }
                TokenTree::Ident(word) if word == "use" && !is(after.first(), '<') => {
                    at += length_of_item(after, false)
                }
                TokenTree::Ident(word) if word == "pub" && matches!(after.first(), Some(TokenTree::Group(_))) => {
                    at += 1
                }
                TokenTree::Ident(word) if word == "move" => self.may_move = true,
                TokenTree::Ident(word) if word == "self" && !(is(after.first(), ':') && is(after.get(1), ':')) => {
                    self.may_move |= !is(after.first(), '.') && !is(before, '*');
                    self.is_in_a_macro |= in_macro;
                    tokens[at] = Ident::new(self.name, word.span()).into();
                }
                TokenTree::Literal(literal) if in_macro => self.is_in_a_macro |= literal.to_string().contains("{self"),
                TokenTree::Group(group) => {
                    let in_macro = in_macro || begins_a_macro(&tokens[..at]);
                    let mut copy = Group::new(group.delimiter(), self.rename(group.stream(), in_macro));
                    copy.set_span(group.span());
                    tokens[at] = copy.into();
                }
                _ => {}
            }
            at += 1;
        }
        tokens.into_iter().collect()
    }
}

/// Whether a group after these tokens is the input of a macro or an attribute, or the rules of a macro.
fn begins_a_macro(before: &[TokenTree]) -> bool {
    match before {
        [.., TokenTree::Ident(word), bang] if is(Some(bang), '!') => {
            !["if", "while", "return", "match"].iter().any(|keyword| word == keyword)
        }
        [.., TokenTree::Ident(word), _, TokenTree::Ident(_)] => word == "macro_rules",
        _ => is(before.last(), '#'),
    }
}

fn is(token: Option<&TokenTree>, punctuation: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == punctuation)
}

fn length_of_item(rest: &[TokenTree], has_body: bool) -> usize {
    let is_body = |token: &TokenTree| {
        has_body && matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
    };
    rest.iter().position(|token| is(Some(token), ';') || is_body(token)).map_or(rest.len(), |last| last + 1)
}
