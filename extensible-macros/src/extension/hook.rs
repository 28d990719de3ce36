//! The hook: the closure through which a point calls an extension.
//!
//! The closure's type comes from the point's constant. It passes each argument on with the span of the parameter's
//! type, so that rustc reports a wrong type at the author's own line.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};

use super::expand::Extension;
use super::parameters::{Form, Parameter};
use crate::names::{ours, ours_at};
use crate::phase::Phase;

impl Extension {
    /// An expression for the framework's `Hook`, where `__point`, `__META` and `__wiring` are in scope.
    pub(super) fn hook(&self, each_call: &TokenStream) -> TokenStream {
        let body = match (self.phase, self.asyncness) {
            (Phase::Around, _) => self.wrapping(),
            (_, Some(_)) => return self.hook_of(each_call, &self.stepping()),
            (_, None) => self.chained(&self.stepping()),
        };
        let hook = self.hook_of(each_call, &body);
        let first = self.fusion.as_ref().map(|_| ours!(let __first = __point.copy();));
        ours!({ #first let __following = __point.next(&mut __wiring); let __monitor = __wiring.monitor; #hook })
    }

    /// Like `hook`, for a file that the first of its fusion also runs. Without wiring, the hook captures nothing, so
    /// that the first file's hook can make it on each call and inline it.
    pub(super) fn hook_of_later_file(&self) -> TokenStream {
        let private = self.private();
        let unwired = self.hook_of(&TokenStream::new(), &self.stepping());
        let chained = self.chained(&ours!((__unwired().function)(__frame, __call, #private::Slot::of(__slot.result))));
        ours! {
                        let __unwired = { let __point = __point.copy(); move || #unwired };
            let ::core::option::Option::Some(mut __wiring) = __wiring else { return __unwired() };
            let __following = __point.next(&mut __wiring);
            let __monitor = __wiring.monitor;
            let __may_retry = __unwired().may_retry;
            let mut __hook = __point.hook(#private::Box::new(move |__frame, __call, __slot| { #chained }));
            __hook.may_retry = __may_retry;
            __hook
        }
    }

    fn hook_of(&self, each_call: &TokenStream, body: &TokenStream) -> TokenStream {
        let private = self.private();
        let inline = self.fusion.as_ref().map(|_| quote!(#[cfg_attr(not(debug_assertions), inline(always))]));
        let hook = quote_spanned! {ours_at(self.span)=>
            __point.hook(#private::Box::new(#inline move |__frame, __call, __slot| {
                let __returns = __slot.returns();
                #each_call
                #body
            }))
        };
        if self.phase != Phase::End {
            return hook;
        }
        quote_spanned!(ours_at(self.outcome)=> {
            let __steering = #private::Probe::NEW;
            let mut __hook = #hook;
            __hook.may_retry = __steering.may_retry::<{ #private::can_retry(__META) }>();
            __hook
        })
    }

    /// The body of a sync hook at start or end, which runs `own` and then calls the next hook.
    fn chained(&self, own: &TokenStream) -> TokenStream {
        let private = self.private();
        let hookpoint = &self.hookpoint;
        let own = if self.optional { ours!(__monitor.tolerate(__call, &mut |__call| { #own })) } else { own.clone() };
        let wiring = ours!(::core::option::Option<#private::Wiring>);
        let others =
            self.fusion.iter().flat_map(|fusion| fusion.other_hooks(&wiring)).zip(1usize..).map(|(hook, index)| {
                ours! {
                    if #private::is_still_due(__call, __due) {
                        let __in_span = __monitor.enter(#index, __call);
                        __first.like(#hook)(__frame, __call, #private::Slot::of(__slot.result));
                    }
                }
            });
        let others: TokenStream = others.collect();
        let fused = (!others.is_empty()).then(|| ours!(if __monitor.is_fused() { #others }));
        ours! {
            // If the checks fail, the closure has no type. This keeps rustc from inferring a wrong one.
            let __call: &mut #hookpoint::Call = __call;
            let __due = #private::next_due(__call);
            {
                let __in_span = __monitor.enter(0, __call);
                #own
            }
            #fused
            match &__following {
                ::core::option::Option::Some(__following) if #private::is_still_due(__call, __due) => {
                    (**__following)(__frame, __call, __slot)
                }
                _ => {}
            }
        }
    }

    /// Statements that call the extension at start or end, and follow its verdict.
    fn stepping(&self) -> TokenStream {
        let private = self.private();
        let at_end = self.phase == Phase::End;
        let role = match (at_end, self.guard) {
            (true, _) => quote!(#private::Role::End),
            (false, true) => quote!(#private::Role::Guard),
            (false, false) => quote!(#private::Role::Start),
        };
        let bindings = |is_call: bool| {
            let chosen =
                self.parameters.iter().enumerate().filter(move |(_, parameter)| (parameter.name == "call") == is_call);
            chosen.map(|(index, parameter)| self.bind(index, parameter))
        };
        // Every parameter but `call` is bound outside the future, so that the future holds only what was asked for.
        let early = bindings(false);
        let late = bindings(true);
        let writes = at_end && self.parameters.iter().any(|parameter| parameter.is_argument() && parameter.writes());
        let warning = writes.then(|| ours!(#private::may_change_arguments(__call);));
        let reads_result =
            at_end && self.parameters.iter().any(|parameter| !parameter.is_argument() && parameter.name != "call");
        let present = reads_result.then(|| match self.asyncness {
            Some(_) => ours!(let __present = __later.result();),
            None => ours!(let __present = #private::present(__result);),
        });
        let frame = if self.asyncness.is_some() { ours!(__frame) } else { ours!(&mut *__frame) };
        let prepare = ours!(#warning #present let mut __opened = #private::Open::open(#frame); #(#early)*);

        let call = self.call();
        let outcome = ours_at(self.outcome);
        let verdict = match at_end {
            false => quote_spanned!(outcome=> __returns.verdict(__outcome)),
            true => quote_spanned!(outcome=> __steering.steer(__returns, __outcome)),
        };
        let verdict = quote_spanned!(outcome=> #(#late)* let __outcome = #call; #verdict);
        match self.asyncness {
            Some(_) => quote_spanned! {ours_at(self.span)=>
                let __later = __slot.later();
                #prepare
                __later.set(async move { #verdict.note(#role, __call) })
            },
            None => quote_spanned! {ours_at(self.span)=>
                let __result = &mut *__slot.result;
                #prepare
                #verdict.give(#role, __call, __result)
            },
        }
    }

    /// The body of a wrapper's hook. It takes copies of what it reads, and passes the frame on.
    fn wrapping(&self) -> TokenStream {
        let mut copies = TokenStream::new();
        let mut bindings = TokenStream::new();
        for (index, parameter) in self.parameters.iter().enumerate() {
            let span = ours_at(parameter.type_span);
            let private = self.private_at(parameter.type_span);
            let local = local(index, parameter);
            let copy = format_ident!("__copy{index}", span = span);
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
        let private = self.private();
        let call = self.call();
        let outcome = ours_at(self.outcome);
        let answer = quote_spanned!(outcome=> #bindings let __outcome = #call; __returns.answer(__outcome));
        let is_local = ours!({ #private::needs_local_token(__META) });
        let nest = match self.asyncness {
            Some(_) => quote_spanned! {ours_at(self.span)=>
                let (__next, __nested) = #private::nest_later((&__following, &__monitor), __frame, __call, __slot);
                let __shown = __returns;
                let (__next, __returns) = __shown.lend::<#is_local>(__next);
                __nested.set(async move { __shown.take_back::<#is_local>({ #answer }) })
            },
            None => {
                quote_spanned!(ours_at(self.span)=> #private::nest((&__following, &__monitor), __frame, __call, __slot, |__next| #private::take({ #answer })))
            }
        };
        ours!(let mut __opened = #private::Open::open(&mut *__frame); #copies #nest)
    }

    fn call(&self) -> TokenStream {
        let arguments = self.parameters.iter().enumerate().map(|(index, parameter)| {
            let local = local(index, parameter);
            let private = self.private_at(parameter.type_span);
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
        let Self { callee, receiver, .. } = self;
        let span = ours_at(self.span);
        let awaited = self.asyncness.map(|_| quote_spanned!(span=> .await));
        quote_spanned!(span=> #callee(#receiver #(#arguments),*) #awaited)
    }

    fn pick(&self, Parameter { name, name_span, type_span, .. }: &Parameter) -> TokenStream {
        let private = self.private_at(*type_span);
        let span = ours_at(*type_span);
        let place =
            quote_spanned!(span=> <#private::Index<{ #private::index_of(__META, #name) }> as #private::Named>::PLACE);
        // rustc warns at the method's name if the parameter has a former name.
        let pick = Ident::new("pick", ours_at(*name_span));
        quote_spanned!(span=> #place.#pick(&mut __opened))
    }

    fn bind(&self, index: usize, parameter: &Parameter) -> TokenStream {
        let span = ours_at(parameter.type_span);
        let private = self.private_at(parameter.type_span);
        let picked = self.pick(parameter);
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
