//! What the terminal can do, if there is one.

use std::env;
use std::io::{self, IsTerminal};
use std::sync::LazyLock;

/// Whether there is a user to ask.
pub fn is_attended() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Whether the terminal takes no escape codes at all.
pub fn is_dumb() -> bool {
    static IS_DUMB: LazyLock<bool> = LazyLock::new(|| env::var_os("TERM").is_some_and(|term| term == "dumb"));
    *IS_DUMB
}

pub fn has_colour() -> bool {
    static IS_WANTED: LazyLock<bool> = LazyLock::new(|| env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()));
    *IS_WANTED && !is_dumb()
}
