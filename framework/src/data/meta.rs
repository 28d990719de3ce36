//! What is known about a point at compile time.

use std::borrow::Cow;

use super::Phase;

pub struct Meta {
    /// The key as `module_path!()` spells it, so it may contain `r#`.
    pub key: &'static str,
    /// The signature, and then a line for each place in the frame and for the result, with the type that extensions
    /// see. A hidden value has an empty line. They share one literal, since each literal adds to a point's cost.
    pub types: &'static str,
    pub doc: &'static str,
    pub history: &'static History,
    pub file: &'static str,
    pub line: u32,
    pub is_async: bool,
    /// Whether the body can be run more than once. A retry also needs every owned argument to be `Clone`.
    pub loops: bool,
    /// Whether the first `Return` skips the other start extensions.
    pub first: bool,
    /// One bit for each argument that a view reads.
    pub viewed: u32,
    /// One bit for each argument that the body borrows mutably, and for each view that may read such an argument.
    pub lent_to_body: u32,
    /// The parameters in frame order, including hidden ones.
    pub params: &'static [Param],
    pub result: Returns,
    #[cfg(feature = "schemas")]
    pub forms: &'static [Form],
}

/// What a point used to be called, and whether it is on its way out.
pub struct History {
    /// The note of the function's `#[deprecated]`, which may be empty.
    pub deprecated: Option<&'static str>,
    pub keys: &'static [&'static str],
    /// Each former name of an argument, after that argument's index in the frame.
    pub names: &'static [(usize, &'static str)],
}

impl History {
    pub const NONE: &'static Self = &Self { deprecated: None, keys: &[], names: &[] };
}

/// A point as it is known at run time.
pub(crate) struct Description {
    pub(crate) key: Cow<'static, str>,
    pub(crate) meta: &'static Meta,
}

impl Description {
    pub(crate) fn of(meta: &'static Meta) -> Self {
        // `module_path!()` spells a module `r#type`; its folder and key are `type`.
        let key = if meta.key.contains("r#") { meta.key.replace("r#", "").into() } else { meta.key.into() };
        Self { key, meta }
    }
}

/// The JSON capabilities of one type. A point has a form for each place in its frame, and then one for its result.
#[cfg(feature = "schemas")]
#[derive(Clone, Copy)]
pub struct Form {
    pub schema: Option<SchemaFn>,
    pub can_serialize: bool,
    /// It is `None` if the value cannot be deserialised.
    pub borrows: Option<BorrowsFn>,
}

#[cfg(feature = "schemas")]
pub type SchemaFn = fn(&mut schemars::SchemaGenerator) -> schemars::Schema;
/// Finds out whether a type that implements `Deserialize` borrows from its input.
#[cfg(feature = "schemas")]
pub type BorrowsFn = fn() -> bool;

/// The version without schemas. It is needed because Cargo may build the macro crate with the feature `schemas` for the
/// sake of another copy of this crate.
#[cfg(not(feature = "schemas"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __meta_with_forms {
    ({ $($fields:tt)* } $($forms:tt)*) => {
        $crate::__private::Meta { $($fields)* }
    };
}

pub struct Param {
    pub name: &'static str,
    pub passing: Passing,
    /// False without the `dynamic` feature.
    pub has_json: bool,
}

/// How an argument is passed, which decides what extensions may do with it in each phase.
#[derive(Clone, Copy)]
pub enum Passing {
    Hidden,
    /// An `impl Into<T>` that only the body can convert, and so is hidden too
    Convertible,
    /// A view, declared with `view(…)` or derived from a bound
    View {
        /// Whether it can be copied for wrappers and end extensions.
        lasts: bool,
        /// Whether it is of an `impl AsRef<T>` that can be replaced through a `Cow`.
        replaceable: bool,
    },
    /// `T`, or an `impl Into<T>` that is converted if an extension asks for it
    Owned {
        clone: bool,
    },
    /// `&mut T` or `Pin<&mut T>`
    Exclusive {
        at_end: bool,
    },
    /// `&T`
    Shared,
    /// `&str`, `&[T]` or `&Path`, which can be replaced through a `Cow`
    Text {
        replaceable: bool,
    },
}

pub struct Returns {
    pub visible: bool,
    pub can_fail: bool,
    /// Whether the type that extensions see as the result is `Send`. It is false on a sync point.
    pub send: bool,
    /// Whether the result is a `Result` whose `Ok` value is `Send`.
    pub success_send: bool,
    /// Whether the result is hidden, and the hidden part is not known to be `Send`. It is false on a sync point.
    pub needs_local_token: bool,
}

impl Meta {
    /// Whether an extension of this phase can be awaited without making the future less `Send`.
    pub(crate) const fn can_await(&self, phase: Phase) -> bool {
        let Returns { visible, send, success_send, .. } = self.result;
        self.is_async
            && match phase {
                Phase::Start => send || success_send || !visible,
                Phase::Around => send,
                Phase::End => send && visible,
            }
    }

    /// A mask with one bit for each argument whose `Passing` satisfies `is_wanted`.
    pub(crate) fn places(&self, is_wanted: fn(Passing) -> bool) -> u64 {
        self.params.iter().enumerate().map(|(index, param)| u64::from(is_wanted(param.passing)) << index).sum()
    }

    /// A mask with one bit for each argument that has, or has had, a name that satisfies `is_wanted`.
    pub(crate) fn places_of(&self, is_wanted: &dyn Fn(&str) -> bool) -> u64 {
        self.names().fold(0, |places, (index, name)| places | u64::from(is_wanted(name)) << index)
    }

    /// The name of each argument and then each former name, all after the argument's index.
    #[inline]
    pub(crate) fn names(&self) -> impl Iterator<Item = (usize, &'static str)> + use<> {
        self.params.iter().map(|param| param.name).enumerate().chain(self.history.names.iter().copied())
    }

    /// The argument that has or has had this name.
    #[cfg(feature = "dynamic")]
    pub(crate) fn param(&self, name: &str) -> Option<&'static Param> {
        self.index_of(name).map(|index| &self.params[index])
    }

    #[cfg(feature = "dynamic")]
    pub(crate) fn index_of(&self, name: &str) -> Option<usize> {
        self.names().find(|(_, other)| *other == name).map(|(index, _)| index)
    }

    /// The present name of the argument that used to be called `name`.
    #[cfg(feature = "dynamic")]
    pub(crate) fn successor_of(&self, name: &str) -> Option<&'static str> {
        self.history.names.iter().find(|(_, former)| *former == name).map(|(index, _)| self.params[*index].name)
    }

    pub(crate) fn former_names(&self, index: usize) -> impl Iterator<Item = &'static str> + use<> {
        self.history.names.iter().filter(move |(other, _)| *other == index).map(|(_, name)| *name)
    }

    pub(crate) fn signature(&self) -> &'static str {
        self.types.lines().next().unwrap_or_default()
    }

    /// The type that extensions see at `index` in the frame. The index after the last stands for the result.
    pub(crate) fn type_at(&self, index: usize) -> &'static str {
        self.types.lines().nth(index + 1).unwrap_or_default()
    }
}

impl Param {
    pub(crate) const fn is_visible(&self) -> bool {
        !matches!(self.passing, Passing::Hidden | Passing::Convertible)
    }

    pub(crate) const fn is_shown_at(&self, phase: Phase) -> bool {
        self.is_visible()
            && (matches!(phase, Phase::Start) || !matches!(self.passing, Passing::View { lasts: false, .. }))
    }
}
