//! Running an extension that sees JSON: reading for it, and applying its answer.

use std::task::{Context, Poll};

use super::Value;
use super::handler::{Answer, Changes, Fault, Handler, LaterAnswer};
use super::lens::{RESULT, Request};
use super::trace::Before;
use super::values::{Asked, Values};
use crate::chain::{Action, Entry, Plan};
use crate::dispatch::Frame;
use crate::expansion::Lending;
use crate::flow::Effect;
use crate::{Call, ExtensionError, Phase};

/// Owned arguments, serialised before the body took them.
struct Kept(Values);

/// The part of one extension's run that goes through JSON.
#[derive(Default)]
pub(crate) struct Json {
    trace: Option<Before>,
    pub(crate) question: Option<Question>,
}

impl Json {
    pub(crate) fn begin(plan: &Plan, entry: &Entry, call: &mut Call, frame: &mut dyn Frame) -> Self {
        let trace = plan.is_traced().then(|| Before::new(entry, call, frame));
        let is_awaited = matches!(&entry.action, Action::Json(handler) if handler.is_async);
        Self { trace, question: is_awaited.then(|| Question::ask(entry, call, frame)) }
    }

    pub(crate) fn poll(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        self.question.as_mut().map_or(Poll::Ready(()), |question| question.poll(cx))
    }

    pub(crate) fn finish(&mut self, plan: &Plan, entry: &Entry, call: &mut Call, frame: &mut dyn Frame) {
        if let Some(question) = self.question.take() {
            question.conclude(entry, call, frame);
        }
        if let Some(before) = self.trace.take() {
            before.finish(&plan.tracers, entry, call, frame);
        }
    }
}

/// What an extension was given, and its answer once that has come.
pub(crate) struct Question {
    read: Values,
    answer: Result<Answer, LaterAnswer>,
}

impl Question {
    pub(crate) fn answered(entry: &Entry, call: &mut Call, frame: &mut dyn Frame) -> Self {
        match read_for(entry, call, frame) {
            Ok(read) => Self { answer: Ok(handler(entry).responder.answer(call, &read)), read },
            Err(fault) => Self { answer: Ok(Err(fault)), read: Values::default() },
        }
    }

    fn ask(entry: &Entry, call: &mut Call, frame: &mut dyn Frame) -> Self {
        match read_for(entry, call, frame) {
            Ok(read) => Self { answer: Err(handler(entry).responder.answer_later(call, &read)), read },
            Err(fault) => Self { answer: Ok(Err(fault)), read: Values::default() },
        }
    }

    fn poll(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let Err(later) = &mut self.answer else { return Poll::Ready(()) };
        later.as_mut().poll(cx).map(|answer| self.answer = Ok(answer))
    }

    fn conclude(self, entry: &Entry, call: &mut Call, frame: &mut dyn Frame) {
        let Ok(answer) = self.answer else { unreachable!("the call has waited for it") };
        conclude(entry, &self.read, answer, call, frame);
    }
}

/// Serialises the owned arguments that end extensions ask for, so they need not be `Clone`.
pub(crate) fn keep_for_end(plan: &Plan, call: &mut Call, frame: &mut dyn Frame) {
    if call.attempt() > 0 {
        return;
    }
    let owned = call.site.meta.places(|lending| matches!(lending, Lending::Owned { .. }));
    let kept = Values::read(Asked::arguments(plan.json_asks_at_end & owned), Phase::Start, call, frame);
    call.insert(Kept(kept));
}

fn handler(entry: &Entry) -> &Handler {
    let Action::Json(handler) = &entry.action else { unreachable!("the other steps are typed") };
    handler
}

fn read_for(entry: &Entry, call: &mut Call, frame: &mut dyn Frame) -> Result<Values, Fault> {
    let (meta, asked) = (call.site.meta, handler(entry).asked);
    match entry.info.phase {
        _ if entry.info.guard => read_for_guard(entry, call, frame),
        Phase::Start => Ok(Values::read(asked.without_result(), Phase::Start, call, frame)),
        Phase::End | Phase::Around => {
            let mut read = Values::read(asked, Phase::End, call, frame);
            if let Some(Kept(kept)) = call.get() {
                read.0.extend(asked.places(meta).filter_map(|(_, name)| Some((name, kept.get(name)?.clone()))));
            }
            Ok(read)
        }
    }
}

/// A guard refuses what it cannot read, since it would otherwise judge without seeing it.
fn read_for_guard(entry: &Entry, call: &mut Call, frame: &mut dyn Frame) -> Result<Values, Fault> {
    let Handler { asked, responder, .. } = handler(entry);
    let mut values = Values::default();
    for (index, name) in asked.places(call.site.meta) {
        let cause = match (Request::Read { is_exact: true }).send(index, call, frame) {
            Some(Ok(value)) => {
                values.0.push((name, value));
                continue;
            }
            None if asked.arguments == Asked::ALL.arguments => continue,
            None => "it is hidden, or its type has no JSON form".to_owned(),
            Some(Err(error)) => error.to_string(),
        };
        let message = format!("{} cannot judge `{name}`: {cause}", responder.describe(entry));
        return Err(Fault::Refused(ExtensionError::new(message)));
    }
    Ok(values)
}

fn conclude(entry: &Entry, read: &Values, answer: Answer, call: &mut Call, frame: &mut dyn Frame) {
    let responder = &handler(entry).responder;
    let (error, fails) =
        match answer.and_then(|changes| apply(entry, changes, read, call, frame).map_err(Fault::Broken)) {
            Ok(()) => return,
            Err(Fault::Refused(error)) => (error, true),
            Err(Fault::Broken(cause)) => {
                (ExtensionError::new(format!("{} {cause}", responder.describe(entry))), !entry.info.optional)
            }
        };
    if fails && Request::Fail(error.clone()).send(RESULT, call, frame).is_some() {
        call.cursor.note(entry.info.phase, Effect::Failed);
    } else {
        responder.report(call, entry, &error);
    }
}

/// Writes the changes, all or none. The error follows the extension's name.
fn apply(entry: &Entry, changes: Changes, read: &Values, call: &mut Call, frame: &mut dyn Frame) -> Result<(), String> {
    let Changes { mut arguments, result } = changes;
    let phase = entry.info.phase;
    arguments.retain(|(name, value)| read.get(name) != Some(value));
    if let Some((name, _)) = arguments.first().filter(|_| entry.info.guard) {
        return Err(format!("set `{name}`, but a guard only reads"));
    }
    call.cursor.unjudged |= phase == Phase::End && !arguments.is_empty();

    let result = result.filter(|new| read.get("result") != Some(new));
    let sets_result = result.is_some();
    let arguments = arguments.into_iter().map(|(name, value)| (Some(name), value));
    let writes: Vec<_> = result.map(|value| (None, value)).into_iter().chain(arguments).collect();
    let mut write = |name: Option<&str>, value, commit| write(name, value, commit, phase, call, frame);
    // Once all but the first are known to fit, writing the first is its own check.
    writes.iter().skip(1).try_for_each(|(name, value)| write(name.as_deref(), value.clone(), false))?;
    writes.into_iter().try_for_each(|(name, value)| write(name.as_deref(), value, true))?;
    if sets_result {
        call.cursor.note(phase, Effect::Returned);
    }
    Ok(())
}

/// Writes the argument `name`, or else the result.
fn write(
    name: Option<&str>,
    value: Value,
    commit: bool,
    phase: Phase,
    call: &mut Call,
    frame: &mut dyn Frame,
) -> Result<(), String> {
    let request = Request::Write { value, commit };
    let Some(name) = name else {
        let written = request.send(RESULT, call, frame).ok_or("set the result, which cannot be written")?;
        return written.map(drop).map_err(|error| format!("set a result of the wrong type: {error}"));
    };
    let is_writable = |lending| match lending {
        Lending::Owned { .. } | Lending::Text { replaceable: true } => phase == Phase::Start,
        Lending::Exclusive { at_end } => at_end || phase == Phase::Start,
        _ => false,
    };
    let place = call.site.meta.params.iter().position(|param| param.name == name && is_writable(param.lending));
    let written = place.and_then(|place| request.send(place, call, frame));
    let written = written.ok_or_else(|| format!("set `{name}`, which cannot be written here"))?;
    written.map(drop).map_err(|error| format!("set `{name}` to a value of the wrong type: {error}"))
}
