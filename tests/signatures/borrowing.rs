//! Lifetimes, unsized types and pointers.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::{CStr, OsStr};
use std::fmt::{self, Debug};
use std::path::Path;

use hookpoint::extensible;

#[extensible]
pub fn texts(words: &[&str], first: Option<&str>, pairs: Vec<(&str, &[u8])>, own: Cow<'_, str>) -> usize {
    words.len() + first.map_or(0, str::len) + pairs.len() + own.len()
}

#[extensible]
pub fn longest<'a, 'b: 'a>(first: &'a str, second: &'b str, seen: &mut Vec<&'a str>) -> Result<&'a str, &'b str> {
    seen.push(first);
    if first.len() > second.len() { Ok(first) } else { Err(second) }
}

#[extensible]
pub fn forever(name: &'static str, table: &mut HashMap<&'static str, &'static [u8]>) -> Option<&'static [u8]> {
    table.remove(name)
}

#[extensible]
pub fn unsized_ones(path: &Path, os: &OsStr, c: &CStr, text: &mut str, bytes: &mut [u8], any: &dyn Debug) -> String {
    format!("{path:?} {os:?} {c:?} {text} {bytes:?} {any:?}")
}

#[extensible]
pub fn not_clone(locks: &[std::sync::Mutex<u8>], cells: &[std::cell::Cell<u8>]) -> usize {
    locks.len() + cells.len()
}

#[extensible]
pub fn formatted(arguments: fmt::Arguments<'_>, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
    formatter.write_fmt(arguments)
}

#[extensible]
pub fn higher_ranked(pointer: for<'a> fn(&'a str) -> &'a str, closure: &mut dyn FnMut(&str) -> usize) -> usize {
    closure(pointer("a"))
}

#[extensible]
pub fn returns_closure(prefix: &str) -> impl Fn(&str) -> usize + '_ {
    move |text| prefix.len() + text.len()
}

#[extensible]
pub fn pointers(from: *const u8, to: *mut [u8]) -> *const u8 {
    from.wrapping_add(to.len())
}

#[extensible]
pub fn arrays<const N: usize>(generic: [u8; N], large: [u8; 64], (left, _): (u8, u8), wide: u128) -> [u8; N] {
    generic.map(|byte| byte ^ large[0] ^ left ^ wide as u8)
}

#[extensible]
pub fn impossible() -> Result<std::convert::Infallible, std::fmt::Error> {
    Err(std::fmt::Error)
}
