//! `#[extensible]`: emitting a point's constant and its function, from its model.

mod aliases;
mod attempts;
mod body;
mod cfg;
mod closure_hint;
mod constant;
mod deprecation;
mod description;
mod documentation;
mod frame;
mod generic;
mod handover;
mod holder_generics;
mod inner_method;
mod instance_scope;
mod linted;
mod local;
mod receiver;
mod signature_text;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Error, Result};

use crate::model::options::{Options, Place};
use crate::model::owner::Owner;
use crate::model::{Point, valid};
use crate::syntax::{Block, Function, Header, Item, Member};
use aliases::Alias;
use instance_scope::Claim;

pub fn expand(options: TokenStream, input: TokenStream) -> TokenStream {
    syn::parse2(input.clone()).and_then(|item| expand_item(options, item)).unwrap_or_else(|error| {
        // The item is still emitted, so that one mistake is one message.
        let (error, item) = (error.into_compile_error(), Item::unmarked_tokens(input));
        quote!(#error #item)
    })
}

fn expand_item(tokens: TokenStream, item: Item) -> Result<TokenStream> {
    let place = match &item {
        Item::Function(_) => Place::Function,
        Item::Block(Block { header: Header::Impl(_), .. }) => Place::Impl,
        Item::Block(Block { header: Header::Trait(_), .. }) => Place::Trait,
    };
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
    let function = function_of(&point);
    let definition = constant::expand(&point);
    let aliases = Alias::of(&point).into_iter().map(|alias| alias.constant(&point.private));
    Ok(quote!(#function #definition #(#aliases)*))
}

fn function_of(point: &Point) -> TokenStream {
    if linted::is_only_linting() { linted::expand(point) } else { body::expand(point) }
}

fn expand_block(options: &Options, mut block: Block) -> Result<TokenStream> {
    if !block.has_marks() {
        return Err(Error::new(
            block.header.keyword(),
            "also put `#[extensible]` on each method of this block that is a point",
        ));
    }
    let owner = Owner::new(&block, options)?;
    let mut aliases = Vec::new();
    let mut in_module = TokenStream::new();
    let mut names = Vec::new();
    let mut claims = Vec::new();

    for member in &mut block.members {
        let Member::Method(method) = member else { continue };
        let Some(mark) = method.take_mark() else { continue };
        let expanded = Options::of_method(&mark, options, method.sig.receiver().is_some()).and_then(|options| {
            let point = Point::new(method, &options, Some(&owner))?;
            valid::unique_name(&point, &mut names)?;
            in_module.extend(constant::expand(&point));
            aliases.extend(Alias::of(&point));
            claims.extend(Claim::of(&point));
            Ok(function_of(&point))
        });
        match expanded {
            Ok(tokens) => *member = Member::Other(tokens),
            Err(error) => in_module.extend(error.into_compile_error()),
        }
    }

    let mut output = block.into_token_stream();
    let hookpoint = options.hookpoint();
    let private = quote!(#hookpoint::__private);
    output.extend(aliases::of_block(&owner, &aliases, &private));
    output.extend(instance_scope::expand(&owner, &claims, &private));
    output.extend(in_module);
    Ok(output)
}
