//! An extension's items: the checks against its point, its description, and how it is attached.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{LitStr, Token};

use super::options::{Options, Phase};
use super::parameters::Parameter;
use super::{DEFAULT_ORDER, Target, unsuggested};
use crate::names::{self, ours_at};
use crate::tree::Fusion;

pub struct Extension {
    pub hookpoint: TokenStream,
    pub phase: Phase,
    pub target: Target,
    pub name: String,
    pub order: u32,
    pub before: Vec<LitStr>,
    pub after: Vec<LitStr>,
    pub guard: bool,
    pub optional: bool,
    pub profile: Option<String>,
    pub fusion: Option<Fusion>,
    pub file: TokenStream,
    /// The function or closure that the hook calls.
    pub callee: TokenStream,
    /// The receiver that the hook passes before the parameters, with a trailing comma. It may be empty.
    pub receiver: TokenStream,
    pub asyncness: Option<Token![async]>,
    pub parameters: Vec<Parameter>,
    /// The span of the extension's name. `outcome` is the span of its return type.
    pub span: Span,
    pub outcome: Span,
}

impl Extension {
    pub fn new(options: &Options, phase: Phase, target: Target, name: String, callee: TokenStream, span: Span) -> Self {
        Self {
            hookpoint: names::hookpoint(options.hookpoint.as_ref()),
            phase,
            target,
            name,
            order: options.order.map_or(DEFAULT_ORDER, |(order, _)| order),
            guard: options.guard.is_some(),
            optional: options.optional.is_some(),
            before: options.before.clone(),
            after: options.after.clone(),
            profile: None,
            fusion: None,
            file: quote_spanned!(span=> ::core::file!()),
            callee,
            receiver: TokenStream::new(),
            asyncness: None,
            parameters: Vec::new(),
            span,
            outcome: span,
        }
    }

    /// Items that attach the extension at link time. Each has the attributes `lints`.
    pub fn link(&self, lints: &TokenStream) -> TokenStream {
        let (hookpoint, private, declared) = (&self.hookpoint, self.private(), self.declared());
        let point = self.point(&self.target.constant(&private, unsuggested::mark));
        let hook = self.hook(&TokenStream::new());
        let derive = |items| unsuggested::through_derive(&items, &self.private_at(self.target.span), self.target.span);
        let link = |value| {
            quote! {
                fn __extension() -> #hookpoint::Extension { #value }
                #private::link!(#private::Item::Extension(__extension));
            }
        };
        let (exported, linked) = match &self.fusion {
            None => (None, derive(link(quote!(#point #private::Attach::attach(#hook, #declared))))),
            Some(fusion) if fusion.is_first() => {
                let fused = fusion.hook(&private, &self.phase(), &hook, &declared);
                (None, derive(link(quote!(#point #fused))))
            }
            Some(_) => {
                let name = Fusion::exported_hook();
                let exported = quote! {
                    #lints
                    #[inline(always)]
                    pub(in super::super) fn #name() -> impl #private::Attach { #point #hook }
                };
                (Some(derive(exported)), link(quote!(#private::Attach::attach(#name(), #declared))))
            }
        };
        quote!(#exported #lints const _: () = { #linked };)
    }

    /// An expression of type `Extension` that calls `closure`.
    pub fn with_closure(mut self, closure: &TokenStream) -> TokenStream {
        let (private, name) = (self.private(), self.captured());
        self.callee = quote!(#name);
        self.capturing(&if self.asyncness.is_some() { quote!(#private::Arc::new(#closure)) } else { closure.clone() })
    }

    /// Like `with_closure`, for a method of the value in the `Arc` called `__this`.
    pub fn with_receiver(mut self, takes_self: bool) -> TokenStream {
        let (private, name) = (self.private(), self.captured());
        if takes_self {
            self.receiver = quote!(&#name,);
        }
        self.capturing(&quote_spanned!(Span::mixed_site()=> #private::Arc::clone(&__this)))
    }

    fn captured(&self) -> Ident {
        Ident::new("__captured", ours_at(self.span))
    }

    fn capturing(&self, value: &TokenStream) -> TokenStream {
        let (private, name) = (self.private(), self.captured());
        // An async extension's future borrows the captured value, so each future gets its own clone of the `Arc`.
        let each_call = self.asyncness.map(|_| quote!(let #name = #private::Arc::clone(&#name);)).unwrap_or_default();
        let point = self.point(&self.target.constant(&private, std::convert::identity));
        let (hook, declared) = (self.hook(&each_call), self.declared());
        quote!({ let #name = #value; { #point #private::Attach::attach(#hook, #declared) } })
    }

    pub(super) fn private(&self) -> TokenStream {
        let hookpoint = &self.hookpoint;
        quote!(#hookpoint::__private)
    }

    /// The path to `__private`, spanned so that an error in an expression that begins with it is shown at `place`.
    pub(super) fn private_at(&self, place: Span) -> TokenStream {
        names::map_spans(self.private(), &|span| span.located_at(place))
    }

    pub(super) fn phase(&self) -> TokenStream {
        let (hookpoint, variant) = (&self.hookpoint, self.phase.variant());
        quote!(#hookpoint::Phase::#variant)
    }

    /// Statements that find the point, and check this extension against it.
    fn point(&self, constant: &TokenStream) -> TokenStream {
        let (private, checks) = (self.private(), self.checks());
        // rustc warns here if the point is deprecated, provided that the expression begins with a token of ours.
        let meta = quote_spanned!(ours_at(self.target.span)=> (&#constant).meta);
        quote_spanned! {Span::mixed_site()=>
            const __META: ::core::option::Option<&#private::Meta> = #meta;
            let __point = #private::checked::<{ #checks true }, _>(#constant);
        }
    }

    fn checks(&self) -> TokenStream {
        let (private, phase) = (self.private(), self.phase());
        let check = |span: Span, check: TokenStream| {
            let message = Ident::new("__message", Span::mixed_site());
            let panic = quote_spanned!(span=> ::core::panic!("{}", #message.as_str()));
            quote!(if let ::core::option::Option::Some(#message) = #private::#check { #panic })
        };

        let target = self.target.description(&private);
        let mut checks = check(self.target.span, quote!(check_target(__META, #target)));
        checks.extend(self.asyncness.map(|keyword| check(keyword.span, quote!(check_async(__META, #phase)))));
        if self.phase == Phase::Around && self.asyncness.is_none() {
            checks.extend(check(self.span, quote!(check_sync_wrapper(__META))));
        }
        let asks = self.asks();
        for parameter in self.parameters.iter().filter(|parameter| parameter.name != "call" && !parameter.is_next) {
            let (name, access) = (&parameter.name, if parameter.writes() { quote!(Write) } else { quote!(Read) });
            checks.extend(check(
                parameter.name_span,
                quote!(check_parameter(__META, #phase, #name, #private::Access::#access, #asks)),
            ));
        }
        checks
    }

    fn asks(&self) -> TokenStream {
        let names = self.parameters.iter().filter(|parameter| parameter.is_argument()).map(|parameter| &parameter.name);
        quote!(&[#(#names),*])
    }

    fn declared(&self) -> TokenStream {
        let (Self { name, order, before, after, guard, optional, file, .. }, asks) = (self, self.asks());
        let (private, phase, is_async) = (self.private(), self.phase(), self.asyncness.is_some());
        let fusion = self.fusion.as_ref().map(Fusion::identity);
        let fusion = fusion.map_or_else(|| quote!(None), |fusion| quote!(Some(&super::super::#fusion)));
        let profile = self.profile.as_ref().map_or_else(|| quote!(None), |profile| quote!(Some(#profile)));
        let line = quote_spanned!(self.span=> ::core::line!());
        quote! {
            #private::Declared {
                name: #name,
                order: #order,
                before: &[#(#before),*],
                after: &[#(#after),*],
                asks: #asks,
                guard: #guard,
                optional: #optional,
                is_async: #is_async,
                phase: #phase,
                fusion: ::core::option::Option::#fusion,
                profile: ::core::option::Option::#profile,
                module: ::core::module_path!(),
                file: #file,
                line: #line,
            }
        }
    }
}
