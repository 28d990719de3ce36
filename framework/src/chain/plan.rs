//! The order in which a set of extensions runs.

use std::any::Any;
use std::sync::Arc;

#[cfg(feature = "dynamic")]
use super::Action;
use super::{Entry, Typed};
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
    /// How many steps one plain call does from here: none if this one is async, optional or sees JSON,
    /// and several if a whole fusion follows.
    plain_steps: u32,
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
            plan.steps.push(Step { entry: Arc::clone(entry), plain_steps: plain_steps(&entries[index..]) });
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

    /// Lays the point's shortcut, and returns whether it could: every step must be a plain call, and none may retry.
    pub(super) fn lay_shortcut(&'static self) -> bool {
        let (mut start, mut end, mut rest) = (Vec::new(), Vec::new(), &self.steps[..]);
        while let Some(step) = rest.first() {
            let Some((hook, steps)) = step.plain_hook() else { return false };
            if step.entry.info.phase == Phase::Start { &mut start } else { &mut end }.push(hook);
            rest = &rest[steps as usize..];
        }
        let typed = self.entries().find_map(|entry| entry.typed()).filter(|_| self.keeps != Self::KEEPS_FOR_RETRY);
        let Some(Typed { shortcut, .. }) = typed else { return false };
        shortcut.lay(Phase::Start, &start);
        shortcut.lay(Phase::End, &end);
        true
    }
}

impl Step {
    /// The hook to call, if a call is all that it takes, and how many steps it does.
    #[inline]
    pub(crate) fn plain_hook(&self) -> Option<(&dyn Any, u32)> {
        let hook = match (self.entry.typed()?, self.plain_steps) {
            (_, 0) => return None,
            (Typed { fused: Some(hook), .. }, 2..) | (Typed { hook, .. }, _) => hook,
        };
        Some((&**hook, self.plain_steps))
    }
}

fn plain_steps(entries: &[Arc<Entry>]) -> u32 {
    match entries[0].typed() {
        Some(Typed { fusion: Some(fusion), fused: Some(_), .. }) => {
            let is_member =
                |entry: &Arc<Entry>| entry.typed().and_then(|typed| typed.fusion).is_some_and(|its| std::ptr::eq(its, *fusion));
            let is_whole = entries.get(..fusion.files as usize).is_some_and(|files| files.iter().all(is_member));
            if is_whole { fusion.files } else { 1 }
        }
        Some(typed) => u32::from(!typed.is_async && !entries[0].info.optional),
        None => 0,
    }
}

/// The module comes before the file, whose path can depend on where the source was checked out.
fn rank(entry: &Entry) -> impl Ord {
    let info = &entry.info;
    (info.phase == Phase::End, info.guard, info.order, info.tier, &info.name, info.module, &info.file, info.line)
}
