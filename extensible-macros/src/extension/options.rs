//! The options of `#[extension(…)]` and `extension_fn!(…)`.

use proc_macro2::{Ident, Span};
use syn::parse::ParseStream;
use syn::{Error, ExprPath, LitInt, LitStr, Path, Result};

use crate::options;
use crate::phase::Phase;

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
    pub optional: Option<Span>,
    pub before: Vec<LitStr>,
    pub after: Vec<LitStr>,
    pub hookpoint: Option<Path>,
}

impl Options {
    pub fn parse(input: ParseStream, form: Form) -> Result<Self> {
        let known: &[_] = match form {
            Form::Attribute => &["start", "around", "end", "order", "before", "after", "guard", "optional", "crate"],
            Form::Closure => {
                &["start", "around", "end", "order", "before", "after", "name", "guard", "optional", "crate"]
            }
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
                    "an extension has one phase; write one for `start` and one for `end`, or one for `around`",
                ));
            }
            (_, Some(phase)) => self.target = Some((phase, options::value(input)?)),
            ("order", _) => self.order = Some((options::value::<LitInt>(input)?.base10_parse()?, option.span())),
            ("name", _) => self.name = Some(options::value(input)?),
            ("guard", _) => self.guard = Some(option.span()),
            ("optional", _) => self.optional = Some(option.span()),
            ("before", _) => self.before.push(options::value(input)?),
            ("after", _) => self.after.push(options::value(input)?),
            _ => self.hookpoint = Some(options::crate_path(input)?),
        }
        Ok(())
    }

    pub fn check_phase(&self, phase: Phase) -> Result<()> {
        match (self.guard, self.optional) {
            (Some(guard), _) if phase != Phase::Start => {
                Err(Error::new(guard, "a guard judges the arguments before the body runs, so it belongs at `start`"))
            }
            (_, Some(optional)) if phase == Phase::Around => Err(Error::new(
                optional,
                "a wrapper cannot be optional, since its panic may be the body's; remove `optional`, and catch what you mean to with `catch_unwind`",
            )),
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
        "say what this extends, with `start = path::to::function`, `around = …` or `end = …`; only a file in an `extensions!` tree can leave that out",
    )
}
