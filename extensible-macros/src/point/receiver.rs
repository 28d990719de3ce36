//! Giving the body a reborrow of `&mut self`.
//!
//! `self` cannot be bound again, so a body that might move it, as `visit(self)` or a `move` closure
//! does, must use another name. Any other body is left alone, since a new name would show in the
//! messages of `assert!` and `dbg!`.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};

use super::model::{Kind, Point};
use crate::names;

pub fn new_name(at: Span) -> Ident {
    Ident::new("self_", names::ours_at(at))
}

/// The body with `self` renamed, or `None` if it is better left as it is.
pub fn renamed_body(point: &Point) -> Option<TokenStream> {
    let receiver = point.arguments.first().filter(|argument| argument.is_receiver())?;
    let Kind::Exclusive { pinned, comes_back: true } = receiver.kind else { return None };
    let mut uses = Uses::default();
    let renamed = uses.rename(point.function.statements.clone());
    // Method calls reborrow a `&mut` but move a `Pin`. `"{self}"` can only mean the real `self`.
    (pinned || (uses.may_move && !uses.is_formatted)).then_some(renamed)
}

#[derive(Default)]
struct Uses {
    may_move: bool,
    is_formatted: bool,
}

impl Uses {
    fn rename(&mut self, tokens: TokenStream) -> TokenStream {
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
                    tokens[at] = new_name(word.span()).into();
                }
                TokenTree::Literal(literal) => {
                    self.is_formatted |= ["{self}", "{self:"].iter().any(|form| literal.to_string().contains(form))
                }
                TokenTree::Group(group) => {
                    let mut copy = Group::new(group.delimiter(), self.rename(group.stream()));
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

fn is(token: Option<&TokenTree>, punctuation: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == punctuation)
}

fn length_of_item(rest: &[TokenTree], has_body: bool) -> usize {
    let is_body = |token: &TokenTree| {
        has_body && matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
    };
    rest.iter().position(|token| is(Some(token), ';') || is_body(token)).map_or(rest.len(), |last| last + 1)
}
