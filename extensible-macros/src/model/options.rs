//! The options of `#[extensible(…)]`.

use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, Error, Expr, LitStr, Meta, Path, Result, Token, Type};

use super::history::{self, Renamed};
use super::types;
use super::view::Declared;
use crate::{names, options};

#[derive(Default)]
pub struct Options {
    pub module: Option<LitStr>,
    pub name: Option<LitStr>,
    pub hide: Vec<Ident>,
    pub anchor: Option<Type>,
    pub first: bool,
    pub scope: Option<Expr>,
    pub views: Vec<Declared>,
    /// The arguments whose JSON Schema is that of another type.
    pub shapes: Vec<(Ident, Type)>,
    /// The former keys of a function, or those of a block without a method's name.
    pub was: Vec<LitStr>,
    /// The `was` of a method's block.
    pub block_was: Vec<LitStr>,
    pub renamed: Vec<Renamed>,
    pub fail: Option<Expr>,
    hookpoint: Option<Path>,
}

#[derive(Clone, Copy)]
pub enum Place {
    Function,
    Impl,
    Trait,
}

impl Options {
    pub fn parse(tokens: TokenStream, place: Place) -> Result<Self> {
        let known: &[_] = match place {
            Place::Function => {
                &["module", "name", "hide", "view", "shape", "scope", "first", "was", "arg", "fail", "crate"]
            }
            Place::Impl => &["module", "anchor", "view", "scope", "was", "crate"],
            Place::Trait => &["module", "view", "scope", "was", "crate"],
        };
        let mut parsed = Self::default();
        (|input: ParseStream| options::parse(input, known, |name, input| parsed.set(name, input))).parse2(tokens)?;
        Ok(parsed)
    }

    /// A method's own options, with the block's as defaults.
    ///
    /// A function with no `self` does not inherit a view or scope that uses `self`.
    pub fn of_method(mark: &Attribute, block: &Self, has_receiver: bool) -> Result<Self> {
        let tokens = match &mark.meta {
            Meta::Path(_) => TokenStream::new(),
            other => other.require_list()?.tokens.clone(),
        };
        let own = Self::parse(tokens, Place::Function)?;
        let applies = |expression: &Expr| {
            has_receiver || !types::mentions(expression.to_token_stream(), &|ident| ident == "self")
        };
        let is_replaced = |view: &Declared| own.views.iter().any(|other| other.name == view.name);
        let inherited = block.views.iter().filter(|view| applies(&view.expression) && !is_replaced(view));
        Ok(Self {
            views: inherited.chain(&own.views).cloned().collect(),
            scope: own.scope.or_else(|| block.scope.clone().filter(applies)),
            module: own.module.or_else(|| block.module.clone()),
            block_was: block.was.clone(),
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
            "view" => {
                let list;
                syn::parenthesized!(list in input);
                self.views.extend(list.parse_terminated(Declared::parse, Token![,])?);
            }
            "shape" => {
                let list;
                syn::parenthesized!(list in input);
                let shape = |input: ParseStream| Ok((Ident::parse_any(input)?, options::value(input)?));
                self.shapes.extend(list.parse_terminated(shape, Token![,])?);
            }
            "was" => {
                let key = history::former_key(input, &self.was)?;
                self.was.push(key);
            }
            "arg" => self.renamed.push(input.parse()?),
            "fail" => self.fail = Some(options::value(input)?),
            "scope" => self.scope = Some(options::value(input)?),
            "first" => self.first = true,
            "anchor" => self.anchor = Some(options::value(input)?),
            _ => self.hookpoint = Some(options::crate_path(input)?),
        }
        Ok(())
    }
}
