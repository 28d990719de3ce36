//! A signature or a type on one line, spaced as rustfmt would.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{FnArg, Pat, Signature};

pub fn of(sig: &Signature) -> String {
    let mut sig = sig.clone();
    for input in &mut sig.inputs {
        match input {
            FnArg::Receiver(receiver) => (receiver.attrs, receiver.mutability) = (Vec::new(), None),
            FnArg::Typed(typed) => {
                typed.attrs.clear();
                if let Pat::Ident(binding) = &mut *typed.pat {
                    (binding.by_ref, binding.mutability) = (None, None);
                }
            }
        }
    }
    sig.inputs.pop_punct();
    sig.generics.params.pop_punct();

    spaced(sig.into_token_stream())
}

pub fn spaced(tokens: TokenStream) -> String {
    let mut words = Vec::new();
    flatten(tokens, &mut words);
    let mut text = String::new();
    for (at, word) in words.iter().enumerate() {
        if at > 0 && is_spaced(&words[at - 1], word) {
            text.push(' ');
        }
        text.push_str(word);
    }
    text.trim_end_matches(',').to_owned()
}

fn flatten(tokens: TokenStream, words: &mut Vec<String>) {
    let mut joint = false;
    for token in tokens {
        let (text, continues) = (token.to_string(), joint);
        joint = matches!(&token, TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint);
        match (token, words.last_mut()) {
            (TokenTree::Group(group), _) => {
                let (open, close) = match group.delimiter() {
                    Delimiter::Parenthesis => (Some("("), Some(")")),
                    Delimiter::Bracket => (Some("["), Some("]")),
                    Delimiter::Brace => (Some("{"), Some("}")),
                    Delimiter::None => (None, None),
                };
                words.extend(open.map(String::from));
                flatten(group.stream(), words);
                words.extend(close.map(String::from));
            }
            (_, Some(last))
                if continues && (last == "'" || ["::", "->"].contains(&format!("{last}{text}").as_str())) =>
            {
                last.push_str(&text)
            }
            _ => words.push(text),
        }
    }
}

fn is_spaced(before: &str, after: &str) -> bool {
    let is_word = |text: &str| text.starts_with(|c: char| c.is_alphanumeric() || "_'\"".contains(c));
    let is_infix = |text| ["->", "=", "+", "@", "as", "where", "{"].contains(&text);
    let is_closing = [",", ";", ":", ")", "]", ">"].contains(&after);
    let is_prefix = [",", ";", ":", "mut", "const", "dyn", "impl"].contains(&before) || before.starts_with('\'');
    !is_closing
        && (is_infix(before)
            || is_infix(after)
            || is_prefix
            || after == "}"
            || (is_word(after) && (is_word(before) || before == ">")))
}
