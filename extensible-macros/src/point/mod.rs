//! `#[extensible]`: parse, work out what extensions may see, then emit the constant and the body.

mod body;
mod borrows;
mod cfg;
mod closure_hint;
mod constant;
mod local;
mod model;
mod options;
mod owner;
mod receiver;
mod signature_text;
mod syntax;
mod types;
mod valid;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Error, Result};

use constant::Constants;
use model::Point;
use options::{Options, Place};
use owner::Owner;
pub use syntax::Function;
use syntax::{Block, Item, Member};

pub fn expand(options: TokenStream, input: TokenStream) -> TokenStream {
    syn::parse2(input.clone()).and_then(|item| expand_item(options, item)).unwrap_or_else(|error| {
        // The item is still emitted, so that one mistake is one message.
        let (error, item) = (error.into_compile_error(), Item::unmarked_tokens(input));
        quote!(#error #item)
    })
}

fn expand_item(tokens: TokenStream, item: Item) -> Result<TokenStream> {
    let place = if matches!(item, Item::Block(_)) { Place::Block } else { Place::Function };
    let options = Options::parse(tokens.clone(), place)?;
    if let Some(variants) = cfg::split(&item, &options.hookpoint(), &tokens) {
        return Ok(variants);
    }
    match item {
        Item::Function(function) => expand_function(&options, &function),
        Item::Block(block) => expand_block(&options, block),
    }
}

fn expand_function(options: &Options, function: &Function) -> Result<TokenStream> {
    valid::free_function(function)?;
    let point = Point::new(function, options, None)?;
    let (Constants { definition, aliases }, function) = (constant::expand(&point), body::expand(&point));
    Ok(quote!(#function #definition #aliases))
}

fn expand_block(options: &Options, mut block: Block) -> Result<TokenStream> {
    if !block.has_marks() {
        return Err(Error::new(
            block.header.impl_token.span,
            "also put `#[extensible]` on each method of this block that is a point",
        ));
    }
    let owner = Owner::new(&block, options)?;
    let (mut in_impl, mut in_module) = (TokenStream::new(), TokenStream::new());
    let mut names = Vec::new();

    for member in &mut block.members {
        let Member::Method(method) = member else { continue };
        let Some(mark) = method.take_mark() else { continue };
        let expanded = Options::of_method(&mark, options).and_then(|options| {
            let point = Point::new(method, &options, Some(&owner))?;
            valid::unique_name(&point, &mut names)?;
            let Constants { definition, aliases } = constant::expand(&point);
            in_module.extend(definition);
            in_impl.extend(aliases);
            Ok(body::expand(&point))
        });
        match expanded {
            Ok(tokens) => *member = Member::Other(tokens),
            Err(error) => in_module.extend(error.into_compile_error()),
        }
    }

    let mut output = block.into_token_stream();
    output.extend([owner.inherent_impl(&in_impl), in_module]);
    Ok(output)
}
