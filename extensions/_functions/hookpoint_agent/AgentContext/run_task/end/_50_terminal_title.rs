//! Shows in the terminal's title that the agent is working.

use std::io::{IsTerminal, Write, stderr};

use hookpoint_agent::TaskHandle;

// xterm's codes to save the title, set it, and bring the saved one back.
const WORKING: &[u8] = b"\x1b[22;2t\x1b]2;hookpoint: working\x1b\\";
const AS_BEFORE: &[u8] = b"\x1b[23;2t";

#[hookpoint::extension]
fn terminal_title(result: &TaskHandle) {
    let takes_codes = stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb");
    if takes_codes && stderr().write_all(WORKING).is_ok() {
        result.on_finish(|_| drop(stderr().write_all(AS_BEFORE)));
    }
}
