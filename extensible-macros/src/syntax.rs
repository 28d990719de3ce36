//! Functions, `impl` blocks and traits, with bodies left as raw tokens so that half-typed code expands.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, TokenStreamExt, quote};
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream};
use syn::{
    Attribute, Error, ImplItem, ImplItemType, ItemImpl, ItemTrait, Result, Signature, Token, TraitItem, Visibility,
    token,
};

#[derive(Clone)]
pub enum Item {
    Function(Box<Function>),
    Block(Block),
}

#[derive(Clone)]
pub struct Function {
    /// The outer attributes only.
    pub attrs: Vec<Attribute>,
    pub vis: Visibility,
    pub sig: Signature,
    pub brace: token::Brace,
    pub inner_attrs: Vec<Attribute>,
    pub statements: TokenStream,
    /// The original body, if it has no inner attributes. Unlike a rebuilt group, it has the spans of both braces.
    pub untouched: Option<Group>,
}

#[derive(Clone)]
pub struct Block {
    /// The `impl` or trait, with its items removed.
    pub header: Header,
    inner_attrs: Vec<Attribute>,
    pub members: Vec<Member>,
}

#[derive(Clone)]
pub enum Header {
    Impl(Box<ItemImpl>),
    Trait(Box<ItemTrait>),
}

#[derive(Clone)]
pub enum Member {
    Method(Box<Function>),
    Type(Box<ImplItemType>),
    Other(TokenStream),
}

const WHERE: &str = "`#[extensible]` goes on a function with a body, or on an `impl` block or a trait and on its methods. \
                     For a method that a trait only declares, mark it in each `impl`";

impl Parse for Item {
    fn parse(input: ParseStream) -> Result<Self> {
        if let Some(function) = attempt(input) {
            return Ok(Self::Function(function));
        }
        let mut tokens: Vec<_> = input.parse::<TokenStream>()?.into_iter().collect();
        let misplaced = || Error::new(proc_macro2::Span::call_site(), WHERE);
        let Some(TokenTree::Group(contents)) = tokens.pop() else { return Err(misplaced()) };
        let empty = quote!(#(#tokens)* {});
        let mut header = syn::parse2(empty.clone())
            .map(Header::Impl)
            .or_else(|_| syn::parse2(empty).map(Header::Trait))
            .map_err(|_| misplaced())?;
        *header.brace() = token::Brace(contents.span());

        let members = |input: ParseStream| {
            let inner_attrs = Attribute::parse_inner(input)?;
            let mut members = Vec::new();
            while !input.is_empty() {
                members.push(Member::parse(input, &header)?);
            }
            Ok(Self::Block(Block { header, inner_attrs, members }))
        };
        syn::parse::Parser::parse2(members, contents.stream())
    }
}

fn attempt<T: Parse>(input: ParseStream) -> Option<T> {
    let fork = input.fork();
    let parsed = fork.parse().ok()?;
    input.advance_to(&fork);
    Some(parsed)
}

impl Parse for Function {
    fn parse(input: ParseStream) -> Result<Self> {
        let (attrs, vis, sig) = (Attribute::parse_outer(input)?, input.parse()?, input.parse()?);
        let whole = input.fork().parse::<Group>().ok();
        let body;
        let brace = syn::braced!(body in input);
        let inner_attrs = Attribute::parse_inner(&body)?;
        let untouched = whole.filter(|whole| inner_attrs.is_empty() && whole.delimiter() == Delimiter::Brace);
        Ok(Self { attrs, vis, sig, brace, inner_attrs, statements: body.parse()?, untouched })
    }
}

impl Header {
    fn brace(&mut self) -> &mut token::Brace {
        match self {
            Self::Impl(header) => &mut header.brace_token,
            Self::Trait(header) => &mut header.brace_token,
        }
    }

    pub fn keyword(&self) -> proc_macro2::Span {
        match self {
            Self::Impl(header) => header.impl_token.span,
            Self::Trait(header) => header.trait_token.span,
        }
    }
}

impl Member {
    fn parse(input: ParseStream, header: &Header) -> Result<Self> {
        if let Some(method) = attempt(input) {
            return Ok(Self::Method(method));
        }
        if input.peek(Token![;]) {
            return Ok(Self::Other(input.parse::<Token![;]>()?.into_token_stream()));
        }
        if let Header::Trait(_) = header {
            return Ok(Self::Other(input.parse::<TraitItem>()?.into_token_stream()));
        }
        Ok(match input.parse()? {
            ImplItem::Type(definition) => Self::Type(Box::new(definition)),
            other => Self::Other(other.into_token_stream()),
        })
    }
}

pub fn is_mark(path: &syn::Path) -> bool {
    path.segments.last().is_some_and(|last| last.ident == "extensible")
}

impl Item {
    /// The input without the `#[extensible]` on its methods, each of which would report an error of its own.
    pub fn unmarked_tokens(input: TokenStream) -> TokenStream {
        let Ok(Self::Block(mut block)) = syn::parse2(input.clone()) else { return input };
        block.methods().for_each(|method| drop(method.take_mark()));
        block.into_token_stream()
    }
}

impl Function {
    pub fn is_marked(&self) -> bool {
        self.attrs.iter().any(|attr| is_mark(attr.path()))
    }

    pub fn take_mark(&mut self) -> Option<Attribute> {
        self.take_attribute("extensible")
    }

    pub fn take_attribute(&mut self, name: &str) -> Option<Attribute> {
        let at =
            self.attrs.iter().position(|attr| attr.path().segments.last().is_some_and(|last| last.ident == name))?;
        Some(self.attrs.remove(at))
    }

    /// Wraps `contents` in the function's own braces, whose span decides which edition's rules apply to the block.
    pub fn braced(&self, contents: TokenStream) -> Group {
        let mut group = Group::new(Delimiter::Brace, contents);
        group.set_span(self.brace.span.join());
        group
    }
}

impl Block {
    pub fn methods(&mut self) -> impl Iterator<Item = &mut Function> {
        self.members
            .iter_mut()
            .filter_map(|member| if let Member::Method(method) = member { Some(&mut **method) } else { None })
    }

    pub fn has_marks(&self) -> bool {
        // `#[extensible]` on a method with no body is left in place, so that it reports its own error.
        let is_marked = |declared: &TokenStream| {
            syn::parse2::<syn::TraitItemFn>(declared.clone())
                .is_ok_and(|method| method.attrs.iter().any(|attr| is_mark(attr.path())))
        };
        self.members.iter().any(|member| match member {
            Member::Method(method) => method.is_marked(),
            Member::Other(other) => matches!(self.header, Header::Trait(_)) && is_marked(other),
            Member::Type(_) => false,
        })
    }
}

impl ToTokens for Item {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Self::Function(function) => function.to_tokens(tokens),
            Self::Block(block) => block.to_tokens(tokens),
        }
    }
}

impl ToTokens for Function {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { attrs, vis, sig, inner_attrs, statements, .. } = self;
        let body = self.untouched.clone().unwrap_or_else(|| self.braced(quote!(#(#inner_attrs)* #statements)));
        tokens.extend(quote!(#(#attrs)* #vis #sig #body));
    }
}

impl ToTokens for Block {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (header, brace) = match &self.header {
            Header::Impl(header) => (header.to_token_stream(), header.brace_token),
            Header::Trait(header) => (header.to_token_stream(), header.brace_token),
        };
        let mut header: Vec<_> = header.into_iter().collect();
        header.pop();
        tokens.extend(header);
        brace.surround(tokens, |tokens| {
            tokens.append_all(&self.inner_attrs);
            for member in &self.members {
                match member {
                    Member::Method(method) => method.to_tokens(tokens),
                    Member::Type(definition) => definition.to_tokens(tokens),
                    Member::Other(other) => other.to_tokens(tokens),
                }
            }
        });
    }
}
