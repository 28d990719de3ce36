//! Reading and changing one call through JSON.

use super::codec::{ResultJson, Slot};
use super::handler::{Answer, Changes, Fault, Handler, LaterAnswer};
use super::{Before, Value};
use crate::chain::{Action, Entry, Plan};
use crate::dispatch::{Effect, Observation, Verdict};
use crate::expansion::{Lending, Meta, Probe};
use crate::{Call, ExtensionError};

type Visit<'v> = &'v mut dyn FnMut(usize, &mut dyn Slot);
type WithCodec<'w, R> = &'w mut dyn FnMut(&dyn ResultJson<R>);

/// A frame `A` with its type forgotten, so that most of this file is compiled once.
type Slots<'s> = &'s mut dyn FnMut(Visit<'_>);

pub struct Lens<A, R> {
    slots: fn(&mut A, Visit<'_>),
    codec: fn(Probe<R>, WithCodec<'_, R>),
}

impl<A, R> Clone for Lens<A, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, R> Copy for Lens<A, R> {}

/// What to serialise.
#[derive(Clone, Copy)]
pub(crate) struct Asked {
    /// One bit for each place in the frame.
    arguments: u64,
    result: bool,
    error: bool,
}

impl Asked {
    pub(crate) const ALL: Self = Self { arguments: u64::MAX, result: true, error: true };

    pub(crate) fn of(meta: &Meta, names: &[String]) -> Self {
        let has = |wanted: &str| names.iter().any(|name| name == wanted);
        let arguments =
            meta.params.iter().enumerate().filter(|(_, param)| has(param.name)).map(|(index, _)| 1 << index).sum();
        Self { arguments, result: has("result"), error: has("result") || has("error") }
    }
}

/// Arguments by name, then `result` or `error`.
#[derive(Debug, Default)]
pub(crate) struct Values(pub(crate) Vec<(&'static str, Value)>);

impl Values {
    pub(crate) fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(other, _)| *other == name).map(|(_, value)| value)
    }

    fn of_arguments(meta: &Meta, asked: u64, slots: Slots<'_>) -> Self {
        let mut values = Vec::new();
        slots(&mut |index, slot| {
            if asked & (1 << index) != 0 {
                values.extend(slot.read(false).and_then(Result::ok).map(|value| (meta.params[index].name, value)));
            }
        });
        Self(values)
    }
}

/// Owned arguments, serialised before the body took them.
struct Kept(Values);

impl<A, R> Lens<A, R> {
    #[inline(always)]
    pub fn new(_: &A, _: Probe<R>, slots: fn(&mut A, Visit<'_>), codec: fn(Probe<R>, WithCodec<'_, R>)) -> Self {
        Self { slots, codec }
    }

    fn with_codec<T>(self, f: impl FnOnce(&dyn ResultJson<R>) -> Option<T>) -> Option<T> {
        let (mut f, mut output) = (Some(f), None);
        (self.codec)(Probe::NEW, &mut |codec| output = f.take().and_then(|f| f(codec)));
        output
    }

    fn read(self, meta: &Meta, asked: Asked, args: &mut A, result: Option<&R>) -> Values {
        let mut values = Values::of_arguments(meta, asked.arguments, &mut |visit| (self.slots)(args, visit));
        if let Some(result) = result {
            (self.codec)(Probe::NEW, &mut |codec| {
                values.0.extend(asked.result.then(|| codec.value(result)).flatten().map(|value| ("result", value)));
                values.0.extend(asked.error.then(|| codec.error(result)).flatten().map(|text| ("error", text.into())));
            });
        }
        values
    }

    pub(crate) fn observe<'a>(
        self,
        plan: &'a Plan,
        entry: &'a Entry,
        call: &mut Call,
        args: &mut A,
        result: Option<&R>,
    ) -> Observation<'a> {
        let mut observation = Observation::new(call.site, entry);
        if !plan.tracers.is_empty() {
            let values = self.read(call.site.meta, Asked::ALL, args, result);
            observation.trace = Some(Before::new(&plan.tracers, call, values));
        }
        observation
    }

    pub(crate) fn finish(
        self,
        observation: Observation<'_>,
        effect: Effect,
        call: &mut Call,
        args: &mut A,
        result: Option<&R>,
    ) {
        if let Some(before) = observation.trace {
            let effect = if observation.panicked.into_inner() { Effect::Panicked } else { effect };
            before.finish(observation.entry, call, effect, &mut || self.read(call.site.meta, Asked::ALL, args, result));
        }
    }

    /// Serialises the owned arguments that end extensions ask for, so they need not be `Clone`.
    pub(crate) fn keep_for_end(self, plan: &Plan, args: &mut A, call: &mut Call) {
        keep_for_end(plan, call, &mut |visit| (self.slots)(args, visit));
    }

    pub(crate) fn run_start(self, entry: &Entry, args: &mut A, call: &mut Call) -> Verdict<R> {
        let answered = match self.read_for(entry, args, call, None) {
            Ok(read) => answer(entry, call, read),
            Err(fault) => (Values::default(), Err(fault)),
        };
        self.conclude_start(entry, answered, args, call)
    }

    pub(crate) fn run_end(self, entry: &Entry, args: &mut A, call: &mut Call, result: &mut R) {
        let read = self.read_for(entry, args, call, Some(result)).unwrap_or_default();
        let answered = answer(entry, call, read);
        self.conclude_end(entry, answered, args, call, result);
    }

    /// Begins an extension whose answer is to be awaited, and then concluded. `None` for any other.
    pub(crate) fn ask(
        self,
        entry: &Entry,
        args: &mut A,
        call: &mut Call,
        result: Option<&R>,
    ) -> Option<impl Future<Output = (Values, Answer)> + use<A, R>> {
        if !matches!(&entry.action, Action::Json(handler) if handler.is_async) {
            return None;
        }
        let (answer, read): (LaterAnswer, _) = match self.read_for(entry, args, call, result) {
            Ok(read) => (handler(entry).responder.answer_later(call, &read), read),
            Err(fault) => (Box::pin(std::future::ready(Err(fault))), Values::default()),
        };
        Some(with_read(read, answer))
    }

    pub(crate) fn conclude_start(
        self,
        entry: &Entry,
        (read, answer): (Values, Answer),
        args: &mut A,
        call: &mut Call,
    ) -> Verdict<R> {
        let responder = &handler(entry).responder;
        let (error, fails) =
            match answer.and_then(|changes| self.apply(entry, changes, &read, args, call).map_err(Fault::Broken)) {
                Ok(result) => return result.map_or(Verdict::Continue, Verdict::Return),
                Err(Fault::Refused(error)) => (error, true),
                Err(Fault::Broken(cause)) => {
                    (ExtensionError::new(format!("{} {cause}", responder.describe(entry))), !entry.info.optional)
                }
            };
        let failure = fails.then(|| self.with_codec(|codec| codec.fail(error.clone()))).flatten();
        if failure.is_none() {
            responder.report(call, entry, &error);
        }
        failure.map_or(Verdict::Continue, Verdict::Fail)
    }

    pub(crate) fn conclude_end(
        self,
        entry: &Entry,
        answered: (Values, Answer),
        args: &mut A,
        call: &mut Call,
        result: &mut R,
    ) {
        call.effect = Effect::Continued;
        match self.conclude_start(entry, answered, args, call) {
            Verdict::Continue => {}
            Verdict::Return(new) => *result = new,
            Verdict::Fail(new) => (*result, call.effect) = (new, Effect::Failed),
        }
    }

    fn read_for(self, entry: &Entry, args: &mut A, call: &Call, result: Option<&R>) -> Result<Values, Fault> {
        let (meta, asked) = (call.site.meta, handler(entry).asked);
        if entry.info.guard {
            return read_for_guard(entry, meta, &mut |visit| (self.slots)(args, visit));
        }
        let mut read = self.read(meta, asked, args, result);
        if let Some(Kept(kept)) = call.get() {
            read.0.extend(kept.0.iter().filter(|(name, _)| is_asked(meta, asked, name)).cloned());
        }
        Ok(read)
    }

    /// Writes the changes, all or none, and returns the result that they give.
    fn apply(
        self,
        entry: &Entry,
        changes: Changes,
        read: &Values,
        args: &mut A,
        call: &mut Call,
    ) -> Result<Option<R>, String> {
        let new = changes.result.filter(|new| read.get("result") != Some(new)).map(|new| {
            let result =
                self.with_codec(|codec| codec.succeed(new)).ok_or("set the result, which cannot be written")?;
            result.map_err(|error| format!("set a result of the wrong type: {error}"))
        });
        let new = new.transpose()?;
        write_arguments(entry, changes.arguments, read, call, &mut |visit| (self.slots)(args, visit))?;
        Ok(new)
    }
}

fn answer(entry: &Entry, call: &mut Call, read: Values) -> (Values, Answer) {
    let answer = handler(entry).responder.answer(call, &read);
    (read, answer)
}

/// A guard refuses what it cannot read, since it would otherwise judge without seeing it.
fn read_for_guard(entry: &Entry, meta: &Meta, slots: Slots<'_>) -> Result<Values, Fault> {
    let Handler { asked, responder, .. } = handler(entry);
    let (mut values, mut unreadable) = (Values::default(), None);
    slots(&mut |index, slot| match (asked.arguments & (1 << index) != 0).then(|| slot.read(true)).flatten() {
        Some(Ok(value)) => values.0.push((meta.params[index].name, value)),
        Some(Err(error)) => unreadable = Some((meta.params[index].name, error.to_string())),
        None => {}
    });
    let mut named =
        meta.params.iter().filter(|param| asked.arguments != u64::MAX && is_asked(meta, *asked, param.name));
    let absent = named.find(|param| values.get(param.name).is_none());
    match unreadable.or_else(|| Some((absent?.name, "it is hidden, or its type has no JSON form".to_owned()))) {
        Some((name, cause)) => Err(Fault::Refused(ExtensionError::new(format!(
            "{} cannot judge `{name}`: {cause}",
            responder.describe(entry)
        )))),
        None => Ok(values),
    }
}

async fn with_read(read: Values, answer: LaterAnswer) -> (Values, Answer) {
    (read, answer.await)
}

fn handler(entry: &Entry) -> &Handler {
    let Action::Json(handler) = &entry.action else { unreachable!("a typed entry has its point's hook type") };
    handler
}

fn is_asked(meta: &Meta, asked: Asked, name: &str) -> bool {
    meta.params.iter().position(|param| param.name == name).is_some_and(|index| asked.arguments & (1 << index) != 0)
}

fn keep_for_end(plan: &Plan, call: &mut Call, slots: Slots<'_>) {
    let meta = call.site.meta;
    let asked = plan.end.iter().fold(0, |all, entry| {
        if let Action::Json(handler) = &entry.action { all | handler.asked.arguments } else { all }
    });
    if asked == 0 {
        return;
    }
    let owned: u64 = meta
        .params
        .iter()
        .enumerate()
        .filter(|(_, param)| matches!(param.lending, Lending::Owned { .. }))
        .map(|(index, _)| 1 << index)
        .sum();
    if asked & owned != 0 {
        call.insert(Kept(Values::of_arguments(meta, asked & owned, slots)));
    }
}

fn write_arguments(
    entry: &Entry,
    mut arguments: Vec<(String, Value)>,
    read: &Values,
    call: &mut Call,
    slots: Slots<'_>,
) -> Result<(), String> {
    arguments.retain(|(name, value)| read.get(name) != Some(value));
    if let Some((name, _)) = arguments.first().filter(|_| entry.info.guard) {
        return Err(format!("set `{name}`, but a guard only reads"));
    }
    call.unjudged |= entry.info.phase == crate::Phase::End && !arguments.is_empty();

    let mut write = |name: &str, value: Value, commit| {
        let (mut value, mut outcome) = (Some(value), None);
        slots(&mut |index, slot| {
            let param = &call.site.meta.params[index];
            let is_fixed = matches!(param.lending, Lending::Text { replaceable: false });
            if let Some(value) = value.take_if(|_| param.name == name && !is_fixed) {
                outcome = slot.write(value, commit);
            }
        });
        let outcome = outcome.ok_or_else(|| format!("set `{name}`, which cannot be written here"))?;
        outcome.map_err(|error| format!("set `{name}` to a value of the wrong type: {error}"))
    };
    // Once all but the first are known to fit, writing the first is its own check.
    arguments.iter().skip(1).try_for_each(|(name, value)| write(name, value.clone(), false))?;
    arguments.into_iter().try_for_each(|(name, value)| write(&name, value, true))
}
