//! Compile-time checks that an extension fits its point. They run in constants, so that we can word the errors.
//!
//! A check that fails returns a message, and the macro's output panics with it at the span of the author's own token.
//! `meta` is `None` when the path names no point, which only [`check_target`] reports.

use super::message::{Message, same};
use crate::arguments::PLACES;
use crate::data::{Meta, Passing, Phase};

type Found = Option<&'static Meta>;

/// How an extension names its point.
pub enum Target {
    Path(&'static str),
    Folder(&'static str),
}

/// How an extension declares a parameter.
#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Write,
}

const fn refuse(pieces: &[&str]) -> Option<Message> {
    Some(Message::of(pieces))
}

pub const fn check_target(meta: Found, target: Target) -> Option<Message> {
    match (meta, target) {
        (None, Target::Path(path)) => refuse(&[
            "`",
            path,
            "` is not an extension point. It must be an `#[extensible]` function that is visible from here. \
             A plain `use` does not import a free function's point: write its module too, or import it with `hookpoint::reexport!`",
        ]),
        (None, Target::Folder(key)) => refuse(&[
            "this file's folder names `",
            key,
            "`, which is not an extension point. \
             There must be one folder for each part of the key of an `#[extensible]` function that is visible from here",
        ]),
        (Some(meta), Target::Folder(key)) if !same(meta.key, key) && !contains(meta.history.keys, key) => refuse(&[
            "this file's folder names `",
            key,
            "`, but that point's key is `",
            meta.key,
            "`. Move the file to the folders that spell the key. If a module in the key is private, \
             the host must pin the key to the public path, with `#[extensible(module = \"…\")]`",
        ]),
        _ => None,
    }
}

pub const fn check_async(meta: Found, phase: Phase) -> Option<Message> {
    let Some(meta @ Meta { key, is_async, result, .. }) = meta else { return None };
    let (why, fault) = match phase {
        Phase::Around if !*is_async => ("this wrapper is async, but `", "` is not. Remove `async`, and take a `Next`"),
        Phase::Around if !cfg!(feature = "async-around") => {
            ("to wrap the async point `", "`, turn on hookpoint's feature `async-around`")
        }
        _ if meta.can_await(phase) => return None,
        _ if !*is_async => ("this extension is async, but `", "` is not, so nothing could await it. Remove `async`"),
        Phase::Around => (
            "a wrapper's future holds the result, but that of `",
            "` is not known to be `Send`. Extend its `start` and `end` instead, or have the host return a `Send` type",
        ),
        Phase::End => (
            "an async end extension holds the result while it waits, but the result of `",
            if result.visible {
                "` is not `Send`. Remove `async`"
            } else {
                "` is generic or hidden, so it is not known to be `Send`. Remove `async`"
            },
        ),
        Phase::Start => (
            "an async start extension holds an earlier one's `Return` while it waits, but the result of `",
            "` is not `Send`. Remove `async`",
        ),
    };
    refuse(&[why, key, fault])
}

pub const fn check_sync_wrapper(meta: Found) -> Option<Message> {
    let Some(Meta { key, is_async: true, .. }) = meta else { return None };
    refuse(&["`", key, "` is async, so its wrapper must be too. Add `async`, and take an `AsyncNext`"])
}

/// Checks the parameter `name`. `asked` has the names of all arguments that the extension asks for.
pub const fn check_parameter(meta: Found, phase: Phase, name: &str, access: Access, asked: &[&str]) -> Option<Message> {
    let Some(meta) = meta else { return None };
    let (at_start, at_end) = (matches!(phase, Phase::Start), matches!(phase, Phase::End));
    let writes = matches!(access, Access::Write);

    let fault = if same(name, "result") || same(name, "error") {
        match at_end {
            false => "does not exist yet at start. Extend the end, or return `Start::Return` to give one",
            true if meta.result.visible || same(name, "error") => return None,
            true => {
                "is hidden from extensions, by `hide` or because its type is generic, and `view` shows only arguments. To see a failure, ask for `error: Option<&_>`"
            }
        }
    } else {
        let Some(index) = position(meta, name) else { return Some(unknown(meta, phase, name)) };
        let param = &meta.params[index];
        if !same(param.name, name) && is_asked_otherwise(meta, index, name, asked) {
            return refuse(&[
                "`",
                name,
                "` is a former name of `",
                param.name,
                "`, which this extension also asks for. Remove it",
            ]);
        }
        match (param.passing, at_start) {
            (Passing::Hidden, _) => {
                "is hidden from extensions, by `hide` or because its type is generic. The host can show it, or a part of it, with `view(name: &Type = expression)`"
            }
            (Passing::Convertible, _) => {
                "is hidden, since only the body may convert this `impl Into`. The host can convert it in a plain function that calls the point, or show it with `view(name: &Type = expression)`"
            }
            (Passing::View { lasts: false, .. }, false) => {
                "is a view that cannot be copied, so it exists only at start. Read it there and pass on what you need with `call.insert`"
            }
            (Passing::View { replaceable: false, .. }, _) if writes => {
                "is a view, so it can only be read. Ask for it without `mut`"
            }
            (Passing::Owned { clone: false }, false) => {
                "is moved into the body and is not `Clone`, so it is gone once the body runs. Read it at start and pass on what you need with `call.insert`"
            }
            (Passing::Owned { .. }, false) if writes => {
                "is moved into the body, so at end there is only a clone to read. Ask for it without `mut`"
            }
            (Passing::Exclusive { .. }, false) if !at_end => {
                "is borrowed mutably by the body, so a wrapper cannot read it. Read it at start and pass on what you need with `call.insert`"
            }
            (Passing::Exclusive { at_end: false }, false) => {
                "may still be borrowed after the body, as by the result, so it cannot be borrowed at end"
            }
            (Passing::Shared, _) if writes => "is a shared reference, so it can only be read. Ask for it without `mut`",
            (Passing::Text { .. } | Passing::View { .. }, false) if writes => {
                "can be replaced only at start. At end ask for it without `mut` and `Cow`"
            }
            (Passing::Text { replaceable: false }, _) if writes => {
                "may be borrowed by the result, so it cannot be replaced. Ask for it without `mut` and `Cow`"
            }
            (_, true) if writes && meta.viewed >> index & 1 == 1 && asks_for_a_view(meta, asked) => {
                "is read by a view, so it cannot be changed while a view is in use. Change it in an extension that takes no view"
            }
            _ => return None,
        }
    };
    refuse(&["`", name, "` of `", meta.key, "` ", fault])
}

const fn asks_for_a_view(meta: &Meta, asked: &[&str]) -> bool {
    let [name, rest @ ..] = asked else { return false };
    matches!(position(meta, name), Some(index) if matches!(meta.params[index].passing, Passing::View { replaceable: false, .. }))
        || asks_for_a_view(meta, rest)
}

/// Whether one of `asked` is another name than `name` for the argument at `index`.
const fn is_asked_otherwise(meta: &Meta, index: usize, name: &str, asked: &[&str]) -> bool {
    let [other, rest @ ..] = asked else { return false };
    (!same(other, name) && matches!(position(meta, other), Some(its) if its == index))
        || is_asked_otherwise(meta, index, name, rest)
}

const fn contains(names: &[&str], wanted: &str) -> bool {
    matches!(names, [first, rest @ ..] if same(first, wanted) || contains(rest, wanted))
}

/// Whether the option `was` gives the key that the point still has.
pub const fn was_itself(meta: &Meta) -> bool {
    contains(meta.history.keys, meta.key)
}

const fn unknown(meta: &Meta, phase: Phase, name: &str) -> Message {
    if same(name, "next") {
        return Message::of(&[
            "`",
            meta.key,
            "` has no argument `next`. Only a wrapper gets that: attach it with `around`",
        ]);
    }
    let mut message =
        Message::of(&["`", meta.key, "` has no argument `", name, "`. Parameters are picked by name, from: "]);
    let mut params = meta.params;
    while let [param, rest @ ..] = params {
        if param.is_shown_at(phase) {
            message = message.and(&["`", param.name, "`, "]);
        }
        params = rest;
    }
    message.and(&[if matches!(phase, Phase::End) && meta.result.visible { "`result`, `call`" } else { "`call`" }])
}

/// The index in the frame of the argument that has or has had this name.
const fn position(meta: &Meta, name: &str) -> Option<usize> {
    let mut index = 0;
    while index < meta.params.len() {
        if same(meta.params[index].name, name) {
            return Some(index);
        }
        index += 1;
    }
    let mut former_names = meta.history.names;
    while let [(index, former), rest @ ..] = former_names {
        if same(former, name) {
            return Some(*index);
        }
        former_names = rest;
    }
    None
}

/// The [`Index`](crate::arguments::Index) of a name. An unknown name gives 0, since [`check_parameter`] reports it.
pub const fn index_of(meta: Found, name: &str) -> usize {
    let Some(meta) = meta else { return 0 };
    match position(meta, name) {
        Some(index) if same(meta.params[index].name, name) => index,
        Some(index) => index + PLACES,
        None => 0,
    }
}

/// Whether the view at `index` can be copied.
pub const fn lasts(meta: Found, index: usize) -> bool {
    matches!(meta, Some(meta) if matches!(meta.params[index].passing, Passing::View { lasts: true, .. }))
}

pub const fn can_retry(meta: Found) -> bool {
    let Some(meta) = meta else { return true };
    let mut params = meta.params;
    while let [param, rest @ ..] = params {
        if matches!(param.passing, Passing::Owned { clone: false }) {
            return false;
        }
        params = rest;
    }
    meta.loops
}

pub const fn needs_local_token(meta: Found) -> bool {
    matches!(meta, Some(meta) if meta.result.needs_local_token)
}
