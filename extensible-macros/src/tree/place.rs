//! What `extensions!` tells a file's `#[extension]`, as it travels between them in tokens.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{LitInt, LitStr, Result};

use super::Fusion;
use crate::phase::Phase;

pub struct Place {
    pub hookpoint: TokenStream,
    pub key: String,
    pub phase: Phase,
    pub order: u32,
    pub name: String,
    pub file: String,
    pub profile: Option<String>,
    pub fusion: Option<Fusion>,
}

impl ToTokens for Place {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { hookpoint, key, phase, order, name, file, profile, fusion } = self;
        let phase = phase.variant().to_string().to_lowercase();
        tokens.extend(quote!([#hookpoint] #key #phase #order #name #file #profile #fusion));
    }
}

impl Parse for Place {
    fn parse(input: ParseStream) -> Result<Self> {
        let hookpoint;
        syn::bracketed!(hookpoint in input);
        let text = || input.parse::<LitStr>().map(|text| text.value());
        Ok(Self {
            hookpoint: hookpoint.parse()?,
            key: text()?,
            phase: Phase::named(&text()?).ok_or_else(|| input.error("expected a phase"))?,
            order: input.parse::<LitInt>()?.base10_parse()?,
            name: text()?,
            file: text()?,
            profile: input.parse::<Option<LitStr>>()?.map(|profile| profile.value()),
            fusion: input.peek(syn::token::Brace).then(|| input.parse()).transpose()?,
        })
    }
}
