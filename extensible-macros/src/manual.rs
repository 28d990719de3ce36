//! Checks that the expansion which the manual annotates is the real one.

use std::fs;

use syn::{Attribute, Item};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/framework/how-it-works.md");

/// What the page leaves out of each path, longest first.
const PREFIXES: [&str; 6] =
    ["::hookpoint::__private::", "::hookpoint::", "::core::option::", "::core::ops::", "::core::marker::", "::core::"];

fn without_spaces(code: &str) -> String {
    code.split_whitespace().collect()
}

fn expand(item: Item) -> String {
    let Item::Fn(mut function) = item else { return String::new() };
    let Some(Attribute { meta, .. }) = function.attrs.pop() else { return String::new() };
    let options = meta.require_list().map(|list| list.tokens.clone()).unwrap_or_default();
    let expand = if meta.path().is_ident("extensible") { crate::point::expand } else { crate::extension::attribute };
    expand(options, quote::quote!(#function)).to_string()
}

#[test]
fn the_manual_shows_parts_of_the_real_expansion_in_their_order() {
    let page = fs::read_to_string(PAGE).unwrap();
    let mut blocks = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap().1);
    let source = syn::parse_file(blocks.next().unwrap()).unwrap();

    let real = without_spaces(&String::from_iter(source.items.into_iter().map(expand)));
    let real = PREFIXES.iter().fold(real, |code, prefix| code.replace(prefix, ""));
    let real = real.replace("__put_extensible_on_the_impl_block_of_shipping", "POINT");

    let shown = String::from_iter(blocks.flat_map(str::lines).filter(|line| !line.trim_start().starts_with("//")));
    let mut rest = &real[..];
    for part in shown.split("/* … */").map(without_spaces) {
        rest = rest.split_once(&part).unwrap_or_else(|| panic!("`{part}` is not in the rest:\n{rest}")).1;
    }
    assert_eq!(rest, "");
}
