//! The macro's model of a point: its arguments, views and result, and what extensions may see of them.

pub mod borrows;
mod history;
pub mod options;
pub mod owner;
pub mod seen;
pub mod sendable;
mod stand_in;
pub mod types;
pub mod valid;
pub mod view;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Error, FnArg, Generics, Pat, ReceiverKind, Result, ReturnType, Type, parse_quote};

use crate::names;
use crate::syntax::Function;
use borrows::Borrows;
use options::Options;
use owner::Owner;
use seen::Seen;
use types::{Lifetimes, Outside};
use view::{Bounds, View};

pub struct Point<'a> {
    pub function: &'a Function,
    pub options: &'a Options,
    pub owner: Option<&'a Owner>,
    /// The last part of the key.
    pub name: String,
    pub arguments: Vec<Argument<'a>>,
    pub result: Type,
    pub seen: Seen,
    pub views: Vec<View>,
    /// Each former name of an argument or view, after its index in the frame.
    pub former_names: Vec<(usize, String)>,
    pub outside: Outside<'a>,
    pub borrows: Borrows,
    pub hookpoint: TokenStream,
    pub private: TokenStream,
}

pub struct Argument<'a> {
    pub input: &'a FnArg,
    /// The name by which extensions ask for the argument. It is empty if the pattern does not bind a single name.
    pub name: String,
    pub ty: Type,
    pub kind: Kind,
    pub is_visible: bool,
    /// Whether the expression of a view reads the argument.
    pub is_viewed: bool,
    /// Whether the argument is hidden because it is an `impl Into`.
    pub is_convertible: bool,
}

#[derive(Clone, Copy)]
pub enum Place<'p> {
    Argument(&'p Argument<'p>),
    View(&'p View),
}

/// How an argument is passed, which decides what extensions may do with it in each phase.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Owned,
    Shared,
    /// A `&str`, `&[T]` or `&Path` that a start extension may replace.
    Text,
    Exclusive {
        pinned: bool,
        /// Whether the body gets only a reborrow, so that the argument can be used again afterwards.
        comes_back: bool,
    },
}

impl<'a> Point<'a> {
    pub fn new(function: &'a Function, options: &'a Options, owner: Option<&'a Owner>) -> Result<Self> {
        valid::function(function)?;
        let sig = &function.sig;
        let hookpoint = options.hookpoint();
        let private = quote!(#hookpoint::__private);
        let outside = Outside::new(sig, owner, private.clone());
        let result = match &sig.output {
            ReturnType::Default => parse_quote!(()),
            ReturnType::Type(_, ty) => (**ty).clone(),
        };

        let types: Vec<_> = sig.inputs.iter().map(written_type).collect();
        let borrows = Borrows::new(sig, &types, &result, owner);
        let mut arguments: Vec<_> =
            sig.inputs.iter().zip(types).map(|(input, ty)| Argument::new(input, ty, &borrows, &outside)).collect();
        hide_repeated_names(&mut arguments);

        let generics: Vec<_> = owner.map(|owner| &owner.header.generics).into_iter().chain([&sig.generics]).collect();
        let mut seen = Seen::of(&result, &outside, generics.iter().flat_map(|generics| &generics.params), &private);
        let mut is_generic: Vec<_> =
            arguments.iter().map(|argument| !argument.is_visible && !argument.name.is_empty()).collect();
        let is_argument = |name| arguments.iter().any(|argument| argument.name == names::parameter(name));
        if let Some((name, _)) = options.shapes.iter().find(|(name, _)| !is_argument(name)) {
            return Err(Error::new(
                name.span(),
                format!("`shape` takes the names of arguments, and there is no `{name}`"),
            ));
        }
        for hidden in &options.hide {
            let name = names::parameter(hidden);
            let is_meant = |argument: &Argument| {
                argument.name == name || argument.binding().is_some_and(|written| written.unraw() == hidden.unraw())
            };
            match arguments.iter().position(is_meant) {
                Some(place) => (arguments[place].is_visible, is_generic[place]) = (false, false),
                None if name == "result" => seen = Seen::Nothing,
                None => {
                    return Err(Error::new(
                        hidden.span(),
                        format!("`{}` has no argument `{hidden}` to hide", sig.ident),
                    ));
                }
            }
        }
        for argument in arguments.iter_mut().filter(|argument| !argument.is_visible && argument.kind == Kind::Text) {
            argument.kind = Kind::Shared;
        }

        let is_opaque = types::mentions(result.to_token_stream(), &|word| word == "impl");
        let mut views = view::declared(&options.views, &mut arguments, &outside)?;
        for (place, argument) in arguments.iter_mut().enumerate().filter(|(place, _)| is_generic[*place]) {
            let bounds = Bounds::of(argument, &generics);
            argument.is_convertible = bounds.has("Into");
            let replaceable = bounds.replaceable(&outside, sig.asyncness.is_some() || is_opaque);
            let source = replaceable.filter(|_| stand_in::is_possible(function, argument, &bounds));
            let source =
                source.or_else(|| bounds.view(&outside)).filter(|_| views.iter().all(|view| view.place != place));
            views.extend(source.map(|source| View { name: argument.name.clone(), place, source }));
        }

        let name = options.name.as_ref().map_or_else(|| sig.ident.unraw().to_string(), syn::LitStr::value);
        let mut point = Self {
            function,
            options,
            owner,
            name,
            arguments,
            result,
            seen,
            views,
            former_names: Vec::new(),
            outside,
            borrows,
            hookpoint,
            private,
        };
        point.former_names = history::former_names(&point)?;
        valid::fail(&point)?;
        Ok(point)
    }

    /// The argument or view at each index of the frame.
    pub fn places(&self) -> impl DoubleEndedIterator<Item = (usize, Place<'_>)> {
        let count = self.views.iter().map(|view| view.place + 1).fold(self.arguments.len(), usize::max);
        (0..count).map(|index| {
            let view = self.views.iter().find(|view| view.place == index);
            (index, view.map_or_else(|| Place::Argument(&self.arguments[index]), Place::View))
        })
    }

    /// The view through which extensions can replace the generic argument at `index`.
    pub fn replacing_view(&self, index: usize) -> Option<&View> {
        self.views.iter().find(|view| view.place == index && view.has_stand_in())
    }

    /// The generics of the block, if there is one, and then those of the function.
    pub fn generics(&self) -> impl Iterator<Item = &'a Generics> + use<'a> {
        self.owner.map(|owner| &owner.header.generics).into_iter().chain([&self.function.sig.generics])
    }

    pub fn receiver(&self) -> Option<Ident> {
        self.arguments.first().filter(|first| first.is_receiver())?.binding()
    }

    pub fn is_async(&self) -> bool {
        self.function.sig.asyncness.is_some()
    }

    /// Whether the body can be given its arguments a second time.
    pub fn loops(&self) -> bool {
        // Traits often return an adapter like `Chunks<Self>` that borrows `&mut self` without saying so.
        let may_keep_self = self.owner.is_some_and(Owner::is_trait)
            && matches!(self.seen, Seen::Nothing)
            && borrows::parts_that_may_hide_a_lifetime(&self.result, &self.outside).is_none();
        self.arguments.iter().all(|argument| match argument.kind {
            Kind::Owned => argument.is_visible,
            Kind::Shared | Kind::Text => true,
            Kind::Exclusive { comes_back, .. } => {
                comes_back
                    && !may_keep_self
                    && borrows::reference(&argument.ty).and_then(borrows::named_lifetime).is_none()
            }
        })
    }

    /// The private constant that the body names.
    pub fn constant(&self) -> Ident {
        let (name, span) = (&self.name, names::ours_at(self.function.sig.ident.span()));
        match self.owner {
            Some(owner) => format_ident!("__{name}_of_{}_{:x}", owner.name, owner.fingerprint, span = span),
            // A function with no `self` in an unmarked block looks like a free function. rustc then reports this name
            // as missing, so the name says how to fix that.
            None => format_ident!("__put_extensible_on_the_impl_block_of_{name}", span = span),
        }
    }
}

impl<'a> Argument<'a> {
    fn new(input: &'a FnArg, ty: Type, borrows: &Borrows, outside: &Outside) -> Self {
        let is_receiver = matches!(input, FnArg::Receiver(_));
        let kind = match borrows::reference(&ty) {
            None => Kind::Owned,
            Some(reference) => {
                let comes_back = !borrows.outlives_body(reference, is_receiver);
                let is_text = match names::peel(&reference.elem) {
                    Type::Path(path) => {
                        path.path.is_ident("str") || path.path.segments.last().is_some_and(|last| last.ident == "Path")
                    }
                    other => matches!(other, Type::Slice(_)),
                };
                if reference.mutability.is_some() {
                    Kind::Exclusive { pinned: names::pinned_reference(&ty).is_some(), comes_back }
                } else if is_text && comes_back && !is_receiver && borrows::named_lifetime(reference).is_none() {
                    Kind::Text
                } else {
                    Kind::Shared
                }
            }
        };
        let mut argument =
            Self { input, name: String::new(), is_visible: false, is_viewed: false, is_convertible: false, ty, kind };
        argument.name = match argument.binding().as_ref().map(names::parameter) {
            _ if is_receiver => "this".to_owned(),
            Some(name) if ["this", "result", "error", "call"].contains(&name.as_str()) => name + "_",
            name => name.unwrap_or_default(),
        };
        argument.is_visible = !argument.name.is_empty() && outside.spell(&argument.ty, Lifetimes::Bound).is_some();
        argument
    }

    pub fn is_receiver(&self) -> bool {
        matches!(self.input, FnArg::Receiver(_))
    }

    /// The name that the pattern gives to the whole value.
    pub fn binding(&self) -> Option<Ident> {
        match self.input {
            FnArg::Receiver(receiver) => Some(format_ident!("self", span = receiver.self_token.span)),
            FnArg::Typed(typed) => {
                if let Pat::Ident(pattern) = &*typed.pat {
                    Some(pattern.ident.clone())
                } else {
                    None
                }
            }
        }
    }

    /// What a reference refers to, or else the type itself.
    pub fn pointee(&self) -> &Type {
        borrows::reference(&self.ty).map_or(&self.ty, |reference| &reference.elem)
    }

    /// Whether the argument is a `&[T]` or `&Path` that may be replaced.
    pub fn is_sliced(&self) -> bool {
        self.kind == Kind::Text && !matches!(names::peel(self.pointee()), Type::Path(path) if path.path.is_ident("str"))
    }

    /// All hooks of a point share one frame type, so an argument that the body may have taken is an `Option` in it.
    pub fn is_passed_as_option(&self) -> bool {
        self.kind != Kind::Shared && !self.is_sliced()
    }

    /// Whether the frame refers to the `Option` that owns the argument, which takes no code to build.
    pub fn is_passed_in_its_option(&self) -> bool {
        self.kind == Kind::Owned && !self.is_viewed
    }

    /// Whether the argument is passed as the framework's `Viewed`, so that it can be shared while a view borrows it.
    pub fn is_passed_as_viewed(&self) -> bool {
        self.is_viewed && self.is_passed_as_option()
    }
}

fn written_type(input: &FnArg) -> Type {
    match input {
        FnArg::Typed(typed) => (*typed.ty).clone(),
        FnArg::Receiver(receiver) => match &receiver.kind {
            ReceiverKind::Reference(and, lifetime, mutability) => parse_quote!(#and #lifetime #mutability Self),
            ReceiverKind::Typed(_, ty) => (**ty).clone(),
            _ => parse_quote!(Self),
        },
    }
}

/// If two arguments have the same name for extensions, like `x` and `_x`, hides all but the shortest.
fn hide_repeated_names(arguments: &mut [Argument]) {
    let mut by_claim: Vec<_> = arguments.iter_mut().collect();
    by_claim.sort_by_key(|argument| argument.binding().map(|written| written.unraw().to_string().len()));
    let mut taken = Vec::new();
    for argument in by_claim {
        if taken.contains(&argument.name) {
            argument.name.clear();
            argument.is_visible = false;
        }
        taken.push(argument.name.clone());
    }
}
