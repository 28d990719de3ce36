//! Reading the terminal without a thread, so that a cancelled read consumes no further input.

use std::io::{self, stdin};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, Termios, tcgetattr, tcsetattr};
use tokio::time::sleep;

use super::line::{Line, dim};
use super::screen::{self, Hold};
use super::typing;

pub const CTRL_D: u8 = 4;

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

/// Shows `rows` and `prompt`, and returns the line that is typed after that, trimmed.
pub async fn ask(mut rows: Vec<Line>, prompt: &Line) -> io::Result<String> {
    let mut hold = Hold::new();
    let early = {
        let _mode = Mode::keys()?;
        typing::let_finish().await
    };
    if !early.is_empty() {
        rows.insert(0, Line::new(dim(), &format!("  Typed ahead, and not used: {early}")).clipped(screen::width()));
    }
    let _mode = Mode::lines()?;
    hold.update(rows, Vec::new());
    hold.prompt(prompt);
    let answer = line().await.inspect(|_| hold.row_ended());
    Ok(answer.unwrap_or_default().trim().to_owned())
}
