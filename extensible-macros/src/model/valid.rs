//! Refusing functions that cannot be points, each with a message that says what to do instead.

use quote::ToTokens;
use syn::{Error, Result, ReturnType, Type};

use super::Point;
use super::seen::Seen;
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

pub fn fail(point: &Point) -> Result<()> {
    let Some(fail) = &point.options.fail else { return Ok(()) };
    let fault = match () {
        () if matches!(point.seen, Seen::Nothing) => {
            "`fail` needs a point that returns a `Result` whose error type is neither generic nor hidden; remove this option"
        }
        () if types::mentions(fail.to_token_stream(), &|word| word == "Self") => {
            "`fail` stands outside the `impl` block, so write the type's name in place of `Self`"
        }
        () => return Ok(()),
    };
    Err(Error::new_spanned(fail, fault))
}

/// `seen` holds the names so far in the block, each with whether it is a former one. Methods under a `cfg` may share
/// a name.
pub fn unique_name(point: &Point, seen: &mut Vec<(String, bool)>) -> Result<()> {
    if point.function.attrs.iter().any(|attr| attr.path().is_ident("cfg")) {
        return Ok(());
    }
    let own = (point.name.clone(), point.function.sig.ident.span());
    let former = point.former_names_in_place().into_iter().map(|(name, literal)| (name, literal.span()));
    for (at, (name, span)) in [own].into_iter().chain(former).enumerate() {
        let is_former = at > 0;
        if let Some((_, other_is_former)) = seen.iter().find(|(other, _)| *other == name) {
            let message = match is_former || *other_is_former {
                true => {
                    format!("two points of this block would answer to `{name}`; remove the `was` that gives that key")
                }
                false => format!("this block already has a point named `{name}`"),
            };
            return Err(Error::new(span, message));
        }
        seen.push((name, is_former));
    }
    Ok(())
}
