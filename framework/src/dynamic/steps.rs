//! Running an extension that sees JSON: asking it, and applying its answer.

use std::task::{Context, Poll};

use super::Value;
use super::handler::{Answer, Changes, Handler, LaterAnswer, Rejection};
use super::lens::{RESULT, Request};
use super::reader::Reader;
use super::trace::Before;
use super::values::Values;
use super::write_back::is_same_json;
use crate::chain::{Action, Entry, Plan};
use crate::dispatch::Frame;
use crate::flow::Effect;
use crate::{Call, ExtensionError, Phase};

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

/// One call of a JSON extension: the values that it has read, and its answer or the future of that answer.
pub(crate) struct Question {
    read: Values,
    answer: Result<Answer, LaterAnswer>,
}

impl Question {
    pub(crate) fn answered(entry: &Entry, call: &mut Call, frame: &mut dyn Frame) -> Self {
        let mut reader = Reader { entry, frame, call, read: Values::default() };
        Self { answer: Ok(Handler::of(entry).responder.answer(&mut reader)), read: reader.read }
    }

    fn ask(entry: &Entry, call: &mut Call, frame: &mut dyn Frame) -> Self {
        let mut reader = Reader { entry, frame, call, read: Values::default() };
        Self { answer: Err(Handler::of(entry).responder.answer_later(&mut reader)), read: reader.read }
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

fn conclude(entry: &Entry, read: &Values, answer: Answer, call: &mut Call, frame: &mut dyn Frame) {
    let responder = &Handler::of(entry).responder;
    let applied = answer.and_then(|changes| apply(entry, changes, read, call, frame).map_err(Rejection::Broken));
    let Err(rejection) = applied else { return };
    let (error, fails) = match &rejection {
        Rejection::Refused(error) => (error.clone(), true),
        Rejection::Broken(cause) => {
            (ExtensionError::new(format!("{} {cause}", responder.describe(entry))), !entry.info.optional)
        }
    };
    if !fails || Request::Fail(error.clone()).send(RESULT, call, frame).is_none() {
        return responder.report(call, entry, &error);
    }
    call.cursor.note(entry.info.phase, Effect::Failed);
    if let Rejection::Broken(cause) = &rejection {
        responder.count_broken(cause);
    }
}

/// Writes either all of the changes or none. The error is worded to follow the extension's name.
fn apply(entry: &Entry, changes: Changes, read: &Values, call: &mut Call, frame: &mut dyn Frame) -> Result<(), String> {
    let Changes { mut arguments, result } = changes;
    let phase = entry.info.phase;
    let is_change = |name: &str, new: &Value| !read.get(name).is_some_and(|old| is_same_json(old, new));
    arguments.retain(|(name, value)| is_change(name, value));
    if let Some((name, _)) = arguments.first().filter(|_| entry.info.guard) {
        return Err(format!("set `{name}`, but a guard only reads"));
    }
    call.cursor.unjudged |= phase == Phase::End && !arguments.is_empty();

    let result = result.filter(|new| is_change("result", new));
    let sets_result = result.is_some();
    let mut write = |name: Option<&str>, value, commit| write(name, value, commit, read, phase, call, frame);
    // Check every change but the first. The first needs no separate check, since nothing has been written if it fails.
    let mut rest = arguments.iter().skip(usize::from(!sets_result));
    rest.try_for_each(|(name, value)| write(Some(name), value.clone(), false))?;
    result.into_iter().try_for_each(|value| write(None, value, true))?;
    arguments.into_iter().try_for_each(|(name, value)| write(Some(&name), value, true))?;
    if sets_result {
        call.cursor.note(phase, Effect::Returned);
    }
    Ok(())
}

/// Writes the argument `name`, or the result if `name` is `None`.
fn write(
    name: Option<&str>,
    value: Value,
    commit: bool,
    read: &Values,
    phase: Phase,
    call: &mut Call,
    frame: &mut dyn Frame,
) -> Result<(), String> {
    let request = |name| Request::Write { name, value, is_edit: read.get(name).is_some(), commit };
    let Some(name) = name else {
        let cause = "set the result, which cannot be written, as it is generic, hidden or has no JSON form";
        return request("result").send(RESULT, call, frame).ok_or(cause)?.map(drop);
    };
    let mut params = call.site.meta.params.iter().enumerate();
    let found = params.find(|(_, param)| param.name == name && param.passing.is_writable(phase));
    let written = found.and_then(|(place, param)| request(param.name).send(place, call, frame));
    written.ok_or_else(|| format!("set `{name}`, which cannot be written here"))?.map(drop)
}
