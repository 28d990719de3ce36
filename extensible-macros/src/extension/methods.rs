//! `#[extension]` on an `impl` block, whose methods attach when a value of its type is installed.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Attribute, Error, FnArg, ItemImpl, Meta, Path, ReceiverKind, Result, parse_quote};

use super::options::{Form, Options};
use super::{Target, WHERE};
use crate::model::owner::inherited_attrs;
use crate::syntax::{Block, Function, Header};
use crate::{names, options};

pub fn expand(options: TokenStream, mut block: Block) -> TokenStream {
    let marked = block.methods().filter_map(|method| Some((method.take_attribute("extension")?, method.clone())));
    let marked: Vec<_> = marked.collect();
    let installing = match &block.header {
        Header::Impl(header) if header.trait_.is_none() => implement(options, header, &marked),
        _ => Err(Error::new(Span::call_site(), WHERE)),
    };
    let mut output = block.into_token_stream();
    output.extend(installing.unwrap_or_else(Error::into_compile_error));
    output
}

fn implement(options: TokenStream, header: &ItemImpl, marked: &[(Attribute, Function)]) -> Result<TokenStream> {
    let mut renamed = None;
    let parse = |input: ParseStream| {
        options::parse(input, &["crate"], |_, input| options::crate_path(input).map(|path| renamed = Some(path)))
    };
    parse.parse2(options)?;
    if marked.is_empty() {
        return Err(Error::new(
            header.impl_token.span,
            "also put `#[extension(start = …)]`, `around` or `end` on each method of this block that is an extension",
        ));
    }
    let statements = marked.iter().map(|(mark, method)| {
        let attrs = inherited_attrs(&method.attrs);
        let extension = extension(mark, method, renamed.as_ref()).unwrap_or_else(Error::into_compile_error);
        quote_spanned!(Span::mixed_site()=> #(#attrs)* __all.push(#extension);)
    });

    let (hookpoint, attrs, ty) = (names::hookpoint(renamed.as_ref()), inherited_attrs(&header.attrs), &header.self_ty);
    let mut generics = header.generics.clone();
    // The `for<…>` defers the check, so a type that is not `Send + Sync` gives one error, where it is installed.
    let is_shared = parse_quote!(for<'__any> Self: ::core::marker::Send + ::core::marker::Sync + 'static);
    generics.make_where_clause().predicates.push(is_shared);
    let (parameters, _, where_clause) = generics.split_for_impl();
    Ok(quote_spanned! {Span::mixed_site()=>
        #(#attrs)*
        impl #parameters #hookpoint::Install for #ty #where_clause {
            fn __extensions(__this: #hookpoint::__private::Arc<Self>) -> #hookpoint::__private::Vec<#hookpoint::Extension> {
                let mut __all = #hookpoint::__private::Vec::new();
                #(#statements)*
                __all
            }
        }
    })
}

fn extension(mark: &Attribute, method: &Function, renamed: Option<&Path>) -> Result<TokenStream> {
    let tokens =
        if let Meta::Path(_) = mark.meta { TokenStream::new() } else { mark.meta.require_list()?.tokens.clone() };
    let mut options = (|input: ParseStream| Options::parse(input, Form::Attribute)).parse2(tokens)?;
    options.hookpoint = options.hookpoint.take().or_else(|| renamed.cloned());
    let Some((phase, path)) = &options.target else {
        return Err(Error::new(
            mark.meta.span(),
            "say what this method extends, with `start = path::to::function`, `around = …` or `end = …`",
        ));
    };

    let mut sig = method.sig.clone();
    if let Some(receiver) =
        sig.receiver().filter(|receiver| !matches!(receiver.kind, ReceiverKind::Reference(_, _, None)))
    {
        return Err(Error::new_spanned(
            receiver,
            "calls on any thread share the value, so take `&self`, and keep what changes in an atomic or a `Mutex`",
        ));
    }
    sig.inputs = sig.inputs.into_iter().filter(|input| matches!(input, FnArg::Typed(_))).collect();
    let mut extension =
        super::of_function(&sig, &options, *phase, Target::of_path(path), sig.ident.unraw().to_string())?;
    let name = &sig.ident;
    extension.callee = quote!(Self::#name);
    Ok(extension.with_receiver(method.sig.receiver().is_some()))
}
