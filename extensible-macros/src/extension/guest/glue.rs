//! The body of an export: it reads each parameter, calls the extension, and hands back what has changed.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::visit_mut::VisitMut;
use syn::{FnArg, GenericArgument, Lifetime, PathArguments, Signature, Type};

use super::Declaration;
use crate::extension::outcome_span;
use crate::extension::parameters::Parameter;
use crate::names;
use crate::phase::Phase;

pub fn body(
    private: &TokenStream,
    phase: Phase,
    sig: &Signature,
    parameters: &[Parameter],
    declaration: &Declaration,
) -> TokenStream {
    let types =
        sig.inputs.iter().filter_map(|input| if let FnArg::Typed(typed) = input { Some(&typed.ty) } else { None });
    let (mut reads, mut arguments, mut writes) = (TokenStream::new(), Vec::new(), TokenStream::new());
    for (parameter, ty) in parameters.iter().zip(types) {
        let (name, span) = (&parameter.name, names::ours_at(parameter.type_span));
        let private = names::map_spans(private.clone(), &|own| own.located_at(span));
        let (index, error) = (declaration.index_of(name), declaration.index_of("error"));
        let [variable, seen] = ["value", "seen"].map(|role| format_ident!("__{role}_{name}", span = span));
        let mut ty = names::peel(ty).clone();
        Elide.visit_type_mut(&mut ty);

        let stored = |ty: &Type| quote_spanned!(span=> <#ty as #private::Stored>::Owned);
        let borrow = quote_spanned!(span=> ::core::borrow::Borrow::borrow);
        let (held, argument) = match (&ty, optional_reference(&ty)) {
            (Type::Reference(reference), _) if parameter.writes() => {
                (stored(&reference.elem), quote_spanned!(span=> ::core::borrow::BorrowMut::borrow_mut(&mut #variable)))
            }
            (Type::Reference(reference), _) => (stored(&reference.elem), quote_spanned!(span=> #borrow(&#variable))),
            (_, Some(inner)) => {
                let inner = stored(inner);
                let held = quote_spanned!(span=> ::core::option::Option<#inner>);
                (held, quote_spanned!(span=> #variable.as_ref().map(#borrow)))
            }
            _ => (quote!(#ty), quote!(#variable)),
        };
        let kind = quote_spanned!(span=> #private::Probe::<#held>::NEW.kind());
        let (read, see, write) = match name.as_str() {
            "call" => (quote!(#private::resume_call(#index)), quote!(()), quote!(#private::keep_call(#variable))),
            "error" => (quote_spanned!(span=> #private::read_error(#index)), quote!(), quote!()),
            "result" => (
                quote_spanned!(span=> #kind.read(#index, #error)),
                quote_spanned!(span=> #kind.see(&#variable)),
                quote_spanned!(span=> #kind.write(#index, &#variable, #seen)),
            ),
            _ => (
                quote_spanned!(span=> #private::read(#index, #name)),
                quote_spanned!(span=> #private::see(&#variable)),
                quote_spanned!(span=> #private::write(#index, &#variable, #seen)),
            ),
        };
        reads.extend(quote_spanned!(span=> #[allow(unused_mut)] let mut #variable: #held = #read;));
        if parameter.writes() || name == "call" {
            reads.extend(quote!(let #seen = #see;));
            writes.extend(quote!(#write;));
        }
        arguments.push(argument);
    }

    let (function, is_start) = (&sig.ident, phase == Phase::Start);
    let span = names::ours_at(outcome_span(&sig.output, function.span()));
    let located = names::map_spans(private.clone(), &|own| own.located_at(span));
    let outcome = quote_spanned! {span=>
        let __outcome = #function(#(#arguments),*);
        if let ::core::option::Option::Some(__returned) = #located::Outcome::<#is_start>::returned(__outcome) {
            #located::Probe::of(&__returned).kind().answer(&__returned);
        }
    };
    quote!(#[allow(unused_imports)] use #private::AnyKind as _; #reads #outcome #writes)
}

/// The `T` in `Option<&T>`.
fn optional_reference(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = ty else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == "Option")?;
    let PathArguments::AngleBracketed(generic) = &last.arguments else { return None };
    let GenericArgument::Type(Type::Reference(reference)) = generic.args.first()? else { return None };
    Some(&reference.elem)
}

/// Replaces the lifetimes that only the extension's own signature declares.
struct Elide;

impl VisitMut for Elide {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident != "static" {
            *lifetime = Lifetime::new("'_", Span::call_site());
        }
    }
}
