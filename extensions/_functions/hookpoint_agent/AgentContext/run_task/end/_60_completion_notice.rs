//! Rings the terminal's bell after a run that was long enough for the user to look away.

use std::io::{IsTerminal, Write, stderr};
use std::time::Instant;

use hookpoint_agent::{Error, TaskHandle, settings};

#[hookpoint::extension]
fn completion_notice(result: &TaskHandle) {
    let began = Instant::now();
    result.on_finish(move |outcome| {
        let seconds = began.elapsed().as_secs();
        if stderr().is_terminal() && seconds >= settings().notify_after_seconds && *outcome != Err(Error::Cancelled) {
            let _ = writeln!(stderr(), "\x07{} after {seconds} s", if outcome.is_ok() { "Finished" } else { "Failed" });
        }
    });
}
