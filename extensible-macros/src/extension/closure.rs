//! The closure of `extension_fn!`, with its body left as raw tokens.

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::parse::{Parse, ParseStream};
use syn::{Error, Pat, PatType, Result, ReturnType, Token};

pub struct Closure {
    /// The tokens of the whole closure.
    pub tokens: TokenStream,
    /// The span of the closure's opening `|`.
    pub span: Span,
    pub asyncness: Option<Token![async]>,
    pub inputs: Vec<PatType>,
    pub output: ReturnType,
}

impl Parse for Closure {
    fn parse(whole: ParseStream) -> Result<Self> {
        let input = whole.fork();
        let asyncness = input.parse()?;
        input.parse::<Option<Token![move]>>()?;
        let bar = input
            .parse::<Token![|]>()
            .map_err(|error| Error::new(error.span(), "expected a closure, such as `|result: &mut u32| …`"))?;

        let mut inputs = Vec::new();
        while input.parse::<Option<Token![|]>>()?.is_none() {
            let pat = Box::new(Pat::parse_single(&input)?);
            let Some(colon_token) = input.parse()? else {
                return Err(Error::new_spanned(
                    pat,
                    "write this parameter's type, which says whether it is read (`&T`) or changed (`&mut T`)",
                ));
            };
            inputs.push(PatType { attrs: Vec::new(), pat, colon_token, ty: input.parse()? });
            input.parse::<Option<Token![,]>>()?;
        }
        let output = input.parse()?;

        let mut tokens: Vec<_> = whole.parse::<TokenStream>()?.into_iter().collect();
        tokens.pop_if(|last| matches!(last, TokenTree::Punct(punct) if punct.as_char() == ','));
        Ok(Self { tokens: tokens.into_iter().collect(), span: bar.span, asyncness, inputs, output })
    }
}
