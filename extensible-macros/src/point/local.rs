//! The variable that holds one argument during a call, and each thing that is done with it.

use proc_macro2::{Ident, Span, TokenStream};
use quote::format_ident;

use super::generic;
use crate::model::borrows;
use crate::model::view::{Source, View};
use crate::model::{Argument, Kind, Point};
use crate::names::ours;

/// The moment in a call at which a frame is built.
#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    Before,
    /// Before the body, in a frame that also contains views.
    Viewing,
    Around,
    After,
}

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
        let name = &self.name;
        match (self.argument.kind, &self.kept) {
            (_, Some(kept)) => Some(ours!(let mut #kept = ::core::option::Option::Some(#parameter);)),
            _ if self.argument.is_receiver() => None,
            _ if matches!(self.replacing_view(), Some(View { source: Source::Into { .. }, .. })) => {
                Some(ours!(let mut #name = ::core::option::Option::Some(#parameter);))
            }
            (Kind::Text, _) => {
                let text = self.text(ours!(#parameter));
                Some(ours!(let mut #name = #text;))
            }
            _ => Some(ours!(let mut #name = #parameter;)),
        }
    }

    fn replacing_view(&self) -> Option<&View> {
        self.point.replacing_view(self.index as usize)
    }

    fn text(&self, borrowed: TokenStream) -> TokenStream {
        let private = &self.point.private;
        match self.argument.is_sliced() {
            true => ours!(#private::Replaceable::new(#borrowed)),
            false => ours!(#private::Cow::Borrowed(#borrowed)),
        }
    }

    /// An expression for this argument's element of a frame.
    pub fn pass(&self, moment: Moment) -> TokenStream {
        let Self { name, kept, argument, .. } = self;
        let private = &self.point.private;
        let option = ours!(::core::option::Option);
        let pointee = argument.pointee();
        let is_shared = moment == Moment::Viewing && argument.is_viewed;
        let passed = match argument.kind {
            _ if !argument.is_visible => return ours!(()),
            Kind::Shared => return ours!(&*#name),
            Kind::Text => {
                let text = if moment == Moment::Around {
                    // A wrapper cannot replace its copy, so that never owns anything.
                    let copy = self.text(ours!(&*#name));
                    ours!(*#private::ManuallyDrop::new(#copy))
                } else {
                    ours!(#name)
                };
                // Braces, unlike a call, extend the lifetime of a temporary in every Rust that we support.
                let shared = ours!(#private::Viewed::Shared { 0: &#text });
                let exclusive = ours!(#private::Viewed::Exclusive { 0: &mut #text });
                match (argument.is_sliced(), is_shared) {
                    (true, true) => return ours!(#private::Sliced { 0: #shared }),
                    (true, false) => return ours!(#private::Sliced { 0: #exclusive }),
                    (false, false) if argument.is_viewed => return ours!(#option::Some { 0: #exclusive }),
                    (false, true) => ours!(#option::Some { 0: &#text }),
                    (false, false) => ours!(#option::Some { 0: &mut #text }),
                }
            }
            _ if argument.is_passed_in_its_option() => return ours!(&mut #kept),
            Kind::Owned if is_shared => ours!(#option::as_ref(&#kept)),
            Kind::Owned => ours!(#option::as_mut(&mut #kept)),
            Kind::Exclusive { comes_back, .. }
                if moment == Moment::Around || (moment == Moment::After && !comes_back) =>
            {
                return ours!(#option::None);
            }
            Kind::Exclusive { .. } if is_shared => ours!(#option::Some(&*#name)),
            Kind::Exclusive { pinned: true, .. } => {
                let pinned = self.hand_over_pinned();
                ours!(#option::Some(#pinned))
            }
            // The annotation shortens a trait object's lifetime bound to this borrow, to match the hook type.
            Kind::Exclusive { .. } => ours!(#option::Some({ let __passed: &mut #pointee = &mut *#name; __passed })),
        };
        match (argument.is_passed_as_viewed(), is_shared) {
            (false, _) => passed,
            (true, true) => ours!(#option::map(#passed, #private::Viewed::Shared)),
            (true, false) => ours!(#option::map(#passed, #private::Viewed::Exclusive)),
        }
    }

    /// A shared reference to the argument, or to what it refers to, before the body runs.
    pub fn shared(&self) -> TokenStream {
        let name = &self.name;
        let private = &self.point.private;
        match (self.argument.kind, &self.kept) {
            (_, Some(kept)) => ours!(#private::take(::core::option::Option::as_ref(&#kept))),
            (Kind::Owned, _) => ours!(&#name),
            _ => ours!(&*#name),
        }
    }

    pub fn name(&self) -> &Ident {
        &self.name
    }

    /// The value that the body gets.
    pub fn hand_over(&self) -> TokenStream {
        let Self { name, kept, index, .. } = self;
        let Point { private, result, borrows, .. } = self.point;
        if let Some(view) = self.replacing_view() {
            return generic::hand_over(self.point, view, name);
        }
        match self.argument.kind {
            _ if kept.is_some() => ours!(#private::Probed(&mut #kept).hand_over(&__run, #index)),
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
