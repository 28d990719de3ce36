//! Plans: the extensions that a call runs, sorted and laid out for the engine.

use std::any::Any;
use std::sync::Arc;

use super::{Action, AnyHook, Entry, Fusion, State, Typed, order};
use crate::Phase;
use crate::expansion::{Meta, Passing};

/// An immutable chain of extensions. A call keeps the same plan from start to end, whatever is attached meanwhile.
#[derive(Default)]
pub struct Plan {
    /// The start extensions, then the guards, then the end extensions.
    pub(crate) steps: Vec<Step>,
    pub(crate) first_guard: u32,
    pub(crate) first_at_end: u32,
    /// The wrappers, outermost first.
    pub(crate) wrappers: Vec<Arc<Entry>>,
    /// Whether the first `Return` skips the other start extensions.
    pub(crate) is_first: bool,
    /// Whether a guard reads a value that the body can change, so that a retry needs the guards again.
    pub(crate) always_rejudges: bool,
    /// One bit for each owned argument to clone before the body runs.
    pub(crate) keeps: u64,
    /// One bit for each argument that an end extension asks for as JSON.
    #[cfg(feature = "dynamic")]
    pub(crate) json_asks_at_end: u64,
    #[cfg(feature = "dynamic")]
    pub(crate) tracers: Vec<crate::dynamic::Tracer>,
}

pub(crate) struct Step {
    pub(crate) entry: Arc<Entry>,
    /// The hook, if the engine can simply call it: the extension is typed, and neither async nor optional.
    pub(crate) plain: Option<AnyHook>,
    /// How many steps the `plain` hook performs. A fused hook performs more than one.
    pub(crate) covers: u32,
    /// One bit for each view that the extension asks for.
    pub(crate) views: u32,
}

impl Plan {
    /// The value of `keeps` if the call may be retried. It sets the bit of every argument, and bits that no argument
    /// has.
    const KEEPS_FOR_RETRY: u64 = u64::MAX;

    pub(crate) fn new(meta: &Meta, mut entries: Vec<Arc<Entry>>) -> Self {
        let mut plan = Self { is_first: meta.first, ..Self::default() };
        for other in entries.clone() {
            match &other.action {
                Action::Disable => entries.retain(|entry| entry.info.name != other.info.name),
                #[cfg(feature = "dynamic")]
                Action::Json(handler) if handler.replaces_linked => {
                    entries.retain(|entry| !entry.is_replaced_by(&other.info))
                }
                #[cfg(feature = "dynamic")]
                Action::Trace(tracer) => plan.tracers.push(tracer.clone()),
                _ => {}
            }
        }
        entries.retain(|entry| entry.is_extension());
        order::sort(&mut entries);

        let owned = meta.places(|passing| matches!(passing, Passing::Owned { .. }));
        let views = meta.places(|passing| matches!(passing, Passing::View));
        for (index, entry) in entries.iter().enumerate() {
            let is_at_start = entry.info.phase == Phase::Start;
            plan.first_guard += u32::from(is_at_start && !entry.info.guard);
            plan.first_at_end += u32::from(is_at_start);
            plan.always_rejudges |= entry.info.guard && entry.asks() & u64::from(meta.lent_to_body) != 0;
            match &entry.action {
                Action::Typed(typed) if typed.may_retry => plan.keeps = Self::KEEPS_FOR_RETRY,
                Action::Typed(typed) if !is_at_start => plan.keeps |= typed.asks & owned,
                #[cfg(feature = "dynamic")]
                Action::Json(handler) if !is_at_start => plan.json_asks_at_end |= handler.asked.arguments,
                _ => {}
            }
            match entry.info.phase {
                Phase::Around => plan.wrappers.push(Arc::clone(entry)),
                _ => {
                    plan.steps.push(Step::first_of(&entries[index..], if is_at_start { views } else { 0 }, meta.first))
                }
            }
        }
        plan
    }

    /// In the order in which they begin.
    pub(crate) fn entries(&self) -> impl Iterator<Item = &Arc<Entry>> {
        let (start, end) = self.steps.split_at(self.first_at_end as usize);
        start.iter().map(|step| &step.entry).chain(&self.wrappers).chain(end.iter().map(|step| &step.entry))
    }

    #[inline]
    pub(crate) fn wrapper(&self, index: usize) -> Option<&dyn Any> {
        Some(&*self.wrappers.get(index)?.typed()?.hook)
    }

    #[inline]
    pub(crate) fn is_traced(&self) -> bool {
        #[cfg(feature = "dynamic")]
        return !self.tracers.is_empty();
        #[cfg(not(feature = "dynamic"))]
        false
    }

    /// Installs the point's shortcut and returns the bits of its [`State`], if its hooks can simply be called in turn.
    pub(super) fn lay_shortcut(&'static self) -> Option<u32> {
        if !crate::dispatch::HAS_SHORTCUTS {
            return None;
        }
        let (mut hooks, mut rest) = ([Vec::new(), Vec::new()], &self.steps[..]);
        while let Some(step) = rest.first() {
            let hook = step.plain.as_deref().filter(|_| step.views == 0 && !self.is_first)?;
            hooks[step.entry.info.phase as usize].push(hook as _);
            rest = &rest[step.covers as usize..];
        }
        // This fails for a plan that may retry, because `KEEPS_FOR_RETRY` does not fit in the state word.
        let state = State::of_shortcut(hooks.each_ref().map(Vec::len), self)?;
        self.entries().next()?.typed()?.shortcut.lay(self, &hooks);
        Some(state)
    }
}

impl Step {
    fn first_of(entries: &[Arc<Entry>], views: u64, is_first: bool) -> Self {
        let entry = &entries[0];
        // A fused hook cannot stop at a `Return`, and gives the point no chance to compute a view between its files.
        let is_whole = |fusion: &Fusion| {
            let is_member = |entry: &Arc<Entry>| {
                let its = entry.typed().and_then(|typed| typed.fusion);
                its.is_some_and(|its| std::ptr::eq(its, fusion)) && entry.asks() & views == 0
            };
            !is_first && entries.get(..fusion.files as usize).is_some_and(|files| files.iter().all(is_member))
        };
        let (plain, covers) = match entry.typed() {
            Some(Typed { fusion: Some(fusion), fused: Some(hook), .. }) if is_whole(fusion) => {
                (Some(hook), fusion.files)
            }
            Some(Typed { hook, is_async: false, .. }) if !entry.info.optional => (Some(hook), 1),
            _ => (None, 1),
        };
        Self { entry: Arc::clone(entry), plain: plain.cloned(), covers, views: (entry.asks() & views) as u32 }
    }
}
