//! The procedural macros of `hookpoint` and `hookpoint-guest`, which re-export and document them. Depend on those.

mod extension;
#[cfg(test)]
mod manual;
mod model;
mod names;
mod options;
mod phase;
mod point;
mod reexport;
mod syntax;
mod tree;

use proc_macro::TokenStream;

#[proc_macro_attribute]
pub fn extensible(options: TokenStream, item: TokenStream) -> TokenStream {
    point::expand(options.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn extension(options: TokenStream, item: TokenStream) -> TokenStream {
    extension::attribute(options.into(), item.into()).into()
}

#[proc_macro]
pub fn extension_fn(input: TokenStream) -> TokenStream {
    parse_with(extension::closure, input)
}

#[proc_macro]
pub fn extensions(input: TokenStream) -> TokenStream {
    parse_with(|input| tree::expand(input, tree::Build::Linked), input)
}

#[proc_macro]
pub fn reexport(input: TokenStream) -> TokenStream {
    parse_with(reexport::expand, input)
}

/// The second half of `#[extension]` in a tree, once the file's place is known.
#[doc(hidden)]
#[proc_macro]
pub fn tree_extension(input: TokenStream) -> TokenStream {
    parse_with(extension::in_tree, input)
}

/// The last step of `#[extension]`. The module `extension::unsuggested` explains why it is a derive.
#[doc(hidden)]
#[proc_macro_derive(Extension, attributes(items))]
pub fn derive_extension(input: TokenStream) -> TokenStream {
    parse_with(extension::unsuggested::derive, input)
}

#[cfg(feature = "guest")]
#[proc_macro_attribute]
pub fn guest_extension(options: TokenStream, item: TokenStream) -> TokenStream {
    extension::guest::attribute(options.into(), item.into()).into()
}

#[cfg(feature = "guest")]
#[proc_macro]
pub fn guest_extensions(input: TokenStream) -> TokenStream {
    parse_with(|input| tree::expand(input, tree::Build::Guest), input)
}

#[cfg(feature = "guest")]
#[doc(hidden)]
#[proc_macro]
pub fn guest_tree_extension(input: TokenStream) -> TokenStream {
    parse_with(extension::guest::in_tree, input)
}

fn parse_with(
    expand: fn(syn::parse::ParseStream) -> syn::Result<proc_macro2::TokenStream>,
    input: TokenStream,
) -> TokenStream {
    syn::parse::Parser::parse(expand, input).unwrap_or_else(syn::Error::into_compile_error).into()
}
