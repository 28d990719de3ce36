//! Refusing functions that cannot be points, each with a message that says what to do instead.

use quote::ToTokens;
use syn::{Error, Result, ReturnType, Type};

use super::Point;
use super::types;
use crate::names;
use crate::syntax::Function;

/// The framework implements `Pick` for this many places in a frame.
pub const MOST_ARGUMENTS: usize = 32;

pub fn function(function: &Function) -> Result<()> {
    let sig = &function.sig;
    let refuse = |at: &dyn ToTokens, message| Err(Error::new_spanned(at, message));

    if let Some(constness) = &sig.constness {
        return refuse(
            constness,
            "a `const fn` cannot run extensions; remove `const`, or call it from an extensible function",
        );
    }
    if let Some(attr) = function.attrs.iter().find(|attr| attr.path().is_ident("track_caller")) {
        return refuse(
            attr,
            "the body of a point would not see its caller; keep `#[track_caller]` on a wrapper that passes `Location::caller()` to an extensible function",
        );
    }
    if let ReturnType::Type(_, result) = &sig.output
        && matches!(names::peel(result), Type::Never(_))
    {
        return refuse(
            result,
            "a function that never returns has no end; have it call an extensible function that does return",
        );
    }
    if sig.generics.lifetimes().any(|param| param.lifetime.ident == "async_trait") {
        return refuse(
            &sig.ident,
            "put `#[extensible]` above `#[async_trait]`, so that it sees this method while it is still async",
        );
    }
    if let Some(extra) = sig.inputs.iter().nth(MOST_ARGUMENTS) {
        return Err(Error::new_spanned(
            extra,
            format!("a point can have {MOST_ARGUMENTS} arguments at most; group some in a struct"),
        ));
    }
    Ok(())
}

pub fn free_function(function: &Function) -> Result<()> {
    let sig = &function.sig;
    if sig.receiver().is_some() || types::mentions(sig.to_token_stream(), &|ident| ident == "Self") {
        return Err(Error::new(
            sig.ident.span(),
            "put `#[extensible]` on this method's `impl` block or trait too, above any other macro, so that it sees the type",
        ));
    }
    Ok(())
}

/// `seen` holds the names so far in the block. Methods under a `cfg` may share one.
pub fn unique_name(point: &Point, seen: &mut Vec<String>) -> Result<()> {
    if point.function.attrs.iter().any(|attr| attr.path().is_ident("cfg")) {
        return Ok(());
    }
    if seen.contains(&point.name) {
        return Err(Error::new(
            point.function.sig.ident.span(),
            format!("this block already has a point named `{}`", point.name),
        ));
    }
    seen.push(point.name.clone());
    Ok(())
}
