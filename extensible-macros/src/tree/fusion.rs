//! Fusion: compiling neighbouring files of a folder as a single hook too, so that their extensions are inlined.
//!
//! Each file is still linked by itself. The framework uses the fused hook whenever a chain has all of its files side by
//! side. The fused hook is the first file's own, which then also runs the others, since the point's type is known there.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Index, Result};

use super::walk::File;
use crate::phase::Phase;

/// A file's part in a fusion.
#[derive(Clone)]
pub struct Fusion {
    /// The index of the first file in its folder.
    first: Index,
    /// The modules of the other files. This is empty except for the first file.
    others: Vec<Ident>,
}

impl Fusion {
    /// Finds the runs of plain files that a chain has side by side, and gives each file's part in them.
    pub fn of_folder(files: &[File]) -> Vec<Option<Self>> {
        let mut in_order: Vec<_> = files.iter().enumerate().collect();
        in_order.sort_by_key(|(_, file)| (file.contents.is_guard, file.order, &file.name));
        let belong_together = |(_, a): &(_, &File), (_, b): &(_, &File)| {
            a.phase != Phase::Around
                && a.contents.is_plain
                && b.contents.is_plain
                && a.contents.is_guard == b.contents.is_guard
        };
        let mut parts = vec![None; files.len()];
        for run in in_order.chunk_by(belong_together) {
            let [(index, _), others @ ..] = run else { continue };
            let first = Index::from(*index);
            for (index, _) in others {
                parts[*index] = Some(Self { first: first.clone(), others: Vec::new() });
            }
            let others: Vec<_> = others.iter().map(|(_, file)| file.module()).collect();
            parts[*index] = (!others.is_empty()).then_some(Self { first, others });
        }
        parts
    }

    pub fn is_first(&self) -> bool {
        !self.others.is_empty()
    }

    /// The static, in the folder's module, that all of the files refer to.
    pub fn identity(&self) -> Ident {
        format_ident!("_FUSION_{}", self.first.index, span = Span::call_site())
    }

    /// The name of the function through which a later file passes its hook to the first.
    pub fn exported_hook() -> Ident {
        Ident::new("__hookpoint_hook", Span::call_site())
    }

    /// The definition of the `identity` static, for the folder's module. Only the first file gives one.
    pub fn definition(&self, private: &TokenStream) -> Option<TokenStream> {
        let (name, files) = (self.identity(), self.others.len() as u32 + 1);
        self.is_first().then(|| quote!(static #name: #private::Fusion = #private::Fusion { files: #files };))
    }

    /// An expression for the unwired hook of each later file. `wiring` is the type of the exported function's parameter.
    pub fn other_hooks(&self, wiring: &TokenStream) -> impl Iterator<Item = TokenStream> {
        let name = Self::exported_hook();
        // A file with a compile error exports no hook. The empty function keeps that from causing a second error.
        self.others.iter().map(move |module| {
            quote!({ fn #name(_: #wiring) {} { use super::super::#module::file::*; #name(::core::option::Option::None) } })
        })
    }
}

impl ToTokens for Fusion {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { first, others } = self;
        tokens.extend(quote!({ #first #(#others)* }));
    }
}

impl Parse for Fusion {
    fn parse(input: ParseStream) -> Result<Self> {
        let modules;
        syn::braced!(modules in input);
        let mut fusion = Self { first: modules.parse()?, others: Vec::new() };
        while !modules.is_empty() {
            fusion.others.push(modules.parse()?);
        }
        Ok(fusion)
    }
}
