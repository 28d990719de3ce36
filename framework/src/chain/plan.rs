//! The order in which a set of extensions runs.

use std::sync::Arc;

#[cfg(feature = "dynamic")]
use super::Action;
use super::{AnyHook, Entry, Fusion, State, Typed};
use crate::Phase;

/// An immutable chain. A call holds one from start to end, whatever is attached meanwhile.
#[derive(Default)]
pub(crate) struct Plan {
    /// The start extensions, then the guards, then the end extensions.
    pub(crate) steps: Vec<Step>,
    pub(crate) first_guard: u32,
    pub(crate) first_at_end: u32,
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
    /// The hook to call, if a call is all that it takes: the step is typed, and neither async nor optional.
    pub(crate) plain: Option<AnyHook>,
    /// How many steps that hook does. It is more than one if it is fused.
    pub(crate) covers: u32,
}

impl Plan {
    /// Every argument, and bits that no argument has.
    pub(crate) const KEEPS_FOR_RETRY: u64 = u64::MAX;

    pub(crate) fn new(mut entries: Vec<Arc<Entry>>) -> Self {
        let mut plan = Self::default();
        #[cfg(feature = "dynamic")]
        for other in entries.clone() {
            match &other.action {
                Action::Json(handler) => {
                    if handler.replaces_linked {
                        entries.retain(|entry| !entry.is_replaced_by(&other.info));
                    }
                    if other.info.phase == Phase::End {
                        plan.json_asks_at_end |= handler.asked.arguments;
                    }
                }
                Action::Trace(tracer) => plan.tracers.push(tracer.clone()),
                Action::Typed(_) => {}
            }
        }
        #[cfg(feature = "dynamic")]
        entries.retain(|entry| !matches!(entry.action, Action::Trace(_)));
        // Stable, so that closures from one line run in the order they were attached.
        entries.sort_by(|a, b| rank(a).cmp(&rank(b)));

        for (index, entry) in entries.iter().enumerate() {
            let is_at_start = entry.info.phase == Phase::Start;
            plan.first_guard += u32::from(is_at_start && !entry.info.guard);
            plan.first_at_end += u32::from(is_at_start);
            plan.keeps |= entry.typed().map_or(0, |typed| typed.keeps);
            plan.steps.push(Step::first_of(&entries[index..]));
        }
        plan
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.steps.iter().map(|step| &step.entry)
    }

    #[inline]
    pub(crate) fn is_traced(&self) -> bool {
        #[cfg(feature = "dynamic")]
        return !self.tracers.is_empty();
        #[cfg(not(feature = "dynamic"))]
        false
    }

    /// Lays the point's shortcut and returns its [`State`], if every step is a plain call and none may retry.
    pub(super) fn lay_shortcut(&'static self) -> Option<u32> {
        let (mut hooks, mut rest) = ([Vec::new(), Vec::new()], &self.steps[..]);
        while let Some(step) = rest.first() {
            hooks[step.entry.info.phase as usize].push(step.plain.as_deref()? as _);
            rest = &rest[step.covers as usize..];
        }
        // The arguments kept for a retry do not fit.
        let state = State::of_shortcut(hooks.each_ref().map(Vec::len), self.keeps)?;
        let shortcut = self.steps.first()?.entry.typed()?.shortcut;
        shortcut.lay(Phase::Start, &hooks[0]);
        shortcut.lay(Phase::End, &hooks[1]);
        Some(state)
    }
}

impl Step {
    fn first_of(entries: &[Arc<Entry>]) -> Self {
        let entry = &entries[0];
        let is_whole = |fusion: &Fusion| {
            let is_member = |entry: &Arc<Entry>| {
                entry.typed().and_then(|typed| typed.fusion).is_some_and(|its| std::ptr::eq(its, fusion))
            };
            entries.get(..fusion.files as usize).is_some_and(|files| files.iter().all(is_member))
        };
        let (plain, covers) = match entry.typed() {
            Some(Typed { fusion: Some(fusion), fused: Some(hook), .. }) if is_whole(fusion) => {
                (Some(hook), fusion.files)
            }
            Some(Typed { hook, is_async: false, .. }) if !entry.info.optional => (Some(hook), 1),
            _ => (None, 1),
        };
        Self { entry: Arc::clone(entry), plain: plain.cloned(), covers }
    }
}

/// The module comes before the file, whose path can depend on where the source was checked out.
fn rank(entry: &Entry) -> impl Ord {
    let info = &entry.info;
    (info.phase == Phase::End, info.guard, info.order, info.tier, &info.name, info.module, &info.file, info.line)
}
