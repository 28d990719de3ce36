//! What is known about a point at compile time.

pub struct Meta {
    /// As `module_path!()` spells it, so it may hold `r#`.
    pub key: &'static str,
    pub signature: &'static str,
    pub doc: &'static str,
    pub file: &'static str,
    pub line: u32,
    pub is_async: bool,
    /// Whether the body stands in a loop. A retry also needs every owned argument to be `Clone`.
    pub loops: bool,
    /// In the order of the frame, hidden ones included.
    pub params: &'static [Param],
    pub result: Returns,
}

pub struct Param {
    pub name: &'static str,
    pub lending: Lending,
    /// False without the `dynamic` feature.
    pub has_json: bool,
}

/// A row of the argument table.
#[derive(Clone, Copy)]
pub enum Lending {
    Hidden,
    /// `T`
    Owned {
        clone: bool,
    },
    /// `&mut T` or `Pin<&mut T>`
    Exclusive {
        at_end: bool,
    },
    /// `&T`
    Shared,
    /// `&str`, which travels as a `Cow`
    Text {
        replaceable: bool,
    },
}

pub struct Returns {
    pub visible: bool,
    pub can_fail: bool,
    pub send: bool,
    /// Whether it is a `Result` whose success value is `Send`.
    pub success_send: bool,
}

impl Meta {
    /// Whether an extension of this phase can be awaited without making the future less `Send`.
    pub(crate) const fn can_await(&self, phase: crate::Phase) -> bool {
        let Returns { visible, send, success_send, .. } = self.result;
        self.is_async && (send || (matches!(phase, crate::Phase::Start) && (success_send || !visible)))
    }
}

impl Lending {
    #[cfg(feature = "dynamic")]
    pub(crate) fn is_taken_by_the_body(self) -> bool {
        matches!(self, Self::Owned { .. } | Self::Exclusive { at_end: false })
    }
}

impl Param {
    pub(crate) const fn is_visible(&self) -> bool {
        !matches!(self.lending, Lending::Hidden)
    }
}

impl Returns {
    pub const HIDDEN: Self = Self { visible: false, can_fail: false, send: false, success_send: false };
}

/// Stands in the hook types for a result that extensions cannot see.
pub struct Hidden(());

impl Hidden {
    pub const RESULT: Self = Self(());
}
