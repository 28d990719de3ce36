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
    /// Where a visible owned argument waits for the end extensions, if they ask for it.
    kept: Option<Ident>,
}

impl<'a> Local<'a> {
    pub fn new(point: &'a Point, argument: &'a Argument, index: usize) -> Self {
        let numbered = |prefix: &str| format_ident!("__{prefix}{index}", span = Span::mixed_site());
        Self {
            point,
            argument,
            index: index as u32,
            name: argument.binding().filter(|_| argument.is_receiver()).unwrap_or_else(|| numbered("argument")),
            kept: (argument.kind == Kind::Owned && argument.is_visible).then(|| numbered("kept")),
        }
    }

    pub fn declare(&self, parameter: &Ident) -> TokenStream {
        let (name, private, kept) = (&self.name, &self.point.private, self.kept.iter());
        let value = match self.argument.kind {
            _ if self.argument.is_receiver() => None,
            Kind::Text => Some(ours!(let mut #name = #private::Cow::Borrowed(#parameter);)),
            _ => Some(ours!(let mut #name = #parameter;)),
        };
        ours!(#value #(let mut #kept = ::core::option::Option::None;)*)
    }

    /// Its element of a frame, and whether the JSON view may `read` or also `write` it.
    pub fn lend(&self, at_end: bool) -> Option<(TokenStream, TokenStream)> {
        let Self { name, kept, argument, .. } = self;
        let (private, pointee) = (&self.point.private, argument.pointee());
        let (lent, access) = match (argument.kind, at_end) {
            _ if !argument.is_lent(at_end) => return None,
            (Kind::Owned, true) => (ours!(#private::Kept(&mut #kept)), ours!(skip)),
            (Kind::Owned | Kind::Text, false) => (ours!(&mut #name), ours!(write)),
            (Kind::Text | Kind::Shared, _) => (ours!(&*#name), ours!(read)),
            (Kind::Exclusive { pinned: true, .. }, _) => (self.hand_over_pinned(), ours!(read)),
            // The annotation shortens a trait object's bound to this borrow, as the hook type has it.
            (Kind::Exclusive { .. }, _) => (ours!({ let __lent: &mut #pointee = &mut *#name; __lent }), ours!(write)),
        };
        let is_moved = at_end && argument.kind == Kind::Owned;
        Some((lent, if argument.is_receiver() && !is_moved { ours!(read) } else { access }))
    }

    /// The value that the body gets.
    pub fn hand_over(&self) -> TokenStream {
        let (name, Point { private, result, borrows, .. }) = (&self.name, self.point);
        match self.argument.kind {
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

    /// When the body is skipped, the argument itself can be kept.
    pub fn keep_unused(&self) -> Option<TokenStream> {
        let (name, kept) = (&self.name, self.kept.as_ref()?);
        Some(ours!(#kept = ::core::option::Option::Some(#name);))
    }

    pub fn keep_clone(&self) -> Option<TokenStream> {
        let (name, kept, index, private) = (&self.name, self.kept.as_ref()?, self.index, &self.point.private);
        Some(ours!(if __run.keeps(__shortcut, #index) { #kept = #private::Probe::of(&#name).keep(&#name); }))
    }

    pub fn restore(&self) -> Option<TokenStream> {
        let (name, kept, private) = (&self.name, self.kept.as_ref()?, &self.point.private);
        Some(ours!(#name = #kept.take().unwrap_or_else(|| #private::cannot_retry());))
    }
}
