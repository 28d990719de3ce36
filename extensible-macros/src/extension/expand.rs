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
use crate::tree::Fusion;

pub struct Extension {
    pub hookpoint: TokenStream,
    pub phase: Phase,
    pub target: Target,
    pub name: String,
    pub order: u32,
    pub guard: bool,
    pub optional: bool,
    pub profile: Option<String>,
    pub fusion: Option<Fusion>,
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
            fusion: None,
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
                    #[inline(always)]
                    pub(in super::super) fn #name() -> impl #private::Attach { #point #hook }
                };
                (Some(derive(exported)), link(quote!(#private::Attach::attach(#name(), #declared))))
            }
        };
        quote!(#exported const _: () = { #linked };)
    }

    /// An expression of type `Extension`.
    pub fn with_closure(mut self, closure: &TokenStream) -> TokenStream {
        let (private, name) = (self.private(), Ident::new("__closure", ours_at(self.span)));
        self.callee = quote!(#name);
        let (closure, each_call) = match self.asyncness {
            // An async closure's future borrows it, so each future holds on to it.
            Some(_) => (quote!(#private::Arc::new(#closure)), quote!(let #name = #private::Arc::clone(&#name);)),
            None => (closure.clone(), TokenStream::new()),
        };
        let point = self.point(&self.target.constant(&private, std::convert::identity));
        let (hook, declared) = (self.hook(&each_call), self.declared());
        quote!({ let #name = #closure; { #point #private::Attach::attach(#hook, #declared) } })
    }

    fn private(&self) -> TokenStream {
        let hookpoint = &self.hookpoint;
        quote!(#hookpoint::__private)
    }

    /// Such that an expression which begins with it is shown at `place`.
    fn private_at(&self, place: Span) -> TokenStream {
        names::map_spans(self.private(), &|span| span.located_at(place))
    }

    fn phase(&self) -> TokenStream {
        let hookpoint = &self.hookpoint;
        if self.phase == Phase::Start { quote!(#hookpoint::Phase::Start) } else { quote!(#hookpoint::Phase::End) }
    }

    /// Statements that find the point, and check this extension against it.
    fn point(&self, constant: &TokenStream) -> TokenStream {
        let (private, checks) = (self.private(), self.checks());
        quote_spanned! {Span::mixed_site()=>
            const __META: ::core::option::Option<&#private::Meta> = #constant.meta;
            let __point = #private::checked::<{ #checks true }, _>(#constant);
        }
    }

    /// An expression for the framework's `Hook`, to follow [`point`](Self::point).
    fn hook(&self, each_call: &TokenStream) -> TokenStream {
        let (private, phase, at_end) = (self.private(), self.phase(), self.phase == Phase::End);
        let bindings = self.parameters.iter().enumerate().map(|(index, parameter)| self.bind(index, parameter));
        let arguments = self.parameters.iter().enumerate().map(|(index, parameter)| self.pass(index, parameter));
        let (callee, awaited) = (&self.callee, self.asyncness.map(|_| quote_spanned!(ours_at(self.span)=> .await)));
        let call = quote_spanned!(ours_at(self.span)=> #callee(#(#arguments),*) #awaited);
        let outcome = ours_at(self.outcome);

        // All but `call` is bound first, so that a future holds only what was asked for.
        let (late, early): (Vec<_>, Vec<_>) =
            bindings.zip(&self.parameters).partition(|(_, parameter)| parameter.name == "call");
        let (early, late) =
            (early.into_iter().map(|(binding, _)| binding), late.into_iter().map(|(binding, _)| binding));
        let writes = at_end && self.parameters.iter().any(|parameter| parameter.is_argument() && parameter.writes());
        let warning = writes.then(|| quote_spanned!(Span::mixed_site()=> #private::may_change_arguments(__call);));
        let prepare = quote_spanned! {Span::mixed_site()=>
            #each_call #warning let mut __opened = #private::Open::open(__frame); #(#early)*
        };
        let verdict = match self.phase {
            Phase::Start => quote_spanned!(outcome=> __returns.verdict(__outcome)),
            Phase::End => quote_spanned!(outcome=> __steering.steer(__returns, __outcome)),
        };
        let verdict = quote_spanned!(outcome=> #(#late)* let __outcome = #call; #verdict);

        let hook = match self.asyncness {
            Some(_) => quote_spanned! {ours_at(self.span)=>
                __point.hook(#private::Box::new(move |__frame, __call, __slot| {
                    let (__returns, __later) = (__slot.returns(), __slot.later());
                    #prepare
                    __later.set(async move { #verdict.note(#phase, __call) })
                }))
            },
            None => quote_spanned! {ours_at(self.span)=>
                __point.hook(#private::Box::new(#[cfg_attr(not(debug_assertions), inline(always))] move |__frame, __call, __slot| {
                    let (__returns, __result) = (__slot.returns(), __slot.result);
                    #prepare
                    #verdict.give(#phase, __call, __result)
                }))
            },
        };
        if !at_end {
            return hook;
        }
        let asked = self.parameters.iter().filter(|parameter| parameter.is_argument()).map(|parameter| &parameter.name);
        quote_spanned!(outcome=> {
            let __steering = #private::Probe::NEW;
            let mut __hook = #hook;
            __hook.keeps = __steering.keeps::<{ #private::can_retry(__META) }>(0 #(| #private::keeps(__META, #asked))*);
            __hook
        })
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
        let (private, phase, is_async) = (self.private(), self.phase(), self.asyncness.is_some());
        let fusion = self.fusion.as_ref().map(Fusion::identity);
        let fusion = fusion.map_or_else(|| quote!(None), |fusion| quote!(Some(&super::super::#fusion)));
        let profile = self.profile.as_ref().map_or_else(|| quote!(None), |profile| quote!(Some(#profile)));
        let line = quote_spanned!(self.span=> ::core::line!());
        quote! {
            #private::Declared {
                name: #name,
                order: #order,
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
        let result = match self.asyncness {
            Some(_) => quote_spanned!(span=> __later.result()),
            None => quote_spanned!(span=> #private::present(__result)),
        };
        let lent = match (name.as_str(), form) {
            ("call", Form::Shared) => quote_spanned!(span=> &*__call),
            ("call", _) => quote_spanned!(span=> &mut *__call),
            // At start there is no result, which a check reports.
            ("result", _) if self.phase == Phase::Start => quote_spanned!(span=> #picked),
            ("result", Form::Shared | Form::Value) => quote_spanned!(span=> &*#result),
            ("result", _) => quote_spanned!(span=> &mut *#result),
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
