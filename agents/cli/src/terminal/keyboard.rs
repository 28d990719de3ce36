//! Reading the terminal without a thread, so that a cancelled read consumes no further input.

use std::io::{self, stdin};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, Termios, tcgetattr, tcsetattr};
use signal_hook::consts::SIGINT;
use tokio::time::{sleep, timeout};

pub const CTRL_D: u8 = 4;
pub const ESCAPE: u8 = 0x1b;
/// An escape byte with nothing after it within this time is the Esc key, not the start of an escape sequence.
const REST_OF_A_CODE: Duration = Duration::from_millis(100);

/// How often to poll standard input. We share it with the user's shell, so we must not make it non-blocking.
const LOOK_EVERY: Duration = Duration::from_millis(20);

/// A terminal input mode. Dropping it restores the previous mode.
pub struct Mode(Termios);

impl Mode {
    /// Keys arrive one by one and are not echoed. Ctrl-C still sends a signal.
    pub fn keys() -> io::Result<Self> {
        Self::set(|mode| {
            mode.local_modes -= LocalModes::ICANON | LocalModes::ECHO;
            // Without this, Ctrl-C discards pending output, which could cut an escape code in half.
            mode.local_modes |= LocalModes::NOFLSH;
            mode.special_codes[SpecialCodeIndex::VMIN] = 1;
            mode.special_codes[SpecialCodeIndex::VTIME] = 0;
        })
    }

    /// The terminal echoes and edits a line, and Ctrl-C discards the line.
    pub fn lines() -> io::Result<Self> {
        Self::set(|mode| {
            mode.local_modes |= LocalModes::ICANON | LocalModes::ECHO;
            mode.local_modes -= LocalModes::NOFLSH;
        })
    }

    fn set(change: impl FnOnce(&mut Termios)) -> io::Result<Self> {
        let before = tcgetattr(stdin())?;
        let mut mode = before.clone();
        change(&mut mode);
        tcsetattr(stdin(), OptionalActions::Now, &mode)?;
        Ok(Self(before))
    }
}

impl Drop for Mode {
    fn drop(&mut self) {
        // This fails if the terminal is gone.
        let _ = tcsetattr(stdin(), OptionalActions::Now, &self.0);
    }
}

fn readiness() -> PollFlags {
    let stdin = stdin();
    let mut watched = [PollFd::new(&stdin, PollFlags::IN)];
    poll(&mut watched, Some(&Timespec::default())).map_or(PollFlags::empty(), |_| watched[0].revents())
}

/// Whether no byte is ready.
pub fn is_idle() -> bool {
    readiness().is_empty()
}

/// Waits until the terminal is gone. This polls, since only the terminal's controlling process is sure to get SIGHUP.
pub async fn closed() {
    while !readiness().contains(PollFlags::HUP) {
        sleep(Duration::from_millis(500)).await;
    }
}

/// The next byte, or `None` at the end of input.
pub async fn byte() -> Option<u8> {
    while readiness().is_empty() {
        sleep(LOOK_EVERY).await;
    }
    waiting_byte()
}

/// The next byte, if one is ready.
pub fn waiting_byte() -> Option<u8> {
    let mut byte = [0];
    (!readiness().is_empty() && rustix::io::read(stdin(), &mut byte) == Ok(1)).then_some(byte[0])
}

/// The next line without its line ending, or `None` at the end of input.
pub async fn line() -> Option<String> {
    let mut line = Vec::new();
    loop {
        match byte().await? {
            CTRL_D if line.is_empty() => return None,
            b'\n' | b'\r' => return Some(String::from_utf8_lossy(&line).into_owned()),
            other => line.push(other),
        }
    }
}

/// Reads the rest of an escape sequence and returns its final byte. `None` means that the user pressed Esc.
pub async fn rest_of_code() -> Option<u8> {
    let next = async || timeout(REST_OF_A_CODE, byte()).await.ok().flatten();
    match next().await? {
        ESCAPE => return None,
        b'[' | b'O' => {}
        // The user pressed Alt with another key.
        _ => return Some(ESCAPE),
    }
    loop {
        if let last @ b'@'.. = next().await? {
            return Some(last);
        }
    }
}

/// Makes Esc do exactly what Ctrl-C does. The signal reaches even a plugin that blocks the runtime's thread.
pub fn interrupt() {
    // Raising a valid signal does not fail.
    let _ = signal_hook::low_level::raise(SIGINT);
}

/// Interrupts the work that asked a question, and waits to be cancelled with it.
pub async fn stop_work<T>() -> T {
    interrupt();
    std::future::pending().await
}

/// Applies a key to the line that is being typed. Other control keys are ignored.
pub fn edit(line: &mut Vec<u8>, key: u8) {
    const CTRL_U: u8 = 0x15;
    const CTRL_W: u8 = 0x17;
    match key {
        // Backspace deletes a whole UTF-8 character.
        0x7f | 0x08 => while line.pop().is_some_and(|byte| byte & 0xc0 == 0x80) {},
        CTRL_U => line.clear(),
        CTRL_W => line.truncate(line.trim_ascii_end().iter().rposition(u8::is_ascii_whitespace).map_or(0, |at| at + 1)),
        b'\t' | b' '.. => line.push(key),
        _ => {}
    }
}
