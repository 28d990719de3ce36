//! What an extension asks for.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Error, FnArg, Pat, PatType, Result, Safety, Signature, Type};

use super::Closure;
use crate::names;

pub struct Parameter {
    pub name: String,
    pub name_span: Span,
    pub type_span: Span,
    pub form: Form,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Value,
    Shared,
    Exclusive,
    Pinned,
}

impl Parameter {
    pub fn writes(&self) -> bool {
        matches!(self.form, Form::Exclusive | Form::Pinned)
    }

    /// Whether it is one of the host's, and not `call` or `result`.
    pub fn is_argument(&self) -> bool {
        self.name != "call" && self.name != "result"
    }
}

pub fn of_function(sig: &Signature, is_guard: bool) -> Result<Vec<Parameter>> {
    if let Safety::Unsafe(keyword) = &sig.safety {
        return Err(Error::new(keyword.span, "an extension is called from safe code, so it cannot be an `unsafe fn`"));
    }
    let typed = sig.inputs.iter().map(|input| match input {
        FnArg::Typed(typed) => Ok(typed),
        FnArg::Receiver(receiver) => {
            Err(Error::new_spanned(receiver, "an extension is a free function; ask for the point's receiver as `this`"))
        }
    });
    collect(typed, is_guard)
}

pub fn of_closure(closure: &Closure, is_guard: bool) -> Result<Vec<Parameter>> {
    collect(closure.inputs.iter().map(Ok), is_guard)
}

fn collect<'a>(inputs: impl Iterator<Item = Result<&'a PatType>>, is_guard: bool) -> Result<Vec<Parameter>> {
    let mut all: Vec<Parameter> = Vec::new();
    for input in inputs {
        let input = input?;
        let parameter = parse(input)?;
        let name = &parameter.name;
        if all.iter().any(|earlier| earlier.name == *name) {
            return Err(Error::new(
                parameter.name_span,
                format!("`{name}` is asked for twice; leading underscores do not count"),
            ));
        }
        if is_guard && parameter.writes() && name != "call" {
            return Err(Error::new_spanned(
                &input.ty,
                format!(
                    "a guard only reads, so that every guard judges the same arguments; ask for `{name}` without `mut`"
                ),
            ));
        }
        all.push(parameter);
    }
    Ok(all)
}

fn parse(input: &PatType) -> Result<Parameter> {
    let Pat::Ident(binding) = &*input.pat else {
        return Err(Error::new_spanned(
            &input.pat,
            "parameters are picked by name; write the argument's name, or leave this one out",
        ));
    };
    if let Some(cfg) = input.attrs.iter().find(|attr| attr.path().is_ident("cfg")) {
        return Err(Error::new_spanned(cfg, "put the `cfg` on the whole extension, and write one for each case"));
    }
    let name = names::parameter(&binding.ident);
    let form = match names::peel(&input.ty) {
        Type::Reference(reference) if reference.mutability.is_some() => Form::Exclusive,
        Type::Reference(_) => Form::Shared,
        other if names::pinned_reference(other).is_some() => Form::Pinned,
        _ => Form::Value,
    };
    if name == "call" && !matches!(form, Form::Shared | Form::Exclusive) {
        return Err(Error::new_spanned(
            &input.ty,
            "`call` is a `&Call` or `&mut Call`; a host's argument of that name is `call_`",
        ));
    }
    if let (Form::Value, Some(mutability)) = (form, binding.mutability) {
        return Err(Error::new(
            mutability.span,
            format!("this would change only a copy; to change the point's `{name}`, write `{name}: &mut _`"),
        ));
    }
    Ok(Parameter { name, name_span: binding.ident.span(), type_span: input.ty.span(), form })
}
