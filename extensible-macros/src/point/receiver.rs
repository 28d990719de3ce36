//! Giving the body a reborrow of `&mut self`.
//!
//! `self` cannot be bound again, so a body that might move it, as `visit(self)` or a `move` closure
//! does, must use another name. Any other body is left alone, since a new name would show in the
//! messages of `assert!` and `dbg!`.

use proc_macro2::{Delimiter, Group, Ident, Literal, TokenStream, TokenTree};

use super::model::{Kind, Point};
use super::types;

/// Macros whose first string is a format string.
const FORMATTING: &[&str] = &[
    "format",
    "format_args",
    "print",
    "println",
    "eprint",
    "eprintln",
    "write",
    "writeln",
    "panic",
    "unreachable",
    "todo",
    "assert",
    "debug_assert",
    "trace",
    "debug",
    "info",
    "warn",
    "error",
    "bail",
    "anyhow",
];

pub struct Renamed {
    pub name: Ident,
    pub statements: TokenStream,
}

/// The body with `self` renamed, or `None` if it is better left as it is.
pub fn renamed_body(point: &Point) -> Option<Renamed> {
    let receiver = point.arguments.first().filter(|argument| argument.is_receiver())?;
    let Kind::Exclusive { pinned, comes_back: true } = receiver.kind else { return None };
    let (sig, statements) = (&point.function.sig, &point.function.statements);

    // A format string can capture only a name with the user's hygiene, so pick a name that the user's code does not
    // use.
    let is_unused = |name: &String| !types::mentions(quote::quote!(#sig #statements), &|ident| ident == name);
    let name = (1..).map(|underscores| format!("self{}", "_".repeat(underscores))).find(is_unused)?;
    let mut uses = Uses { name: &name, may_move: false, may_be_captured: false };
    let statements = uses.rename(statements.clone(), false);

    // Method calls reborrow a `&mut` but move a `Pin`.
    let is_needed = pinned || (uses.may_move && !uses.may_be_captured);
    is_needed.then_some(Renamed { name: Ident::new(&name, receiver.binding()?.span()), statements })
}

struct Uses<'a> {
    name: &'a str,
    may_move: bool,
    /// A string has `{self}` in it, and we cannot tell whether it is a format string.
    may_be_captured: bool,
}

impl Uses<'_> {
    fn rename(&mut self, tokens: TokenStream, mut expects_format: bool) -> TokenStream {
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
                    tokens[at] = Ident::new(self.name, word.span()).into();
                }
                TokenTree::Literal(literal) if literal.to_string().ends_with(['"', '#']) => {
                    let is_format = std::mem::take(&mut expects_format);
                    match self.with_new_name(literal) {
                        Some(renamed) if is_format => tokens[at] = renamed.into(),
                        other => self.may_be_captured |= other.is_some(),
                    }
                }
                TokenTree::Group(group) => {
                    let formats = matches!(&tokens[..at], [.., TokenTree::Ident(name), _] if FORMATTING.iter().any(|known| name == known));
                    let mut copy =
                        Group::new(group.delimiter(), self.rename(group.stream(), formats && is(before, '!')));
                    copy.set_span(group.span());
                    tokens[at] = copy.into();
                }
                _ => {}
            }
            at += 1;
        }
        tokens.into_iter().collect()
    }

    /// `None` if the string, read as a format string, does not capture `self`.
    fn with_new_name(&self, string: &Literal) -> Option<Literal> {
        let (old, name) = (string.to_string(), self.name);
        let rename =
            |part: &str| part.replace("{self}", &format!("{{{name}}}")).replace("{self:", &format!("{{{name}:"));
        let new = old.split("{{").map(rename).collect::<Vec<_>>().join("{{");
        let mut renamed: Literal = new.parse().ok().filter(|_| new != old)?;
        renamed.set_span(string.span());
        Some(renamed)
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
