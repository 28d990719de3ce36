//! Whether a file holds an extension, which nothing else would notice.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Says what is wrong with the file's source, if anything.
pub fn fault(source: &str) -> Option<&'static str> {
    // rustc reports a file that does not lex when it loads the module.
    let tokens: Vec<_> = source.trim_start_matches('\u{feff}').parse::<TokenStream>().ok()?.into_iter().collect();
    let mut attributes = tokens
        .windows(2)
        .filter_map(|pair| match pair {
            [TokenTree::Punct(hash), TokenTree::Group(group)]
                if hash.as_char() == '#' && group.delimiter() == Delimiter::Bracket =>
            {
                Some(group.stream())
            }
            _ => None,
        })
        .filter(|attribute| has_word(attribute, "extension"))
        .peekable();

    if attributes.peek().is_none() {
        return Some("has no `#[extension]` function. Add one, or move shared code out of the tree");
    }
    attributes.any(|attribute| has_word(&attribute, "start") || has_word(&attribute, "end")).then_some(
        "is in a tree, where the folders give the point and the phase. Remove `start =` or `end =` from its attribute",
    )
}

fn has_word(tokens: &TokenStream, word: &str) -> bool {
    tokens.clone().into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == word,
        TokenTree::Group(group) => has_word(&group.stream(), word),
        _ => false,
    })
}
