//! Whether an extension fits its point, decided in constants so that we choose the wording.
//!
//! Each check returns a message, and the macro's output panics with it at the author's own token.
//! `meta` is `None` when the path names no point, which only [`check_target`] reports.

use super::message::{Message, same};
use super::meta::{Lending, Meta};
use crate::Phase;

type Found = Option<&'static Meta>;

/// How an extension names its point.
pub enum Target {
    Path(&'static str),
    /// `advice` is empty unless a part of the key looks misspelt.
    Folder {
        key: &'static str,
        advice: &'static str,
    },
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
        (None, Target::Folder { key, advice }) => refuse(&[
            "this file's folder names `",
            key,
            "`, which is not an extension point. ",
            if advice.is_empty() {
                "There must be one folder for each part of the key of an `#[extensible]` function that is visible from here"
            } else {
                advice
            },
        ]),
        (Some(meta), Target::Folder { key, .. }) if !same(meta.key, key) => refuse(&[
            "this file's folder names `",
            key,
            "`, but that point's key is `",
            meta.key,
            "`. Move the file to the folders that spell the key",
        ]),
        _ => None,
    }
}

pub const fn check_async(meta: Found, phase: Phase) -> Option<Message> {
    let Some(meta @ Meta { key, is_async, result, .. }) = meta else { return None };
    match phase {
        _ if meta.can_await(phase) => None,
        _ if !*is_async => {
            refuse(&["this extension is async, but `", key, "` is not, so nothing could await it. Remove `async`"])
        }
        Phase::End => {
            let why = if result.visible { "is not `Send`" } else { "is hidden, so it may not be `Send`" };
            refuse(&[
                "an async end extension holds the result while it waits, but the result of `",
                key,
                "` ",
                why,
                ". Remove `async`",
            ])
        }
        Phase::Start => refuse(&[
            "an async start extension holds an earlier one's `Return` while it waits, but the result of `",
            key,
            "` is not `Send`. Remove `async`",
        ]),
    }
}

pub const fn check_parameter(meta: Found, phase: Phase, name: &str, access: Access) -> Option<Message> {
    let Some(meta) = meta else { return None };
    let at_end = matches!(phase, Phase::End);
    let writes = matches!(access, Access::Write);
    let hidden = "is hidden from extensions, by `hide` or because its type is generic";

    let fault = if same(name, "result") {
        match (at_end, meta.result.visible) {
            (false, _) => "does not exist yet at start. Extend the end, or return `Start::Return` to give one",
            (true, false) => hidden,
            (true, true) => return None,
        }
    } else {
        let Some(index) = position(meta, name) else { return Some(unknown(meta, at_end, name)) };
        match (meta.params[index].lending, at_end) {
            (Lending::Hidden, _) => hidden,
            (Lending::Owned { clone: false }, true) => {
                "is moved into the body and is not `Clone`, so it is gone at end. Read it at start and pass on what you need with `call.insert`"
            }
            (Lending::Owned { .. }, true) if writes => {
                "is moved into the body, so at end there is only a clone to read. Ask for it without `mut`"
            }
            (Lending::Exclusive { at_end: false }, true) => {
                "may still be borrowed after the body, as by the result, so it cannot be lent at end"
            }
            (Lending::Shared, _) if writes => "is a shared reference, so it can only be read. Ask for it without `mut`",
            (Lending::Text { .. }, true) if writes => "can be replaced only at start. At end ask for `&str`",
            (Lending::Text { replaceable: false }, false) if writes => {
                "may be borrowed by the result, so it cannot be replaced. Ask for `&str`"
            }
            _ => return None,
        }
    };
    refuse(&["`", name, "` of `", meta.key, "` ", fault])
}

const fn unknown(meta: &Meta, at_end: bool, name: &str) -> Message {
    let mut message =
        Message::of(&["`", meta.key, "` has no argument `", name, "`. Parameters are picked by name, from: "]);
    let mut params = meta.params;
    while let [param, rest @ ..] = params {
        if param.is_visible() {
            message = message.and(&["`", param.name, "`, "]);
        }
        params = rest;
    }
    message.and(&[if at_end && meta.result.visible { "`result`, `call`" } else { "`call`" }])
}

const fn position(meta: &Meta, name: &str) -> Option<usize> {
    let mut index = 0;
    while index < meta.params.len() {
        if same(meta.params[index].name, name) {
            return Some(index);
        }
        index += 1;
    }
    None
}

/// An argument's place in the frame. A wrong name gives 0, as [`check_parameter`] reports it.
pub const fn index_of(meta: Found, name: &str) -> usize {
    let Some(meta) = meta else { return 0 };
    match position(meta, name) {
        Some(index) => index,
        None => 0,
    }
}

/// The bit that asks for a clone of this argument, if it is owned.
pub const fn keeps(meta: Found, name: &str) -> u64 {
    let index = index_of(meta, name);
    match meta {
        Some(meta) if index < meta.params.len() && matches!(meta.params[index].lending, Lending::Owned { .. }) => {
            1 << index
        }
        _ => 0,
    }
}

pub const fn can_retry(meta: Found) -> bool {
    let Some(meta) = meta else { return true };
    let mut params = meta.params;
    while let [param, rest @ ..] = params {
        if matches!(param.lending, Lending::Owned { clone: false }) {
            return false;
        }
        params = rest;
    }
    meta.loops
}
