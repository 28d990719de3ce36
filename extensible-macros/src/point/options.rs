//! The options of `#[extensible(…)]`.

use proc_macro2::{Ident, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Error, LitStr, Meta, Path, Result, Token, Type};

use crate::{names, options};

#[derive(Default)]
pub struct Options {
    pub module: Option<LitStr>,
    pub name: Option<LitStr>,
    pub hide: Vec<Ident>,
    pub anchor: Option<Type>,
    hookpoint: Option<Path>,
}

#[derive(Clone, Copy)]
pub enum Place {
    Function,
    Block,
}

impl Options {
    pub fn parse(tokens: TokenStream, place: Place) -> Result<Self> {
        let known: &[_] = match place {
            Place::Function => &["module", "name", "hide", "crate"],
            Place::Block => &["module", "anchor", "crate"],
        };
        let mut parsed = Self::default();
        (|input: ParseStream| options::parse(input, known, |name, input| parsed.set(name, input))).parse2(tokens)?;
        Ok(parsed)
    }

    /// A method's own options, with the block's as defaults.
    pub fn of_method(mark: &Attribute, block: &Self) -> Result<Self> {
        let tokens = match &mark.meta {
            Meta::Path(_) => TokenStream::new(),
            other => other.require_list()?.tokens.clone(),
        };
        let own = Self::parse(tokens, Place::Function)?;
        Ok(Self {
            module: own.module.or_else(|| block.module.clone()),
            hookpoint: own.hookpoint.or_else(|| block.hookpoint.clone()),
            ..own
        })
    }

    pub fn hookpoint(&self) -> TokenStream {
        names::hookpoint(self.hookpoint.as_ref())
    }

    fn set(&mut self, option: &Ident, input: ParseStream) -> Result<()> {
        match option.to_string().as_str() {
            "module" => {
                let module: LitStr = options::value(input)?;
                if !module.value().split("::").all(names::is_identifier) {
                    return Err(Error::new(
                        module.span(),
                        "expected a module's path from the name of its crate, such as \"shop::cart\"",
                    ));
                }
                self.module = Some(module);
            }
            "name" => {
                let name: LitStr = options::value(input)?;
                if !names::is_identifier(&name.value()) {
                    return Err(Error::new(
                        name.span(),
                        "a point's name must be an identifier, as it is also a folder and part of a path",
                    ));
                }
                self.name = Some(name);
            }
            "hide" => {
                let list;
                syn::parenthesized!(list in input);
                self.hide = list.parse_terminated(Ident::parse_any, Token![,])?.into_iter().collect();
            }
            "anchor" => self.anchor = Some(options::value(input)?),
            _ => self.hookpoint = Some(options::crate_path(input)?),
        }
        Ok(())
    }
}
