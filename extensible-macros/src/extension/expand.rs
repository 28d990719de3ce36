//! The hook that stands between a point and an extension.
//!
//! It is a closure whose type comes from the point's constant, and it passes each argument on with
//! the span of the parameter's type, so that rustc reports a wrong type at the author's own line.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Token;

use super::options::{Options, Phase};
use super::parameters::{Form, Parameter};
use super::{DEFAULT_ORDER, Target, unsuggested};
use crate::names::{self, ours_at};

pub struct Extension {
    pub hookpoint: TokenStream,
    pub phase: Phase,
    pub target: Target,
    pub name: String,
    pub order: u32,
    pub guard: bool,
    pub optional: bool,
    pub profile: Option<String>,
    pub file: TokenStream,
    /// What the hook calls.
    pub callee: TokenStream,
    pub asyncness: Option<Token![async]>,
    pub parameters: Vec<Parameter>,
    /// Where the extension is named, and where its return type is.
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
            optional: options.optional,
            profile: None,
            file: quote_spanned!(span=> ::core::file!()),
            callee,
            asyncness: None,
            parameters: Vec::new(),
            span,
            outcome: span,
        }
    }

    /// Items that attach it at link time.
    pub fn link(&self) -> TokenStream {
        let (hookpoint, private) = (&self.hookpoint, self.private());
        let constant = self.target.constant(&private, unsuggested::mark);
        let value = self.value(&constant, &TokenStream::new());
        let items = quote! {
            fn __extension() -> #hookpoint::Extension #value
            #private::link!(#private::Item::Extension(__extension));
        };
        let items = unsuggested::through_derive(&items, &self.private_at(self.target.span), self.target.span);
        quote!(const _: () = { #items };)
    }

    /// An expression of type `Extension`.
    pub fn with_closure(mut self, closure: &TokenStream) -> TokenStream {
        let (private, name) = (self.private(), Ident::new("__closure", ours_at(self.span)));
        self.callee = quote!(#name);
        let constant = self.target.constant(&private, std::convert::identity);
        if self.asyncness.is_some() {
            // An async closure's future borrows it, so each future holds on to it.
            let value = self.value(&constant, &quote!(let #name = #private::Arc::clone(&#name);));
            quote!({ let #name = #private::Arc::new(#closure); #value })
        } else {
            let value = self.value(&constant, &TokenStream::new());
            quote!({ let #name = #closure; #value })
        }
    }

    fn private(&self) -> TokenStream {
        let hookpoint = &self.hookpoint;
        quote!(#hookpoint::__private)
    }

    /// Such that an expression which begins with it is shown at `place`.
    fn private_at(&self, place: Span) -> TokenStream {
        names::map_spans(self.private(), &|span| span.located_at(place))
    }

    fn value(&self, constant: &TokenStream, each_call: &TokenStream) -> TokenStream {
        let private = self.private();
        let (checks, declared) = (self.checks(), self.declared());
        let bindings = self.parameters.iter().enumerate().map(|(index, parameter)| self.bind(index, parameter));
        let arguments = self.parameters.iter().enumerate().map(|(index, parameter)| self.pass(index, parameter));
        let (callee, awaited) = (&self.callee, self.asyncness.map(|_| quote_spanned!(ours_at(self.span)=> .await)));
        let call = quote_spanned!(ours_at(self.span)=> #callee(#(#arguments),*) #awaited);
        let outcome = ours_at(self.outcome);

        // What borrows the frame is bound first, so that a future holds only what was asked for.
        let (early, late): (Vec<_>, Vec<_>) =
            bindings.zip(&self.parameters).partition(|(_, parameter)| parameter.is_argument());
        let (early, late) =
            (early.into_iter().map(|(binding, _)| binding), late.into_iter().map(|(binding, _)| binding));
        let prepare = quote_spanned!(Span::mixed_site()=> #each_call let mut __opened = #private::Open::open(__frame); #(#early)*);
        let run = quote_spanned!(outcome=> #(#late)* let __outcome = #call;);

        let attach = match self.phase {
            Phase::Start => {
                let verdict = quote_spanned!(outcome=> #run __returns.verdict(__outcome));
                let reply = match self.asyncness {
                    Some(_) => quote_spanned!(ours_at(self.span)=> __reply.later(async move { #verdict })),
                    None => quote_spanned!(outcome=> __reply.now({ #verdict })),
                };
                quote_spanned! {ours_at(self.span)=>
                    __point.start(#declared, #private::Box::new(move |__frame, __call, __reply| { let __returns = __reply.returns(); #prepare #reply }))
                }
            }
            Phase::End => {
                let apply = quote_spanned!(outcome=> #run __steering.apply(__call, __result, __outcome););
                let pending = match self.asyncness {
                    Some(_) => {
                        quote_spanned!(ours_at(self.span)=> ::core::option::Option::Some(#private::Box::pin(async move { #apply })))
                    }
                    None => quote!(#apply ::core::option::Option::None),
                };
                let asked =
                    self.parameters.iter().filter(|parameter| parameter.is_argument()).map(|parameter| &parameter.name);
                quote_spanned! {outcome=>
                    let __steering = #private::Steering::INFER;
                    __point.end(
                        #declared,
                        #private::Box::new(move |__frame, __call, __result| { #prepare #pending }),
                        || __steering.keeps::<{ #private::can_retry(__META) }>(0 #(| #private::keeps(__META, #asked))*),
                    )
                }
            }
        };
        quote_spanned! {Span::mixed_site()=> {
            const __META: ::core::option::Option<&#private::Meta> = #constant.meta;
            let __point = #private::checked::<{ #checks true }, _>(#constant);
            #attach
        }}
    }

    fn checks(&self) -> TokenStream {
        let (hookpoint, private) = (&self.hookpoint, self.private());
        let phase =
            if self.phase == Phase::Start { quote!(#hookpoint::Phase::Start) } else { quote!(#hookpoint::Phase::End) };
        let check = |span: Span, check: TokenStream| {
            let message = Ident::new("__message", Span::mixed_site());
            let panic = quote_spanned!(span=> ::core::panic!("{}", #message.as_str()));
            quote!(if let ::core::option::Option::Some(#message) = #private::#check { #panic })
        };

        let target = self.target.description(&private);
        let mut checks = check(self.target.span, quote!(check_target(__META, #target)));
        checks.extend(self.asyncness.map(|keyword| check(keyword.span, quote!(check_async(__META, #phase)))));
        for parameter in self.parameters.iter().filter(|parameter| parameter.name != "call") {
            let (name, access) = (&parameter.name, if parameter.writes() { quote!(Write) } else { quote!(Read) });
            checks.extend(check(
                parameter.name_span,
                quote!(check_parameter(__META, #phase, #name, #private::Access::#access)),
            ));
        }
        checks
    }

    fn declared(&self) -> TokenStream {
        let Self { name, order, guard, optional, file, .. } = self;
        let (private, is_async) = (self.private(), self.asyncness.is_some());
        let writes = self.parameters.iter().any(|parameter| parameter.is_argument() && parameter.writes());
        let profile = self.profile.as_ref().map_or_else(|| quote!(None), |profile| quote!(Some(#profile)));
        let line = quote_spanned!(self.span=> ::core::line!());
        quote! {
            #private::Declared {
                name: #name,
                order: #order,
                guard: #guard,
                optional: #optional,
                is_async: #is_async,
                writes: #writes,
                profile: ::core::option::Option::#profile,
                module: ::core::module_path!(),
                file: #file,
                line: #line,
            }
        }
    }

    fn pass(&self, index: usize, parameter: &Parameter) -> TokenStream {
        let (local, private) = (local(index, parameter), self.private_at(parameter.type_span));
        match parameter.form {
            // Copied in place: on a variable, rustc would advise adding `.into()` to the parameter's type.
            Form::Value => quote_spanned!(local.span()=> #private::copy(#local)),
            _ => quote!(#local),
        }
    }

    fn bind(&self, index: usize, parameter: &Parameter) -> TokenStream {
        let Parameter { name, form, type_span, .. } = parameter;
        let (span, private) = (ours_at(*type_span), self.private_at(*type_span));
        let picked = quote_spanned!(span=> #private::pick::<{ #private::index_of(__META, #name) }, _>(&mut __opened));
        let lent = match (name.as_str(), form) {
            ("call", Form::Shared) => quote_spanned!(span=> &*__call),
            ("call", _) => quote_spanned!(span=> &mut *__call),
            // At start there is no result, which a check reports.
            ("result", _) if self.phase == Phase::Start => quote_spanned!(span=> #picked),
            ("result", Form::Shared | Form::Value) => quote_spanned!(span=> &*__result),
            ("result", _) => quote_spanned!(span=> &mut *__result),
            (_, Form::Shared | Form::Value) => quote_spanned!(span=> #private::Read::read(#picked)),
            (_, Form::Exclusive) => quote_spanned!(span=> #private::Write::write(#picked)),
            (_, Form::Pinned) => quote_spanned!(span=> #private::pin(#picked)),
        };
        let local = local(index, parameter);
        quote_spanned!(span=> let #local = #lent;)
    }
}

fn local(index: usize, parameter: &Parameter) -> Ident {
    format_ident!("__argument{index}", span = ours_at(parameter.type_span))
}
