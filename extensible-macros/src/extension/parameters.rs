//! Parsing and checking an extension's parameters.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Error, FnArg, Pat, PatType, Result, Safety, Signature, Type};

use super::Closure;
use crate::names;
use crate::phase::Phase;

pub struct Parameter {
    pub name: String,
    pub name_span: Span,
    pub type_span: Span,
    pub form: Form,
    /// Whether the parameter's type is named `Next` or `AsyncNext`.
    pub has_type_of_next: bool,
    pub is_next: bool,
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

    /// Whether the parameter asks for one of the host's arguments or for a view.
    pub fn is_argument(&self) -> bool {
        !self.is_next && !["call", "result", "error"].contains(&self.name.as_str())
    }
}

/// Finds a wrapper's `next`, and refuses parameters that do not fit the phase.
pub fn for_phase(mut all: Vec<Parameter>, phase: Phase) -> Result<Vec<Parameter>> {
    let named = |name| all.iter().find(|parameter| parameter.name == name);
    if let (Some(error), Some(true)) = (named("error"), named("result").map(Parameter::writes)) {
        return Err(Error::new(
            error.name_span,
            "`error` borrows from the result, so it cannot stand beside `result: &mut _`; read it from `result`",
        ));
    }
    if phase != Phase::Around {
        return Ok(all);
    }
    // Look for `next` by type first, so that a wrapper can also read a host's argument named `next`.
    let next = all
        .iter()
        .position(|parameter| parameter.has_type_of_next)
        .or_else(|| all.iter().position(|parameter| parameter.name == "next"));
    for (index, parameter) in all.iter_mut().enumerate() {
        parameter.is_next = next == Some(index);
        let name = &parameter.name;
        let (span, fault) = match name.as_str() {
            _ if parameter.is_next => continue,
            "result" | "error" => (
                parameter.name_span,
                "a wrapper gets the result from its `next`, and returns the one that it wants".to_owned(),
            ),
            _ if parameter.writes() => (
                parameter.type_span,
                format!(
                    "a wrapper only reads, so that what the guards judged is final; ask for `{name}` without `mut`"
                ),
            ),
            _ => continue,
        };
        return Err(Error::new(span, fault));
    }
    Ok(all)
}

pub fn of_function(sig: &Signature, is_guard: bool) -> Result<Vec<Parameter>> {
    if let Safety::Unsafe(keyword) = &sig.safety {
        return Err(Error::new(keyword.span, "an extension is called from safe code, so it cannot be an `unsafe fn`"));
    }
    let typed = sig.inputs.iter().map(|input| match input {
        FnArg::Typed(typed) => Ok(typed),
        FnArg::Receiver(receiver) => {
            Err(Error::new_spanned(receiver, "put `#[extension]` on this method's `impl` block too, to `install` a value of its type; ask for the point's own receiver as `this`"))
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
    let type_name = if let Type::Path(path) = names::peel(&input.ty) { path.path.segments.last() } else { None };
    let has_type_of_next =
        type_name.is_some_and(|last| !last.arguments.is_none() && (last.ident == "Next" || last.ident == "AsyncNext"));
    if name == "error" && form != Form::Value {
        return Err(Error::new_spanned(
            &input.ty,
            "`error` is an `Option<&E>`; a host's argument of that name is `error_`",
        ));
    }
    if let (Form::Value, Some(mutability), false) = (form, binding.mutability, has_type_of_next) {
        return Err(Error::new(
            mutability.span,
            format!("this would change only a copy; to change the point's `{name}`, write `{name}: &mut _`"),
        ));
    }
    Ok(Parameter {
        name,
        name_span: binding.ident.span(),
        type_span: input.ty.span(),
        form,
        has_type_of_next,
        is_next: false,
    })
}
