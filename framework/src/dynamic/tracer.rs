//! The steps that a trace puts before and after each extension.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::lens::{self, Lens};
use super::values::{Asked, Values};
use super::{Change, Step};
use crate::call::Call;
use crate::chain::{self, Entry, Site, Tracer, WrapperReport};
use crate::data::{Effect, Phase, Stopwatch};

#[derive(Clone)]
pub(super) struct Reporter(pub(super) Arc<dyn Fn(&Step<'_>) + Send + Sync>);

impl Tracer for Reporter {
    fn surround(&self, site: &'static Site, entry: &Arc<Entry>, mut steps: Vec<chain::Step>) -> Vec<chain::Step> {
        let phase = entry.info.phase;
        let reporter = self.clone();
        let entry = Arc::clone(entry);
        steps.insert(0, lens::step(site, 0, move |call, lens| before(phase, call, lens)));
        steps.push(lens::step(site, 0, move |call, lens| reporter.after(&entry, call, lens)));
        steps
    }

    fn of_wrapper(&self, call: &mut Call, entry: &Arc<Entry>) -> WrapperReport {
        let Self(report) = self.clone();
        let entry = Arc::clone(entry);
        let key = call.key();
        // An outer wrapper may have a copy of the call, so this only reads once there is a number.
        let known = call.get().map(|traced: &Traced| traced.number);
        let call = known.unwrap_or_else(|| Traced::of(call).number);
        Box::new(move |elapsed, effect| {
            report(&Step { call, key, extension: &entry.info, elapsed, effect, changes: Vec::new() });
        })
    }
}

/// What the traces keep in a call.
struct Traced {
    number: u64,
    /// One for each trace of the extension that is running.
    open: Vec<Before>,
}

/// A traced call as it was when an extension began.
struct Before {
    values: Values,
    began: Stopwatch,
    /// Whether no other trace is around this one.
    is_outermost: bool,
}

impl Traced {
    fn of(call: &mut Call) -> &mut Self {
        static NEXT_NUMBER: AtomicU64 = AtomicU64::new(1);
        if call.get::<Self>().is_none() {
            call.insert(Self { number: NEXT_NUMBER.fetch_add(1, Relaxed), open: Vec::new() });
        }
        call.get_mut().expect("no wrapper has a copy of the call")
    }
}

fn before(phase: Phase, call: &mut Call, lens: &mut Lens<'_>) {
    let all = Asked::all_but_views(call.meta());
    // At start, a result is shown only as the change that one extension makes.
    let asked = if phase == Phase::Start { all.without_result() } else { all };
    let values = Values::read(asked, phase, call.meta(), lens);
    let is_outermost = call.cursor.postponed.replace(Effect::Continued).is_none();
    Traced::of(call).open.push(Before { values, began: Stopwatch::start(), is_outermost });
}

impl Reporter {
    fn after(&self, entry: &Entry, call: &mut Call, lens: &mut Lens<'_>) {
        let Traced { number, open } = Traced::of(call);
        let number = *number;
        let Before { values: before, began, is_outermost } = open.pop().expect("an earlier step has begun the trace");
        let elapsed = began.elapsed();
        let effect = call.cursor.postponed.unwrap_or(Effect::Continued);
        if is_outermost {
            call.cursor.postponed = None;
            call.note(entry.info.role(), effect);
        }

        let phase = entry.info.phase;
        let has_result = phase == Phase::End || matches!(effect, Effect::Returned | Effect::Failed);
        let all = Asked::all_but_views(call.meta());
        let after = Values::read(if has_result { all } else { all.without_result() }, phase, call.meta(), lens);
        let new = after.0.iter().filter(|(name, _)| before.get(name).is_none());
        let names = before.0.iter().chain(new).map(|(name, _)| *name);
        let changes = names.map(|name| Change { name, before: before.get(name), after: after.get(name) });
        let changes = changes.filter(|change| change.before != change.after).collect();
        self.0(&Step { call: number, key: call.key(), extension: &entry.info, elapsed, effect, changes });
    }
}
