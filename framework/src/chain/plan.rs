//! Plans: the extensions that a call runs, sorted and joined into as few hooks as possible.
//!
//! Each sync extension's hook ends by calling the next one's, so a whole phase is usually one hook. A phase has more
//! *segments* only where the point must step in: to await, or to build a frame with different views.

use std::sync::Arc;

use super::{Action, AnyHook, Awaited, Entry, Made, Monitor, Site, Step, Tracer, Wait, Wiring, Work, order};
use crate::call::Position;
use crate::data::{Description, Passing, Phase, Role};

/// The most hooks that call one another. Each is a stack frame in a debug build.
const LONGEST_SEGMENT: usize = 32;

/// An immutable chain of extensions. A call keeps the same plan from start to end, whatever is attached meanwhile.
pub struct Plan {
    pub(crate) point: &'static Description,
    /// The extensions, in the order in which they begin.
    pub(crate) entries: Vec<Arc<Entry>>,
    /// A [`Position`] is an index into these.
    pub(crate) segments: Vec<Segment>,
    /// The outermost wrapper, which calls the others.
    pub(crate) wrapper: Option<AnyHook>,
    /// Whether the body can change what a guard reads or a view that is copied, so that a retry begins at the guards.
    pub(crate) always_rejudges: bool,
    /// One bit for each owned argument to clone before the body runs.
    pub(crate) keeps: u32,
    /// One bit for each argument that some extension asks for.
    pub(crate) asked: u32,
}

pub(crate) struct Segment {
    pub(crate) hook: Option<AnyHook>,
    /// Where the call goes once the hook has run. A segment that has no hook may lead to itself, and so stop the call.
    pub(crate) then: Position,
    /// One bit for each view that must be in the frame.
    pub(crate) views: u32,
    /// Whether the point must copy those views here.
    pub(crate) copies_views: bool,
    /// What the point must await here, and where the call goes after that.
    pub(crate) wait: Option<Box<(Wait, Position)>>,
}

impl Plan {
    pub(super) fn new(site: &'static Site, point: &'static Description, mut entries: Vec<Arc<Entry>>) -> Self {
        let mut tracers = Vec::new();
        for other in entries.clone() {
            match &other.action {
                Action::Disable => entries.retain(|entry| entry.info.name != other.info.name),
                Action::Untyped(untyped) if untyped.replaces_linked() => {
                    entries.retain(|entry| !entry.is_replaced_by(&other.info))
                }
                Action::Trace(tracer) => tracers.push(Arc::clone(tracer)),
                _ => {}
            }
        }
        entries.retain(|entry| entry.is_extension());
        order::sort(&mut entries);

        let (at_start, later) = entries.split_at(entries.partition_point(|entry| entry.info.phase == Phase::Start));
        let (wrappers, at_end) = later.split_at(later.partition_point(|entry| entry.info.phase == Phase::Around));
        let guards = &at_start[at_start.partition_point(|entry| !entry.info.guard)..];

        let asked_by = |entries: &[Arc<Entry>]| entries.iter().fold(0, |asked, entry| asked | entry.asks()) as u32;
        let lasting = site.meta.places(|passing| matches!(passing, Passing::View { lasts: true, .. }));
        let copied = asked_by(later) & lasting as u32;
        let copying = || (copied != 0).then_some(Step { work: Work::CopyViews, views: copied });

        let mut layout = Layout::new(site, tracers);
        for (position, entries) in [(Position::START, at_start), (Position::GUARDS, guards)] {
            let mut steps = layout.steps(entries);
            steps.extend(at_end.iter().filter_map(|entry| match &entry.action {
                Action::Untyped(untyped) => untyped.step_before_body(site),
                _ => None,
            }));
            steps.extend(copying());
            layout.lay(position, steps, Position::BODY);
        }
        layout.lay(Position::SKIPPED, Vec::from_iter(copying()), Position::END);
        layout.lay(Position::END, layout.steps(at_end), Position::DONE);

        let owned = site.meta.places(|passing| matches!(passing, Passing::Owned { .. }));
        let after_start = later.iter().filter_map(|entry| entry.typed());
        let keeps =
            after_start.fold(0, |keeps, typed| keeps | if typed.may_retry { owned } else { typed.asks & owned });
        let always_rejudges = (asked_by(guards) | copied) & site.meta.lent_to_body != 0;
        Self {
            point,
            wrapper: layout.nest(wrappers),
            segments: layout.segments,
            always_rejudges,
            keeps: keeps as u32,
            asked: asked_by(&entries),
            entries,
        }
    }

    #[inline]
    pub(crate) fn segment(&self, position: Position) -> &Segment {
        &self.segments[position.0 as usize]
    }
}

impl Segment {
    fn leading_to(then: Position) -> Self {
        Self { hook: None, then, views: 0, copies_views: false, wait: None }
    }

    /// Makes a segment that waits stop the call, now that its position is known.
    fn at(self, position: Position) -> Self {
        if self.wait.is_some() { Self { then: position, ..self } } else { self }
    }
}

struct Layout {
    site: &'static Site,
    tracers: Vec<Arc<dyn Tracer>>,
    segments: Vec<Segment>,
}

impl Layout {
    fn new(site: &'static Site, tracers: Vec<Arc<dyn Tracer>>) -> Self {
        let segments = (0..Position::FIXED_COUNT).map(|index| Segment::leading_to(Position(index))).collect();
        Self { site, tracers, segments }
    }

    /// The steps of sorted extensions that are not wrappers.
    fn steps(&self, mut entries: &[Arc<Entry>]) -> Vec<Step> {
        let mut all = Vec::new();
        while let Some(entry) = entries.first() {
            let views = self.views_of(entry);
            let covered = self.fused(entries).unwrap_or(&entries[..1]);
            let mut steps = match &entry.action {
                Action::Untyped(untyped) => Arc::clone(untyped).steps(self.site, entry, views),
                _ => vec![Step { work: work_of(covered), views }],
            };
            for tracer in &self.tracers {
                steps = tracer.surround(self.site, entry, steps);
            }
            all.append(&mut steps);
            entries = &entries[covered.len()..];
        }
        all
    }

    fn views_of(&self, entry: &Entry) -> u32 {
        let views = self.site.meta.places(|passing| matches!(passing, Passing::View { .. }));
        if entry.info.role() == Role::End { 0 } else { (entry.asks() & views) as u32 }
    }

    /// The files of a fusion, if `entries` begin with all of them side by side.
    fn fused<'e>(&self, entries: &'e [Arc<Entry>]) -> Option<&'e [Arc<Entry>]> {
        let first = entries[0].typed()?.declared;
        // A fused hook gives no chance to trace, or to compute a view, between its files.
        let fusion = first.fusion.filter(|_| first.leads_fusion && self.tracers.is_empty())?;
        let is_member = |entry: &Arc<Entry>| {
            let its_fusion = entry.typed().and_then(|typed| typed.declared.fusion);
            its_fusion.is_some_and(|its| std::ptr::eq(its, fusion)) && self.views_of(entry) == 0
        };
        entries.get(..fusion.files as usize).filter(|files| files.iter().all(is_member))
    }

    /// Joins `steps` into segments that begin at `first` and lead to `last`. It works backward, since a hook is made
    /// with the one that it calls.
    fn lay(&mut self, first: Position, steps: Vec<Step>, last: Position) {
        let mut open = Segment::leading_to(last);
        let mut length = 0;
        for Step { work, views } in steps.into_iter().rev() {
            let joins = matches!(work, Work::Chained(_)) && open.hook.is_some() && open.views == views;
            if length > 0 && (!joins || length == LONGEST_SEGMENT) {
                let position = Position(self.segments.len() as u32);
                self.segments.push(open.at(position));
                (open, length) = (Segment::leading_to(position), 0);
            }
            match work {
                Work::Chained(make) => open.hook = Some(make(open.hook.take())),
                Work::Last(hook) => open.hook = Some(hook),
                Work::Wait(wait) => open.wait = Some(Box::new((wait, open.then))),
                Work::CopyViews => open.copies_views = true,
            }
            open.views = views;
            length += 1;
        }
        self.segments[first.0 as usize] = open.at(first);
    }

    fn nest(&self, wrappers: &[Arc<Entry>]) -> Option<AnyHook> {
        wrappers.iter().rfold(None, |next, entry| {
            let monitor = Monitor { tracers: self.tracers.clone(), ..Monitor::of(entry) };
            Some(made(entry, Wiring { next, monitor }).hook)
        })
    }
}

/// The work of one typed extension, or of the files of a fusion.
fn work_of(entries: &[Arc<Entry>]) -> Work {
    let entry = Arc::clone(&entries[0]);
    if entry.typed().is_some_and(|typed| typed.declared.is_async) {
        let awaited = Awaited::Hook(made(&entry, Wiring::default()).hook);
        return Work::Wait(Wait { entry, awaited });
    }
    let monitor = Monitor { entries: entries.to_vec(), tracers: Vec::new() };
    Work::Chained(Box::new(move |next| made(&entry, Wiring { next, monitor }).hook))
}

fn made(entry: &Entry, wiring: Wiring) -> Made {
    (entry.typed().expect("an untyped extension brings its own steps").make)(wiring)
}
