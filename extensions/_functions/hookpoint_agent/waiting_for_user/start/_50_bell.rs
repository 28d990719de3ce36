//! Rings the terminal's bell when a question waits.

use std::io::{IsTerminal, Write, stderr};

#[hookpoint::extension]
fn bell() {
    if stderr().is_terminal() {
        let _ = stderr().write_all(b"\x07");
    }
}
