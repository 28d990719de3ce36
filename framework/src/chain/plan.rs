//! The order in which a set of extensions runs.

use std::ops::Deref;
use std::sync::Arc;

use super::{Action, Entry};
use crate::Phase;

/// An immutable chain. A call holds one from start to end, whatever is attached meanwhile.
#[derive(Default)]
pub(crate) struct Plan {
    pub(crate) start: Vec<Arc<Entry>>,
    pub(crate) end: Vec<Arc<Entry>>,
    /// One bit for each owned argument to clone before the body runs.
    pub(crate) keeps: u64,
    /// No step is async or optional, and none may retry.
    pub(crate) needs_only_calls: bool,
    pub(crate) awaits_at_start: bool,
    pub(crate) awaits_at_end: bool,
    #[cfg(feature = "dynamic")]
    pub(crate) tracers: Vec<crate::dynamic::Tracer>,
}

impl Plan {
    /// Every argument, and bits that no argument has.
    pub(crate) const KEEPS_FOR_RETRY: u64 = u64::MAX;

    pub(crate) fn new(mut entries: Vec<Arc<Entry>>) -> Self {
        #[cfg(feature = "dynamic")]
        for file in Vec::from_iter(
            entries
                .iter()
                .filter(|entry| matches!(&entry.action, Action::Json(handler) if handler.replaces_linked))
                .cloned(),
        ) {
            entries.retain(|entry| !entry.is_replaced_by(&file.info));
        }
        // Stable, so that closures from one line run in the order they were attached.
        entries.sort_by(|a, b| rank(a).cmp(&rank(b)));

        let mut plan = Self::default();
        for entry in entries {
            match &entry.action {
                Action::Typed { keeps, .. } => plan.keeps |= keeps,
                #[cfg(feature = "dynamic")]
                Action::Json(_) => {}
                #[cfg(feature = "dynamic")]
                Action::Trace(tracer) => {
                    plan.tracers.push(tracer.clone());
                    continue;
                }
            }
            let (steps, awaits) = match entry.info.phase {
                Phase::Start => (&mut plan.start, &mut plan.awaits_at_start),
                Phase::End => (&mut plan.end, &mut plan.awaits_at_end),
            };
            *awaits |= entry.is_async();
            steps.push(entry);
        }
        let is_plain = |entry: &Arc<Entry>| !entry.is_async() && !entry.info.optional;
        plan.needs_only_calls = plan.keeps != Self::KEEPS_FOR_RETRY && plan.start.iter().chain(&plan.end).all(is_plain);
        plan
    }

    /// What runs before the body: at first all start extensions, and on a retry only the guards.
    pub(crate) fn before_body(&self, call: &mut crate::Call) -> &[Arc<Entry>] {
        call.unjudged = false;
        &self.start[if call.attempt == 0 { 0 } else { self.start.partition_point(|entry| !entry.info.guard) }..]
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.start.is_empty() && self.end.is_empty()
    }
}

/// The module comes before the file, whose path can depend on where the source was checked out.
fn rank(entry: &Entry) -> impl Ord {
    let info = &entry.info;
    (info.guard, info.order, info.tier, &info.name, info.module, &info.file, info.line)
}

/// A plan that a call can hold. The linked one needs no reference count, hence no shared write.
pub(crate) enum PlanRef {
    Linked(&'static Plan),
    Shared(Arc<Plan>),
}

impl Deref for PlanRef {
    type Target = Plan;

    #[inline]
    fn deref(&self) -> &Plan {
        match self {
            Self::Linked(plan) => plan,
            Self::Shared(plan) => plan,
        }
    }
}
