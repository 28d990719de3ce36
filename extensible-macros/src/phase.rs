//! The phase of an extension, as an option or a folder names it.

use proc_macro2::{Ident, Span};

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Start,
    Around,
    End,
}

impl Phase {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "start" => Some(Self::Start),
            "around" => Some(Self::Around),
            "end" => Some(Self::End),
            _ => None,
        }
    }

    /// The name of the framework's variant.
    pub fn variant(self) -> Ident {
        let name = match self {
            Self::Start => "Start",
            Self::Around => "Around",
            Self::End => "End",
        };
        Ident::new(name, Span::call_site())
    }
}
