//! Reading the terminal without a thread, so that a read which is given up takes nothing more.

use std::io::{self, stdin};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, Termios, tcgetattr, tcsetattr};
use tokio::time::sleep;

use super::line::{Line, dim};
use super::screen::{self, Hold};
use super::typing;

pub const CTRL_D: u8 = 4;

/// Standard input is shared with the user's shell, so it is looked at and not made non-blocking.
const LOOK_EVERY: Duration = Duration::from_millis(20);

/// How the terminal takes input. Dropping it brings back how it did before.
pub struct Mode(Termios);

impl Mode {
    /// Keys come one by one and are not shown. Ctrl-C is a signal.
    pub fn keys() -> io::Result<Self> {
        Self::set(|mode| {
            mode.local_modes -= LocalModes::ICANON | LocalModes::ECHO;
            // Otherwise Ctrl-C throws output away, perhaps half of an escape code.
            mode.local_modes |= LocalModes::NOFLSH;
            mode.special_codes[SpecialCodeIndex::VMIN] = 1;
            mode.special_codes[SpecialCodeIndex::VTIME] = 0;
        })
    }

    /// The terminal shows and edits a line, and Ctrl-C throws it away.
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
        // It fails if the terminal is gone.
        let _ = tcsetattr(stdin(), OptionalActions::Now, &self.0);
    }
}

fn readiness() -> PollFlags {
    let stdin = stdin();
    let mut watched = [PollFd::new(&stdin, PollFlags::IN)];
    poll(&mut watched, Some(&Timespec::default())).map_or(PollFlags::empty(), |_| watched[0].revents())
}

/// Waits until the terminal is gone. Only the process that it controls is sure to get SIGHUP.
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

/// The next byte, if one has come.
pub fn waiting_byte() -> Option<u8> {
    let mut byte = [0];
    (!readiness().is_empty() && rustix::io::read(stdin(), &mut byte) == Ok(1)).then_some(byte[0])
}

/// The next line without its end, or `None` at the end of input.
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
