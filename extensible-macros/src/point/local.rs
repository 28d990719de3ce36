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

    pub fn declare(&self, parameter: &Ident) -> Option<TokenStream> {
        let (name, private) = (&self.name, &self.point.private);
        match self.argument.kind {
            _ if self.argument.is_receiver() => None,
            Kind::Text => Some(ours!(let mut #name = #private::Cow::Borrowed(#parameter);)),
            _ => Some(ours!(let mut #name = #parameter;)),
        }
    }

    pub fn declare_kept(&self) -> Option<TokenStream> {
        let kept = self.kept.as_ref()?;
        Some(ours!(let mut #kept = ::core::option::Option::None;))
    }

    /// Its element of a frame.
    pub fn lend(&self, at_end: bool) -> TokenStream {
        let Self { name, kept, argument, .. } = self;
        let pointee = argument.pointee();
        let lent = match argument.kind {
            _ if !argument.is_visible => return ours!(()),
            Kind::Owned if at_end => return ours!(::core::option::Option::as_mut(&mut #kept)),
            Kind::Exclusive { comes_back: false, .. } if at_end => return ours!(::core::option::Option::None),
            Kind::Owned | Kind::Text => ours!(&mut #name),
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
        Some(ours!(if __run.keeps(#index) { #kept = #private::Lent(&#name).keep(); }))
    }

    pub fn restore(&self) -> Option<TokenStream> {
        let (name, kept, private) = (&self.name, self.kept.as_ref()?, &self.point.private);
        Some(ours!(#name = match #kept { ::core::option::Option::Some(__kept) => __kept, _ => #private::cannot_retry() };))
    }
}
