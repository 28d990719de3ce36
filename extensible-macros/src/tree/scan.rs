//! Scanning a file of a tree: whether it has an extension at all, which nothing else checks, and whether it can be
//! fused.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Attributes that can neither remove a function nor change its signature.
const HARMLESS: &[&str] = &["allow", "cold", "deny", "doc", "expect", "forbid", "inline", "must_use", "warn"];

#[derive(Default)]
pub struct Contents {
    /// Whether the file certainly has exactly one extension, which is not async or optional and has no `before` or
    /// `after`.
    pub is_plain: bool,
    pub is_guard: bool,
}

/// The error says what is wrong with the file's source.
pub fn read(source: &str) -> Result<Contents, &'static str> {
    // rustc reports a file that does not lex when it loads the module.
    let Ok(tokens) = source.trim_start_matches('\u{feff}').parse::<TokenStream>() else {
        return Ok(Contents::default());
    };
    let tokens: Vec<_> = tokens.into_iter().collect();
    // Each item ends with its first block or semicolon.
    let items = tokens.split_inclusive(|token| match token {
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
        other => is_punct(other, ';'),
    });
    let is_ours = |attribute: &TokenStream| has_word(attribute, "extension");
    let is_function =
        |item: &&[TokenTree]| item.iter().any(|token| matches!(token, TokenTree::Ident(word) if word == "fn"));
    let extensions: Vec<_> = items.filter(is_function).filter(|item| attributes(item).iter().any(is_ours)).collect();
    let ours: Vec<_> = extensions.iter().flat_map(|item| attributes(item)).filter(is_ours).collect();
    let has_option = |option| ours.iter().any(|attribute| has_word(attribute, option));

    if extensions.is_empty() {
        return Err("has no `#[extension]` function. Add one, or move shared code out of the tree");
    }
    if ["start", "around", "end"].into_iter().any(has_option) {
        return Err(
            "is in a tree, where the folders give the point and the phase. Remove `start =`, `around =` or `end =` from its attribute",
        );
    }
    let is_plain = ours.len() == 1
        && !["optional", "before", "after"].into_iter().any(has_option)
        && !extensions[0].iter().any(|token| matches!(token, TokenTree::Ident(word) if word == "async"))
        && attributes(extensions[0]).iter().all(is_predictable)
        && tokens.windows(3).filter_map(inner_attribute).all(|attribute| is_predictable(&attribute))
        && !tokens.iter().any(has_nested_extension);
    Ok(Contents { is_plain, is_guard: has_option("guard") })
}

/// Whether the text has a line that begins with `#[extension]`.
pub fn has_extension(source: &str) -> bool {
    // Text that is not Rust must not reach the compiler's lexer, which would report it.
    source.lines().any(|line| ["#[extension", "#[hookpoint::extension"].iter().any(|start| line.starts_with(start)))
}

fn attributes(tokens: &[TokenTree]) -> Vec<TokenStream> {
    tokens.windows(2).filter(|pair| is_punct(&pair[0], '#')).filter_map(|pair| bracketed(&pair[1])).collect()
}

fn inner_attribute(tokens: &[TokenTree]) -> Option<TokenStream> {
    bracketed(&tokens[2]).filter(|_| is_punct(&tokens[0], '#') && is_punct(&tokens[1], '!'))
}

/// Whether the attribute is `#[extension]` itself, or one of the `HARMLESS` ones.
fn is_predictable(attribute: &TokenStream) -> bool {
    let path =
        attribute.clone().into_iter().take_while(|token| matches!(token, TokenTree::Ident(_)) || is_punct(token, ':'));
    path.last().map(|name| name.to_string()).is_some_and(|name| name == "extension" || HARMLESS.contains(&&*name))
}

fn has_nested_extension(token: &TokenTree) -> bool {
    let TokenTree::Group(group) = token else { return false };
    let inside: Vec<_> = group.stream().into_iter().collect();
    attributes(&inside).iter().any(|attribute| has_word(attribute, "extension"))
        || inside.iter().any(has_nested_extension)
}

fn bracketed(token: &TokenTree) -> Option<TokenStream> {
    let TokenTree::Group(group) = token else { return None };
    (group.delimiter() == Delimiter::Bracket).then(|| group.stream())
}

fn is_punct(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted)
}

fn has_word(tokens: &TokenStream, word: &str) -> bool {
    tokens.clone().into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == word,
        TokenTree::Group(group) => has_word(&group.stream(), word),
        _ => false,
    })
}
