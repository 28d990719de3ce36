//! The hook: the closure through which a point calls an extension.
//!
//! The closure's type comes from the point's constant. It passes each argument on with the span of the parameter's
//! type, so that rustc reports a wrong type at the author's own line.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

use super::expand::Extension;
use super::options::Phase;
use super::parameters::{Form, Parameter};
use crate::names::ours_at;

impl Extension {
    /// An expression for the framework's `Hook`, where `__point` and `__META` are in scope.
    pub(super) fn hook(&self, each_call: &TokenStream) -> TokenStream {
        let private = self.private();
        let body = if self.phase == Phase::Around { self.wrapping() } else { self.stepping() };
        let inline = self.asyncness.is_none().then(|| quote!(#[cfg_attr(not(debug_assertions), inline(always))]));
        let hook = quote_spanned! {ours_at(self.span)=>
            __point.hook(#private::Box::new(#inline move |__frame, __call, __slot| {
                let __returns = __slot.returns();
                #each_call
                #body
            }))
        };
        match self.phase {
            Phase::Start => hook,
            // A wrapper's hook captures the point, so it gets a copy of its own.
            Phase::Around => quote_spanned!(Span::mixed_site()=> { let __inner = __point.copy(); #hook }),
            Phase::End => quote_spanned!(ours_at(self.outcome)=> {
                let __steering = #private::Probe::NEW;
                let mut __hook = #hook;
                __hook.may_retry = __steering.may_retry::<{ #private::can_retry(__META) }>();
                __hook
            }),
        }
    }

    /// The body of a hook at start or end.
    fn stepping(&self) -> TokenStream {
        let (private, phase, at_end) = (self.private(), self.phase(), self.phase == Phase::End);
        let bindings = |is_call: bool| {
            let chosen =
                self.parameters.iter().enumerate().filter(move |(_, parameter)| (parameter.name == "call") == is_call);
            chosen.map(|(index, parameter)| self.bind(index, parameter))
        };
        // Every parameter but `call` is bound outside the future, so that the future holds only what was asked for.
        let (early, late) = (bindings(false), bindings(true));
        let writes = at_end && self.parameters.iter().any(|parameter| parameter.is_argument() && parameter.writes());
        let warning = writes.then(|| quote_spanned!(Span::mixed_site()=> #private::may_change_arguments(__call);));
        let reads_result =
            at_end && self.parameters.iter().any(|parameter| !parameter.is_argument() && parameter.name != "call");
        let present = reads_result.then(|| match self.asyncness {
            Some(_) => quote_spanned!(Span::mixed_site()=> let __present = __later.result();),
            None => quote_spanned!(Span::mixed_site()=> let __present = #private::present(__result);),
        });
        let prepare = quote_spanned! {Span::mixed_site()=>
            #warning #present let mut __opened = #private::Open::open(__frame); #(#early)*
        };

        let (call, outcome) = (self.call(), ours_at(self.outcome));
        let verdict = match at_end {
            false => quote_spanned!(outcome=> __returns.verdict(__outcome)),
            true => quote_spanned!(outcome=> __steering.steer(__returns, __outcome)),
        };
        let verdict = quote_spanned!(outcome=> #(#late)* let __outcome = #call; #verdict);
        match self.asyncness {
            Some(_) => quote_spanned! {ours_at(self.span)=>
                let __later = __slot.later();
                #prepare
                __later.set(async move { #verdict.note(#phase, __call) })
            },
            None => quote_spanned! {ours_at(self.span)=>
                let __result = __slot.result;
                #prepare
                #verdict.give(#phase, __call, __result)
            },
        }
    }

    /// The body of a wrapper's hook. It takes copies of what it reads, and passes the frame on.
    fn wrapping(&self) -> TokenStream {
        let (mut copies, mut bindings) = (TokenStream::new(), TokenStream::new());
        for (index, parameter) in self.parameters.iter().enumerate() {
            let (span, private) = (ours_at(parameter.type_span), self.private_at(parameter.type_span));
            let (local, copy) = (local(index, parameter), format_ident!("__copy{index}", span = span));
            bindings.extend(if parameter.is_next {
                quote_spanned!(span=> let #local = __next;)
            } else if parameter.name == "call" {
                copies.extend(quote_spanned!(span=> let #copy = #private::copy_of_call(__call);));
                quote_spanned!(span=> let #local = &#copy;)
            } else {
                let picked = self.pick(parameter);
                copies.extend(quote_spanned!(span=> let mut #copy = #private::Peek::peek(#picked);));
                quote_spanned!(span=> let #local = #private::Read::read(&mut #copy);)
            });
        }
        let (private, call, outcome) = (self.private(), self.call(), ours_at(self.outcome));
        let answer = quote_spanned!(outcome=> #bindings let __outcome = #call; __returns.answer(__outcome));
        let is_local = quote_spanned!(Span::mixed_site()=> { #private::needs_local_token(__META) });
        let nest = match self.asyncness {
            Some(_) => quote_spanned! {ours_at(self.span)=>
                let (__next, __nested) = __inner.nest_later(__frame, __call, __slot);
                let __shown = __returns;
                let (__next, __returns) = __shown.lend::<#is_local>(__next);
                __nested.set(async move { __shown.take_back::<#is_local>({ #answer }) })
            },
            None => {
                quote_spanned!(ours_at(self.span)=> __inner.nest(__frame, __call, __slot, |__next| #private::take({ #answer })))
            }
        };
        quote_spanned!(Span::mixed_site()=> let mut __opened = #private::Open::open(&mut *__frame); #copies #nest)
    }

    fn call(&self) -> TokenStream {
        let arguments = self.parameters.iter().enumerate().map(|(index, parameter)| {
            let (local, private) = (local(index, parameter), self.private_at(parameter.type_span));
            match parameter.form == Form::Value
                && !parameter.is_next
                && !parameter.has_type_of_next
                && parameter.name != "error"
            {
                // Copy inside the call: given a variable, rustc would advise adding `.into()` to the parameter's type.
                true => quote_spanned!(local.span()=> #private::copy(#local)),
                false => quote!(#local),
            }
        });
        let (Self { callee, receiver, .. }, span) = (self, ours_at(self.span));
        let awaited = self.asyncness.map(|_| quote_spanned!(span=> .await));
        quote_spanned!(span=> #callee(#receiver #(#arguments),*) #awaited)
    }

    fn pick(&self, Parameter { name, type_span, .. }: &Parameter) -> TokenStream {
        let private = self.private_at(*type_span);
        quote_spanned!(ours_at(*type_span)=> #private::pick::<{ #private::index_of(__META, #name) }, _>(&mut __opened))
    }

    fn bind(&self, index: usize, parameter: &Parameter) -> TokenStream {
        let (span, private, picked) =
            (ours_at(parameter.type_span), self.private_at(parameter.type_span), self.pick(parameter));
        let passed = match (parameter.name.as_str(), parameter.form) {
            ("call", Form::Shared) => quote_spanned!(span=> &*__call),
            ("call", _) => quote_spanned!(span=> &mut *__call),
            // At start there is no result, which a check reports.
            ("result" | "error", _) if self.phase == Phase::Start => picked,
            ("error", _) => quote_spanned!(span=> #private::error_of(&*__present)),
            ("result", Form::Shared | Form::Value) => quote_spanned!(span=> &*__present),
            ("result", _) => quote_spanned!(span=> &mut *__present),
            // This is most likely a `next` outside a wrapper. A check reports that, so avoid a second error about
            // `Copy`.
            (_, Form::Value) if parameter.has_type_of_next => {
                quote_spanned!(span=> #private::copy(#private::Read::read(#picked)))
            }
            (_, Form::Shared | Form::Value) => quote_spanned!(span=> #private::Read::read(#picked)),
            (_, Form::Exclusive) => quote_spanned!(span=> #private::Write::write(#picked)),
            (_, Form::Pinned) => quote_spanned!(span=> #private::pin(#picked)),
        };
        let local = local(index, parameter);
        quote_spanned!(span=> let #local = #passed;)
    }
}

fn local(index: usize, parameter: &Parameter) -> Ident {
    format_ident!("__argument{index}", span = ours_at(parameter.type_span))
}
