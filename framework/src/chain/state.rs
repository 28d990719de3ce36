//! One word that tells a call how much it has to do.

use super::Plan;

/// A point's state. A call takes a copy when it begins.
#[derive(Clone, Copy)]
pub(crate) struct State(pub(super) u64);

impl State {
    pub(super) const UNRESOLVED: u32 = 1;
    /// There are linked extensions, and they have no shortcut.
    pub(super) const LINKED: u32 = 2;
    pub(super) const REGISTERED: u32 = 4;
    pub(super) const SCOPED: u32 = 8;
    const NEEDS_PLAN: u32 = Self::UNRESOLVED | Self::LINKED | Self::REGISTERED | Self::SCOPED;
    const SHORTCUT: u32 = 16;
    /// The shortcut is not [direct](Self::is_direct).
    const INDIRECT: u32 = 32;
    const WRAPPED: u32 = 64;
    /// The number of low bits that are flags. The bits above them hold [`Plan::keeps`].
    const FLAG_BITS: u32 = 8;

    /// The state of a call that has not looked up its plan yet.
    pub(crate) const UNPLANNED: Self = Self(Self::LINKED as u64);

    /// The bits for a shortcut with the given numbers of start and end hooks, or `None` if they do not fit in 32 bits.
    pub(super) fn of_shortcut([start, end]: [usize; 2], plan: &Plan) -> Option<u32> {
        let is_direct = plan.keeps == 0 && start.max(end) <= usize::from(plan.wrappers.is_empty());
        Self::of(plan, if is_direct { Self::SHORTCUT } else { Self::SHORTCUT | Self::INDIRECT }).0.try_into().ok()
    }

    /// The state of a call that follows `plan`.
    #[inline]
    pub(crate) fn planned(plan: &Plan) -> Self {
        Self::of(plan, Self::LINKED)
    }

    #[inline]
    fn of(plan: &Plan, flags: u32) -> Self {
        let wrapped = if plan.wrappers.is_empty() { 0 } else { Self::WRAPPED };
        Self(u64::from(flags | wrapped) | plan.keeps << Self::FLAG_BITS)
    }

    #[inline]
    pub(crate) fn is_wrapped(self) -> bool {
        self.0 & u64::from(Self::WRAPPED) != 0
    }

    #[inline]
    pub(crate) fn needs_plan(self) -> bool {
        self.0 & u64::from(Self::NEEDS_PLAN) != 0
    }

    /// Whether the call is *direct*: it takes the shortcut, clones no argument, and has either at most one hook on each
    /// side of the body or only wrappers.
    #[inline]
    pub(crate) fn is_direct(self) -> bool {
        self.0 & u64::from(Self::NEEDS_PLAN | Self::INDIRECT) == 0
    }

    /// Whether the call is direct and has no wrapper.
    #[inline]
    pub(crate) fn is_direct_and_bare(self) -> bool {
        self.0 & u64::from(Self::NEEDS_PLAN | Self::INDIRECT | Self::WRAPPED) == 0
    }

    #[inline]
    pub(crate) fn keeps(self, index: u32) -> bool {
        self.0 & 1 << (Self::FLAG_BITS + index) != 0
    }
}
