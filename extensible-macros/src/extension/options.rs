//! The options of `#[extension(…)]` and `extension_fn!(…)`.

use proc_macro2::{Ident, Span};
use syn::parse::ParseStream;
use syn::{Error, ExprPath, LitInt, LitStr, Path, Result};

use crate::options;

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Start,
    End,
}

impl Phase {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "start" => Some(Self::Start),
            "end" => Some(Self::End),
            _ => None,
        }
    }
}

pub enum Form {
    Attribute,
    Closure,
}

#[derive(Default)]
pub struct Options {
    pub target: Option<(Phase, ExprPath)>,
    pub order: Option<(u32, Span)>,
    pub name: Option<LitStr>,
    pub guard: Option<Span>,
    pub optional: bool,
    pub hookpoint: Option<Path>,
}

impl Options {
    pub fn parse(input: ParseStream, form: Form) -> Result<Self> {
        let known: &[_] = match form {
            Form::Attribute => &["start", "end", "order", "guard", "optional", "crate"],
            Form::Closure => &["start", "end", "order", "name", "guard", "optional", "crate"],
        };
        let mut parsed = Self::default();
        options::parse(input, known, |name, input| parsed.set(name, input))?;
        Ok(parsed)
    }

    fn set(&mut self, option: &Ident, input: ParseStream) -> Result<()> {
        let name = option.to_string();
        match (name.as_str(), Phase::named(&name)) {
            (_, Some(_)) if self.target.is_some() => {
                return Err(Error::new(
                    option.span(),
                    "an extension has one phase; write one for `start` and one for `end`",
                ));
            }
            (_, Some(phase)) => self.target = Some((phase, options::value(input)?)),
            ("order", _) => self.order = Some((options::value::<LitInt>(input)?.base10_parse()?, option.span())),
            ("name", _) => self.name = Some(options::value(input)?),
            ("guard", _) => self.guard = Some(option.span()),
            ("optional", _) => self.optional = true,
            _ => self.hookpoint = Some(options::crate_path(input)?),
        }
        Ok(())
    }

    pub fn check_phase(&self, phase: Phase) -> Result<()> {
        match self.guard {
            Some(guard) if phase == Phase::End => {
                Err(Error::new(guard, "a guard judges the arguments before the body runs, so it belongs at `start`"))
            }
            _ => Ok(()),
        }
    }

    pub fn check_in_tree(&self) -> Result<()> {
        self.order.map_or(Ok(()), |(_, span)| {
            Err(Error::new(span, "in a tree the file's name gives the order; rename the file instead"))
        })
    }
}

pub fn no_target() -> Error {
    Error::new(
        Span::call_site(),
        "say what this extends, with `start = path::to::function` or `end = …`; only a file in an `extensions!` tree can leave that out",
    )
}
