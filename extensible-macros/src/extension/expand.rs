//! An extension's items: the checks against its point, its description, and how it is attached.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{LitStr, Token};

use super::options::Options;
use super::parameters::Parameter;
use super::{DEFAULT_ORDER, Target, unsuggested};
use crate::names::{self, ours, ours_at};
use crate::phase::Phase;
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
        let private = self.private();
        let declared = self.declared();
        let point = self.point(&self.target.constant(&private, unsuggested::mark));
        let derive = |items| unsuggested::through_derive(&items, &self.private_at(self.target.span), self.target.span);
        let maker = |statements: TokenStream, hook: TokenStream| {
            ours! {
                fn __extension(mut __wiring: #private::Wiring) -> #private::Made { #statements #private::Erase::erase(#hook) }
            }
        };
        let (exported, maker) = if self.fusion.as_ref().is_some_and(|fusion| !fusion.is_first()) {
            let name = Fusion::exported_hook();
            let hook = self.hook_of_later_file();
            let exported = ours! {
                #lints
                #[inline(always)]
                pub(in super::super) fn #name(__wiring: ::core::option::Option<#private::Wiring>) -> impl #private::Erase {
                    #point #hook
                }
            };
            (Some(derive(exported)), maker(TokenStream::new(), ours!(#name(::core::option::Option::Some(__wiring)))))
        } else {
            (None, derive(maker(point, self.hook(&TokenStream::new()))))
        };
        quote! {
            #exported
            #lints
            const _: () = {
                #maker
                #private::link!(#private::Item::Extension { declared: &#declared, make: __extension });
            };
        }
    }

    /// An expression of type `Extension` that calls `closure`.
    pub fn with_closure(mut self, closure: &TokenStream) -> TokenStream {
        let private = self.private();
        self.callee = self.captured().into_token_stream();
        // As an argument, the closure would draw Clippy's advice to pass a function, which this macro does not take.
        self.capturing(&ours!({ let __closure = #closure; #private::Arc::new(__closure) }))
    }

    /// Like `with_closure`, for a method of the value in the `Arc` called `__this`.
    pub fn with_receiver(mut self, takes_self: bool) -> TokenStream {
        let private = self.private();
        if takes_self {
            let name = self.captured();
            self.receiver = quote!(&#name,);
        }
        self.capturing(&quote_spanned!(Span::mixed_site()=> #private::Arc::clone(&__this)))
    }

    fn captured(&self) -> Ident {
        Ident::new("__captured", ours_at(self.span))
    }

    /// `shared` is an `Arc`. Each plan has a hook of its own, which captures a clone of it.
    fn capturing(&self, shared: &TokenStream) -> TokenStream {
        let private = self.private();
        let name = self.captured();
        let cloned = quote!(let #name = #private::Arc::clone(&#name););
        // An async extension's future borrows the captured value, so each future gets its own clone too.
        let hook = self.hook(&self.asyncness.map(|_| cloned.clone()).unwrap_or_default());
        let point = self.point(&self.target.constant(&private, std::convert::identity));
        let declared = self.declared();
        quote_spanned! {ours_at(self.span)=> {
            let #name = #shared;
            #private::attach(&#declared, #private::Box::new(move |mut __wiring| { #cloned #point #private::Erase::erase(#hook) }))
        }}
    }

    pub(super) fn private(&self) -> TokenStream {
        let hookpoint = &self.hookpoint;
        quote!(#hookpoint::__private)
    }

    /// The path to `__private`, spanned so that an error in an expression that begins with it is shown at `place`.
    pub(super) fn private_at(&self, place: Span) -> TokenStream {
        names::map_spans(self.private(), &|span| span.located_at(place))
    }

    fn phase(&self) -> TokenStream {
        let hookpoint = &self.hookpoint;
        let variant = self.phase.variant();
        quote!(#hookpoint::Phase::#variant)
    }

    /// Statements that find the point, and check this extension against it.
    fn point(&self, constant: &TokenStream) -> TokenStream {
        let private = self.private();
        let checks = self.checks();
        // rustc warns here if the point is deprecated, provided that the expression begins with a token of ours.
        let meta = quote_spanned!(ours_at(self.target.span)=> (&#constant).meta);
        quote_spanned! {Span::mixed_site()=>
            const __META: ::core::option::Option<&#private::Meta> = #meta;
            let __point = #private::checked::<{ #checks true }, _>(#constant);
        }
    }

    fn checks(&self) -> TokenStream {
        let private = self.private();
        let phase = self.phase();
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
            let name = &parameter.name;
            let access = if parameter.writes() { quote!(Write) } else { quote!(Read) };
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
        let Self { name, order, before, after, guard, optional, file, .. } = self;
        let private = self.private();
        let phase = self.phase();
        let asks = self.asks();
        let is_async = self.asyncness.is_some();
        let leads_fusion = self.fusion.as_ref().is_some_and(Fusion::is_first);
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
                leads_fusion: #leads_fusion,
                profile: ::core::option::Option::#profile,
                module: ::core::module_path!(),
                file: #file,
                line: #line,
            }
        }
    }
}
