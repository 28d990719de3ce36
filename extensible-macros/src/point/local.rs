//! The variable that holds one argument during a call, and each thing that is done with it.

use proc_macro2::{Ident, Span, TokenStream};
use quote::format_ident;

use super::body::ours;
use super::borrows;
use super::model::{Argument, Kind, Point};

pub struct Local<'a> {
    point: &'a Point<'a>,
    pub argument: &'a Argument<'a>,
    index: u32,
    name: Ident,
    /// The `Option` that holds a visible owned argument, and then its clone if one is wanted at end.
    kept: Option<Ident>,
}

impl<'a> Local<'a> {
    pub fn new(point: &'a Point, argument: &'a Argument, index: usize) -> Self {
        let numbered = format_ident!("__argument{index}", span = Span::mixed_site());
        Self {
            point,
            argument,
            index: index as u32,
            name: argument.binding().filter(|_| argument.is_receiver()).unwrap_or_else(|| numbered.clone()),
            kept: (argument.kind == Kind::Owned && argument.is_visible).then_some(numbered),
        }
    }

    pub fn declare(&self, parameter: &Ident) -> Option<TokenStream> {
        let (name, private) = (&self.name, &self.point.private);
        match (self.argument.kind, &self.kept) {
            (_, Some(kept)) => Some(ours!(let mut #kept = ::core::option::Option::Some(#parameter);)),
            _ if self.argument.is_receiver() => None,
            (Kind::Text, _) => Some(ours!(let mut #name = #private::Cow::Borrowed(#parameter);)),
            _ => Some(ours!(let mut #name = #parameter;)),
        }
    }

    /// Its element of a frame.
    pub fn lend(&self, after_body: bool) -> TokenStream {
        let Self { name, kept, argument, .. } = self;
        let pointee = argument.pointee();
        let lent = match argument.kind {
            _ if !argument.is_visible => return ours!(()),
            Kind::Owned => return ours!(::core::option::Option::as_mut(&mut #kept)),
            Kind::Exclusive { comes_back: false, .. } if after_body => return ours!(::core::option::Option::None),
            Kind::Text => ours!(&mut #name),
            Kind::Shared => ours!(&*#name),
            Kind::Exclusive { pinned: true, .. } => self.hand_over_pinned(),
            // The annotation shortens a trait object's bound to this borrow, as the hook type has it.
            Kind::Exclusive { .. } => ours!({ let __lent: &mut #pointee = &mut *#name; __lent }),
        };
        if argument.is_lent_as_option() { ours!(::core::option::Option::Some(#lent)) } else { lent }
    }

    /// The value that the body gets.
    pub fn hand_over(&self) -> TokenStream {
        let (name, Point { private, result, borrows, .. }) = (&self.name, self.point);
        let (kept, index) = (&self.kept, self.index);
        match self.argument.kind {
            _ if kept.is_some() => ours!(#private::Lent(&mut #kept).hand_over(&__run, #index)),
            Kind::Exclusive { comes_back: true, pinned: true } => self.hand_over_pinned(),
            Kind::Exclusive { comes_back: true, pinned: false } => ours!(&mut *#name),
            Kind::Text if borrows.is_source(false) && borrows::is_worth_probing(result) => {
                ours!(#private::Probe::<fn(&()) -> #result>::NEW.text(&#name))
            }
            Kind::Text => ours!(&*#name),
            _ => ours!(#name),
        }
    }

    fn hand_over_pinned(&self) -> TokenStream {
        let name = &self.name;
        ours!(::core::pin::Pin::as_mut(&mut #name))
    }
}
